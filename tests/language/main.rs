//! The spec language, and the commands that only compile.

#[path = "../common/mod.rs"]
mod common;

mod commands;
mod covering;
mod errors;
mod faults;
mod formatting;
mod fusion;
mod limits;
mod manual;
mod mistakes;
mod properties;
mod run_settings;
mod structure;
mod values;
mod whole;

use convspec::compiler::{JobGraph, Program, Source, compile};

/// The least that a case needs.
const SHAPES: &str = "input = 2x4x8x8  filter = 6x4x3x3";

#[track_caller]
fn graph(text: &str) -> JobGraph {
    compile(&Program::inline(text)).unwrap_or_else(|errors| panic!("{errors}"))
}

/// The cases' names in the order of `list`, without the part that all defaults give.
#[track_caller]
fn names(text: &str) -> Vec<String> {
    let graph = graph(text);
    let cases = graph.entries.iter().map(|entry| &graph.cases[entry.case.0 as usize].case);
    cases.map(|case| case.to_string().replace("dir=fwd type=f32 layout=nchw ", "")).collect()
}

#[track_caller]
fn messages(text: &str) -> Vec<String> {
    let errors = compile(&Program::inline(text)).map(|_| ()).expect_err(text);
    errors.messages().map(str::to_owned).collect()
}

/// The errors of a file called a.conv, as they are printed.
#[track_caller]
fn report(text: &str) -> String {
    let program = Program { sources: vec![Source::new("a.conv", text)], ..Program::default() };
    compile(&program).map(|_| ()).expect_err(text).to_string()
}
