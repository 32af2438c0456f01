//! One failure in words: what failed, where, how, and the command that shows it again.

mod command;
pub(super) mod reach;
mod region;

use std::fmt;

pub(crate) use command::quoted;

use super::{
    judged::{DeviceResult, JudgedCase},
    text::{capped, figure, grouped, lines, listed, one_line},
};
use crate::{
    conv::{Algo, Step},
    fault::families,
    known::{Excuse, Finding},
    oracle::Status,
    outcome::{Check, Harm, Mismatch},
};

/// What is said of a failure that no ordinary data shows.
pub(super) const ON_EXTREMES: &str = "only on NaN, infinity or overflow";
const LONGEST_HEADLINE: usize = 300;
const LONGEST_REASON: usize = 2000;
const SAMPLES: usize = 5;

/// A finding, described. All its text is safe to show.
#[derive(Clone, Debug)]
pub(super) struct Failure {
    /// The engine, the status and the gist.
    pub headline: String,
    pub class: String,
    pub name: String,
    /// The test's `path:line`.
    pub source: String,
    /// The device and the versions.
    pub device: String,
    /// The case as a line for `-e`, narrowed to the check.
    pub spec: String,
    pub command: String,
    /// Who gets the engine, and whether anyone sends the case.
    pub reach: Option<String>,
    /// The name of the fault that explains it.
    pub fault: Option<String>,
    /// The wrong elements, the figures, and what the library said.
    pub details: Vec<String>,
}

impl Failure {
    pub fn new(case: &JudgedCase, result: &DeviceResult, finding: &Finding) -> Self {
        let mut details = Vec::new();
        match &finding.excuse {
            Some(Excuse::Expected(why)) => {
                details.push(format!("the spec expects this: {}", gist(why)))
            }
            Some(Excuse::Baseline) => details.push("the baseline has this failure".to_owned()),
            Some(Excuse::Fault) => details.push("--known has its fault".to_owned()),
            None => {}
        }
        match result.check(finding) {
            Some(check) => describe(case, check, &mut details),
            None => details.extend(result.record.checks.iter().take(SAMPLES).map(outcome)),
        }
        let host = one_line(&case.run.host);
        Self {
            headline: headline(result, finding),
            class: one_line(&case.selected.class).into_owned(),
            name: one_line(&case.name).into_owned(),
            source: one_line(&case.selected.source).into_owned(),
            device: format!("{} of {host}: {}", result.device.name, result.device.description()),
            command: command::reproducing(case, result, finding),
            spec: command::spec(case, finding),
            reach: result
                .check(finding)
                .and_then(|it| reach::in_words(&case.selected.case, it, result.platform())),
            fault: finding.fault.map(|label| gist(&label.to_string())),
            details,
        }
    }
}

/// The body of a JUnit failure. CI services find the source by the space before `path:line`.
impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { headline, source, device, command, .. } = self;
        writeln!(f, "{headline}")?;
        self.reach.iter().try_for_each(|reach| writeln!(f, "reach: {reach}"))?;
        self.fault.iter().try_for_each(|fault| writeln!(f, "fault: {fault}"))?;
        writeln!(f, "at {source}\non {device}\nreproduce: {command}")?;
        self.details.iter().try_for_each(|line| writeln!(f, "{line}"))
    }
}

/// A finding on one line.
pub(super) fn headline(result: &DeviceResult, finding: &Finding) -> String {
    match result.check(finding) {
        None if finding.algo == Algo::Step(Step::Case) => {
            "the spec expects a pass, but no check ran".to_owned()
        }
        None => format!("the spec expects {} to pass, but it never ran", finding.algo),
        Some(check) if finding.status == Status::Pass => {
            format!("{} was accepted, but the spec expects it to be unsupported", check.algo)
        }
        Some(check) => outcome(check),
    }
}

/// A check on one line: `fft: wrong: why`.
pub(super) fn outcome(check: &Check) -> String {
    let why = check.reason.as_deref().map(gist).or_else(|| check.mismatch.as_deref().map(extent));
    let why = why.map(|why| format!(": {why}")).unwrap_or_default();
    format!("{}: {}{why}", check.algo, check.status)
}

/// The first line of a reason.
pub(super) fn gist(reason: &str) -> String {
    one_line(&capped(reason.trim().lines().next().unwrap_or(""), LONGEST_HEADLINE)).into_owned()
}

/// Such as `is off by up to 1.1% of its largest value, where rounding gives 0.39%`.
pub(super) fn harm_in_words(Harm { error, rounding }: Harm) -> String {
    error.map_or("gives NaN or infinity".to_owned(), |error| {
        format!(
            "is off by up to {} of its largest value, where rounding gives {}",
            percent(error),
            percent(rounding)
        )
    })
}

/// With two digits.
pub(super) fn percent(share: f32) -> String {
    let value = 100.0 * f64::from(share);
    let decimals = if value > 0.0 { (1.0 - value.log10().floor()).clamp(0.0, 16.0) } else { 0.0 };
    format!("{value:.*}%", decimals as usize)
}

fn extent(mismatch: &Mismatch) -> String {
    let (wrong, all) = (grouped(mismatch.wrong), grouped(mismatch.shape.elements()));
    format!("{wrong} of {all} elements wrong in the {} pass", mismatch.pass)
}

fn describe(case: &JudgedCase, check: &Check, details: &mut Vec<String>) {
    if let Some(mismatch) = &check.mismatch {
        let region = region::in_words(mismatch, case.selected.case.direction);
        details.push(format!("{}: {region}", extent(mismatch)));
        details.extend(mismatch.samples.iter().take(SAMPLES).map(|sample| {
            format!("  at {:?}: expected {}, got {}", &*sample.at, sample.expected, sample.actual)
        }));
    }
    details.extend(check.harm.map(|harm| format!("on real data it {}", harm_in_words(harm))));
    if let Some(precision) = check.precision {
        let (error, bound) = (figure(precision.error.into()), figure(precision.bound.into()));
        details.push(format!("error on real data {error}, bound {bound}"));
    }
    if !check.kernels.is_empty() {
        details.push(format!("kernel {}", gist(&listed(families(&check.kernels), 4))));
    }
    let workspace = check.workspace.filter(|bytes| bytes.0 > 0).map(|b| format!("workspace {b}"));
    let notes = check.notes.iter().map(|note| format!("marked as {note}"));
    let choices = check.chosen_by.iter().map(|choice| format!("the {choice} choice"));
    let traits: Vec<_> = workspace.into_iter().chain(notes).chain(choices).collect();
    if !traits.is_empty() {
        details.push(listed(traits, 16));
    }
    let reason = check.reason.as_deref().unwrap_or("").trim();
    let said_already =
        usize::from(reason.lines().next().is_some_and(|l| l.len() <= LONGEST_HEADLINE));
    let rest = capped(reason, LONGEST_REASON);
    details.extend(rest.lines().skip(said_already).map(|line| format!("| {}", lines(line))));
}
