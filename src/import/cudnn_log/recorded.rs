//! A log as the spec of a recording.

use std::collections::BTreeSet;

use super::CudnnLog;
use crate::{
    conv::{Pick, Version},
    import::{
        findings::{ImportError, Loss, Warning},
        recording::Program,
        sheet::Sheet,
        writing,
    },
};

/// A log as the spec of a recording.
#[derive(Clone, Debug)]
pub struct Recorded {
    /// The spec, unless the log holds no convolution that one can state.
    pub spec: Option<String>,
    /// The distinct convolutions.
    pub tests: usize,
    pub cudnn: Option<Version>,
    /// What was found out of the program, in sentences.
    pub findings: Vec<String>,
    /// What was left out or changed, each with how often.
    pub remarks: Vec<String>,
    /// Whether some log ends early or has a hole.
    pub is_partial: bool,
}

impl CudnnLog {
    /// The convolutions that were executed, under a comment of `heading` and the remarks. `gaps` are
    /// those that the log does not show. One that was `stopped` on purpose may end anywhere.
    pub fn recorded(
        self,
        heading: &str,
        frameworks: &BTreeSet<Pick>,
        mut gaps: Vec<String>,
        stopped: bool,
    ) -> Recorded {
        let mut sheet = Sheet::new("");
        let cudnn = self.versions.last().copied();
        let program = cudnn.map(|it| Program::new(it, frameworks, &self.habits, &self.tally.cases));
        let distinct = self.tally.cases.len();
        self.tally.write_to(&mut sheet, program.as_ref());
        let findings = program.map(|it| it.findings).unwrap_or_default();
        let (tests, warnings) = match sheet.finish() {
            Ok(both) => both,
            Err(ImportError::Empty { warnings, .. }) => (Vec::new(), warnings),
            Err(error) => unreachable!("a tally keeps within a sheet's limits: {error}"),
        };
        let is_unread = |it: &Warning| it.loss == Loss::Unread && !stopped;
        let (lost, others): (Vec<_>, Vec<_>) =
            warnings.iter().partition(|it| it.loss == Loss::LeftOut || is_unread(it));
        gaps.extend(lost.into_iter().map(Warning::as_calls));
        let comments = Vec::from_iter(
            heading
                .lines()
                .map(str::to_owned)
                .chain(findings.clone())
                .chain(others.into_iter().map(Warning::as_calls)),
        );
        let spec = (!tests.is_empty()).then(|| writing::readable(&comments, &gaps, &tests));
        let remarks = warnings.iter().map(Warning::as_calls).collect();
        Recorded {
            spec,
            tests: distinct,
            cudnn,
            findings,
            remarks,
            is_partial: warnings.iter().any(is_unread),
        }
    }
}
