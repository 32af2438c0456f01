//! Seeded properties of names and of arbitrary text.

use std::time::Duration;

use convspec::{
    compiler::{Program, compile, format, parse_case},
    conv::{
        Algo, Bytes, Case, CaseDraft, Geometry, Keyword, Knob, Real, Role, RunSettings, Selector,
        Shape, Storage,
    },
};
use proptest::{collection::vec, option, prelude::*, sample::select, test_runner::RngSeed};

use crate::manual::examples;

pub fn seeded(cases: u32) -> ProptestConfig {
    let rng_seed = RngSeed::Fixed(1);
    ProptestConfig { cases, rng_seed, failure_persistence: None, ..ProptestConfig::default() }
}

fn word<T: Keyword + std::fmt::Debug>() -> impl Strategy<Value = T> {
    select(T::ALL)
}

fn real() -> impl Strategy<Value = Real> {
    let any_size = (-1.0..1.0f64, -30..30).prop_map(|(digits, power)| digits * 10f64.powi(power));
    prop_oneof![select(&[0.0, 1.0, -1.0, 1e-7, 1e15, -0.5][..]), any_size].prop_map(Real)
}

fn geometry() -> impl Strategy<Value = Geometry> {
    let axis = (20..30u64, 1..4u64, 1..3u32, 1..3u32, -2..3i32, option::of(-2..3i32));
    (1..9u64, 1..4u64, vec(axis, 1..4)).prop_map(|(batch, groups, axes)| {
        let input = [batch, 32 * groups].into_iter().chain(axes.iter().map(|axis| axis.0));
        let filter = [64 * groups, 32].into_iter().chain(axes.iter().map(|axis| axis.1));
        let (input, filter): (Shape, Shape) = (input.collect(), filter.collect());
        let mut geometry = Geometry::new(&input, &filter, groups).unwrap();
        for (axis, (_, _, stride, dilation, pad, end)) in geometry.axes_mut().iter_mut().zip(axes) {
            (axis.stride, axis.dilation, axis.pad) = (stride, dilation, pad);
            axis.pad_end = end.unwrap_or(pad);
        }
        geometry
    })
}

fn case() -> impl Strategy<Value = Case> {
    let storage = (word(), word(), 0..3u64, any::<bool>());
    let words = (word(), word(), word(), word(), option::of(word()));
    let numbers = (real(), real(), real(), real(), prop_oneof![Just(0), any::<u64>()]);
    (geometry(), vec(storage, 3), words, numbers).prop_filter_map("no case", |parts| {
        let (geometry, storages, (direction, mode, compute, math, probe), numbers) = parts;
        let (alpha, beta, a, b, seed) = numbers;
        let values = [Real(a.0.min(b.0)), Real(a.0.max(b.0))];
        let plain = CaseDraft::new(direction, geometry, compute, storages[0].1);
        let mut draft =
            CaseDraft { mode, compute, math, probe, alpha, beta, values, seed, ..plain };
        for (&role, (data_type, layout, offset, strided)) in Role::ALL.iter().zip(storages) {
            let mut storage = Storage { offset, ..Storage::new(data_type, layout) };
            if strided && role != Role::Filter && layout.vector_width() == 1 {
                let strides = (0..geometry.shape(role).len() as u32).map(|axis| 200u64.pow(axis));
                storage.strides = Some(Box::new(strides.collect()));
            }
            *draft.storage_mut(role) = storage;
        }
        Case::new(draft).ok()
    })
}

