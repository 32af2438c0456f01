//! XLA's modules and messages.

use crate::support::{HLO, cases, error, places, warnings};

const SIZES: &str = "type=f16 layout=nhwc input=2x4x6x7 filter=8x4x3x2 stride=2x1 pad=1x0 \
                     dilation=1x2";
const LINE: &str = "(f32[2,3,9,5]{1,3,2,0}, u8[0]{0}) custom-call(f32[2,4,7,5]{1,3,2,0}, \
    f32[3,1,3,4]{2,1,0,3} %w), window={size=3x1 rhs_reversal=1x1}, dim_labels=bf01_01io->bf01, \
    custom_call_target=\"__cudnn$convBackwardInput\"";
const CASE: &str = "dir=dgrad type=f32 layout=nhwc input=2x3x9x5 filter=4x3x3x1 mode=conv";

#[test]
fn a_module_gives_its_operands_shapes_engines_and_fused_steps() {
    let fused = "alpha=2 residual=0.5 bias=true activation=relu";
    let fused = format!("dir=fwd {SIZES} {fused} algo=heuristic|engine(7,k2=4,k13=1)");
    assert_eq!(cases(HLO), [fused, format!("dir=wgrad {SIZES}")]);
    assert_eq!(places(HLO), ["fwd_1:8", "wgrad_1:9"]);
    assert!(warnings(HLO).is_empty());
}

#[test]
fn the_layout_is_in_the_braces_and_repeats_are_one_test() {
    assert_eq!(cases(LINE), [CASE]);
    let slow = format!("E1 Trying algorithm eng3{{k2=1,k0=5}} for conv {LINE} is taking a while\n");
    let log = format!("{slow}{slow}{LINE} for eng0{{}} vs eng9{{k1=2}}\n");
    let engines = "algo=heuristic|engine(0)|engine(3,k0=5,k2=1)|engine(9,k1=2)";
    for text in [log.clone(), serde_json::json!({ "message": log }).to_string()] {
        assert_eq!(cases(&text), [format!("{CASE} {engines}")]);
    }
}

#[test]
fn an_older_config_is_a_string_with_numbers() {
    let start = HLO.find("backend_config=").unwrap();
    let config = r#"backend_config="{\"activation_mode\":\"8\",\"leakyrelu_alpha\":0.1}""#;
    let case = &cases(&format!("{}{config}", &HLO[..start]))[0];
    assert!(case.ends_with("dilation=1x2 bias=true activation=leaky_relu(0.1)"), "{case}");
    assert!(error(&HLO[..start + 40]).contains("lacks a whole `backend_config`"));
}

#[test]
fn a_line_without_its_operands_shapes_is_never_guessed() {
    let lone = HLO.lines().nth(8).unwrap();
    assert!(error(lone).contains("in:1: left out: this instruction lacks its operands' shapes"));
    assert!(warnings(&format!("{HLO}{lone}"))[0].starts_with("in:12: left out"));
    let bare = LINE.replace("f32[2,4,7,5]{1,3,2,0}", "%dy");
    assert!(warnings(&format!("{bare}\nOriginal error: {LINE}")).is_empty());
}

#[test]
fn what_a_spec_cannot_state_gets_its_cause() {
    for (old, new, cause) in [
        ("f32", "f8e4m3fn", "no type for `f8e4m3fn`"),
        ("{2,1,0,3}", "{3,2,1,0}", "no layout for this filter"),
        ("{2,1,0,3}", "", "no layout in braces"),
        ("reversal=1x1", "reversal=1x0", "all of a filter's axes or none"),
        ("[2,4,7,5]", "[2,4,8,5]", "output is 2x4x8x5, but the other sizes give 2x4x7x5"),
        ("convBackwardInput", "fmhaSoftmax", "attention is not a convolution"),
        (" custom_call", "\ncustom_call", "broken over several lines"),
    ] {
        let error = error(&LINE.replace(old, new));
        assert!(error.contains(cause), "{error}");
    }
    let early = "HloModule f\n%c = f32[1,1,1] convolution(%x, %w), dim_labels=bf0_oi0->bf0";
    assert!(error(early).contains("after compiling for a GPU"));
}

#[test]
fn vectors_are_channels() {
    let line = "(s8[2,3,5,4]{3,2,1,0}, u8[0]{0}) custom-call(s8[2,2,5,4]{3,2,1,0}, \
        s8[12,2,1,4]{3,2,1,0}), window={size=1}, dim_labels=bf0?_oi0?->bf0?, \
        custom_call_target=\"__cudnn$convForward\"";
    assert_eq!(cases(line), ["dir=fwd type=i8 layout=vect4 input=2x8x5 filter=12x8x1"]);
}

#[test]
fn a_negative_padding_is_warned_of() {
    let line = LINE.replace("2,4,7,5", "2,4,6,5").replace("size=3x1", "size=3x1 pad=0_-1x0_0");
    assert!(warnings(&line).concat().contains("negative"), "{:?}", warnings(&line));
}

#[test]
fn a_module_that_is_cut_off_says_so_and_the_highest_precision_forbids_tf32() {
    let sandbox = crate::common::Sandbox::new();
    let module = include_str!("samples/module.hlo");
    sandbox.write("whole.hlo", module);
    sandbox.run(&["import", "whole.hlo"]).exits(0).says("0 left out");
    sandbox.write("cut.hlo", module.trim_end().trim_end_matches('}'));
    sandbox.run(&["import", "cut.hlo"]).exits(0).says("1 left out").says("gap = ");
    sandbox.run(&["run", "cut.hlo", "--device", "cpu"]).exits(4);

    let highest = module
        .replace("custom_call_target=", "operand_precision={highest,highest}, custom_call_target=");
    for (kind, is_strict) in [("f32[", true), ("f16[", false)] {
        sandbox.write(
            "a.hlo",
            highest.replace("bf16[", kind).replace("f16[", kind).replace("f32[", kind),
        );
        assert_eq!(
            sandbox.run(&["import", "a.hlo"]).exits(0).stdout.contains("math = fma"),
            is_strict
        );
    }
}
