//! How cases are run, and what is expected of them.

use std::time::Duration;

use convspec::{
    compiler::parse_case,
    conv::{Algo, Bytes, Condition, Expected, Facts, Real},
};

use crate::{SHAPES, graph};

#[test]
fn run_settings_are_no_axes() {
    let text = "algo = FFT | engine(12, k5 = -1, k2 = 4) | fft | tuned  workspace = 64 MiB
                tolerance = 1e-3  repeat = 2 * 2  timeout = 1m30s";
    let settings = parse_case(&format!("{SHAPES}  {text}")).unwrap().settings;
    let algo: Vec<_> = settings.algo.iter().map(ToString::to_string).collect();
    assert_eq!(algo, ["fft", "engine(12,k2=4,k5=-1)", "tuned"]);
    assert_eq!(settings.workspace, Some(Bytes::mib(64)));
    assert_eq!((settings.tolerance, settings.repeat), (Some(Real(1e-3)), 4));
    assert_eq!(settings.timeout, Some(Duration::from_secs(90)));
}

#[test]
fn when_keeps_only_what_the_run_must_answer() {
    let graph = graph(&format!(
        r#"{SHAPES}  expect = pass
        test t {{
          type = f16 | f32
          expect = fail("bad") when type == f16 and cudnn < 9.10 and 90 <= sm and algo == fft | engine(3)
          skip = "slow" when type == f32
        }}"#
    ));
    let [half, single] = &graph.entries[..] else { panic!("two cases") };
    let expected = |entry: &convspec::compiler::Entry| -> Vec<_> {
        entry.expect.iter().map(|expectation| expectation.expected.clone()).collect()
    };
    assert_eq!(expected(half), [Expected::Fail("bad".into()), Expected::Pass]);
    assert_eq!(expected(single), [Expected::Pass]);

    let holds = |cudnn: &str, sm, algo: &str| {
        let algo: Algo = algo.parse().unwrap();
        half.expect[0].when.holds(&Facts {
            cublaslt: None,
            cudnn: cudnn.parse().ok(),
            sm: Some(sm),
            algo: &algo,
            compiles: false,
        })
    };
    assert!(holds("9.9.1", 90, "fft") && holds("9.2", 100, "engine(3,k1=2)"));
    assert!(!holds("9.10", 90, "fft") && !holds("9.9", 89, "fft") && !holds("9.9", 90, "gemm"));

    let skips = |case: u32| &graph.cases[case as usize].settings.skip;
    assert!(skips(half.case.0).is_empty());
    assert_eq!(skips(single.case.0)[0].when, Condition::Fixed(true));
}

#[test]
fn a_preset_carries_run_settings_to_its_own_cases() {
    let graph =
        graph(&format!("{SHAPES}  preset a {{ pad = 1  repeat = 3 }}  preset b {{}}  with a | b"));
    let repeats: Vec<_> = graph.cases.iter().map(|node| node.settings.repeat).collect();
    assert_eq!(repeats, [3, 1]);
}
