//! What JUnit says of one case.

use std::fmt::Write;

use itertools::Itertools;

use super::{Mark, Test};
use crate::{
    conv::Keyword,
    journal::Repetition,
    known::Verdict,
    oracle::Status,
    outcome::{Check, Work},
    report::{
        failure::{Failure, gist, headline, outcome, reach},
        judged::{DeviceResult, JudgedCase},
        summary::Summary,
    },
};

/// Findings that are described in full; the others get a line each.
const DESCRIBED: usize = 3;

pub(in crate::report) fn test_case(case: &JudgedCase) -> Test {
    let mut body = String::new();
    for (position, (result, finding)) in case.findings().enumerate() {
        body += &match position {
            ..DESCRIBED => format!("{}\n", Failure::new(case, result, finding)),
            _ => format!("{} (on {})\n", headline(result, finding), result.device.name),
        };
    }
    body.extend(case.fixed().map(|fixed| format!("now passes: {fixed}\n")));
    for result in &case.results {
        checks_in_brief(result, &mut body);
    }
    if !case.is_complete() && !case.results.is_empty() {
        body += &case.not_run();
    }

    let (mark, kind, message) = match (case.verdict(), case.findings().next()) {
        (None, _) => (Mark::Skipped, "not_run", case.not_run()),
        (Some(verdict), Some((result, finding))) => {
            let mut message = headline(result, finding);
            if case.run.on != Repetition::Any || case.results.len() > 1 {
                message = format!("on {}: {message}", result.device.name);
            }
            if let Some(label) = finding.fault {
                message = format!("{label}: {message}");
            }
            if let Some(reach) = finding.concerns() {
                message = format!("[{}] {message}", reach::in_brief(reach));
            }
            let (mark, kind) = mark_of(finding.status, verdict == Verdict::Known);
            if mark == Mark::Skipped {
                message = format!("known failure: {message}");
            }
            (mark, kind, message)
        }
        (Some(Verdict::Passed), None) => (Mark::Pass, "", String::new()),
        _ if case.run.work == Work::Floor => {
            (Mark::Skipped, "not_judged", "a floor run judges nothing".to_owned())
        }
        _ => {
            let record = &case.results[0].record;
            let declined = record.checks.iter().take(8);
            body.extend(declined.map(|check| outcome(check) + "\n"));
            let worst = record.checks.iter().find(|check| check.status == record.status);
            let why = worst.and_then(|check| check.reason.as_deref()).map(gist);
            let why = why.unwrap_or_else(|| "no algorithm or engine was offered".to_owned());
            (Mark::Skipped, record.status.word(), format!("{}: {why}", record.status))
        }
    };
    body.truncate(body.trim_end().len());
    Test { name: case.name.clone(), seconds: case.seconds(), mark, kind, message, body }
}

/// The mark and the type of a finding with this raw status.
pub(super) fn mark_of(status: Status, is_known: bool) -> (Mark, &'static str) {
    match status {
        _ if is_known => (Mark::Skipped, "known_failure"),
        Status::Crash | Status::Timeout => (Mark::Error, status.word()),
        Status::Pass | Status::Unsupported => (Mark::Failure, "unmet_expectation"),
        _ => (Mark::Failure, status.word()),
    }
}

/// Such as `gpu:0: 5 pass (gemm, engine(1), engine(7) x3); 4 unsupported`.
fn checks_in_brief(result: &DeviceResult, body: &mut String) {
    *body += &result.device.name;
    let mut between = ": ";
    for &status in Status::ALL {
        let checks = || result.record.checks.iter().filter(|check| check.status == status);
        let count = checks().count();
        if count > 0 {
            // Writing to a string cannot fail.
            let _ = write!(body, "{between}{count} {status}");
            between = "; ";
            if status.ran() {
                engines_in_brief(checks(), body);
            }
        }
    }
    body.push('\n');
}

fn engines_in_brief<'a>(checks: impl Iterator<Item = &'a Check>, body: &mut String) {
    let families = checks.map(|check| check.algo.family()).sorted_unstable().dedup_with_count();
    for (position, (count, family)) in families.enumerate() {
        let _ = write!(body, "{}{family}", if position == 0 { " (" } else { ", " });
        if count > 1 {
            let _ = write!(body, " x{count}");
        }
    }
    body.push(')');
}

/// An error in a class of its own, where the run is incomplete, so that JUnit is not green.
pub(in crate::report) fn about_the_run(summary: &Summary) -> Option<(&'static str, Test)> {
    let gaps = summary.shortfalls();
    let test = Test {
        name: "every case was checked".to_owned(),
        seconds: 0.0,
        mark: Mark::Error,
        kind: "incomplete",
        message: gaps.first()?.clone(),
        body: gaps.join("\n"),
    };
    Some(("convspec.(run)", test))
}
