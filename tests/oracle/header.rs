//! The C++ that kernels and reproducers share, compiled for the host and held against the Rust.

use std::{collections::BTreeSet, process::Command};

use convspec::{
    conv::Case,
    oracle::{Data, Dataset, Limits, NarrowingTest, Part, Pattern, Tally, Terms, Tolerance, mix},
};
use libloading::Library;

use crate::{any_fused, case};

/// `Counts<u64>`, with its two doubles as bits.
type Counts = [u64; 9];
type Value = extern "C" fn(&Pattern, u64) -> f64;
type Measured = extern "C" fn(&Tolerance, &[f64; 3], &mut Counts, &mut f64) -> bool;
type MeasuredFused = extern "C" fn(&Tolerance, &Terms, f64, &mut Counts, &mut f64) -> bool;
type Judged = extern "C" fn(&Limits, &Counts, &mut f64) -> i32;

/// Built so that the compiler fuses whatever it may.
fn compiled() -> Library {
    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let library = folder.path().join("exports.so");
    let mut command = Command::new("c++");
    command.args("-std=c++17 -O2 -march=native -ffp-contract=fast -shared -fPIC".split(' '));
    command.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/oracle/exports.cpp"));
    assert!(command.arg("-o").arg(&library).status().expect("this test needs `c++`").success());
    // SAFETY: the library runs nothing when it is loaded.
    unsafe { Library::new(&library) }.unwrap()
}

fn counts(t: &Tally) -> Counts {
    let [error, reference] = [t.largest_error, t.largest_reference].map(f64::to_bits);
    [
        t.compared,
        t.misses,
        t.non_finite,
        t.fractional,
        t.blind,
        t.sharp,
        t.customary_misses,
        error,
        reference,
    ]
}

fn datasets() -> Vec<(Case, Dataset)> {
    let mut all = Vec::new();
    for shape in [
        "input=3x300x5 filter=2x300x2 pad=3",
        "dir=dgrad input=2x8x9x7 filter=12x4x3x2 groups=2 stride=2 dilation=2",
        "dir=wgrad input=70x4x3x4x5 filter=4x4x2x2x2 pad=4",
        "dir=wgrad input=3000x4x2000x2000 filter=4x4x1x1",
    ] {
        for kind in ["f64", "f32 math=fma", "f16 compute=f16", "bf16", "i8 layout=nhwc"] {
            for blend in ["", "alpha=0.3 beta=-1.7 values=0.1..0.7", "alpha=0 beta=2", "alpha=8"] {
                let case = case(&format!("{shape} type={kind} {blend} seed={}", all.len()));
                let thin = [(0, 0, 1), (5, 3, 4), (1000, 9, 16), (2, 0, 1024)]
                    .map(|(round, index, of)| Data::Thin { round, part: Part { index, of } });
                let sets =
                    thin.into_iter().chain([Data::Dense { draw: 1 }, Data::Wide, Data::REAL]);
                let scaled = NarrowingTest::new(&case, None).map(|test| test.scaled);
                let sets = sets.map(|data| Dataset::new(&case, data)).chain(scaled);
                all.extend(sets.map(|dataset| (case.clone(), dataset)));
            }
        }
    }
    all
}

#[test]
fn the_header_generates_the_same_bits() {
    let library = compiled();
    // SAFETY: `exports.cpp` gives it this signature.
    let value = unsafe { library.get::<Value>(b"value") }.unwrap();
    let mut on_walks = 0;
    for (case, dataset) in datasets() {
        let elements = case.shape(case.direction.operands()[1]).elements();
        for pattern in dataset.operands.into_iter().chain(dataset.prior) {
            for index in (0..200).flat_map(|n| [n, elements - 1 - n, mix(case.seed, n) % elements])
            {
                let (actual, expected) = (value(&pattern, index), pattern.value(index));
                assert_eq!(actual.to_bits(), expected.to_bits(), "{pattern:?} at {index}");
                let is_thin = matches!(pattern.values, convspec::oracle::Values::Thin(_));
                on_walks += u32::from(is_thin && expected != 0.0);
            }
        }
    }
    assert!(on_walks > 5000, "{on_walks}");
}

#[test]
fn the_header_measures_and_judges_to_the_same_bits() {
    let library = compiled();
    // SAFETY: `exports.cpp` gives them these signatures.
    let (measured, judged) = unsafe {
        (library.get::<Measured>(b"measured").unwrap(), library.get::<Judged>(b"judged").unwrap())
    };
    let errors =
        [0.0, 1e-7, 0.02, 0.49, 0.5, 0.75, -1.0, 2.0, 2.5, 300.25, f64::NAN, f64::INFINITY];
    let mut seen = BTreeSet::new();
    for (case, dataset) in datasets() {
        let (mut tolerance, limits) =
            (Tolerance::new(&case, &dataset), Limits::new(&case, &dataset, &[]));
        if dataset.data.is_real() && case.seed % 2 == 0 {
            tolerance.allowance = 0.6;
        }
        for (n, error) in (0..).zip(errors) {
            // The count passes the 256 from which whole misses count.
            let mut tally = Tally { compared: 250, ..Tally::default() };
            let mut theirs = counts(&tally);
            for step in 0..12 {
                let index = 12 * n + step;
                let reference = dataset.operands[0].value(index) * (1 << step) as f64;
                let prior = dataset.prior.map_or(0.0, |prior| prior.value(index));
                let right = tolerance.measure(reference, prior, 0.0, &mut Tally::default()).0;
                let actual = right + error * tolerance.unit;
                let (expected, miss) = tolerance.measure(reference, prior, actual, &mut tally);
                let (mut their_expected, mut their_error) = (0.0, 0.0);
                let element = [reference, prior, actual];
                let their_miss = measured(&tolerance, &element, &mut theirs, &mut their_expected);
                tally.misses += u64::from(miss);
                theirs[1] += u64::from(their_miss);
                let their_verdict = judged(&limits, &theirs, &mut their_error);
                let verdict = limits.verdict(&tally);
                assert_eq!(
                    (theirs, their_expected.to_bits(), their_error.to_bits(), their_verdict),
                    (
                        counts(&tally),
                        expected.to_bits(),
                        limits.error(&tally).to_bits(),
                        verdict as i32
                    ),
                    "{element:?} with {tolerance:?} and {limits:?}"
                );
                seen.insert(verdict);
            }
        }
    }
    assert_eq!(seen.len(), 4, "{seen:?}");
}

