//! `scripts/confirm.py` on a hunt's folder, with an `nvcc` that builds against the mock.

use std::{env, fs, os::unix::fs::PermissionsExt, process::Command};

use serde_json::json;

use crate::{
    common::{Ran, Sandbox},
    reproducer::Reproducer,
};

#[test]
#[ignore = "needs python3"]
fn only_a_reproducers_own_verdict_confirms_a_fault() {
    let program = Reproducer::of("input=1x1x4 filter=1x1x1 algo=direct");
    let sandbox = Sandbox::new();
    let nvcc = "#!/bin/sh\nfor last; do :; done\ncp \"$BUILT\" \"$last\"\n";
    sandbox.write("nvcc", nvcc);
    fs::set_permissions(sandbox.path("nvcc"), fs::Permissions::from_mode(0o755)).unwrap();
    fs::create_dir_all(sandbox.path("hunt/faults/one")).unwrap();
    sandbox.write("hunt/faults/one/repro.cu", "");
    sandbox.write("hunt/faults/one/repro.py", "import no_such_module");
    let cudnn = r#"{"cudnn": {"path": "lib/libcudnn.so.9", "version": "9.0.0"}}"#;
    sandbox.write(
        "hunt/run.json",
        format!(r#"{{"devices": [{{"info": {{"libraries": {cudnn}}}}}]}}"#),
    );

    let confirm = |fault: &str, seconds: &str| {
        let mut command = Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/scripts/confirm.py"));
        command.args(["convspec", "out", "hunt", "--python", "python3", "--max-time", seconds]);
        let path = format!("{}:{}", sandbox.path("").display(), env::var("PATH").unwrap());
        command.env("PATH", path).env("BUILT", program.path()).env("MOCK_FAULT", fault);
        Ran::from(command.current_dir(sandbox.path("")))
    };
    confirm("off_by_one", "inf").exits(0).says("confirmed          exits with 1 ").says("1 of 1");
    confirm("", "inf").exits(1).says(" right ");
    confirm("planning=1008", "inf").exits(1).says(" cannot run ");
    confirm("off_by_one", "1e-9").exits(1).says(" out of time ");
    fs::create_dir(sandbox.path("hunt/faults/two")).unwrap();
    confirm("off_by_one", "inf").exits(1).says(" no reproducer ").says("1 of 2");

    // A failure that was not triaged has no folder, so convspec is asked for its reproducer.
    sandbox
        .write("convspec", "#!/bin/sh\necho \"$@\" >asked\nfor last; do :; done\n: >\"$last\"\n");
    fs::set_permissions(sandbox.path("convspec"), fs::Permissions::from_mode(0o755)).unwrap();
    let listed = |name, known| {
        let example = "a=1 algo=direct";
        json!({"name": name, "known": known, "statuses": ["wrong"], "example": example})
    };
    let faults = [listed("one", false), listed("old", true), listed("fwd direct", false)];
    sandbox.write("hunt/faults.json", json!({"faults": faults}).to_string());
    confirm("off_by_one", "inf").exits(1).says("wrong a=1 algo=direct").says("2 of 3");
    let asked = fs::read_to_string(sandbox.path("asked")).unwrap();
    assert!(asked.starts_with("repro hunt --filter a=1 --algo direct "), "{asked}");
}
