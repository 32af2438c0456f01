//! Fused steps and transposed layers.

use convspec::{
    compiler::{Program, parse_case},
    conv::{Case, CaseDraft},
    fault::Faults,
};

use crate::{SHAPES, graph, messages, names};

const STEPS: &str =
    "scale=true residual=-0.5 residual.buffer=output bias=true activation=leaky_relu(0.25)";

fn case(line: &str) -> Case {
    parse_case(line).unwrap_or_else(|errors| panic!("{errors}")).case
}

#[test]
fn a_fused_case_survives_its_name_its_json_and_a_rebuilding() {
    let fused = case(&format!("{SHAPES} seed=3 {STEPS}"));
    let name = fused.to_string();
    assert!(name.ends_with(&format!("filter=6x4x3x3 {STEPS} seed=3")), "{name}");
    assert_eq!(case(&name), fused);
    assert_eq!(name.parse(), Ok(fused.clone()));
    let json = serde_json::to_string(&fused).unwrap();
    assert_eq!(serde_json::from_str::<Case>(&json).unwrap(), fused);
    let reseeded = convspec::conv::Case::new(CaseDraft { seed: 0, ..fused.draft() }).ok();
    assert_eq!(reseeded, Some(case(&format!("{SHAPES} {STEPS}"))));

    let plain = case(&format!("{SHAPES} bias=false residual=0 activation=none"));
    assert_eq!(plain, case(SHAPES));
    assert_eq!(serde_json::to_value(&plain).unwrap(), serde_json::to_value(plain.draft()).unwrap());
}

#[test]
fn the_new_tensors_count_in_the_bytes() {
    let bytes = |more| case(&format!("{SHAPES} {more}")).tensor_bytes().0;
    assert_eq!(bytes("bias=true scale=true residual=1") - bytes(""), 4 * (6 + 6 + 2 * 6 * 6 * 6));
    assert_eq!(bytes("residual=1 residual.buffer=output"), bytes(""));
    assert_eq!(bytes("type=i8 bias=true") - bytes("type=i8"), 4 * 6);
}

#[test]
fn the_new_words_can_name_a_let() {
    let lets = "let bias = 3  let scale = 2  let relu = 1  let fused = 4  let transposed = 5";
    let text = format!(
        "{lets}  input = [relu, fused, transposed]  filter = [bias, _, 1]  stride = scale
         where bias == 3 and fused == 4"
    );
    assert_eq!(names(&text), ["input=1x4x5 filter=3x4x1 stride=2"]);
}

#[test]
fn conditions_see_each_step() {
    let sweep = "input = 1x2x4  filter = 2x2x1  bias = false | true  residual = 0 | 2
        residual.buffer = own | input | output  activation = none | relu | leaky_relu(0.5 | 2)";
    let count = |condition| graph(&format!("{sweep} where {condition}")).cases.len();
    for (condition, cases) in [
        ("fused == false", 1),
        ("fused == true", 31),
        ("bias == true and scale == false", 16),
        ("residual > 1", 24),
        ("residual.buffer == input | output", 16),
        ("activation == leaky_relu", 16),
        ("activation == leaky_relu(2)", 8),
        ("activation != none | relu", 16),
    ] {
        assert_eq!(count(condition), cases, "{condition}");
    }
}

#[test]
fn a_fault_strikes_a_fused_case_only_if_its_condition_asks_about_fusion() {
    let strikes = |condition: &str| {
        let text = format!(
            "fault f {{ summary = \"s\"  fwd = direct  status = wrong  cudnn = none
                condition = {condition}  {SHAPES} }}"
        );
        let fault = Faults::read(&Program::inline(&text)).unwrap().0.remove(0);
        let engines =
            |more| fault.engines_for(&case(&format!("{SHAPES} {more}")), Default::default()).len();
        ["", "bias=true"].map(engines)
    };
    assert_eq!(strikes("batch == 2"), [1, 0]);
    assert_eq!(strikes("batch == 2 and fused == true"), [0, 1]);
    assert_eq!(strikes("scale == false"), [1, 1]);
}

