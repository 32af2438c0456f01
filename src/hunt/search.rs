//! The sink that keeps a pool hunting: it supplies the cases, and sends each result where it belongs.

use std::{
    mem,
    ops::ControlFlow::{self, Break, Continue},
    sync::Arc,
    thread,
    time::{Duration, Instant},
};

use rustc_hash::FxHashMap;

use super::{
    News,
    drawing::{Drawing, Load, Next},
    effort,
    flight::{Flight, Purpose},
    folder::{Findings, Folder},
    large::{LargeCases, was_passed_over},
    ledger::Ledger,
};
use crate::{
    checker::{Exploring, Hints, Task},
    compiler::{CaseId, CaseNode, JobGraph, Space, mix},
    fault::{Example, Symptom},
    journal::{DeviceRecord, Ending, JournalError, RECHECKS, RunRecord, TRIAGE},
    oracle::Status,
    outcome::{Cause, Check, Phase},
    runner::{Finished, Pool, RunOptions, RunSaver, Sink, dispatch::Worker},
};

/// A case on which the library takes longer, in seconds, is not varied.
const SLOW: f64 = 0.05;
/// One of a worker's threads in this many may wait for cuDNN's compiler.
const COMPILING: usize = 5;
/// The last parts of the time, each with its longest. In the first, no more is drawn while some job is
/// at work, and jobs start only for default picks. In the second nothing is drawn at all.
const LATE: (f64, Duration) = (0.12, Duration::from_secs(180));
const LAST: (f64, Duration) = (0.02, Duration::from_secs(30));
/// The triage of a large case takes longest, so those are the first to be drawn no more.
const LATE_FOR_LARGE: (f64, Duration) = (0.2, Duration::from_secs(300));
/// An inquiry into a slow check needs about so long to show a hang.
const INQUIRY: Duration = Duration::from_secs(240);
const SAVE_INTERVAL: Duration = Duration::from_secs(10);

pub(crate) struct Limits<'a> {
    pub started: Instant,
    pub time: Option<Duration>,
    /// The cases to draw. The hunt then ends with the last triage.
    pub cases: Option<u64>,
    pub fail_fast: bool,
    /// The signal that has asked for a stop, if any.
    pub signal: &'a dyn Fn() -> Option<i32>,
}

pub(crate) struct Hunt<'a> {
    ledger: Ledger<'a>,
    limits: Limits<'a>,
    drawing: Drawing,
    large: LargeCases,
    compilers: usize,
    in_flight: FxHashMap<CaseId, Flight>,
    last_id: u32,
    saved: Option<Instant>,
}

impl<'a> Hunt<'a> {
    /// Goes on from these findings.
    pub fn new(
        (saver, folder): (RunSaver<'a>, Folder),
        space: Space,
        findings: Findings,
        workers: &[Worker],
        mut limits: Limits<'a>,
        tell: &'a dyn Fn(News<'_>),
    ) -> Self {
        let (shard, totals) = (saver.run().shard.map_or(0, |shard| shard.index), &findings.totals);
        let drawing = Drawing::new(
            space,
            mix(mix(totals.record.seed, shard.into()), totals.cases()),
            workers,
        );
        if totals.record.only_rechecks {
            limits.cases = Some(0);
        }
        Self {
            ledger: Ledger::new((saver, folder), findings, workers[0].record.clone(), tell),
            limits,
            drawing,
            large: LargeCases::default(),
            compilers: workers[0].lanes().div_ceil(COMPILING),
            in_flight: FxHashMap::default(),
            last_id: 0,
            saved: None,
        }
    }

    /// Hunts until a limit is reached. The error is why the folder could not be written to the end.
    pub fn run(
        mut self,
        pool: &mut Pool,
        options: &RunOptions,
    ) -> (RunRecord, Result<(), JournalError>) {
        // The pool is done whenever nothing is in flight, as while a job thinks.
        let ending = loop {
            let ending = pool.run(&JobGraph::default(), options, &mut self);
            let was_busy = self.ledger.jobs.is_busy();
            let ending = if ending == Ending::Finished {
                self.tend().break_value().unwrap_or(ending)
            } else {
                ending
            };
            if ending != Ending::Finished || !(was_busy || self.ledger.jobs.is_busy()) {
                break ending;
            }
            thread::sleep(Duration::from_micros(200));
        };
        // The cases that were cut short may have failed already. An error is kept by the saver.
        for flight in mem::take(&mut self.in_flight).into_values() {
            if let Purpose::Drawn(_, failures) = flight.purpose {
                failures.into_iter().for_each(|failure| _ = self.ledger.take_failure(failure));
            }
        }
        self.ledger.close(&mut self.drawing);
        let is_time_up =
            ending == Ending::Finished && self.limits.cases != Some(0) && self.is_within(LATE);
        self.ledger.saver.end(if is_time_up { Ending::MaxTime } else { ending }, pool.workers())
    }

