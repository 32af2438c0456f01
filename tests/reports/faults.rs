//! Reports open with reach and list faults.

use convspec::outcome::{Check, Heuristic, Reach};
use serde_json::{Value, json};

use crate::{
    common::{Ran, Sandbox},
    fixture::{Run, faults_json, junit, marks, name, reaching},
};

const WIDE: &str = "dir=dgrad type=f32 layout=nchw input=2x1x1 filter=1x1x1 pad=16";

fn fault(reach: &str) -> String {
    format!(
        "fault big_batch {{ summary = \"Large batches are wrong.\"  fwd = engine(7) | engine(8)\n\
         status = wrong  cudnn = 9.14  reach = {reach}  condition = batch >= 2\n\
         input = 2x1x1x1  filter = 1x1x1x1 }}"
    )
}

fn run_of(cases: &[(&str, &str)]) -> Run {
    let mut run = Run::of(&[]);
    for (case, checks) in cases {
        let entry = run.select("net.layer", case);
        run.finish(entry, "gpu:0", reaching(checks));
    }
    run
}

fn reports(sandbox: &Sandbox, ran: &Ran) -> [String; 4] {
    let [html, markdown, xml] =
        ["report.html", "summary.md", "junit.xml"].map(|file| sandbox.read(&format!("run/{file}")));
    [ran.stdout.clone(), html, markdown, xml]
}

#[test]
fn every_report_opens_with_reach() {
    let table = [
        (
            "engine(1):pass@0 engine(2):wrong@3 engine(3):crash@-",
            "2 failures, none on a default pick",
        ),
        ("engine(1):wrong@0 engine(2):wrong@3", "2 failures, 1 on a default pick"),
        ("graph:crash", "1 failure, 1 on a default pick"),
        ("engine(2):wrong", "1 failure, 1 of unknown reach"),
        ("engine(1):pass@0 engine(2):pass@3", "No failure in 2 checks. 1 default pick passed"),
        ("engine(2):pass@3", "No failure in 1 check. No default pick was checked"),
        ("engine(2):unsupported", "Nothing was checked"),
    ];
    for (checks, opening) in table {
        let sandbox = run_of(&[(&name(1), checks)]).sandbox();
        let [terminal, html, markdown, xml] = reports(&sandbox, &sandbox.run(&["report", "run"]));
        assert_eq!(terminal.lines().next(), Some(opening));
        assert!(html.contains(&format!("<p class=\"lead\"><b>{opening}</b>")));
        assert_eq!(markdown.lines().nth(2), Some(&*format!("**{opening}**")));
        assert_eq!(xml.lines().nth(2), Some(&*format!("<!-- {opening} -->")));
    }
}

#[test]
fn a_pass_says_which_engines_it_covered() {
    let checks = "gemm:pass@0 fft:unsupported engine(3,k2=1):pass@2 engine(12):pass@-";
    let fused = format!("{} bias=true", name(1));
    let sandbox = run_of(&[(&name(1), checks), (&fused, "engine(0):pass@4")]).sandbox();
    let ran = sandbox.run(&["report", "run"]).exits(0);
    for text in &reports(&sandbox, &ran)[..3] {
        for words in
            ["fwd: gemm, engine 3, 12", "fused fwd: engine 0", "1 case ran no default pick"]
        {
            assert!(text.contains(words), "{words}\n{text}");
        }
    }
}

#[test]
fn a_pass_that_was_cleared_of_a_stray_write_is_pointed_out() {
    let mut run = run_of(&[(&name(1), "gemm:pass@0 fft:unsupported engine(3):pass@1")]);
    for check in &mut run.results[0].checks[..2] {
        check.reason = Some("why".into());
    }
    let sandbox = run.sandbox();
    let ran = sandbox.run(&["report", "run"]).exits(0);
    for text in &reports(&sandbox, &ran)[..3] {
        assert!(text.contains("1 passing check ran beside a stray write"), "{text}");
    }
}

