//! The search for faults.
//!
//! [`search`] keeps a pool busy with cases from [`drawing`], and gives their failures to the
//! [`ledger`]. That starts [`jobs`] while the drawing goes on: [`triage`] shrinks a failure that no
//! fault explains, [`study`] learns and tests a condition, [`recheck`] tries a known fault anew, and
//! [`slow`] tells a slow engine from one that hangs.

mod crossing;
mod drawing;
mod effort;
mod flight;
mod folder;
mod jobs;
mod lab;
mod large;
mod ledger;
mod probes;
mod recheck;
mod replay;
mod search;
mod slow;
mod study;
mod totals;
mod triage;

pub(crate) use folder::{Findings, Folder, keep_in, kept_in};
pub(crate) use search::{Hunt, Limits};

use crate::{
    compiler::{
        CaseNode, Errors, Program, Source, Space, holds_only_faults, random::Random, shipped,
    },
    fault::Faults,
    journal::Fate,
    outcome::Work,
    runner::Demand,
};

/// Cases of each test by which the workers are chosen.
const SAMPLE: usize = 32;

pub(crate) enum News<'a> {
    Progress { cases: u64, kernels: u64, faults: usize },
    Fault { name: &'a str, summary: String, seconds: f64 },
    Rechecked { name: &'a str, fate: Fate, detail: &'a str },
    Trouble(&'a str),
}

/// The space of a hunt that is given none.
pub(crate) fn built_in_space() -> Source {
    Source::new("hunt.conv", shipped::named("hunt"))
}

/// The space of a hunt's specs. If they are files of faults it gives those too, and the built-in
/// space lends its parts to their fresh cases.
pub(crate) fn read(program: &Program) -> Result<(Space, Option<Faults>), Errors> {
    if !holds_only_faults(program) {
        return Ok((Space::new(program)?, None));
    }
    let faults = Faults::read(program)?;
    let built_in = Program { sources: vec![built_in_space()], ..Program::default() };
    // Specs without any test get the error that they always do.
    Ok((Space::new(if faults.0.is_empty() { program } else { &built_in })?, Some(faults)))
}

/// What a hunt asks of the machine, going by some of its cases and by the examples of its known faults.
pub(crate) fn demand(space: &Space, Findings { totals, known, .. }: &Findings) -> Demand {
    let mut random = Random::new(0);
    let tests = (0..space.tests().count()).flat_map(|test| [test; SAMPLE]);
    let drawn = tests.filter_map(|test| Some(space.draw(test, &mut random)?.node));
    let drawn = drawn.filter(|it| !(totals.record.only_rechecks && it.case.is_large()));
    let large = known.0.iter().flat_map(|it| &it.examples).filter(|it| it.case.is_large());
    let large =
        large.map(|it| CaseNode { case: it.case.clone(), settings: it.settings.clone().into() });
    Demand::of(Work::Hunt, &Vec::from_iter(drawn.chain(large)))
}
