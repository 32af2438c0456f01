//! `check` says how long a run takes, and a run can leave out what takes longest.

use serde_json::Value;

use crate::{
    common::Sandbox,
    support::{convspec, run_record, sandbox},
};

fn sized(spec: &str, flags: &str) -> Value {
    let sandbox = Sandbox::new();
    sandbox.write("s.conv", format!("input = 1x8x9x9  filter = 8x8x3x3\n{spec}"));
    let ran = convspec(&sandbox, "", &format!("check s.conv --format json {flags}")).exits(0);
    ran.stdout.parse().unwrap()
}

fn seconds(spec: &str, flags: &str) -> f64 {
    sized(spec, flags)["seconds"].as_f64().unwrap()
}

#[test]
fn more_gpus_share_the_cases_but_not_one_case() {
    let gain = |spec| seconds(spec, "") / seconds(spec, "--gpus 8");
    let many = sized("seed = 1..10000", "");
    let shared = many["host_seconds"].as_f64().unwrap() / 12.0;
    let saved = many["seconds"].as_f64().unwrap() - seconds("seed = 1..10000", "--gpus 8");
    assert!((saved - shared * 7.0 / 8.0).abs() < 1e-9, "{saved} of {shared}");
    assert!((7.5..=8.0).contains(&gain("seed = 1..10000")));
    assert!((1.0..1.5).contains(&gain("algo = knobs")));
    convspec(&sandbox(1), "", "check s.conv --gpus 0").exits(2).says("--gpus");
    convspec(&sandbox(1), "", "check s.conv --gpus 8").exits(0).says(" on 8 H100s");
}

#[test]
fn compiling_counts_unless_it_is_left_out() {
    let without = seconds("seed = 1..1000", "--skip-compiled");
    assert!(seconds("seed = 1..1000", "") > 10.0 * without);
    assert_eq!(seconds(r#"seed = 1..1000  skip = "slow" when algo == compiled"#, ""), without);
    let legacy = "seed = 1..1000  algo = legacy";
    assert_eq!(seconds(legacy, ""), seconds(legacy, "--skip-compiled"));
}

#[test]
fn compiling_counts_only_for_cases_that_a_compiling_engine_takes() {
    let compiles = |settings: &str| {
        let spec = format!("seed = 1..100  {settings}");
        seconds(&spec, "") > seconds(&spec, "--skip-compiled")
    };
    for settings in ["stride = 2", "dir = dgrad", "dir = wgrad", "bias = true  activation = tanh"] {
        assert!(compiles(settings), "{settings}");
    }
    for settings in ["type = f64", "math = fma", "dir = dgrad  stride = 2", "bias = true"] {
        assert!(!compiles(settings), "{settings}");
    }
}

#[test]
fn each_test_has_its_line_and_a_shared_case_counts_once() {
    let spec = "test few { seed = 1..100 }  test many { seed = 1..300 }";
    let size = sized(spec, "");
    assert_eq!((&size["cases"], &size["distinct_cases"]), (&400.into(), &300.into()));
    assert_eq!(
        (&size["tests"][0]["class"], &size["tests"][0]["cases"]),
        (&"s.few".into(), &100.into())
    );
    assert_eq!(size["tests"][1]["seconds"], size["seconds"]);

    let sandbox = Sandbox::new();
    sandbox.write("s.conv", format!("input = 1x8x9x9  filter = 8x8x3x3  {spec}"));
    let text = convspec(&sandbox, "", "check s.conv").exits(0).stdout;
    let line = text.lines().find(|line| line.ends_with("s.many")).unwrap();
    assert!(line.contains("300 cases"), "{text}");
}

#[test]
fn skip_compiled_is_kept_and_its_shards_merge_only_with_their_like() {
    let sandbox = sandbox(4);
    let run = "run s.conv --device cpu";
    convspec(&sandbox, "", &format!("{run} --shard 0/2 --out a --skip-compiled")).exits(0);
    convspec(&sandbox, "", &format!("{run} --shard 1/2 --out b")).exits(0);
    convspec(&sandbox, "", "resume a").exits(0).says("compile at run time were left out");
    assert!(run_record(&sandbox, "a").skips_compiled);
    convspec(&sandbox, "", "report a b --out all").exits(2).says("only one has --skip-compiled");
}
