//! One call of cuDNN as a log or a compiler describes it, and the case that it is.

use super::{
    findings::Refusal,
    tensors::{self, Descriptors},
};
use crate::conv::{
    Case, CaseDraft, DataType, Direction, Geometry, Keyword, Layout, Math, Mode, Placement, Real,
    Role, Shape, Storage,
    fusion::{Activation, Fusion, ResidualBuffer},
};

/// Engines ask for no wider alignment, in bytes. Beyond it an address is the allocator's chance,
/// and would make many tests of one layer.
const ALIGNED: u64 = 16;

/// How a tensor's elements are said to lie.
#[derive(Clone, Debug)]
pub(super) enum Order {
    Strides(Vec<i128>),
    Packed(Layout),
}

#[derive(Clone, Debug)]
pub(super) struct Tensor {
    pub data_type: DataType,
    /// N, C and the spatial sizes, with the channels counted one by one.
    pub sizes: Vec<i128>,
    pub order: Order,
    pub address: Option<u64>,
    /// What the caller promised of the address, in bytes.
    pub alignment: Option<u64>,
}

impl Tensor {
    pub fn new(data_type: DataType, sizes: Vec<i128>, order: Order) -> Self {
        Self { data_type, sizes, order, address: None, alignment: None }
    }

    /// The same tensor, whose channels have been counted in vectors of `width`.
    pub fn in_vectors(mut self, width: i128) -> Result<Self, Refusal> {
        if width == 1 {
            return Ok(self);
        }
        let layout = [Layout::Vect4, Layout::Vect32]
            .into_iter()
            .find(|layout| i128::from(layout.vector_width()) == width)
            .filter(|_| self.fits(Layout::Nchw) && self.sizes.len() > 1)
            .ok_or_else(|| tensors::unknown_layout(&format!("these vectors of {width}")))?;
        self.sizes[1] = self.sizes[1].saturating_mul(width);
        Ok(Self { order: Order::Packed(layout), ..self })
    }

    /// The size, the stride and the stride in `layout` of each axis.
    fn beside(&self, layout: Layout, strides: &[i128]) -> Option<Vec<(u64, i128, i128)>> {
        let shape = Shape::new(&tensors::sizes(&self.sizes).ok()?)?;
        (shape.len() > 1 && shape.len() == strides.len()).then(|| {
            let packed = Placement::new(shape, &Storage::new(self.data_type, layout)).strides;
            (0..shape.len()).map(|axis| (shape[axis], strides[axis], packed[axis].into())).collect()
        })
    }

    /// Whether its elements lie as in `layout`. The stride of an axis of size 1 places none.
    fn fits(&self, layout: Layout) -> bool {
        match &self.order {
            Order::Packed(own) => *own == layout,
            Order::Strides(strides) => self.beside(layout, strides).is_some_and(|axes| {
                axes.iter().all(|&(size, stride, packed)| size == 1 || stride == packed)
            }),
        }
    }

    /// Whether even the strides that place nothing are those of `layout`.
    fn spells(&self, layout: Layout) -> bool {
        let Order::Strides(strides) = &self.order else { return self.fits(layout) };
        let axes = self.beside(layout, strides);
        axes.is_some_and(|axes| axes.iter().all(|(_, stride, packed)| stride == packed))
    }

    fn storage(&self, usual: Layout) -> Result<Storage, Refusal> {
        let mut storage = Storage::new(self.data_type, usual);
        let packed = [usual, Layout::Nchw, Layout::Nhwc].into_iter().find(|&it| self.fits(it));
        match (&self.order, packed) {
            (&Order::Packed(layout), _) | (_, Some(layout)) => storage.layout = layout,
            (Order::Strides(strides), None) => {
                let strides = strides.iter().zip(&self.sizes);
                let strides = strides.map(|(&stride, &size)| stride.max((size == 1).into()));
                let strides = tensors::sizes(&strides.collect::<Vec<_>>())?;
                storage.strides = Some(Box::new(strides.into_iter().collect()));
            }
        }
        let remainder = |bytes: &u64| Some(bytes % ALIGNED).filter(|&rest| rest != 0);
        let bytes = self.address.iter().chain(&self.alignment).find_map(remainder);
        storage.offset = bytes.unwrap_or(0) / self.data_type.size();
        Ok(storage)
    }
}

/// What follows the convolution in the same call.
#[derive(Clone, Debug)]
pub(super) struct Steps {
    pub scale: Option<Tensor>,
    /// z and its factor.
    pub residual: Option<(Tensor, f64)>,
    pub bias: Option<Tensor>,
    pub activation: Activation,
}

impl Steps {
    pub const NONE: Self =
        Self { scale: None, residual: None, bias: None, activation: Activation::NONE };
}

