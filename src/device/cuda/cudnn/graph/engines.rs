//! The engines of one case's operation graph, and their configurations.

use std::sync::Arc;

use cudarc::cudnn::sys::{
    cudnnBackendBehaviorNote_t as Behaviour, cudnnBackendHeurMode_t as Mode,
    cudnnBackendKnobType_t as KnobType, cudnnBackendNumericalNote_t as Numerical,
};
use itertools::Itertools;

use super::{
    backend::{Backend, Kind, Name},
    knobs::KnobRange,
    operation::operations,
};
use crate::{
    conv::{Case, Knob, Math, TensorName},
    device::{
        cuda::cudnn::{
            api::{Api, Code},
            handle::Handle,
            pointwise::Chain,
        },
        library::Refusal,
    },
    oracle::Note,
};

/// Room for the knobs of one engine, which has a handful.
const MOST_KNOBS: usize = 24;

const NUMERICAL_NOTES: [(Numerical, Note); 9] = [
    (Numerical::CUDNN_NUMERICAL_NOTE_TENSOR_CORE, Note::TensorCore),
    (Numerical::CUDNN_NUMERICAL_NOTE_DOWN_CONVERT_INPUTS, Note::DownConvertsInputs),
    (Numerical::CUDNN_NUMERICAL_NOTE_REDUCED_PRECISION_REDUCTION, Note::ReducedPrecisionReduction),
    (Numerical::CUDNN_NUMERICAL_NOTE_FFT, Note::Fft),
    (Numerical::CUDNN_NUMERICAL_NOTE_WINOGRAD, Note::Winograd),
    (Numerical::CUDNN_NUMERICAL_NOTE_WINOGRAD_TILE_4x4, Note::Winograd),
    (Numerical::CUDNN_NUMERICAL_NOTE_WINOGRAD_TILE_6x6, Note::Winograd),
    (Numerical::CUDNN_NUMERICAL_NOTE_WINOGRAD_TILE_13x13, Note::Winograd),
    (Numerical::CUDNN_NUMERICAL_NOTE_NONDETERMINISTIC, Note::Nondeterministic),
];

/// How cuDNN learns which GPU a graph is for.
pub(crate) enum Target<'a> {
    Handle(&'a Handle),
    /// A descriptor of its properties, with which there need be no GPU.
    #[cfg_attr(not(test), expect(dead_code))]
    Properties(Arc<Backend>),
}

pub(crate) struct Graph {
    descriptor: Arc<Backend>,
    math: Math,
    /// The buffer that it reads as z, if that is another tensor's.
    pub z_shares: Option<TensorName>,
    properties: Option<Arc<Backend>>,
}

/// An engine that supports a graph.
#[derive(Clone)]
pub(crate) struct Engine {
    descriptor: Arc<Backend>,
    pub index: u32,
}

/// An engine with a setting of its knobs.
#[derive(Clone)]
pub(crate) struct Configuration {
    pub descriptor: Arc<Backend>,
    pub engine: Engine,
    /// Sorted by kind.
    pub knobs: Vec<Knob>,
}

impl Graph {
    pub fn new(api: &'static Api, target: Target<'_>, case: &Case) -> Result<Self, Refusal> {
        let graph = Backend::new(api, Kind::CUDNN_BACKEND_OPERATIONGRAPH_DESCRIPTOR)?
            .with_parts(Name::CUDNN_ATTR_OPERATIONGRAPH_OPS, &operations(api, case)?)?;
        let (graph, properties) = match target {
            Target::Handle(handle) => {
                (graph.with_handle(Name::CUDNN_ATTR_OPERATIONGRAPH_HANDLE, handle)?, None)
            }
            Target::Properties(properties) => (graph, Some(properties)),
        };
        let z_shares = Chain::z_in(case).filter(|&name| name != TensorName::Z);
        Ok(Self { descriptor: graph.finalize()?, math: case.math, z_shares, properties })
    }

