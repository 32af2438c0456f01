//! Hunts' folders, `faults.json` and files of faults in format 1.

use serde_json::Value;

use crate::{
    common::Sandbox,
    support::{assert_holds, convspec, failures, planted, released},
};

const PLANTS: &str = r#"[
    {"fault": "off_by_one", "algo": "direct", "when": "dir == dgrad and max(pad) >= 4"},
    {"fault": "write_after_result", "algo": "im2col", "when": "dir == fwd and max(stride) >= 3"}]"#;

fn json(sandbox: &Sandbox, name: &str) -> Value {
    serde_json::from_str(&sandbox.read(name)).unwrap()
}

/// The name of each fault of a folder, and how many of its checks failed.
fn faults(sandbox: &Sandbox, folder: &str) -> Vec<(String, u64)> {
    let file = json(sandbox, &format!("{folder}/faults.json"));
    let entry = |it: &Value| (it["name"].as_str().unwrap().into(), it["checks"].as_u64().unwrap());
    file["faults"].as_array().unwrap().iter().map(entry).collect()
}

#[test]
fn a_hunt_and_a_merge_of_hunts_are_reported_as_they_were() {
    for folder in ["hunt", "merged"] {
        let (sandbox, file) = (released("06d4404"), format!("{folder}/faults.json"));
        let (listed, failed) = (json(&sandbox, &file), failures(&sandbox, folder));
        std::fs::remove_file(sandbox.path(&file)).unwrap();
        convspec(&sandbox, &format!("report {folder}")).exits(1).says("2 faults");
        assert_holds(&json(&sandbox, &file), &listed, &file);
        assert_eq!(failures(&sandbox, folder), failed);
    }
}

#[test]
fn a_hunt_goes_on_with_its_faults_and_their_counts() {
    let sandbox = released("06d4404");
    let before = faults(&sandbox, "hunt");
    planted(&sandbox, PLANTS, "resume hunt --cases 200").exits(1);
    let after = faults(&sandbox, "hunt");
    assert_eq!((before.len(), after.len()), (2, 2));
    assert!(before.iter().zip(&after).all(|(old, new)| old.0 == new.0 && old.1 < new.1));
    assert!(sandbox.read("hunt/faults.conv").contains("condition = max(pad) >= 4\n"));
}

#[test]
fn a_file_of_faults_excuses_its_faults_and_no_other() {
    let sandbox = released("06d4404");
    sandbox
        .write("few.conv", "dir = fwd | dgrad  input = 2x2x5  filter = 2x2x3  pad = 4  stride = 3");
    for known in ["hunt", "merged/faults.conv"] {
        let run = format!("run few.conv --device cpu --known {known}");
        planted(&sandbox, PLANTS, &run).exits(0).says("2 known to fail");
        planted(&sandbox, r#"[{"fault": "off_by_one", "algo": "direct"}]"#, &run).exits(1);
    }
}

#[test]
fn a_hunt_of_today_joins_the_merged_ones() {
    let sandbox = released("06d4404");
    let before = faults(&sandbox, "merged");
    let hunt = "hunt space.conv --device cpu --seed 3 --cases 200 --out today";
    planted(&sandbox, PLANTS, hunt).exits(1);
    convspec(&sandbox, "report today --out merged").exits(1);
    let after = faults(&sandbox, "merged");
    assert_eq!(after.len(), 2);
    assert!(before.iter().zip(&after).all(|(old, new)| old.0 == new.0 && old.1 < new.1));
}

#[test]
fn a_run_of_a_file_of_faults_still_has_its_cases() {
    convspec(&released("06d4404"), "resume examples").exits(0).says("known to fail");
}
