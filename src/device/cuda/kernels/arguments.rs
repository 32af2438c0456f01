//! The kernels' parameters, laid out as the structures of the same names in the `.cu` files.

use crate::{
    device::{
        contraction::Contraction,
        frame::{self, Content},
    },
    oracle::{Lattice, Tolerance},
};

#[repr(C)]
pub(super) struct Frame {
    address: u64,
    slots: u64,
    data_type: u64,
    first: u64,
    span: u64,
    rank: u64,
    /// The logical stride of the innermost axis.
    step: u64,
    is_packed: u64,
    size: [u64; 6],
    stride: [u64; 6],
    logical_stride: [u64; 6],
}

impl From<&frame::Frame> for Frame {
    fn from(frame: &frame::Frame) -> Self {
        let each = |field: fn(&crate::conv::StorageAxis) -> u64| {
            std::array::from_fn(|axis| frame.axes.get(axis).map_or(1, field))
        };
        Self {
            address: frame.region.address,
            slots: frame.slots(),
            data_type: frame.data_type as u64,
            first: frame.first,
            span: frame.span,
            rank: frame.axes.len() as u64,
            step: frame.axes.last().map_or(1, |axis| axis.logical_stride),
            is_packed: (frame.span == frame.shape.elements()).into(),
            size: each(|axis| axis.size),
            stride: each(|axis| axis.stride),
            logical_stride: each(|axis| axis.logical_stride),
        }
    }
}

#[derive(Default)]
#[repr(C)]
pub(super) struct Bands {
    before: u64,
    after: u64,
    pub len: u64,
}

impl From<Option<frame::Workspace>> for Bands {
    fn from(workspace: Option<frame::Workspace>) -> Self {
        let Some([before, after]) = workspace.map(|it| it.bands) else { return Self::default() };
        Self { before: before.address, after: after.address, len: before.len }
    }
}

#[repr(C)]
pub(super) struct Fill {
    pub frame: Frame,
    pub bands: Bands,
    pub elements: Content,
    pub around: Content,
}

#[repr(C)]
pub(super) struct Compare {
    pub frame: Frame,
    pub bands: Bands,
    pub tolerance: Tolerance,
    pub prior: Content,
    pub shape: [u64; 5],
    pub rank: u64,
    pub reference: u64,
    pub reference_type: u64,
    pub first_element: u64,
    pub elements: u64,
    pub guarded: u64,
    pub from: u64,
    pub watch: u64,
    pub runs_apart: u64,
    pub tally: u64,
}

#[repr(C)]
pub(super) struct CompareFused {
    pub plain: Compare,
    pub scale: Content,
    pub bias: Content,
    pub channel_type: u64,
    pub in_channel: u64,
}

#[repr(C)]
pub(super) struct Digest {
    pub words: u64,
    pub count: u64,
    pub tally: u64,
}

#[repr(C)]
pub(super) struct Reference {
    pub of: Contraction,
    pub window: u64,
    pub window_type: u64,
    pub plain: u64,
    pub plain_type: u64,
    pub result: u64,
    pub first_element: u64,
    pub elements: u64,
    pub is_partial: u64,
    pub rows: u64,
    pub terms: u64,
    pub splits: u64,
    pub rows_lead_first: u64,
    pub terms_lead_first: u64,
    pub window_by_term: u64,
    pub plain_by_term: u64,
    pub by_group: u64,
}

#[repr(C)]
pub(super) struct Scatter {
    pub lattice: Lattice,
    pub count: u64,
    pub value: f64,
    pub result: u64,
    pub data_type: u64,
    pub first_element: u64,
    pub elements: u64,
}
