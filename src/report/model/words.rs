//! The verdict on a program, and what to do about it, in sentences.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::{Failure, Model, State, has_size};
use crate::{
    conv::Direction,
    oracle::Status,
    report::{
        failure::{ON_EXTREMES, harm_in_words, percent},
        text::{counted, grouped, listed},
    },
};

/// Batch sizes, or sizes, that a sentence names.
const NAMED: usize = 8;

impl Model {
    /// Such as `Right at batch 64. Wrong at batch 49, in 4 layers: the weight gradient is off by 1%`.
    pub fn opening(&self) -> String {
        let recorded = self.cells().filter(|(.., cell)| cell.is_recorded).collect_vec();
        let batches = BTreeSet::from_iter(recorded.iter().map(|it| it.0));
        let at = match batches.len() {
            ..=NAMED => format!("at batch {}", listed(batches, NAMED)),
            many => format!("at its {} batch sizes", grouped(many as u64)),
        };
        let (own, nearby): (Vec<_>, Vec<_>) = self.failures.iter().partition(|it| it.is_recorded);
        let mut sentences = Vec::from_iter(match recorded.iter().map(|it| it.2.state).min() {
            None => None,
            Some(State::Passed) => Some(format!("Right {at}")),
            Some(_) if own.is_empty() => Some(format!("Not all was checked {at}")),
            Some(_) => Some(self.wrong(&own)),
        });
        if nearby.is_empty() {
            sentences.extend(self.right_elsewhere());
        } else {
            sentences.push(self.wrong(&nearby));
        }
        sentences.join(". ")
    }

    fn right_elsewhere(&self) -> Option<String> {
        let cells = self.cells().filter(|(.., cell)| !cell.is_recorded).collect_vec();
        let passed = cells.iter().filter(|it| it.2.state == State::Passed).count();
        if passed < cells.len() {
            let [passed, all] = [passed, cells.len()].map(|count| grouped(count as u64));
            return Some(format!(
                "Of its layers at other sizes, {passed} of {all} were checked, and those are right"
            ));
        }
        let batches = cells.iter().filter(|it| it.1).map(|it| it.0).unique().count();
        let sizes = cells.iter().filter(|it| !it.1).count();
        let other = if cells.len() < self.cells().count() { "other " } else { "" };
        let counts =
            [(batches, "batch size"), (sizes, "input size")].into_iter().filter(|it| it.0 > 0);
        let counts = counts
            .map(|(count, noun)| counted(count as u64, &format!("{other}{noun}")))
            .join(" and ");
        (!counts.is_empty()).then(|| format!("Right at {counts}"))
    }

    fn wrong(&self, failures: &[&Failure]) -> String {
        let (extreme, ordinary): (Vec<_>, Vec<_>) =
            failures.iter().partition(|it| it.needs_extremes);
        let kinds = [ordinary, extreme].into_iter().filter(|kind| !kind.is_empty());
        kinds.map(|kind| self.wrong_alike(&kind)).join(". ")
    }

    /// The same for failures that all need extreme data, or of which none does.
    fn wrong_alike(&self, failures: &[&Failure]) -> String {
        let (batches, sizes): (Vec<&Failure>, Vec<_>) =
            failures.iter().partition(|it| self.is_of_a_batch(it));
        let places = [
            ("batch", listed(BTreeSet::from_iter(batches.iter().map(|it| it.batch)), NAMED)),
            (
                "size",
                listed(
                    sizes.iter().map(|it| &it.size).sorted().dedup().map(|it| it.iter().join("x")),
                    NAMED,
                ),
            ),
        ];
        let places = places
            .iter()
            .filter(|it| !it.1.is_empty())
            .map(|(noun, all)| format!("{noun} {all}"))
            .join(" and at ");
        let layers = failures
            .iter()
            .map(|it| (it.layer, self.is_of_a_batch(it).then_some(&it.size)))
            .unique()
            .count();
        let error = |it: &Failure| it.harm.map_or(0.0, |harm| harm.error.unwrap_or(f32::INFINITY));
        let worst = failures
            .iter()
            .min_by(|a, b| a.status.cmp(&b.status).then(error(b).total_cmp(&error(a))));
        let worst = worst.expect("some have failed");
        let how = match worst.harm {
            Some(harm) if harm.error.is_some_and(|it| it > harm.rounding) => {
                format!("is off by {}", percent(error(worst)))
            }
            Some(harm) if harm.error.is_none() => harm_in_words(harm),
            _ => symptom(worst).to_owned(),
        };
        let known = if failures.iter().all(|it| it.is_known) { ", as is known" } else { "" };
        let data = if worst.needs_extremes { format!(" {ON_EXTREMES},") } else { String::new() };
        format!(
            "Wrong{data} at {places}, in {}: the {} {how}{known}",
            counted(layers as u64, "layer"),
            result(worst.direction)
        )
    }

