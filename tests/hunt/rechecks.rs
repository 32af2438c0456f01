//! Known faults on a library that has changed, and on one that they do not name.

use serde_json::Value;

use crate::{
    Planted,
    common::{Ran, Sandbox},
    faults, hunt, plants, read_json, sandbox,
};

const AS_WRITTEN: Planted = ("off_by_one", "direct", "max(pad) >= 4");

/// A sandbox with one fault in `known.conv`.
fn knowing(keys: &str) -> Sandbox {
    let sandbox = sandbox();
    let block = format!(
        "let edge = 4
         fault padded {{ summary = \"It is wrong.\"  fwd = direct  status = wrong  reach = default
           condition = max(pad) >= edge  {keys}  input = 1x1x1  filter = 1x1x1  pad = 4 }}"
    );
    sandbox.write("known.conv", block);
    sandbox
}

fn recheck(sandbox: &Sandbox, planted: &[Planted]) -> (Ran, Value) {
    let args = ["hunt", "known.conv", "--device", "cpu", "--seed", "1", "--out", "out"];
    let ran = sandbox.run_planted(&plants(planted), &args);
    (ran, read_json(sandbox, "out/faults.json")["rechecks"][0].clone())
}

fn run(sandbox: &Sandbox, planted: Planted, pad: u32, known: &str) -> Ran {
    let case = format!("input = 2x2x3  filter = 2x2x1  pad = {pad}  algo = direct");
    sandbox.run_planted(
        &plants(&[planted]),
        &["run", "-e", &case, "--device", "cpu", "--known", known],
    )
}

#[test]
fn a_fault_of_another_library_labels_and_excuses_only_once_it_is_rechecked() {
    let sandbox = knowing("cudnn = 9.14..9.19  kernel = \"direct_fwd*\"");
    run(&sandbox, AS_WRITTEN, 9, "known.conv").exits(1).says("like: padded, seen up to 9.19");
    let (ran, outcome) = recheck(&sandbox, &[AS_WRITTEN]);
    ran.exits(0);
    assert_eq!(outcome["fate"], "still there");
    run(&sandbox, AS_WRITTEN, 9, "out").exits(0);
    let history = sandbox.read("out/faults.conv");
    assert!(history.contains("cudnn = 9.14..9.19 | none"), "{history}");
}

#[test]
fn an_edge_that_has_moved_is_narrowed() {
    let (sandbox, moved) = (knowing("cudnn = none"), ("off_by_one", "direct", "max(pad) >= 32"));
    let (ran, outcome) = recheck(&sandbox, &[moved]);
    ran.exits(0);
    assert_eq!([&outcome["fate"], &outcome["detail"]], ["narrowed", "to max(pad) >= 32"]);
    run(&sandbox, moved, 32, "out").exits(0);
    run(&sandbox, AS_WRITTEN, 31, "out").exits(1);
}

#[test]
fn a_fault_that_is_gone_stays_in_the_history_and_excuses_nothing() {
    let sandbox = knowing("cudnn = none");
    let (ran, outcome) = recheck(&sandbox, &[]);
    ran.exits(0);
    assert_eq!(outcome["fate"], "gone");
    assert!(sandbox.read("out/faults.conv").contains("gone = \"no cuDNN\""));
    run(&sandbox, AS_WRITTEN, 9, "out").exits(1);
}

#[test]
fn what_could_not_be_tried_is_not_gone() {
    let sandbox = knowing("cudnn = none  kernel = \"no_such*\"");
    let (ran, outcome) = recheck(&sandbox, &[]);
    ran.exits(4).says("no kernel that ran matches `no_such*`");
    assert_eq!(outcome["fate"], "not rechecked");

    let sandbox = knowing("cudnn = 9.19");
    sandbox.write("known.conv", sandbox.read("known.conv").replace("direct", "engine(7)"));
    recheck(&sandbox, &[]).0.exits(4).says("the CPU device has none of its engines");

    knowing("miopen = 3.1")
        .run(&["hunt", "known.conv", "--device", "cpu"])
        .exits(2)
        .says("cublaslt");
}

