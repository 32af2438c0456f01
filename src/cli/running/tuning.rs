//! What a run says about tuning while it goes.

use crate::outcome::{Check, Choice, Work};

/// So many new shapes in one run suggest that they will never be asked for again.
const MANY_SHAPES: u64 = 1000;

/// Counts the shapes that a run tunes, and words the two things that it says of them.
#[derive(Debug)]
pub struct Tuning {
    work: Work,
    shapes: u64,
}

impl Tuning {
    /// A count for a run that has tuned nothing yet.
    pub fn new(work: Work) -> Self {
        Self { work, shapes: 0 }
    }

    /// Takes the checks of a finished case, and returns a line for the user if one is due.
    pub fn notice(&mut self, checks: &[Check]) -> Option<String> {
        let tuned = |c: &Check| c.chosen_by.contains(&Choice::Tuned) && c.timing.is_some();
        // Other kinds of work time the registry's choices too.
        if self.work != Work::Check || !checks.iter().any(tuned) {
            return None;
        }
        self.shapes += 1;
        match self.shapes {
            1 => Some(
                "note: tuning the shapes that the registry lacks, which takes a while; \
                 CONVSPEC_AUTOTUNE=0 takes the heuristic's choice instead"
                    .to_owned(),
            ),
            MANY_SHAPES => Some(format!(
                "warning: this run has tuned {MANY_SHAPES} new shapes; \
                 unless they come again, `algo = heuristic` would be quicker"
            )),
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{oracle::Status, outcome::Timing};

    #[test]
    fn the_thousandth_new_shape_gets_the_one_warning() {
        let recalled = Check {
            chosen_by: vec![Choice::Tuned],
            ..Check::new("fft".parse().unwrap(), Status::Pass)
        };
        let timing =
            Some(Timing { median_us: 1.0, spread_us: 0.0, runs: 5, call_us: None, find_us: None });
        let (tuned, recalled) = ([Check { timing, ..recalled.clone() }], [recalled]);
        let mut tuning = Tuning::new(Work::Check);
        let mut said = Vec::new();
        for shape in 1..=2500 {
            assert_eq!(tuning.notice(&recalled), None);
            said.extend(tuning.notice(&tuned).map(|line| (shape, line.starts_with("warning"))));
        }
        assert_eq!(said, [(1, false), (1000, true)]);
    }
}
