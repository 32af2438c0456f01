//! Runs the `convspec` binary in a temporary folder.

#![allow(dead_code, reason = "each test binary uses its own part")]

use std::{
    env, fs,
    path::{Path, PathBuf},
    process::Command,
    thread,
    time::{Duration, Instant},
};

/// A temporary working folder, which also holds the caches.
pub struct Sandbox(tempfile::TempDir);

/// What a command did.
#[derive(Debug)]
pub struct Ran {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Sandbox {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap_or_else(|error| panic!("{name}: {error}"))
    }

    /// The binary with these arguments, not yet started.
    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_convspec"));
        command.args(args).current_dir(self.0.path());
        command.env("XDG_CACHE_HOME", self.path(".cache")).env("NO_COLOR", "1");
        command
    }

    /// A script in this shell, with the binary on its `PATH`, not yet started.
    pub fn shell(&self, shell: &str, script: &str) -> Command {
        let programs = Path::new(env!("CARGO_BIN_EXE_convspec")).parent().unwrap().display();
        let mut command = Command::new(shell);
        command.args(["-c", script]).current_dir(self.0.path());
        command.env("PATH", format!("{programs}:{}", env::var("PATH").unwrap()));
        command
    }

    pub fn run(&self, args: &[&str]) -> Ran {
        Ran::from(&mut self.command(args))
    }

    /// Runs with faults planted, given as the JSON that `CONVSPEC_PLANT` takes.
    pub fn run_planted(&self, plants: &str, args: &[&str]) -> Ran {
        Ran::from(self.command(args).env("CONVSPEC_PLANT", plants))
    }

    /// The lines of the journal in the run's folder `out`.
    pub fn results(&self, out: &str) -> Vec<serde_json::Value> {
        let journal = self.read(&format!("{out}/results.jsonl"));
        journal.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }
}

impl From<&mut Command> for Ran {
    fn from(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        Self {
            code: output.status.code(),
            stdout: String::from_utf8_lossy(&output.stdout).into_owned(),
            stderr: String::from_utf8_lossy(&output.stderr).into_owned(),
        }
    }
}

impl Ran {
    /// Asserts the exit code.
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "\n{}\n{}", self.stdout, self.stderr);
        self
    }

    /// Asserts that standard output or standard error holds `text`.
    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        let said = self.stdout.contains(text) || self.stderr.contains(text);
        assert!(said, "no `{text}` in:\n{}\n{}", self.stdout, self.stderr);
        self
    }
}

/// Sets a scene in which something must happen within a time, and gives it four times as long
/// whenever `scene` finds that it did not. So a slow machine takes longer, and does not fail.
#[track_caller]
pub fn with_enough_time<T>(first: Duration, scene: impl FnMut(Duration) -> Option<T>) -> T {
    let mut times = (0..5).map(|round| first * 4u32.pow(round));
    times.find_map(scene).expect("no time was enough")
}

#[track_caller]
pub fn wait_until(mut holds: impl FnMut() -> bool) {
    let started = Instant::now();
    while !holds() {
        assert!(started.elapsed() < Duration::from_secs(120), "it never happened");
        thread::sleep(Duration::from_millis(5));
    }
}
