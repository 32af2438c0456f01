//! Pairing the cases of two runs, and what is kept of that.

use std::{collections::BTreeSet, path::Path};

use rustc_hash::FxHashMap;

use super::{
    change::{Change, Pair},
    faults::Faults,
    slowdown::{MaxSlowdown, Slowdown, Slowdowns},
    snapshot::{Fate, Snapshot},
};
use crate::{
    conv::{Algo, Keyword, Selector, Step},
    framework::Framework,
    journal::{FAULTS_FILE, JournalError},
    known::{CaseKey, Knowledge},
    oracle::Status,
    outcome::Work,
    report::{
        Runs, Summary, errata::Errata, examples::Examples, groups::Picker, judged::JudgedCase,
        merged::is_copy,
    },
};

/// Sees each case, with how it changed and a slowdown past the limit.
type Visit<'v> = &'v mut dyn FnMut(
    &JudgedCase,
    Option<(Change, String)>,
    Option<Slowdown>,
) -> Result<(), JournalError>;

#[derive(Clone, Copy, Debug, Default)]
pub struct DiffOptions<'a> {
    /// The faults that label failures, and those whose failures are no regression.
    pub knowledge: Knowledge<'a>,
    /// The slowdown past which a case is a regression.
    pub max_slowdown: Option<MaxSlowdown>,
    pub out: Option<&'a Path>,
    /// Whether to list every case that changed, and not the first few of each kind.
    pub all: bool,
}

/// The differences between two runs. It prints for the terminal, with ANSI colours.
#[derive(Debug)]
pub struct Diff<'a> {
    /// The old run and the new.
    pub(super) runs: [Summary<'a>; 2],
    pub(super) options: DiffOptions<'a>,
    /// For each [`Change`].
    pub(super) changes: Vec<Examples>,
    pub(super) faults: Faults,

    pub(super) slowdowns: Slowdowns,
    /// Those of the new run.
    pub(super) errata: Errata,
    /// Cases with a result in both runs.
    pub(super) common: u64,
    /// Those of them in which some check ran both times.
    pub(super) compared: u64,
    /// Those in which none ran either time.
    pub(super) declined: u64,
    /// Those whose `algo` differs.
    pub(super) reselected: u64,
    /// Cases of the old run with a failure that the new one did not check again.
    pub(super) unchecked: u64,
    /// Cases of the new run in which a default pick fails, and `--known` does not excuse that.
    pub(super) failing_defaults: u64,
    /// Cases of the new run that were not asked for the engines which only autotuning reaches.
    pub(super) untuned: u64,
    /// Cases of the new run in which a default pick passed, and whose they were.
    pub(super) picked: u64,
    pub(super) pickers: BTreeSet<Picker>,
}

impl<'a> Diff<'a> {
    pub(super) const FAULTS: usize = 20;

    /// Compares the cases that have the same class and name.
    pub(super) fn of(
        [old, new]: [&'a Runs; 2],
        options: DiffOptions<'a>,
        visit: Visit<'_>,
    ) -> Result<Self, JournalError> {
        let knowledge = options.knowledge;
        let kept = if options.all { usize::MAX } else { Examples::KEPT };
        // The same shard of two runs can be compared without the others.
        let shards = |runs: &Runs| runs.records().map(|run| run.shard).collect::<Vec<_>>();
        let one_shard = matches!(shards(old)[..], [Some(_)])
            && shards(old) == shards(new)
            && !old.folders().chain(new.folders()).any(|it| is_copy(it));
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
            unchecked: 0,
            failing_defaults: 0,
            untuned: 0,
            picked: 0,
            pickers: BTreeSet::new(),
        };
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
            diff.compare(&Pair::new(was.as_ref(), case), visit)
        })?;
        if !before.is_empty() {
            // Only hashes were kept, so the names of the missing cases are read again.
            old.each_case(knowledge, |case| match before.remove(&key(case)) {
                Some(was) => diff.miss(&was, case, new_is_whole, visit),
                None => Ok(()),
            })?;
        }
        if diff.untuned > 0 {
            // XLA autotunes, so its pick may be any engine.
            diff.pickers.remove(&Picker::Framework(Framework::Xla));
        }
        diff.runs.iter_mut().for_each(Summary::finish);
        Ok(diff)
    }

    fn compare(&mut self, pair: &Pair<'_, 'a>, visit: Visit<'_>) -> Result<(), JournalError> {
        let Pair { case, now, .. } = pair;
        self.runs[1].add(case);
        self.errata.add(case);
        self.faults.add_new(pair);

        self.unchecked += u64::from(pair.fates.contains(&Fate::NotRun));
        self.failing_defaults += u64::from(pair.failing_default().is_some());
        let is_tuned = case
            .selected
            .settings
            .algo
            .iter()
            .any(|it| it.names(&Algo::Step(Step::Graph)) || matches!(it, Selector::Pick(_)));
        self.untuned += u64::from(!is_tuned && case.run.cudnn().is_some());
        let passes = case.checks_on().filter(|(_, check)| check.status == Status::Pass);
        let mut pickers =
            Vec::from_iter(passes.flat_map(|(on, it)| Picker::all_of(&case.selected.case, it, on)));
        let picks = case.selected.settings.algo.iter().filter_map(|it| {
            if let Selector::Pick(pick) = it {
                Some(Picker::Framework((*pick).into()))
            } else {
                None
            }
        });
        // A run of picks asks only for their lists, and so speaks for no other framework.
        let picks = Vec::from_iter(picks);
        pickers.retain(|picker| picks.is_empty() || picks.contains(picker));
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
        self.record(case, pair.change(), too_slow, visit)
    }

    /// Takes a case of the old run that the new one lacks.
    fn miss(
        &mut self,
        was: &Snapshot,
        case: &JudgedCase,
        new_is_whole: bool,
        visit: Visit<'_>,
    ) -> Result<(), JournalError> {
        was.failures.iter().for_each(|old| self.faults.add_fate(old, Fate::NotRun));
        self.unchecked += u64::from(!was.failures.is_empty());

        let is_missing = was.status.is_some() && new_is_whole;
        let change = if is_missing { Change::Missing } else { Change::NotReached };
        let status = was.status.map_or("not run", Status::word);
        self.record(case, Some((change, format!("was {status}; not in the new run"))), None, visit)
    }

    fn record(
        &mut self,
        case: &JudgedCase,
        change: Option<(Change, String)>,
        too_slow: Option<Slowdown>,
        visit: Visit<'_>,
    ) -> Result<(), JournalError> {
        if let Some((change, remark)) = &change {
            self.changes[*change as usize].add(case, || remark.clone());
        }
        visit(case, change, too_slow)
    }
}

pub(super) fn refuse_misuse(both: [&Runs; 2], options: &DiffOptions) -> Result<(), JournalError> {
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
        return Err(JournalError::Refused(why));
    }
    Ok(())
}
