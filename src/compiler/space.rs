//! Specs as a space to draw cases from, which may be far too large to list.

use super::{
    CaseNode, Errors, Program, Selection, Test, compile,
    expand::{Choosing, case_at},
    outline::sites,
    parsed::Parsed,
    random::Random,
    resolve::resolve,
    sweep::{Cover, Sweep},
};

/// The weight of a test that is no `sample(N)` is its number of combinations, up to this.
const HEAVIEST: f64 = 1000.0;
/// Starts from which a case is looked for, before a draw comes back empty.
const STARTS: usize = 256;

/// The tests of a program, each with a weight that goes by its number of cases.
#[derive(Debug)]
pub(crate) struct Space {
    /// Each with its weight.
    tests: Vec<(Test, Sweep, u64)>,
    selection: Selection,
}

/// A case of a space, and the choices that gave it.
#[derive(Clone, Debug)]
pub(crate) struct Drawn {
    pub node: CaseNode,
    test: usize,
    choosing: Choosing,
    /// The axes that count in it.
    axes: Vec<usize>,
}

impl Space {
    /// A test without a valid case is an error, as it is in a run.
    pub fn new(program: &Program) -> Result<Self, Errors> {
        let mut sampled = program.clone();
        sampled.overrides.push("cover = sample(64)".to_owned());
        let selected = compile(&sampled)?.tests;
        let parsed = Parsed::new(program);
        let mut tests = Vec::new();
        for site in sites(&parsed, &program.sources, &mut Vec::new()) {
            let sweep = resolve(&parsed, &site, 0)
                .map_err(|mistakes| Errors::new(mistakes, &parsed.files))?;
            if selected.contains(&site.test) {
                let weight = match sweep.cover {
                    Cover::Sample(count) => count,
                    _ => sweep.product().min(HEAVIEST) as u64,
                };
                tests.push((site.test, sweep, weight));
            }
        }
        Ok(Self { tests, selection: program.selection.clone() })
    }

    pub fn test_of(&self, drawn: &Drawn) -> &Test {
        &self.tests[drawn.test].0
    }

    pub fn tests(&self) -> impl Iterator<Item = (&Test, u64)> {
        self.tests.iter().map(|(test, _, weight)| (test, *weight))
    }

    /// A case of the test at this position.
    pub fn draw(&self, test: usize, random: &mut Random) -> Option<Drawn> {
        (0..STARTS).find_map(|_| {
            let choices =
                self.tests[test].1.axes.iter().map(|axis| random.below(axis.size)).collect();
            self.near(test, Choosing { choices, salt: random.next() }, random)
        })
    }

    /// Another case of the same test, with one to three other choices or with other draws.
    pub fn mutate(&self, drawn: &Drawn, random: &mut Random) -> Option<Drawn> {
        let (sweep, mut choosing) = (&self.tests[drawn.test].1, drawn.choosing.clone());
        for _ in 0..=random.below(3) {
            match drawn.axes.get(random.below(drawn.axes.len() as u64 + 1) as usize) {
                Some(&axis) => choosing.choices[axis] = random.below(sweep.axes[axis].size),
                None => choosing.salt = random.next(),
            }
        }
        self.near(drawn.test, choosing, random).filter(|new| new.node.case != drawn.node.case)
    }

    fn near(&self, test: usize, mut choosing: Choosing, random: &mut Random) -> Option<Drawn> {
        let (named, sweep, _) = &self.tests[test];
        let (row, axes) = case_at(sweep, &self.selection, &mut choosing, random)?;
        let kept = row.has_wanted_tag && self.selection.keeps_case(&named.class, &row.node.case);
        kept.then_some(Drawn { node: row.node, test, choosing, axes })
    }
}
