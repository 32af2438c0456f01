//! Which kernels of a case have had all rounds of thin data.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::{checker::planned::Planned, conv::Algo, outcome::Reach};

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
pub(super) struct Covered(FxHashMap<Launch, Algo>);

impl Covered {
    /// Takes out those that are to run all rounds now: first choices, those with a miss to explain,
    /// and one for each launch that is not covered. Those that stay are told who has covered theirs.
    pub(super) fn take_leaders<'p>(&self, left: &mut Vec<Candidate<'p>>) -> Vec<Candidate<'p>> {
        left.sort_by_key(|(_, engine)| (!engine.leads, engine.check.reach, engine.check.rank));
        let mut taken = FxHashSet::default();
        let leads = |(launch, engine): &mut Candidate<'_>| {
            let leader = launch.as_ref().and_then(|launch| self.0.get(launch));
            let is_new = leader.is_none() && launch.clone().is_none_or(|it| taken.insert(it));
            engine.leads |=
                is_new || engine.is_unsure() || engine.check.reach == Some(Reach::Default);
            engine.check.covered_by = leader.filter(|_| !engine.leads).cloned();
            engine.leads
        };
        left.extract_if(.., leads).collect()
    }

    /// Takes note of one that has run all rounds.
    pub(super) fn note(&mut self, launch: Option<Launch>, leader: &Planned) {
        let passed_all = leader.check.exact.is_some() && leader.check.most_sets.is_none();
        if let Some(launch) = launch.filter(|_| passed_all && !leader.is_out()) {
            self.0.entry(launch).or_insert_with(|| leader.check.algo.clone());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{
        conv::Bytes,
        device::{
            library::{Plan, Refusal},
            memory::Buffers,
        },
        oracle::{ExactVerdict, Note, Status},
        outcome::{Check, Exactness},
    };

    struct Idle;

    impl Plan for Idle {
        fn workspace(&self) -> Bytes {
            Bytes(0)
        }

        fn notes(&self) -> Vec<Note> {
            Vec::new()
        }

        fn execute(&mut self, _: &Buffers) -> Result<(), Refusal> {
            Ok(())
        }
    }

    #[test]
    fn each_kernel_has_one_leader_and_another_if_that_fails() {
        let settings = [
            ("engine(1,k2=1)", "a", Reach::Default),
            ("engine(1,k2=2)", "a", Reach::Autotune),
            ("engine(1,k2=3)", "b", Reach::Autotune),
            ("engine(1,k2=4)", "b", Reach::Direct),
            ("engine(1,k2=5)", "b", Reach::Direct),
            ("engine(2,k2=6)", "a", Reach::Direct),
            ("engine(2,k2=7)", "", Reach::Direct),
            ("engine(2,k2=8)", "", Reach::Direct),
        ];
        let mut engines = settings.map(|(algo, _, reach)| {
            let check = Check::new(algo.parse().unwrap(), Status::Unsupported);
            Planned::new(Check { reach: Some(reach), ..check }, Box::new(Idle))
        });
        let mut left =
            Vec::from_iter(engines.iter_mut().zip(settings).map(|(engine, (_, name, _))| {
                (Launch::new(&engine.check.algo, name.chars().map(String::from).collect()), engine)
            }));
        let (mut covered, mut turns) = (Covered::default(), Vec::new());
        for _ in 0..3 {
            let mut turn = String::new();
            for (launch, leader) in covered.take_leaders(&mut left) {
                turn.extend(leader.check.algo.to_string().chars().nth_back(1));
                leader.check.exact = Some(Exactness { thin_rounds: 9, covered: 1.0 });
                if turn.ends_with('3') {
                    leader.fail(Status::Wrong, "planted");
                }
                covered.note(launch, leader);
            }
            turns.push(turn);
        }
        assert_eq!(turns, ["13678", "4", ""]);
        let by =
            left.iter().map(|(_, engine)| engine.check.covered_by.clone().unwrap().to_string());
        assert_eq!(Vec::from_iter(by), ["engine(1,k2=1)", "engine(1,k2=4)"]);
    }

    #[test]
    fn a_miss_on_dense_data_gets_all_rounds_and_a_leader_that_was_cut_short_covers_nothing() {
        let setting = |knob| {
            let check = Check::new(format!("engine(1,k2={knob})").parse().unwrap(), Status::Pass);
            let exact = Some(Exactness { thin_rounds: 9, covered: 1.0 });
            Planned::new(Check { exact, ..check }, Box::new(Idle))
        };
        let launch = |engine: &Planned| Launch::new(&engine.check.algo, vec!["a".to_owned()]);
        let leads = |most_sets, dense| {
            let (mut covered, mut first, mut second) = (Covered::default(), setting(1), setting(2));
            (first.check.most_sets, second.dense) = (most_sets, dense);
            covered.note(launch(&first), &first);
            !covered.take_leaders(&mut vec![(launch(&second), &mut second)]).is_empty()
        };
        assert!(!leads(None, ExactVerdict::Coarse));
        assert!(leads(None, ExactVerdict::Unsure));
        assert!(leads(Some(1), ExactVerdict::Coarse));
    }
}
