//! The sink that keeps a pool hunting: it supplies the cases, and sends each result where it belongs.

use std::{
    mem,
    ops::ControlFlow::{self, Break, Continue},
    sync::Arc,
    thread,
    time::{Duration, Instant},
};

use crossbeam::channel::Sender;
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::{
    drawing::{Drawing, Next},
    effort,
    folder::{Folder, keep_in},
    jobs::{Jobs, Request},
    totals::Totals,
    triage::Triaged,
};
use crate::{
    checker::{Exploring, Hints, Task},
    compiler::{CaseId, CaseNode, Drawn, JobGraph, Space, Test, mix},
    conv::{Algo, Selector, Step},
    fault::{Example, Fault, Faults, Symptom},
    journal::{DeviceRecord, Ending, JournalError, RunRecord, Selected},
    oracle::{Passes, Status},
    outcome::{Cause, Check, Outcome, Phase},
    runner::{Finished, Pool, RunOptions, RunSaver, Sink, dispatch::Worker},
};

/// A case on which the library takes longer, in seconds, is not varied.
const SLOW: f64 = 0.05;
/// One of a worker's threads in this many may wait for cuDNN's compiler.
const COMPILING: usize = 4;
/// In the last part of the time, up to a minute, failures that wait for triage get all the threads.
const LAST_PART: f64 = 0.05;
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

pub(crate) enum News<'a> {
    Progress { cases: u64, kernels: u64, faults: usize },
    Fault { name: &'a str, summary: String, seconds: f64 },
    Trouble(&'a str),
}

/// A case in flight. It keeps its hints, so that after a crash it runs again as it did.
struct Flight {
    node: CaseNode,
    test: Option<Arc<Test>>,
    purpose: Purpose,
    passes: Passes,
    hints: Hints,
    may_crash: bool,
}

enum Purpose {
    /// With its failures so far.
    Drawn(Box<Drawn>, Vec<Example>),
    Triage(Sender<Vec<Check>>),
}

pub(crate) struct Hunt<'a> {
    saver: RunSaver<'a>,
    folder: Folder,
    limits: Limits<'a>,
    tell: &'a dyn Fn(News<'_>),
    /// Those of `--known`.
    known: &'a Faults,
    /// Those of them that were seen on such a device.
    known_here: Vec<Fault>,
    drawing: Drawing,
    jobs: Jobs,
    found: Faults,
    totals: Totals,
    /// The devices are of one model, so any speaks for all.
    device: DeviceRecord,
    compilers: usize,
    in_flight: FxHashMap<CaseId, Flight>,
    has_found: bool,
    last_id: u32,
    saved: Option<Instant>,
}

