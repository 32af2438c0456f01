//! MIOpenDriver's command lines.

use crate::support::{MIOPEN, cases, error, places, sizes, warnings};

#[test]
fn short_and_long_flags_and_defaults_are_read() {
    let image = "type=f16 layout=nchw input=2x4x9x7 filter=6x2x3x1 stride=2x1 pad=1x0 groups=2";
    let volume = "type=f32 layout=nchw input=1x3x6x5x4 filter=2x3x2x3x3 stride=2x1x1 pad=1x0x0";
    assert_eq!(
        cases(MIOPEN),
        [format!("dir=fwd {image}"), format!("dir=wgrad {image}"), format!("dir=dgrad {volume}")]
    );
    assert_eq!(places(MIOPEN), ["line_2:2", "line_3:3"]);
    assert!(warnings(MIOPEN).is_empty());
    assert_eq!(cases("conv --conv_stride_d 0").len(), 3);
    assert_eq!(sizes("conv -F 1"), "input=100x3x32x32 filter=32x3x3x3");
}

#[test]
fn a_transposed_convolution_is_a_data_gradient() {
    let line = "conv -m trans -n 1 -c 4 -k 6 -g 2 -H 5 -W 5 -u 2 -v 2 -p 1 -q 1 -Y 1 -I NHWC -F";
    let rest = "type=f32 layout=nchw input=1x6x10x9 filter=4x3x3x3 stride=2 pad=1 groups=2 \
                output.layout=nhwc";
    assert_eq!(cases(&format!("{line} 1")), [format!("dir=dgrad {rest}")]);
    assert_eq!(cases(&format!("{line} 2")), [format!("dir=fwd {rest}")]);
}

#[test]
fn padding_modes_replace_the_padding() {
    let line = "conv -F 1 -n 1 -H 8 -W 9 -u 2 -v 2 -p 5 -q 5 -z";
    let start = "input=1x3x8x9 filter=32x3x3x3 stride=2";
    assert_eq!(sizes(&format!("{line} same")), format!("{start} pad=0x1 pad_end=1"));
    assert_eq!(sizes(&format!("{line} valid")), start);
}

#[test]
fn commands_are_found_in_scripts_and_logs() {
    let expected = "input=7x3x4x32x32 filter=32x3x3x3x3";
    for text in [
        "MIOpen(HIP): Command [LogCmdConvolution] ./bin/MIOpenDriver conv -F 1 -n 7 -_ 3 -! 4",
        "LEVEL=1 MIOpenDriver conv -F 1 \\\n  --batchsize=7 -_ 3 -\\! 4 2>&1 | tee log",
        "cd build && ./MIOpenDriver conv -F 1 -n 7 -_ 3 '-!' 4; echo done # conv -n 1",
    ] {
        assert_eq!(sizes(text), expected, "{text}");
    }
}

#[test]
fn what_is_lost_gets_a_warning() {
    assert_eq!(
        warnings("conv -r 1 --new 3\ngemmfp16 --a_w 3\nconvfp8 -n 1\nconv -I NCHWc\nconv -b 0"),
        [
            "in:1: `--pad_val` is dropped",
            "in:1: `--new` is not known and is dropped",
            "in:2: left out: `gemmfp16` is not a convolution",
            "in:3: left out: a spec has no type for `fp8`",
            "in:4: left out: a spec has no layout for `NCHWc`",
        ]
    );
    assert!(error("MIOpenDriver pool -n 1").starts_with("in holds no convolution"));
}

#[test]
fn damage_gets_its_line_and_cause() {
    assert_eq!(
        error("conv -n 1\nconv -n\nconv -n x\nconv -n -c 3\nconv -F 9\nconv -m deconv\nconv -u 0"),
        "in:2: `-n` has no value\n\
         error: in:3: `--batchsize` needs a whole number below 2^62, not `x`\n\
         error: in:4: `-n` has no value\n\
         error: in:5: `--forw` is 9, but takes 0 to 7\n\
         error: in:6: `--mode` is `deconv`, but takes conv or trans\n\
         error: in:7: a stride is 0, but must be at least 1"
    );
}

#[test]
fn a_repeated_line_is_one_test() {
    let text = "conv -n 2 -F 1\nconv -F 1 -n 2 -t 1\nconv -n 2 -F 2\nconv -n 2 -F 1";
    assert_eq!(crate::support::places(text), ["line_1:1", "line_3:3"]);
}