#[test]
fn the_header_generates_and_measures_fused_steps_to_the_same_bits() {
    let library = compiled();
    // SAFETY: `exports.cpp` gives them these signatures.
    let (value, measured) = unsafe {
        let measured = library.get::<MeasuredFused>(b"measured_fused").unwrap();
        (library.get::<Value>(b"value").unwrap(), measured)
    };
    let (mut tally, mut theirs) = (Tally::default(), [0; 9]);
    for case in any_fused().take(300) {
        let sets = [Data::Dense { draw: 0 }, Data::Wide, Data::REAL];
        for dataset in sets.into_iter().flat_map(|data| Dataset::sides(&case, data)) {
            let (tolerance, fused) = (Tolerance::new(&case, &dataset), dataset.fused.unwrap());
            for (index, error) in
                (0..40).zip([0.0, 1e-3, 0.49, -0.75, 1.0, f64::NAN].iter().cycle())
            {
                let of = |pattern: Option<Pattern>, absent: f64| {
                    let ours = pattern.map_or(absent, |pattern| pattern.value(index));
                    assert_eq!(ours, pattern.map_or(absent, |pattern| value(&pattern, index)));
                    ours
                };
                let reference = dataset.operands[0].value(index) * (index * index / 4) as f64;
                let (scale, z, bias) =
                    (of(fused.scale, 1.0), of(fused.z, 0.0), of(fused.bias, 0.0));
                let terms = Terms { reference, scale, z, bias };
                let right = tolerance.measure_fused(&terms, 0.0, &mut Tally::default()).0;
                let (actual, mut their_expected) = (right + error * tolerance.unit, 0.0);
                let (expected, miss) = tolerance.measure_fused(&terms, actual, &mut tally);
                let their_miss =
                    measured(&tolerance, &terms, actual, &mut theirs, &mut their_expected);
                assert_eq!(
                    (theirs, their_expected, their_miss),
                    (counts(&tally), expected, miss),
                    "{case}"
                );
            }
            (tally.largest_error, theirs[7]) = (0.0, 0);
        }
    }
    assert!(
        [tally.blind, tally.sharp, tally.fractional].iter().all(|&count| count > 1000),
        "{tally:?}"
    );
}

#[test]
fn the_header_generates_and_measures_extremes_alike() {
    type Measured = extern "C" fn(&Tolerance, u64, &[f64; 2], &mut Counts, &mut f64) -> bool;
    let library = compiled();
    // SAFETY: `exports.cpp` gives them these signatures.
    let (value, measured) = unsafe {
        (
            library.get::<Value>(b"value").unwrap(),
            library.get::<Measured>(b"measured_extreme").unwrap(),
        )
    };
    let numbers =
        [0.0, 1e-40, 0.5, 6.0, -1.0, 1e6, -1e39, f64::INFINITY, f64::NEG_INFINITY, f64::NAN];
    let (mut tally, mut theirs, mut misses) = (Tally::default(), [0; 9], 0);
    for case in any_fused().take(100).chain([case("type=f16 input=3x2x9 filter=2x2x3")]) {
        for dataset in Data::extreme_sets(&case).into_iter().map(|data| Dataset::new(&case, data)) {
            for (pattern, index) in itertools::iproduct!(dataset.operands, 0..60) {
                assert_eq!(value(&pattern, index).to_bits(), pattern.value(index).to_bits());
            }
            let tolerance = Tolerance::new(&case, &dataset);
            for (index, reference, actual) in
                itertools::iproduct!([0, tolerance.propagation.clean[0]], numbers, numbers)
            {
                let (expected, miss) =
                    tolerance.measure_extreme(index, reference, actual, &mut tally);
                let mut their_expected = 0.0;
                let their_miss = measured(
                    &tolerance,
                    index,
                    &[reference, actual],
                    &mut theirs,
                    &mut their_expected,
                );
                assert_eq!(
                    (theirs, their_miss, their_expected.to_string()),
                    (counts(&tally), miss, expected.to_string()),
                    "{case}"
                );
                misses += u32::from(miss);
            }
        }
    }
    assert!(misses > 1000 && tally.sharp > 1000 && tally.blind > 100, "{tally:?}");
}
