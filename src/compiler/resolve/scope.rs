//! Which blocks a test draws on, and what its names stand for.

use itertools::Itertools;

use super::{
    kind::Context,
    resolver::{Binding, Layer, MOST_DEPTH, Resolver},
};
use crate::compiler::{
    errors::{Mistake, Span},
    limits,
    parsed::Parsed,
    sweep::{Axis, Guard, Node, Reach, Term},
    syntax::{Block, Expr, Form, Let},
};

/// What taking a preset counts against the limit on terms. Each name is looked up in every layer.
const TERMS_IN_A_LAYER: usize = 100;

impl<'a> Resolver<'a> {
    pub(super) fn enter(
        &mut self,
        parsed: &'a Parsed<'a>,
        source: usize,
        blocks: &[&'a Block<'a>],
    ) {
        let own = parsed.overrides().iter().rev().chain(blocks.iter().rev().copied());
        let libraries = parsed.libraries[source].iter().map(|&file| &parsed.blocks[file]);
        self.scopes = own.clone().chain(libraries.clone()).collect();
        for block in own {
            self.add_layer(block, None, &mut Vec::new());
        }
        self.layers.extend(libraries.map(|block| Layer { block, guard: None, library: true }));
        self.damaged |= self.layers.iter().any(|layer| layer.block.damaged);
    }

    /// Adds a block, then its presets. `open` holds the heads of the presets that led to it.
    fn add_layer(&mut self, block: &'a Block<'a>, outer: Option<usize>, open: &mut Vec<Span>) {
        self.layers.push(Layer { block, guard: outer, library: false });
        for with in block.withs.iter().rev() {
            let names = with.alternatives();
            let axis = (names.len() > 1).then(|| self.add_axis(names.len() as u64, Reach::Any));
            for (choice, name) in (0..).zip(names) {
                let Some(preset) = self.preset(name, open) else {
                    self.damaged = true;
                    continue;
                };
                let guard = axis.map(|axis| {
                    self.sweep.guards.push(Guard { outer, axis, choice });
                    self.sweep.guards.len() - 1
                });
                open.push(preset.head);
                self.add_layer(preset, guard.or(outer), open);
                open.pop();
            }
        }
    }

    pub(super) fn add_axis(&mut self, size: u64, reach: Reach) -> usize {
        self.sweep.axes.push(Axis { size, reach });
        self.sweep.axes.len() - 1
    }

    fn preset(&mut self, expr: &'a Expr<'a>, open: &[Span]) -> Option<&'a Block<'a>> {
        let name = match &expr.form {
            Form::Word(name) | Form::Literal(name) => *name,
            Form::Text(name) => name,
            _ => return self.reject(expr, expr.span.error("expected the name of a preset")),
        };
        let problem = match self.scopes.iter().find_map(|scope| scope.presets.get(name)) {
            _ if !self.spend(TERMS_IN_A_LAYER, expr.span) => return None,
            Some(preset) if open.contains(&preset.head) => {
                expr.span.error(format!("preset `{name}` takes itself"))
            }
            Some(_) if open.len() == limits::NESTING => expr.span.too_deep(),
            Some(preset) => return Some(preset),
            None if self.scopes.iter().any(|scope| scope.damaged) => return None,
            None => {
                let known = self.scopes.iter().flat_map(|scope| scope.presets.keys());
                let problem = expr.span.error(format!("unknown preset `{name}`"));
                let help = format!("define it with `preset {name} {{ ... }}`");
                problem.help(help).suggest(name, known.map(String::as_str).take(self.candidates()))
            }
        };
        self.reject(expr, problem)
    }

    /// The `let`s that `name` may stand for, with their layers. Within a `let`, it is never that
    /// `let` itself or a later one of its block, so `let n = n * 2` doubles an outer `n`.
    pub(super) fn definitions(&self, name: &str) -> Vec<(usize, &'a Let<'a>)> {
        let mut found = Vec::new();
        for (position, layer) in self.layers.iter().enumerate() {
            let Some(definition) = layer.block.lets.get(name) else { continue };
            let open = self.open_lets.iter().any(|&(_, open)| open == definition.name);
            let later = self.open_lets.last().is_some_and(|&(user_layer, user)| {
                user_layer == position && user.start < definition.name.start
            });
            if !open && !later {
                found.push((position, definition));
                if layer.guard.is_none() {
                    break;
                }
            }
        }
        found
    }

    /// What the `let` called `name` stands for, if there is one.
    pub(super) fn name(&mut self, name: &str, span: Span, context: Context) -> Option<Node> {
        let mut layers = Vec::new();
        for (layer, definition) in self.definitions(name) {
            let node = self.binding(layer, definition, span, context);
            layers.push((self.layers[layer].guard, node));
        }
        match layers.first()? {
            (None, _) => layers.pop().map(|(_, node)| node),
            _ => Some(Node { span, term: Term::Layered(layers) }),
        }
    }

    fn binding(&mut self, layer: usize, named: &'a Let<'a>, at: Span, context: Context) -> Node {
        let context = if context == Context::Interval { context } else { Context::Setting };
        let key = (named.name, context == Context::Interval);
        if let Some(binding) = self.bindings.get(&key).cloned() {
            self.deepest = self.deepest.max(self.depth + binding.height);
            if self.depth + binding.height > MOST_DEPTH {
                return self.broken(at.too_deep());
            }
            if self.spend(binding.axes.len(), at) {
                self.mentioned.extend(&binding.axes);
            }
            return used_at(binding.node, at);
        }
        if self.open_lets.len() == limits::NESTING {
            return self.broken(at.too_deep());
        }
        let (first_axis, deepest) = (self.mentioned.len(), self.deepest);
        self.deepest = self.depth;
        self.open_lets.push((layer, named.name));
        let mut node = self.value(&named.value, context);
        self.open_lets.pop();
        if !matches!(node.term, Term::Number(_) | Term::Word(_) | Term::Broken) {
            self.sweep.lets.push(node);
            node = Node { span: at, term: Term::Let(self.sweep.lets.len() - 1) };
        }
        let (axes, height) = (self.axes_since(first_axis), self.deepest - self.depth);
        self.deepest = self.deepest.max(deepest);
        self.bindings.insert(key, Binding { node: node.clone(), axes, height });
        used_at(node, at)
    }

    pub(super) fn axes_since(&self, start: usize) -> Vec<usize> {
        self.mentioned[start..].iter().copied().sorted_unstable().dedup().collect()
    }

    /// The error for a word that is no `let` here, and means nothing else either.
    pub(super) fn unknown_name(&self, name: &str, span: Span, words: &[&str]) -> Mistake {
        let lets = self.layers.iter().map(|layer| &layer.block.lets);
        if let Some(definition) = lets.clone().find_map(|lets| lets.get(name)) {
            let problem = span.error(format!("`{name}` is used before it has a value"));
            let help = "a `let` may use only the ones before it";
            return problem.help(help).related(definition.name, "it is defined here");
        }
        let known = lets.flat_map(|lets| lets.keys().copied()).chain(words.iter().copied());
        let problem = span.error(format!("unknown name `{name}`"));
        problem
            .help(format!("define it with `let {name} = ...`"))
            .suggest(name, known.take(self.candidates()))
    }
}

/// A word keeps the place where it is spelt, which is what its errors quote.
fn used_at(node: Node, span: Span) -> Node {
    if matches!(node.term, Term::Word(_)) { node } else { Node { span, ..node } }
}
