//! benchdnn's files.

use crate::{
    common::Sandbox,
    support::{BENCHDNN, cases, error, places, sizes, warnings},
};

#[test]
fn options_last_and_names_are_kept() {
    assert_eq!(
        cases(BENCHDNN),
        [
            "dir=fwd type=bf16 layout=nchw input=3x4x9x9 filter=6x2x3x3 pad=1 groups=2",
            "dir=wgrad type=bf16 layout=nchw input=3x4x9x9 filter=6x2x3x3 pad=1 groups=2",
            "dir=fwd type=bf16 layout=nhwc input=5x2x11 filter=2x2x3 stride=2 dilation=2",
            "dir=wgrad type=bf16 layout=nhwc input=5x2x11 filter=2x2x3 stride=2 dilation=2",
        ]
    );
    assert_eq!(places(BENCHDNN), ["net:a*2:3", "ic2oc2_iw11kw3sw2dw1:5"]);
    assert!(warnings(BENCHDNN).is_empty());
}

#[test]
fn missing_axes_make_squares_and_cubes() {
    assert_eq!(sizes("ic1oc2id4kd2"), "input=2x1x4x4x4 filter=2x1x2x2x2");
    assert_eq!(sizes("ic1oc2ih4kh2iw6kw3sw2"), "input=2x1x4x6 filter=2x1x2x3 stride=1x2");
    assert_eq!(sizes("ic1oc2\\\n  ih4kh2"), "input=2x1x4x4 filter=2x1x2x2");
}

#[test]
fn a_list_goes_on_after_a_backslash_that_stands_alone() {
    let expected = cases("--dir=FWD_D --dt=f32,f16,bf16 ic1oc2ih4kh2");
    assert_eq!(expected.len(), 3);
    assert_eq!(
        cases("--dir=FWD_D \\\n--dt=f32, \\\n  f16, \\\n  bf16 \\\n ic1oc2ih4kh2"),
        expected
    );
}

#[test]
fn padding_is_even_wherever_that_gives_the_output() {
    let padded = |problem: &str| sizes(&format!("mb1ic1oc1{problem}"));
    assert_eq!(padded("iw8ow4kw3sw2pw1"), "input=1x1x8 filter=1x1x3 stride=2 pad=1");
    assert_eq!(padded("iw8ow4kw3sw2"), "input=1x1x8 filter=1x1x3 stride=2 pad_end=1");
    assert_eq!(padded("iw8ow4kw1sw2"), "input=1x1x8 filter=1x1x1 stride=2");
    assert_eq!(padded("iw9ow3kw3sw3pw2"), "input=1x1x9 filter=1x1x3 stride=3 pad=2 pad_end=0");
    assert_eq!(padded("iw8ow2kw3pw0"), "input=1x1x8 filter=1x1x3 pad_end=-4");
}

#[test]
fn negative_padding_is_never_silent() {
    assert_eq!(
        warnings("--dir=FWD_D ic1oc1iw8ow2kw3pw0\nic1oc1iw8ow2kw1sw4"),
        [
            "in:1: this needs negative padding, which is kept and which cuDNN declines",
            "in:2: a negative padding becomes 0, which gives the same output size",
        ]
    );
}

#[test]
fn lists_multiply_until_a_reset() {
    let text =
        "--dir=BWD_D --mb=0,7 --dt=f16,s8:s8:f32 --dtag=abx,axb ic1oc1iw4kw1 --reset ic1oc1iw4kw1";
    let cases = cases(text);
    assert_eq!(cases.len(), 9);
    assert_eq!(cases[7], "dir=dgrad type=i8 layout=nhwc input=7x1x4 filter=1x1x1 output.type=f32");
    assert_eq!(cases[8], "dir=fwd type=f32 layout=nchw input=2x1x4 filter=1x1x1 bias=true");
}

#[test]
fn each_loss_is_counted_at_its_cause() {
    let text = "ic1oc1iw4kw1\n--attr-post-ops=abs --stag=aBx16b\nic1oc1iw5kw1 ic1oc1iw6kw1\n\
                --attr-post-ops= --stag= --dt=u8:s8:u8,f32 ic1oc1iw7kw1\n--ip ic4oc4";
    assert_eq!(
        warnings(text),
        [
            "in:2: the post-op `abs` is dropped (2 problems)",
            "in:2: the layout `aBx16b` is taken as `any` (2 problems)",
            "in:4: left out: a spec has no type for `u8`",
            "in:5: left out: `--ip` is not a convolution",
        ]
    );
}

#[test]
fn damage_gets_its_line_and_cause() {
    assert_eq!(
        error(
            "ic1oc1ih4kh1\nic1oc1ih4\nic1oc1ih4kh1zz3\ng2ic3oc2ih4kh1\nic1oc1ih2kh5\nic1oc1ihkh1"
        ),
        "in:2: this problem needs `kh` of at least 1\n\
         error: in:3: `ic1oc1ih4kh1zz3` has no known key at `zz3`\n\
         error: in:4: 2 groups do not divide 3 input channels\n\
         error: in:5: the filter spans 5 on spatial axis 0, more than the padded input's 2\n\
         error: in:6: `ih` has no number in `ic1oc1ihkh1`"
    );
}

#[test]
fn batches_are_found_beside_their_file_and_share_its_options() {
    let sandbox = Sandbox::new();
    sandbox.write("in/harness", "--dir=BWD_D\n--batch=sets/all\nic1oc1iw9kw1n\"last\"");
    sandbox.write("in/sets/all", "--batch=shapes --mb=3");
    sandbox.write("in/sets/shapes", "ic1oc1iw4kw1n\"first\"");
    assert_eq!(
        sandbox.run(&["list", "in/harness"]).exits(0).stdout,
        "harness.all.first\tdir=dgrad type=f32 layout=nchw input=2x1x4 filter=1x1x1\n\
         harness.last\tdir=dgrad type=f32 layout=nchw input=3x1x9 filter=1x1x1\n"
    );
    sandbox.write("in/sets/shapes", "\nic1oc1");
    sandbox.run(&["import", "in/harness"]).exits(2).says("in/sets/shapes:2: this problem needs");
}

#[test]
fn cycles_missing_batches_and_explosions_are_refused() {
    let sandbox = Sandbox::new();
    sandbox.write("a", "--batch=b");
    sandbox.write("b", "\n--batch=./a");
    sandbox.run(&["import", "a"]).exits(2).says("b:2: `--batch=./a` makes a cycle");
    sandbox.write("b", "--batch=gone");
    sandbox.run(&["import", "a"]).exits(2).says("b:1: `--batch=gone` names no file");

    for level in 0..40 {
        sandbox.write(&format!("f{level}"), format!("--batch=f{} ", level + 1).repeat(2));
    }
    sandbox.write("f40", "--reset");
    sandbox.run(&["import", "f0"]).exits(2).says("past the limit of 10000 batches");

    let batches: Vec<_> = (1..=64).map(|batch| batch.to_string()).collect();
    let types: Vec<_> = (1..=64).map(|bits| format!("q{bits}")).collect();
    let (batches, types) = (batches.join(","), types.join(","));
    let text = format!("--mb={batches} --dt={types} {}", "ic1oc1iw1kw1 ".repeat(50));
    assert_eq!(error(&text), "in:1: this is past the limit of 200000 tests for a file");
}
