//! Whether two faults are one, and that one.

use itertools::Itertools;

use super::{Fault, Score};
use crate::{
    conv::{
        Algo, Case, Direction,
        feature::{FEATURES, Feature, Reading},
        fusion::Function,
    },
    oracle::Status,
};

/// Many kernels need a number as large as this, so only a larger one that will not shrink is a fault's own.
const COMMON: u64 = 8;

impl Fault {
    /// The one rule, for a hunt's new faults and for those of merged hunts.
    ///
    /// On different kernels two are one if their conditions ask about the same things, and each holds
    /// for the other's failures. On one kernel it is enough that one takes in the other, that they ask
    /// about the same things, that both shrink to one edge, or that both need one unusual setting.
    pub(crate) fn is_same(&self, other: &Self) -> bool {
        let pairs = || self.symptoms.iter().cartesian_product(&other.symptoms);
        let (one, two) = (&self.smallest().case, &other.smallest().case);
        let is_of_one_library = self.seen.blames_cublaslt() == other.seen.blames_cublaslt();
        if !is_of_one_library
            || !self.has_graph_of(two)
            || !pairs().any(|(own, its)| own.is_akin(*its))
        {
            return false;
        }
        let holds = [self.condition.holds(two), other.condition.holds(one)];
        let engines = self.engines.iter().cartesian_product(&other.engines);
        let shared =
            Vec::from_iter(engines.filter(|(a, b)| a.0 == b.0 && a.1.family() == b.1.family()));
        let fails_in =
            |one: &Self, two: &Self| one.evidence.fails_mostly_in(&one.condition, &two.condition);
        if shared.iter().any(|(own, its)| own == its && own.1.has_knobs()) {
            return true;
        } else if self.needs_knobs() != other.needs_knobs() {
            return false;
        } else if shared.is_empty() && self.kernels.is_disjoint(&other.kernels) {
            // What is refused before any launch has no kernel to go by.
            let is_refused = |it: &Self| it.shows_as(Status::Rejected, None);
            return (is_refused(self) && is_refused(other) && share_an_edge(one, two))
                || (holds == [true; 2]
                    && self.condition.shares_a_subject(&other.condition)
                    && ![fails_in(self, other), fails_in(other, self)].contains(&Some(false)));
        }
        // What was not tested may hold for anything.
        let takes_in = |one: &Self, two: &Self, holds: bool| {
            one.score.is_tested && (holds || fails_in(two, one) == Some(true))
        };
        let takes_in = takes_in(self, other, holds[0])
            || takes_in(other, self, holds[1])
            || holds == [true; 2]
            || share_an_edge(one, two);
        (takes_in && pairs().any(|(own, its)| own == its))
            || self.condition.shares_a_subject(&other.condition)
            || self.condition.common_oddity(&other.condition).is_some()
    }

    fn needs_knobs(&self) -> bool {
        self.engines.iter().all(|(_, algo)| algo.has_knobs())
    }

    /// Takes in another that is the same fault. A condition that was not tested adds nothing to one that was.
    pub(crate) fn absorb(&mut self, mut other: Self) {
        self.kernels.append(&mut other.kernels);
        other.engines.iter().for_each(|(direction, algo)| self.add_engine(*direction, algo));
        self.symptoms.append(&mut other.symptoms);
        self.seen.join(&other.seen);
        if let Some(wide) = self
            .condition
            .common_oddity(&other.condition)
            .filter(|_| self.condition != other.condition)
        {
            // Two narrow conditions on one setting are two samples of what it breaks.
            let is_tested = self.score.is_tested || other.score.is_tested;
            self.score = Score { is_tested, ..Score::default() };
            (other.condition, other.score, self.condition) = (wide.clone(), self.score, wide);
        }
        if other.score.is_tested && !self.score.is_tested {
            (self.condition, self.score) = (other.condition.clone(), other.score);
        }
        if other.score.is_tested == self.score.is_tested && other.condition != self.condition {
            self.condition.widen(other.condition.clone());
            let least = |own: Option<f64>, its| own.zip(its).map(|(own, its)| own.min(its));
            self.score.precision = least(self.score.precision, other.score.precision);
            self.score.recall = least(self.score.recall, other.score.recall);
        }
        other.evidence.rows().iter().for_each(|row| self.evidence.add(row.clone()));
        if other.smallest().size() < self.smallest().size()
            && self.condition.holds(&other.smallest().case)
        {
            self.examples = vec![other.smallest().clone(), self.widest().clone()];
        }
        self.consider(&self.smallest().clone());
        if self.condition.holds(&other.widest().case) && self.consider(other.widest()) {
            self.summary = other.summary;
        }
    }

