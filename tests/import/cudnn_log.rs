//! cuDNN's API log. `legacy.log` is as cuDNN 9.19 wrote it; the others keep the fields that matter.

use std::io::Read;

use convspec::import::{self, CudnnLog, Opened};

use crate::support::{FUSED_LOG, LEGACY_LOG, PLAIN_LOG, cases, error, imported, warnings};

pub const PLAIN: &str = "dir=dgrad type=f32 layout=nchw input=3x6x9x7 filter=4x3x3x2 stride=2x1 \
                         pad=0x1 pad_end=1x0 groups=2 algo=heuristic|engine(22,k2=2,k14=3)";
pub const FUSED: &str = "dir=fwd type=f16 layout=nhwc input=2x8x5x6 filter=8x8x1x1 residual=0.5 \
                         bias=true activation=relu algo=heuristic|engine(32,k22=1)";

#[test]
fn executions_are_read_with_their_engines_and_the_library() {
    let warning = "W! CuDNN (v91902 56) function cudnnBackendExecute() called:
w!     Info: Traceback contains 1 message(s)
w!         Warning: CUDNN_STATUS_NOT_SUPPORTED; Reason: xDesc: a type that differs
w! Process=7; Thread=7.";
    let log = [PLAIN_LOG, warning, FUSED_LOG].concat();
    assert_eq!(cases(&log), [PLAIN, FUSED]);
    assert!(warnings(&log).is_empty());
    assert!(imported(&log).spec.contains("cuDNN 9.19.2 on Some GPU"));
}

#[test]
fn repeats_become_one_test_with_every_engine() {
    let elsewhere = PLAIN_LOG.replace("0x1000", "0x7100").replace("val=22;", "val=4;");
    let internal = PLAIN_LOG.replace("Execute", "ExecuteInternal");
    let log = [PLAIN_LOG, &elsewhere, &internal, PLAIN_LOG].concat();
    assert_eq!(cases(&log), [PLAIN.replace("heuristic", "heuristic|engine(4,k2=2,k14=3)")]);
    assert!(imported(&log).spec.contains("# Executed 3 times."));
}

#[test]
fn addresses_and_strides_are_kept_where_they_matter() {
    let edits = [
        (PLAIN_LOG, "0x3000", "0x3008", "output.offset=2"),
        (PLAIN_LOG, "[378,63,7,1]", "[400,63,7,1]", "input.strides=400x63x7x1"),
        (PLAIN_LOG, "[18,6,2,1]", "[18,1,6,3]", "filter.layout=nhwc"),
        (FUSED_LOG, "0x4000", "0x3000", "residual.buffer=output"),
        (FUSED_LOG, "0x4000", "0x1000", "residual.buffer=input"),
        (FUSED_LOG, "3.40282e+38", "6", "activation=relu6"),
        (FUSED_LOG, "Slope: type=double; val=0", "Slope: type=double; val=0.2", "leaky_relu(0.2)"),
        (FUSED_LOG, "RELU_FWD", "SWISH_FWD", "activation=silu"),
        (FUSED_LOG, "val=0.5", "val=0", "filter=8x8x1x1 bias=true"),
    ];
    for (log, old, new, expected) in edits {
        let [case] = cases(&log.replace(old, new)).try_into().unwrap();
        assert!(case.contains(expected), "{case}");
    }
}

#[test]
fn the_legacy_api_counts_vectors_and_a_last_query_is_taken_too() {
    let sizes = "type=i8 layout=vect4 input=2x8x5x5 filter=12x8x3x3";
    let forward = format!("dir=fwd {sizes} algo=heuristic|implicit_precomp_gemm");
    assert_eq!(cases(LEGACY_LOG), [forward, format!("dir=dgrad {sizes}")]);
}

#[test]
fn a_log_without_an_execution_gives_what_was_finalised_last() {
    let log = [FUSED_LOG, PLAIN_LOG].concat().replace("Execute", "Finalize");
    assert_eq!(cases(&log), [PLAIN]);
    assert!(warnings(&log)[0].contains("no execution"));
    assert_eq!(cases(&[&log, FUSED_LOG].concat()), [FUSED]);
}

#[test]
fn other_loggers_prefixes_and_lost_indentation_change_nothing() {
    let log = [PLAIN_LOG, FUSED_LOG].concat();
    let each = |wrap: &dyn Fn(usize, &str) -> String| -> String {
        log.lines().enumerate().map(|(number, line)| wrap(number, line) + "\n").collect()
    };
    for text in [
        each(&|number, line| format!("[rank0] 12:00:{number}: {line}")),
        each(&|_, line| line.replace("I!", "┌ Debug:").replace("i!", "│")),
        each(&|_, line| serde_json::json!({ "log": format!("{line}\n") }).to_string()),
        each(&|_, line| line.split_whitespace().collect::<Vec<_>>().join(" ")),
        each(&|_, line| format!("{line}\nstep 3: loss 0.5")),
    ] {
        assert_eq!(cases(&text), [PLAIN, FUSED], "{text}");
    }
}

