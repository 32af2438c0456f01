//! How the kernels and the faults of hunts grew over their time.

use crate::{
    journal::Moment,
    report::text::{duration, grouped},
};

/// The plot's edges in the picture, which is 520 by 220.
const LEFT: f64 = 56.0;
const RIGHT: f64 = 508.0;
const TOP: f64 = 12.0;
const BOTTOM: f64 = 190.0;

/// One count over time, in the picture's coordinates.
#[derive(Debug)]
pub(in crate::report) struct Growth {
    pub title: &'static str,
    /// One for each hunt.
    pub paths: Vec<String>,
    pub count_ticks: Vec<(f64, String)>,
    pub time_ticks: Vec<(f64, String)>,
}

impl Growth {
    /// The kernels, or the cases where none were named, and the faults.
    pub fn all(timelines: &[Vec<Moment>]) -> Vec<Self> {
        let moments = || timelines.iter().flatten();
        if moments().next().is_none() {
            return Vec::new();
        }
        let effort = match moments().any(|moment| moment.kernels > 0) {
            true => Self::of("Kernels judged", timelines, |moment| moment.kernels),
            false => Self::of("Cases checked", timelines, |moment| moment.cases),
        };
        vec![effort, Self::of("Faults found", timelines, |moment| moment.faults)]
    }

    fn of(title: &'static str, timelines: &[Vec<Moment>], count: fn(&Moment) -> u64) -> Self {
        let moments = || timelines.iter().flatten();
        let span = moments().map(|moment| moment.seconds).fold(1e-3, f64::max);
        let most = moments().map(count).fold(1, u64::max);
        let x = |seconds: f64| (LEFT + (RIGHT - LEFT) * seconds / span).round();
        let y = |count: u64| (BOTTOM + (TOP - BOTTOM) * count as f64 / most as f64).round();
        let path = |timeline: &Vec<Moment>| {
            let steps = timeline.iter().map(|it| format!("H{}V{}", x(it.seconds), y(count(it))));
            format!("M{LEFT} {BOTTOM}{}", steps.collect::<String>())
        };
        let mut counts = vec![0, most / 2, most];
        counts.dedup();
        let time = |seconds: f64| if seconds > 0.0 { duration(seconds) } else { "0".to_owned() };
        Self {
            title,
            paths: timelines.iter().map(path).collect(),
            count_ticks: counts.into_iter().map(|count| (y(count), grouped(count))).collect(),
            time_ticks: [0.0, span / 2.0, span].map(|seconds| (x(seconds), time(seconds))).into(),
        }
    }
}
