//! What was asked for and not checked is never green.

use crate::{
    common::{Ran, Sandbox},
    support::{command, convspec, records, run_record, sandbox},
};

const RUN: &str = "run s.conv --device cpu";

fn after_three_failures() -> Sandbox {
    let sandbox = sandbox(3);
    convspec(&sandbox, r#"{"fault": "off_by_one"}"#, &format!("{RUN} --out old")).exits(1);
    sandbox
}

#[track_caller]
fn has_gap(sandbox: &Sandbox, words: &str, gap: &str) {
    convspec(sandbox, "", &format!("{words} --out r")).exits(4).says(gap);
    for report in ["r/junit.xml", "r/report.html"] {
        assert!(sandbox.read(report).contains(gap), "{report}");
    }
    convspec(sandbox, "", "resume r").exits(4);
}

#[test]
fn failures_that_the_specs_no_longer_hold_are_told() {
    let sandbox = after_three_failures();
    convspec(&sandbox, "", &format!("{RUN} --failed-in old --filter seed=1")).exits(0);
    sandbox.write("s.conv", sandbox.read("s.conv").replace("1..3", "1..2"));
    convspec(&sandbox, "", &format!("{RUN} --failed-in old --filter seed=1"))
        .exits(4)
        .says("seed=3");
    has_gap(&sandbox, &format!("{RUN} --failed-in old"), "do not hold 1 case that failed in old");
}

#[test]
fn a_damaged_line_may_have_been_a_failure() {
    let sandbox = after_three_failures();
    sandbox.write("old/results.jsonl", format!("rubbish\n{}", sandbox.read("old/results.jsonl")));
    has_gap(&sandbox, &format!("{RUN} --failed-in old"), "has 1 damaged line");
}

#[test]
fn problems_left_out_of_an_imported_file_are_told() {
    let sandbox = Sandbox::new();
    sandbox.write("whole", "mb1ic2ih5oc2kh3\n");
    convspec(&sandbox, "", "run whole --device cpu").exits(0);
    sandbox.write("shapes", "mb1ic2ih5oc2kh3\n--dt=u8:s8:u8 mb1ic2ih6oc2kh3 mb1ic2ih7oc2kh3\n");
    has_gap(&sandbox, "run shapes --device cpu", "2 problems of shapes left out");
}

#[test]
fn a_selection_that_was_cut_short_is_damage() {
    let cut = |sandbox: &Sandbox, name: &str| {
        sandbox.write(name, sandbox.read(name).split_inclusive('\n').next().unwrap());
    };
    for options in ["", "--shard 0/2", "--failed-in old"] {
        for is_released in [false, true] {
            let sandbox = sandbox(6);
            convspec(&sandbox, r#"{"fault": "off_by_one"}"#, &format!("{RUN} --out old")).exits(1);
            convspec(&sandbox, "", &format!("{RUN} --out r {options}")).exits(0);
            if is_released {
                let mut run = run_record(&sandbox, "r");
                run.selected.take().unwrap();
                sandbox.write("r/run.json", serde_json::to_string(&run).unwrap());
                convspec(&sandbox, "", "resume r").exits(0);
            }
            cut(&sandbox, "r/selected.jsonl");
            sandbox.write("r/results.jsonl", "");
            for words in ["resume r", "report r"] {
                convspec(&sandbox, "", words)
                    .exits(2)
                    .says("selected.jsonl:2: the file is damaged");
            }
        }
    }
}

#[test]
fn shards_that_checked_unlike_things_do_not_pass_as_one_run() {
    let sandbox = sandbox(4);
    let second = |out: &str, name, value| {
        let words = format!("{RUN} --shard 1/2 --out {out}");
        Ran::from(command(&sandbox, "", &words).env(name, value)).exits(0);
        convspec(&sandbox, "", &format!("report first {out} --out {out}-merged"))
    };
    convspec(&sandbox, "", &format!("{RUN} --shard 0/2 --out first")).exits(0);
    second("tf32", "NVIDIA_TF32_OVERRIDE", "0").exits(2).says("with NVIDIA_TF32_OVERRIDE=0");
    second("logged", "CUDNN_LOGLEVEL_DBG", "0").exits(0);
    let plants = r#"[{"fault": "off_by_one", "seed": 99}]"#;
    second("planted", "CONVSPEC_PLANT", plants).exits(4).says("differ in CONVSPEC_PLANT");
}

#[test]
fn billions_of_missing_shards_are_counted() {
    let sandbox = sandbox(1);
    convspec(&sandbox, "", &format!("{RUN} --shard 0/4000000000 --out r")).exits(0);
    convspec(&sandbox, "", "report r").exits(4).says("32/4000000000 and 3,999,999,967 more");
}

#[test]
fn a_known_failure_is_not_confirmed_again() {
    let sandbox = sandbox(1);
    let fault = "fault f { summary = \"planted\"  fwd = direct  status = wrong  cudnn = none\n\
                 reach = autotune  input = 1x2x5x5  filter = 2x2x3x3 }";
    sandbox.write("known.conv", fault);
    let executions = |out: &str, options: &str, code| {
        let plant = r#"{"fault": "off_by_one", "algo": "direct"}"#;
        convspec(&sandbox, plant, &format!("{RUN} --out {out} {options}")).exits(code);
        let checks = records(&sandbox, out).remove(0).checks;
        checks.into_iter().find(|check| check.status.is_failure()).unwrap().executions
    };
    assert!(executions("known", "--known known.conv", 0) < executions("new", "", 1));
}

#[test]
fn a_run_does_not_go_on_under_other_switches() {
    let sandbox = sandbox(4);
    convspec(&sandbox, "", &format!("{RUN} --out first")).exits(0);
    sandbox.write("first/results.jsonl", "");
    let resume = |name| Ran::from(command(&sandbox, "", "resume first").env(name, "0"));
    resume("NVIDIA_TF32_OVERRIDE").exits(2).says("now has NVIDIA_TF32_OVERRIDE=0");
    resume("CUDNN_ERRATA_JSON_FILE").exits(2);
    resume("CUDNN_LOGLEVEL_DBG").exits(0);
}
