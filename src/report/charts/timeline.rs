//! When each device was busy, and when it found failures.

use std::collections::BTreeMap;

use crate::{
    known::Verdict,
    report::{Runs, judged::JudgedCase, runs::Device, text::counted},
};

const SLICES: usize = 120;
/// The size of a lane's picture.
const WIDTH: f64 = 600.0;
const HEIGHT: f64 = 24.0;

/// By position in [`Runs::devices`].
#[derive(Debug, Default)]
pub(in crate::report) struct Timelines(BTreeMap<usize, Timeline>);

#[derive(Debug)]
struct Timeline {
    cases: u64,
    /// The length of a slice in seconds, doubled whenever a case ends after the last one.
    step: f64,
    end: f64,
    slices: Vec<Slice>,
}

#[derive(Clone, Copy, Debug, Default)]
struct Slice {
    /// Seconds of cases, which overlap.
    busy: f64,
    failed: bool,
}

pub(in crate::report) struct Lane<'a> {
    pub device: &'a Device,
    pub cases: String,
    /// The paths of the cases in flight, and of the marks of failures.
    pub busy: String,
    pub failures: String,
    /// The peak of its memory, in per cent of the limit.
    pub peak: u64,
}

impl Timelines {
    pub fn add(&mut self, case: &JudgedCase) {
        for result in &case.results {
            let timeline = self.0.entry(result.device.index).or_insert_with(|| Timeline {
                cases: 0,
                step: case.run.seconds.max(1e-3) / SLICES as f64,
                end: 0.0,
                slices: vec![Slice::default(); SLICES],
            });
            let failed = result.judgement.verdict == Verdict::Failed;
            timeline.add(result.record.finished.max(0.0), result.record.seconds.max(0.0), failed);
        }
    }

    /// The seconds that the lanes span, and the lanes.
    pub fn lanes<'a>(&self, runs: &'a Runs) -> (f64, Vec<Lane<'a>>) {
        let ends = self.0.values().map(|timeline| timeline.end);
        let span = ends.chain(runs.records().map(|run| run.seconds)).fold(1e-3, f64::max);
        let in_flight = self.0.values().flat_map(|t| t.slices.iter().map(|s| s.busy / t.step));
        let most = in_flight.fold(1.0, f64::max);
        let lane = |device: &'a Device| {
            let timeline = self.0.get(&device.index);
            let (busy, failures) = timeline.map(|t| t.paths(span, most)).unwrap_or_default();
            let (peak, limit) = (device.record.memory.peak.0, device.record.memory_limit.0);
            let peak = (100.0 * peak as f64 / limit.max(1) as f64).ceil().min(100.0) as u64;
            Lane {
                device,
                cases: counted(timeline.map_or(0, |t| t.cases), "case"),
                busy,
                failures,
                peak,
            }
        };
        (span, runs.devices.iter().map(lane).collect())
    }
}

impl Timeline {
    fn add(&mut self, end: f64, seconds: f64, failed: bool) {
        while end > self.step * SLICES as f64 {
            let join = |pair: &[Slice]| Slice {
                busy: pair[0].busy + pair[1].busy,
                failed: pair[0].failed || pair[1].failed,
            };
            self.slices = self.slices.chunks(2).map(join).collect();
            self.slices.resize(SLICES, Slice::default());
            self.step *= 2.0;
        }
        let start = (end - seconds).max(0.0);
        let [first, last] = [start, end].map(|time| ((time / self.step) as usize).min(SLICES - 1));
        for slice in first..=last {
            let from = slice as f64 * self.step;
            self.slices[slice].busy += (end.min(from + self.step) - start.max(from)).max(0.0);
        }
        self.slices[last].failed |= failed;
        self.cases += 1;
        self.end = self.end.max(end);
    }

    fn paths(&self, span: f64, most_in_flight: f64) -> (String, String) {
        let width = WIDTH * self.step / span;
        let (mut busy, mut failures) = (format!("M0 {HEIGHT}"), String::new());
        for (position, slice) in self.slices.iter().enumerate() {
            let height = (HEIGHT - 5.0) * slice.busy / self.step / most_in_flight;
            let height = if slice.busy > 0.0 { height.max(1.0) } else { 0.0 };
            busy += &format!("V{:.0}h{width:.2}", HEIGHT - height);
            if slice.failed {
                failures += &format!("M{:.1} 1.5h{width:.1}", position as f64 * width);
            }
        }
        (format!("{busy}V{HEIGHT}z"), failures)
    }
}
