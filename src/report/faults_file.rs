//! `faults.json`: the list of faults, for scripts.

use std::{collections::BTreeSet, io};

use serde::Serialize;

use super::{Summary, groups::FailureGroup};
use crate::{
    conv::Algo,
    fault::{Culprit, Fault, FaultSource},
    journal::Fate,
    oracle::Status,
    outcome::Reach,
};

pub(super) const FAULTS_JSON: &str = "faults.json";
const FORMAT_VERSION: u32 = 1;

#[derive(Serialize)]
struct File<'a> {
    format_version: u32,
    faults: Vec<Entry<'a>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    rechecks: Vec<Rechecked<'a>>,
}

#[derive(Serialize)]
struct Rechecked<'a> {
    name: &'a str,
    fate: Fate,
    detail: &'a str,
}

#[derive(Serialize)]
struct Entry<'a> {
    name: String,
    known: bool,
    /// None for an engine's failures that no fault explains.
    source: Option<FaultSource>,
    catalogue: &'a BTreeSet<String>,
    summary: Option<String>,
    statuses: BTreeSet<Status>,
    algos: BTreeSet<Algo>,
    /// Empty where it holds for every case, or where there is no fault.
    condition: String,
    example: &'a str,
    reach: Option<Reach>,
    checks: u64,
    passed: Option<u64>,
    kernels: &'a BTreeSet<String>,
    tracker: Option<&'a String>,
    tested: Option<bool>,
    precision: Option<f64>,
    recall: Option<f64>,
}

pub(super) fn write(summary: &Summary, mut out: impl io::Write) -> io::Result<()> {
    let faults = summary.groups.all().into_iter().filter_map(entry).collect();
    let rechecks = summary.rechecks().into_iter().map(|(name, it)| Rechecked {
        name,
        fate: it.fate,
        detail: &it.detail,
    });
    serde_json::to_writer_pretty(
        &mut out,
        &File { format_version: FORMAT_VERSION, faults, rechecks: rechecks.collect() },
    )?;
    writeln!(out)
}

fn entry(group: &FailureGroup) -> Option<Entry<'_>> {
    let source = match group.culprit {
        Culprit::Fault(source, _) => Some(source),
        Culprit::Engine(..) | Culprit::Like(_) => None,
        Culprit::Spec => return None,
    };
    let fault = group.fault.as_ref();
    Some(Entry {
        name: group.name(),
        known: group.is_known(),
        source,
        catalogue: &group.catalogued,
        summary: fault.map(Fault::summary),
        statuses: group.raw_statuses(),
        algos: group.algos(),
        condition: fault.map(|fault| fault.condition.to_string()).unwrap_or_default(),
        example: &group.example().spec,
        reach: group.place().reach,
        checks: group.checks.failed,
        passed: source.map(|_| group.checks.passed),
        kernels: &group.kernels,
        tracker: fault.and_then(|it| it.tracker.as_ref()),
        tested: fault.map(|it| it.score.is_tested),
        precision: fault.and_then(|it| it.score.precision),
        recall: fault.and_then(|it| it.score.recall),
    })
}
