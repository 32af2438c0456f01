//! `convspec report --errata`.

use serde_json::{Value, json};

use crate::{
    common::Ran,
    fixture::{Run, name},
    picks::{add, run_of},
};

fn errata(run: &Run) -> (Ran, Value) {
    let sandbox = run.sandbox();
    let ran = sandbox.run(&["report", "run", "--errata", "errata.json"]).exits(1);
    (ran, serde_json::from_str(&sandbox.read("errata.json")).unwrap())
}

fn rule_ids(file: &Value) -> Vec<&str> {
    let rules = file["rules"].as_array().unwrap();
    let ids = Vec::from_iter(rules.iter().map(|rule| rule["rule_id"].as_str().unwrap()));
    // PyTorch drops these two of its own when it is given a file.
    ids.strip_suffix(&["PyTorch_ConvFwd_eng23", "PyTorch_ConvBwdData_eng23"]).unwrap().to_vec()
}

#[test]
fn one_rule_blocks_an_engine_under_all_knobs_in_every_build_that_can_load_this_cudnn() {
    let cases =
        ["engine(7,k2=4):wrong@a engine(8):pass@b", "engine(7,k2=1):crash@listed engine(8):pass@a"];
    let (ran, file) = errata(&run_of(&cases));
    // A build with the headers of 9.12 loads 9.14 too; one with those of 9.15 does not.
    let rule = json!({"rule_id": "ConvFwd_eng7", "operation": "ConvFwd", "engine": 7,
        "cudnn_version_start": 90000, "cudnn_version_end": 91500});
    assert_eq!((&file["version"], &file["rules"][0], rule_ids(&file).len()), (&json!(1), &rule, 1));
    let ran = ran.says("PyTorch and XLA").says("CUDNN_ERRATA_JSON_FILE").says("ONNX Runtime does");
    let ran = ran.says("no field for the GPU or the type").says("cuDNN 9.14.0: make a new file");
    assert!(!ran.stderr.contains("leaves out") && !ran.stderr.contains("find none"), "{ran:?}");
}

#[test]
fn what_no_reader_can_reach_is_left_out_and_counted() {
    let mut run = run_of(&["engine(1,k3=1):wrong@direct fft:wrong engine(2):wrong@b"]);
    let wgrad = name(1).replace("fwd", "wgrad");
    add(&mut run, "net.uneven", &format!("{wgrad} pad=1 pad_end=2"), "engine(3):wrong@a");
    add(&mut run, "net.beta", &format!("{wgrad} beta=1"), "engine(4):wrong");
    add(&mut run, "net.flipped", &format!("{wgrad} mode=conv"), "engine(5):wrong@listed");
    let (ran, file) = errata(&run);
    assert_eq!(rule_ids(&file), ["ConvFwd_eng2", "ConvBwdFilter_eng5"]);
    let ran = ran.says("leaves out 4 failed checks: 1 not of a graph engine");
    ran.says("2 on cases that neither framework sends; 1 of engine settings that no heuristic");
}

#[test]
fn an_engine_whose_reach_was_not_recorded_is_blocked_with_a_note() {
    let (ran, file) = errata(&run_of(&["engine(1):wrong engine(2):wrong@a engine(3):pass"]));
    assert_eq!(rule_ids(&file), ["ConvFwd_eng1", "ConvFwd_eng2"]);
    ran.says("did not record whether a heuristic proposes ConvFwd engine(1). ");
}

#[test]
fn cases_that_would_be_left_without_an_engine_are_counted() {
    let cases = ["engine(1):wrong@a engine(2):pass@b", "engine(1):pass@a engine(9):pass@direct"];
    errata(&run_of(&cases)).0.says("In 1 case, every engine that passed is blocked too");
}

#[test]
fn a_fused_graph_has_its_own_engines() {
    let mut run = Run::of(&[]);
    for (steps, engine) in
        [("bias=true", 1), ("bias=true activation=relu", 2), ("bias=true activation=tanh", 3)]
    {
        let checks = format!("engine({engine}):wrong@a");
        add(&mut run, "net.fused", &format!("{} {steps}", name(1)), &checks);
    }
    assert_eq!(
        rule_ids(&errata(&run).1),
        ["ConvFwd_ADD_ADD_eng1", "ConvFwd_ADD_ADD_RELU_FWD_eng2"]
    );
}
