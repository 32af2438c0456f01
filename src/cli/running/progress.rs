//! The progress display: a bar and a line for each device on a terminal, and plain lines elsewhere.

use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};

use crate::{
    cli::exit::say,
    compiler::{JobGraph, printable},
    plumbing::counted,
    runner::{
        Remaining,
        dispatch::{Activity, LongCase, Worker, devices},
    },
};

const REDRAW: Duration = Duration::from_millis(200);

/// Plain lines start this far apart, and spread out so that a night's log stays short.
const FIRST_LINE: Duration = Duration::from_secs(5);
const RAREST_LINE: Duration = Duration::from_secs(120);

/// A case that has worked for this many seconds is named.
const LONG_CASE: f64 = 3.0;

/// More devices than this would not fit a terminal.
const MOST_DEVICE_LINES: usize = 16;

pub(super) struct Display {
    bar: ProgressBar,
    started: Instant,
    /// When to show progress next, since the start.
    due: Duration,
    /// The estimated cost of what remained at the start.
    cost: f64,
}

impl Display {
    pub fn new(remaining: &Remaining) -> Self {
        let style = ProgressStyle::with_template("{bar:30} {msg}").expect("the template is valid");
        let bar = ProgressBar::new(remaining.total()).with_style(style.progress_chars("=> "));
        let due = if bar.is_hidden() { FIRST_LINE } else { Duration::ZERO };
        Self { bar, started: Instant::now(), due, cost: remaining.seconds() }
    }

    /// Prints above the bar.
    pub fn interject(&self, print: impl FnOnce()) {
        self.bar.suspend(print);
    }

    /// `done` gives the cases that the device with a label has finished.
    pub fn update(
        &mut self,
        graph: &JobGraph,
        workers: &[Worker],
        remaining: &Remaining,
        failed: u64,
        done: impl Fn(&str) -> u64,
    ) {
        let elapsed = self.started.elapsed();
        if elapsed < self.due {
            return;
        }
        let finished = remaining.total() - remaining.records();
        let mut text = format!(
            "{finished}/{} cases, {failed} failed, {}",
            remaining.total(),
            clock(elapsed.as_secs_f64())
        );
        let spent = self.cost - remaining.seconds();
        if spent > 0.0 {
            text += &format!(
                ", about {} left",
                clock(elapsed.as_secs_f64() * remaining.seconds() / spent)
            );
        }
        text += &long_case(graph, workers).unwrap_or_default();
        if self.bar.is_hidden() {
            self.due = elapsed + elapsed.min(RAREST_LINE);
            return say(text);
        }
        self.due = elapsed + REDRAW;
        let devices = devices(workers);
        for device in devices.iter().take(MOST_DEVICE_LINES) {
            let (label, count, peak) =
                (printable(&device.label), done(&device.label), device.memory.peak);
            let own = workers.iter().filter(|worker| worker.record.label == device.label);
            let activity = own.map(Worker::activity).reduce(|all, own| match (all, own) {
                (Activity::Checking(all), Activity::Checking(own)) => Activity::Checking(all + own),
                (Activity::Checking(_), _) | (_, Activity::Retired) => all,
                _ => own,
            });
            text += &format!(
                "\n  {label:<8} {count:>7} done, peak {peak:>9}, {}",
                activity.map(doing).unwrap_or_default()
            );
        }
        if devices.len() > MOST_DEVICE_LINES {
            text += &format!("\n  and {} more", devices.len() - MOST_DEVICE_LINES);
        }
        self.bar.set_position(finished);
        self.bar.set_message(text);
    }
}

impl Drop for Display {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}

/// A further line on the case that has been in flight for longest, if that is long.
fn long_case(graph: &JobGraph, workers: &[Worker]) -> Option<String> {
    let cases = workers.iter().filter_map(|worker| Some((worker, worker.longest_case()?)));
    let (worker, LongCase { case, seconds, stage, checks }) =
        cases.max_by(|a, b| a.1.seconds.total_cmp(&b.1.seconds))?;
    let node = graph.cases.get(case.0 as usize).filter(|_| seconds >= LONG_CASE)?;
    let (label, done) = (printable(&worker.record.label), counted(checks, "check"));
    Some(format!("\n  {} on {label}, {done} done, now {stage}: {}", clock(seconds), node.case))
}

fn doing(activity: Activity) -> String {
    match activity {
        Activity::Starting => "starting".to_owned(),
        Activity::Idle => "idle".to_owned(),
        Activity::Checking(cases) => format!("checking {}", counted(cases, "case")),
        Activity::Isolating(cases) => format!("running {} alone", counted(cases, "suspect")),
        Activity::Retired => "retired".to_owned(),
    }
}

pub(super) fn clock(seconds: f64) -> String {
    let seconds = seconds as u64;
    format!("{}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60)
}
