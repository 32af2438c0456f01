//! Parses every text of a program, and follows the `use`s.

use std::collections::HashMap;

use super::{
    Program,
    errors::{File, Mistake, Span},
    files::used_path,
    limits,
    syntax::{self, Block},
};

const OVERRIDE_PATH: &str = "<--set>";

/// A program's syntax. Its lists go by [`Span::file`]: the sources, the overrides, the used files.
pub(super) struct Parsed<'a> {
    pub files: Vec<File<'a>>,
    pub blocks: Vec<Block<'a>>,
    /// For each source, the files that it uses directly or not, those that win first.
    pub libraries: Vec<Vec<usize>>,
    pub problems: Vec<Mistake>,
    program: &'a Program,
    by_path: HashMap<&'a str, usize>,
}

impl<'a> Parsed<'a> {
    pub fn new(program: &'a Program) -> Self {
        let mut parsed = Self {
            files: Vec::new(),
            blocks: Vec::new(),
            libraries: Vec::new(),
            problems: Vec::new(),
            program,
            by_path: HashMap::new(),
        };
        for source in &program.sources {
            parsed.add(&source.path, &source.text);
        }
        for text in &program.overrides {
            let file = parsed.add(OVERRIDE_PATH, text);
            let block = &parsed.blocks[file];
            let heads = block.children.iter().map(|child| child.head);
            let misplaced = heads.chain(block.uses.iter().map(|&(_, span)| span));
            parsed.problems.extend(misplaced.map(|at| at.error("`--set` takes only settings")));
        }
        for (file, source) in program.sources.iter().enumerate() {
            let mut libraries = Vec::new();
            parsed.follow(file, &mut vec![used_path("", &source.path)], &mut libraries);
            parsed.libraries.push(libraries);
        }
        parsed
    }

    /// The blocks of `--set`, in the order of the command line.
    pub fn overrides(&self) -> &[Block<'a>] {
        &self.blocks[self.program.sources.len()..][..self.program.overrides.len()]
    }

    /// A sentence for each `gap` of the sources.
    pub fn gaps(&self) -> Vec<String> {
        let files = self.files.iter().zip(&self.blocks).take(self.program.sources.len());
        let of_file = |(file, block): (&File<'_>, &Block<'_>)| {
            let gaps = block.with_inner().flat_map(|block| &block.gaps);
            Vec::from_iter(gaps.map(|gap| {
                format!(
                    "{} has a `gap`, which only you can accept by deleting it: {gap}",
                    file.path
                )
            }))
        };
        files.flat_map(of_file).collect()
    }

    /// The file that `use "written"` names in `file`, if it could be read.
    pub fn used_by(&self, file: usize, written: &str) -> Option<usize> {
        self.by_path.get(used_path(self.files[file].path, written).as_str()).copied()
    }

    /// Whether some `use` names this source.
    pub fn is_used(&self, source: usize) -> bool {
        self.by_path.contains_key(used_path("", self.files[source].path).as_str())
    }

    fn add(&mut self, path: &'a str, text: &'a str) -> usize {
        let file = self.files.len();
        self.files.push(File { path, text });
        self.blocks.push(syntax::parse(text, file as u32, &mut self.problems));
        file
    }

    /// `chain` holds the paths from a source to `file`.
    fn follow(&mut self, file: usize, chain: &mut Vec<String>, libraries: &mut Vec<usize>) {
        for (written, span) in self.blocks[file].uses.clone().into_iter().rev() {
            let path = used_path(self.files[file].path, &written);
            match self.library(&path, span, chain) {
                Ok(library) if libraries.contains(&library) => {}
                Ok(library) => {
                    libraries.push(library);
                    chain.push(path);
                    self.follow(library, chain, libraries);
                    chain.pop();
                }
                Err(problem) => {
                    self.problems.push(problem);
                    self.blocks[file].damaged = true;
                }
            }
        }
    }

    fn library(&mut self, path: &str, at: Span, chain: &[String]) -> Result<usize, Mistake> {
        if let Some(start) = chain.iter().position(|user| user == path) {
            let cycle = chain[start..].join(" uses ");
            return Err(at.error(format!("a `use` cycle: {cycle} uses {path}")));
        }
        if chain.len() > limits::NESTING {
            return Err(at.too_deep());
        }
        if let Some(&file) = self.by_path.get(path) {
            return Ok(file);
        }
        match self.program.used.get_key_value(path) {
            Some((path, Ok(text))) => {
                let file = self.add(path, text);
                self.by_path.insert(path, file);
                Ok(file)
            }
            Some((_, Err(cause))) => Err(at.error(format!("cannot read {path}: {cause}"))),
            None => Err(at.error(format!("{path} is not part of this program"))),
        }
    }
}
