//! A source's errors and warnings, and what each of its tests comes to.

use std::{
    ops::Range,
    sync::atomic::{AtomicBool, Ordering::Relaxed},
};

use super::{Accuracy, Census, Location};
use crate::compiler::{
    Program,
    errors::{Mistake, SHOWN, Span, in_order},
    expand::Expansion,
    outline::{Site, sites},
    parsed::Parsed,
    resolve::{check_words, resolve},
    warnings::without_effect,
};

/// The steps that each test gets: at first for about 500 cases, and then for 50,000.
const PASSES: [u64; 2] = [50_000, 5_000_000];

pub(crate) struct Diagnostic<'a> {
    pub is_error: bool,
    /// In the source. A mistake in a used file is shown at the `use`.
    pub range: Range<usize>,
    pub message: String,
    pub help: Option<String>,
    pub related: Option<(Location<'a>, &'static str)>,
}

pub(crate) struct Survey<'a> {
    pub diagnostics: Vec<Diagnostic<'a>>,
    /// The head of each test that has no mistake, in order.
    pub tests: Vec<(Range<usize>, Census)>,
}

/// Reports soon, and again if that left some test's cases unlisted. Once `cancelled`, it stops.
pub(crate) fn survey(program: &Program, cancelled: &AtomicBool, mut report: impl FnMut(Survey)) {
    let parsed = Parsed::new(program);
    let mut errors = parsed.problems.clone();
    let sites = sites(&parsed, &program.sources, &mut errors);
    let misspelt = check_words(&parsed);
    let mut counted: Vec<(&Site<'_>, Option<Census>)> = sites.iter().map(|it| (it, None)).collect();
    let is_exact =
        |census: &Option<Census>| census.is_some_and(|it| it.accuracy == Accuracy::Exact);
    for steps in PASSES {
        counted.retain_mut(|(site, census)| {
            if is_exact(census) || cancelled.load(Relaxed) {
                return true;
            }
            let found = resolve(&parsed, site, 0).and_then(|sweep| {
                Expansion::new(sweep, site, program, cancelled).census(steps).map_err(|it| vec![it])
            });
            *census = found.map_err(|mistakes| errors.extend(mistakes)).ok();
            census.is_some()
        });
        if cancelled.load(Relaxed) {
            return;
        }
        let tests = counted.iter().filter_map(|&(site, census)| Some((site, census?)));
        // A hunt takes such a test, so here it is no error.
        let too_large = tests.clone().filter(|(_, census)| census.cases > program.max_cases as f64);
        let mut warnings = without_effect(&parsed);
        warnings.extend(too_large.map(|(site, _)| site.has_too_many_cases(program.max_cases)));
        let shown = |mistakes, is_error| {
            let parsed = &parsed;
            in_order(mistakes)
                .into_iter()
                .take(SHOWN)
                .map(move |it| diagnostic(parsed, it, is_error))
        };
        report(Survey {
            diagnostics: shown([&errors[..], &misspelt].concat(), true)
                .chain(shown(warnings, false))
                .collect(),
            tests: tests.map(|(site, census)| (site.head().range(), census)).collect(),
        });
        if counted.iter().all(|(_, census)| is_exact(census)) {
            return;
        }
    }
}

fn diagnostic<'a>(parsed: &Parsed<'a>, mistake: Mistake, is_error: bool) -> Diagnostic<'a> {
    let Mistake { span, mut message, help, mut related } = mistake;
    let mut span = span.unwrap_or_default();
    if span.file != 0 {
        message = format!("in {}: {message}", parsed.files[span.file as usize].path);
        related = Some((span, "it is here"));
        span = use_of(parsed, span.file as usize);
    }
    let related = related.map(|(span, note)| (Location::new(span, &parsed.files), note));
    Diagnostic { is_error, range: span.range(), message, help, related }
}

/// The source's `use` of a file, or its first `use` if the file comes through another.
fn use_of(parsed: &Parsed<'_>, file: usize) -> Span {
    let uses = &parsed.blocks[0].uses;
    let direct = uses.iter().find(|(written, _)| parsed.used_by(0, written) == Some(file));
    direct.or(uses.first()).map(|&(_, span)| span).unwrap_or_default()
}
