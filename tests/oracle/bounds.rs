//! The real pass: each row of the table of bounds, and the unit of error.

use convspec::{
    conv::Real,
    oracle::{Data, Dataset, Limits, NarrowingTest, Note, RealBound, SUMS_IN_TF32, Tally},
};

use crate::{assert_near, case};

const F64: f64 = 1.0 / (1u64 << 53) as f64;
const F32: f64 = 1.0 / (1 << 24) as f64;
const F16: f64 = 1.0 / 2048.0;
const BF16: f64 = 1.0 / 256.0;
/// 256, 144 and 100 products in a result.
const POINT: &str = "input=1x256x8x8 filter=4x256x1x1";
const THREE: &str = "input=1x16x8x8 filter=4x16x3x3";
const FIVE: &str = "input=1x4x8x8 filter=4x4x5x5";

fn bound(line: &str, notes: &[Note], tolerance: Option<f64>) -> RealBound {
    let case = case(line);
    RealBound::new(&case, &Dataset::new(&case, Data::REAL), notes, tolerance.map(Real))
}

fn sum(roundoff: f64, additions: f64) -> f64 {
    roundoff * (8.0 + 4.0 * additions.sqrt())
}

#[test]
fn a_bound_is_the_sum_of_the_rows_that_apply() {
    let (fft, winograd) = (&[Note::Fft][..], &[Note::Winograd][..]);
    // Summation and truncation in f32, of 256 and of 144 products.
    let (point, three) = ((72.0 + 64.0) * F32, (56.0 + 36.0) * F32);
    for (shape, settings, notes, expected) in [
        (POINT, "type=f64", &[][..], (72.0 + 64.0) * F64),
        (POINT, "math=fma", &[], (72.0 + 64.0) * F32),
        (POINT, "math=fma values=0..1", &[], (72.0 + 64.0) * F32 + (256.0 * F32).powi(2)),
        (POINT, "", &[], point + 12.0 * F16),
        (POINT, "", &SUMS_IN_TF32, point + 12.0 * F16 + sum(F16, 2.0)),
        (POINT, "", &SUMS_IN_TF32[1..], point + 12.0 * F16),
        (POINT, "math=fma", &SUMS_IN_TF32, (72.0 + 64.0) * F32),
        (POINT, "type=f16", &[], point + sum(F16, 2.0)),
        (POINT, "type=f16", fft, point + sum(F16, 2.0) + 64.0 * F16),
        (POINT, "type=f16 compute=f16 math=fma", &[], 72.0 * F16),
        (THREE, "math=fma", &[], (56.0 + 256.0) * F32),
        (THREE, "math=fma stride=2", &[], (56.0 + 64.0) * F32),
        (THREE, "math=fma", winograd, (56.0 + 256.0 + 16.0 * 12.0) * F32),
        (THREE, "", &[], three + (12.0 + 48.0) * F16),
        (THREE, "type=f16", &[], three + (20.0 + 48.0) * F16),
        (THREE, "type=bf16", &[], three + (20.0 + 16.0) * BF16),
        (FIVE, "math=fma", winograd, (48.0 + 256.0 + 10_000.0 * 10.0 + 200_000.0) * F32),
        ("input=4x2x16 filter=2x2x1", "dir=wgrad type=f16", &[], 56.0 * F32 + sum(F16, 4.0)),
    ] {
        println!("{shape} {settings} {notes:?}");
        assert_near(bound(&format!("{shape} {settings}"), notes, None).value, expected);
    }
}

/// The errors are those of cuDNN 9.19 on an H200, which was exact on integers.
#[test]
fn rounding_that_was_seen_in_right_engines_is_within_the_bound() {
    for (line, notes, error) in [
        ("input=6x2x33x33 filter=2x2x5x5 pad=4 math=fma", &[Note::Winograd][..], 5.11e-3),
        ("dir=wgrad input=24641x1x1 filter=3x1x1", &SUMS_IN_TF32, 6.44e-3),
        ("dir=wgrad input=65536x48x1 filter=36x16x1 groups=3", &SUMS_IN_TF32, 9.93e-3),
    ] {
        assert!(bound(line, notes, None).value > 3.0 * error, "{line}");
        assert!(bound(line, &[], None).value < error, "{line}");
    }
}

#[test]
fn a_bound_above_a_quarter_fails_nothing_unless_the_spec_gives_it() {
    // 2^-11 (8 + 4 sqrt n) is 0.25 at n = 126^2.
    let line = |n| format!("type=f16 compute=f16 math=fma input=1x{n}x4 filter=4x{n}x1");
    assert_eq!(bound(&line(126 * 126), &[], None).enforced(), 0.25);
    assert_eq!(bound(&line(126 * 126 + 1), &[], None).enforced(), f64::INFINITY);
    assert_eq!(bound(POINT, &[], Some(0.5)), RealBound { value: 0.5, conclusive: true });
}

#[test]
fn errors_are_in_units_of_the_results_scale() {
    // Uniform in -1..1, 144 squared products sum to 144 / 9. So the unit is 2 * hypot(4, 3) + 0.5.
    let case = case(&format!("{THREE} alpha=-2 beta=0.5"));
    let limits = Limits::new(&case, &Dataset::new(&case, Data::REAL), &[]);
    let tally = Tally { largest_error: 21.0, largest_reference: 3.0, ..Tally::default() };
    assert_near(limits.error(&tally), 2.0);
    assert_near(limits.allowance(&tally, 0.1), 1.05);
}

#[test]
fn narrowing_is_tested_only_where_it_is_a_fault_that_the_bound_would_hide() {
    let fma = case(&format!("{FIVE} math=fma"));
    assert!(NarrowingTest::new(&fma, None).is_some());
    assert!(NarrowingTest::new(&fma, Some(Real(0.1))).is_none());
    assert!(NarrowingTest::new(&case(FIVE), None).is_none());
    assert!(NarrowingTest::is_for(&fma, &[Note::Winograd]) && !NarrowingTest::is_for(&fma, &[]));

    let run = |sharp, digest| Tally { sharp, digest, ..Tally::default() };
    assert!(NarrowingTest::was_lost(&run(16, 1), &run(16, 1)));
    assert!(!NarrowingTest::was_lost(&run(16, 1), &run(16, 2)));
    assert!(!NarrowingTest::was_lost(&run(15, 1), &run(15, 1)));
}