    pub(crate) fn add_engine(&mut self, direction: Direction, algo: &Algo) {
        if !self.engines_of(direction).any(|own| own.includes(algo)) {
            self.engines.retain(|(its, narrower)| *its != direction || !algo.includes(narrower));
            self.engines.insert((direction, algo.clone()));
        }
    }

    /// Whether the other is this very entry, as it is after some more rechecks.
    pub(super) fn is_outdated_by(&self, other: &Self) -> bool {
        (&self.name, &self.symptoms, self.reach) == (&other.name, &other.symptoms, other.reach)
            && self.condition.to_string() == other.condition.to_string()
            && other.seen.includes(&self.seen)
            && other.engines.is_superset(&self.engines)
            && other.kernels.is_superset(&self.kernels)
            && other.score.is_tested >= self.score.is_tested
    }
}

/// Whether two shrunk examples have kept the same activation, or all but the same large number.
fn share_an_edge(one: &Case, two: &Case) -> bool {
    let is_shared = |feature: &Feature| match [one, two].map(feature.read) {
        [Reading::Count(own), Reading::Count(its)] => {
            own.min(its) > COMMON && own.abs_diff(its) <= 1
        }
        _ => false,
    };
    let function = one.fusion.activation.function;
    (function != Function::None && function == two.fusion.activation.function)
        || FEATURES.iter().filter(|it| it.name != "bytes").any(is_shared)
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
    fn corners_of_one_edge_on_one_engine_are_one_fault() {
        let one =
            fault(["engine(1)", "wrong", "max(pad) >= 17 and batch >= 2", "pad = 17  batch = 2"]);
        for (engine, pad, is_same) in
            [("engine(1)", 16, true), ("engine(1)", 20, false), ("engine(2)", 17, false)]
        {
            let (condition, example) = (
                format!("pad[-1] >= {pad} and stride[-1] == 2"),
                format!("pad = {pad}  stride = 2"),
            );
            assert_eq!(
                one.is_same(&fault([engine, "wrong", &condition, &example])),
                is_same,
                "{engine} {pad}"
            );
        }
    }

    #[test]
    fn engines_that_refuse_at_one_edge_share_a_fault() {
        let refusal = |engine, condition| fault([engine, "rejected", condition, "batch = 65536"]);
        let one = refusal("engine(1)", "batch >= 65536");
        assert!(one.is_same(&refusal("engine(2)", "batch >= 65536 and type == f32")));
    }

    #[test]
    fn faults_of_different_engines_are_not_one_just_as_both_hold_for_the_least_case() {
        let one = fault(["engine(1)", "wrong", "type == bf16", "type = bf16"]);
        for [engine, condition] in
            [["engine(2)", "layout == nchw"], ["engine(2,k3=1)", "type != f32"]]
        {
            assert!(!one.is_same(&fault([engine, "wrong", condition, "type = bf16"])), "{engine}");
        }
    }

    #[test]
    fn one_unusual_setting_makes_one_wide_fault_but_a_knob_keeps_its_own() {
        let mut one = fault([
            "engine(1)",
            "wrong",
            "pad != pad_end and batch >= 9",
            "batch = 9  pad_end = 1",
        ]);
        let other = fault([
            "engine(1)",
            "wrong",
            "type == bf16 and pad != pad_end",
            "type = bf16  pad_end = 1",
        ]);
        assert!(one.is_same(&other));
        assert!(!other.is_same(&fault(["engine(1,k3=1)", "wrong", "type == bf16", "type = bf16"])));
        one.absorb(other);
        assert_eq!(one.condition.to_string(), "pad != pad_end");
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
