//! The failures file, as a baseline and as people edit it.

use convspec::{
    known::{Baseline, FailedCases},
    oracle::Passes,
};

use crate::{
    common::{Ran, Sandbox},
    fixture::{Run, gpu, junit, name, reaching},
};

const OLD: [&str; 2] = ["fft:wrong engine(3,k2=1):wrong engine(4):pass", "gemm:pass"];

fn against_old(cases: &[&str], cudnn: &str) -> (Ran, Sandbox) {
    let sandbox = Run::of(&OLD).sandbox();
    sandbox.run(&["report", "run"]).exits(1);
    Run::of(cases).with(|run| run.devices = vec![gpu(0, cudnn)]).write(&sandbox, "new");
    (sandbox.run(&["report", "new", "--baseline", "run/failures.txt"]), sandbox)
}

#[test]
fn known_failures_are_not_red_and_stay_in_the_next_baseline() {
    let (ran, sandbox) = against_old(&OLD, "9.14.0");
    ran.exits(0).says("1 known to fail, 1 passed");
    let known = &junit(&sandbox, "new/junit.xml")[0];
    assert_eq!((&*known.mark, &*known.message), ("skipped", "known failure: fft: wrong"));
    assert_eq!(sandbox.read("new/failures.txt"), sandbox.read("run/failures.txt"));
}

#[test]
fn another_case_status_or_algorithm_is_red() {
    against_old(&[OLD[0], "fft:wrong"], "9.14.0").0.exits(1);
    for first in ["fft:crash", "gemm:wrong", "engine(4):wrong", "engine(3,k2=2):wrong"] {
        against_old(&[first], "9.14.0").0.exits(1);
    }
}

#[test]
fn under_another_cudnn_any_graph_engine_may_be_the_known_one() {
    against_old(&["engine(9):wrong"], "9.15.0").0.exits(0);
    against_old(&["engine(9):crash"], "9.15.0").0.exits(1);
    against_old(&["gemm:wrong"], "9.15.0").0.exits(1);
}

#[test]
fn a_failure_that_comes_to_a_first_choice_is_news() {
    let run = |text: &str, cudnn: &str| {
        let mut run = Run::of(&[]).with(|run| run.devices = vec![gpu(0, cudnn)]);
        let entry = run.select("net.layer", &name(1));
        run.finish(entry, "gpu:0", reaching(text));
        run
    };
    let sandbox = run("engine(1):pass@0 engine(3):wrong@5", "9.14.0").sandbox();
    sandbox.run(&["report", "run"]).exits(1);
    run("engine(1):pass@0 engine(4):wrong@2", "9.15.0").write(&sandbox, "minor");
    sandbox.run(&["report", "minor", "--baseline", "run"]).exits(0);
    run("engine(1):wrong@0 engine(4):wrong@2", "9.15.0").write(&sandbox, "first");
    let ran = sandbox.run(&["report", "first", "--baseline", "run"]).exits(1);
    ran.says("1 new failure, 1 on a default pick; 1 known")
        .says("more programs than in the baseline");
}

#[test]
fn a_failure_is_not_fixed_where_its_engine_or_its_pass_did_not_run() {
    let sandbox = Run::of(&["engine(3):wrong", "fft:imprecise"]).sandbox();
    sandbox.run(&["report", "run"]).exits(1);
    let mut run = Run::of(&["engine(1):pass"]).with(|run| run.devices = vec![gpu(0, "9.15.0")]);
    run.selected[0].settings = " algo=heuristic".parse().unwrap();
    run.write(&sandbox, "heuristic");
    let run = Run::of(&["engine(1):pass", "fft:pass"]);
    run.with(|run| run.passes = Passes::Exact).write(&sandbox, "exact");
    for folder in ["heuristic", "exact"] {
        let ran = sandbox.run(&["report", folder, "--baseline", "run"]).exits(0);
        assert!(!ran.stdout.contains("now pass"), "{folder}");
    }
}

#[test]
fn what_now_passes_is_pointed_out_and_what_no_longer_runs_is_not() {
    let ran = against_old(&["fft:pass engine(3,k2=1):unsupported"], "9.14.0").0;
    let ran = ran.exits(0).says("fft was wrong in the baseline");
    assert!(!ran.stdout.contains("engine(3"));
}

fn parse(bytes: &[u8]) -> Result<Baseline, String> {
    let sandbox = Sandbox::new();
    sandbox.write("known.txt", bytes);
    let folder = sandbox.path("").display().to_string();
    Baseline::read(&sandbox.path("known.txt"))
        .map_err(|error| error.to_string().replace(&folder, ""))
}

#[test]
fn a_file_reads_the_same_however_it_was_saved() {
    let clean =
        format!("convspec-failures 1\ncudnn 9.14.0\nwrong engine(3,k2=1) a.b {}\n", name(1));
    let expected = parse(clean.as_bytes()).unwrap();
    assert!(expected.names("a.b", &name(1)));
    let edits = [
        format!("\u{feff}{clean}\u{feff}{clean}"),
        clean.replace('\n', "\r\n"),
        clean.replace('\n', "\r"),
        clean.replace('\n', " # why\n\n  "),
        clean.replace(' ', "\t\u{a0}"),
        clean.replace("wrong engine(3,k2=1) a.b", r#"WRONG Engine(3, k2=1) "a.b""#),
        clean.replace("dir=fwd type=f16", "type = half dir = forward stride = 1"),
    ];
    for edit in edits {
        assert_eq!(parse(edit.as_bytes()).as_ref(), Ok(&expected), "{edit:?}");
    }
    let utf16: Vec<_> =
        format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(parse(&utf16), Ok(expected));
}

#[test]
fn a_bad_file_is_refused_with_its_line_and_cause() {
    let table = [
        ("convspec-failures 2".to_owned(), "known.txt:1: this file has format version 2"),
        ("\n<testsuites>".to_owned(), "known.txt:2: `<testsuites>` is not a status"),
        (format!("wrong ftt a.b {}", name(1)), "`ftt` is not an algorithm"),
        (format!("wrong f\x1bt a.b {}", name(1)), r"`f\u{1b}t` is not an algorithm"),
        (format!("wrong fft {}", name(1)), "the class of the test is missing"),
        (format!("wrong fft \"a.b {}", name(1)), "no closing quote"),
        ("wrong fft a.b".to_owned(), "a case's name"),
        (format!("wrong fft a.b {} strid=2", name(1)), "strid"),
    ];
    for (text, expected) in table {
        let error = parse(text.as_bytes()).unwrap_err();
        assert!(error.contains(expected), "{error}");
    }
    Run::of(&OLD).sandbox().run(&["report", "run", "--baseline", "no.txt"]).exits(2).says("no.txt");
}

#[test]
fn a_failures_file_that_serves_as_the_baseline_keeps_its_edits() {
    let sandbox = Run::of(&OLD).sandbox();
    sandbox.run(&["report", "run"]).exits(1);
    let edited = sandbox.read("run/failures.txt") + "# reported to the vendor\n";
    sandbox.write("run/failures.txt", &edited);
    sandbox.run(&["report", "run", "--baseline", "run"]).exits(0);
    assert_eq!(sandbox.read("run/failures.txt"), edited);
}

#[test]
fn failed_cases_come_from_the_journal_when_no_report_was_written() {
    let sandbox = Run::of(&OLD).sandbox();
    let failed = FailedCases::read(&sandbox.path("run")).unwrap();
    assert_eq!([1, 2].map(|batch| failed.contains("net.layer", &name(batch))), [true, false]);
    assert!(FailedCases::read(&sandbox.path("nowhere")).is_err());
}