    fn tend(&mut self) -> ControlFlow<Ending> {
        self.ledger.take_ended(&mut self.drawing)?;
        match self.limits.time {
            Some(time) if self.limits.started.elapsed() + INQUIRY > time => {}
            Some(_) => self.ledger.jobs.inquire(self.limits.started.elapsed().as_secs_f64()),
            None => self.ledger.jobs.inquire(f64::INFINITY),
        }
        let is_late = self.is_within(LATE) && self.ledger.jobs.is_busy();
        self.ledger.start_jobs(&mut self.drawing, is_late)
    }

    fn is_within(&self, (share, longest): (f64, Duration)) -> bool {
        self.limits.time.is_some_and(|time| {
            self.limits.started.elapsed() + time.mul_f64(share).min(longest) >= time
        })
    }

    fn draw(&mut self) -> Option<Flight> {
        let is_done = self.limits.cases == Some(0)
            || self.is_within(LAST)
            || (self.is_within(LATE) && self.ledger.jobs.is_busy());
        let large = self.in_flight.values().filter(|it| it.node.case.is_large()).count();
        let load =
            Load { large, all: self.in_flight.len(), is_late: self.is_within(LATE_FOR_LARGE) };
        let ledger = &mut self.ledger;
        let Next { node, drawn, is_glance } = (!is_done)
            .then(|| self.drawing.next(&ledger.found.0, load, &mut ledger.totals))
            .flatten()?;
        let (is_near, random) = (node.case != drawn.node.case, &mut self.drawing.random);
        let (passes, direction) =
            (effort::passes(&node.case, is_glance, random), node.case.direction);
        let hints = match node.case.is_large() {
            true => self.large.hints(direction, &ledger.suspects(direction), random),
            false => effort::hints(&node, is_glance, is_near, random),
        };
        let exploring =
            Some(Exploring { seed: random.next(), compilers: self.compilers, glances: is_glance });
        self.limits.cases.iter_mut().for_each(|left| *left -= 1);
        let test = Some(Arc::new(self.drawing.space.test_of(&drawn).clone()));
        let (purpose, hints) =
            (Purpose::Drawn(drawn.into(), Vec::new()), Hints { exploring, ..hints });
        let flight = Flight { node, test, purpose, passes, hints, may_crash: false };
        Some(flight.wary(ledger, self.in_flight.values().all(|it| !it.may_crash)))
    }
}

