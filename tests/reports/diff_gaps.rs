//! `convspec diff` claims nothing of what a run did not look at.

use convspec::{journal::Ending, oracle::Passes, outcome::Cause};

use crate::{
    common::{Ran, Sandbox},
    fixture::{Run, gpu, junit, marks, name},
    picks::{add, run_of},
};

/// Compares the two into the folder `d`.
pub fn compare(old: &Run, new: &Run) -> (Sandbox, Ran) {
    let sandbox = old.sandbox();
    new.write(&sandbox, "new");
    let ran = sandbox.run(&["diff", "run", "new", "--out", "d"]);
    (sandbox, ran)
}

pub fn on(cudnn: &str, run: Run) -> Run {
    run.with(|run| run.devices = vec![gpu(0, cudnn)])
}

/// As if `--max-time` had run out after `done` cases.
fn cut(cases: &[&str], done: usize) -> Run {
    let mut run = Run::of(cases).with(|run| run.ending = Some(Ending::MaxTime));
    run.results.truncate(done);
    run
}

fn selecting(algo: &str, mut run: Run) -> Run {
    run.selected.iter_mut().for_each(|it| it.settings.algo = vec![algo.parse().unwrap()]);
    run
}

fn exact(run: Run) -> Run {
    run.with(|run| run.passes = Passes::Exact)
}

/// Asserts exit 4, with an error and no failure in JUnit.
fn is_incomplete(old: &Run, new: &Run, why: &str) {
    let (sandbox, ran) = compare(old, new);
    let ran = ran.exits(4).says("INCOMPLETE").says(why);
    assert!(!ran.stdout.contains("newly failing") && !ran.stdout.contains("PASSED"), "{ran:?}");
    let tests = junit(&sandbox, "d/junit.xml");
    assert!(tests.iter().any(|test| test.mark == "error" && test.body.contains(why)), "{tests:?}");
    assert!(tests.iter().all(|test| test.mark != "failure"), "{tests:?}");
    assert!(sandbox.read("d/summary.md").starts_with("## convspec diff: Incomplete"));
}

#[test]
fn runs_that_were_cut_short_never_pass() {
    let cases = ["gemm:pass"; 3];
    is_incomplete(&cut(&cases, 2), &cut(&cases, 2), "Old run: 1 case not run: --max-time");
    is_incomplete(&Run::of(&cases), &cut(&cases, 1), "New run: 2 cases not run");
    is_incomplete(&cut(&cases, 1), &Run::of(&cases), "Old run: 2 cases not run");
}

#[test]
fn a_failure_that_the_old_run_did_not_look_for_is_not_called_new() {
    let (why, cases) = ("where the old one did not look", ["gemm:pass", "gemm:wrong"]);
    is_incomplete(&cut(&cases, 1), &Run::of(&cases), why);
    let first = selecting("heuristic", run_of(&["engine(1):pass@a"]));
    is_incomplete(&first, &run_of(&["engine(1):pass@a engine(2):wrong@listed"]), why);
    is_incomplete(&exact(Run::of(&["gemm:pass"])), &Run::of(&["gemm:imprecise"]), why);
    let mut skipped = Run::of(&["gemm:pass fft:unsupported"]);
    skipped.results[0].checks[1].cause = Some(Cause::Skipped);
    is_incomplete(&skipped, &Run::of(&["gemm:pass fft:wrong"]), why);

    compare(&first, &run_of(&["engine(1):wrong@a"])).1.exits(1).says("newly failing");
    compare(&cut(&["gemm:pass"; 3], 2), &cut(&[cases[0], cases[1], cases[0]], 2)).1.exits(1);
}

#[test]
fn no_case_in_common_is_incomplete() {
    let mut other = Run::of(&[]);
    add(&mut other, "other.layer", &name(1), "gemm:wrong");
    let (sandbox, ran) = compare(&Run::of(&["gemm:pass"]), &other);
    ran.exits(4).says("No case has a result in both runs");
    assert!(marks(&sandbox, "d/junit.xml").contains(&"error".to_owned()));
    let declined = Run::of(&["fft:unsupported"]);
    is_incomplete(&declined, &declined, "No case ran in both");
}

fn with(settings: &str, mut run: Run) -> Run {
    run.selected[0].settings = settings.parse().unwrap();
    run
}

