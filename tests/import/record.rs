//! `convspec record`, on a stand-in that writes a log where cuDNN would.

use std::{
    fs,
    os::unix::fs::MetadataExt,
    path::Path,
    process::{Child, Stdio},
    time::Duration,
};

use rustix::process::{Pid, Signal, kill_process};

use crate::{
    common::{Ran, Sandbox, wait_until, with_enough_time},
    cudnn_log::{FUSED, PLAIN},
    support::{FUSED_LOG, LEGACY_LOG, PLAIN_LOG, cases_of},
};

/// Opens its log as descriptor 3, and then runs its argument.
pub const STAND_IN: &str = r#"
[ "$CUDNN_LOGLEVEL_DBG" = 3 ] || exit 99
exec 3> "$(echo "$CUDNN_LOGDEST_DBG" | sed "s/%i/$$/")"
eval "$1"
"#;

fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("cudnn", STAND_IN);
    sandbox.write("plain", PLAIN_LOG);
    sandbox.write("fused", FUSED_LOG);
    sandbox
}

fn start(sandbox: &Sandbox, script: &str) -> Child {
    let mut command = sandbox.command(&["record", "--", "sh", "cudnn", script]);
    command.stdin(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap()
}

fn recorded(sandbox: &Sandbox) -> Vec<String> {
    executed(&sandbox.read("recorded.conv"))
}

/// The cases that the program ran, as `import` states them.
pub fn executed(spec: &str) -> Vec<String> {
    let own = cases_of(spec).into_iter().filter(|case| !case.contains("nearby"));
    let as_imported = |case: String| {
        case.split(" repeat=2").next().unwrap().replace("algo=all|", "algo=heuristic|")
    };
    let mut cases: Vec<_> = own.map(as_imported).collect();
    cases.sort();
    cases
}

#[test]
fn the_command_keeps_its_streams_and_gives_its_exit_code() {
    let sandbox = sandbox();
    let script = "cat plain plain >&3; cat; echo warned >&2; exit 7";
    let mut command = sandbox.command(&["record", "-o", "a.conv", "sh", "cudnn", script]);
    let ran = Ran::from(command.stdin(fs::File::open(sandbox.path("cudnn")).unwrap())).exits(7);
    assert_eq!(ran.stdout, STAND_IN);
    ran.says("warned").says("a.conv: 1 distinct convolution from `sh cudnn` with cuDNN 9.19.2");
    assert_eq!(executed(&sandbox.read("a.conv")), [PLAIN]);
    assert!(sandbox.read("a.conv").contains("Executed 2 times"));
    sandbox.run(&["record", "sh", "cudnn", "cat plain >&3; kill -9 $$"]).exits(137);
}

#[test]
fn processes_that_write_at_once_or_outlive_the_command_are_all_recorded() {
    let sandbox = sandbox();
    let writer = |log| format!("sh cudnn 'for n in 1 2 3 4 5; do dd bs=7 if={log} >&3; done' &");
    let late = "sh cudnn 'cat plain >&3; touch ready; sleep 2.5; cat fused >&3' &";
    let wait = "until [ -e ready ]; do sleep 0.01; done";
    let script = format!("{} {} wait; {late} {wait}", writer("plain"), writer("fused"));
    sandbox.run(&["record", "--", "sh", "-c", &script]).exits(0);
    assert_eq!(recorded(&sandbox), [PLAIN, FUSED]);
    assert_eq!(sandbox.read("recorded.conv").matches("Executed 6 times").count(), 2);
}

#[test]
fn a_daemon_that_does_not_use_cudnn_is_neither_waited_for_nor_killed() {
    let sandbox = sandbox();
    let script = "cat plain >&3; exec 4<&0; (read line <&4; touch alive) 3>&- &";
    let mut recorder = start(&sandbox, script);
    let input = recorder.stdin.take();
    assert!(recorder.wait().unwrap().success());
    drop(input);
    wait_until(|| sandbox.path("alive").exists());
}

#[test]
fn a_signal_reaches_the_program_and_what_was_seen_is_written() {
    for signal in [Signal::INT, Signal::TERM] {
        let sandbox = sandbox();
        let script = "trap 'cat fused >&3; exit' INT TERM; cat plain >&3; touch ready
            while :; do sleep 0.05; done";
        let mut recorder = start(&sandbox, script);
        wait_until(|| sandbox.path("ready").exists());
        kill_process(Pid::from_child(&recorder), signal).unwrap();
        assert_eq!(recorder.wait().unwrap().code(), Some(128 + signal.as_raw()));
        assert_eq!(recorded(&sandbox)[0], PLAIN);
        assert!(sandbox.read("recorded.conv").contains("until it was stopped"));
    }
}

#[test]
fn the_time_limit_ends_even_a_program_that_ignores_it() {
    let sandbox = sandbox();
    // The output is read to its end, so this returns only when the children have gone too.
    let script = "trap '' TERM; cat plain >&3; sleep 1000 & sleep 1000";
    let ran = with_enough_time(Duration::from_millis(500), |time| {
        let time = time.as_secs_f64().to_string();
        let ran = sandbox.run(&["record", "--max-time", &time, "sh", "cudnn", script]);
        (ran.code != Some(4)).then_some(ran)
    });
    ran.exits(0);
    assert_eq!(recorded(&sandbox), [PLAIN]);
}

#[test]
fn the_log_is_freed_as_it_is_written_even_after_the_recorder_is_killed() {
    let sandbox = sandbox();
    sandbox.write("long", PLAIN_LOG.repeat(3_000));
    let script = "echo $CUDNN_LOGDEST_DBG > log; echo $$ > pid
        cat long >&3; touch first; read line; cat long >&3 && touch second; read line";
    let mut recorder = start(&sandbox, script);
    let mut input = recorder.stdin.take().unwrap();
    let is_freed = || {
        let log = fs::metadata(format!("/proc/{}/fd/3", sandbox.read("pid").trim())).unwrap();
        log.len() > 8 << 20 && log.blocks() * 512 < 2 << 20
    };
    wait_until(|| sandbox.path("first").exists() && is_freed());
    recorder.kill().unwrap();
    recorder.wait().unwrap();
    std::io::Write::write_all(&mut input, b"\n").unwrap();
    wait_until(|| sandbox.path("second").exists() && is_freed());
    wait_until(|| !Path::new(&sandbox.read("log")).parent().unwrap().exists());
}

#[test]
fn only_executions_count_and_the_rest_is_said_in_the_spec() {
    let sandbox = sandbox();
    sandbox.write("legacy", LEGACY_LOG);
    sandbox.write("fp8", PLAIN_LOG.replace("FLOAT", "FP8_E5M2"));
    let left_out = "left out: a spec has no type for `CUDNN_DATA_FP8_E5M2` (2 calls)";
    sandbox.run(&["record", "sh", "cudnn", "cat fp8 fp8 legacy >&3"]).exits(0).says(left_out);
    assert_eq!(recorded(&sandbox).len(), 1);
    assert!(sandbox.read("recorded.conv").contains(left_out));
    let ran = sandbox.run(&["record", "sh", "cudnn", "cat fp8 fp8 >&3"]).exits(4);
    ran.says(left_out).says("used cuDNN 9.19.2");
}

#[test]
fn bad_commands_and_files_get_their_cause_and_lose_nothing() {
    let sandbox = sandbox();
    sandbox.write("recorded.conv", "old");
    sandbox.run(&["record", "--", "true"]).exits(4).says("never called cuDNN");
    sandbox.run(&["record", "--", "./absent"]).exits(2).says("there is no such program");
    sandbox.run(&["record", "--", "./plain"]).exits(2).says("Permission denied");
    sandbox.run(&["record", "-o", ".", "touch", "ran"]).exits(2).says("needs a plain file");
    sandbox.run(&["record", "-o", "no/a.conv", "touch", "ran"]).exits(3).says("cannot write");
    assert!(sandbox.read("recorded.conv") == "old" && !sandbox.path("ran").exists());
    sandbox.write("gone/file", "");
    let script = "cat plain >&3; rm -r gone";
    sandbox.run(&["record", "-o", "gone/a.conv", "sh", "cudnn", script]).exits(3).says("3x6x9x7");
}

#[test]
fn a_limit_on_the_size_of_files_ends_the_log_and_not_the_program() {
    let sandbox = sandbox();
    let program = "for n in 1 2 3 4 5 6 7 8; do echo \"$(cat plain)\" >&3; done; echo survived";
    let script = format!("ulimit -f 16; convspec record sh cudnn '{program}'");
    Ran::from(&mut sandbox.shell("sh", &script)).exits(4).says("survived").says("ulimit -f");
    assert_eq!(recorded(&sandbox), [PLAIN]);
}

#[test]
fn what_a_recording_lacks_keeps_its_run_incomplete_until_the_user_deletes_that() {
    let sandbox = sandbox();
    sandbox.write("fp8", PLAIN_LOG.replace("CUDNN_DATA_FLOAT (0)", "CUDNN_DATA_FP8_E4M3 (12)"));
    let scripts = [
        ("cat plain fp8 >&3", 0),
        ("cat plain >&3; head -c 900 fused >&3", 4),
        ("cat plain >&3; exit 3", 3),
    ];
    for (script, code) in scripts {
        sandbox.run(&["record", "-o", "a.conv", "sh", "cudnn", script]).exits(code);
        let run = || sandbox.run(&["run", "a.conv", "--device", "cpu"]);
        run().exits(4).says("a.conv has a `gap`");
        let spec = sandbox.read("a.conv");
        sandbox.write(
            "a.conv",
            Vec::from_iter(spec.lines().filter(|line| !line.starts_with("gap"))).join("\n"),
        );
        run().exits(0);
        fs::remove_file(sandbox.path("a.conv")).unwrap();
    }
}

#[test]
fn a_whole_recording_is_not_replaced_by_that_of_a_crash_and_holds_no_secret() {
    let sandbox = sandbox();
    sandbox.write("train", "#!/bin/sh\nexec sh cudnn 'cat plain fused >&3'");
    sandbox
        .shell(
            "sh",
            "chmod +x train; convspec record -o url.conv env ./train https://me:secret@host",
        )
        .status()
        .unwrap();
    sandbox.write("first", "#!/bin/sh\nexec ./train");
    sandbox
        .shell("sh", "chmod +x first; convspec record ./first https://me:secret@host/a.py")
        .status()
        .unwrap();
    let whole = sandbox.read("recorded.conv");
    assert!(
        whole.contains("`first`")
            && !(whole.clone() + &sandbox.read("url.conv")).contains("secret"),
        "{whole}"
    );
    sandbox
        .run(&["record", "sh", "cudnn", "cat plain >&3; kill -9 $$"])
        .exits(137)
        .says("stays as it is");
    assert_eq!(sandbox.read("recorded.conv"), whole);
    assert!(sandbox.read("recorded.partial.conv").contains("gap = \"the command failed"));
}