    pub fn blank(&self, kind: Kind) -> Result<Backend, Refusal> {
        Backend::new(self.descriptor.api, kind)
    }

    /// What one mode of the heuristics proposes, best first.
    pub fn proposed(&self, mode: Mode) -> Result<Vec<Configuration>, Refusal> {
        let heuristics = (self.blank(Kind::CUDNN_BACKEND_ENGINEHEUR_DESCRIPTOR)?)
            .with_part(Name::CUDNN_ATTR_ENGINEHEUR_OPERATION_GRAPH, &self.descriptor)?
            .with::<Mode>(Name::CUDNN_ATTR_ENGINEHEUR_MODE, &[mode as Code])?
            .with_parts(Name::CUDNN_ATTR_ENGINEHEUR_DEVICEPROP, self.properties.as_slice())?
            .finalize()?;
        let results = Name::CUDNN_ATTR_ENGINEHEUR_RESULTS;
        let kind = Kind::CUDNN_BACKEND_ENGINECFG_DESCRIPTOR;
        let descriptors = match heuristics.count(results)? {
            0 => Vec::new(),
            count => heuristics.children(results, kind, count)?,
        };
        descriptors.into_iter().map(Configuration::read).collect()
    }

    /// One more than the highest index of an engine for this kind of graph.
    pub fn engine_count(&self) -> Result<u32, Refusal> {
        let count =
            self.descriptor.one::<i64>(Name::CUDNN_ATTR_OPERATIONGRAPH_ENGINE_GLOBAL_COUNT)?;
        Ok(count.try_into().unwrap_or(0))
    }

    pub fn engine(&self, index: u32) -> Result<Engine, Refusal> {
        let descriptor = (self.blank(Kind::CUDNN_BACKEND_ENGINE_DESCRIPTOR)?)
            .with_part(Name::CUDNN_ATTR_ENGINE_OPERATION_GRAPH, &self.descriptor)?
            .with::<i64>(Name::CUDNN_ATTR_ENGINE_GLOBAL_INDEX, &[index.into()])?
            .with_parts(Name::CUDNN_ATTR_ENGINE_DEVICEPROP, self.properties.as_slice())?
            .finalize()?;
        Ok(Engine { descriptor, index })
    }

    /// A configuration that the heuristics need not have proposed.
    pub fn configure(&self, index: u32, knobs: Vec<Knob>) -> Result<Configuration, Refusal> {
        let engine = self.engine(index)?;
        let choice = |knob: &Knob| {
            (self.blank(Kind::CUDNN_BACKEND_KNOB_CHOICE_DESCRIPTOR)?)
                .with::<KnobType>(Name::CUDNN_ATTR_KNOB_CHOICE_KNOB_TYPE, &[knob.kind])?
                .with::<i64>(Name::CUDNN_ATTR_KNOB_CHOICE_KNOB_VALUE, &[knob.value])?
                .finalize()
        };
        let choices = knobs.iter().map(choice).collect::<Result<Vec<_>, _>>()?;
        let descriptor = (self.blank(Kind::CUDNN_BACKEND_ENGINECFG_DESCRIPTOR)?)
            .with_part(Name::CUDNN_ATTR_ENGINECFG_ENGINE, &engine.descriptor)?
            .with_parts(Name::CUDNN_ATTR_ENGINECFG_KNOB_CHOICES, &choices)?
            .finalize()?;
        Ok(Configuration { descriptor, engine, knobs })
    }

    /// Whether the case's math type rules an engine out. The graph API has no such setting.
    pub fn forbids(&self, engine: &Engine) -> Result<bool, Refusal> {
        let narrows = |note: &Note| matches!(note, Note::TensorCore | Note::DownConvertsInputs);
        Ok(self.math == Math::Fma && engine.numerical_notes()?.iter().any(narrows))
    }
}

