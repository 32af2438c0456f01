//! Following a run: showing its progress and first failures, and stopping it when asked to.

use std::{ops::ControlFlow, time::Instant};

use rustc_hash::FxHashMap;

use super::{
    args::StartArgs, devices::warn, progress::Display, signals::Interrupt, tuning::Tuning,
};
use crate::{
    cli::exit::say,
    compiler::{CaseId, JobGraph, printable},
    journal::Ending,
    known::{Judge, Knowledge, Subject, Verdict},
    plumbing::counted,
    runner::{Observer, Recorded, Remaining, RunOptions, dispatch::Worker},
};

/// The failures that are shown as they arrive. The summary groups them all.
const SHOWN_FAILURES: u64 = 10;

pub(super) struct Watch<'a> {
    pub args: &'a StartArgs,
    pub started: Instant,
    pub interrupt: &'a Interrupt,
    pub knowledge: Knowledge<'a>,
    pub graph: &'a JobGraph,
    pub options: &'a RunOptions,
    pub display: Display,
    pub tuning: Tuning,
    /// What has finished in this start of the run.
    pub failed: u64,
    /// How many of the cases that a program ran are still to come.
    pub recorded: usize,
    pub by_device: FxHashMap<String, u64>,
}

pub(super) fn is_recorded(graph: &JobGraph, case: CaseId) -> bool {
    graph.cases[case.0 as usize].settings.recorded.is_some_and(|it| !it.is_nearby)
}

impl Observer for Watch<'_> {
    fn recorded(
        &mut self,
        Recorded { record, entry, device }: Recorded<'_>,
    ) -> ControlFlow<Ending> {
        *self.by_device.entry(device.label.clone()).or_default() += 1;
        if let Some(line) = self.tuning.notice(&record.checks) {
            self.display.interject(|| say(line));
        }
        let (work, passes) = (self.options.work, self.options.passes);
        let judge = Judge { knowledge: self.knowledge, device: &device.info, work, passes };
        let node = &self.graph.cases[entry.case.0 as usize];
        let subject = Subject {
            class: &record.class,
            name: &record.name,
            case: &node.case,
            selectors: &node.settings.algo,
            expect: &entry.expect,
        };
        let judgement = judge.judge(subject, &record.checks);
        if is_recorded(self.graph, entry.case) && self.recorded > 0 {
            self.recorded -= 1;
            if self.recorded == 0 {
                let failed = self.failed + u64::from(judgement.verdict == Verdict::Failed);
                let so_far = if failed == 0 {
                    "no case has failed".to_owned()
                } else {
                    format!("{} failed", counted(failed, "case"))
                };
                self.display
                    .interject(|| say(format!("the recorded cases are done, and {so_far} so far")));
            }
        }
        let (Verdict::Failed, Some(finding)) = (judgement.verdict, judgement.findings.first())
        else {
            return ControlFlow::Continue(());
        };
        self.failed += 1;
        if self.failed <= SHOWN_FAILURES {
            let status = finding.status.as_finding();
            let (algo, class) = (&finding.algo, printable(&record.class));
            self.display.interject(|| {
                say(format!("failed on {}: {status} {algo} {class} {}", device.label, record.name))
            });
        }
        if self.args.fail_fast {
            ControlFlow::Break(Ending::FailFast)
        } else {
            ControlFlow::Continue(())
        }
    }

    fn notice(&mut self, text: &str) {
        self.display.interject(|| warn(text));
    }

    fn tick(&mut self, workers: &[Worker], remaining: &Remaining) -> ControlFlow<Ending> {
        if let Some(signal) = self.interrupt.signal() {
            self.display.interject(|| say("stopping the workers and writing the reports"));
            return ControlFlow::Break(Ending::Signal(signal));
        }
        if self.args.max_time.is_some_and(|limit| self.started.elapsed() >= limit) {
            return ControlFlow::Break(Ending::MaxTime);
        }
        let done = |label: &str| self.by_device.get(label).copied().unwrap_or(0);
        self.display.update(self.graph, workers, remaining, self.failed, done);
        ControlFlow::Continue(())
    }
}