    fn is_of_a_batch(&self, failure: &Failure) -> bool {
        has_size(&self.layers[failure.layer], &failure.size)
    }

    /// For each failure its layer, its input, and what is wrong.
    pub fn rows(&self) -> impl Iterator<Item = [String; 4]> {
        self.failures.iter().sorted_by_key(|it| (!it.is_recorded, it.batch)).map(|it| {
            let layer = self.layers.keys()[it.layer].clone();
            let harm = it
                .harm
                .map(|harm| format!(": on real data it {}", harm_in_words(harm)))
                .unwrap_or_default();
            let what = format!("The {} {}{harm}.", result(it.direction), symptom(it));
            [layer, it.batch.to_string(), it.size.iter().join("x"), what]
        })
    }

    /// The sizes that avoid the failures, in sentences.
    pub fn advice(&self) -> Vec<String> {
        let (batches, sizes): (Vec<_>, Vec<_>) =
            self.failures.iter().partition(|it| self.is_of_a_batch(it));
        let own = self.cells().filter(|it| it.1).collect_vec();
        let mut advice = Vec::new();
        let is_right = |it: &&(u64, bool, super::Cell)| it.2.state == State::Passed;
        let largest = own.iter().filter(|it| it.2.is_recorded).map(|it| it.0).max();
        if batches.iter().any(|it| Some(it.batch) < largest)
            && own.iter().filter(|it| it.2.is_recorded).all(|it| is_right(&it))
        {
            advice.push("Leave out an epoch's last, smaller batch, as drop_last=True does in PyTorch's DataLoader: all that the program ran is right.".to_owned());
        }
        // A batch size counts only where as many layers passed at it as any size has.
        let passed = own.iter().filter(is_right).counts_by(|it| it.0);
        let all = own.iter().counts_by(|it| it.0).into_values().max().unwrap_or(0);
        let good = BTreeSet::from_iter(passed.into_iter().filter(|it| it.1 == all).map(|it| it.0));
        let bad = BTreeSet::from_iter(batches.iter().map(|it| it.batch));
        let others = bad.into_iter().filter_map(|batch| {
            Some(format!("for {batch}, use {}", nearest(&good, &batch, u64::to_string)?))
        });
        let others = others.take(NAMED).join("; ");
        advice.extend(
            (!others.is_empty()).then(|| format!("Take a batch size that passes: {others}.")),
        );
        let others = sizes.iter().unique_by(|it| (it.layer, &it.size)).filter_map(|it| {
            let right = self.layers[it.layer].iter().filter(|(_, all)| {
                all.get(&it.batch).is_some_and(|cell| cell.state == State::Passed)
            });
            let text = |size: &&Vec<u64>| size.iter().join("x");
            let nearest = nearest(&right.map(|(size, _)| size).collect(), &&it.size, text)?;
            Some(format!(
                "for {} in {}, use {nearest}",
                text(&&it.size),
                self.layers.keys()[it.layer]
            ))
        });
        let others = others.take(NAMED).join("; ");
        advice.extend(
            (!others.is_empty()).then(|| format!("Take a size that was seen to pass: {others}.")),
        );
        advice
    }

    /// What keeps the other sizes from speaking for the program.
    pub fn remark(&self) -> Option<String> {
        (self.deviations > 0).then(|| {
            format!(
                "In {} the program ran another engine than its framework's first pick, as it may when short of memory. Both were checked, but at other sizes only the pick.",
                counted(self.deviations, "case")
            )
        })
    }
}

/// The neighbours on both sides, such as `48 or 50`.
fn nearest<T: Ord>(all: &BTreeSet<T>, to: &T, text: impl Fn(&T) -> String) -> Option<String> {
    let both = [all.range(..to).next_back(), all.range(to..).next()];
    Some(both.into_iter().flatten().map(text).join(" or ")).filter(|text| !text.is_empty())
}

fn result(direction: Direction) -> &'static str {
    match direction {
        Direction::Fwd => "output",
        Direction::Dgrad => "input gradient",
        Direction::Wgrad => "weight gradient",
    }
}

fn symptom(failure: &Failure) -> &'static str {
    match failure.status {
        Status::Wrong if failure.needs_extremes => {
            "loses such a value, or lets it into another image"
        }
        Status::Crash => "crashes",
        Status::Timeout => "hangs",
        Status::OutOfBounds => "uses memory that is not its own",
        Status::Rejected => "ends in an error",
        Status::Nondeterministic => "does not repeat",
        Status::Flaky => "is wrong now and then",
        Status::Imprecise => "is imprecise",
        _ => "is wrong",
    }
}
