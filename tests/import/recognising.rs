//! Telling formats from specs, and surviving any text.

use convspec::{
    compiler,
    import::{self, Format},
};
use proptest::{
    prelude::any,
    sample::{Index, select},
    test_runner::{Config, RngSeed, TestRunner},
};

use crate::support::{SAMPLES, cases_of, imported, places};

#[test]
fn each_sample_is_recognised() {
    use Format::*;
    let formats = [Textproto, Benchdnn, MiOpen, PyTorch, CudnnLog, CudnnLog, Hlo, Frontend];
    assert_eq!(SAMPLES.map(import::recognise), formats.map(Some));
}

#[test]
fn a_spec_is_never_claimed() {
    let spec = "test a { input = 1x1x4 filter = 1x1x1 }";
    for sample in SAMPLES {
        let commented: String = sample.lines().map(|line| format!("# {line}\n")).collect();
        let broken = format!("{spec}\n{sample}");
        for text in [format!("{commented}{spec}"), commented, imported(sample).spec, broken] {
            assert_eq!(import::recognise(&text), None, "{text}");
        }
    }
    for text in [
        "",
        "skip = \"./MIOpenDriver conv -n 1 and ic3oc4ih5kh1\"",
        "use \"base.conv\"\ntest mb1ic3oc4 { batch = 1 }",
        "use \"base.conv\"\nsuite ConvolutionParams\n{ }",
        "let conv = 3 let n = 1 let c =\nconv -n",
    ] {
        assert_eq!(import::recognise(text), None, "{text}");
    }
}

#[test]
fn both_forms_of_the_spec_hold_the_same_cases() {
    for imported in SAMPLES.map(imported) {
        assert_eq!(cases_of(&imported.spec), cases_of(&imported.aligned));
        assert_eq!(compiler::format(&imported.spec).unwrap(), imported.spec);
    }
}

#[test]
fn any_label_is_only_a_name() {
    let text = "ic1oc1iw1kw1n\"test\" ic1oc1iw1kw1n\"a\"}#\\\u{9b}\" ic1oc1iw1kw1n\"test\"";
    assert_eq!(places(&text.replace('#', "")).len(), 3);
    let spec = imported(text).spec;
    assert!(!spec.contains('\u{9b}') && spec.contains("test \"test\""), "{spec}");
}

#[test]
fn edited_samples_give_an_error_or_a_spec_that_compiles() {
    let pieces = vec![
        "",
        "0",
        "-",
        "-1",
        "4611686018427387903",
        "2147483647",
        "99999999999999999999",
        "{",
        "}",
        "\"",
        "\\",
        "#",
        "\n",
        " ",
        "é",
        "=",
        ",",
        "nan",
        "1e400",
    ];
    let edits = proptest::collection::vec((any::<Index>(), 0..4usize, select(pieces)), 1..3);
    let config = Config {
        cases: 600,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    };
    let result = TestRunner::new(config).run(&(select(&SAMPLES[..]), edits), |(sample, edits)| {
        let mut text: Vec<char> = sample.chars().collect();
        for (at, removed, piece) in edits {
            let at = at.index(text.len());
            text.splice(at..(at + removed).min(text.len()), piece.chars());
        }
        if let Ok(imported) = import::convert("in", &String::from_iter(text)) {
            assert!(cases_of(&imported.spec).len() >= imported.tests);
        }
        Ok(())
    });
    result.unwrap();
}

#[test]
fn a_file_of_faults_is_a_spec() {
    assert_eq!(import::recognise("fault oc1_wrong {\n  summary = \"CONV_FPROP\"\n}"), None);
}
