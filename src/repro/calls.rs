//! The algorithm or engine of a reproducer, in the words of cuDNN's headers.

use itertools::Itertools;

use super::{
    convolution::list,
    subject::{ReproError, Subject},
};
use crate::{
    conv::{Algo, Direction, Keyword, Knob, Layout, Math, NamedAlgo, Step},
    device::{Chain, Description, LegacySteps},
    oracle::Note,
};

pub(super) enum CudnnCalls {
    Legacy(Legacy),
    Graph(Graph),
}

pub(super) struct Legacy {
    pub algorithm: String,
    /// The direction in the type of the heuristics' entries, where the failure came in asking them.
    pub ranking: Option<&'static str>,
    /// What follows `cudnnConvolution` in the names of the direction's functions.
    pub function: &'static str,
    /// The operands, in the order in which those functions take them.
    pub operands: [char; 2],
    pub math: String,
    pub deterministic: bool,
    pub transforms: bool,
    /// Whether the case has something that only the execution gets to see.
    pub may_decline_late: bool,
    pub steps: Option<LegacySteps>,
}

pub(super) struct Graph {
    /// None where the failure came before any engine.
    pub index: Option<u32>,
    /// Whether to take the configuration that a heuristic proposes, as the run did.
    pub asks_heuristics: bool,
    /// Whether no run has told what the engine is, so that its kernels must.
    pub lacks_notes: bool,
    pub knobs: String,
    /// The direction in the name of the operation's descriptor, and in those of its attributes.
    pub operation: &'static str,
    pub attributes: &'static str,
    /// What those attributes call x, w and y.
    pub tensors: [&'static str; 3],
    pub only_fma: bool,
    pub may_want_reordering: bool,
    pub chain: Chain,
}

impl CudnnCalls {
    /// With the case as that API takes it.
    pub fn new(subject: &Subject) -> Result<(Description, Self), ReproError> {
        let case = &subject.case;
        let graph = |index, knobs| {
            let description = Description::new(case).map_err(ReproError::Indescribable)?;
            Ok((description, Self::Graph(Graph::new(subject, index, knobs)?)))
        };
        let legacy = |name| {
            let description = Description::legacy(case).map_err(ReproError::Indescribable)?;
            let legacy = Legacy::new(subject, name, &description)?;
            Ok((description, Self::Legacy(legacy)))
        };
        match &subject.algo {
            Algo::Named(name) => legacy(Some(*name)),
            Algo::Step(Step::Legacy) => legacy(None),
            Algo::Engine { index, knobs } => graph(Some(*index), knobs),
            Algo::Step(Step::Graph) => graph(None, &[]),
            Algo::Probe(probe) => Err(ReproError::Probe(*probe)),
            Algo::Step(_) => Err(ReproError::Step(subject.algo.clone())),
        }
    }
}

/// The notes of the algorithm or engine, where they are known before it is planned.
pub(super) fn known_notes(subject: &Subject) -> Option<Vec<Note>> {
    let check = subject.check();
    let Algo::Named(name) = subject.algo else {
        // A check that crashed has left no notes.
        return check.filter(|check| check.precision.is_some()).map(|check| check.notes.clone());
    };
    let documented = Description::algorithm(subject.case.direction, name)?.note();
    Some(check.iter().flat_map(|check| check.notes.clone()).chain(documented).collect())
}

impl Legacy {
    fn new(
        subject: &Subject,
        name: Option<NamedAlgo>,
        description: &Description,
    ) -> Result<Self, ReproError> {
        let case = &subject.case;
        let notes = known_notes(subject).or(name.is_none().then(Vec::new));
        let notes = notes
            .ok_or_else(|| ReproError::NoSuchAlgorithm(subject.algo.clone(), case.direction))?;
        let (family, function, operands, entry) = match case.direction {
            Direction::Fwd => ("FWD", "Forward", ['x', 'w'], "Fwd"),
            Direction::Dgrad => ("BWD_DATA", "BackwardData", ['w', 'y'], "BwdData"),
            Direction::Wgrad => ("BWD_FILTER", "BackwardFilter", ['x', 'y'], "BwdFilter"),
        };
        let ranking = name.is_none().then_some(entry);
        // A program that stops after asking never gets to use its algorithm.
        let name = name.unwrap_or(match case.direction {
            Direction::Fwd => NamedAlgo::ImplicitPrecompGemm,
            Direction::Dgrad | Direction::Wgrad => NamedAlgo::Algo0,
        });
        let steps = LegacySteps::new(case).map_err(ReproError::Indescribable)?;
        steps.iter().try_for_each(|steps| steps.allows(name)).map_err(ReproError::Indescribable)?;
        let name = name.word().trim_start_matches("algo_").to_uppercase();
        Ok(Self {
            algorithm: format!("CUDNN_CONVOLUTION_{family}_ALGO_{name}"),
            ranking,
            function,
            operands,
            math: format!("{:?}", description.math),
            deterministic: !notes.contains(&Note::Nondeterministic),
            transforms: notes.contains(&Note::Fft) || notes.contains(&Note::Winograd),
            may_decline_late: case.has_offset_or_blend(),
            steps,
        })
    }
}

impl Graph {
    fn new(subject: &Subject, index: Option<u32>, knobs: &[Knob]) -> Result<Self, ReproError> {
        let case = &subject.case;
        let (operation, attributes, tensors) = match case.direction {
            Direction::Fwd => ("FORWARD", "FORWARD", ["X", "W", "Y"]),
            Direction::Dgrad => ("BACKWARD_DATA", "BWD_DATA", ["DX", "W", "DY"]),
            Direction::Wgrad => ("BACKWARD_FILTER", "BWD_FILTER", ["X", "DW", "DY"]),
        };
        let knobs = knobs.iter().map(|knob| list(&[knob.kind.into(), knob.value])).collect_vec();
        Ok(Self {
            index,
            lacks_notes: known_notes(subject).is_none(),
            asks_heuristics: index.is_none() || subject.check().is_some_and(|it| it.rank.is_some()),
            knobs: list(&knobs),
            operation,
            attributes,
            tensors,
            only_fma: case.math == Math::Fma,
            may_want_reordering: case.filter.layout == Layout::Vect32,
            chain: Chain::new(case).map_err(ReproError::Indescribable)?,
        })
    }
}