#[test]
fn a_faults_engine_numbers_are_those_of_its_examples_kind_of_graph() {
    let graphs = ["", "bias=true activation=relu", "bias=true activation=gelu"];
    for example in graphs {
        let text = format!(
            "fault f {{ summary = \"s\"  fwd = engine(3)  status = wrong  cudnn = none
                condition = scale == false  {SHAPES} {example} }}"
        );
        let fault = Faults::read(&Program::inline(&text)).unwrap().0.remove(0);
        for graph in graphs {
            let engines =
                fault.engines_for(&case(&format!("{SHAPES} {graph}")), Default::default());
            assert_eq!(engines.len(), usize::from(graph == example), "{example}; {graph}");
        }
    }
}

#[test]
fn a_transposed_layer_is_the_ordinary_case() {
    for (layer, ordinary) in [
        (
            "input=1x512x128x128 filter=512x256x3x3 stride=2 pad=1 output_pad=1",
            "dir=dgrad input=1x256x256x256 filter=512x256x3x3 stride=2 pad=1",
        ),
        (
            "dir=dgrad input=8x8x808 filter=8x128x7 pad=24 dilation=4 output=8x128x784",
            "input=8x128x784 filter=8x128x7 pad=24 dilation=4",
        ),
        (
            "dir=wgrad input=2x6x2x3x4 filter=6x5x2x2x2 groups=3 stride=3 output_pad=0x1x2",
            "dir=wgrad input=2x15x5x9x13 filter=6x5x2x2x2 groups=3 stride=3",
        ),
        (
            "input=1x2x4 filter=2x3x1 input.offset=5 output.layout=nhwc bias=true",
            "dir=dgrad input=1x3x4 filter=2x3x1 output.offset=5 input.layout=nhwc bias=true",
        ),
    ] {
        assert_eq!(case(&format!("transposed=true {layer}")), case(ordinary));
    }
}

#[test]
fn conditions_see_a_transposed_layer_as_it_is_written() {
    let text = "transposed = true | false  input = [1, 2, 3..9]  filter = 2x2x2  stride = 2
        output_pad = 0 | 1  where dir == fwd and input[2] == 4 and output[2] >= 8
        where transposed == true and output_pad == 1";
    assert_eq!(names(text), ["dir=dgrad type=f32 layout=nchw input=1x2x9 filter=2x2x2 stride=2"]);
}

#[test]
fn what_cannot_be_fused_or_transposed_says_why() {
    let square = "input=1x4x8 filter=4x4x1";
    let layer = "transposed=true input=1x4x8";
    for (shapes, settings, cause) in [
        (SHAPES, "dir=wgrad bias=true", "a filter gradient cannot be fused"),
        (SHAPES, "beta=2 activation=relu", "`residual = 2  residual.buffer = output`"),
        (SHAPES, "residual=1 residual.buffer=input", "input is 2x4x8x8 and the result 2x6x6x6"),
        (square, "residual=1 residual.buffer=input output.type=f16", "type, layout and strides"),
        (SHAPES, "residual.buffer=output", "needs a residual"),
        (SHAPES, "bias=true probe=workspace", "a probe"),
        (SHAPES, "activation=leaky_relu(1e60)", "a slope must be a finite number"),
        (SHAPES, "activation=rleu", "`rleu` is not an activation"),
        (SHAPES, "bias=1", "expected `true` or `false`"),
        (SHAPES, "stride=input", "only `where` and `when` can see `input`"),
        (SHAPES, "stride=2 output_pad=1", "add `transposed = true`"),
        (layer, "filter=4x2x3 stride=2 output_pad=2", "less than the stride, which is 2"),
        (layer, "filter=2x4x3", "starts with its input channels"),
        (layer, "filter=[4, _, 3]", "its output channels in each group"),
        (layer, "filter=4x2x3 pad=5", "no output on spatial axis 0"),
        (layer, "filter=4x2x3 groups=3", "3 groups do not divide 4 input channels"),
        ("input=2x64x8x8x8 filter=64x32x2x2x2", "dir=dgrad stride=2", "`transposed = true`"),
    ] {
        let messages = messages(&format!("{shapes} {settings}"));
        assert!(messages.len() == 1 && messages[0].contains(cause), "{settings}: {messages:?}");
    }
}
