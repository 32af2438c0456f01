//! Learnt conditions are true of cases that the hunt never saw.

use convspec::{Program, compile, compiler::CaseCondition, conv::Case};

use crate::{common::Sandbox, faults, hunt};

const SPACE: &str = "
    let r = 1 | 2 | 3
    type = f32 | f16
    input = [1..9, 1..12, 3..9, 3..9]
    filter = [1..4, _, r, any(r)]
    pad = [0..7, 0..7]
    stride = [1..3, 1..3]
    algo = direct
";

/// Plants a fault for each condition. Each that `known` does not name must get one entry, with a
/// precision and a recall of 95%.
#[track_caller]
fn learns(planted: &[&'static str], known: Option<&'static str>) {
    let sandbox = Sandbox::new();
    sandbox.write("space.conv", SPACE);
    let block = |condition| {
        format!(
            "fault old {{ summary = \"It fails.\"  fwd = direct  status = wrong  cudnn = none
               reach = default  condition = {condition}  input = 1x1x1  filter = 1x1x1 }}"
        )
    };
    sandbox.write("known.conv", known.map(block).unwrap_or_default());
    let plants =
        Vec::from_iter(planted.iter().chain(&known).map(|&when| ("off_by_one", "direct", when)));
    hunt(&sandbox, &plants, "out", &["--seed", "1", "--known", "known.conv"], 300).exits(1);
    let mut found = faults(&sandbox, "out");
    found.retain(|fault| fault["known"] == false);
    assert_eq!(found.len(), planted.len(), "{found:#?}");

    let fresh =
        compile(&Program::inline(format!("{SPACE} seed = 77  cover = sample(2000)"))).unwrap();
    let matches = |text: &str| {
        let condition: CaseCondition = text.parse().unwrap();
        Vec::from_iter(fresh.cases.iter().map(|node| condition.holds(&node.case)))
    };
    let count = |all: &[bool]| all.iter().filter(|&&is| is).count() as f64;
    for truth in planted.iter().map(|when| matches(when)) {
        let is_learnt = found.iter().any(|fault| {
            let learnt = matches(fault["condition"].as_str().unwrap());
            let both = count(&Vec::from_iter(truth.iter().zip(&learnt).map(|(a, b)| *a && *b)));
            let is_claimed = |key: &str| fault[key].as_f64() >= Some(0.95);
            both >= 0.95 * count(&learnt).max(count(&truth))
                && is_claimed("precision")
                && is_claimed("recall")
        });
        assert!(is_learnt && count(&truth) >= 20.0, "{found:#?}");
    }
}

#[test]
fn a_threshold() {
    learns(&["batch >= 7"], None);
}

#[test]
fn a_window() {
    learns(&["filter[1] >= 5 and filter[1] <= 7"], None);
}

#[test]
fn a_remainder() {
    learns(&["filter[1] % 4 == 3"], None);
}

#[test]
fn a_relation_of_two_numbers() {
    learns(&["pad[-1] > 3 * stride[-1]"], None);
}

#[test]
fn a_single_axis() {
    learns(&["pad[0] >= 6"], None);
}

#[test]
fn a_size_of_the_matrix_product() {
    learns(&["terms % 16 == 0"], None);
}

#[test]
fn two_on_one_algorithm() {
    learns(&["batch >= 8 and type == f16", "stride[-1] >= 3 and filter[1] >= 9"], None);
}

#[test]
fn one_beside_a_known_fault() {
    learns(&["batch >= 8 and max(stride) >= 3"], Some("input[1] == 1"));
}

#[test]
fn a_fault_that_needs_extreme_data_is_not_contradicted_by_cases_that_had_none() {
    let sandbox = Sandbox::new();
    sandbox.write("space.conv", SPACE);
    hunt(&sandbox, &[("nan_dropped", "direct", "type == f16")], "out", &["--seed", "1"], 600)
        .exits(1);
    let found = faults(&sandbox, "out");
    assert!(found.len() == 1 && found[0]["condition"] == "type == f16", "{found:#?}");
    assert!(found[0]["precision"].as_f64() >= Some(0.9), "{found:#?}");
}

/// Hunts among sums of many lengths, and gives each fault's condition and its precision.
fn among_lengths(planted: &[&'static str], example: &str) -> Vec<(CaseCondition, f64)> {
    let sandbox = Sandbox::new();
    sandbox.write("space.conv", format!("dir = wgrad  algo = direct  {example}"));
    let plants = Vec::from_iter(planted.iter().map(|&when| ("off_by_one", "direct", when)));
    hunt(&sandbox, &plants, "out", &["--seed", "1"], 1).exits(1);
    let learnt = |fault: &serde_json::Value| {
        (
            fault["condition"].as_str().unwrap().parse().unwrap(),
            fault["precision"].as_f64().unwrap(),
        )
    };
    faults(&sandbox, "out").iter().map(learnt).collect()
}

fn sum_of(batch: u64, length: u64) -> Case {
    format!("dir=wgrad type=f32 layout=nchw input={batch}x1x{length} filter=1x1x1").parse().unwrap()
}

#[test]
fn a_fault_that_strikes_one_length_in_seventy_is_not_taken_for_its_first_example() {
    let found =
        among_lengths(&["terms > 500 and terms % 71 == 5"], "input = 9x1x253  filter = 1x1x1");
    let [(condition, precision)] = &found[..] else { panic!("{} faults", found.len()) };
    let others = (15..100).map(|times| sum_of(1, 71 * times + 5));
    assert!(others.into_iter().all(|case| condition.holds(&case)), "{condition}");
    assert!(*precision < 0.1, "{precision}");
}

#[test]
fn a_fault_of_one_length_stays_that_beside_another_that_its_sweep_meets() {
    let found = among_lengths(&["terms == 2277", "batch >= 30"], "input = 9x1x253  filter = 1x1x1");
    let holding = |case: Case| found.iter().filter(|it| it.0.holds(&case)).count();
    let holding = [sum_of(9, 253), sum_of(31, 100), sum_of(9, 254), sum_of(2, 3000)].map(holding);
    assert_eq!(
        (found.len(), holding),
        (2, [1, 1, 0, 0]),
        "{:?}",
        Vec::from_iter(found.iter().map(|it| it.0.to_string()))
    );
}
