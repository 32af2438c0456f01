//! The search against faults that are plain functions.

use convspec::{
    compiler::{CaseNode, parse_case},
    conv::{Case, DataType, Layout, Role},
    oracle::Status,
    outcome::Check,
    shrink::{Answer, Failure, Failures, Shrunk, Tester, shrink},
};

const LARGE: &str = "dir=wgrad type=f16 layout=nhwc input=20000x384x30x31 filter=96x96x3x5 \
                     groups=4 stride=2 pad=2 dilation=2 beta=1 mode=conv seed=7 workspace=1GiB";

/// Answers one candidate at a time, until its patience is gone.
struct Model<F> {
    fault: F,
    patience: usize,
    failures: usize,
}

impl<F: Fn(&Case) -> Answer> Tester for Model<F> {
    fn run(&mut self, candidates: &[CaseNode]) -> Vec<Answer> {
        let Some(left) = self.patience.checked_sub(1) else { return Vec::new() };
        let answer = (self.fault)(&candidates[0].case);
        (self.patience, self.failures) =
            (left, self.failures + usize::from(answer == Answer::Fails));
        vec![answer]
    }
}

fn candidate(text: &str) -> CaseNode {
    parse_case(text).unwrap()
}

fn fails_if(condition: bool) -> Answer {
    if condition { Answer::Fails } else { Answer::Passes }
}

fn search(start: &str, patience: usize, fault: impl Fn(&Case) -> Answer) -> (Shrunk, usize) {
    let mut model = Model { fault, patience, failures: 0 };
    let shrunk = shrink(candidate(start), &mut model);
    assert_eq!((model.fault)(&shrunk.smallest.case), Answer::Fails);
    (shrunk, model.failures)
}

/// The smallest case, and then its edges.
fn found(start: &str, fault: impl Fn(&Case) -> Answer) -> Vec<String> {
    let (shrunk, _) = search(start, 5000, fault);
    assert!(shrunk.finished);
    let edges = shrunk.edges.iter().map(ToString::to_string);
    std::iter::once(shrunk.smallest.to_string()).chain(edges).collect()
}

#[test]
fn all_that_does_not_matter_goes_and_few_candidates_fail() {
    let fault = |case: &Case| fails_if(case.geometry.batch > 16384);
    assert_eq!(
        found(LARGE, fault),
        [
            "dir=wgrad type=f32 layout=nchw input=16385x1x1x1 filter=1x1x1x1",
            "passes at N = 16384, fails at 16385",
        ]
    );
    assert!(search(LARGE, 5000, fault).1 <= 16);
}

#[test]
fn every_threshold_is_found_exactly() {
    for edge in (2..300).chain([4097, 12_345, 19_999, 20_000]) {
        let found =
            found("input=20000x1x1 filter=1x1x1", |case| fails_if(case.geometry.batch >= edge));
        assert_eq!(found[1..], [format!("passes at N = {}, fails at {edge}", edge - 1)]);
    }
}

#[test]
fn settings_that_matter_stay_and_are_named() {
    let fault = |case: &Case| match case.geometry.axes()[1] {
        _ if case.input.layout != Layout::Nhwc => Answer::Declined,
        _ if case.input.data_type != DataType::F16 => Answer::Other(Status::Imprecise),
        axis => fails_if(case.beta.0 != 0.0 && axis.filter >= 3 && axis.stride == 2),
    };
    assert_eq!(
        found(LARGE, fault)[1..],
        [
            "passes at filter W = 2, fails at 3",
            "passes at stride W = 1, fails at 2",
            "passes with beta = 0",
            "is declined with layout = nchw (not a pass)",
            "is imprecise with type = f32 (not a pass)",
        ]
    );
}

#[test]
fn sizes_that_the_engine_declines_are_stepped_over_and_are_no_pass() {
    let aligned = |least: u64| {
        move |case: &Case| match case.geometry.in_channels {
            channels if channels % 8 != 0 => Answer::Declined,
            channels => fails_if(channels >= least),
        }
    };
    let start = "input=2x1000x4 filter=1x1000x1";
    assert_eq!(
        found(start, aligned(300))[1],
        "passes at C = 296, is declined at 303 (not a pass), fails at 304"
    );
    assert_eq!(found(start, aligned(1))[1], "is declined at C = 7 (not a pass), fails at 8");
}

