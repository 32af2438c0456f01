//! What changed between two runs. Cases are compared first, as engine numbers do not last.

mod advice;
mod change;
mod decision;
mod faults;
mod folder;
mod pages;
mod picks;
mod slowdown;
mod snapshot;

mod terminal;

use std::{collections::BTreeSet, path::Path};

use rustc_hash::FxHashMap;

pub use slowdown::MaxSlowdown;

use self::{
    change::{Change, Pair},
    faults::Faults,
    folder::Folder,
    picks::Picker,
    slowdown::{Slowdown, Slowdowns},
    snapshot::{Fate, Snapshot},
};
use super::{ReportError, Runs, Summary, errata::Errata, judged::JudgedCase, summary::Examples};
use crate::{
    conv::Keyword,
    journal::FAULTS_FILE,
    known::{CaseKey, Knowledge},
    oracle::Status,
    outcome::Work,
};

/// How to compare two runs.
#[derive(Clone, Copy, Debug, Default)]
pub struct DiffOptions<'a> {
    /// The faults that label failures, and those whose failures are no regression.
    pub knowledge: Knowledge<'a>,
    /// The slowdown past which a case is a regression.
    pub max_slowdown: Option<MaxSlowdown>,
    /// The folder for the comparison's reports.
    pub out: Option<&'a Path>,
    /// Whether to list every case that changed, and not the first few of each kind.
    pub all: bool,
}

/// The differences between two runs. It prints for the terminal, with ANSI colours.
#[derive(Debug)]
pub struct Diff<'a> {
    /// The old run and the new.
    runs: [Summary<'a>; 2],
    options: DiffOptions<'a>,
    /// For each [`Change`].
    changes: Vec<Examples>,
    faults: Faults<'a>,

    slowdowns: Slowdowns,
    /// Those of the new run.
    errata: Errata,
    /// Cases with a result in both runs.
    common: u64,
    /// Those of them in which some check ran both times.
    compared: u64,
    /// Those in which none ran either time.
    declined: u64,
    /// Those whose `algo` differs.
    reselected: u64,
    /// Cases of the new run in which a default pick passed, and whose they were.
    picked: u64,
    pickers: BTreeSet<Picker>,
}

impl<'a> Diff<'a> {
    /// How many faults are described.
    const FAULTS: usize = 20;

    /// Compares the cases that have the same class and name.
    pub fn new(
        old: &'a Runs,
        new: &'a Runs,
        options: DiffOptions<'a>,
    ) -> Result<Self, ReportError> {
        refuse_misuse([old, new], &options)?;
        let knowledge = options.knowledge;
        let kept = if options.all { usize::MAX } else { Examples::KEPT };
        // The same shard of two runs can be compared without the others.
        let shards = |runs: &Runs| runs.records().map(|run| run.shard).collect::<Vec<_>>();
        let one_shard = matches!(shards(old)[..], [Some(_)]) && shards(old) == shards(new);
        let [old_is_whole, new_is_whole] =
            [old, new].map(|runs| one_shard || runs.missing_shards().is_none());
        let mut diff = Self {
            runs: [old, new].map(|runs| Summary::new(runs, knowledge, one_shard)),
            options,
            changes: Change::ALL.iter().map(|_| Examples::keeping(kept)).collect(),
            faults: Faults::default(),

            slowdowns: Slowdowns::keeping(kept),
            errata: Errata::default(),
            common: 0,
            compared: 0,
            declined: 0,
            reselected: 0,
            picked: 0,
            pickers: BTreeSet::new(),
        };
        let mut folder = options.out.map(|out| Folder::start(out, &diff.runs[1])).transpose()?;
        let key = |case: &JudgedCase| CaseKey::new(&case.selected.class, &case.name);

        let mut before = FxHashMap::default();
        old.each_case(knowledge, |case| {
            diff.runs[0].add(case);
            diff.faults.add_old(case);
            before.insert(key(case), Snapshot::of(case));
            Ok(())
        })?;
        new.each_case(knowledge, |case| {
            let was = before.remove(&key(case)).or_else(|| (!old_is_whole).then(Snapshot::default));
            diff.compare(&Pair::new(was.as_ref(), case), &mut folder)
        })?;
        if !before.is_empty() {
            // Only hashes were kept, so the names of the missing cases are read again.
            old.each_case(knowledge, |case| match before.remove(&key(case)) {
                Some(was) => diff.miss(&was, case, new_is_whole, &mut folder),
                None => Ok(()),
            })?;
        }
        diff.runs.iter_mut().for_each(Summary::finish);
        folder.map_or(Ok(()), |folder| folder.finish(&diff))?;
        Ok(diff)
    }

    fn compare(
        &mut self,
        pair: &Pair<'_, 'a>,
        folder: &mut Option<Folder>,
    ) -> Result<(), ReportError> {
        let Pair { case, now, .. } = pair;
        self.runs[1].add(case);
        self.errata.add(case);
        self.faults.add_new(pair);

        let passes = case.checks().filter(|check| check.status == Status::Pass);
        let pickers = Vec::from_iter(passes.flat_map(|it| Picker::all_of(&case.selected.case, it)));
        self.picked += u64::from(!pickers.is_empty());
        self.pickers.extend(pickers);

        let mut too_slow = None;

        if let Some(was) = pair.was.filter(|was| was.status.and(now.status).is_some()) {
            self.common += 1;
            self.compared += u64::from(was.ran() && now.ran());

            self.declined += u64::from(!was.ran() && !now.ran());
            self.reselected += u64::from(!was.selects_as(case));
            too_slow = self.slowdowns.add(case, &was.times, &now.times, self.options.max_slowdown);
        }
        self.record(case, pair.change(), too_slow, folder)
    }

    /// Takes a case of the old run that the new one lacks.
    fn miss(
        &mut self,
        was: &Snapshot<'a>,
        case: &JudgedCase,
        new_is_whole: bool,
        folder: &mut Option<Folder>,
    ) -> Result<(), ReportError> {
        was.failures.iter().for_each(|old| self.faults.add_fate(old, Fate::NotRun));

        let is_missing = was.status.is_some() && new_is_whole;
        let change = if is_missing { Change::Missing } else { Change::NotReached };
        let status = was.status.map_or("not run", Status::word);
        self.record(case, Some((change, format!("was {status}; not in the new run"))), None, folder)
    }

    fn record(
        &mut self,
        case: &JudgedCase,
        change: Option<(Change, String)>,
        too_slow: Option<Slowdown>,
        folder: &mut Option<Folder>,
    ) -> Result<(), ReportError> {
        if let Some((change, remark)) = &change {
            self.changes[*change as usize].add(case, || remark.clone());
        }
        folder.as_mut().map_or(Ok(()), |folder| folder.add(case, change, too_slow))
    }
}

fn refuse_misuse(both: [&Runs; 2], options: &DiffOptions) -> Result<(), ReportError> {
    for runs in both {
        let folder = runs.journals[0].folder.display();
        let why = match runs.first().work {
            Work::Floor => format!("{folder} is a floor run, which judged nothing"),
            Work::Hunt => format!(
                "{folder} is a hunt, which keeps no passes to compare: run its {FAULTS_FILE} with \
                 each cuDNN, and compare those runs"
            ),
            Work::Check if options.max_slowdown.is_some() => {
                format!(
                    "--max-slowdown needs two runs of `convspec bench`, and {folder} is not one"
                )
            }
            _ => continue,
        };
        return Err(ReportError::Refused(why));
    }
    Ok(())
}
