//! The settings of a case that can go back to their defaults.

use crate::{
    compiler::CaseNode,
    conv::{
        Algo, Case, CaseDraft, DataType, Keyword, Layout, Math, Mode, Operation, Real, Role,
        RunSettings, Selector, Storage,
        fusion::{Activation, ResidualBuffer},
    },
};

/// A default as spec text, and the change that restores it.
pub(super) type Reset = (&'static str, fn(&mut CaseDraft, &mut RunSettings));

/// No reset undoes another. The direction stays, as each has its own engines, and so do `repeat`
/// and `timeout`, without which some faults show only by luck or after minutes.
pub(super) const RESETS: [Reset; 17] = [
    ("seed = 0", |case, _| case.seed = 0),
    ("values = -1..1", |case, _| case.values = CaseDraft::VALUES),
    ("alpha = 1", |case, _| case.alpha = Real(1.0)),
    ("beta = 0", |case, _| case.beta = Real(0.0)),
    ("mode = xcorr", |case, _| case.mode = Mode::Xcorr),
    ("math = default", |case, _| case.math = Math::Default),
    ("groups = 1", |case, _| case.geometry.groups = 1),
    ("even padding", |case, _| {
        case.geometry.axes_mut().iter_mut().for_each(|axis| axis.pad_end = axis.pad);
    }),
    ("a packed input", |case, _| case.input.strides = None),
    ("a packed output", |case, _| case.output.strides = None),
    ("the input's layout for all tensors", |case, _| {
        let layout = case.input.layout;
        each(case, |storage| storage.layout = layout);
    }),
    ("layout = nchw", |case, _| each(case, |storage| storage.layout = Layout::Nchw)),
    ("the default compute type", |case, _| case.compute = case.input.data_type.default_compute()),
    ("the input's type for all tensors", |case, _| {
        let data_type = case.input.data_type;
        each(case, |storage| storage.data_type = data_type);
    }),
    ("type = f32", |case, _| {
        each(case, |storage| storage.data_type = DataType::F32);
        case.compute = DataType::F32;
    }),
    ("no workspace limit", |_, settings| settings.workspace = None),
    ("the default tolerance", |_, settings| settings.tolerance = None),
];

/// The same for the fused steps, which go only one at a time.
pub(super) const REMOVALS: [Reset; 5] = [
    ("activation = none", |case, _| case.fusion.activation = Activation::NONE),
    ("scale = false", |case, _| case.fusion.scale = false),
    ("residual.buffer = own", |case, _| case.fusion.buffer = ResidualBuffer::Own),
    ("residual = 0", |case, _| {
        (case.fusion.residual, case.fusion.buffer) = (Real(0.0), ResidualBuffer::Own);
    }),
    ("bias = false", |case, _| case.fusion.bias = false),
];

fn each(case: &mut CaseDraft, change: impl Fn(&mut Storage)) {
    Role::ALL.iter().for_each(|&role| change(case.storage_mut(role)));
}

/// The candidate after these resets, if that is another convolution. A graph engine's number would
/// name another engine in another kind of graph, so for one the kind stays.
pub(super) fn reset(candidate: &CaseNode, resets: &[Reset]) -> Option<CaseNode> {
    let (mut draft, mut settings) = (candidate.case.draft(), (*candidate.settings).clone());
    resets.iter().for_each(|(_, reset)| reset(&mut draft, &mut settings));
    let case = Case::new(draft).ok()?;
    let is_numbered = |selector: &Selector| matches!(selector, Selector::One(Algo::Engine { .. }));
    let has_its_engines = Operation::of(&candidate.case).has_graph_of(&case)
        || !settings.algo.iter().any(is_numbered);
    Some(CaseNode { case, settings: settings.into() })
        .filter(|reset| has_its_engines && reset != candidate)
}

/// The candidate after each one reset that changes it.
pub(crate) fn each_reset(candidate: &CaseNode) -> impl Iterator<Item = CaseNode> {
    RESETS.into_iter().filter_map(|one| reset(candidate, &[one]))
}
