//! `convspec verify`, on the CPU device.

use crate::{
    common::{Ran, Sandbox},
    record::STAND_IN,
    support::PLAIN_LOG,
};

const MODEL: &str = "
    recorded = 9.19.0  algo = pytorch  dir = fwd | wgrad  input = 6x4x8x8  filter = 4x4x3x3
    test layer { tags = recorded }
    test layer_batches { batch = 1..5  tags = nearby }";

fn verify(plants: &str, more: &[&str]) -> (Sandbox, Ran) {
    let sandbox = Sandbox::new();
    sandbox.write("m.conv", MODEL);
    sandbox.write("cudnn", STAND_IN);
    sandbox.write("plain", PLAIN_LOG);
    let ran = sandbox.run_planted(plants, &[&["verify", "--device=cpu", "--out=o"], more].concat());
    (sandbox, ran)
}

fn batches(sandbox: &Sandbox) -> String {
    let first_digit = |name: &str| name.split_once("input=").unwrap().1.chars().next().unwrap();
    sandbox.results("o").iter().map(|it| first_digit(it["name"].as_str().unwrap())).collect()
}

#[test]
fn a_program_is_checked_at_its_own_batch_first_and_then_at_each_smaller_one() {
    let (sandbox, ran) = verify("[]", &["--", "sh", "cudnn", "cat plain >&3"]);
    ran.exits(0).says("Right at batch 3. Right at 2 other batch sizes").says("no framework that");
    assert!(["312", "321"].contains(&&*batches(&sandbox)));
    sandbox.run(&["run", "o/model.conv", "--device=cpu", "--out=again"]).exits(0).says("3 cases");
    sandbox.run(&["check", "o/model.conv", "--tag=recorded"]).exits(0).says("1 case");
}

#[test]
fn a_fault_at_a_smaller_batch_is_told_in_the_users_terms() {
    let plant = r#"[{"fault": "drop_last_batch", "when": "batch == 4 and dir == wgrad"}]"#;
    let (sandbox, ran) = verify(plant, &["m.conv"]);
    let opening = "Right at batch 6. Wrong at batch 4, in 1 layer: the weight gradient is off by";
    ran.exits(1).says(opening);
    assert!(batches(&sandbox).starts_with("66"));
    assert_eq!(sandbox.read("o/model.conv"), MODEL);
    let page = sandbox.read("o/report.html");
    for text in [opening, "<svg", "drop_last=True", "for 4, use 3 or 5", "rounding gives"] {
        assert!(page.contains(text), "{text}");
    }
    // A quarter of the products are missing, which is half of the norm.
    let checks = sandbox.results("o").into_iter().map(|it| it["checks"][0]["harm"].clone());
    let errors: Vec<_> = checks.filter_map(|harm| harm["error"].as_f64()).collect();
    assert!(errors.len() == 1 && (0.35..0.65).contains(&errors[0]), "{errors:?}");
}

#[test]
fn a_fault_at_the_programs_own_batch_is_not_cured_by_dropping_the_last() {
    let (sandbox, ran) = verify(r#"[{"fault": "off_by_one", "when": "batch >= 5"}]"#, &["m.conv"]);
    ran.exits(1).says("Wrong at batch 6");
    assert!(!sandbox.read("o/report.html").contains("drop_last"));
}

#[test]
fn a_program_that_fails_or_never_calls_cudnn_is_never_green() {
    for (script, cause) in [("cat plain >&3; exit 9", "failed"), ("true", "never called cuDNN")] {
        verify("[]", &["--", "sh", "cudnn", script]).1.exits(4).says(cause);
    }
    verify("[]", &[]).1.exits(2).says("name a program");
    let (sandbox, ran) = verify("[]", &["--cudnn=absent", "--", "touch", "started"]);
    ran.exits(3).says("does not exist");
    assert!(!sandbox.path("started").exists());
}

#[test]
fn a_folder_that_is_taken_is_refused_before_the_program_runs() {
    let (sandbox, ran) = verify("[]", &["m.conv"]);
    ran.exits(0);
    sandbox.run(&["verify", "--device=cpu", "--out=o", "--", "touch", "started"]).exits(2);
    assert!(!sandbox.path("started").exists());
}

#[test]
fn spatial_replaces_the_sizes_of_every_layer() {
    let (sandbox, ran) = verify("[]", &["m.conv", "--tag=recorded", "--set=spatial = [5..6, 9]"]);
    ran.exits(0);
    let names = sandbox.results("o").iter().map(|it| it["name"].to_string()).collect::<String>();
    assert_eq!(["6x4x5x9", "6x4x6x9", "8x8"].map(|it| names.matches(it).count()), [2, 2, 0]);
}

#[test]
fn a_pick_runs_only_what_its_framework_can_take_and_sends() {
    let sandbox = Sandbox::new();
    for (at, (settings, code, executed)) in [
        ("algo=pytorch", 0, 1),
        ("algo=onnxruntime", 0, 1),
        ("algo=pytorch_benchmark", 0, 2),
        ("algo=xla", 0, 2),
        ("algo=pytorch beta=1", 4, 0),
        ("algo=pytorch beta=1 recorded=9.19.0", 0, 1),
    ]
    .into_iter()
    .enumerate()
    {
        let (spec, out) = (format!("input=1x4x8x8 filter=4x4x3x3 {settings}"), at.to_string());
        sandbox.run(&["run", "-e", &spec, "--device=cpu", "--out", &out]).exits(code);
        let checks = sandbox.results(&out)[0]["checks"].to_string();
        assert_eq!(checks.matches(r#""status":"pass""#).count(), executed, "{settings}: {checks}");
        assert_eq!(checks.contains("never sends"), executed == 0, "{checks}");
    }
}

#[test]
fn a_program_that_the_time_stops_is_never_green() {
    let command = ["--max-time=4s", "--", "sh", "cudnn", "cat plain >&3; sleep 60"];
    let (sandbox, ran) = verify("[]", &command);
    ran.exits(4);
    assert!(sandbox.read("o/model.conv").contains("gap = \"--max-time stopped the command"));
}
