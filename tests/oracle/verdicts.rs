//! The exact pass, from elements to a verdict.

use convspec::oracle::{
    Data, Dataset,
    ExactVerdict::{self, Coarse, Right, Unsure, Wrong},
    Limits, Part, SUMS_IN_TF32, Tally, Tolerance,
};

use crate::case;

/// 200 products in a result, so a thin round has up to 256.
const SHAPE: &str = "input=1x200x256 filter=1x200x1";
const DENSE: Data = Data::Dense { draw: 0 };

fn thin(of: u32) -> Data {
    Data::Thin { round: 0, part: Part { index: 0, of } }
}

/// The verdict on `count` elements: this one, and others that are 0 and right.
fn among(count: usize, settings: &str, data: Data, reference: f64, actual: f64) -> ExactVerdict {
    let case = case(&format!("{SHAPE} {settings}"));
    let dataset = Dataset::new(&case, data);
    let (tolerance, mut tally) = (Tolerance::new(&case, &dataset), Tally::default());
    for (reference, actual) in [(reference, actual)].into_iter().chain(vec![(0.0, 0.0); count - 1])
    {
        let (_, miss) = tolerance.measure(reference, 0.0, actual, &mut tally);
        tally.misses += u64::from(miss);
    }
    Limits::new(&case, &dataset, &[]).verdict(&tally)
}

fn verdict(settings: &str, data: Data, reference: f64, actual: f64) -> ExactVerdict {
    among(256, settings, data, reference, actual)
}

#[test]
fn an_element_is_right_within_half_of_alpha() {
    assert_eq!(verdict("", DENSE, 7.0, 7.49), Right);
    assert_eq!(verdict("", DENSE, 7.0, 7.5), Unsure);
    assert_eq!(verdict("alpha=-4", DENSE, 7.0, -29.9), Right);
    assert_eq!(verdict("alpha=-4", DENSE, 7.0, -30.0), Unsure);
}

#[test]
fn a_result_that_could_hide_an_error_of_one_decides_nothing() {
    assert_eq!(verdict("type=bf16", DENSE, 255.0, 255.0), Right);
    assert_eq!(verdict("type=bf16", DENSE, 257.0, 256.0), Coarse);
    assert_eq!(verdict("type=i8 layout=nhwc", DENSE, 127.0, 127.0), Right);
    assert_eq!(verdict("type=i8 layout=nhwc", DENSE, 128.0, 127.0), Coarse);
}

#[test]
fn a_whole_miss_is_wrong_where_nothing_could_have_rounded() {
    assert_eq!(verdict("", DENSE, 7.0, 8.0), Wrong);
    assert_eq!(verdict("", DENSE, 7.0, 8.25), Unsure);
    assert_eq!(among(255, "", DENSE, 7.0, 8.0), Unsure);
    assert_eq!(verdict("alpha=2", DENSE, 7.0, 16.0), Unsure);
    assert_eq!(verdict("beta=1", DENSE, 7.0, 8.0), Unsure);
}

#[test]
fn a_miss_four_times_past_the_loosest_bound_is_wrong() {
    // Winograd in TF32, on 200 products of ones and twos, whose squares average 2.5 each.
    let root = 200f64.sqrt();
    let loosest = (8.0 + 4.0 * root + 50.0 + 16.0 * root) / 2f64.powi(24) + (12.0 + 48.0) / 2048.0;
    let limit = 4.0 * loosest * root * 2.5;
    assert_eq!(verdict("math=fma", DENSE, 0.0, limit * 0.9999), Unsure);
    assert_eq!(verdict("math=fma", DENSE, 0.0, limit * 1.0001), Wrong);
}

#[test]
fn any_miss_is_wrong_with_one_product_or_in_integers() {
    assert_eq!(verdict("type=bf16", thin(16), 1.0, 1.5), Unsure);
    assert_eq!(verdict("type=bf16", thin(64), 1.0, 1.5), Wrong);
    assert_eq!(among(1, "type=i8 layout=nhwc", DENSE, 7.0, 8.0), Wrong);
}

#[test]
fn a_nan_is_wrong_with_64_products_or_fewer() {
    for actual in [f64::NAN, f64::NEG_INFINITY] {
        let verdicts = [DENSE, thin(1), thin(4)].map(|data| verdict("", data, 1.0, actual));
        assert_eq!(verdicts, [Unsure, Unsure, Wrong]);
    }
}

#[test]
fn a_whole_miss_past_2048_is_left_to_thin_data_only_where_the_inputs_are_converted() {
    let case = case("dir=wgrad input=65536x16x1 filter=16x16x1");
    let dataset = Dataset::new(&case, DENSE);
    let tally = Tally { compared: 256, misses: 1, largest_error: 1.0, ..Tally::default() };
    let verdicts = [&SUMS_IN_TF32[..], &SUMS_IN_TF32[..1], &SUMS_IN_TF32[1..]]
        .map(|notes| Limits::new(&case, &dataset, notes).verdict(&tally));
    assert_eq!(verdicts, [Unsure, Unsure, Wrong]);
}
