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