#[derive(Clone, Debug)]
pub(super) struct Call {
    pub direction: Direction,
    /// x, w and y. With fused steps, the result is that of the last.
    pub tensors: [Tensor; 3],
    pub pad: Vec<i128>,
    pub pad_end: Vec<i128>,
    pub stride: Vec<i128>,
    pub dilation: Vec<i128>,
    pub mode: Mode,
    pub compute: DataType,
    pub math: Math,
    pub alpha: f64,
    pub beta: f64,
    /// `None` for a plain convolution, whose engines are numbered apart from those of fused ones.
    pub steps: Option<Steps>,
}

impl Call {
    pub fn tensor(&self, role: Role) -> &Tensor {
        &self.tensors[role as usize]
    }

    /// The case, and how it differs from the call.
    pub fn case(&self) -> Result<(Case, Vec<String>), Refusal> {
        let likeness = |&layout: &Layout| {
            let count = |is: fn(&Tensor, Layout) -> bool| {
                self.tensors.iter().filter(|tensor| is(tensor, layout)).count()
            };
            (count(Tensor::fits), count(Tensor::spells))
        };
        let usual = std::cmp::max_by_key(Layout::Nhwc, Layout::Nchw, likeness);
        let mut draft = CaseDraft::new(self.direction, self.geometry()?, DataType::F32, usual);
        for &role in Role::ALL {
            *draft.storage_mut(role) = self.tensor(role).storage(usual)?;
        }
        if draft.filter.strides.is_some() {
            return Err(Refusal::Foreign("a spec has no layout for this filter's order".into()));
        }
        (draft.mode, draft.compute, draft.math) = (self.mode, self.compute, self.math);
        (draft.alpha, draft.beta) = (Real(self.alpha), Real(self.beta));
        let case = Case::new(draft)?;
        tensors::check_output(&case, &self.tensor(Role::Output).sizes)?;
        let (case, mut changes) = match &self.steps {
            Some(steps) => self.fused(case, steps)?,
            None => (case, Vec::new()),
        };
        changes.extend(tensors::negative_padding(&case.geometry));
        Ok((case, changes))
    }

    fn geometry(&self) -> Result<Geometry, Refusal> {
        let (input, filter) = (&self.tensor(Role::Input).sizes, &self.tensor(Role::Filter).sizes);
        let lists = [&self.pad, &self.pad_end, &self.stride, &self.dilation];
        if lists.iter().any(|list| list.len() + 2 != input.len()) {
            let cause = "the padding, stride and dilation need one number for each spatial axis";
            return Err(Refusal::Damaged(cause.into()));
        }
        let groups = input[1].checked_div(filter.get(1).copied().unwrap_or(0)).unwrap_or(1).max(1);
        let (pad, stride, dilation) = (&self.pad, &self.stride, &self.dilation);
        let mut geometry =
            Descriptors { input, filter, pad, stride, dilation, groups }.geometry()?;
        for (axis, &pad_end) in geometry.axes_mut().iter_mut().zip(&self.pad_end) {
            axis.pad_end = tensors::within("a far padding", pad_end)?;
        }
        Ok(geometry)
    }

    fn fused(&self, case: Case, steps: &Steps) -> Result<(Case, Vec<String>), Refusal> {
        let mut changes = Vec::new();
        let wanted = case.channel_type();
        for (name, tensor) in [("scale", &steps.scale), ("bias", &steps.bias)] {
            let other = tensor.iter().map(|tensor| tensor.data_type).filter(|&own| own != wanted);
            changes.extend(other.map(|own| format!("the {name} is {own}, and becomes {wanted}")));
        }
        let mut fusion = Fusion {
            scale: steps.scale.is_some(),
            bias: steps.bias.is_some(),
            activation: steps.activation,
            ..Fusion::NONE
        };
        if let Some((z, factor)) = steps.residual.as_ref().filter(|(_, factor)| *factor != 0.0) {
            let (operand, result) = (self.direction.operands()[0], self.direction.result());
            let is_at = |role| z.address.is_some() && z.address == self.tensor(role).address;
            fusion.residual = Real(*factor);
            if is_at(result) {
                fusion.buffer = ResidualBuffer::Output;
            } else if is_at(operand) {
                fusion.buffer = ResidualBuffer::Input;
            }
            let stored = case.storage(result);
            if z.storage(stored.layout)? != *stored {
                changes.push("the residual gets the result's type, layout and offset".into());
            }
        }
        let fused = Case::new(CaseDraft { fusion, ..case.draft() })
            .map_err(|why| Refusal::Foreign(why.to_string()))?;
        Ok((fused, changes))
    }
}
