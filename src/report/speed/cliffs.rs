//! Neighbours in a sweep whose time per FLOP or whose workspace differs severalfold.

use std::cmp::Ordering;

use indexmap::{IndexMap, IndexSet};
use serde::Serialize;

use super::{Series, TimedCase, microseconds, timed::TimedEngine};
use crate::{
    conv::{Algo, Bytes, Case, CaseDraft, Geometry, Keyword, keywords},
    report::text::figure,
};

const SEVERALFOLD: f64 = 3.0;
/// A smaller step in workspace troubles nobody, whatever the factor.
const LEAST_WORKSPACE_STEP: Bytes = Bytes::mib(16);

/// The ways in which neighbours may differ. Each blanks the sizes that move together.
const STEPS: [fn(&mut Geometry); 9] = [
    |sizes| sizes.batch = 0,
    |sizes| sizes.in_channels = 0,
    |sizes| sizes.out_channels = 0,
    |sizes| sizes.groups = 0,
    |sizes| (sizes.in_channels, sizes.out_channels, sizes.groups) = (0, 0, sizes.groups.min(2)),
    |sizes| sizes.axes_mut().iter_mut().for_each(|a| (a.input, a.pad, a.pad_end) = (0, 0, 0)),
    |sizes| sizes.axes_mut().iter_mut().for_each(|a| (a.filter, a.pad, a.pad_end) = (0, 0, 0)),
    |sizes| sizes.axes_mut().iter_mut().for_each(|a| (a.stride, a.pad, a.pad_end) = (0, 0, 0)),
    |sizes| sizes.axes_mut().iter_mut().for_each(|a| (a.dilation, a.pad, a.pad_end) = (0, 0, 0)),
];

keywords! {
    /// What differs across a cliff.
    pub(in crate::report) enum Measure {
        Time = "time per FLOP",
        Workspace = "workspace",
    }
}

/// An element of `cliffs` in `bench.json`.
#[derive(Debug, Serialize)]
pub(in crate::report) struct Cliff {
    pub class: String,
    model: String,
    measure: Measure,
    series: Series,
    factor: f64,
    pub good: Side,
    pub bad: Side,
}

#[derive(Debug, Serialize)]
pub(in crate::report) struct Side {
    pub name: String,
    algo: Algo,
    median_us: f64,
    workspace: Bytes,
}

#[derive(Default)]
pub(super) struct Sweep {
    pub class: String,
    /// By case and model, so that a second GPU of a model adds nothing.
    points: IndexMap<(Case, String), Vec<Option<TimedEngine>>>,
    shown_class: String,
}

impl Sweep {
    pub fn of(class: &str) -> Self {
        Self { class: class.to_owned(), ..Self::default() }
    }

    pub fn add(&mut self, case: &Case, timed: &TimedCase) {
        self.shown_class.clone_from(&timed.class);
        let engines = || Series::ALL.iter().map(|&series| timed.engine(series).cloned()).collect();
        self.points.entry((case.clone(), timed.model.clone())).or_insert_with(engines);
    }

    pub fn cliffs(&self) -> Vec<Cliff> {
        let mut cliffs = Vec::new();
        for [one, other] in self.neighbours() {
            for &measure in Measure::ALL {
                // Where the winner falls off a cliff, so does any heuristic that follows it.
                let mut found = Series::ALL.iter().filter_map(|&series| {
                    let cliff = |good, bad| self.cliff(measure, series, good, bad);
                    cliff(one, other).or_else(|| cliff(other, one))
                });
                match found.next() {
                    Some(cliff) if cliff.series == Series::Winner => cliffs.push(cliff),
                    first => cliffs.extend(first.into_iter().chain(found)),
                }
            }
        }
        cliffs
    }

    /// Pairs of points that differ by one of [`STEPS`], with no other point between them.
    fn neighbours(&self) -> IndexSet<[usize; 2]> {
        let mut pairs = IndexSet::new();
        for blank in STEPS {
            let mut lines = IndexMap::<(CaseDraft, &str), Vec<usize>>::new();
            for (position, (case, model)) in self.points.keys().enumerate() {
                let mut draft = case.draft();
                blank(&mut draft.geometry);
                lines.entry((draft, model)).or_default().push(position);
            }
            for line in lines.values_mut() {
                line.sort_by_cached_key(|&position| {
                    sizes(&self.points.keys()[position].0.geometry)
                });
                pairs.extend(line.windows(2).map(|pair| [pair[0], pair[1]]));
            }
        }
        pairs
    }

    fn cliff(&self, measure: Measure, series: Series, good: usize, bad: usize) -> Option<Cliff> {
        let point = |position| {
            let ((case, model), engines) = self.points.get_index(position)?;
            Some((case, model, engines[series as usize].as_ref()?))
        };
        let ((good_case, model, good), (bad_case, _, bad)) = (point(good)?, point(bad)?);
        let growth = bad_case.geometry.flops() / good_case.geometry.flops();
        let factor = match measure {
            // A small case that is no slower than a large one is only paying for the launch.
            Measure::Time => {
                let noise = good.timing.spread_us + bad.timing.spread_us;
                let slower = bad.timing.median_us > 1.1 * good.timing.median_us + noise;
                slower.then(|| bad.timing.median_us / good.timing.median_us / growth)?
            }
            Measure::Workspace => {
                let step = bad.workspace.0.saturating_sub(good.workspace.0);
                let ratio = bad.workspace.0 as f64 / good.workspace.max(Bytes::mib(1)).0 as f64;
                (step >= LEAST_WORKSPACE_STEP.0).then(|| ratio / growth.max(1.0))?
            }
        };
        let side = |case: &Case, engine: &TimedEngine| Side {
            name: case.to_string(),
            algo: engine.algo.clone(),
            median_us: engine.timing.median_us,
            workspace: engine.workspace,
        };
        (factor >= SEVERALFOLD).then(|| Cliff {
            class: self.shown_class.clone(),
            model: model.clone(),
            measure,
            series,
            factor,
            good: side(good_case, good),
            bad: side(bad_case, bad),
        })
    }
}

fn sizes(geometry: &Geometry) -> Vec<u64> {
    let axes = geometry.axes().iter();
    let axes = axes.flat_map(|a| [a.input, a.filter, a.stride.into(), a.dilation.into()]);
    let Geometry { batch, in_channels, out_channels, groups, .. } = *geometry;
    [batch, in_channels, out_channels, groups].into_iter().chain(axes).collect()
}

impl Cliff {
    pub fn steepest_first(&self, other: &Self) -> Ordering {
        self.measure.cmp(&other.measure).then(other.factor.total_cmp(&self.factor))
    }

    pub fn factor(&self) -> String {
        format!("{}x", figure(self.factor))
    }

    /// Such as `the winner's time per FLOP`.
    pub fn subject(&self) -> String {
        format!("the {}'s {}", self.series, self.measure)
    }

    /// What ran on one side, and what it took.
    pub fn cost(&self, side: &Side) -> String {
        match self.measure {
            Measure::Time => format!("{} with {}", microseconds(side.median_us), side.algo),
            Measure::Workspace => format!("{} with {}", side.workspace, side.algo),
        }
    }
}
