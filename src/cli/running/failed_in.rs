//! `--failed-in`: the entries to run again, and the failures that the run cannot answer for.

use std::path::Path;

use crate::{
    cli::exit::{Exit, Stop, shown},
    compiler::{self, JobGraph, Program, Selection, printable},
    known::FailedCases,
    plumbing::counted,
};

/// The positions of the entries that failed in `earlier`, and the run's gaps.
pub(super) fn select(
    program: &Program,
    graph: &JobGraph,
    earlier: &Path,
) -> Result<(Vec<u32>, Vec<String>), Stop> {
    let failed = FailedCases::read(earlier).map_err(Stop::usage)?;
    let earlier = shown(earlier);
    let mut gaps = Vec::new();
    if failed.damaged_lines > 0 {
        let lines = counted(failed.damaged_lines, "damaged line");
        gaps.push(format!("The journal of {earlier} has {lines}, which may have been failures."));
    }
    if failed.count() == 0 {
        let nothing = || format!("nothing failed in {earlier}, so there is nothing to check");
        return Err(Stop::new(Exit::Incomplete, gaps.pop().unwrap_or_else(nothing)));
    }
    let (mut entries, mut missing) = (Vec::new(), failed.clone());
    for (position, (class, name)) in (0..).zip(names(graph)) {
        if failed.contains(class, &name) {
            missing.remove(class, &name);
            entries.push(position);
        }
    }
    if entries.is_empty() {
        let cause = format!("none of the cases that failed in {earlier} is in these specs");
        return Err(Stop::usage(cause));
    }

    // What `--filter` and `--tag` leave out was not asked for.
    let Selection { filters, tags } = &program.selection;
    if missing.count() > 0 && filters.len() + tags.len() > 0 {
        let whole = Program { selection: Selection::default(), ..program.clone() };
        for (class, name) in compiler::compile(&whole).iter().flat_map(names) {
            missing.remove(class, &name);
        }
    }
    if missing.count() > 0 {
        let example = missing.example().map(|case| format!(", such as {}", printable(case)));
        gaps.push(format!(
            "These specs do not hold {} that failed in {earlier}{}.",
            counted(missing.count(), "case"),
            example.unwrap_or_default()
        ));
    }
    Ok((entries, gaps))
}

/// The class and the name of each entry.
fn names(graph: &JobGraph) -> impl Iterator<Item = (&str, String)> {
    graph.entries.iter().map(|entry| {
        let case = &graph.cases[entry.case.0 as usize].case;
        (graph.tests[entry.test as usize].class.as_str(), case.to_string())
    })
}
