//! `fault` blocks: what they match, and what is refused.

use convspec::{
    compiler::{Program, parse_case},
    fault::{Fault, Faults, Stack},
    journal::Journal,
    oracle::Status,
    outcome::{Cause, Reach},
};

use crate::{SHAPES, common::Sandbox, messages, names};

const BLOCK: &str = "\
fault wide {
  summary = \"Wrong with wide padding.\"
  dgrad = algo_1 | engine(73, k2=1)
  status = wrong | out_of_bounds
  cudnn = 9.14..9.19
  sm = 90
  condition = max(pad) >= 16 and type != f64

  dir = dgrad
  input = 2x1x1
  filter = 1x1x1
  pad = 16
}
";
const STRUCK: &str = "dir=dgrad type=f16 input=3x4x8x8 filter=4x4x3x3 pad=0x17 seed=5";

fn read(text: &str) -> Result<Vec<Fault>, String> {
    Faults::read(&Program::inline(text)).map(|it| it.0).map_err(|errors| errors.to_string())
}

#[track_caller]
fn fault(text: &str) -> Fault {
    read(text).unwrap().remove(0)
}

/// Whether the fault may strike the case on this cuDNN, where "none" is the CPU device.
fn strikes(fault: &Fault, case: &str, cudnn: &str, sm: u32) -> bool {
    !fault
        .engines_for(
            &parse_case(case).unwrap().case,
            Stack { cudnn: cudnn.parse().ok(), sm: Some(sm), cublaslt: None },
        )
        .is_empty()
}

#[test]
fn a_fault_strikes_only_its_direction_condition_versions_and_gpus() {
    let wide = fault(BLOCK);
    for (cudnn, expected) in
        [("9.13.9", false), ("9.14.0", true), ("9.19.7", true), ("9.20.0", false), ("none", false)]
    {
        assert_eq!(strikes(&wide, STRUCK, cudnn, 90), expected, "{cudnn}");
    }
    assert!(!strikes(&wide, STRUCK, "9.19.0", 80));
    for (from, to) in [("dgrad", "fwd"), ("0x17", "15"), ("f16", "f64"), ("seed=5", "bias=true")] {
        assert!(!strikes(&wide, &STRUCK.replace(from, to), "9.19.0", 90), "{to}");
    }
    let fused = fault(&BLOCK.replace("type != f64", "bias == true"));
    assert!(strikes(&fused, &format!("{STRUCK} bias=true"), "9.19.0", 90));
    let on_cpu = fault(&BLOCK.replace("9.14..9.19", "none").replace("sm = 90", ""));
    assert!(strikes(&on_cpu, STRUCK, "none", 0) && !strikes(&on_cpu, STRUCK, "9.19.0", 0));
}

#[test]
fn an_engine_stands_for_the_settings_that_have_its_knobs() {
    let sandbox = Sandbox::new();
    sandbox.run(&["run", "-e", SHAPES, "--device", "cpu", "--out", "run"]).exits(0);
    let cpu = Journal::open(&sandbox.path("run")).unwrap().run.devices.remove(0).info;
    let faults = Faults(read(&BLOCK.replace("9.14..9.19", "none").replace("sm = 90", "")).unwrap());
    let case = parse_case(STRUCK).unwrap().case;
    let wrong = |algo: &str| convspec::Check::new(algo.parse().unwrap(), Status::Wrong);
    let covers = |algo| faults.explain(&case, &wrong(algo), &cpu).is_some();
    assert!(covers("algo_1") && covers("engine(73,k2=1)") && covers("engine(73,k0=4,k2=1)"));
    assert!(!covers("algo_0") && !covers("engine(73,k2=2)") && !covers("engine(73)"));

    let planning = BLOCK.replace("9.14..9.19", "none").replace("sm = 90", "");
    let planning = Faults(read(&planning.replace("algo_1", "graph")).unwrap());
    assert!(planning.explain(&case, &wrong("engine(5)"), &cpu).is_none());
}

#[test]
fn statuses_and_causes_narrow_a_fault_and_its_reach_is_the_narrowest_by_default() {
    let wide = fault(BLOCK);
    assert!(wide.shows_as(Status::Wrong, None) && !wide.shows_as(Status::Crash, None));
    assert_eq!(wide.reach, Reach::Direct);
    let reads = fault(&BLOCK.replace("sm = 90", "cause = stray_read  reach = autotune"));
    let shows = |cause| reads.shows_as(Status::OutOfBounds, cause);
    assert!(shows(Some(Cause::StrayRead)) && !shows(Some(Cause::StrayWrite)) && !shows(None));
    assert_eq!(reads.reach, Reach::Autotune);
}

