//! `convspec selftest`, through real workers on the CPU.

#[path = "../common/mod.rs"]
mod common;

use common::{Ran, Sandbox};

const QUICK: [&str; 4] = ["selftest", "--quick", "--device", "cpu:2"];

/// The figures of the table's row that starts with `label`: flagged and run, for convspec and for
/// the customary test.
#[track_caller]
fn row(ran: &Ran, label: &str) -> [(u64, u64); 2] {
    let line = ran.stdout.lines().find(|line| line.starts_with(label)).expect(label);
    let shares = line.split_whitespace().filter_map(|word| word.split_once('/'));
    let shares: Vec<_> = shares.map(|(a, b)| (a.parse().unwrap(), b.parse().unwrap())).collect();
    shares.try_into().expect(line)
}

#[test]
fn every_fault_is_caught_and_no_alarm_is_false() {
    let ran = Sandbox::new().run(&QUICK).exits(0).says("selftest passed");
    let faults = "off_by_one drop_last_tap drop_last_row drop_last_channel drop_last_batch \
        flipped_filter unwritten_tail beta_ignored write_before_result write_after_result \
        write_before_workspace write_after_workspace reads_workspace changes_operand \
        bias_from_wrong_channel residual_dropped residual_after_activation \
        last_tile_not_activated write_after_bias half_precision one_run_in_ten illegal_access hang";
    for fault in faults.split_whitespace() {
        let [(caught, planted), (_, tried)] = row(&ran, fault);
        assert!(planted > 0 && caught == planted && tried == planted, "{fault}\n{}", ran.stdout);
    }
    let [(alarms, sound), _] = row(&ran, "alarms without a fault");
    assert!(alarms == 0 && sound > 50, "{}", ran.stdout);

    // The customary test looks only at the result, and cannot miss a crash.
    assert_eq!(row(&ran, "write_after_result")[1].0, 0);
    assert_eq!(row(&ran, "illegal_access")[1], (1, 1));
    assert!(row(&ran, "drop_last_batch")[1].0 > 0);
}

/// A plant from the environment takes the place of the selftest's: here a harmless one in
/// `direct`, and one that strikes the sound cases too in `im2col`.
#[test]
fn escapes_and_alarms_fail_it_and_can_be_run_again() {
    let plants = r#"[{"fault": "hang", "seconds": 0, "algo": "direct"}, {"fault": "refuses"}]"#;
    let sandbox = Sandbox::new();
    let ran = (sandbox.run_planted(plants, &QUICK).exits(1))
        .says("selftest FAILED")
        .says("off_by_one in direct was judged `pass`")
        .says("off_by_one in im2col was judged `rejected`")
        .says("no fault in im2col was judged `rejected`");
    assert_eq!(row(&ran, "all faults caught")[0].0, 0);
    let [(alarms, sound), _] = row(&ran, "alarms without a fault");
    assert_eq!(2 * alarms, sound);

    let line = ran.stdout.lines().find(|line| line.contains("convspec run")).unwrap();
    let words = shlex::split(line).unwrap();
    let plant = words[0].strip_prefix("CONVSPEC_PLANT=").unwrap();
    let arguments: Vec<_> = words[2..].iter().map(String::as_str).collect();
    sandbox.run_planted(plant, &arguments).exits(1);
    let checks = &sandbox.results("reports/latest")[0]["checks"];
    assert_eq!((checks.as_array().unwrap().len(), &checks[0]["status"]), (1, &"wrong".into()));
}

#[test]
fn a_selftest_in_which_nothing_ran_fails() {
    let ran = Sandbox::new().run(&[&QUICK[..], &["--memory-limit", "1KiB"]].concat());
    ran.exits(1).says("rows in which nothing ran: 27");
}
