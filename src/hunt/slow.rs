//! The checks that were given up as too slow, and whether one of them hangs.
//!
//! No wait can tell, since a right engine can take minutes. But its time falls with the case's size,
//! and a hang's does not. So the case is shrunk under a short limit, and the smallest one that still
//! outlasts that gets the whole limit.

use std::{collections::BTreeMap, slice};

use super::{lab::Lab, replay::Replay, triage::smallest};
use crate::{
    conv::{Algo, Direction},
    fault::Example,
    oracle::Status,
    outcome::Check,
    shrink::Answer,
};

/// The seconds of hunting that earn one inquiry. It takes a minute or two, and slows the whole GPU.
const INTERVAL: f64 = 300.0;
/// An engine's next inquiry waits until so many times as many of its checks have been given up.
const BACKING_OFF: u64 = 4;

#[derive(Default)]
struct Engine {
    given_up: u64,
    /// How many that was at its last inquiry.
    asked_at: u64,
    /// The smallest since then.
    waiting: Option<Example>,
}

#[derive(Default)]
pub(super) struct SlowChecks {
    engines: BTreeMap<(Direction, Algo), Engine>,
    inquiries: u32,
}

impl SlowChecks {
    pub fn offer(&mut self, slow: Example) {
        let engine = self.engines.entry((slow.case.direction, slow.check.algo.family()));
        let engine = engine.or_default();
        engine.given_up += 1;
        if engine.waiting.as_ref().is_none_or(|other| slow.size() < other.size()) {
            let check = Check { status: Status::Timeout, cause: None, ..slow.check };
            engine.waiting = Some(Example { check, ..slow });
        }
    }

    /// The check that is due for an inquiry after so many seconds of hunting, as the timeout that it may be.
    pub fn next(&mut self, hunted: f64) -> Option<Example> {
        if f64::from(self.inquiries) * INTERVAL > hunted {
            return None;
        }
        let is_due =
            |it: &&mut Engine| it.waiting.is_some() && it.given_up >= BACKING_OFF * it.asked_at;
        let engine = self.engines.values_mut().filter(is_due).min_by_key(|it| it.asked_at)?;
        (engine.asked_at, self.inquiries) = (engine.given_up, self.inquiries + 1);
        engine.waiting.take()
    }
}

/// The timeout that it comes to, if it hangs and the hunt lasts long enough to show that.
pub(super) fn inquire(lab: &Lab<'_>, slow: &Example) -> Option<Example> {
    let replay = &mut Replay::new(lab, slow);
    if replay.answers(slice::from_ref(&slow.case))?[0] != Answer::Fails {
        return None;
    }
    let case = smallest(replay);
    let checks = replay.patient_checks(&case, &slow.settings.algo)?;
    Some(slow.varied(&case, replay.recurrence(&slow.check.algo, &checks)?))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{
        compiler::{CaseNode, parse_case},
        conv::{Case, Role},
        outcome::Cause,
    };

    fn given_up(line: &str, algo: &str) -> Example {
        let node = parse_case(line).unwrap();
        let check = Check::unsupported(algo.parse().unwrap(), Cause::TooSlow, "");
        Example::new(&node.case, &node.settings, &check, None)
    }

    /// Inquires into a case on an engine that takes these seconds, where the whole limit is 120.
    fn inquired(line: &str, seconds: fn(f64) -> f64) -> Option<Example> {
        let elements = |case: &Case| case.shape(Role::Input).elements() as f64;
        let check = |node: &CaseNode| {
            let limit = node.settings.timeout.map_or(120.0, |it| it.as_secs_f64());
            let is_late = seconds(elements(&node.case)) > limit;
            vec![Check::new(
                "fft".parse().unwrap(),
                if is_late { Status::Timeout } else { Status::Pass },
            )]
        };
        let run = |all: &[CaseNode]| Some(all.iter().map(check).collect());
        let (stack, has_hung) = (Default::default(), true.into());
        let mut slow = SlowChecks::default();
        slow.offer(given_up(line, "fft"));
        inquire(&Lab { run: &run, faults: &[], typical: &[], stack, has_hung }, &slow.next(0.0)?)
    }

    #[test]
    fn an_engine_that_takes_an_hour_is_not_blamed_and_one_that_hangs_is() {
        let long = "input=3x4x100000 filter=2x4x3";
        assert!(inquired(long, |elements| elements / 300.0).is_none());
        let hang = inquired(long, |it| if it >= 5000.0 { f64::INFINITY } else { 0.0 }).unwrap();
        assert_eq!((hang.check.status, hang.settings.timeout), (Status::Timeout, None));
        assert!(hang.line().ends_with("input=1x1x5000 filter=1x1x1 algo=fft"), "{}", hang.line());

        let large = "type=f16 input=8x32x5376x2370 filter=32x32x3x3 pad=1";
        assert!(inquired(large, |elements| elements / 1e6).is_none());
        assert!(inquired(large, |it| if it >= 2e9 { f64::INFINITY } else { 0.0 }).is_some());
    }

    #[test]
    fn each_engine_gets_its_first_inquiry_before_any_gets_a_second() {
        let mut slow = SlowChecks::default();
        let offer = |slow: &mut SlowChecks, algo, lengths: &[u32]| {
            for length in lengths {
                slow.offer(given_up(&format!("input=1x1x{length} filter=1x1x1"), algo));
            }
        };
        let next = |slow: &mut SlowChecks, hunted| {
            slow.next(hunted).map(|it| (it.check.algo.to_string(), it.case.shape(Role::Input)[2]))
        };
        offer(&mut slow, "fft", &[5000]);
        assert_eq!(next(&mut slow, 1.0), Some(("fft".into(), 5000)));
        offer(&mut slow, "fft", &[7000, 6000]);
        assert_eq!(next(&mut slow, f64::INFINITY), None);
        offer(&mut slow, "fft", &[8000]);
        offer(&mut slow, "winograd", &[9000]);
        assert_eq!(next(&mut slow, INTERVAL - 1.0), None);
        assert_eq!(next(&mut slow, INTERVAL), Some(("winograd".into(), 9000)));
        assert_eq!(next(&mut slow, 2.0 * INTERVAL), Some(("fft".into(), 6000)));
    }
}