#[test]
fn a_gpu_is_not_compared_with_the_cpu_nor_a_merge_that_lacks_a_shard() {
    let mut cpu = Run::of(&["gemm:pass"]);
    cpu.record.devices[0].info = convspec::device::cpu_info();
    for new in ["gemm:pass", "gemm:unsupported"] {
        let (sandbox, ran) = compare(&cpu, &Run::of(&[new]));
        ran.exits(4).says("One run is of the CPU device");
        assert!(!marks(&sandbox, "d/junit.xml").contains(&"failure".to_owned()));
    }
    let mut shard = Run::of(&["gemm:pass"]);
    shard.record.shard = Some(convspec::journal::Shard { index: 0, total: 2 });
    let (sandbox, ran) = compare(&shard, &shard);
    assert!(ran.exits(0).stdout.starts_with("note: both runs had the very same libraries and GPU"));
    sandbox.run(&["report", "run", "--out", "one"]).exits(4);
    sandbox.run(&["diff", "one", "one"]).exits(4).says("Missing shard: 1/2");
}

#[test]
fn first_choices_alone_do_not_speak_for_xla() {
    let first = selecting("heuristic", run_of(&["engine(1):pass@a engine(2):pass@b"]));
    compare(&first, &first)
        .1
        .exits(0)
        .says("those of PyTorch, ONNX Runtime pass")
        .says("What XLA or cudnn.benchmark may pick did not run");
}

#[test]
fn nothing_is_fixed_whose_engine_or_pass_did_not_run() {
    let minor = || run_of(&["engine(1):pass@a engine(2):wrong@listed"]);
    let first = |cudnn| on(cudnn, selecting("heuristic", run_of(&["engine(1):pass@a"])));
    let unchecked = [
        (minor(), first("9.14.0")),
        (minor(), first("9.19.0")),
        (Run::of(&["gemm:imprecise"]), exact(Run::of(&["gemm:pass"]))),
        (Run::of(&["gemm:imprecise"]), with(" tolerance=0.2", Run::of(&["gemm:pass"]))),
        (with(" repeat=3", Run::of(&["gemm:nondeterministic"])), Run::of(&["gemm:pass"])),
        (
            with(" timeout=1s", Run::of(&["gemm:timeout"])),
            with(" timeout=9s", Run::of(&["gemm:pass"])),
        ),
    ];
    for (old, new) in unchecked {
        let (sandbox, ran) = compare(&old, &new);
        let ran = ran.exits(4).says("NOT CHECKED AGAIN").says("not checked again in 1 case");
        assert!(!ran.stdout.contains("fixed") && !ran.stdout.contains("GONE"), "{ran:?}");
        assert_eq!(marks(&sandbox, "d/junit.xml"), ["skipped", "error"]);
    }
    let declines = Run::of(&["gemm:pass fft:unsupported"]);
    let ran = compare(&Run::of(&["gemm:pass fft:wrong"]), &declines).1.exits(0);
    assert!(!ran.says("now declined").stdout.contains("fixed"));

    let checked = [
        (minor(), on("9.19.0", run_of(&["engine(1):pass@a engine(5):pass@listed"]))),
        (exact(Run::of(&["gemm:wrong"])), exact(Run::of(&["gemm:pass"]))),
    ];
    for (old, new) in checked {
        compare(&old, &new).1.exits(0).says("fixed: 1 case").says("GONE");
    }
}

#[test]
fn a_failure_that_moves_to_a_first_choice_is_a_regression() {
    let table = [
        ("engine(1):pass@a engine(2):wrong@listed", "engine(1):wrong@a engine(2):pass@listed", 1),
        ("engine(1):pass@a engine(2):wrong", "engine(1):wrong@a", 1),
        ("engine(1):pass@a engine(2):wrong@b", "engine(1):pass@b engine(2):wrong@a", 1),
        ("engine(2):wrong@direct", "engine(2):wrong@listed", 1),
        ("engine(2):wrong@a", "engine(1):pass@a engine(2):wrong@listed", 0),
    ];
    for (old, new, code) in table {
        let ran = compare(&run_of(&[old]), &on("9.19.0", run_of(&[new]))).1.exits(code);
        ran.says(if code == 1 { "failing for more programs: 1 case" } else { "still failing" });
    }
}
