//! The dispatcher driven by hand, for what real workers would take minutes to show, or a GPU.

use std::time::Duration;

use convspec::{
    checker::{Isolation, Progress, Stage},
    compiler::{CaseId, JobGraph, Program, compile, parse_case},
    conv::Bytes,
    device::{self, DeviceError},
    oracle::Status,
    outcome::{Check, DeviceInfo, MemoryUse, Outcome, Work},
    runner::{
        RunOptions,
        dispatch::{Action, Care, Dispatcher, End, Event, Message, PULSE, Worker},
    },
};

/// One worker. Each step gives the actions that follow it, as text.
struct Script<'a>(Dispatcher<'a>);

/// Plays a script on a ready worker that has been sent `cases` cases, with a timeout of 1 s.
fn play(cases: usize, script: impl FnOnce(&mut Script<'_>)) {
    play_at(Work::Check, cases, script);
}

fn play_at(work: Work, cases: usize, script: impl FnOnce(&mut Script<'_>)) {
    let spec = format!("input=1x1x4x4 filter=1x1x3x3 timeout=1s seed=1..{cases}");
    let graph = compile(&Program::inline(spec)).unwrap();
    let mut workers = [Worker::new("w".to_owned(), device::cpu_info(), Bytes(0), cases)];
    let options = RunOptions { work, ..RunOptions::default() };
    let mut worker = Script(Dispatcher::new(&graph, &options, &mut workers, |_, _| true));
    assert!(worker.ready().starts_with("start; together 0"));
    script(&mut worker);
}

impl Script<'_> {
    fn actions(&mut self) -> String {
        let list = |checks: &[Check]| {
            checks.iter().map(|c| format!(" {}={}", c.algo, c.status)).collect::<String>()
        };
        let text = |action| match action {
            Action::Start(_) => "start".to_owned(),
            Action::Kill(_) => "kill".to_owned(),
            Action::Notice(text) => text,
            Action::Keep(..) => String::new(),
            Action::Finish(_, case, outcome) => {
                format!("finish {}{}", case.0, list(&outcome.checks))
            }
            Action::Send(_, task) => match &task.isolation {
                Isolation::Together => format!("together {}", task.cases[0].id.0),
                Isolation::Alone { settled, .. } => {
                    format!("alone {}{}", task.cases[0].id.0, list(settled))
                }
            },
        };
        let texts = std::iter::from_fn(|| self.0.next_action()).map(text);
        texts.filter(|text| !text.is_empty()).collect::<Vec<_>>().join("; ")
    }

    fn gaps(&self) -> String {
        self.0.workers()[0].record.gaps.join("\n")
    }

    fn say(&mut self, message: Message) -> String {
        self.0.handle(0, Event::Said(message));
        self.actions()
    }

    fn ready(&mut self) -> String {
        self.say(Message::Ready(Box::new(device::cpu_info())))
    }

    fn enter(&mut self, case: u32, stage: Stage, algo: &str) {
        let entering = Progress::Entering { case: CaseId(case), stage, algo: algo.parse().ok() };
        assert_eq!(self.say(Message::Progress(entering)), "");
    }

    fn checked(&mut self, algo: &str) {
        let check = Box::new(Check::new(algo.parse().unwrap(), Status::Pass));
        assert_eq!(self.say(Message::Progress(Progress::Checked { case: CaseId(0), check })), "");
    }

    fn pass(&mut self, case: u32) -> String {
        self.finish(case, &[("gemm", Status::Pass)])
    }

    fn finish(&mut self, case: u32, checks: &[(&str, Status)]) -> String {
        let check = |&(algo, status): &(&str, _)| Check::new(algo.parse().unwrap(), status);
        let outcome = Outcome { checks: checks.iter().map(check).collect(), ..Outcome::default() };
        self.0.handle(
            0,
            Event::Said(Message::Progress(Progress::Finished { case: CaseId(case), outcome })),
        );
        self.say(Message::TaskDone(MemoryUse::default()))
    }

    fn pulses(&mut self, seconds: u32) -> String {
        (0..(Duration::from_secs(seconds.into()).as_millis() / PULSE.as_millis()))
            .map(|_| self.say(Message::Pulse))
            .collect()
    }

    fn wait(&mut self, seconds: u64) -> String {
        self.0.tick(Duration::from_secs(seconds));
        self.actions()
    }

    fn end(&mut self, from_outside: bool) -> String {
        self.0.handle(
            0,
            Event::Ended(End { cause: "it died".to_owned(), from_outside, output: String::new() }),
        );
        self.actions()
    }

    /// Crashes in a check of case 0, and gives what the next worker is sent.
    fn crash_in(&mut self, algo: &str) -> String {
        self.enter(0, Stage::Running, algo);
        assert_eq!(self.end(false), "start");
        self.ready()
    }
}

#[test]
fn a_users_timeout_counts_only_while_the_library_runs() {
    play(1, |worker| {
        for stage in [Stage::Waiting, Stage::Planning, Stage::Preparing] {
            worker.enter(0, stage, "");
            assert_eq!(worker.pulses(100), "");
        }
        worker.enter(0, Stage::Running, "");
        assert_eq!(worker.pulses(1), "");
        assert_eq!(worker.say(Message::Pulse), "kill");
    });
}

#[test]
fn a_case_may_wait_for_ever_but_not_all_of_them() {
    play(2, |worker| {
        worker.enter(0, Stage::Waiting, "");
        for _ in 0..3 {
            worker.enter(1, Stage::Planning, "");
            assert_eq!(worker.pulses(500), "");
        }
        worker.enter(1, Stage::Waiting, "");
        assert_eq!(worker.pulses(601), "kill");
    });
}

#[test]
fn a_frozen_or_killed_worker_blames_no_check_even_alone() {
    play(1, |worker| {
        assert_eq!(worker.crash_in(""), "alone 0");
        worker.checked("gemm");
        worker.enter(0, Stage::Running, "fft");
        assert_eq!(worker.wait(11), "kill");
        assert_eq!(
            worker.end(true),
            "w: no case is blamed for this: the worker was frozen for 10s; start"
        );
        assert_eq!(worker.ready(), "alone 0 gemm=pass");
        worker.enter(0, Stage::Running, "fft");
        assert!(worker.end(true).contains("from outside"));
        assert_eq!(worker.ready(), "alone 0 gemm=pass");
    });
}

#[test]
fn each_crash_settles_one_check_and_the_inquiry_always_ends() {
    play(1, |worker| {
        assert_eq!(worker.crash_in(""), "alone 0");
        assert_eq!(worker.crash_in("legacy"), "alone 0 legacy=crash");
        worker.checked("engine(1)");
        worker.checked("engine(2)");
        assert_eq!(
            worker.crash_in("engine(2)"),
            "alone 0 legacy=crash engine(1)=pass engine(2)=crash"
        );
        worker.enter(0, Stage::Running, "engine(1)");
        assert_eq!(
            worker.end(false),
            "finish 0 legacy=crash engine(1)=pass engine(2)=crash case=crash; start"
        );
        assert!(worker.0.is_done());
    });
}

/// The device reports a fault while this many cases run, and the first of them then runs alone.
fn poison(worker: &mut Script<'_>, cases: u32) {
    (0..cases).for_each(|case| worker.enter(case, Stage::Running, ""));
    let fault = DeviceError::Poisoned("illegal address".to_owned());
    assert_eq!(worker.say(Message::Failed(fault)), "kill");
    assert_eq!(worker.pass(0), "", "a poisoned worker's results do not count");
    assert_eq!(worker.end(true), "start");
    assert_eq!(worker.ready(), "alone 0");
}

#[test]
fn a_fault_that_does_not_recur_is_flaky_if_one_case_can_have_done_it_and_else_a_gap() {
    play(1, |worker| {
        poison(worker, 1);
        (0..19).for_each(|_| assert_eq!(worker.pass(0), "alone 0"));
        assert_eq!(worker.pass(0), "finish 0 gemm=pass case=flaky");
        assert_eq!(worker.gaps(), "");
    });
    play(3, |worker| {
        poison(worker, 2);
        (0..39).for_each(|n| assert_eq!(worker.pass(n % 2), format!("alone {}", (n + 1) % 2)));
        let last = worker.pass(1);
        assert!(last.ends_with("finish 0 gemm=pass; finish 1 gemm=pass; together 2"), "{last}");
        assert!(last.contains("seed=1\n") && last.contains("seed=2;"), "{last}");
        assert!(worker.gaps().contains("did not recur, and may be a race: illegal address"));
    });
}

#[test]
fn a_race_that_strikes_on_a_later_try_is_blamed() {
    play(2, |worker| {
        poison(worker, 2);
        (0..10).for_each(|n| drop(worker.pass(n % 2)));
        assert_eq!(worker.crash_in("fft"), "alone 0 fft=crash");
        let checks = [("gemm", Status::Pass), ("fft", Status::Crash)];
        assert_eq!(worker.finish(0, &checks), "finish 0 gemm=pass fft=crash; finish 1 gemm=pass");
        assert_eq!(worker.gaps(), "");
    });
}

#[test]
fn slow_suspects_are_tried_for_half_a_minute_and_each_at_least_once() {
    play(2, |worker| {
        poison(worker, 2);
        (0..4).for_each(|_| assert_eq!(worker.wait(8) + &worker.say(Message::Pulse), ""));
        assert_eq!(worker.pass(0), "alone 1");
        assert!(worker.pass(1).ends_with("finish 0 gemm=pass; finish 1 gemm=pass"));
        assert!(worker.gaps().contains("did not recur"));
    });
}

#[test]
fn a_fault_that_is_never_traced_is_a_gap() {
    let fault = || Message::Failed(DeviceError::Poisoned("illegal address".to_owned()));
    play(2, |worker| {
        poison(worker, 2);
        worker.0.dismiss();
        assert!(worker.gaps().contains("was not traced"));
    });
    play(1, |worker| {
        worker.enter(0, Stage::Running, "");
        worker.say(fault());
        worker.0.dismiss();
        assert!(worker.gaps().contains("was not traced"));
    });
    play(1, |worker| {
        worker.say(fault());
        worker.end(true);
        assert!(worker.gaps().contains("no case in flight"));
    });
}

#[test]
fn a_hunt_that_ends_before_a_fault_or_a_stall_is_traced_has_a_gap() {
    play_at(Work::Hunt, 2, |worker| {
        poison(worker, 2);
        worker.0.dismiss();
        assert!(worker.gaps().contains("was not traced"));
    });
    play_at(Work::Hunt, 2, |worker| {
        (0..2).for_each(|case| worker.enter(case, Stage::Running, ""));
        assert_eq!(worker.pulses(2), "kill");
        worker.end(true);
        worker.0.dismiss();
        assert!(worker.gaps().contains("was not traced"));
    });
}

#[test]
fn a_users_time_limit_that_holds_alone_is_only_an_incident() {
    play(2, |worker| {
        (0..2).for_each(|case| worker.enter(case, Stage::Running, ""));
        assert_eq!(worker.pulses(2), "kill");
        worker.end(true);
        assert_eq!(worker.ready(), "alone 0");
        assert_eq!(worker.pass(0), "alone 1");
        assert!(worker.pass(1).contains("ran alone without trouble"));
        assert_eq!(worker.gaps(), "");
    });
}

#[test]
fn a_loss_that_follows_the_same_checks_each_time_retires_the_device() {
    play(1, |worker| {
        worker.crash_in("");
        for _ in 0..3 {
            worker.checked("gemm");
            worker.say(Message::Failed(DeviceError::Machine("it is lost".to_owned())));
            worker.end(true);
            worker.wait(1);
            worker.ready();
        }
        assert!(worker.0.is_done() && worker.0.is_stranded());
    });
}

#[test]
fn the_likeliest_suspect_runs_first_and_its_guilt_frees_the_others() {
    play(3, |worker| {
        worker.enter(0, Stage::Planning, "");
        worker.enter(1, Stage::Waiting, "");
        worker.enter(2, Stage::Running, "");
        worker.end(false);
        assert_eq!(worker.ready(), "alone 2");
        let checks = [("gemm", Status::Pass), ("fft", Status::Crash)];
        let checks = checks.map(|(algo, status)| Check::new(algo.parse().unwrap(), status)).into();
        let outcome = Outcome { checks, ..Outcome::default() };
        let finished = Message::Progress(Progress::Finished { case: CaseId(2), outcome });
        assert_eq!(worker.say(finished), "finish 2 gemm=pass fft=crash; together 0; together 1");
    });
}

#[test]
fn a_worker_that_will_not_die_is_retired() {
    play(1, |worker| {
        assert_eq!(worker.wait(11), "kill");
        assert_eq!(
            worker.wait(121),
            "kill; w is retired: the worker did not end within 2m of a kill"
        );
        assert!(worker.0.is_done() && worker.0.is_stranded());
    });
}

#[test]
fn a_device_that_keeps_failing_to_start_is_retired() {
    play(1, |worker| {
        worker.end(true);
        for _ in 0..2 {
            assert_eq!(worker.wait(301), "kill");
            assert!(worker.end(true).contains("not ready within 5m"));
            assert_eq!(worker.wait(1), "start");
        }
        assert!(worker.end(false).contains("w is retired"));
    });
}

#[test]
fn a_device_that_comes_back_as_another_is_retired() {
    play(1, |worker| {
        worker.end(true);
        let other = DeviceInfo { uuid: Some("another".to_owned()), ..device::cpu_info() };
        assert!(worker.say(Message::Ready(Box::new(other))).contains("changed during the run"));
    });
}

#[test]
fn a_hunts_case_runs_again_what_it_had_picked() {
    play(1, |worker| {
        let algos = vec!["fft".parse().unwrap(), "engine(7)".parse().unwrap()];
        worker.enter(0, Stage::Planning, "");
        worker.say(Message::Progress(Progress::Picked { case: CaseId(0), algos: algos.clone() }));
        worker.end(false);
        worker.0.handle(0, Event::Said(Message::Ready(Box::new(device::cpu_info()))));
        let Some(Action::Send(_, task)) = worker.0.next_action() else { panic!("a task is due") };
        assert!(matches!(task.isolation, Isolation::Alone { picked, .. } if picked == algos));
    });
}

#[test]
fn the_suspect_of_a_crash_is_not_given_up_as_slow() {
    let (graph, node) = (JobGraph::default(), parse_case("input=1x1x4096 filter=1x1x1").unwrap());
    let mut workers = [Worker::new("w".to_owned(), device::cpu_info(), Bytes(0), 1)];
    let options = RunOptions { work: Work::Hunt, ..RunOptions::default() };
    let mut worker = Script(Dispatcher::new(&graph, &options, &mut workers, |_, _| true));
    worker.0.add(
        CaseId(0),
        node,
        Care { patience: Some(Duration::from_secs(1)), ..Care::default() },
    );
    assert_eq!(worker.ready(), "start; together 0");
    assert_eq!(worker.crash_in("gemm"), "alone 0");
    worker.enter(0, Stage::Running, "gemm");
    assert_eq!(worker.pulses(3), "");
    assert_eq!(worker.crash_in("gemm"), "alone 0 gemm=crash");
}
