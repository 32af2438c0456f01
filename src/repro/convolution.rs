//! A case's sizes and types, as C++ text.

use std::fmt::Display;

use itertools::Itertools;

use crate::{
    conv::{Case, DataType, Role},
    device::{Description, TensorDescription},
};

pub(super) struct ConvolutionText<'a> {
    pub axes: usize,
    /// x, w and y.
    pub tensors: [TensorText<'a>; 3],
    /// The names of the two operands and of the result.
    pub first: char,
    pub second: char,
    pub result: char,
    pub pad: String,
    pub pad_end: String,
    pub stride: String,
    pub dilation: String,
    pub groups: u64,
    pub mode: String,
    pub compute: String,
    /// cuDNN's name for `scalar_type`.
    pub scalar_code: String,
    pub scalar_type: &'static str,
    pub alpha: String,
    pub beta: String,
}

pub(super) struct TensorText<'a> {
    pub name: char,
    pub c_type: &'static str,
    pub offset: u64,
    pub of: &'a TensorDescription,
}

/// cudarc's enumerations print as the names in cuDNN's headers.
impl<'a> ConvolutionText<'a> {
    pub fn new(case: &Case, description: &'a Description) -> Self {
        let [first, second] = case.direction.operands().map(name_of);
        let tensor = |role| {
            let (of, offset) = (description.tensor(role), case.storage(role).offset);
            TensorText { name: name_of(role), c_type: c_type(of.data_type), offset, of }
        };
        Self {
            axes: description.axes.len(),
            tensors: [Role::Input, Role::Filter, Role::Output].map(tensor),
            first,
            second,
            result: name_of(case.direction.result()),
            pad: list(&description.each_axis(|axis| axis.pad)),
            pad_end: list(&description.each_axis(|axis| axis.pad_end)),
            stride: list(&description.each_axis(|axis| axis.stride)),
            dilation: list(&description.each_axis(|axis| axis.dilation)),
            groups: case.geometry.groups,
            mode: format!("{:?}", description.mode),
            compute: format!("{:?}", description.compute),
            scalar_code: format!("CUDNN_DATA_{}", c_type(case.scalar_type()).to_uppercase()),
            scalar_type: c_type(case.scalar_type()),
            alpha: literal(case.alpha.0),
            beta: literal(case.beta.0),
        }
    }
}

fn name_of(role: Role) -> char {
    ['x', 'w', 'y'][role as usize]
}

pub(super) fn c_type(data_type: DataType) -> &'static str {
    match data_type {
        DataType::F64 => "double",
        DataType::F32 => "float",
        DataType::F16 => "__half",
        DataType::Bf16 => "__nv_bfloat16",
        DataType::I8 => "int8_t",
        DataType::I32 => "int32_t",
    }
}

/// A C++ literal that reads back as the same `double`.
pub(super) fn literal(value: f64) -> String {
    let nan = if value.is_sign_negative() {
        r#"-std::nan("0xfffffffffffff")"#
    } else {
        r#"std::nan("0xfffffffffffff")"#
    };
    format!("{value:?}").replace("inf", "INFINITY").replace("NaN", nan)
}

/// A C++ list: `{1, 2, 3}`.
pub(super) fn list(items: &[impl Display]) -> String {
    format!("{{{}}}", items.iter().format(", "))
}
