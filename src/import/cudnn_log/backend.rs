//! The records of the graph API, which hold an operation or a whole graph.

use super::fields::Node;
use crate::{
    conv::{Algo, Direction, Knob, Math},
    import::{
        call::{Call, Order, Tensor},
        findings::{Loss, Refusal, cited},
        graph::{self, Edge, Parameters, Pointwise},
        tensors,
    },
};

const KNOB: &str = "CUDNN_KNOB_TYPE_";

/// The names of `cudnnBackendKnobType_t`, in the order of their numbers.
const KNOBS: &str = "SPLIT_K SWIZZLE TILE_SIZE USE_TEX EDGE KBLOCK LDGA LDGB CHUNK_K SPLIT_H \
    WINO_TILE MULTIPLY SPLIT_K_BUF TILEK STAGES REDUCTION_MODE CTA_SPLIT_K_MODE SPLIT_K_SLC \
    IDX_MODE SLICED SPLIT_RS SINGLEBUFFER LDGC SPECFILT KERNEL_CFG WORKSPACE TILE_CGA TILE_CGA_M \
    TILE_CGA_N BLOCK_SIZE OCCUPANCY ARRAY_SIZE_PER_THREAD NUM_C_PER_BLOCK SPLIT_COLS TILE_ROWS \
    TILE_COLS LOAD_SIZE CTA_COUNT STREAM_K SPLIT_P_SLC TILE_M TILE_N WARP_SPEC_CFG SWAP_AB \
    INPUT_TMA_ENABLE OUTPUT_TMA_ENABLE FULL_PRECISION_MATH";

pub(super) fn call(record: Node<'_>) -> Result<Call, Refusal> {
    let operations: Vec<_> = record.operations().collect();
    if operations.is_empty() {
        return Err(Refusal::Foreign("this log does not show the graph that was executed".into()));
    }
    graph::check_kinds(&operations.iter().map(|(kind, _)| *kind).collect::<Vec<_>>())?;
    let addresses = record.find(&["variantPack"]);
    let (convolutions, steps): (Vec<_>, Vec<_>) =
        operations.into_iter().partition(|(kind, _)| kind.contains("CONV"));
    let (call, result) = convolution(convolutions[0].0, convolutions[0].1, addresses)?;
    let steps = steps.into_iter().map(|(_, node)| pointwise(node, addresses));
    graph::fuse(call, result, steps.collect::<Result<_, _>>()?)
}

/// The engine, if the record has all of it. A knob of a newer cuDNN is told to `remark`, and the
/// engine then stands for all its configurations.
pub(super) fn engine(record: Node<'_>, mut remark: impl FnMut(Loss, String)) -> Option<Algo> {
    record.find(&["numericalNotes", "variantPack"])?;
    let index = record.find(&["engine_id"])?.integer().ok()?.try_into().ok()?;
    let knob = |node: Node<'_>| {
        let name = node.name().trim_start_matches(KNOB);
        let kind = KNOBS.split(' ').position(|known| known == name);
        if kind.is_none() {
            let name = cited(node.name());
            remark(Loss::Changed, format!("{name} is unknown, so its engine is given no knobs"));
        }
        Some(Knob { kind: kind? as u32, value: node.integer().ok()?.try_into().ok()? })
    };
    let knobs = record.named(KNOB).map(knob);
    let mut knobs = knobs.collect::<Option<Vec<_>>>().unwrap_or_default();
    // The log shows an engine without knobs as one with -1 for each. Beside others, -1 is a value.
    if knobs.iter().all(|knob| knob.value == -1) {
        knobs.clear();
    }
    knobs.sort();
    knobs.dedup_by_key(|knob| knob.kind);
    Some(Algo::Engine { index, knobs })
}

fn convolution(
    kind: &str,
    node: Node<'_>,
    addresses: Option<Node<'_>>,
) -> Result<(Call, Edge), Refusal> {
    let direction = match kind {
        "CONVOLUTION_FORWARD" => Direction::Fwd,
        "CONVOLUTION_BACKWARD_DATA" => Direction::Dgrad,
        "CONVOLUTION_BACKWARD_FILTER" => Direction::Wgrad,
        _ => return Err(Refusal::Foreign(format!("a spec has no direction {}", cited(kind)))),
    };
    let [x, w, y] = [["xDesc", "dxDesc"], ["wDesc", "dwDesc"], ["yDesc", "dyDesc"]]
        .map(|names| edge(node.get(&names)?, addresses));
    let edges = [x?, w?, y?];
    let result = edges[direction.result() as usize].clone();
    let settings = node.get(&["convDesc"])?;
    let call = Call {
        direction,
        tensors: edges.map(|edge| edge.tensor),
        pad: settings.list("lowerPadA")?,
        pad_end: settings.list("upperPadA")?,
        stride: settings.list("strideA")?,
        dilation: settings.list("dilationA")?,
        mode: tensors::cudnn_mode(settings.word(&["mode"])?)?,
        compute: tensors::cudnn_type(settings.word(&["computeType", "dataType"])?)?,
        math: Math::Default,
        alpha: node.get(&["alpha"])?.real()?,
        beta: node.get(&["beta"])?.real()?,
        steps: None,
    };
    Ok((call, result))
}

fn pointwise(node: Node<'_>, addresses: Option<Node<'_>>) -> Result<Pointwise, Refusal> {
    let settings = node.get(&["pwDesc"])?;
    let mode = settings.word(&["mode"])?.trim_start_matches("CUDNN_POINTWISE_").to_owned();
    let mut inputs = Vec::new();
    for (name, factor) in [("xDesc", "alpha1"), ("bDesc", "alpha2"), ("tDesc", "alpha3")] {
        if let Some(input) = node.find(&[name]).filter(|input| input.find(&["uid"]).is_some()) {
            inputs.push((edge(input, addresses)?, node.real_if_given(&[factor])?.unwrap_or(1.0)));
        }
    }
    let parameters = Parameters {
        lower_clip: settings.real_if_given(&["ReluLowerClip"])?,
        upper_clip: settings.real_if_given(&["ReluUpperClip"])?,
        slope: settings.real_if_given(&["ReluLowerClipSlope"])?,
        coefficient: settings.real_if_given(&["EluAlpha", "SwishBeta"])?,
    };
    let output = edge(node.get(&["yDesc", "dxDesc"])?, addresses)?;
    Ok(Pointwise { mode, inputs, output, parameters })
}

fn edge(node: Node<'_>, addresses: Option<Node<'_>>) -> Result<Edge, Refusal> {
    let id = node.word(&["uid"])?.to_owned();
    let data_type = tensors::cudnn_type(node.word(&["type", "dataType"])?)?;
    let mut tensor =
        Tensor::new(data_type, node.list("dimA")?, Order::Strides(node.list("strideA")?));
    tensor.address = addresses.and_then(|pack| pack.find(&[&format!("Uid={id}")])?.address());
    tensor.alignment = node.word(&["alignmentInBytes"]).ok().and_then(|bytes| bytes.parse().ok());
    let tensor = tensor.in_vectors(node.find(&["vectCount"]).map_or(Ok(1), Node::integer)?)?;
    Ok(Edge { id, is_virtual: node.word(&["isVirtual"])? == "true", tensor })
}