#[test]
fn a_fault_that_would_be_too_wide_or_cannot_match_is_refused() {
    for (from, to, cause) in [
        ("dgrad = algo_1 | engine(73, k2=1)", "", "fault `wide` has no engine"),
        ("status = wrong | out_of_bounds", "", "has no `status`"),
        ("cudnn = 9.14..9.19", "", "has no version of cuDNN"),
        ("summary = \"Wrong with wide padding.\"", "", "has no `summary`"),
        ("algo_1", "all", "one algorithm, or `engine(N)`"),
        ("algo_1", "heuristic", "one algorithm, or `engine(N)`"),
        ("out_of_bounds", "pass", "one of crash"),
        ("sm = 90", "reach = everyone", "one of default, autotune, direct"),
        ("max(pad)", "max(paddle)", "paddle"),
        ("9.14..9.19", "9.19..9.14", "this range is empty"),
        ("sm = 90", "sm = 100..90", "this range is empty"),
        ("max(pad)", "transposed == true and max(pad)", "written as `transposed`"),
        ("input = 2x1x1", "", "input"),
    ] {
        let errors = messages(&BLOCK.replace(from, to));
        assert!(matches!(&errors[..], [one] if one.contains(cause)), "{to}: {errors:?}");
    }
}

#[test]
fn a_file_that_is_cut_anywhere_is_refused() {
    assert!(read("").unwrap().is_empty() && read("# None yet.\n").unwrap().is_empty());
    for end in 1..BLOCK.trim_end().len() {
        assert!(read(&BLOCK[..end]).is_err(), "{}", &BLOCK[..end]);
    }
    let stray = read(&format!("{BLOCK}test t {{ {SHAPES} }}")).unwrap_err();
    assert!(stray.contains("is in no `fault` block"), "{stray}");
}

#[test]
fn the_words_of_a_fault_are_still_names() {
    let spec = "preset fault { pad = 1 }\nlet status = 2\nlet condition = 3\n\
                test summary { with fault  stride = status  seed = condition }";
    let expected = "input=2x4x8x8 filter=6x4x3x3 stride=2 pad=1 seed=3";
    assert_eq!(names(&format!("{SHAPES}\n{spec}")), [expected]);
    assert_eq!(names(&format!("let fault = 2\ntest fault {{ {SHAPES}  seed = fault }}")).len(), 1);
}

#[test]
fn a_file_of_faults_is_a_spec_of_its_examples() {
    let name = "dir=dgrad type=f32 layout=nchw input=2x1x1 filter=1x1x1 pad=16";
    assert_eq!(names(BLOCK), [name]);
    assert!(fault(BLOCK).has_example(&name.parse().unwrap()));
}

#[test]
fn fmt_tidies_a_file_as_people_save_it_and_keeps_its_meaning() {
    let untidy = BLOCK.replace(" = ", "=").replace("\n  ", "\n\t").replace('\n', "\r\n");
    let (before, after) = (fault(&format!("\u{feff}{untidy}")), fault(BLOCK));
    assert_eq!(before.to_string(), after.to_string());
    let sandbox = Sandbox::new();
    sandbox.write("known.conv", untidy);
    sandbox.run(&["fmt", "known.conv"]).exits(0);
    assert_eq!(sandbox.read("known.conv").replace('\r', ""), BLOCK);
}

#[test]
fn the_findings_are_the_catalogue() {
    let findings = include_str!("../../docs/findings.md");
    let sections = Vec::from_iter(findings.split("\n## "));
    for fault in &Faults::catalogue().0 {
        let text = fault.to_string();
        let value = |key: &str| text.lines().find_map(|line| line.trim().strip_prefix(key));
        let seen = value("cudnn = ")
            .map_or_else(|| format!("cuBLASLt {}", value("cublaslt = ").unwrap()), str::to_owned);
        let row = format!("| `{}` | {} | {seen} |", fault.name, fault.summary());
        let section = sections.iter().position(|it| it.contains(&row));
        // PyTorch's own picks come before the other default picks.
        assert_eq!(section.map(|at| at.saturating_sub(2)), Some(fault.reach as usize), "{row}");
    }
    assert_eq!(findings.matches("\n| `").count(), Faults::catalogue().0.len());
}

#[test]
fn odd_positions_counts_the_middle_axis_of_a_volume() {
    let fault = Faults::catalogue().0.iter().find(|fault| fault.name == "odd_positions").unwrap();
    for (case, is_struck) in [
        ("input=1x4x3x3x3 filter=2x4x1x1x1", true),
        ("input=1x4x3x2x3 filter=2x4x1x1x1", false),
        ("input=1x4x1x1x1 filter=2x4x1x1x1", true),
        ("input=1x4x1x2x1 filter=2x4x1x1x1", false),
    ] {
        assert_eq!(strikes(fault, case, "9.14.0", 90), is_struck, "{case}");
    }
}

#[test]
fn two_blocks_with_one_text_are_two_faults() {
    let block = BLOCK.replace(">= 16", "== n");
    let both =
        read(&format!("suite a {{ let n = 16\n{block} }} suite b {{ let n = 17\n{block} }}"));
    let struck = Vec::from_iter(both.unwrap().iter().map(|it| strikes(it, STRUCK, "9.19.0", 90)));
    assert_eq!(struck, [false, true]);
}

#[test]
fn a_comment_is_no_part_of_a_condition() {
    let commented = fault(&BLOCK.replace(">= 16 and", ">= 16  # why\n and"));
    assert!(commented.to_string().contains("condition = max(pad) >= 16 and type != f64\n"));
}

#[test]
fn none_is_a_cudnn_and_no_gpu() {
    assert!(read(&BLOCK.replace("9.14..9.19", "none")).is_ok());
    assert!(read(&BLOCK.replace("sm = 90", "sm = none")).is_err());
}
