//! Faults are told apart, and their file covers them and nothing else.

use crate::{
    CRASH, LARGE_BATCH, STRAY_WRITE, WIDE_PADDING, faults, hunt, plants, read_json, sandbox,
};

#[test]
fn faults_are_told_apart_and_their_file_hides_only_them() {
    let (sandbox, three) = (sandbox(), [WIDE_PADDING, LARGE_BATCH, STRAY_WRITE]);
    hunt(&sandbox, &three, "first", &["--seed", "1"], 400).exits(1);
    let mut found: Vec<_> = faults(&sandbox, "first")
        .iter()
        .map(|fault| ["condition", "example"].map(|key| fault[key].as_str().unwrap().to_owned()))
        .collect();
    found.sort();
    let expected = [
        [
            "batch >= 5 and type == f16",
            "dir=dgrad type=f16 layout=nchw input=5x1x1 filter=1x1x1 algo=direct",
        ],
        [
            "max(pad) >= 4",
            "dir=dgrad type=f32 layout=nchw input=1x1x1 filter=1x1x1 pad=4 algo=direct",
        ],
        [
            "max(stride) >= 3",
            "dir=fwd type=f32 layout=nchw input=1x1x1 filter=1x1x1 stride=3 algo=im2col",
        ],
    ];
    assert_eq!(found, expected);

    // The file is a spec, whose examples fail just while the faults are there.
    let examples = |out| ["run", "first/faults.conv", "--device", "cpu", "--out", out];
    sandbox.run_planted(&plants(&three), &examples("broken")).says("1 example still failing");
    assert!(sandbox.results("broken").iter().all(|case| case["status"] != "pass"));
    sandbox.run(&examples("mended")).exits(0);

    let known = ["--seed", "2", "--known", "first/faults.conv"];
    hunt(&sandbox, &three, "second", &known, 400).exits(0);
    let seen = faults(&sandbox, "second");
    assert_eq!(seen.len(), 3);
    assert!(seen.iter().all(|fault| fault["known"] == true && fault["checks"].as_u64() > Some(0)));

    let one_more = ("off_by_one", "direct", "dir == dgrad and filter[1] >= 6");
    hunt(&sandbox, &[&three[..], &[one_more]].concat(), "third", &known, 400).exits(1);
    let mut new = faults(&sandbox, "third");
    new.retain(|fault| fault["known"] == false);
    assert_eq!(new.len(), 1, "{new:?}");
    assert_eq!(new[0]["condition"], "filter[1] >= 6");
}

#[test]
fn one_mistake_in_two_algorithms_is_one_fault() {
    let sandbox = sandbox();
    let planted = [WIDE_PADDING, (WIDE_PADDING.0, "im2col", WIDE_PADDING.2)];
    hunt(&sandbox, &planted, "out", &["--seed", "1"], 400).exits(1);
    let found = faults(&sandbox, "out");
    assert_eq!(found.len(), 1, "{found:?}");
    assert_eq!(found[0]["algos"].as_array().unwrap().len(), 2);
    assert_eq!(found[0]["reach"], "default");
}

#[test]
fn a_crash_is_shrunk_and_then_costs_no_more_workers() {
    let sandbox = sandbox();
    hunt(&sandbox, &[CRASH], "first", &["--seed", "1"], 400).exits(1);
    let example = "dir=wgrad type=f32 layout=nchw input=1x6x1 filter=1x6x1 algo=im2col";
    assert_eq!(faults(&sandbox, "first")[0]["example"], example);

    hunt(&sandbox, &[CRASH], "second", &["--seed", "2", "--known", "first"], 400).exits(0);
    let devices = &read_json(&sandbox, "second/run.json")["devices"];
    assert_eq!([&devices[0]["restarts"], &devices[1]["restarts"]], [0, 0]);
}

#[test]
fn a_sound_library_gives_no_fault_and_an_empty_journal() {
    let sandbox = sandbox();
    hunt(&sandbox, &[], "out", &["--seed", "1"], 400).exits(0);
    assert!(faults(&sandbox, "out").is_empty());
    assert_eq!(sandbox.read("out/results.jsonl"), "");
}

