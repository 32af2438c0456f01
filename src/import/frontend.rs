//! The JSON in which cuDNN's C++ frontend prints a graph, alone or inside an error message.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;

use super::{
    call::{Call, Order, Tensor},
    findings::{Refusal, cited},
    graph::{self, Edge, Parameters, Pointwise},
    pasted,
    sheet::Sheet,
    tally::Tally,
    tensors,
};
use crate::{
    conv::{DataType, Direction, Math, Mode},
    plumbing::json_cause,
};

/// How a graph can start, without spaces: the frontend sorts its keys, and other tools may not.
const STARTS: [&str; 5] =
    [r#"{"context":{"#, r#"{"nodes":["#, r#"{"tensors":{"#, r#"{"json_version"#, r#"{"cudnn_"#];

#[derive(Deserialize)]
struct Graph {
    #[serde(default)]
    context: Context,
    nodes: Vec<Node>,
    tensors: BTreeMap<String, Described>,
}

/// The types of what does not state its own.
#[derive(Default, Deserialize)]
struct Context {
    compute_data_type: Option<String>,
    intermediate_data_type: Option<String>,
    io_data_type: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Node {
    tag: String,
    /// Each names a tensor, by a string or a number.
    inputs: BTreeMap<String, Value>,
    outputs: BTreeMap<String, Value>,
    compute_data_type: Option<String>,
    #[serde(alias = "math_mode")]
    mode: Option<String>,
    pre_padding: Vec<i64>,
    post_padding: Vec<i64>,
    stride: Vec<i64>,
    dilation: Vec<i64>,
    relu_lower_clip: Option<f64>,
    relu_upper_clip: Option<f64>,
    relu_lower_clip_slope: Option<f64>,
    elu_alpha: Option<f64>,
    swish_beta: Option<f64>,
}

#[derive(Deserialize)]
struct Described {
    data_type: Option<String>,
    dim: Vec<i64>,
    stride: Vec<i64>,
    #[serde(default)]
    is_virtual: bool,
}

pub(super) fn marks(line: &str) -> bool {
    let keys = ["cudnn_frontend_version", "CONV_FPROP", "CONV_DGRAD", "CONV_WGRAD"];
    line.contains("cudnn frontend json")
        || line.split(['"', '“', '”']).any(|word| keys.contains(&word.trim_end_matches('\\')))
}

pub(super) fn read(text: &str, sheet: &mut Sheet) {
    let mut tally = Tally::default();
    let text = pasted::unquoted(text);
    let (mut rest, mut line) = (text.as_str(), 1);
    while let Some(start) =
        rest.match_indices('{').map(|(at, _)| at).find(|&at| starts(&rest[at..]))
    {
        let mut values = serde_json::Deserializer::from_str(&rest[start..]).into_iter::<Value>();
        let value = values.next().expect("the text is not empty");
        let end = start + values.byte_offset().max(1);
        line += rest[..start].matches('\n').count();
        let counted = match value {
            // Another logger's JSON, which may hold a graph further in.
            Ok(value) if value.get("nodes").is_none() => {
                rest = &rest[start + 1..];
                continue;
            }
            value => (value.and_then(serde_json::from_value::<Graph>).map_err(unreadable))
                .and_then(|graph| tally.add(line, &graph.call()?, Vec::new(), Default::default())),
        };
        counted.unwrap_or_else(|refusal| tally.refuse(line, refusal));
        line += rest[start..end].matches('\n').count();
        rest = &rest[end..];
    }
    tally.write_to(sheet, None);
}

fn starts(object: &str) -> bool {
    let start: String = object.chars().filter(|c| !c.is_whitespace()).take(16).collect();
    STARTS.iter().any(|known| start.starts_with(known))
}

fn unreadable(error: serde_json::Error) -> Refusal {
    Refusal::Damaged(format!("this graph is cut short or damaged: {}", json_cause(&error)))
}

impl Graph {
    fn call(&self) -> Result<Call, Refusal> {
        graph::check_kinds(&self.nodes.iter().map(|node| &*node.tag).collect::<Vec<_>>())?;
        let (convolutions, steps): (Vec<_>, Vec<_>) =
            self.nodes.iter().partition(|node| node.tag.contains("CONV"));
        let node = convolutions[0];
        let (direction, [x, w, y]) = match &*node.tag {
            "CONV_FPROP" => (Direction::Fwd, ["X", "W", "Y"]),
            "CONV_DGRAD" => (Direction::Dgrad, ["DX", "W", "DY"]),
            "CONV_WGRAD" => (Direction::Wgrad, ["X", "DW", "DY"]),
            tag => return Err(Refusal::Foreign(format!("a spec has no direction {}", cited(tag)))),
        };
        let edges = [self.edge(node, x)?, self.edge(node, w)?, self.edge(node, y)?];
        let result = edges[direction.result() as usize].clone();
        let call = Call {
            direction,
            tensors: edges.map(|edge| edge.tensor),
            pad: wide(&node.pre_padding),
            pad_end: wide(&node.post_padding),
            stride: wide(&node.stride),
            dilation: wide(&node.dilation),
            mode: node.mode.as_deref().map_or(Ok(Mode::Xcorr), tensors::cudnn_mode)?,
            compute: data_type(&node.compute_data_type, &self.context.compute_data_type)?,
            math: Math::Default,
            alpha: 1.0,
            beta: 0.0,
            steps: None,
        };
        let steps = steps.into_iter().map(|node| self.pointwise(node));
        graph::fuse(call, result, steps.collect::<Result<_, _>>()?)
    }

    fn pointwise(&self, node: &Node) -> Result<Pointwise, Refusal> {
        let inputs = node.inputs.keys().map(|port| Ok((self.edge(node, port)?, 1.0)));
        Ok(Pointwise {
            mode: node.mode.clone().unwrap_or_default(),
            inputs: inputs.collect::<Result<_, Refusal>>()?,
            output: self.edge(node, "OUT_0")?,
            parameters: Parameters {
                lower_clip: node.relu_lower_clip,
                upper_clip: node.relu_upper_clip,
                slope: node.relu_lower_clip_slope,
                coefficient: node.elu_alpha.or(node.swish_beta),
            },
        })
    }

    fn edge(&self, node: &Node, port: &str) -> Result<Edge, Refusal> {
        let missing = || Refusal::Damaged(format!("the graph lacks the tensor {}", cited(port)));
        let id = node.inputs.get(port).or(node.outputs.get(port)).ok_or_else(missing)?;
        let id = id.as_str().map_or_else(|| id.to_string(), str::to_owned);
        let described =
            self.tensors.get(&id).filter(|it| !it.dim.is_empty()).ok_or_else(missing)?;
        let Context { intermediate_data_type, io_data_type, .. } = &self.context;
        let usual = if described.is_virtual { intermediate_data_type } else { io_data_type };
        let data_type = data_type(&described.data_type, usual)?;
        let order = Order::Strides(wide(&described.stride));
        let tensor = Tensor::new(data_type, wide(&described.dim), order);
        Ok(Edge { id, is_virtual: described.is_virtual, tensor })
    }
}

fn data_type(own: &Option<String>, usual: &Option<String>) -> Result<DataType, Refusal> {
    tensors::cudnn_type(own.as_deref().or(usual.as_deref()).unwrap_or("NOT_SET"))
}

fn wide(numbers: &[i64]) -> Vec<i128> {
    numbers.iter().map(|&number| number.into()).collect()
}
