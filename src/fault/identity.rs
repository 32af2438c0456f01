//! Whether two faults are one, and that one.

use std::sync::LazyLock;

use itertools::Itertools;

use super::{Fault, Symptom};
use crate::{
    conv::{
        Case,
        feature::{FEATURES, Reading},
    },
    outcome::Cause,
};

impl Fault {
    /// The one rule, for a hunt's new faults and for those of merged hunts.
    ///
    /// On different engines two are one if each condition holds for the other's smallest example.
    /// On one engine it is enough that one does, or that both need the same things.
    pub(crate) fn is_same(&self, other: &Self) -> bool {
        let pairs = || self.symptoms.iter().cartesian_product(&other.symptoms);
        let (one, two) = (&self.smallest().case, &other.smallest().case);
        if !self.has_graph_of(two) || !pairs().any(|(own, its)| own.is_akin(*its)) {
            return false;
        }
        let holds = [self.condition.holds(two), other.condition.holds(one)];
        let engines = self.engines.iter().cartesian_product(&other.engines);
        let shared =
            Vec::from_iter(engines.filter(|(a, b)| a.0 == b.0 && a.1.family() == b.1.family()));
        if shared.is_empty() {
            return holds == [true; 2]
                && [self, other].iter().all(|it| !it.condition.to_string().is_empty());
        }
        // Together they would excuse every failure of their engine.
        let lose_all = self.clause().zip(other.clause()).is_some_and(|(own, its)| {
            own.or(its).0.is_empty() && !own.0.is_empty() && !its.0.is_empty()
        });
        // This cause says which mistake was made, at whatever sizes it shows.
        let is_workspace = |it: &Symptom| it.cause == Some(Cause::UninitialisedWorkspace);
        let sizes_count = !pairs().all(|(own, its)| is_workspace(own) && is_workspace(its));
        let is_alike = (holds.contains(&true) && pairs().any(|(own, its)| own == its))
            || needs(one, sizes_count).eq(needs(two, sizes_count));
        (is_alike && !lose_all) || shared.iter().any(|(own, its)| own == its && own.1.has_knobs())
    }

    /// Takes in another that is the same fault.
    pub(crate) fn absorb(&mut self, mut other: Self) {
        self.engines.append(&mut other.engines);
        let all = self.engines.clone();
        self.engines.retain(|one| {
            !all.iter().any(|wider| wider != one && wider.0 == one.0 && wider.1.includes(&one.1))
        });
        self.symptoms.append(&mut other.symptoms);
        for (own, more) in self.seen.iter_mut().zip(&other.seen) {
            *own = own.iter().chain(more).unique().cloned().collect();
        }
        if other.smallest().size() < self.smallest().size() {
            self.examples = vec![other.smallest().clone(), self.widest().clone()];
            self.near_misses = std::mem::take(&mut other.near_misses);
        }
        self.consider(&self.smallest().clone());
        if self.consider(other.widest()) {
            self.summary = other.summary;
        }
        self.condition.widen(other.condition);
        self.near_misses.retain(|case| !self.condition.holds(case));
    }
}

/// For each feature, whether a shrunk case still has it: then its failure needs it.
fn needs(case: &Case, sizes_count: bool) -> impl Iterator<Item = bool> {
    static LEAST: LazyLock<Case> = LazyLock::new(|| {
        "dir=fwd type=f32 layout=nchw input=1x1x1 filter=1x1x1".parse().expect("it is a name")
    });
    FEATURES.iter().filter(|feature| feature.name != "bytes").map(move |feature| {
        let reading = (feature.read)(case);
        reading != (feature.read)(&LEAST) && (sizes_count || reading == Reading::Flag(true))
    })
}

#[cfg(test)]
mod tests {
    use crate::{
        compiler::Program,
        fault::{Fault, Faults},
    };

    /// From its engine, status, condition and the settings of its smallest example.
    fn fault([engine, status, condition, example]: [&str; 4]) -> Fault {
        let text = format!(
            "fault it {{ summary = \"It fails.\"  fwd = {engine}  status = {status}  cudnn = 9.14
             condition = {condition}  input = 1x1x1  filter = 1x1x1  test smallest {{ {example} }} }}"
        );
        Faults::read(&Program::inline(text)).unwrap().0.remove(0)
    }

    #[test]
    fn two_are_one_by_their_examples_engines_and_symptoms() {
        let padded =
            fault(["engine(1)", "wrong", "max(pad) >= 8 and batch >= 2", "pad = 8  batch = 2"]);
        for (other, is_same) in [
            (
                [
                    "engine(2)",
                    "out_of_bounds",
                    "batch >= 2 and max(pad) >= 8",
                    "pad = 8  batch = 2",
                ],
                true,
            ),
            (["engine(2)", "wrong", "max(pad) >= 4", "pad = 4"], false),
            (["engine(1)", "wrong", "max(pad) >= 4", "pad = 4"], true),
            (["engine(1)", "out_of_bounds", "max(pad) >= 4", "pad = 4"], false),
            (["engine(1)", "wrong", "max(pad) >= 4 and batch >= 9", "pad = 4  batch = 9"], true),
            (["engine(1)", "crash", "max(pad) >= 8 and batch >= 2", "pad = 8  batch = 2"], false),
            (["engine(1)", "wrong", "batch >= 9", "batch = 9"], false),
            (
                [
                    "engine(1)",
                    "wrong",
                    "max(pad) >= 8 and bias == true",
                    "pad = 8  batch = 2  bias = true",
                ],
                false,
            ),
        ] {
            let both = [padded.is_same(&fault(other)), fault(other).is_same(&padded)];
            assert_eq!(both, [is_same; 2], "{other:?}");
        }
    }

    #[test]
    fn one_knob_makes_one_fault_which_holds_for_both() {
        let mut one = fault(["engine(1,k2=3)", "wrong", "batch >= 9", "batch = 9"]);
        let other = fault(["engine(1,k2=3) | fft", "out_of_bounds", "max(pad) >= 4", "pad = 4"]);
        assert!(one.is_same(&other));
        one.absorb(other);
        let again = Faults::read(&Program::inline(one.to_string())).unwrap().0.remove(0);
        assert_eq!(again.condition.to_string(), "batch >= 9 or max(pad) >= 4");
        assert_eq!((again.engines.len(), again.symptoms.len()), (2, 2));
    }
}