#[test]
fn a_hunt_starts_by_rechecking_and_lists_no_known_fault_as_new() {
    let sandbox = knowing("cudnn = 9.19");
    let planted = [("off_by_one", "direct", "dir == fwd and max(pad) >= 4")];
    hunt(&sandbox, &planted, "out", &["--seed", "1", "--known", "known.conv"], 300)
        .exits(0)
        .says("padded: still there");
    let listed = faults(&sandbox, "out");
    assert!(listed.len() == 1 && listed[0]["known"] == true, "{listed:?}");
}

#[test]
fn a_fault_excuses_only_its_own_kernels_and_what_was_tested() {
    run(&knowing("cudnn = none  kernel = \"direct_fwd*\""), AS_WRITTEN, 9, "known.conv").exits(0);
    run(&knowing("cudnn = none  kernel = \"direct_wgrad*\""), AS_WRITTEN, 9, "known.conv").exits(1);
    let untested = knowing("cudnn = none  tested = false");
    run(&untested, AS_WRITTEN, 9, "known.conv").exits(1);
    let example = [
        "run",
        "-e",
        "input=1x1x1 filter=1x1x1 pad=4 algo=direct",
        "--device",
        "cpu",
        "--known",
        "known.conv",
    ];
    untested.run_planted(&plants(&[AS_WRITTEN]), &example).exits(0);
}

#[test]
fn every_failure_of_a_run_names_its_kernels() {
    for plant in ["off_by_one", "abort"] {
        let sandbox = Sandbox::new();
        let args = [
            "run",
            "-e",
            "input=1x1x3 filter=1x1x2 algo=direct",
            "--device",
            "cpu",
            "--out",
            "out",
        ];
        sandbox.run_planted(&plants(&[(plant, "direct", "")]), &args).exits(1);
        let kernels = &read_json(&sandbox, "out/faults.json")["faults"][0]["kernels"];
        assert!(
            kernels[0].as_str().is_some_and(|it| it.starts_with("direct_fwd")),
            "{plant}: {kernels}"
        );
    }
}

#[test]
fn a_known_fault_that_reaches_further_is_news_and_keeps_its_condition() {
    let sandbox = knowing("cudnn = none");
    sandbox.write(
        "known.conv",
        sandbox.read("known.conv").replace("reach = default", "reach = direct"),
    );
    let planted = [("off_by_one", "direct", "dir == fwd and max(pad) >= 4")];
    hunt(&sandbox, &planted, "out", &["--seed", "1", "--known", "known.conv"], 300).exits(1);
    let found = &faults(&sandbox, "out")[0];
    assert!(found["name"].as_str().unwrap().starts_with("padded_in_"), "{found}");
    assert_eq!(found["condition"], "max(pad) >= 4");
    hunt(&sandbox, &planted, "next", &["--seed", "1", "--known", "out"], 100).exits(0);
}

#[test]
fn a_fault_is_not_gone_while_an_example_lacks_the_memory() {
    let sandbox = sandbox();
    let block = "fault long { summary = \"It is wrong.\"  fwd = im2col  kernel = \"im2col*\"
        status = wrong  cudnn = none  filter = 1x1x1  algo = im2col
        test small { input = 1x1x1 }  test large { input = 1x1x20000000 } }";
    sandbox.write("known.conv", block);
    let args = ["hunt", "known.conv", "--device", "cpu", "--memory-limit", "16MiB"];
    sandbox.run(&args).exits(4).says("long: not rechecked: an example does not fit");
}

#[test]
fn a_fault_keeps_its_example_although_another_has_the_same_kernels() {
    let sandbox = knowing("cudnn = none  kernel = \"direct_fwd*\"");
    let wide = "fault wide { summary = \"So is this.\"  fwd = im2col  kernel = \"*fwd*\"
        status = wrong  cudnn = none  reach = default  input = 1x1x1  filter = 1x1x1  algo = im2col }";
    sandbox.write("known.conv", sandbox.read("known.conv") + "\n" + wide);
    let (ran, _) = recheck(&sandbox, &[AS_WRITTEN, ("off_by_one", "im2col", "")]);
    ran.exits(0).says("padded: still there").says("wide: still there");
}