fn run_settings() -> impl Strategy<Value = RunSettings> {
    let engine = (any::<u32>(), vec(-9..9i64, 0..3)).prop_map(|(index, values)| {
        let knobs = (0..).zip(values).map(|(kind, value)| Knob { kind, value }).collect();
        Selector::One(Algo::Engine { index, knobs })
    });
    let words: Vec<Selector> = Selector::words().map(|word| word.parse().unwrap()).collect();
    let algo = proptest::collection::btree_set(prop_oneof![select(words), engine], 1..4);
    let workspace = option::of(prop_oneof![Just(0), Just(1 << 30), any::<u64>()]);
    let parts = (algo, workspace, option::of(real()), 1..4u32, option::of(1..5000u64));
    parts.prop_map(|(algo, workspace, tolerance, repeat, milliseconds)| RunSettings {
        recorded: None,
        algo: algo.into_iter().collect(),
        workspace: workspace.map(Bytes),
        tolerance: tolerance.map(|tolerance| Real(tolerance.0.abs())),
        repeat,
        timeout: milliseconds.map(Duration::from_millis),
        skip: Vec::new(),
    })
}

/// An example from the manual in which a few words have been replaced or added.
fn damaged_example() -> impl Strategy<Value = String> {
    let tokens = "{ } [ ] ( ) | .. = == < - ^ / % * , ; # \" “ _ 0 1 -1 2.5 0x0 1e30 18446744073709551615 \
                  9223372036854775807 [] test suite preset let with where when by not and use input filter \
                  pad output flops cudnn algo values same f16 any( random( around( sizes( engine( k1= é \n \r";
    let token = prop_oneof![9 => select(tokens.split(' ').collect::<Vec<_>>()).prop_map(String::from), 1 => ".{0,3}"];
    let edits = vec((any::<prop::sample::Index>(), token, any::<bool>()), 1..4);
    (select(examples()), edits).prop_map(|(example, edits)| {
        let mut words: Vec<_> = example.split(' ').map(String::from).collect();
        for (position, token, replaces) in edits {
            let word = position.get_mut(&mut words);
            *word = if replaces { token } else { format!("{word}{token}") };
        }
        words.join(" ")
    })
}

fn outcome(text: &str) -> Result<Vec<String>, String> {
    let graph = compile(&Program { max_cases: 5000, ..Program::inline(text) });
    let graph = graph.map_err(|errors| errors.render(true))?;
    let classes = graph.tests.iter().map(|test| test.class.clone());
    Ok(classes
        .chain(graph.cases.iter().map(|node| format!("{}{}", node.case, node.settings)))
        .collect())
}

proptest! {
    #![proptest_config(seeded(600))]

    #[test]
    fn a_name_and_its_run_settings_parse_back(case in case(), settings in run_settings()) {
        let node = parse_case(&format!("{case}{settings}")).unwrap();
        prop_assert_eq!(case.to_string().parse(), Ok(case.clone()));
        prop_assert_eq!(settings.to_string().parse(), Ok(settings.clone()));
        prop_assert_eq!((node.case, &*node.settings), (case, &settings));
    }

    #[test]
    fn a_damaged_name_is_refused_or_means_what_it_does_to_the_compiler(
        case in case(), at in any::<prop::sample::Index>(), letter in "[0-9x=, a-]?",
    ) {
        let mut name = case.to_string();
        let at = at.index(name.len());
        name.replace_range(at..=at, &letter);
        if let (Ok(read), Ok(compiled)) = (name.parse::<Case>(), parse_case(&name)) {
            prop_assert_eq!(read, compiled.case, "{}", name);
        }
        prop_assert!((case.to_string() + " stride=q").parse::<Case>().is_err());
    }

    #[test]
    fn any_text_compiles_or_gets_an_error(text in "(?s).{0,40}") {
        prop_assert!(outcome(&text).err().is_none_or(|report| report.contains("error")));
    }

    #[test]
    fn damaged_specs_never_panic_and_formatting_keeps_their_meaning(text in damaged_example()) {
        let before = outcome(&text);
        if let Ok(formatted) = format(&text) {
            prop_assert_eq!(&format(&formatted).unwrap(), &formatted);
            prop_assert_eq!(formatted.matches('#').count(), text.matches('#').count());
            prop_assert_eq!(outcome(&formatted).ok(), before.ok());
        } else {
            prop_assert!(before.is_err());
        }
    }
}
