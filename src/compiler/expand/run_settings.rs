//! Works out how a case is run and what is expected of it.

use super::{
    choices::Causes,
    evaluate::{Evaluator, Outcome},
    run_cache::{Run, shared},
};
use crate::{
    compiler::{
        sweep::{Layers, Predicate},
        syntax::Key,
    },
    conv::{Algo, Condition, Expectation, Recorded, RunSettings, Selector, Skip},
};

impl<'a> Evaluator<'a> {
    pub fn run(&mut self) -> Outcome<Run> {
        if let Some(common) = &self.run_cache.common {
            return Ok(common.clone());
        }
        let (given, causes) = (&self.sweep.run, &mut Causes::default());
        let default = RunSettings::default();
        let tags = self.top(&given.tags, causes).map_or(&[][..], Vec::as_slice);
        let is_resized =
            self.sweep.settings.iter().any(|(key, _)| matches!(key, Key::Batch | Key::Spatial));
        let is_nearby = is_resized || tags.iter().any(|tag| tag == "nearby");
        let mut settings = RunSettings {
            recorded: self.top(&given.recorded, causes).map(|&cudnn| Recorded { cudnn, is_nearby }),
            algo: self.top(&given.algo, causes).cloned().unwrap_or(default.algo),
            workspace: self.top(&given.workspace, causes).copied(),
            tolerance: self.top(&given.tolerance, causes).copied(),
            repeat: self.top(&given.repeat, causes).copied().unwrap_or(default.repeat),
            timeout: self.top(&given.timeout, causes).copied(),
            skip: self.possible(&given.skip, |reason, when| Skip { reason, when })?,
        };
        // The engines that a program ran say nothing of other sizes.
        let is_engine =
            |selector: &Selector| matches!(selector, Selector::One(Algo::Engine { .. }));
        if settings.recorded.is_some() && is_nearby && !settings.algo.iter().all(is_engine) {
            settings.algo.retain(|selector| !is_engine(selector));
        }
        let expect =
            self.possible(&given.expect, |expected, when| Expectation { expected, when })?;
        let run = Run {
            settings: shared(&mut self.run_cache.settings, settings.into()),
            expect: shared(&mut self.run_cache.expectations, expect.into()),
            has_wanted_tag: self.selection.keeps_tags(tags.iter().map(String::as_str)),
        };
        self.run_cache.common = (!given.varies).then(|| run.clone());
        Ok(run)
    }

    /// The `expect`s or `skip`s that may be the first to match one of this case's checks.
    fn possible<T: Clone, U>(
        &mut self,
        layers: &'a Layers<(T, Predicate)>,
        make: fn(T, Condition) -> U,
    ) -> Outcome<Vec<U>> {
        let (mut possible, causes) = (Vec::new(), &mut Causes::default());
        for (guard, (value, when)) in layers {
            if !self.applies(*guard, causes) {
                continue;
            }
            let when = self.remainder(when, causes)?;
            let always = when == Condition::Fixed(true);
            if when != Condition::Fixed(false) {
                possible.push(make(value.clone(), when));
            }
            if always {
                break;
            }
        }
        Ok(possible)
    }
}
