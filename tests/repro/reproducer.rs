//! Builds a reproducer against the mock, and runs it.

use std::{
    env,
    path::{Path, PathBuf},
    process::Command,
    sync::OnceLock,
};

use serde_json::{Value, json};

use crate::common::{Ran, Sandbox};

pub const RIGHT: i32 = 0;
pub const FAULT: i32 = 1;
pub const CANNOT_RUN: i32 = 2;
pub const INCOMPLETE: i32 = 4;
pub const DECLINED: i32 = 77;

/// Folders with NVIDIA's own headers, to build against in place of the mock's.
const REAL_HEADERS: &str = "CONVSPEC_TEST_HEADERS";

pub struct Reproducer(Sandbox);

impl Reproducer {
    /// The reproducer of a case line.
    pub fn of(case: &str) -> Self {
        let sandbox = Sandbox::new();
        sandbox.run(&["repro", "-e", case, "--out", "repro.cu"]).exits(0);
        Self::build(sandbox)
    }

    /// Builds the sandbox's `repro.cu`.
    pub fn build(sandbox: Sandbox) -> Self {
        let mock = mock_object();
        let mut command = compiler();
        command.args(["-Wall", "-Wextra", "-Werror", "-xc++"]).arg(sandbox.path("repro.cu"));
        Ran::from(command.arg("-xnone").arg(mock).arg("-o").arg(sandbox.path("repro"))).exits(0);
        Self(sandbox)
    }

    pub fn path(&self) -> PathBuf {
        self.0.path("repro")
    }

    /// Runs it against a cuDNN with this fault, which `mock/convolve.h` describes.
    pub fn run(&self, fault: &str) -> Ran {
        self.run_for("1e9", fault)
    }

    pub fn run_for(&self, seconds: &str, fault: &str) -> Ran {
        Ran::from(Command::new(self.path()).arg(seconds).env("MOCK_FAULT", fault))
    }

    /// Runs it against a right cuDNN whose one kernel has this name.
    pub fn run_kernel(&self, name: &str) -> Ran {
        Ran::from(
            Command::new(self.path()).arg("1e9").env("MOCK_FAULT", "").env("MOCK_KERNEL", name),
        )
    }

    /// The operands of all executions, in logical order.
    pub fn operands(&self, fault: &str) -> Vec<f64> {
        let mut command = Command::new(self.path());
        let ran = Ran::from(command.arg("1e9").env("MOCK_FAULT", fault).env("MOCK_SHOW", "1"));
        let values = ran.stdout.lines().filter_map(|line| line.strip_prefix("operand "));
        values.map(|value| value.parse().unwrap()).collect()
    }
}

/// A sandbox whose `run` has these checks of a case, as if engines had failed.
pub fn run_that_failed(case: &str, checks: &[Value]) -> Sandbox {
    let sandbox = Sandbox::new();
    let args = ["run", "-e", &format!("{case} algo=direct"), "--device", "cpu", "--out", "run"];
    sandbox.run_planted(r#"[{"fault": "off_by_one"}]"#, &args).exits(1);
    let mut record: Value = serde_json::from_str(&sandbox.read("run/results.jsonl")).unwrap();
    let failed = |check: &Value| {
        let mut whole = json!({"algo": "engine(7)", "status": "wrong"});
        whole.as_object_mut().unwrap().extend(check.as_object().unwrap().clone());
        whole
    };
    record["checks"] = checks.iter().map(failed).collect();
    sandbox.write("run/results.jsonl", format!("{record}\n"));
    sandbox
}

fn mock_folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/repro/mock")
}

fn compiler() -> Command {
    let mut command = Command::new("c++");
    let headers = env::var_os(REAL_HEADERS).unwrap_or_else(|| mock_folder().into());
    for folder in env::split_paths(&headers) {
        command.arg("-isystem").arg(folder);
    }
    command.args(["-std=c++17", "-pthread"]);
    command
}

/// Each test may be a process of its own, so the object gets its name only once it is whole.
fn mock_object() -> &'static Path {
    static OBJECT: OnceLock<PathBuf> = OnceLock::new();
    OBJECT.get_or_init(|| {
        compiler().arg("--version").output().expect("these tests need `c++`");
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR"));
        let partial = tempfile::NamedTempFile::new_in(folder).unwrap().into_temp_path();
        let source = mock_folder().join("mock.cpp");
        Ran::from(compiler().args(["-O1", "-c"]).arg(source).arg("-o").arg(&partial)).exits(0);
        let object = folder.join("mock_cudnn.o");
        partial.persist(&object).unwrap();
        object
    })
}
