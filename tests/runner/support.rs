//! Small runs on CPU devices, and ways to watch and disturb them.

use std::{
    fs,
    os::unix::process::ExitStatusExt,
    process::{Child, Command},
};

use convspec::journal::{CaseRecord, Journal, RunRecord};
use rustix::process::{Pid, Signal};

use crate::common::{Ran, Sandbox, wait_until};

/// Makes each execution of `direct` take 20 ms, so that a run can be caught in the act.
pub const SLOW: &str = r#"{"fault": "hang", "algo": "direct", "seconds": 0.02}"#;

/// Keeps the case with seed 4 running for longer than any test.
pub const STUCK: &str = r#"{"fault": "hang", "seed": 4, "seconds": 600}"#;

/// A sandbox whose `s.conv` has one test of this many tiny cases, with seeds from 1.
pub fn sandbox(cases: u32) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write(
        "s.conv",
        format!("test t {{ input = 1x2x5x5  filter = 2x2x3x3  seed = 1..{cases} }}"),
    );
    sandbox
}

/// `convspec` with these words, and these plants without their brackets.
pub fn command(sandbox: &Sandbox, plants: &str, words: &str) -> Command {
    let mut command = sandbox.command(&words.split_whitespace().collect::<Vec<_>>());
    if !plants.is_empty() {
        command.env("CONVSPEC_PLANT", format!("[{plants}]"));
    }
    command
}

pub fn convspec(sandbox: &Sandbox, plants: &str, words: &str) -> Ran {
    Ran::from(&mut command(sandbox, plants, words))
}

pub fn run_record(sandbox: &Sandbox, out: &str) -> RunRecord {
    Journal::open(&sandbox.path(out)).unwrap().run
}

/// The results so far, in the order in which they arrived.
pub fn records(sandbox: &Sandbox, out: &str) -> Vec<CaseRecord> {
    let Ok(journal) = Journal::open(&sandbox.path(out)) else { return Vec::new() };
    journal.results().unwrap().map(Result::unwrap).collect()
}

/// A line such as `3: direct crash, im2col pass` for each result, by its entry counted from 1,
/// which in [`sandbox`] is its seed.
pub fn statuses(sandbox: &Sandbox, out: &str) -> Vec<String> {
    let mut records = records(sandbox, out);
    records.sort_by_key(|record| record.entry);
    let line = |record: &CaseRecord| {
        let mut checks: Vec<_> =
            record.checks.iter().map(|c| format!("{} {}", c.algo, c.status)).collect();
        checks.sort();
        format!("{}: {}", record.entry + 1, checks.join(", "))
    };
    records.iter().map(line).collect()
}

/// The [`statuses`] of a run in which all passes, but for these seeds.
pub fn passing_but(cases: u32, others: &[(u32, &str)]) -> Vec<String> {
    let checks = |seed| {
        others
            .iter()
            .find(|other| other.0 == seed)
            .map_or("direct pass, im2col pass", |other| other.1)
    };
    (1..=cases).map(|seed| format!("{seed}: {}", checks(seed))).collect()
}

/// A coordinator in the background. Dropping it kills it.
pub struct Background(Child);

impl Background {
    pub fn start(sandbox: &Sandbox, plants: &str, words: &str) -> Self {
        let log = fs::File::create(sandbox.path("background.log")).unwrap();
        let mut command = command(sandbox, plants, words);
        Self(command.stdout(log.try_clone().unwrap()).stderr(log).spawn().unwrap())
    }

    pub fn pid(&self) -> Pid {
        Pid::from_child(&self.0)
    }

    pub fn workers(&self) -> Vec<Pid> {
        let names = fs::read_dir("/proc").unwrap().flatten().map(|entry| entry.file_name());
        let pids = names.filter_map(|name| Pid::from_raw(name.to_str()?.parse().ok()?));
        pids.filter(|&pid| living_parent(pid) == Some(self.pid())).collect()
    }

    /// Stops it until it gets `CONT`, unless it has ended.
    pub fn freeze(&self) {
        signal(self.pid(), Signal::STOP);
        wait_until(|| state(self.pid()).is_none_or(|(state, _)| state == "T" || state == "Z"));
    }

    pub fn has_ended(&mut self) -> bool {
        self.0.try_wait().unwrap().is_some()
    }

    /// Its exit code, or the negated signal that killed it.
    pub fn wait(mut self) -> i32 {
        wait_until(|| self.has_ended());
        let status = self.0.wait().unwrap();
        status.code().unwrap_or_else(|| -status.signal().unwrap())
    }
}

impl Drop for Background {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

/// The letter of a process's state, and its parent.
fn state(pid: Pid) -> Option<(String, Pid)> {
    let stat = fs::read_to_string(format!("/proc/{}/stat", pid.as_raw_nonzero())).ok()?;
    let mut fields = stat.rsplit_once(") ")?.1.split(' ');
    Some((fields.next()?.to_owned(), Pid::from_raw(fields.next()?.parse().ok()?)?))
}

/// The parent of a process that exists and is no zombie.
pub fn living_parent(pid: Pid) -> Option<Pid> {
    state(pid).filter(|(state, _)| state != "Z").map(|(_, parent)| parent)
}

/// The process may have ended meanwhile.
pub fn signal(pid: Pid, signal: Signal) {
    let _ = rustix::process::kill_process(pid, signal);
}

/// Seeded choices.
pub struct Dice(pub u64);

impl Dice {
    /// A number from 0 up to 1.
    pub fn roll(&mut self) -> f64 {
        self.0 = xxhash_rust::xxh3::xxh3_64(&self.0.to_le_bytes());
        (self.0 >> 11) as f64 / (1u64 << 53) as f64
    }
}
