//! The arguments of `run` and `devices`, good and bad.

use std::fs;

use convspec::outcome::Phase;

use crate::{
    common::Ran,
    support::{command, convspec, records, run_record, sandbox},
};

#[test]
fn bad_arguments_get_their_cause_and_leave_nothing_behind() {
    let sandbox = sandbox(1);
    sandbox.write("bad.conv", "strid = 2");
    for (words, code, cause) in [
        ("--frobnicate", 2, "--frobnicate"),
        ("--device tpu", 2, "gpu, gpu:0,2, cpu, cpu:N or auto"),
        ("--device cpu:0", 2, "from 1 to 256 workers"),
        ("--shard 4/4", 2, "the last is 3/4"),
        ("--shard 1", 2, "as in 0/8"),
        ("--timeout 0", 2, "above zero"),
        ("--max-time soon", 2, "90m"),
        ("--memory-limit 120%", 2, "at most 100%"),
        ("--passes some", 2, "exact, real and extreme"),
        ("--gtest_output=json:x", 2, "only xml"),
        ("--device cpu --cuda_device=0", 2, "cannot be used with"),
        ("--device cpu bad.conv", 2, "stride"),
        ("--device cpu --baseline missing.txt", 2, "missing.txt"),
        ("--device cpu --failed-in missing", 2, "missing"),
        ("--device cpu --memory-limit 1000TiB", 3, "is more than the"),
        ("--device cpu --memory-limit -1000TiB", 3, "leaves nothing"),
        ("--device cpu --gtest_output=xml:s.conv/x.xml", 3, "cannot write JUnit"),
        ("--device cpu --set algo=tuned --registry bad.conv", 2, "bad.conv"),
        ("--device cpu --out s.conv/r", 3, "cannot write s.conv/r"),
    ] {
        let ran = convspec(&sandbox, "", &format!("run s.conv {words}")).exits(code).says(cause);
        assert_eq!(ran.stdout, "", "{words}");
        assert!(!sandbox.path("reports").exists(), "{words}");
    }
    convspec(&sandbox, "", "worker").exits(2).says("only a run can start a worker");
    let mut nested = command(&sandbox, "", "run s.conv --device cpu");
    Ran::from(nested.env("CONVSPEC_WORKER", "1")).exits(3).says("was started as a worker");
    convspec(&sandbox, "nonsense", "run s.conv --device cpu").exits(3).says("CONVSPEC_PLANT");
}

#[test]
fn without_a_gpu_only_auto_takes_the_cpu() {
    let sandbox = sandbox(1);
    let hidden = |words| Ran::from(command(&sandbox, "", words).env("CUDA_VISIBLE_DEVICES", ""));
    hidden("run s.conv").exits(3).says("error: ");
    hidden("run s.conv --cuda_device=0").exits(3);
    assert!(!sandbox.path("reports").exists());
    assert!(hidden("devices").exits(3).stdout.starts_with("cpu "));
    hidden("run s.conv --device auto").exits(0).says("running on the CPU, which is not cuDNN");
}

#[test]
fn each_run_gets_a_new_folder_and_latest_points_to_it() {
    let sandbox = sandbox(1);
    let latest = || {
        convspec(&sandbox, "", "run s.conv --device cpu").exits(0);
        fs::canonicalize(sandbox.path("reports/latest")).unwrap()
    };
    let (first, second) = (latest(), latest());
    assert_ne!(first, second);
    assert!(first.join("junit.xml").exists() && second.join("junit.xml").exists());
}

#[test]
fn failed_in_runs_only_what_failed() {
    let sandbox = sandbox(5);
    convspec(&sandbox, r#"{"fault": "refuses", "seed": 4}"#, "run s.conv --device cpu --out old")
        .exits(1);
    convspec(&sandbox, "", "run s.conv --device cpu --out r --failed-in old").exits(0);
    assert_eq!(records(&sandbox, "r").iter().map(|record| record.entry).collect::<Vec<_>>(), [3]);
    convspec(&sandbox, "", "run s.conv --device cpu --failed-in r")
        .exits(4)
        .says("nothing failed in r");
    convspec(&sandbox, "", "run s.conv --filter seed=1 --device cpu --failed-in old")
        .exits(2)
        .says("none of the cases");
}

#[test]
fn the_flags_of_nvidia_libs_test_work() {
    let sandbox = sandbox(1);
    let test = |label| {
        format!(
            "convolution_test {{ reference {{ label: '{label}' fwd_algo: CONVOLUTION_FWD_ALGO_DIRECT
               input {{ dimension: [1, 1, 4, 4] data_type: DATA_FLOAT format: TENSOR_NCHW }}
               filter {{ dimension: [1, 1, 3, 3] data_type: DATA_FLOAT format: TENSOR_NCHW }}
               convolution {{ compute_mode: DATA_FLOAT }} }} }}\n"
        )
    };
    sandbox.write("tests.textproto", ["A_FWD", "DISABLED_FWD", "B"].map(test).concat());
    for (out, filter, labels) in [
        ("a", "*FWD*-DISABLED_*", &["tests.A_FWD"][..]),
        ("b", "FromFile/ConvolutionTest.CompareResults/B:A_???", &["tests.A_FWD", "tests.B"]),
        ("c", "-*FWD", &["tests.B"]),
    ] {
        let flags = format!(
            "--gtest_filter={filter} --gtest_output=xml:{out}.xml --device_memory_limit_mb=64"
        );
        convspec(
            &sandbox,
            "",
            &format!("run --proto_path=tests.textproto --device cpu --out {out} {flags}"),
        )
        .exits(0);
        let mut classes: Vec<_> = records(&sandbox, out)
            .into_iter()
            .map(|record| record.class.replace(".reference", ""))
            .collect();
        classes.sort();
        assert_eq!(classes, labels);
        assert_eq!(sandbox.read(&format!("{out}.xml")).matches("<testcase ").count(), labels.len());
        assert_eq!(run_record(&sandbox, out).devices[0].memory_limit.0, 64 << 20);
    }
    convspec(&sandbox, "", "run s.conv --device cpu --out d --device_memory_limit_mb -100")
        .exits(0);
    let device = &run_record(&sandbox, "d").devices[0];
    assert_eq!(device.memory_limit.0 >> 20, (device.info.free_memory.0 >> 20) - 100);
}

#[test]
fn timings_say_where_the_time_went() {
    let sandbox = sandbox(1);
    let slow = r#"{"fault": "hang", "algo": "direct", "seconds": 0.1}"#;
    let ran = convspec(&sandbox, slow, "run s.conv --device cpu:2 --out r --timings").exits(0);
    let run = run_record(&sandbox, "r");
    for phase in [Phase::Library, Phase::Idle] {
        let seconds = run.timings.0[&phase];
        assert!(seconds >= 0.05, "{:?}", run.timings);
        let row = ran.stdout.lines().find(|line| line.trim_start().starts_with(&phase.to_string()));
        assert!(row.unwrap().contains(&format!("{seconds:.3} s")), "{}", ran.stdout);
    }
    assert!(run.timings.0[&Phase::StartUp] > 0.0);
}

#[test]
fn a_floor_run_passes_nothing() {
    let sandbox = sandbox(2);
    convspec(&sandbox, "", "run s.conv --device cpu --out r --floor").exits(4);
    let checks: Vec<_> =
        records(&sandbox, "r").into_iter().flat_map(|record| record.checks).collect();
    assert_eq!(checks.len(), 4);
    assert!(run_record(&sandbox, "r").timings.0[&Phase::Library] > 0.0);
    assert!(checks.iter().all(|check| !check.status.ran()));
}
