//! Samples, and the cases that an import gives.

use convspec::{
    compiler::{self, JobGraph, Program},
    import::{self, Imported},
};

pub const TEXTPROTO: &str = include_str!("samples/layers.textproto");
pub const BENCHDNN: &str = include_str!("samples/shapes_small");
pub const MIOPEN: &str = include_str!("samples/driver.txt");
pub const PYTORCH: &str = include_str!("samples/traceback.txt");
pub const PLAIN_LOG: &str = include_str!("samples/plain.log");
pub const FUSED_LOG: &str = include_str!("samples/fused.log");
pub const LEGACY_LOG: &str = include_str!("samples/legacy.log");
pub const HLO: &str = include_str!("samples/module.hlo");
pub const FRONTEND: &str = include_str!("samples/frontend.txt");
pub const SAMPLES: [&str; 8] =
    [TEXTPROTO, BENCHDNN, MIOPEN, PYTORCH, FUSED_LOG, LEGACY_LOG, HLO, FRONTEND];

#[track_caller]
pub fn imported(text: &str) -> Imported {
    import::convert("in", text).unwrap_or_else(|error| panic!("{error}"))
}

#[track_caller]
pub fn compiled(spec: &str) -> JobGraph {
    compiler::compile(&Program::inline(spec)).unwrap_or_else(|errors| panic!("{errors}"))
}

/// Each case of a spec, with its run settings.
#[track_caller]
pub fn cases_of(spec: &str) -> Vec<String> {
    let graph = compiled(spec);
    let nodes = graph.entries.iter().map(|entry| &graph.cases[entry.case.0 as usize]);
    nodes.map(|node| format!("{}{}", node.case, node.settings)).collect()
}

#[track_caller]
pub fn cases(text: &str) -> Vec<String> {
    cases_of(&imported(text).spec)
}

/// The one case of `text`, from its `input` on, without the bias that benchdnn has by default.
#[track_caller]
pub fn sizes(text: &str) -> String {
    let [case] = cases(text).try_into().unwrap();
    case[case.find("input=").unwrap()..].replace(" bias=true", "")
}

/// Each test's class, without the file's stem, and its line in the foreign file.
#[track_caller]
pub fn places(text: &str) -> Vec<String> {
    let tests = compiled(&imported(text).aligned).tests;
    tests.iter().map(|test| format!("{}:{}", &test.class["inline.".len()..], test.line)).collect()
}

#[track_caller]
pub fn warnings(text: &str) -> Vec<String> {
    imported(text).warnings.iter().map(ToString::to_string).collect()
}

#[track_caller]
pub fn error(text: &str) -> String {
    import::convert("in", text).unwrap_err().to_string()
}