#[test]
fn new_faults_come_first_and_then_the_widest_reach() {
    let sandbox = run_of(&[
        (WIDE, "engine(73):wrong@0 engine(76):wrong@2 algo_1:pass@1 engine(5):pass@3"),
        (&name(1), "engine(1):crash@- engine(2):wrong@4"),
        (&name(2), "engine(1):crash@- engine(3):imprecise@0 engine(7):wrong@0"),
    ])
    .sandbox();
    sandbox.write("known.conv", fault("default"));
    let ran = sandbox.run(&["report", "run", "--known", "known.conv"]).exits(1);
    let order = ["engine(3)", "engine(2)", "engine(1)", "wide_padding", "big_batch"];
    for text in &reports(&sandbox, &ran)[..3] {
        assert!(order.map(|title| text.find(title).unwrap()).is_sorted(), "{text}");
        assert!(text.contains("2 failed and 1 passed"));
    }
    let faults = faults_json(&sandbox, "run");
    let of = |key: &str| Value::from_iter(faults.iter().map(|fault| fault[key].clone()));
    assert_eq!(of("known"), json!([false, false, false, false, true]));
    assert_eq!(of("reach"), json!(["default", "autotune", "direct", "default", "default"]));
    assert_eq!(faults[2]["name"], "fwd engine(1)");
    let expected = json!({
        "name": "wide_padding", "known": false, "source": "catalogue",
        "catalogue": ["wide_padding"], "summary": faults[3]["summary"].as_str().unwrap(),
        "statuses": ["wrong"], "algos": ["engine(73)", "engine(76)"],
        "condition": faults[3]["condition"].as_str().unwrap(),
        "example": format!("{WIDE} algo=engine(73)"), "reach": "default", "checks": 2, "passed": 1,
    "kernels": [], "tracker": null, "tested": true, "precision": faults[3]["precision"].as_f64().unwrap(), "recall": 1.0,
    });
    assert_eq!(faults[3], expected);
    let message = &junit(&sandbox, "run/junit.xml")[0].message;
    assert_eq!(message, "[default pick] wide_padding: engine(73): wrong");
}

#[test]
fn the_catalogue_labels_and_only_known_makes_green() {
    let sandbox = run_of(&[(WIDE, "engine(73):wrong@0")]).sandbox();
    sandbox.run(&["report", "run"]).exits(1).says("FAIL wide_padding").says("in the catalogue");
    let ran = sandbox.run(&["report", "run", "--known", "catalogue"]).exits(0);
    ran.says("No new failure; 1 known failure, 1 on a default pick").says("KNOWN wide_padding");
    assert_eq!(marks(&sandbox, "run/junit.xml"), ["skipped"]);
}

#[test]
fn known_faults_are_kept_with_a_run_and_a_bad_file_is_refused_before_it() {
    let sandbox = Sandbox::new();
    let block = "fault f { summary = \"Planted.\"  fwd = direct  status = wrong  cudnn = none\n\
                 reach = autotune  input = 1x2x5x5  filter = 2x2x3x3 }";
    let run = |out: &str, more: &[&str]| {
        let words = ["run", "-e", "input=1x4x8x8 filter=4x4x3x3", "--device", "cpu", "--out", out];
        let plant = r#"[{"fault": "off_by_one", "algo": "direct"}]"#;
        sandbox.run_planted(plant, &[&words[..], more].concat())
    };
    let bad = [
        (block.replace("fwd = direct", ""), "has no engine"),
        (block.replace("cudnn = none", ""), "has no version of cuDNN"),
        (block.replace('}', ""), "k.conv"),
    ];
    for (text, why) in bad {
        sandbox.write("k.conv", text);
        run("never", &["--known", "k.conv"]).exits(2).says(why);
        assert!(!sandbox.path("never").exists());
    }
    sandbox.write("k.conv", block);
    run("red", &[]).exits(1);
    sandbox.run(&["resume", "red", "--known", "k.conv"]).exits(0);
    run("green", &["--known", "k.conv"]).exits(0);
    std::fs::remove_file(sandbox.path("k.conv")).unwrap();
    for (command, folder) in [("report", "red"), ("report", "green"), ("resume", "green")] {
        sandbox.run(&[command, folder]).exits(0).says("KNOWN f");
    }
}

