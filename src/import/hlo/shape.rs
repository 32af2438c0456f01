//! HLO's shapes, such as `f16[2,21,25,8]{3,2,1,0}`, and the labels of their axes.

use itertools::Itertools;

use crate::{
    conv::{DataType, Keyword},
    import::{
        call::{Order, Tensor},
        findings::{Refusal, cited},
        tensors,
    },
};

/// The shape that `text` starts with, or the first in the tuple that it starts with.
pub(super) fn leading(text: &str) -> Option<&str> {
    let text = text.trim_start_matches([' ', '(']);
    let (name, _) = text.split_once('[')?;
    let mut end = text.find(']')? + 1;
    if text[end..].starts_with('{') {
        end += text[end..].find('}')? + 1;
    }
    (!name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric())).then(|| &text[..end])
}

pub(super) fn data_type(shape: &str) -> Result<DataType, Refusal> {
    let name = shape.split('[').next().unwrap_or_default();
    DataType::from_word(name).ok_or_else(|| tensors::unknown_type(name))
}

/// The tensor of a shape whose axes have these `labels`, where `outer` are those of N and C.
pub(super) fn tensor(shape: &str, labels: &str, outer: [char; 2]) -> Result<Tensor, Refusal> {
    let damaged = |what: &str| Refusal::Damaged(format!("{} {what}", cited(shape)));
    let list = |open, close: &[char]| -> Option<Result<Vec<_>, _>> {
        let numbers = shape.split_once(open)?.1.split(close).next()?.split(',');
        Some(numbers.map(|number| tensors::integer("a shape", number.trim())).collect())
    };
    let sizes = list('[', &[']']).ok_or_else(|| damaged("is not a shape"))??;
    let order = list('{', &['}', ':']).ok_or_else(|| damaged("has no layout in braces"))??;
    if !order.iter().copied().sorted().eq(0..sizes.len() as i128) {
        return Err(damaged("has a layout that does not name each axis once"));
    }
    let labels: Vec<char> = labels.chars().collect();
    let position = |label: char| labels.iter().position(|&own| own == label);
    // The channels of a vector are an axis without a label, and lie closest together.
    let vector = position('?').filter(|&axis| order.first() == Some(&(axis as i128)));
    let axes: Vec<_> = outer.into_iter().chain('0'..='9').map_while(position).collect();
    if labels.len() != sizes.len() || axes.len() + vector.iter().len() != sizes.len() {
        return Err(damaged("does not fit `dim_labels`"));
    }
    let (mut strides, mut stride) = (vec![0; sizes.len()], 1i128);
    for axis in order.into_iter().map(|axis| axis as usize).filter(|&axis| Some(axis) != vector) {
        strides[axis] = stride;
        stride = stride.saturating_mul(sizes[axis]);
    }
    let logical = |list: &[i128]| axes.iter().map(|&axis| list[axis]).collect();
    let tensor = Tensor::new(data_type(shape)?, logical(&sizes), Order::Strides(logical(&strides)));
    tensor.in_vectors(vector.map_or(1, |axis| sizes[axis]))
}
