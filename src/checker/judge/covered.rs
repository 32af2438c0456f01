//! Which kernels of a case have had all rounds of thin data.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::{checker::plan::Planned, conv::Algo, outcome::Reach};

/// An engine, whatever its knobs, and the kernels that it launches in order.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Launch(Algo, Vec<String>);

impl Launch {
    /// None where the kernels have no names, and so nothing is known to be the same.
    pub fn new(algo: &Algo, kernels: Vec<String>) -> Option<Self> {
        (!kernels.is_empty()).then(|| Self(algo.family(), kernels))
    }
}

type Candidate<'p> = (Option<Launch>, &'p mut Planned);

/// Each launch, with the setting that passed all rounds.
#[derive(Default)]
pub(in crate::checker) struct Covered(FxHashMap<Launch, Algo>);

impl Covered {
    /// Takes out those that are to run all rounds now: first choices, and one for each launch that
    /// is not covered. Those that stay are told who has covered theirs.
    pub(super) fn take_leaders<'p>(&self, left: &mut Vec<Candidate<'p>>) -> Vec<Candidate<'p>> {
        left.sort_by_key(|(_, engine)| (!engine.leads, engine.check.reach, engine.check.rank));
        let mut taken = FxHashSet::default();
        let leads = |(launch, engine): &mut Candidate<'_>| {
            let leader = launch.as_ref().and_then(|launch| self.0.get(launch));
            let is_new = leader.is_none() && launch.clone().is_none_or(|it| taken.insert(it));
            engine.leads |= is_new || engine.check.reach == Some(Reach::Default);
            engine.check.covered_by = leader.filter(|_| !engine.leads).cloned();
            engine.leads
        };
        left.extract_if(.., leads).collect()
    }

    /// Takes note of one that has run all rounds.
    pub(super) fn note(&mut self, launch: Option<Launch>, leader: &Planned) {
        if let Some(launch) = launch.filter(|_| !leader.is_out() && leader.check.exact.is_some()) {
            self.0.entry(launch).or_insert_with(|| leader.check.algo.clone());
        }
    }
}
