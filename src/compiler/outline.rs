//! Finds a program's tests and gives each its class.

use std::{collections::HashMap, path::Path};

use itertools::Itertools;

use super::{
    Source, Test,
    errors::{Mistake, Span, line_ends},
    files::used_path,
    parsed::Parsed,
    syntax::{Block, BlockKind},
};
use crate::conv::Case;

/// A test, with the blocks around it.
pub(super) struct Site<'a> {
    pub test: Test,
    /// `suite.test`, which unlike the class does not depend on what the file is called.
    pub name: String,
    /// The file first and the test last. A file without tests is its own test.
    pub blocks: Vec<&'a Block<'a>>,
    pub source: usize,
}

impl<'a> Site<'a> {
    pub fn block(&self) -> &'a Block<'a> {
        self.blocks[self.blocks.len() - 1]
    }

    /// The keyword and the name, or the first key of a file that is its own test.
    pub fn head(&self) -> Span {
        let block = self.block();
        let first = block.settings.first().filter(|_| block.kind == BlockKind::File);
        first.map_or(block.head, |first| first.key_span)
    }

    /// An error about the test as a whole: `predicate` follows its name.
    pub fn error(&self, predicate: &str) -> Mistake {
        self.head().error(match self.block().kind {
            BlockKind::File => format!("the spec {predicate}"),
            _ => format!("test `{}` {predicate}", self.block().name),
        })
    }

    pub fn runs_in_two_ways(&self, case: &Case) -> Mistake {
        self.error(&format!("runs one case in two ways: {case}")).help(
            "how a case is run, and what is expected of it, is never an axis: write two tests",
        )
    }

    pub fn has_too_many_cases(&self, most: u64) -> Mistake {
        self.error(&format!("takes the run past the limit of {most} cases"))
            .help("write `cover = pairs` or `cover = sample(N)`, or raise `--max-cases`")
    }
}

/// Every test, in the order of the sources.
pub(super) fn sites<'a>(
    parsed: &'a Parsed<'a>,
    sources: &[Source],
    problems: &mut Vec<Mistake>,
) -> Vec<Site<'a>> {
    let mut sites = Vec::new();
    let mut classes = Unique::default();
    for (source, stem) in stems(sources).into_iter().enumerate() {
        let Source { path, text } = &sources[source];
        let mut found = Vec::new();
        collect(&mut vec![&parsed.blocks[source]], &mut found, problems);
        let (mut line, mut counted) = (1, 0);
        for blocks in found {
            let start = blocks[blocks.len() - 1].head.start as usize;
            line += line_ends(&text[counted..start]) as u32;
            counted = start;
            let name = blocks[1..].iter().map(|block| &block.name).join(".");
            let class = if name.is_empty() { stem.clone() } else { format!("{stem}.{name}") };
            // Baselines hold classes, so no more is escaped than they have.
            let class = crate::plumbing::escape(&class, |c| !c.is_control()).into_owned();
            let test = Test { class: classes.claim(class), path: path.clone(), line };
            sites.push(Site { test, name, blocks, source });
        }
    }
    sites
}

fn collect<'a>(
    blocks: &mut Vec<&'a Block<'a>>,
    found: &mut Vec<Vec<&'a Block<'a>>>,
    problems: &mut Vec<Mistake>,
) {
    let block = blocks[blocks.len() - 1];
    for child in &block.children {
        blocks.push(child);
        collect(blocks, found, problems);
        blocks.pop();
    }
    let is_library = block.settings.is_empty() && block.withs.is_empty() && block.wheres.is_empty();
    match block.kind {
        _ if !block.children.is_empty() => {}
        BlockKind::File if is_library => {}
        BlockKind::Suite if !block.damaged => {
            let problem = block.head.error(format!("suite `{}` has no test", block.name));
            problems.push(problem.help("put a `test` in it, or make it one"));
        }
        _ => found.push(blocks.clone()),
    }
}

/// What each source's classes start with: its stem, after as many folders as tell it from the rest.
fn stems(sources: &[Source]) -> Vec<String> {
    let parts = |source: &Source| -> Vec<String> {
        if [Source::INLINE, Source::STDIN].contains(&source.path.as_str()) {
            return vec![source.path.replace(['<', '>'], "")];
        }
        let path = Path::new(&used_path("", &source.path)).with_extension("");
        let names = path.iter().filter(|part| *part != "/" && *part != "..");
        names.map(|part| part.to_string_lossy().into_owned()).collect()
    };
    let paths: Vec<_> = sources.iter().map(parts).collect();
    let mut endings = HashMap::<&[String], usize>::new();
    for path in paths.iter().unique() {
        (0..path.len()).for_each(|start| *endings.entry(&path[start..]).or_default() += 1);
    }
    // Sources that are still alike are numbered in the order of their paths, not of the arguments.
    let order = (0..sources.len()).sorted_by_key(|&source| &sources[source].path);
    let (mut stems, mut taken) = (vec![String::new(); sources.len()], Unique::default());
    for source in order {
        let path = &paths[source];
        let start = (0..path.len()).rfind(|&start| endings[&path[start..]] == 1).unwrap_or(0);
        stems[source] = taken.claim(path[start..].join("/"));
    }
    stems
}

/// Hands out names, with `_2`, `_3` and so on after one that is taken.
#[derive(Default)]
struct Unique(HashMap<String, usize>);

impl Unique {
    fn claim(&mut self, mut name: String) -> String {
        loop {
            let claims = self.0.entry(name.clone()).or_default();
            *claims += 1;
            if *claims == 1 {
                return name;
            }
            name = format!("{name}_{claims}");
        }
    }
}
