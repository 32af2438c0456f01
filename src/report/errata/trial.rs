//! The cases on which an errata file is tried before it is offered.

use std::collections::BTreeMap;

use super::{Errata, engine_to_block};
use crate::{
    compiler::{CaseNode, mix},
    conv::{Pick, RunSettings, Selector},
    framework::{Framework, errata::ErrataFile},
    journal::{JournalError, Selected},
    known::Knowledge,
    outcome::{Check, Reach},
    report::Runs,
};

/// A run's errata file, and the cases in which it gives PyTorch another engine.
pub(crate) struct Trial {
    pub file: ErrataFile,
    /// Those in which the pick failed.
    pub failed: Vec<CaseNode>,
    /// Some of the others, those that a program ran first.
    pub others: Vec<CaseNode>,
    pub changed: u64,
    /// Whether it leaves an autotuner without an engine that passed.
    pub strands: bool,
}

impl Trial {
    const OTHERS: usize = 200;

    /// None where no rule would help.
    pub fn of(runs: &Runs) -> Result<Option<Self>, JournalError> {
        let errata = Errata::of(runs)?;
        if errata.engines.is_empty() {
            return Ok(None);
        }
        let (mut failed, mut others, mut changed) = (Vec::new(), BTreeMap::new(), 0);
        runs.each_case(Knowledge::default(), |judged| {
            let Selected { case, settings, entry, .. } = &judged.selected;
            let is_blocked = |(on, check): &(_, &Check)| {
                engine_to_block(case, check, *on).is_ok_and(|it| errata.engines.contains_key(&it))
            };
            let picks = judged
                .checks_on()
                .filter(is_blocked)
                .filter(|(on, it)| Framework::PyTorch.reach(case, it, *on) == Some(Reach::Default));
            if let Some(status) = picks.map(|(_, check)| check.status).min() {
                let settings =
                    RunSettings { algo: vec![Selector::Pick(Pick::PyTorch)], ..settings.clone() };
                let is_nearby = settings.recorded.is_none_or(|it| it.is_nearby);
                let node = CaseNode { case: case.clone(), settings: settings.into() };
                changed += 1;
                if status.is_failure() {
                    failed.push(node);
                } else {
                    others.insert((is_nearby, mix(0, (*entry).into())), node);
                    if others.len() > Self::OTHERS {
                        others.pop_last();
                    }
                }
            }
            Ok(())
        })?;
        Ok(Some(Self {
            file: errata.file(runs),
            failed,
            others: others.into_values().collect(),
            changed,
            strands: errata.stranded(runs) > 0,
        }))
    }
}
