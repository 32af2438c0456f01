//! From a test's syntax to its [`Sweep`]: looks up names, numbers the axes, checks each value.

mod alternatives;
mod bounds;
mod check;
mod conditions;
mod fault;
mod kind;
mod resolver;
mod run_settings;
mod scope;
mod unused;
mod values;

pub(super) use conditions::RunFact;

use itertools::Itertools;
use kind::Context;
pub(super) use kind::{Kind, words_of};
use resolver::Resolver;
pub(super) use unused::check_words;
pub(super) use values::FUNCTIONS;

use super::{
    errors::Mistake,
    fault::{CaseCondition, FaultBlock},
    outline::Site,
    parsed::Parsed,
    sweep::Sweep,
    syntax::{BlockKind, Key},
};

/// The test's sweep, or its mistakes, after so many `earlier` ones.
/// There are none to report if it holds a syntax error.
pub(super) fn resolve<'a>(
    parsed: &'a Parsed<'a>,
    site: &Site<'a>,
    earlier: usize,
) -> Result<Sweep, Vec<Mistake>> {
    let fault = resolve_fault(parsed, site)?;
    let mut resolver = Resolver { files: &parsed.files, earlier, ..Resolver::default() };
    resolver.enter(parsed, site.source, &site.blocks);
    resolver.case_settings(site);
    resolver.constraints();
    resolver.run_settings();
    fault.iter().for_each(|fault| resolver.as_example(fault));
    if resolver.damaged || !resolver.problems.is_empty() {
        return Err(resolver.problems);
    }
    Ok(resolver.sweep)
}

/// The fault that the test is an example of, if any.
pub(super) fn resolve_fault<'a>(
    parsed: &'a Parsed<'a>,
    site: &Site<'a>,
) -> Result<Option<FaultBlock>, Vec<Mistake>> {
    let Some(depth) = site.blocks.iter().rposition(|block| block.kind == BlockKind::Fault) else {
        return Ok(None);
    };
    let mut resolver = Resolver { files: &parsed.files, ..Resolver::default() };
    resolver.enter(parsed, site.source, &site.blocks[..=depth]);
    // Only the condition's own alternatives count against it, and not those of a `with`.
    resolver.sweep.axes.truncate(0);
    resolver.layers.retain(|layer| layer.guard.is_none());
    let fault = resolver.fault(site.blocks[depth]);
    fault.filter(|_| resolver.problems.is_empty()).map(Some).ok_or(resolver.problems)
}

/// The one `where` that the program's first source is.
pub(super) fn resolve_condition<'a>(parsed: &'a Parsed<'a>) -> Result<CaseCondition, Vec<Mistake>> {
    let mut resolver = Resolver { files: &parsed.files, ..Resolver::default() };
    let block = &parsed.blocks[0];
    let [condition] = &block.wheres[..] else {
        return Err(vec![Mistake::new("expected one condition")]);
    };
    let condition = resolver.case_condition(condition);
    condition.filter(|_| resolver.problems.is_empty()).ok_or(resolver.problems)
}

impl<'a> Resolver<'a> {
    fn case_settings(&mut self, site: &Site<'a>) {
        let written = self.layers.iter().rev().flat_map(|layer| layer.settings());
        let keys = written.map(|it| it.key).filter(|key| key.is_of_case()).unique().collect_vec();
        let absent = [Key::Input, Key::Filter].into_iter().filter(|key| !keys.contains(key));
        let absent = absent.map(|key| format!("no `{key}`")).join(" and ");
        if !absent.is_empty() && !self.damaged {
            let help = "a case needs both, as in `input = 8x3x32x32  filter = 16x3x3x3`";
            self.problems.push(site.error(&format!("has {absent}")).help(help));
        }
        for key in keys {
            let context = if key == Key::Values { Context::Interval } else { Context::Setting };
            let layers = self.layered(key, |this, setting| {
                let node = this.value(&setting.value, context);
                this.check(&node, Kind::of_key(key));
                Some(node)
            });
            self.sweep.settings.push((key, layers));
        }
    }
}
