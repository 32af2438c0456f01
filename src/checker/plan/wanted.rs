//! What a case's selectors mean. Nothing else interprets them, and no back end sees them.

use crate::{
    checker::context::Context,
    conv::{Algo, Pick, Selector, Step},
    device::library::{Query, Variation},
    framework::{Framework, picks},
    outcome::{Heuristic, Work},
    registry::Registry,
};

#[derive(Clone, Debug, Default)]
pub(in crate::checker) struct Wanted {
    /// The selectors that pick checks by their names.
    named: Vec<Selector>,
    pub picks: Vec<Pick>,
    /// Why a pick is not among those, if one is not.
    pub unsent: Option<String>,
    pub heuristic: bool,
    pub fastest: bool,
    pub tuned: bool,
}

impl Wanted {
    /// Just what one selector names.
    pub fn only(selector: Selector) -> Self {
        Self { named: vec![selector], ..Self::default() }
    }

    pub fn of(cx: &Context<'_>) -> Self {
        Self::selecting(cx, cx.settings.algo.iter())
    }

    /// Where other settings of the knobs are wanted, which can take minutes to plan, all but those.
    pub fn before_knobs(cx: &Context<'_>) -> Option<Self> {
        let selectors = &cx.settings.algo;
        let others = selectors.iter().filter(|&selector| *selector != Selector::Knobs);
        let proposed = others.chain([&Selector::Graph]);
        selectors.contains(&Selector::Knobs).then(|| Self::selecting(cx, proposed))
    }

    fn selecting<'s>(cx: &Context<'_>, selectors: impl Iterator<Item = &'s Selector>) -> Self {
        let mut selection = Self::default();
        for selector in selectors {
            match selector {
                Selector::Tuned if cx.task.work != Work::Floor && Registry::autotune() => {
                    selection.tuned = true;
                }
                Selector::Tuned | Selector::Heuristic => selection.heuristic = true,
                Selector::Fastest => selection.fastest = true,
                &Selector::Pick(pick) => selection.add(cx, pick),
                Selector::One(Algo::Engine { .. })
                    if cx
                        .settings
                        .recorded
                        .is_some_and(|it| Some(it.cudnn) != cx.device.info().cudnn()) => {}
                // So that any spec can be tried on the CPU.
                Selector::Graph | Selector::Knobs if !cx.library.has_graph_api() => {
                    selection.named.push(Selector::Legacy);
                }
                _ => selection.named.push(selector.clone()),
            }
        }
        selection
    }

    fn add(&mut self, cx: &Context<'_>, pick: Pick) {
        let framework = Framework::from(pick);
        let unsent = framework.never_sends(cx.case, cx.device.info().into());
        if unsent.is_empty() || cx.settings.recorded.is_some() {
            self.picks.push(pick);
        } else {
            self.unsent =
                Some(format!("skipped: {framework} never sends cuDNN {}", unsent.join(" or ")));
        }
    }

    pub fn names(&self, algo: &Algo) -> bool {
        self.named.iter().any(|selector| selector.names(algo))
    }

    /// Whether every algorithm and every proposed engine is asked for.
    pub fn is_everything(&self) -> bool {
        self.names(&Algo::Step(Step::Legacy)) && self.names(&Algo::Step(Step::Graph))
    }

    /// Whether all that the heuristics of this API rank may run, so that their choice is known.
    fn sees_choice(&self, api: Step) -> bool {
        self.heuristic || self.names(&Algo::Step(api))
    }

    /// What to ask of each API. One that no selector concerns is not asked about the case.
    pub fn queries(&self, cx: &Context<'_>) -> Vec<(Step, Query)> {
        let (mut algorithms, mut named) = (self.fastest, Vec::new());
        for selector in &self.named {
            match selector {
                Selector::One(Algo::Engine { index, knobs }) => named.push((*index, knobs.clone())),
                Selector::One(_) => algorithms = true,
                _ => {}
            }
        }
        let has_picks = !self.picks.is_empty();
        algorithms |= has_picks && !cx.library.has_graph_api();
        let asks_graph = cx.library.has_graph_api()
            && (has_picks || !named.is_empty() || self.sees_choice(Step::Graph));
        let mut queries = Vec::new();
        if algorithms || (self.sees_choice(Step::Legacy) && !(asks_graph && cx.hints.skips_legacy))
        {
            queries.push((Step::Legacy, Query::Legacy));
        }
        if asks_graph {
            // Every other case of a hunt varies the knobs as a run does.
            let seed = cx.hints.exploring.map(|how| how.seed).filter(|seed| seed % 2 == 1);
            let variation = seed.map_or(Variation::OfTheBest, |seed| Variation::Drawn { seed });
            let vary_knobs = self.named.contains(&Selector::Knobs).then_some(variation);
            let is_asked = |list: &Heuristic| {
                let is_followed = self.picks.iter().any(|&pick| picks::lists(pick).contains(list));
                is_followed
                    || (self.sees_choice(Step::Graph) || !has_picks)
                        && !(*list == Heuristic::ModeB && cx.hints.skips_mode_b)
            };
            let lists = [Heuristic::ModeA, Heuristic::ModeB].into_iter().filter(is_asked).collect();
            queries.push((Step::Graph, Query::Graph { named, vary_knobs, lists }));
        }
        queries
    }
}