#[test]
fn a_fault_of_one_activation_names_it() {
    let sandbox = sandbox();
    let space = "input = [1..3, 1..3, 3..5]  filter = [1..3, _, 1 | 3]  bias = true
        activation = none | relu | sigmoid | tanh";
    sandbox.write("space.conv", space);
    hunt(&sandbox, &[("off_by_one", "direct", "activation == tanh")], "out", &["--seed", "1"], 100)
        .exits(1);
    let found = faults(&sandbox, "out");
    assert_eq!(found.len(), 1, "{found:?}");
    assert_eq!(found[0]["condition"], "fused == true and activation == tanh");
}

#[test]
fn reads_of_the_workspace_are_not_joined_into_a_fault_without_a_condition() {
    let sandbox = sandbox();
    let space = "input = [1..3, 1..3, 3..5]  filter = [1..3, _, 1 | 3]  type = f32 | f16
        pad_end = 0 | 0 | 0 | 1";
    sandbox.write("space.conv", space);
    let planted = ["pad != pad_end", "type == f16"].map(|when| ("reads_workspace", "im2col", when));
    hunt(&sandbox, &planted, "out", &["--seed", "1"], 400).exits(1);
    let found = faults(&sandbox, "out");
    let mut conditions = Vec::from_iter(found.iter().map(|it| it["condition"].as_str().unwrap()));
    conditions.sort_unstable();
    assert_eq!(conditions, ["pad != pad_end", "type == f16"]);
}

#[test]
fn a_hang_is_shrunk() {
    let sandbox = sandbox();
    let space = "input = [1, 1..6, 2]  filter = [1, _, 1]  algo = direct  timeout = 300ms";
    sandbox.write("space.conv", space);
    hunt(&sandbox, &[("hang", "direct", "filter[1] >= 6")], "out", &["--seed", "1"], 400).exits(1);
    let found = faults(&sandbox, "out");
    assert_eq!(found[0]["statuses"][0], "timeout");
    assert!(found[0]["condition"].as_str().unwrap().starts_with("filter[1] >= 6"), "{found:?}");
}

#[test]
fn the_search_is_steered_by_the_kernels_that_the_cpu_names() {
    let sandbox = sandbox();
    hunt(&sandbox, &[], "out", &["--seed", "1"], 400).exits(0).says("kernels  36");
    assert!(sandbox.read("out/kernels.txt").contains("im2col_wgrad_f16_pointwise\n"));
}

#[test]
fn a_fault_of_the_smallest_cases_does_not_swallow_another() {
    let [small, large] = ["filter[1] == 1", "batch >= 5 and max(stride) >= 3"];
    for (plant, status) in [("off_by_one", "wrong"), ("abort", "crash")] {
        let sandbox = sandbox();
        let space = "input = [1..6, 1..8, 5..9]  filter = [1..3, _, 1..3]  stride = 1..3";
        sandbox.write("space.conv", space);
        let known = format!(
            "fault old {{ summary = \"It fails.\"  fwd = direct  status = {status}  cudnn = none
             reach = autotune  condition = {small}  input = 1x1x1  filter = 1x1x1 }}"
        );
        sandbox.write("known.conv", known);
        let planted = [small, large].map(|when| (plant, "direct", when));
        for (out, more, expected) in [
            ("told", &["--known", "known.conv"][..], &[large][..]),
            ("untold", &[], &[large, small]),
        ] {
            hunt(&sandbox, &planted, out, &[&["--seed", "1"], more].concat(), 300).exits(1);
            let new = faults(&sandbox, out).into_iter().filter(|it| it["known"] == false);
            let mut found =
                Vec::from_iter(new.map(|it| it["condition"].as_str().unwrap().to_owned()));
            found.sort();
            assert_eq!(found, expected, "{plant}, {out}");
        }
    }
}
