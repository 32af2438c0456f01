//! Takes a program through the stages, a bounded amount of it at a time.

use std::sync::atomic::AtomicBool;

use itertools::Itertools;
use rayon::prelude::*;

use super::{
    Errors, JobGraph, Program,
    errors::Mistake,
    expand::{Expansion, Halt, Harvest, Tally},
    limits,
    link::Linker,
    outline::{Site, sites},
    parsed::Parsed,
    resolve::{check_words, resolve},
};

/// Tests that are resolved at once.
const BATCH: usize = 1024;
/// About how many cases wait to be linked at once.
const WAVE: f64 = 32768.0;

/// Compiles a program. One that selects no case is an error.
pub fn compile(program: &Program) -> Result<JobGraph, Errors> {
    let mut parsed = Parsed::new(program);
    let mut problems = std::mem::take(&mut parsed.problems);
    let sites = sites(&parsed, &program.sources, &mut problems);
    let mut build =
        Build { program, problems, linker: Linker::default(), cases: 0, refused: false };
    for batch in sites.chunks(BATCH) {
        build.batch(&parsed, batch);
    }
    let Build { mut problems, linker, cases, .. } = build;
    problems.extend(check_words(&parsed));
    if problems.is_empty() && linker.graph.entries.is_empty() {
        problems.push(nothing_selected(program, cases));
    }
    if problems.is_empty() {
        Ok(JobGraph { gaps: parsed.gaps(), ..linker.finish() })
    } else {
        Err(Errors::new(problems, &parsed.files))
    }
}

struct Build<'a> {
    program: &'a Program,
    problems: Vec<Mistake>,
    linker: Linker,
    /// How many have been worked out, selected or not.
    cases: u64,
    /// A limit is passed, so the remaining tests are only checked for mistakes.
    refused: bool,
}

/// What the pieces of the current test have come to so far.
#[derive(Default)]
struct Progress {
    cases: u64,
    tally: Tally,
    failed: bool,
}

impl<'a> Build<'a> {
    fn batch(&mut self, parsed: &'a Parsed<'a>, sites: &'a [Site<'a>]) {
        let (program, abandoned) = (self.program, AtomicBool::new(false));
        let earlier = self.problems.len();
        let prepare = |site| {
            let expansion =
                Expansion::new(resolve(parsed, site, earlier)?, site, program, &abandoned);
            Ok::<_, Vec<Mistake>>((expansion.least_cases(), expansion))
        };
        let mut expansions = Vec::new();
        let mut least = self.cases as f64;
        for prepared in sites.par_iter().map(prepare).collect::<Vec<_>>() {
            match prepared {
                Ok((cases, expansion)) => {
                    least += cases;
                    if least > program.most_worked_out() as f64 {
                        self.halt(Halt::TooManyCases, expansion.site);
                    }
                    expansions.push(expansion);
                }
                Err(problems) => self.problems.extend(problems),
            }
        }
        self.expand(&expansions);
    }

    fn expand(&mut self, expansions: &[Expansion<'_>]) {
        let pieces = expansions.iter().flat_map(|expansion| {
            let count = expansion.pieces().count();
            expansion.pieces().zip(1..).map(move |(piece, nth)| (expansion, piece, nth == count))
        });
        let mut pieces = pieces.peekable();
        let mut progress = Progress::default();
        let mut ready = Vec::new();
        while (pieces.peek().is_some() || !ready.is_empty()) && !self.refused {
            let (mut wave, mut weight) = (Vec::new(), 0.0);
            while (weight < WAVE || wave.len() < rayon::current_num_threads())
                && let Some(piece) = pieces.next()
            {
                weight += piece.0.piece_weight();
                wave.push(piece);
            }
            let harvests =
                wave.into_par_iter().with_max_len(1).map(|(expansion, piece, is_last)| {
                    (expansion.site, expansion.harvest(piece), is_last)
                });
            // Linking is serial, so the next wave is worked out beside it.
            ((), ready) = rayon::join(|| self.take_in(ready, &mut progress), || harvests.collect());
        }
    }

    /// Each harvest comes with its test, and whether it is that test's last.
    fn take_in(
        &mut self,
        wave: Vec<(&Site<'_>, Result<Harvest, Halt>, bool)>,
        progress: &mut Progress,
    ) {
        for (site, harvest, is_last) in wave {
            if let Err(halt) = harvest.and_then(|harvest| self.link(harvest, site, progress)) {
                progress.failed = true;
                self.halt(halt, site);
            }
            if is_last {
                self.end_test(site, std::mem::take(progress));
            }
        }
    }

    fn link(
        &mut self,
        harvest: Harvest,
        site: &Site<'_>,
        progress: &mut Progress,
    ) -> Result<(), Halt> {
        self.cases += harvest.cases;
        progress.cases += harvest.cases;
        progress.tally.add(harvest.tally);
        for row in harvest.rows {
            self.linker.add(row, site).map_err(Halt::Error)?;
        }
        let selected = self.linker.graph.entries.len() as u64;
        let most = self.program.max_cases.min(u32::MAX.into());
        if selected > most || self.cases > self.program.most_worked_out() {
            return Err(Halt::TooManyCases);
        }
        Ok(())
    }

    fn end_test(&mut self, site: &Site<'_>, progress: Progress) {
        let tests = self.linker.graph.tests.len();
        self.linker.end_test(&site.test);
        if progress.cases == 0 && !progress.failed {
            self.problems.push(progress.tally.no_case(site));
        } else if self.linker.graph.tests.len() > tests {
            for (cause, count) in progress.tally.dropped {
                *self.linker.graph.dropped.entry(cause).or_default() += count;
            }
        }
    }

    fn halt(&mut self, halt: Halt, site: &Site<'_>) {
        let most = self.program.max_cases;
        let problem = match halt {
            Halt::Error(problem) => return self.problems.push(*problem),
            Halt::Abandoned => return,
            Halt::TooManyCases => site.has_too_many_cases(most),
            Halt::TooMuchSearch => {
                let steps = limits::search_steps(most);
                let limit = format!("the limit of {steps} steps of search for valid cases");
                site.error(&format!("is past {limit} that satisfy its `where`"))
                    .help("narrow its ranges, or derive one value from another: `let k = c * 2`")
            }
        };
        if !std::mem::replace(&mut self.refused, true) {
            self.problems.push(problem);
        }
    }
}

fn nothing_selected(program: &Program, cases: u64) -> Mistake {
    if cases == 0 {
        let paths = program.sources.iter().map(|source| &source.path).join(", ");
        let help = "write one as `test name { input = 8x3x32x32  filter = 16x3x3x3 }`";
        return Mistake::new(format!("there is no test in {paths}")).help(help);
    }
    let filters = program.selection.filters.iter().map(|filter| {
        format!("{}filter `{}`", if filter.negative { "negative " } else { "" }, filter.pattern)
    });
    let tags = program.selection.tags.iter().map(|tag| format!("tag `{tag}`"));
    let selection = filters.chain(tags).join(", ");
    Mistake::new(format!("no case is selected by {selection}"))
        .help(format!("`convspec list` shows the {cases} that there are"))
}
