//! Learning a fault's condition, and testing it on fresh cases until they change it no more.

use itertools::Itertools;

use super::probes::{Cost, Probing, Quota};
use crate::{
    conv::Case,
    fault::{Example, Fault, Learnt, Score},
};

/// Failures outside the condition that are handed on, each to be shrunk by itself.
const LEADS: usize = 2;
/// The most batches of a sweep, and the cases of each: enough to meet twice what strikes one value in a hundred.
const SWEEPS: usize = 6;
const SWEPT: usize = 80;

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
    let Some(mut learnt) = learn(probing) else { return probing.fault.evidence.age() };
    adopt(probing, &learnt);
    settle(probing, &mut learnt);
    if probing.cost == Cost::Little && sweep(probing, &mut learnt).is_some() {
        settle(probing, &mut learnt);
    }
    probing.fault.rescore(probing.others.iter().copied());
    if probing.fault.name.is_empty() {
        probing.fault.name = learnt.label(typical).unwrap_or_default();
    }
}

/// Probes and learns in turn, until the condition stays as it is.
fn settle(probing: &mut Probing<'_>, learnt: &mut Learnt) -> Option<()> {
    let (mut round, mut calm) = (0, 0);
    loop {
        let (rounds, quota, needed) = budget(probing.cost);
        round += 1;
        match learnt.line.as_ref().filter(|line| line.is_scattered) {
            // Other probes keep much of a failure, and would make it seem common.
            Some(line) => _ = probing.sweep(line, SWEPT)?,
            None => probing.round(Some(learnt), quota)?,
        }
        if round >= rounds {
            return Some(());
        } else if relearn(probing, learnt)? {
            calm = 0;
            continue;
        }
        calm += 1;
        probing.fault.rescore(probing.others.iter().copied());
        let Score { is_tested, precision, .. } = probing.fault.score;
        // What strikes seldom needs more rounds to say how often.
        let is_unseen =
            precision == Some(0.0) && learnt.line.as_ref().is_some_and(|it| it.is_scattered);
        if calm >= needed && is_tested && !is_unseen {
            return Some(());
        }
        probing.fault.score = Score::default();
    }
}

/// Tries other values of a number that the condition may hold too close, until one changes the condition.
fn sweep(probing: &mut Probing<'_>, learnt: &mut Learnt) -> Option<()> {
    for _ in 0..SWEEPS {
        let line = learnt.line.as_ref().filter(|line| !line.is_scattered)?;
        if probing.sweep(line, SWEPT)? > 0 && relearn(probing, learnt)? {
            return Some(());
        }
    }
    None
}

/// Takes a condition that fits the table better, or as well and is shorter, and says whether there is one.
fn relearn(probing: &mut Probing<'_>, learnt: &mut Learnt) -> Option<bool> {
    let next = learn(probing)?;
    let (old, new) = (&probing.fault.condition, next.condition());
    let mut rows = probing.fault.evidence.rows().iter();
    let is_better = rows.any(|row| new.holds(&row.case) != old.holds(&row.case))
        || new.to_string().len() < old.to_string().len();
    if is_better || new == *old {
        *learnt = next;
    }
    if is_better {
        adopt(probing, learnt);
    }
    Some(is_better)
}

/// No row of the table tests a condition that was fitted to it.
fn adopt(Probing { fault, .. }: &mut Probing<'_>, learnt: &Learnt) {
    (fault.condition, fault.score) = (learnt.condition(), Score::default());
    fault.evidence.age();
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
        fault.reach = fault.smallest().reach();
    }
    inside.iter().for_each(|failure| _ = fault.consider(failure));
    (
        fault,
        outside.into_iter().sorted_by(|a, b| a.size().total_cmp(&b.size())).take(LEADS).collect(),
    )
}
