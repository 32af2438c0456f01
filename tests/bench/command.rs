//! `convspec bench` and what it records.

use std::process::Stdio;

use crate::{
    common::{Ran, Sandbox},
    support::{CASE, REGISTRY, checks, convspec, entries, slow},
};

#[test]
fn each_direction_gets_its_fastest_engine() {
    let sandbox = Sandbox::new();
    let spec = format!("{CASE} dir=fwd|dgrad|wgrad math=fma");
    convspec(&sandbox, "bench", &spec, "out", &format!("[{}]", slow("im2col"))).exits(0);
    let entries = entries(&sandbox, REGISTRY);
    assert_eq!(entries.len(), 3);
    for direction in ["dir=fwd ", "dir=dgrad ", "dir=wgrad "] {
        let mut all = entries.iter();
        let entry = all.find(|e| e["key"]["case"].as_str().unwrap().starts_with(direction));
        let winner = &entry.expect(direction)["winner"];
        assert!(winner["algo"] == "direct" && winner["math"] == "fma", "{winner}");
    }
    assert!(checks(&sandbox, "out").iter().all(|c| c["timing"]["runs"].as_u64() >= Some(3)));
}

#[test]
fn a_wrong_engine_is_not_timed_and_never_wins() {
    let sandbox = Sandbox::new();
    let plants = format!(r#"[{}, {{"fault": "off_by_one"}}]"#, slow("im2col"));
    convspec(&sandbox, "bench", CASE, "out", &plants).exits(1);
    assert_eq!(entries(&sandbox, REGISTRY)[0]["winner"]["algo"], "im2col");
    let direct = &checks(&sandbox, "out")[0];
    assert!(direct["status"] == "wrong" && direct["timing"].is_null(), "{direct}");
}

#[test]
fn the_winner_fits_the_workspace_limit() {
    let sandbox = Sandbox::new();
    let spec = format!("{CASE} workspace=1KiB");
    convspec(&sandbox, "bench", &spec, "out", &format!("[{}]", slow("direct"))).exits(0);
    let entry = &entries(&sandbox, REGISTRY)[0];
    assert!(entry["key"]["workspace_limit"] == 1024 && entry["winner"]["algo"] == "direct");
}

#[test]
fn a_bench_of_some_engines_names_no_winner() {
    let sandbox = Sandbox::new();
    convspec(&sandbox, "bench", &format!("{CASE} algo=direct"), "out", "[]").exits(0);
    assert_eq!(sandbox.read(REGISTRY), "");
}

#[test]
fn benches_that_run_at_once_lose_no_winner() {
    let sandbox = Sandbox::new();
    let start = |batch: u32| {
        let (spec, out) = (format!("input=[{batch}, 1, 1..8] filter=1x1x1"), batch.to_string());
        let arguments = ["bench", "-e", &spec, "--device", "cpu:2", "--out", &out];
        let mut command = sandbox.command(&arguments);
        command.env("CONVSPEC_REGISTRY", REGISTRY).stdout(Stdio::null()).stderr(Stdio::null());
        command.spawn().unwrap()
    };
    for mut bench in [1, 2, 3].map(start) {
        assert!(bench.wait().unwrap().success());
    }
    let entries = entries(&sandbox, REGISTRY);
    let cases: std::collections::HashSet<_> = entries.iter().map(|e| &e["key"]["case"]).collect();
    assert_eq!((entries.len(), cases.len()), (24, 24));
}

#[test]
fn the_default_registry_is_in_the_data_folder() {
    let sandbox = Sandbox::new();
    let bench = |data: &str| {
        let mut command = sandbox.command(&["bench", "-e", CASE, "--device", "cpu"]);
        command.env("CONVSPEC_REGISTRY", "").env("HOME", sandbox.path("home"));
        Ran::from(command.env("XDG_DATA_HOME", data)).exits(0)
    };
    bench("");
    assert_eq!(entries(&sandbox, "home/.local/share/convspec/registry.jsonl").len(), 1);
    bench(sandbox.path("data").to_str().unwrap());
    assert_eq!(entries(&sandbox, "data/convspec/registry.jsonl").len(), 1);
}

#[test]
fn a_registry_that_cannot_be_used_stops_the_run_before_it_starts() {
    let sandbox = Sandbox::new();
    sandbox.write(REGISTRY, "\nnot a registry");
    let tuned = format!("{CASE} algo=tuned");
    for (verb, spec) in [("bench", CASE), ("run", &tuned)] {
        let ran = convspec(&sandbox, verb, spec, "out", "[]");
        ran.exits(2).says("registry.jsonl:2: the registry is damaged");
        assert!(!sandbox.path("out").exists());
    }
    convspec(&sandbox, "run", CASE, "out", "[]").exits(0);
    assert_eq!(sandbox.read(REGISTRY), "\nnot a registry");

    let folder = sandbox.run(&["bench", "-e", CASE, "--device", "cpu", "--registry", "out"]);
    folder.says("it is not a plain file");
}

#[test]
fn an_engine_that_crashes_costs_the_others_no_time_and_no_win() {
    let sandbox = Sandbox::new();
    convspec(&sandbox, "bench", CASE, "out", r#"[{"fault": "abort", "algo": "direct"}]"#).exits(1);
    let checks = checks(&sandbox, "out");
    assert!(checks[0]["status"] == "crash" && checks[1]["timing"].is_object(), "{checks:?}");
    assert_eq!(entries(&sandbox, REGISTRY)[0]["winner"]["algo"], "im2col");
}

#[test]
fn each_legacy_algorithm_gets_its_own_call_time_beside_the_searchs() {
    let sandbox = Sandbox::new();
    convspec(&sandbox, "bench", CASE, "out", &format!("[{}]", slow("im2col"))).exits(0);
    let checks = checks(&sandbox, "out");
    assert_eq!(checks.len(), 2);
    for check in checks {
        let time = |field: &str| check["timing"][field].as_f64().unwrap();
        let planted_us = if check["algo"] == "im2col" { 50_000.0 } else { 0.0 };
        assert!(time("call_us") > planted_us && time("find_us") > 0.0, "{check}");
    }
}

#[test]
fn the_best_of_what_a_skip_leaves_is_no_winner() {
    let sandbox = Sandbox::new();
    convspec(&sandbox, "bench", CASE, "all", &format!("[{}]", slow("im2col"))).exits(0);
    let before = sandbox.read(REGISTRY);
    let spec = format!("{CASE} skip = \"slow\" when algo == direct");
    convspec(&sandbox, "bench", &spec, "rest", "[]").exits(0);
    assert!(checks(&sandbox, "rest").iter().any(|check| check["timing"].is_object()));
    assert_eq!(sandbox.read(REGISTRY), before);
}

#[test]
fn a_registry_that_cannot_grow_ends_the_bench_and_stays_whole() {
    let sandbox = Sandbox::new();
    // Bash counts in KiB, so there is room for the start of a line.
    let before = "\n".repeat(256 * 1024 - 30);
    sandbox.write(REGISTRY, &before);
    let script = format!(
        "ulimit -f 256; convspec bench -e '{CASE}' --device cpu --registry {REGISTRY} --out out"
    );
    Ran::from(&mut sandbox.shell("bash", &script)).exits(3).says("cannot write the registry");
    assert!(sandbox.read(REGISTRY) == before);
}