impl Engine {
    fn numerical_notes(&self) -> Result<Vec<Note>, Refusal> {
        let codes = self.descriptor.all::<Numerical>(Name::CUDNN_ATTR_ENGINE_NUMERICAL_NOTE)?;
        let noted = NUMERICAL_NOTES.iter().filter(|&&(code, _)| codes.contains(&(code as Code)));
        Ok(noted.map(|&(_, note)| note).dedup().collect())
    }

    /// What it says of itself. One that wants its filter or bias in another order is declined.
    pub fn notes(&self) -> Result<Vec<Note>, Refusal> {
        let codes = self.descriptor.all::<Behaviour>(Name::CUDNN_ATTR_ENGINE_BEHAVIOR_NOTE)?;
        let has = |behaviour: Behaviour| codes.contains(&(behaviour as Code));
        if has(Behaviour::CUDNN_BEHAVIOR_NOTE_REQUIRES_FILTER_INT8x32_REORDER) {
            return Err(Refusal::Declined("the engine needs a reordered int8x32 filter".into()));
        }
        if has(Behaviour::CUDNN_BEHAVIOR_NOTE_REQUIRES_BIAS_INT8x32_REORDER) {
            return Err(Refusal::Declined("the engine needs a reordered int8x32 bias".into()));
        }
        let mut notes = self.numerical_notes()?;
        let compiled = has(Behaviour::CUDNN_BEHAVIOR_NOTE_RUNTIME_COMPILATION);
        notes.extend(compiled.then_some(Note::RuntimeCompiled));
        Ok(notes)
    }

    pub(super) fn knob_ranges(&self) -> Result<Vec<KnobRange>, Refusal> {
        let (name, kind) =
            (Name::CUDNN_ATTR_ENGINE_KNOB_INFO, Kind::CUDNN_BACKEND_KNOB_INFO_DESCRIPTOR);
        let range = |info: Arc<Backend>| {
            Ok(KnobRange {
                kind: info.one::<KnobType>(Name::CUDNN_ATTR_KNOB_INFO_TYPE)?,
                least: info.one::<i64>(Name::CUDNN_ATTR_KNOB_INFO_MINIMUM_VALUE)?,
                most: info.one::<i64>(Name::CUDNN_ATTR_KNOB_INFO_MAXIMUM_VALUE)?,
                step: info.one::<i64>(Name::CUDNN_ATTR_KNOB_INFO_STRIDE)?,
            })
        };
        self.descriptor.children(name, kind, MOST_KNOBS)?.into_iter().map(range).collect()
    }
}

impl Configuration {
    fn read(descriptor: Arc<Backend>) -> Result<Self, Refusal> {
        let (name, kind) =
            (Name::CUDNN_ATTR_ENGINECFG_ENGINE, Kind::CUDNN_BACKEND_ENGINE_DESCRIPTOR);
        let engine = (descriptor.children(name, kind, 1)?.pop())
            .ok_or_else(|| Refusal::Declined("the heuristics name no engine".into()))?;
        let index = engine.one::<i64>(Name::CUDNN_ATTR_ENGINE_GLOBAL_INDEX)? as u32;

        let name = Name::CUDNN_ATTR_ENGINECFG_KNOB_CHOICES;
        let choices =
            descriptor.children(name, Kind::CUDNN_BACKEND_KNOB_CHOICE_DESCRIPTOR, MOST_KNOBS)?;
        let knob = |choice: Arc<Backend>| {
            Ok(Knob {
                kind: choice.one::<KnobType>(Name::CUDNN_ATTR_KNOB_CHOICE_KNOB_TYPE)?,
                value: choice.one::<i64>(Name::CUDNN_ATTR_KNOB_CHOICE_KNOB_VALUE)?,
            })
        };
        let mut knobs = choices.into_iter().map(knob).collect::<Result<Vec<_>, Refusal>>()?;
        knobs.sort();
        Ok(Self { descriptor, engine: Engine { descriptor: engine, index }, knobs })
    }
}
