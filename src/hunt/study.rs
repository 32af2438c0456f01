//! Learning a fault's condition, and testing it on fresh cases until they change it no more.

use itertools::Itertools;

use super::probes::{Cost, Probing, Quota};
use crate::{
    conv::Case,
    fault::{Example, Fault, Learnt, Score},
};

/// Failures outside the condition that are handed on, each to be shrunk by itself.
const LEADS: usize = 2;

/// A fault, and failures near it that it does not explain.
pub(super) type Studied = (Fault, Vec<Example>);

/// The most rounds, the probes of each, and how many in a row must leave the condition as it is.
fn budget(cost: Cost) -> (usize, Quota, usize) {
    match cost {
        Cost::Little => (14, [16, 28, 8], 2),
        Cost::Compiling => (4, [5, 7, 2], 1),
        Cost::Worker => (5, [3, 8, 4], 1),
        Cost::Seconds => (2, [2, 2, 2], 1),
    }
}

/// If the hunt ends first, the condition is not tested.
pub(super) fn study(probing: &mut Probing<'_>, typical: &[Case]) {
    probing.fault.evidence.age();
    let Some(mut learnt) = learn(probing) else { return };
    (probing.fault.condition, probing.fault.score) = (learnt.condition(), Score::default());
    let (mut round, mut calm) = (0, 0);
    loop {
        let (rounds, quota, needed) = budget(probing.cost);
        round += 1;
        if probing.round(Some(&learnt), quota).is_none() || round >= rounds {
            break;
        }
        let Some(next) = learn(probing) else { break };
        let (fault, condition) = (&mut probing.fault, next.condition());
        let differs = fault
            .evidence
            .rows()
            .iter()
            .any(|row| condition.holds(&row.case) != fault.condition.holds(&row.case));
        if differs || condition.to_string().len() < fault.condition.to_string().len() {
            (fault.condition, learnt, calm) = (condition, next, 0);
            fault.evidence.age();
            continue;
        } else if condition == fault.condition {
            learnt = next;
        }
        calm += 1;
        fault.rescore(probing.others.iter().copied());
        if calm >= needed && fault.score.is_tested {
            break;
        }
        fault.score = Score::default();
    }
    probing.fault.rescore(probing.others.iter().copied());
    if probing.fault.name.is_empty() {
        probing.fault.name = learnt.label(typical).unwrap_or_default();
    }
}

fn learn(Probing { fault, others, .. }: &Probing<'_>) -> Option<Learnt> {
    let rows = fault.evidence.rows().iter();
    let own = rows.filter(|row| {
        row.failed == 0
            || !others.iter().any(|it| it.may_explain(&row.case, &row.algo, &fault.symptoms))
    });
    Learnt::from(&own.collect_vec())
}

/// The fault with its best examples inside the condition, and the smallest failures outside.
pub(super) fn conclude(Probing { mut fault, failures, .. }: Probing<'_>) -> Studied {
    let (inside, outside): (Vec<_>, Vec<_>) =
        failures.into_iter().partition(|it| fault.condition.holds(&it.case));
    if !fault.condition.holds(&fault.widest().case) {
        fault.examples.truncate(1);
        fault.reach = fault.smallest().check.reach.unwrap_or(fault.reach);
    }
    inside.iter().for_each(|failure| _ = fault.consider(failure));
    (
        fault,
        outside.into_iter().sorted_by(|a, b| a.size().total_cmp(&b.size())).take(LEADS).collect(),
    )
}