impl Sink for Hunt<'_> {
    fn next_case(&mut self) -> Option<(CaseId, CaseNode)> {
        let flight = match self.ledger.jobs.next_request() {
            Some(request) => Flight::for_a_job(request, &self.ledger),
            None => self.draw()?,
        };
        self.last_id = (self.last_id + 1) % (1 << 31);
        let (id, node) = (CaseId(self.last_id), flight.node.clone());
        self.in_flight.insert(id, flight);
        Some((id, node))
    }

    fn expects_crash(&self, case: CaseId) -> bool {
        self.in_flight.get(&case).is_some_and(|flight| flight.may_crash)
    }

    fn needs_room(&self, case: CaseId) -> bool {
        self.in_flight.get(&case).is_some_and(Flight::needs_room)
    }

    fn patience(&self, case: CaseId) -> Option<Duration> {
        self.in_flight.get(&case)?.patience(self.ledger.saver.seconds())
    }

    fn prepare(&mut self, task: &mut Task, _: &DeviceRecord) {
        for item in &mut task.cases {
            if let Some(flight) = self.in_flight.get(&item.id) {
                (task.passes, item.hints) = (flight.passes, flight.hints.clone());
            }
        }
    }

    fn checked(&mut self, case: CaseId, _: &DeviceRecord, check: Check) {
        if let Some(Flight { node, test, purpose: Purpose::Drawn(_, kept), .. }) =
            self.in_flight.get_mut(&case)
            && check.status.is_failure()
        {
            if check.status == Status::Crash
                && kept.iter().all(|earlier| earlier.check.algo != check.algo)
            {
                (self.ledger.tell)(News::Trouble(&format!(
                    "{} crashed on {}",
                    check.algo, node.case
                )));
            }
            kept.retain(|earlier| earlier.check.algo != check.algo);
            kept.push(Example::new(&node.case, &node.settings, &check, test.clone()));
        }
    }

    fn finished(
        &mut self,
        Finished { case, device, outcome }: Finished<'_>,
    ) -> ControlFlow<Ending> {
        let ledger = &mut self.ledger;
        let is_quick = outcome.timings.0.get(&Phase::Library).is_none_or(|&seconds| seconds < SLOW);
        let on_host: f64 = [Phase::Heuristics, Phase::Planning]
            .iter()
            .filter_map(|phase| outcome.timings.0.get(phase))
            .sum();
        let (seconds, checks) = (outcome.seconds, ledger.saver.count(outcome));
        let Some(Flight { node, test, purpose, may_crash, hints, .. }) =
            self.in_flight.remove(&case)
        else {
            return Continue(());
        };
        let CaseNode { case, settings } = &node;
        ledger.device.label.clone_from(&device.label);
        let failed = checks.iter().filter(|check| check.status.is_failure());
        let mut failures: Vec<_> =
            failed.map(|check| Example::new(case, settings, check, test.clone())).collect();
        match purpose {
            Purpose::Job(brief, reply) => {
                if brief.is_recheck {
                    ledger.totals.count(RECHECKS, (case, seconds), &checks);
                    // Under a short limit, beside kernels that hang, a slow engine looks like one of them.
                    failures.retain(|failure| {
                        failure.check.status != Status::Timeout
                            || ledger
                                .known
                                .resemble(case, &failure.check)
                                .is_some_and(|it| it.has_example(case))
                    });
                } else {
                    ledger.totals.spend(TRIAGE, seconds);
                    // A job sees to the failures of its cases, but for a crash that it did not expect.
                    failures.retain(|failure| !may_crash && Symptom::of(&failure.check).is_fatal());
                }
                // One that has ended listens no more.
                let _ = reply.send(checks);
            }
            Purpose::Drawn(..) if was_passed_over(&hints, &checks) => {
                self.limits.cases.iter_mut().for_each(|left| *left += 1);
            }
            Purpose::Drawn(drawn, _) => {
                let is_new = ledger.totals.count(
                    &self.drawing.space.test_of(&drawn).class,
                    (case, seconds),
                    &checks,
                );
                if case.is_large() {
                    let spent = [seconds, (seconds - on_host).max(0.0)];
                    self.large.spent(case.direction, spent, &hints, &checks);
                }
                self.drawing.spent(
                    &drawn,
                    seconds,
                    hints.exploring.is_some_and(|how| how.glances),
                    &ledger.totals,
                );
                for faults in [&ledger.known, &ledger.found] {
                    ledger.totals.count_passes(faults, case, &checks, &device.info);
                }
                ledger.totals.count_left_out(&ledger.known, case, &checks, &device.info);
                ledger.observe(case, &checks);
                for check in checks.iter().filter(|it| it.cause == Some(Cause::TooSlow)) {
                    ledger.jobs.slow.offer(Example::new(case, settings, check, test.clone()));
                }
                if is_new && is_quick && !case.is_large() && Check::worst(&checks) > Status::Timeout
                {
                    self.drawing.keep(*drawn);
                }
            }
        }
        failures.into_iter().try_for_each(|failure| ledger.take_failure(failure))
    }

    fn notice(&mut self, text: &str) {
        (self.ledger.tell)(News::Trouble(text));
    }

    fn tick(&mut self, workers: &[Worker]) -> ControlFlow<Ending> {
        if self.saved.is_none_or(|saved| saved.elapsed() >= SAVE_INTERVAL) {
            self.saved = Some(Instant::now());
            self.ledger.save()?;
        }
        self.ledger.saver.tick(workers)?;
        self.tend()?;
        let Ledger { totals, found, saver, tell, has_found, .. } = &mut self.ledger;
        totals.note(saver.seconds(), found.0.len(), false);
        tell(News::Progress {
            cases: totals.cases(),
            kernels: totals.record.kernels,
            faults: found.0.len(),
        });
        match (self.limits.signal)() {
            Some(signal) => Break(Ending::Signal(signal)),
            None if self.limits.time.is_some_and(|time| self.limits.started.elapsed() >= time) => {
                Break(Ending::MaxTime)
            }
            None if self.limits.fail_fast && *has_found => Break(Ending::FailFast),
            None => Continue(()),
        }
    }
}