#[test]
fn numbers_that_are_tied_go_down_together() {
    let start = "input=1x1x40x40 filter=1x1x40x40";
    let one_square_output = |case: &Case| {
        let (input, output) = (case.shape(Role::Input), case.shape(Role::Output));
        fails_if(input[2] == input[3] && input[2] > 5 && output.elements() == 1)
    };
    assert!(found(start, one_square_output)[0].ends_with("input=1x1x6x6 filter=1x1x6x6"));
}

#[test]
fn a_limit_on_elements_ends_at_a_case_with_no_slack() {
    let fault = |case: &Case| fails_if(case.shape(Role::Input).elements() > 1 << 31);
    let (shrunk, _) = search("input=64x128x513x513 filter=128x128x3x3 stride=2", 5000, fault);
    let input = shrunk.smallest.case.shape(Role::Input);
    assert!(input.iter().all(|size| input.elements() / size * (size - 1) <= 1 << 31), "{input}");
}

#[test]
fn strides_offsets_and_uneven_padding_shrink_too() {
    let start = "input=2x3x9 filter=2x3x3 input.strides=900x90x7 input.offset=25 pad=3 pad_end=5";
    let fault = |case: &Case| {
        let axis = case.geometry.axes()[0];
        let gaps = case.input.strides.as_ref().is_some_and(|strides| strides[2] > 1);
        fails_if(gaps && axis.input > 1 && case.input.offset % 2 == 1 && axis.pad_end > axis.pad)
    };
    assert!(
        found(start, fault)[0]
            .ends_with("filter=1x1x1 pad_end=1 input.strides=1x1x2 input.offset=1")
    );
}

#[test]
fn a_search_that_is_stopped_keeps_a_failing_case_and_only_true_edges() {
    let fault = |case: &Case| fails_if(case.geometry.batch >= 1000);
    let (whole, _) = search(LARGE, 5000, fault);
    for patience in 0..whole.tried {
        let (part, _) = search(LARGE, patience, fault);
        assert!(!part.finished);
        assert!(part.edges.iter().all(|edge| whole.edges.contains(edge)), "{:?}", part.edges);
    }
}

fn checks(list: &[(&str, Status)]) -> Vec<Check> {
    list.iter().map(|&(algo, status)| Check::new(algo.parse().unwrap(), status)).collect()
}

#[test]
fn only_the_same_engine_and_status_count() {
    let answer = |algo: &str, list: &[(&str, Status)]| {
        Failure::new(candidate(LARGE), algo.parse().unwrap(), Status::Crash).answer(&checks(list))
    };
    assert_eq!(answer("fft", &[("fft", Status::Crash)]), Answer::Fails);
    assert_eq!(answer("fft", &[("gemm", Status::Crash), ("fft", Status::Pass)]), Answer::Passes);
    assert_eq!(answer("fft", &[("fft", Status::Wrong)]), Answer::Other(Status::Wrong));
    assert_eq!(answer("fft", &[("gemm", Status::Pass)]), Answer::Declined);
    assert_eq!(answer("engine(3,k2=1)", &[("engine(3,k2=4)", Status::Crash)]), Answer::Declined);
    assert_eq!(answer("graph", &[("engine(3)", Status::Pass)]), Answer::Passes);
    assert_eq!(answer("graph", &[("engine(3)", Status::Crash)]), Answer::Other(Status::Crash));
}

#[test]
fn the_cheapest_failure_of_each_engine_and_status_is_kept() {
    let kept = |every| {
        let mut failures = Failures::new(every);
        let case = |batch: u32| candidate(&format!("input={batch}x1x1 filter=1x1x1"));
        failures
            .offer(&case(9), &checks(&[("engine(1,k2=1)", Status::Wrong), ("fft", Status::Crash)]));
        failures
            .offer(&case(5), &checks(&[("engine(1,k2=2)", Status::Wrong), ("fft", Status::Pass)]));
        let told = |f: Failure| format!("{} {} {}", f.status, f.algo, f.start.case.geometry.batch);
        failures.into_vec().into_iter().map(told).collect::<Vec<_>>()
    };
    assert_eq!(kept(false), ["crash fft 9", "wrong engine(1,k2=2) 5"]);
    assert_eq!(kept(true).len(), 3);
}
