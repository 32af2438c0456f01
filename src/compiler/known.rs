//! Reading faults and lone conditions, which no job graph holds.

use std::str::FromStr;

use indexmap::IndexMap;

use super::{
    Errors, Program, compile,
    fault::{CaseCondition, FaultBlock},
    outline::sites,
    parsed::Parsed,
    resolve::{resolve_condition, resolve_fault},
};

/// A program's faults, in order, each with its examples. A file without any test has none.
pub(crate) fn fault_blocks(program: &Program) -> Result<Vec<FaultBlock>, Errors> {
    let parsed = Parsed::new(program);
    let sites = sites(&parsed, &program.sources, &mut Vec::new());
    if sites.is_empty() && parsed.problems.is_empty() {
        return Ok(Vec::new());
    }
    let graph = compile(program)?;
    let mut faults = IndexMap::new();
    let mut entries = graph.entries.chunk_by(|one, other| one.test == other.test);
    for site in &sites {
        let refuse = |mistakes| Errors::new(mistakes, &parsed.files);
        let Some(fault) = resolve_fault(&parsed, site).map_err(refuse)? else {
            let mistake = site.error("is in no `fault` block, so it makes nothing known");
            return Err(refuse(vec![
                mistake.help("a hunt's faults.conv shows how faults are written"),
            ]));
        };
        let cases = entries.next().unwrap_or_default().iter();
        let fault = faults.entry((site.source, fault.start)).or_insert(fault);
        fault.examples.extend(cases.map(|entry| graph.cases[entry.case.0 as usize].clone()));
    }
    Ok(faults.into_values().collect())
}

/// Whether every test of a program is the example of a fault. It expands none.
pub fn holds_only_faults(program: &Program) -> bool {
    let parsed = Parsed::new(program);
    let sites = sites(&parsed, &program.sources, &mut Vec::new());
    sites.iter().all(|site| matches!(resolve_fault(&parsed, site), Ok(Some(_))))
}

impl FromStr for CaseCondition {
    type Err = Errors;

    fn from_str(text: &str) -> Result<Self, Errors> {
        if text.is_empty() {
            return Ok(Self::default());
        }
        let program = Program::inline(format!("where {text}"));
        let mut parsed = Parsed::new(&program);
        let mistakes = std::mem::take(&mut parsed.problems);
        let condition =
            if mistakes.is_empty() { resolve_condition(&parsed) } else { Err(mistakes) };
        condition.map_err(|mistakes| Errors::new(mistakes, &parsed.files))
    }
}
