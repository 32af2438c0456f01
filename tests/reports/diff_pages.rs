//! The faults that `convspec diff` lists, and the folder of its `--out`.

use crate::{
    diff_gaps::{compare, on},
    fixture::{Run, name},
    picks::{add, run_of},
};

const CAUSAL: &str =
    "dir=dgrad type=bf16 layout=nchw input=8x128x784 filter=8x128x7 pad=24 dilation=4";
const POINTWISE: &str = "dir=fwd type=f16 layout=nchw input=1x1x1x3 filter=2x1x1x1";

/// Both have the catalogue's `wide_padding`. The old one has its `pointwise`, and the new one a
/// fault that is not written down.
fn upgrade() -> [Run; 2] {
    [("9.14.0", "wrong", "pass"), ("9.19.0", "pass", "crash")].map(|(cudnn, pointwise, other)| {
        let mut run = on(cudnn, Run::of(&[]));
        add(&mut run, "wavenet.causal", CAUSAL, "engine(76):wrong@a engine(3):pass@b");
        let checks = format!("engine(1):pass@a engine(71):{pointwise}@listed");
        add(&mut run, "resnet.<i>squeeze", POINTWISE, &checks);
        let checks = format!("engine(1):pass@a engine(9):{other}@listed");
        add(&mut run, "resnet.<i>stem", &name(1), &checks);
        run
    })
}

fn assert_in_order(text: &str, parts: &[&str]) {
    parts.iter().fold(text, |rest, part| {
        rest.split_once(part).unwrap_or_else(|| panic!("no {part:?} in its place in\n{text}")).1
    });
}

#[test]
fn the_decision_comes_first_and_new_faults_lead_the_list() {
    let [old, new] = upgrade();
    let (sandbox, ran) = compare(&old, &new);
    let order = ["NEW fwd engine(9)", "IN BOTH wide_padding", "GONE pointwise", "FAILED"];
    assert_in_order(&ran.exits(1).stdout, &order);
    for file in ["d/report.html", "d/summary.md"] {
        let text = sandbox.read(file).replace('\\', "");
        let decision = [
            "Regression, and a default pick fails",
            "wide_padding (in both) hits the default pick of PyTorch, in 1 case of wavenet.causal",
            "It can pick an engine that fails: fwd engine(9)",
            "fwd engine(9)",
            "pointwise",
            "Not compared",
        ];
        let advice = [
            "CUDNN_ERRATA_JSON_FILE=/",
            "cudnn.benchmark = False",
            "Stay on cuDNN 9.14.0",
            "TORCH_CUDNN_USE_HEURISTIC_MODE_B=1",
            "Staying on cuDNN 9.14.0 does not avoid it",
            "Move to cuDNN 9.19.0",
            "Files and suites",
        ];
        assert_in_order(&text, &[&decision[..], &advice].concat());
        assert!(!sandbox.read(file).contains(".<i>"), "{file}");
    }
    assert_in_order(&sandbox.read("d/errata.json"), &["ConvFwd_eng9", "ConvBwdData_eng76"]);
}

#[test]
fn a_fault_of_both_versions_on_a_default_pick_makes_the_page_red() {
    // The catalogue does not know 9.99, but the same engine fails the same case.
    for cudnn in ["9.19.0", "9.99.0"] {
        let [old, _] = upgrade();
        let [new, _] = upgrade();
        let (sandbox, ran) = compare(&old, &on(cudnn, new));
        ran.exits(1)
            .says("IN BOTH wide_padding")
            .says("FAILED a default pick fails; no regression");
        let title = r#"<h1 class="bad">Failed, as a default pick fails"#;
        assert!(sandbox.read("d/junit.xml").contains(r#"<failure type="default_pick""#));
        assert!(sandbox.read("d/report.html").contains(title));
    }
}

#[test]
fn it_says_whose_default_is_hit_and_offers_only_a_heuristic_that_passes() {
    let right = run_of(&["engine(1):pass@a engine(2):pass@b"]);
    let ran = compare(&right, &right).1.exits(0);
    ran.says("those of PyTorch, XLA, ONNX Runtime pass in the 1 case");
    let ran = compare(&right, &run_of(&["engine(1):pass@a engine(2):wrong@b"])).1.exits(1);
    ran.says("the default pick of XLA, ONNX Runtime, in").says("cudnn_conv_algo_search");
    let ran = compare(&right, &run_of(&["engine(1):wrong@a engine(2):wrong@b"])).1.exits(1);
    let text = ran.says("cudnn.enabled = False").stdout;
    assert!(!text.contains("MODE_B") && !text.contains("algo_search"), "{text}");
}

#[test]
fn known_faults_are_no_regression() {
    let [mut old, mut new] = [Run::of(&[]), on("9.19.0", Run::of(&[]))];
    add(&mut old, "net.causal", CAUSAL, "engine(76):pass@a");
    add(&mut new, "net.causal", CAUSAL, "engine(76):wrong@a");
    let (sandbox, ran) = compare(&old, &new);
    ran.exits(1).says("NEW wide_padding");
    let ran = sandbox.run(&["diff", "run", "new", "--known", "catalogue"]);
    ran.exits(0).says("by a fault of --known").says("hits the default pick").says("PASSED");
    sandbox.run(&["diff", "run", "new", "--known", "absent.conv"]).exits(2).says("absent.conv");
}

#[test]
fn its_folder_loses_nothing_but_an_earlier_comparison() {
    let run = Run::of(&["gemm:pass"]);
    let (sandbox, ran) = compare(&run, &run);
    ran.exits(0);
    sandbox.write("d/junit-001.xml", "mine");
    sandbox.run(&["diff", "run", "new", "--out", "d"]).exits(0);
    assert_eq!(sandbox.read("d/junit-001.xml"), "mine");

    for name in ["report.html", "summary.md", "junit.xml", "errata.json"] {
        let (out, file) = (format!("has-{name}"), format!("has-{name}/{name}"));
        sandbox.write(&file, "mine");
        sandbox.run(&["diff", "run", "new", "--out", &out]).exits(2).says(&file);
        assert_eq!(sandbox.read(&file), "mine");
        assert_eq!(sandbox.path(&out).read_dir().unwrap().count(), 1);
    }
    sandbox.run(&["report", "run", "--out", "reported"]).exits(0);
    sandbox.run(&["diff", "run", "new", "--out", "reported"]).exits(2);
}
