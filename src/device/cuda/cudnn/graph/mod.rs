//! The graph API: engines, as the heuristics propose them or as they are named.

pub(super) mod backend;
pub(super) mod engines;
mod knobs;
mod operation;
mod plan;

use std::{rc::Rc, sync::Arc};

use crossbeam::channel;
use cudarc::cudnn::sys::cudnnBackendHeurMode_t;
use indexmap::IndexMap;

use self::{
    engines::{Configuration, Graph, Target},
    plan::{Built, GraphPlan},
};
use super::{
    api::unless_declined,
    handle::{Handle, Spares},
};
use crate::{
    compiler::random::Random,
    conv::{Algo, Case, Knob},
    device::library::{Offer, Refusal, Variation},
    oracle::Note,
    outcome::Heuristic,
};

/// An engine's index and knobs.
type Setting = (u32, Vec<Knob>);

/// An engine's index, and several settings of its knobs.
type Settings = (u32, Vec<Vec<Knob>>);

/// What to offer. Mode A's proposals come first, by rank.
type Candidates = IndexMap<Setting, Candidate>;

#[derive(Default)]
pub(super) struct Candidate {
    /// Where a heuristic proposed it.
    pub proposed: Option<Configuration>,
    pub ranks: Vec<(Heuristic, u32)>,
    is_fallback: bool,
    notes: Vec<Note>,
}

/// Frameworks that follow mode A go on to the fallback list.
const MODES: [(cudnnBackendHeurMode_t, Heuristic); 3] = [
    (cudnnBackendHeurMode_t::CUDNN_HEUR_MODE_A, Heuristic::ModeA),
    (cudnnBackendHeurMode_t::CUDNN_HEUR_MODE_FALLBACK, Heuristic::ModeA),
    (cudnnBackendHeurMode_t::CUDNN_HEUR_MODE_B, Heuristic::ModeB),
];

pub(super) fn offer(
    (handle, spares): (&Rc<Handle>, &Arc<Spares>),
    case: &Case,
    named: &[Setting],
    vary_knobs: Option<Variation>,
    lists: &[Heuristic],
) -> Result<Vec<Offer>, Refusal> {
    let graph = Rc::new(Graph::new(handle.api, Target::Handle(handle), case)?);
    let offer = |((index, knobs), Candidate { proposed, ranks, is_fallback, notes }): (
        Setting,
        Candidate,
    )| {
        let algo = Algo::Engine { index, knobs: knobs.clone() };
        let (done, compiled) = channel::bounded(1);
        let compile = notes.contains(&Note::RuntimeCompiled).then(|| {
            let (spares, case, knobs) = (spares.clone(), case.clone(), knobs.clone());
            // A graph uses its handle, so the helper describes the case anew.
            let build = move |spare: &Handle| {
                let graph = Graph::new(spare.api, Target::Handle(spare), &case)?;
                Built::new(spare, &graph, &graph.configure(index, knobs)?)
            };
            Box::new(move || drop(done.send(spares.lend(build)))) as _
        });
        let (handle, graph) = (handle.clone(), graph.clone());
        let plan = move || {
            let built = compiled.try_recv().unwrap_or_else(|_| {
                let chosen = proposed.map_or_else(|| graph.configure(index, knobs), Ok);
                handle.planned(chosen.and_then(|chosen| Built::new(&handle, &graph, &chosen)))
            });
            Ok(Box::new(GraphPlan::new(built?, handle)) as _)
        };
        Offer { algo, ranks, is_fallback, notes, compile, plan: Box::new(plan) }
    };
    Ok(candidates(&graph, named, vary_knobs, lists)?.into_iter().map(offer).collect())
}

pub(super) fn candidates(
    graph: &Graph,
    named: &[Setting],
    vary_knobs: Option<Variation>,
    lists: &[Heuristic],
) -> Result<Candidates, Refusal> {
    let mut why_none = "the heuristics propose no engine for this case".to_owned();
    let mut candidates = Candidates::new();
    for (mode, heuristic) in MODES.into_iter().filter(|(_, of)| lists.contains(of)) {
        let proposed = unless_declined(graph.proposed(mode))?;
        for configuration in proposed.map_err(|reason| why_none = reason).unwrap_or_default() {
            if graph.forbids(&configuration.engine)? {
                why_none = "the heuristics propose no engine for `math = fma`".to_owned();
                continue;
            }
            let rank =
                candidates.values().filter(|other| other.is_listed_by(heuristic)).count() as u32;
            let candidate = candidates
                .entry((configuration.engine.index, configuration.knobs.clone()))
                .or_default();
            if !candidate.is_listed_by(heuristic) {
                candidate.is_fallback = mode == cudnnBackendHeurMode_t::CUDNN_HEUR_MODE_FALLBACK;
                candidate.ranks.push((heuristic, rank));
                candidate.notes = configuration.engine.notes().unwrap_or_default();
                candidate.proposed.get_or_insert(configuration);
            }
        }
    }
    for (index, settings) in unproposed(graph, &candidates, named, vary_knobs)? {
        // An engine that cannot be made says why when it is planned.
        let notes = graph.engine(index).and_then(|engine| engine.notes()).unwrap_or_default();
        for knobs in settings {
            let unlisted = || Candidate { notes: notes.clone(), ..Candidate::default() };
            candidates.entry((index, knobs)).or_insert_with(unlisted);
        }
    }
    if candidates.is_empty() { Err(Refusal::Declined(why_none)) } else { Ok(candidates) }
}

/// What is asked for besides the heuristics' proposals: engines, each with settings of its knobs.
fn unproposed(
    graph: &Graph,
    proposed: &Candidates,
    named: &[Setting],
    vary_knobs: Option<Variation>,
) -> Result<Vec<Settings>, Refusal> {
    let best_knobs =
        |index| proposed.keys().find(|(other, _)| *other == index).map(|(_, knobs)| knobs);
    let is_extra = |(index, knobs): &&Setting| !knobs.is_empty() || best_knobs(*index).is_none();
    let mut settings: Vec<_> =
        named.iter().filter(is_extra).map(|(index, knobs)| (*index, vec![knobs.clone()])).collect();
    if let Some(variation) = vary_knobs {
        for index in 0..graph.engine_count()? {
            let Ok(engine) = unless_declined(graph.engine(index))? else { continue };
            if graph.forbids(&engine)? {
                continue;
            }
            let ranges = unless_declined(engine.knob_ranges())?.unwrap_or_default();
            let base = best_knobs(index).cloned().unwrap_or_default();
            let variations = match variation {
                Variation::OfTheBest => knobs::variations(&ranges, &base),
                Variation::Drawn { seed } => {
                    let proposals = proposed.keys().map(|(_, knobs)| &knobs[..]);
                    knobs::drawn(&ranges, proposals, Random::new(seed).fork(index.into()))
                }
            };
            settings.push((index, [base].into_iter().chain(variations).collect()));
        }
    }
    Ok(settings)
}

impl Candidate {
    fn is_listed_by(&self, heuristic: Heuristic) -> bool {
        self.ranks.iter().any(|&(own, _)| own == heuristic)
    }
}