#[test]
fn a_failure_that_reaches_further_than_its_fault_is_news() {
    let cases = [(&*name(2), "engine(7):wrong@3"), (&*name(3), "engine(8):wrong@0")];
    let sandbox = run_of(&cases).sandbox();
    sandbox.write("known.conv", fault("autotune"));
    let ran = sandbox.run(&["report", "run", "--known", "known.conv"]).exits(1);
    ran.says("further than its fault's `reach = autotune`").says(&name(3));
    assert_eq!(marks(&sandbox, "run/junit.xml"), ["skipped", "failure"]);
    let faults = faults_json(&sandbox, "run");
    assert_eq!((faults.len(), &faults[0]["known"]), (1, &json!(false)));
}

#[test]
fn a_known_fault_that_does_not_show_is_pointed_out() {
    let cases = [(&*name(1), "engine(7):pass@0"), (&*name(2), "engine(7):pass@0 engine(9):pass@1")];
    let sandbox = run_of(&cases).sandbox();
    sandbox.write("known.conv", fault("default"));
    let ran = sandbox.run(&["report", "run", "--known", "known.conv"]).exits(0);
    ran.says("big_batch did not show in 1 matching check");
    assert!(faults_json(&sandbox, "run").is_empty());
}

#[test]
fn a_failure_says_whose_choice_it_is_and_who_sends_its_case() {
    let table = [
        (
            name(1),
            Heuristic::ModeA,
            "mode A; picked by default in PyTorch; open to autotuning in XLA",
        ),
        (name(1), Heuristic::ModeB, "mode B; picked by default in XLA, ONNX Runtime"),
        (name(1) + " beta=1", Heuristic::ModeA, "mode A; no framework sends beta"),
        (
            name(1).replace("f16", "i8") + " output.type=i32",
            Heuristic::ModeA,
            "outside the contract: cuDNN does not support int8 with an i32 output",
        ),
    ];
    for (case, heuristic, words) in table {
        let mut run = run_of(&[(&case, "engine(9):wrong@0")]);
        let Check { first_choice_of, reach, .. } = &mut run.results[0].checks[0];
        (*first_choice_of, *reach) = (vec![heuristic], Some(Reach::Default));
        let sandbox = run.sandbox();
        for text in reports(&sandbox, &sandbox.run(&["report", "run"]).exits(1)) {
            assert!(text.contains(words), "{words}\n{text}");
        }
    }
}

#[test]
fn pytorchs_autotuning_does_not_reach_what_only_mode_b_proposes() {
    for (only_in_mode_b, words) in [(true, "autotuning in XLA\n"), (false, "in PyTorch, XLA\n")] {
        let mut run = run_of(&[(&name(1), "engine(9):wrong@4")]);
        run.results[0].checks[0].only_in_mode_b = only_in_mode_b;
        run.sandbox().run(&["report", "run"]).exits(1).says(words);
    }
}

#[test]
fn a_fused_engine_is_not_the_plain_one_of_its_number() {
    let fused = format!("{} bias=true", name(1));
    let sandbox =
        run_of(&[(&name(1), "engine(4):wrong@0"), (&fused, "engine(4):wrong@1")]).sandbox();
    sandbox.run(&["report", "run"]).exits(1);
    let names = Value::from_iter(faults_json(&sandbox, "run").iter().map(|it| it["name"].clone()));
    assert_eq!(names, json!(["fwd engine(4)", "fused fwd engine(4)"]));
}

#[test]
fn running_a_file_of_faults_says_which_examples_still_fail() {
    let sandbox = Sandbox::new();
    let block = |name: &str, algo: &str| {
        format!(
            "fault {name} {{ summary = \"It is wrong.\"  fwd = {algo}  status = wrong  cudnn = none\n\
             filter = 2x2x3x3  test small {{ input = 1x2x6x6 }}  test large {{ input = 2x2x6x6 }} }}\n"
        )
    };
    sandbox.write("f.conv", block("rows", "im2col") + &block("mended", "direct"));
    let plant = r#"[{"fault": "drop_last_row", "algo": "im2col", "when": "input[0] >= 2"}]"#;
    let ran = sandbox.run_planted(plant, &["run", "f.conv", "--device", "cpu", "--out", "run"]);
    for text in &reports(&sandbox, &ran.exits(0))[..3] {
        assert!(text.contains("1 example still failing (large), 1 example now passing"), "{text}");
        assert!(text.contains("2 examples now passing"));
    }
    assert_eq!(faults_json(&sandbox, "run")[0]["name"], "rows");
}
