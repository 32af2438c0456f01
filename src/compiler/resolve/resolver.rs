//! What is known while one test is resolved.

use std::collections::{HashMap, HashSet};

use super::{bounds::Bounds, kind::Kind};
use crate::compiler::{
    errors::{File, Mistake, SHOWN, Span},
    limits,
    sweep::{Layers, Node, Sweep},
    syntax::{Block, Expr, Form, Key, Setting},
};

/// The recursion allowed in one value, through all the `let`s that it names.
pub(super) const MOST_DEPTH: usize = 4 * limits::NESTING;

#[derive(Clone, Copy)]
pub(super) struct Layer<'a> {
    pub block: &'a Block<'a>,
    pub guard: Option<usize>,
    /// A used file, which gives only its presets and `let`s.
    pub library: bool,
}

impl<'a> Layer<'a> {
    pub fn settings(&self) -> &'a [Setting<'a>] {
        if self.library { &[] } else { &self.block.settings }
    }
}

/// A `let` that has been resolved for this test.
#[derive(Clone)]
pub(super) struct Binding {
    pub node: Node,
    pub axes: Vec<usize>,
    /// The recursion that working it out takes.
    pub height: usize,
}

#[derive(Default)]
pub(super) struct Resolver<'a> {
    pub files: &'a [File<'a>],
    /// The blocks in which presets are looked up, the innermost first.
    pub scopes: Vec<&'a Block<'a>>,
    /// The blocks that give settings and `let`s, those that win first.
    pub layers: Vec<Layer<'a>>,
    pub sweep: Sweep,
    pub problems: Vec<Mistake>,
    /// Something was lost to an earlier error, so a name that is not found is no news.
    pub damaged: bool,
    /// By the place of the name in its `let`, and whether a range in it is an interval.
    pub bindings: HashMap<(Span, bool), Binding>,
    /// The `let`s being resolved, each with its layer.
    pub open_lets: Vec<(usize, Span)>,
    /// The axes met so far; what a value adds to it are the axes within that value.
    pub mentioned: Vec<usize>,
    pub checked: HashSet<(usize, Kind)>,
    pub let_bounds: HashMap<usize, Option<Bounds>>,
    pub depth: usize,
    pub deepest: usize,
    pub terms: usize,
    /// The mistakes of earlier tests.
    pub earlier: usize,
}

impl<'a> Resolver<'a> {
    /// Reads each setting of `key` that can apply to a case.
    pub fn layered<T>(
        &mut self,
        key: Key,
        mut read: impl FnMut(&mut Self, &'a Setting<'a>) -> Option<T>,
    ) -> Layers<T> {
        let mut values = Vec::new();
        for position in 0..self.layers.len() {
            let layer = self.layers[position];
            for setting in layer.settings().iter().filter(|setting| setting.key == key) {
                self.sweep.run.varies |= layer.guard.is_some() && !key.is_of_case();
                values.extend(read(self, setting).map(|value| (layer.guard, value)));
                if layer.guard.is_none() && !key.is_conditional() {
                    return values;
                }
            }
        }
        values
    }

    /// How many names a misspelt one is held against. That takes long, so none for a mistake that
    /// will only be counted.
    pub fn candidates(&self) -> usize {
        if self.earlier + self.problems.len() < SHOWN { usize::MAX } else { 0 }
    }

    /// Counts one term against the limits, and says whether they still hold.
    pub fn spend(&mut self, terms: usize, at: Span) -> bool {
        let already_refused = self.terms > limits::TERMS;
        self.terms += terms;
        if !already_refused && self.terms > limits::TERMS {
            let limit = limits::TERMS;
            self.problems.push(at.error(format!("a test is past the limit of {limit} terms here")));
        }
        self.terms <= limits::TERMS
    }

    /// Reports a mistake in `expr`, unless it has been reported as a syntax error.
    pub fn reject<T>(&mut self, expr: &Expr<'_>, problem: Mistake) -> Option<T> {
        if matches!(expr.form, Form::Broken) {
            self.damaged = true;
        } else {
            self.problems.push(problem);
        }
        None
    }

    pub fn text(&self, span: Span) -> &'a str {
        &self.files[span.file as usize].text[span.start as usize..span.end as usize]
    }
}
