//! The tail of what a worker prints, kept for the records of its failures.

use rustc_hash::FxHashMap;

use super::dispatch::{HEADING, Message, with_output};
use crate::{checker::Progress, compiler::CaseId, outcome::Check};

/// A stack of error messages fits, and a flood does not swell the journal.
const KEPT_BYTES: usize = 2000;

/// A worker's standard output and standard error.
#[derive(Debug, Default)]
pub(super) struct Output {
    tail: Vec<u8>,
    /// The bytes so far.
    total: u64,
    /// The bytes that were certainly printed before the messages that are being read.
    earlier: u64,
    /// For each case in flight, the bytes that were printed before it.
    starts: FxHashMap<CaseId, u64>,
}

impl Output {
    pub fn add(&mut self, bytes: &[u8]) {
        self.total += bytes.len() as u64;
        self.tail.extend_from_slice(bytes);
        self.tail.drain(..self.tail.len().saturating_sub(KEPT_BYTES));
    }

    /// Notes that every message so far has been read.
    pub fn caught_up(&mut self) {
        self.earlier = self.total;
    }

    /// Follows the cases in flight, and adds to each failure what was printed during its case.
    pub fn annotate(&mut self, message: &mut Message) {
        match message {
            Message::Progress(Progress::Entering { case, .. }) => {
                self.starts.entry(*case).or_insert(self.earlier);
            }
            Message::Progress(Progress::Finished { case, outcome }) => {
                let start = self.starts.remove(case).unwrap_or(self.earlier);
                let failures = outcome.checks.iter_mut().filter(|check| check.status.is_failure());
                failures.for_each(|check| self.quote(start, check));
            }
            _ => {}
        }
    }

    fn quote(&self, start: u64, check: &mut Check) {
        let reason = check.reason.get_or_insert_default();
        if !reason.contains(HEADING) {
            *reason = with_output(reason, &self.since(start));
        }
    }

    /// What was printed since the oldest case in flight began, or else the whole tail.
    pub fn last_words(&self) -> String {
        self.since(self.starts.values().copied().min().unwrap_or(0))
    }

    fn since(&self, start: u64) -> String {
        let length = (self.total - start).min(self.tail.len() as u64) as usize;
        String::from_utf8_lossy(&self.tail[self.tail.len() - length..]).trim().to_owned()
    }
}