#[test]
fn a_cut_anywhere_gives_what_came_before_and_never_another_case() {
    let whole = FUSED_LOG.find("Workspace: location=").unwrap();
    for end in (FUSED_LOG.find("handle").unwrap()..whole).step_by(41) {
        let cut = [PLAIN_LOG, &FUSED_LOG[..end]].concat();
        assert_eq!(cases(&cut), [PLAIN], "{cut}");
        assert!(warnings(&cut)[0].ends_with("the log is cut off in this record"));
    }
    let first = &FUSED_LOG[..FUSED_LOG.find("CUDNN_KNOB").unwrap()];
    assert_eq!(cases(first), [FUSED.split(" algo").next().unwrap()]);
    assert!(error(&FUSED_LOG[..FUSED_LOG.find("pwDesc").unwrap()]).contains("cut short"));
}

#[test]
fn what_a_spec_cannot_state_is_counted() {
    let attention = PLAIN_LOG.replace("CONVOLUTION_BACKWARD_DATA", "SDPA_FWD");
    let norm = PLAIN_LOG.replace("BackendExecute", "BatchNormalizationForwardTrainingEx");
    let fp8 = FUSED_LOG.replace("HALF", "FP8_E4M3");
    let logarithm = FUSED_LOG.replace("RELU_FWD", "LOG");
    let log = [PLAIN_LOG, &attention, &norm, &norm, &fp8, &logarithm].concat();
    let warnings = warnings(&log);
    let causes: Vec<_> = warnings.iter().map(|it| it.split_once("left out: ").unwrap().1).collect();
    assert_eq!(
        causes,
        [
            "attention is not a convolution",
            "normalisation is not a convolution (2 problems)",
            "a spec has no type for `CUDNN_DATA_FP8_E4M3`",
            "a spec cannot fuse this `LOG` with a convolution",
        ]
    );
}

#[test]
fn knobs_that_were_never_set_are_left_out() {
    let log = PLAIN_LOG.replace("STAGES: type=int; val=3;", "STAGES: type=int; val=-1;");
    assert!(cases(&log)[0].ends_with("|engine(22,k2=2,k14=-1)"));
    let log = log.replace("TILE_SIZE: type=int; val=2;", "TILE_SIZE: type=int; val=-1;");
    assert!(cases(&log)[0].ends_with("|engine(22)"));
}

#[test]
fn an_unknown_knob_is_not_guessed() {
    let log = PLAIN_LOG.replace("STAGES", "NEW");
    assert!(cases(&log)[0].ends_with("|engine(22)") && warnings(&log)[0].contains("TYPE_NEW"));
}

#[test]
fn records_that_two_processes_wrote_into_each_other_are_left_out() {
    let record = &PLAIN_LOG[..PLAIN_LOG.rfind("\nI!").unwrap()];
    let other = record.replace("[3,", "[5,").replace("val=22;", "val=9;");
    let middle = record.find("engine_id").unwrap();
    let ((start, end), (other_start, other_end)) =
        (record.split_at(middle), other.split_at(middle));
    let mixed = [start, other_start, end, start, other_end, end, FUSED_LOG].concat();
    let mut log = CudnnLog::default();
    log.follow(mixed.as_bytes()).unwrap();
    let recorded = log.recorded("", &[].into(), Vec::new(), false);
    assert_eq!(crate::record::executed(&recorded.spec.unwrap()), [FUSED]);
    assert!(
        recorded.is_partial && recorded.remarks[1].ends_with("their records are mixed (3 calls)")
    );
}

#[test]
fn a_long_log_is_streamed_in_any_encoding() {
    let chatter =
        "step 1: all is well, and this line is long enough to pad a file\n".repeat(20_000);
    let text = format!("\u{feff}{chatter}{}", PLAIN_LOG.repeat(400)).replace('\n', "\r\n");
    let utf16: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [text.as_bytes(), &utf16] {
        let Opened::Log(log) = import::open("in", bytes).unwrap() else { panic!("not streamed") };
        let log = log.unwrap();
        assert!(log.spec.contains("Executed 400 times") && log.warnings.is_empty());
        assert_eq!(log.aligned.lines().count(), 20_002);
    }
    let commented: String = PLAIN_LOG.lines().map(|line| format!("# {line}\n")).collect();
    let spec = commented.repeat(400);
    let opened = import::open("in", spec.as_bytes().chain(&b"input = 1x1x1"[..])).unwrap();
    assert!(matches!(opened, Opened::Text(_)));
}

#[test]
fn text_from_a_log_stays_text() {
    let log = PLAIN_LOG.replace("Some GPU", "x\u{b}\u{85}\u{2028} test t { input = 1x1x1 }");
    assert_eq!(cases(&log), [PLAIN]);
}