impl<'a> Hunt<'a> {
    /// Goes on from these totals and faults.
    pub fn new(
        (saver, folder): (RunSaver<'a>, Folder),
        (space, known): (Space, &'a Faults),
        (totals, found): (Totals, Faults),
        worker: &Worker,
        limits: Limits<'a>,
        tell: &'a dyn Fn(News<'_>),
    ) -> Self {
        let shard = saver.run().shard.map_or(0, |shard| shard.index);
        let info = &worker.record.info;
        Self {
            drawing: Drawing::new(
                space,
                mix(mix(totals.record.seed, shard.into()), totals.cases()),
            ),
            found,
            known_here: Vec::from_iter(
                known.0.iter().filter(|it| it.is_seen(info.cudnn(), info.sm)).cloned(),
            ),
            jobs: Jobs::new(),
            device: worker.record.clone(),
            compilers: worker.lanes().div_ceil(COMPILING),
            in_flight: FxHashMap::default(),
            has_found: false,
            last_id: 0,
            saved: None,
            saver,
            folder,
            limits,
            tell,
            known,
            totals,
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
            let (ending, was_busy) =
                (pool.run(&JobGraph::default(), options, &mut self), self.jobs.is_busy());
            let ending = if ending == Ending::Finished {
                self.tend().break_value().unwrap_or(ending)
            } else {
                ending
            };
            if ending != Ending::Finished || !(was_busy || self.jobs.is_busy()) {
                break ending;
            }
            thread::yield_now();
        };
        // The cases that were cut short may have failed already. An error is kept by the saver.
        for flight in mem::take(&mut self.in_flight).into_values() {
            if let Purpose::Drawn(_, failures) = flight.purpose {
                failures.into_iter().for_each(|failure| _ = self.take_failure(failure));
            }
        }
        // What no job has begun on is a failure all the same.
        for failure in self.jobs.waiting().cloned().collect::<Vec<_>>() {
            let _ = self.journal(&failure);
        }
        self.totals.note(self.saver.seconds(), self.found.0.len(), true);
        let _ = self.save();
        self.saver.end(ending, pool.workers())
    }

    fn save(&mut self) -> ControlFlow<Ending> {
        self.saved = Some(Instant::now());
        self.saver.write(|writer| {
            writer.check_folder().and_then(|()| keep_in(writer.folder(), &self.totals, &self.found))
        })
    }

    fn journal(
        &mut self,
        Example { case, settings, check, test }: &Example,
    ) -> ControlFlow<Ending> {
        let outcome = Outcome { checks: vec![check.clone()], ..Outcome::default() };
        let mut record = self.saver.record(case, &self.device, outcome);
        let test = test.as_deref().expect("a failure of this start has its test");
        (record.entry, record.class) = (self.totals.entries, test.class.clone());
        self.totals.entries += 1;
        let selected = Selected {
            entry: record.entry,
            id: CaseId(record.entry),
            class: record.class.clone(),
            case: case.clone(),
            source: format!("{}:{}", test.path, test.line),
            settings: settings.clone(),
            expect: Vec::new(),
        };
        self.saver.write(|writer| writer.add(&selected, &record))
    }

    /// Counts a failure under the fault that explains it, or else has it wait for triage.
    fn take_failure(&mut self, failure: Example) -> ControlFlow<Ending> {
        let given = self.known.explain(&failure.case, &failure.check, &self.device.info);
        if let Some(fault) = given.filter(|fault| !fault.is_outreached_by(&failure.check)) {
            return if self.totals.count_failure(&fault.name) {
                self.journal(&failure)
            } else {
                Continue(())
            };
        }
        let Some(name) = self.name_of(&failure) else {
            self.jobs.offer(failure);
            return Continue(());
        };
        self.totals.count_failure(&name);
        if self.found.0.iter_mut().any(|fault| fault.name == name && fault.consider(&failure)) {
            self.journal(&failure)?;
            self.publish(&name, &[])?;
        }
        Continue(())
    }

    fn name_of(&self, Example { case, check, .. }: &Example) -> Option<String> {
        self.found.explain(case, check, &self.device.info).map(|fault| fault.name.clone())
    }

    fn take_triaged(
        &mut self,
        failure: &Example,
        (mut fault, leads): Triaged,
    ) -> ControlFlow<Ending> {
        let smallest = fault.smallest().clone();
        let named = |it: &Example| (it.case.clone(), it.check.algo.clone());
        for example in
            fault.examples.iter().unique_by(|it| named(it)).filter(|it| named(it) != named(failure))
        {
            self.journal(example)?;
        }
        let rarest = fault.clause().and_then(|clause| clause.rarest(&self.drawing.typical));
        let place = rarest.map_or(smallest.case.direction.to_string(), |atom| atom.label());
        fault.name = format!("{}_{place}", Symptom::of(&smallest.check).word());
        let before = self.found.0.len();
        let (name, gone) = self.found.enter(fault.seen_on(&self.device.info), self.known);
        gone.iter().for_each(|gone| self.totals.record.join(gone, &name));
        self.totals.count_failure(&name);
        self.publish(&name, &gone)?;
        if let Some(fault) = self.found.0.get(before) {
            self.has_found = true;
            self.drawing.widen(fault);
            (self.tell)(News::Fault {
                name: &name,
                summary: fault.summary(),
                seconds: self.saver.seconds(),
            });
        }
        let device = &self.device.info;
        let explained = self
            .jobs
            .take_explained(|it| self.found.explain(&it.case, &it.check, device).is_some());
        leads.into_iter().chain(explained).try_for_each(|failure| self.take_failure(failure))
    }

    /// Takes in the jobs that have ended, and starts others.
    fn tend(&mut self) -> ControlFlow<Ending> {
        while let Some((failure, triaged)) = self.jobs.next_ended() {
            triaged.map_or(Continue(()), |triaged| self.take_triaged(&failure, triaged))?;
        }
        let seed = self.drawing.random.next();
        while let Some(failure) =
            self.jobs.start([&self.found.0, &self.known_here], &self.drawing.typical, seed)
        {
            self.journal(&failure)?;
        }
        Continue(())
    }

    fn publish(&mut self, name: &str, gone: &[String]) -> ControlFlow<Ending> {
        self.save()?;
        let Some(found) = self.found.named(name) else {
            return Continue(());
        };
        self.saver.write(|_| self.folder.save_fault(found, gone))
    }

    fn draw(&mut self) -> Option<Flight> {
        let Next { node, drawn, is_glance } = self.drawing.next(&self.found.0)?;
        let all = [self.known, &self.found, &self.jobs.suspected(node.case.direction)];
        let known = all.map(|faults| faults.expected(&node.case, &self.device.info)).concat();
        let with = |is: fn(Status) -> bool| {
            known.iter().filter(move |(_, status)| is(*status)).map(|(algo, _)| algo)
        };
        let mut avoided: Vec<_> = with(|status| status <= Status::Timeout).cloned().collect();
        // Each other setting of the knobs that hangs too would stop a worker for half a minute.
        let only_proposed = with(|status| status == Status::Timeout).map(Algo::family).collect();
        let all = all.into_iter().chain([Faults::catalogue()]);
        let strays = all.flat_map(|faults| faults.strays(&node.case, &self.device.info)).collect();
        // Not to ask an API at all would hide its engines, so one such case at a time takes the risk.
        let is_step = |algo: &Algo| matches!(algo, Algo::Step(_));
        let may_crash =
            avoided.iter().any(is_step) && !self.in_flight.values().any(|it| it.may_crash);
        avoided.retain(|algo| !(may_crash && is_step(algo)));

        let (is_near, random) = (node.case != drawn.node.case, &mut self.drawing.random);
        let (passes, mut hints) = effort::draw(&node.case, is_glance, is_near, random);
        let exploring =
            Some(Exploring { seed: random.next(), compilers: self.compilers, glances: is_glance });
        hints.skips_mode_b |= may_crash;
        let hints = Hints { known, avoided, only_proposed, strays, exploring, ..hints };
        self.limits.cases.iter_mut().for_each(|left| *left -= 1);
        let test = Some(Arc::new(self.drawing.space.test_of(&drawn).clone()));
        Some(Flight {
            node,
            test,
            purpose: Purpose::Drawn(drawn.into(), Vec::new()),
            passes,
            hints,
            may_crash,
        })
    }

    fn draws_no_more(&self) -> bool {
        let last = |time: Duration| time.mul_f64(LAST_PART).min(Duration::from_secs(60));
        let is_late =
            self.limits.time.is_some_and(|time| self.limits.started.elapsed() + last(time) >= time);
        self.limits.cases == Some(0) || (is_late && self.jobs.is_busy())
    }
}

impl Sink for Hunt<'_> {
    fn next_case(&mut self) -> Option<(CaseId, CaseNode)> {
        let flight = match self.jobs.next_request() {
            Some(Request { candidate, passes, first, may_crash, reply }) => {
                let known = (first.check.algo.family(), first.check.status);
                let names = |selector: &Selector| matches!(selector, Selector::One(_));
                let skips_mode_b = candidate.settings.algo.iter().all(names);
                // What failed before any engine was chosen needs only a sign that the case can pass.
                let exploring = matches!(known.0, Algo::Step(Step::Legacy | Step::Graph))
                    .then_some(Exploring { seed: 0, compilers: 0, glances: true });
                let hints = Hints {
                    strays: Vec::from_iter(
                        (first.check.cause == Some(Cause::StrayWrite)).then(|| known.0.clone()),
                    ),
                    known: vec![known],
                    skips_mode_b,
                    exploring,
                    ..Hints::default()
                };
                Flight {
                    node: candidate,
                    test: first.test.clone(),
                    purpose: Purpose::Triage(reply),
                    passes,
                    hints,
                    may_crash,
                }
            }
            None if self.draws_no_more() => return None,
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
                (self.tell)(News::Trouble(&format!("{} crashed on {}", check.algo, node.case)));
            }
            kept.retain(|earlier| earlier.check.algo != check.algo);
            kept.push(Example::new(&node.case, &node.settings, &check, test.clone()));
        }
    }

    fn finished(
        &mut self,
        Finished { case, device, outcome }: Finished<'_>,
    ) -> ControlFlow<Ending> {
        let is_quick = outcome.timings.0.get(&Phase::Library).is_none_or(|&seconds| seconds < SLOW);
        let (seconds, checks) = (outcome.seconds, self.saver.count(outcome));
        let Some(Flight { node, test, purpose, may_crash, hints, .. }) =
            self.in_flight.remove(&case)
        else {
            return Continue(());
        };
        let CaseNode { case, settings } = &node;
        self.device.label.clone_from(&device.label);
        let mut failures: Vec<_> = checks
            .iter()
            .filter(|check| check.status.is_failure())
            .map(|check| Example::new(case, settings, check, test.clone()))
            .collect();
        match purpose {
            Purpose::Triage(reply) => {
                // A job sees to the failures of its cases, but for a crash that it did not expect.
                failures.retain(|failure| !may_crash && Symptom::of(&failure.check).is_fatal());
                // One that has ended listens no more.
                let _ = reply.send(checks);
            }
            Purpose::Drawn(drawn, _) => {
                self.drawing.spent(seconds, hints.exploring.is_some_and(|how| how.glances));
                let is_new =
                    self.totals.count(&self.drawing.space.test_of(&drawn).class, case, &checks);
                for faults in [self.known, &self.found] {
                    self.totals.count_passes(faults, case, &checks, &device.info);
                }
                self.totals.count_left_out(self.known, case, &checks, &device.info);
                if is_new && is_quick && Check::worst(&checks) > Status::Timeout {
                    self.drawing.keep(*drawn);
                }
            }
        }
        failures.into_iter().try_for_each(|failure| self.take_failure(failure))
    }

    fn notice(&mut self, text: &str) {
        (self.tell)(News::Trouble(text));
    }

    fn tick(&mut self, workers: &[Worker]) -> ControlFlow<Ending> {
        if self.saved.is_none_or(|saved| saved.elapsed() >= SAVE_INTERVAL) {
            self.save()?;
        }
        self.saver.tick(workers)?;
        self.tend()?;
        let faults = self.found.0.len();
        self.totals.note(self.saver.seconds(), faults, false);
        (self.tell)(News::Progress {
            cases: self.totals.cases(),
            kernels: self.totals.record.kernels,
            faults,
        });
        match (self.limits.signal)() {
            Some(signal) => Break(Ending::Signal(signal)),
            None if self.limits.time.is_some_and(|time| self.limits.started.elapsed() >= time) => {
                Break(Ending::MaxTime)
            }
            None if self.limits.fail_fast && self.has_found => Break(Ending::FailFast),
            None => Continue(()),
        }
    }
}
