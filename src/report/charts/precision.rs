//! The real pass's errors against their bounds, on logarithmic axes.
//!
//! Bounds span fifteen decades, so the height is the error over the bound, which spans a few.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use crate::{
    conv::{Algo, DataType},
    outcome::Precision,
    report::{
        judged::JudgedCase,
        text::{counted, figure, grouped},
    },
};

const BINS_IN_A_DECADE: f32 = 5.0;
/// The plot's edges in the picture, which is 520 by 360.
const LEFT: f64 = 56.0;
const RIGHT: f64 = 508.0;
const TOP: f64 = 12.0;
const BOTTOM: f64 = 290.0;
/// Where an error of zero is drawn, below the logarithmic axis.
const ZERO: f64 = 308.0;

#[derive(Debug, Default)]
pub(in crate::report) struct Errors {
    bins: FxHashMap<BinKey, Bin>,
    types: BTreeMap<DataType, Margin>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct BinKey {
    past_bound: bool,
    data_type: DataType,
    bound: i16,
    /// None for an error of zero.
    error: Option<i16>,
}

/// Sums of logarithms. A bin is drawn at their mean, which lies on its checks' side of the bound.
#[derive(Clone, Copy, Debug, Default)]
struct Bin {
    checks: u64,
    bound: f64,
    error: f64,
}

#[derive(Debug)]
struct Margin {
    checks: u64,
    /// The largest error over its bound, and whose it is.
    closest: (f32, Algo),
}

/// In the picture's coordinates.
pub(in crate::report) struct ErrorPlot {
    pub bound_ticks: Vec<(f64, String)>,
    pub error_ticks: Vec<(f64, String)>,
    /// The height at which the error is the bound.
    pub limit: f64,
    pub dots: Vec<Dot>,
    /// Each type, its checks, its largest error as a share of the bound, and whose that is.
    pub margins: Vec<[String; 4]>,
}

pub(in crate::report) struct Dot {
    pub x: f64,
    pub y: f64,
    pub radius: f64,
    pub data_type: DataType,
    pub past_bound: bool,
    pub checks: String,
}

impl Errors {
    pub fn add(&mut self, case: &JudgedCase) {
        let data_type = case.selected.case.input.data_type;
        for check in case.checks() {
            let drawable =
                |p: &Precision| p.bound.is_normal() && p.bound > 0.0 && p.error.is_finite();
            let Some(precision) = check.precision.filter(drawable) else { continue };
            // An error far below a bound that says nothing would look safe.
            if !precision.conclusive && precision.error <= precision.bound {
                continue;
            }
            let bound = precision.bound.log10();
            let error = (precision.error > 0.0).then(|| precision.error.log10() - bound);
            let bin = |logarithm: f32| (logarithm * BINS_IN_A_DECADE).floor() as i16;
            let past_bound = precision.error > precision.bound;
            let key = BinKey { past_bound, data_type, bound: bin(bound), error: error.map(bin) };
            let bin = self.bins.entry(key).or_default();
            bin.checks += 1;
            bin.bound += f64::from(bound);
            bin.error += f64::from(error.unwrap_or(0.0));

            let share = precision.error / precision.bound;
            let margin = self.types.entry(data_type);
            let margin = margin
                .or_insert_with(|| Margin { checks: 0, closest: (share, check.algo.family()) });
            margin.checks += 1;
            if share > margin.closest.0 {
                margin.closest = (share, check.algo.family());
            }
        }
    }

    pub fn plot(&self) -> Option<ErrorPlot> {
        let bins: BTreeMap<_, _> = self.bins.iter().collect();
        let means = |(key, bin): (&&BinKey, &&Bin)| {
            (bin.bound / bin.checks as f64, key.error.map(|_| bin.error / bin.checks as f64))
        };
        let bounds = Axis::over(bins.iter().map(|bin| means(bin).0), LEFT, RIGHT)?;
        let errors = bins.iter().filter_map(|bin| means(bin).1).chain([-1.0, 1.0]);
        let errors = Axis::over(errors, BOTTOM, TOP)?;
        let dot = |entry @ (key, bin): (&&BinKey, &&Bin)| {
            let (bound, error) = means(entry);
            Dot {
                x: bounds.place(bound),
                y: error.map_or(ZERO, |error| errors.place(error)),
                radius: ((2.5 + (bin.checks as f64).log10()) * 10.0).round() / 10.0,
                data_type: key.data_type,
                past_bound: key.past_bound,
                checks: counted(bin.checks, "check"),
            }
        };
        let margin =
            |(data_type, Margin { checks, closest: (share, algo) }): (&DataType, &Margin)| {
                [data_type.to_string(), grouped(*checks), figure((*share).into()), algo.to_string()]
            };

        Some(ErrorPlot {
            bound_ticks: bounds.ticks(),
            error_ticks: errors.ticks(),
            limit: errors.place(0.0),
            dots: bins.iter().map(dot).collect(),
            margins: self.types.iter().map(margin).collect(),
        })
    }
}

/// Whole decades, laid between two coordinates of the picture.
struct Axis {
    low: f64,
    high: f64,
    start: f64,
    end: f64,
}

impl Axis {
    fn over(logarithms: impl Iterator<Item = f64>, start: f64, end: f64) -> Option<Self> {
        let spans = logarithms.map(|logarithm| (logarithm.floor(), logarithm.ceil()));
        let (low, high) = spans.reduce(|all, one| (all.0.min(one.0), all.1.max(one.1)))?;
        Some(Self { low, high: high.max(low + 1.0), start, end })
    }

    fn place(&self, logarithm: f64) -> f64 {
        let share = (logarithm - self.low) / (self.high - self.low);
        ((self.start + share * (self.end - self.start)) * 10.0).round() / 10.0
    }

    fn ticks(&self) -> Vec<(f64, String)> {
        let step = ((self.high - self.low) / 7.0).ceil() as i32;
        let decades = (self.low as i32..=self.high as i32).filter(|decade| decade % step == 0);
        let label = |decade| match decade {
            -2..=2 => 10f64.powi(decade).to_string(),
            _ => format!("1e{decade}"),
        };
        decades.map(|decade| (self.place(decade.into()), label(decade))).collect()
    }
}
