//! How long anything may take. No default is meant ever to blame a healthy engine.

use std::time::Duration;

use crate::{checker::Stage, compiler::CaseNode, outcome::DeviceKind};

/// From a worker's start until it is ready. Loading cuDNN from a cold network disk takes minutes.
pub(super) const STARTING: Duration = Duration::from_secs(300);

/// From a kill to the process's end. One that is stuck in the driver never ends.
pub(super) const DYING: Duration = Duration::from_secs(120);

/// Without even a pulse from a worker that has work.
pub(super) const SILENCE: Duration = Duration::from_secs(10);

/// For host work: one step of planning, or a stretch in which no case of a worker is in a stage
/// that has a limit.
pub(super) const HOST: Duration = Duration::from_secs(600);

/// The pause before a worker is started again after its `faults`th fault of the machine in a row.
pub(super) fn pause(kind: DeviceKind, faults: u32) -> Duration {
    // Another program may hold a GPU's memory for a while.
    let first = Duration::from_millis(if kind == DeviceKind::Cpu { 20 } else { 5000 });
    first * faults * faults
}

/// How soon the device's work on a case counts as stalled.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Pace {
    /// Any result is worth waiting for.
    Run,
    /// Most of a hunt's cases are small, and one hang stops a whole worker. A stall among others blames
    /// nothing, so it may come early.
    Hunt { is_alone: bool },
}

/// How long a case may stay in a stage without news. `timeout` is the command line's.
pub(super) fn stage(
    stage: Stage,
    node: &CaseNode,
    (kind, pace): (DeviceKind, Pace),
    timeout: Option<Duration>,
) -> Option<Duration> {
    // The estimates are for an H100.
    let whole = || node.case.estimated_seconds(&node.settings);
    let one = || node.case.estimated_execution();
    let usual = || {
        Duration::from_secs(match (kind, pace) {
            (DeviceKind::Cpu, _) => 120.0 + 20_000.0 * whole(),
            (_, Pace::Hunt { is_alone: false }) => 8.0 + 200.0 * one(),
            (_, Pace::Hunt { .. }) if !node.case.may_be_slow() => {
                20.0 + (1000.0 * one()).min(100.0)
            }
            _ => 120.0 + 200.0 * whole(),
        } as u64)
    };
    match stage {
        Stage::Waiting => None,
        Stage::Planning => Some(HOST),
        Stage::Preparing => Some(usual()),
        Stage::Running => Some(timeout.or(node.settings.timeout).unwrap_or_else(usual)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::compiler::parse_case;

    #[test]
    fn a_hunt_gives_up_on_a_small_case_within_seconds_and_blames_it_later() {
        let node = parse_case("input=1x8x8x8 filter=8x8x3x3 algo=knobs").unwrap();
        let seconds = |pace| {
            stage(Stage::Running, &node, (DeviceKind::Gpu(0), pace), None).unwrap().as_secs()
        };
        let hunts = [false, true].map(|is_alone| seconds(Pace::Hunt { is_alone }));
        assert_eq!(hunts, [8, 20]);
        assert!(seconds(Pace::Run) >= 120);
    }

    #[test]
    fn a_hunt_blames_a_case_with_a_long_axis_no_sooner_than_a_run() {
        // An engine that is right takes 19 s on this one, beside a hunt.
        let line = "dir=dgrad type=f16 input=1x16x32768x1 filter=6x8x1x1 stride=2x1 groups=2";
        let node = parse_case(line).unwrap();
        let limit = |pace| stage(Stage::Running, &node, (DeviceKind::Gpu(0), pace), None);
        assert_eq!(limit(Pace::Hunt { is_alone: true }), limit(Pace::Run));
    }
}
