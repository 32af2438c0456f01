//! `algo = tuned`.

use serde_json::json;

use crate::{
    common::{Ran, Sandbox},
    support::{CASE, REGISTRY, checks, convspec, entries, slow},
};

const NOTE: &str = "takes a while";

#[test]
fn a_miss_is_tuned_and_a_second_run_times_nothing() {
    let sandbox = Sandbox::new();
    let spec = format!("{CASE} dir=fwd|wgrad seed=1|2 algo=tuned");
    let timed = |out| checks(&sandbox, out).iter().filter(|c| c["timing"].is_object()).count();
    let first = convspec(&sandbox, "run", &spec, "first", &format!("[{}]", slow("im2col")));
    assert_eq!(first.exits(0).stderr.matches(NOTE).count(), 1);
    assert_eq!((timed("first"), entries(&sandbox, REGISTRY).len()), (2, 2));

    let before = sandbox.read(REGISTRY);
    let second = convspec(&sandbox, "run", &spec, "second", "[]").exits(0);
    assert!(!second.stderr.contains(NOTE));
    assert_eq!((timed("second"), sandbox.read(REGISTRY)), (0, before));
    let checks = checks(&sandbox, "second");
    assert_eq!(checks.len(), 4);
    for check in checks {
        assert_eq!((&check["algo"], &check["chosen_by"]), (&json!("direct"), &json!(["tuned"])));
    }
}

#[test]
fn a_winner_from_a_bench_is_taken_and_checked_again() {
    let sandbox = Sandbox::new();
    convspec(&sandbox, "bench", CASE, "bench", &format!("[{}]", slow("im2col"))).exits(0);
    let spec = format!("{CASE} algo=tuned");
    convspec(&sandbox, "run", &spec, "out", r#"[{"fault": "off_by_one"}]"#).exits(1);
    let checks = checks(&sandbox, "out");
    assert!(checks.len() == 1 && checks[0]["algo"] == "direct" && checks[0]["status"] == "wrong");
}

#[test]
fn tuning_passes_over_a_wrong_engine() {
    let sandbox = Sandbox::new();
    let plants = format!(r#"[{}, {{"fault": "drop_last_tap"}}]"#, slow("direct"));
    convspec(&sandbox, "run", &format!("{CASE} algo=tuned"), "out", &plants).exits(0);
    assert_eq!(entries(&sandbox, REGISTRY)[0]["winner"]["algo"], "direct");
}

#[test]
fn with_no_right_engine_the_case_fails_and_nothing_is_recorded() {
    let sandbox = Sandbox::new();
    let plants = r#"[{"fault": "off_by_one"}]"#;
    convspec(&sandbox, "run", &format!("{CASE} algo=tuned"), "out", plants).exits(1);
    assert!(!sandbox.path(REGISTRY).exists());
}

#[test]
fn without_autotune_the_heuristic_chooses_and_the_registry_is_not_read() {
    let sandbox = Sandbox::new();
    sandbox.write(REGISTRY, "damaged");
    let spec = format!("{CASE} algo=tuned");
    let mut command = sandbox.command(&["run", "-e", &spec, "--device", "cpu", "--out", "out"]);
    Ran::from(command.env("CONVSPEC_REGISTRY", REGISTRY).env("CONVSPEC_AUTOTUNE", "0")).exits(0);
    let checks = checks(&sandbox, "out");
    assert_eq!((checks.len(), &checks[0]["first_choice_of"]), (1, &json!(["legacy"])));
    assert!(checks[0]["timing"].is_null());
}

#[test]
fn only_a_bench_compares_with_find() {
    let sandbox = Sandbox::new();
    convspec(&sandbox, "run", &format!("{CASE} algo=tuned"), "tuned", "[]").exits(0);
    convspec(&sandbox, "bench", CASE, "bench", "[]").exits(0);
    let timed = |out, key| checks(&sandbox, out).iter().any(|c| c["timing"][key].is_number());
    assert!(timed("tuned", "median_us") && !timed("tuned", "find_us"));
    assert!(timed("bench", "find_us"));
}
