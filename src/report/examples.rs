//! A list of cases that stays short.

use super::{
    judged::JudgedCase,
    text::{grouped, one_line},
};

/// A count of cases, and the first few.
#[derive(Debug)]
pub(super) struct Examples {
    pub count: u64,
    pub first: Vec<Example>,
    kept: usize,
}

/// A case and a remark on it, safe to show.
#[derive(Debug)]
pub(super) struct Example {
    pub class: String,
    pub name: String,
    pub remark: String,
}

impl Default for Examples {
    fn default() -> Self {
        Self::keeping(Self::KEPT)
    }
}

impl Examples {
    pub const KEPT: usize = 50;

    pub fn keeping(kept: usize) -> Self {
        Self { count: 0, first: Vec::new(), kept }
    }

    pub fn add(&mut self, case: &JudgedCase, remark: impl FnOnce() -> String) {
        self.count += 1;
        if self.first.len() < self.kept {
            let [class, name] =
                [&case.selected.class, &case.name].map(|text| one_line(text).into_owned());
            self.first.push(Example { class, name, remark: one_line(&remark()).into_owned() });
        }
    }

    /// Says how many there are beyond the first `shown`.
    pub fn more(&self, shown: usize) -> Option<String> {
        let hidden = self.count - shown.min(self.first.len()) as u64;
        (hidden > 0).then(|| format!("and {} more", grouped(hidden)))
    }
}
