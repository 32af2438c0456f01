//! The sets of data that a reproducer runs, with the oracle's limits on each.

use std::iter::successors;

use super::{
    calls::known_notes,
    subject::{ReproError, Subject},
};
use crate::oracle::{
    Data, Dataset, Extremes, Limits, NarrowingTest, Note, Part, Pass, Pattern, RealBound,
    SUMS_IN_TF32, Side, Status, Tolerance,
};

/// Rounds of one kind of data, which differ only in their keys and in where a walk starts.
pub(super) struct DataSeries {
    /// The data of the first round.
    pub data: Data,
    /// Whether it is the data on which the fault was seen.
    pub is_recorded: bool,
    pub side: Side,
    /// Whether an engine that transforms may fail it by right.
    pub spares_transforms: bool,
    /// For each round: the operands, the prior or z, and in a fused case the scale and the bias.
    pub rounds: Vec<Vec<Option<Pattern>>>,
    pub tolerance: Tolerance,
    /// For a round, and on thin data for its quarters, their quarters and so on.
    pub limits: Vec<Limits>,
    /// On real data: for a plain engine, and for one whose notes say that it rounds more.
    pub bounds: [f64; 2],
}

/// The data that showed a wrong or imprecise result, and for anything else the data of all passes.
pub(super) fn of(subject: &Subject) -> Result<Vec<DataSeries>, ReproError> {
    let case = &subject.case;
    let series = |sets: &[Data]| {
        let sides = sets.first().map_or(0, |&data| Dataset::sides(case, data).count());
        Vec::from_iter((0..sides).filter_map(|side| DataSeries::new(subject, sets, side)))
    };
    let shown_by = subject.check().and_then(|check| check.mismatch.as_ref()?.data);
    let mut recorded = series(shown_by.as_slice());
    recorded.iter_mut().for_each(|series| series.is_recorded = true);
    let rounds = 0..Data::thin_rounds(case);
    let thin = Vec::from_iter(rounds.map(|round| Data::Thin { round, part: Part::WHOLE }));
    let (wide, dense) = Data::dense_sets(case).into_iter().partition(|&data| data == Data::Wide);
    let real = if Data::has_real(case) { Data::real_sets(case) } else { Vec::new() };
    let is_in_result = |status| matches!(status, Status::Wrong | Status::Imprecise | Status::Flaky);
    let suffices = subject.check().is_some_and(|check| is_in_result(check.status));
    let rest = match recorded.first().filter(|_| suffices).map(|series| series.data) {
        Some(Data::Dense { .. }) => vec![thin],
        Some(_) => Vec::new(),
        None => [dense, wide, thin, real]
            .into_iter()
            .chain(Data::extreme_sets(case).into_iter().map(|set| vec![set]))
            .collect(),
    };
    let all: Vec<_> =
        recorded.into_iter().chain(rest.iter().flat_map(|sets| series(sets))).collect();
    if all.is_empty() { Err(ReproError::NoData) } else { Ok(all) }
}

/// Whether a run would make the narrowing test, and its dense data is among these.
pub(super) fn tests_narrowing(subject: &Subject, all: &[DataSeries]) -> bool {
    let notes = known_notes(subject).unwrap_or_else(|| vec![Note::Winograd]);
    NarrowingTest::new(&subject.case, subject.settings.tolerance).is_some()
        && NarrowingTest::is_for(&subject.case, &notes)
        && all.iter().any(|series| series.function() == "dense")
}

impl DataSeries {
    /// The sets on one of their sides. None without sets, or where a correct engine would overflow or underflow.
    fn new(subject: &Subject, sets: &[Data], side: usize) -> Option<Self> {
        let (case, tolerance) = (&subject.case, subject.settings.tolerance);
        let dataset = |data| Dataset::sides(case, data).nth(side);
        let first = dataset(*sets.first()?).filter(|first| first.fits(case))?;
        let notes = known_notes(subject);
        let assumed = notes.as_deref().unwrap_or(&SUMS_IN_TF32);
        let limits = |set: &Dataset| Limits::new(case, set, assumed);
        let quarter = |whole: &Dataset| match whole.data {
            Data::Thin { round, part } if !limits(whole).any_miss => {
                dataset(Data::Thin { round, part: part.split()[0] })
            }
            _ => None,
        };
        let patterns = |set: Dataset| {
            let rest = set.fused.map_or(vec![set.prior], |it| vec![it.z, it.scale, it.bias]);
            set.operands.map(Some).into_iter().chain(rest).collect()
        };
        let bound = |notes: &[Note]| RealBound::new(case, &first, notes, tolerance).enforced();
        let rounding_more = [&[Note::Fft][..], &[Note::Winograd], &SUMS_IN_TF32];
        Some(Self {
            data: first.data,
            is_recorded: false,
            spares_transforms: first.data.pass() == Pass::Extreme && Extremes::may_drop_nan(case),
            side: first.fused.map_or(Side::Drawn, |fused| fused.side),
            rounds: sets.iter().filter_map(|&data| dataset(data)).map(patterns).collect(),
            tolerance: Tolerance::new(case, &first),
            limits: successors(Some(first), quarter).map(|set| limits(&set)).collect(),
            bounds: match &notes {
                Some(notes) => [bound(notes); 2],
                None => [bound(&[]), rounding_more.into_iter().map(bound).fold(0.0, f64::max)],
            },
        })
    }

    /// The name of the C++ function that gives it.
    pub fn function(&self) -> String {
        let kind = match self.data {
            _ if self.is_recorded => "recorded",
            Data::Dense { .. } => "dense",
            Data::Wide => "wide",
            Data::Thin { .. } => "thin",
            Data::Real { .. } => "real",
            Data::Extreme { set } => return format!("extreme_{set}"),
        };
        let side = match self.side {
            Side::Drawn => "",
            Side::Negated => "_negated",
            Side::Clipped => "_clipped",
        };
        format!("{kind}{side}")
    }
}
