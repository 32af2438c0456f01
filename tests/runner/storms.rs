//! Crashes and hangs that come in numbers cost one restart each, and hangs soon none.

use std::{ops::ControlFlow, time::Duration};

use convspec::{
    checker::{Exploring, Task},
    compiler::{CaseId, CaseNode, JobGraph, parse_case},
    device::{Fault, Plant},
    journal::{DeviceRecord, Ending},
    oracle::Status,
    outcome::{Cause, Check},
    runner::{DeviceChoice, Finished, Pool, PoolOptions, RunOptions, Sink},
};

use crate::support::{convspec, passing_but, run_record, sandbox, statuses};

const RUN: &str = "run s.conv --out r --device cpu";

#[test]
fn an_engine_that_crashes_everywhere_costs_one_restart_a_case() {
    for threads in [1, 4] {
        let sandbox = sandbox(12);
        let plants = r#"{"fault": "abort", "algo": "im2col"}"#;
        convspec(&sandbox, plants, &format!("{RUN} --threads {threads}")).exits(1);
        let crashes: Vec<_> = (1..=12).map(|seed| (seed, "direct pass, im2col crash")).collect();
        assert_eq!(statuses(&sandbox, "r"), passing_but(12, &crashes));
        // The first two come unforeseen.
        assert_eq!(run_record(&sandbox, "r").devices[0].restarts, 12 + 2);
    }
}

#[test]
fn cases_share_the_device_again_once_it_is_calm() {
    let sandbox = sandbox(11);
    let plants =
        [1, 2, 11].map(|seed| format!(r#"{{"fault": "abort", "algo": "direct", "seed": {seed}}}"#));
    convspec(&sandbox, &plants.join(","), RUN).exits(1);
    assert_eq!(run_record(&sandbox, "r").devices[0].restarts, 3 * 2);
}

fn hang(seed: u32) -> String {
    format!(r#"{{"fault": "hang", "algo": "direct", "seed": {seed}, "seconds": 600}}"#)
}

#[test]
fn an_engine_that_keeps_hanging_is_set_aside_and_the_run_is_never_green() {
    let sandbox = sandbox(1);
    sandbox.write(
        "s.conv",
        r#"input = 1x2x5x5  filter = 2x2x3x3  seed = 1..6  timeout = 1s
        expect = fail("it hangs") when algo == direct"#,
    );
    let plants = r#"{"fault": "hang", "algo": "direct", "seconds": 600}"#;
    let gap = "direct was set aside in fwd after 3 hangs in a row";
    convspec(&sandbox, plants, RUN).exits(4).says(gap);
    let direct = |seed| {
        (
            seed,
            if seed <= 3 {
                "direct timeout, im2col pass"
            } else {
                "direct unsupported, im2col pass"
            },
        )
    };
    assert_eq!(statuses(&sandbox, "r"), passing_but(6, &(1..=6).map(direct).collect::<Vec<_>>()));
    assert_eq!(run_record(&sandbox, "r").devices[0].restarts, 3 + 1);
    assert!(sandbox.read("r/junit.xml").contains(gap));
    convspec(&sandbox, "", "resume r").exits(4).says(gap);
}

#[test]
fn hangs_that_are_not_in_a_row_set_nothing_aside() {
    let sandbox = sandbox(5);
    convspec(&sandbox, &[1, 2, 4].map(hang).join(","), &format!("{RUN} --timeout 1s")).exits(1);
    let hangs = [1, 2, 4].map(|seed| (seed, "direct timeout, im2col pass"));
    assert_eq!(statuses(&sandbox, "r"), passing_but(5, &hangs));
    assert_eq!(run_record(&sandbox, "r").gaps, [""; 0]);
}

/// Hands out 30 cases as a hunt does, and foresees the crash of each tenth.
#[derive(Default)]
struct Source {
    given: u32,
    crashed: Vec<u32>,
}

impl Sink for Source {
    fn next_case(&mut self) -> Option<(CaseId, CaseNode)> {
        (self.given < 30).then(|| {
            self.given += 1;
            let line = format!("input=1x2x5x5 filter=2x2x3x3 seed={}", self.given % 10);
            (CaseId(self.given), parse_case(&line).unwrap())
        })
    }

    fn expects_crash(&self, case: CaseId) -> bool {
        case.0 % 10 == 5
    }

    fn prepare(&mut self, task: &mut Task, _: &DeviceRecord) {
        task.cases[0].hints.exploring =
            Some(Exploring { seed: self.given.into(), compilers: 1, glances: false });
    }

    fn finished(&mut self, finished: Finished<'_>) -> ControlFlow<Ending> {
        assert_eq!(finished.outcome.checks.len(), 2);
        let crashed = Check::worst(&finished.outcome.checks) == Status::Crash;
        self.crashed.extend(crashed.then_some(finished.case.0));
        ControlFlow::Continue(())
    }
}

fn hunting_pool(plant: Plant) -> Pool {
    let options = PoolOptions {
        devices: DeviceChoice::Cpu(1),
        threads: Some(3),
        plants: vec![plant],
        executable: Some(env!("CARGO_BIN_EXE_convspec").into()),
        ..PoolOptions::default()
    };
    Pool::start_for(&options, convspec::outcome::Work::Hunt).unwrap()
}

#[test]
fn a_crash_that_is_foreseen_costs_one_restart_of_the_reserved_worker() {
    let plant = Plant { seed: Some(5), algo: "direct".parse().ok(), ..Plant::new(Fault::Abort) };
    let mut pool = hunting_pool(plant);
    let mut source = Source::default();
    pool.run(&JobGraph::default(), &RunOptions::default(), &mut source);
    let restarts = Vec::from_iter(pool.workers().iter().map(|worker| worker.record.restarts));
    assert_eq!((source.crashed, restarts), (vec![5, 15, 25], vec![0, 3]));
}

/// Hands out one case that runs alone, and keeps how its checks end.
struct Impatient {
    line: Option<&'static str>,
    ends: Vec<(Status, Option<Cause>)>,
}

impl Sink for Impatient {
    fn next_case(&mut self) -> Option<(CaseId, CaseNode)> {
        Some((CaseId(1), parse_case(self.line.take()?).unwrap()))
    }

    fn expects_crash(&self, _: CaseId) -> bool {
        true
    }

    fn patience(&self, _: CaseId) -> Option<Duration> {
        Some(Duration::from_millis(200))
    }

    fn finished(&mut self, finished: Finished<'_>) -> ControlFlow<Ending> {
        self.ends.extend(finished.outcome.checks.iter().map(|check| (check.status, check.cause)));
        ControlFlow::Continue(())
    }
}

#[test]
fn a_case_that_outlasts_its_patience_is_given_up_unless_it_has_a_time_limit() {
    let plant = Plant { seed: Some(5), ..Plant::new(Fault::Hang) };
    let mut pool = hunting_pool(plant);
    for (line, end) in [
        (
            "input=1x1x1 filter=1x1x1 seed=5 algo=direct",
            (Status::Unsupported, Some(Cause::TooSlow)),
        ),
        ("input=1x1x1 filter=1x1x1 seed=5 algo=direct timeout=1s", (Status::Timeout, None)),
    ] {
        let mut sink = Impatient { line: Some(line), ends: Vec::new() };
        pool.run(&JobGraph::default(), &RunOptions::default(), &mut sink);
        assert_eq!(sink.ends, [end]);
    }
    assert!(pool.workers().iter().all(|worker| worker.record.gaps.is_empty()));
}
