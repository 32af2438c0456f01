//! How a tensor lies in memory.

use serde::{Deserialize, Serialize};

use super::{DataType, Invalid, Layout, Role, Shape};

/// A tensor's type and arrangement, as a spec gives them.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Storage {
    /// The type of the elements.
    pub data_type: DataType,
    /// The order of the elements, unless there are `strides`.
    pub layout: Layout,
    /// Elements between neighbours on each logical axis.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub strides: Option<Box<Shape>>,
    /// Elements between an aligned address and the first element.
    pub offset: u64,
}

impl Storage {
    /// A tensor without an offset starts at a multiple of this many bytes.
    ///
    /// It is what `cudaMalloc` gives and textures need. With less, an engine that reads through a
    /// texture fails or passes by where its neighbours left room, and its reproducer always passes.
    pub(crate) const ALIGNMENT: u64 = 512;

    /// Packed and aligned.
    pub fn new(data_type: DataType, layout: Layout) -> Self {
        Self { data_type, layout, strides: None, offset: 0 }
    }

    pub(super) fn check(&self, role: Role, shape: &Shape) -> Result<(), Invalid> {
        let layout = self.layout;
        if !shape[1].is_multiple_of(layout.vector_width()) {
            return Err(Invalid::VectorWidth { role, layout, channels: shape[1] });
        }
        let mut span = shape.elements();
        if let Some(strides) = self.strides.as_deref() {
            let refuse = |problem| Err(Invalid::Strides { role, strides: *strides, problem });
            if role == Role::Filter || layout.vector_width() > 1 {
                return refuse("is not possible for a filter or a vectorised layout");
            }
            if strides.len() != shape.len() {
                return refuse("needs one stride for each size of the tensor");
            }
            if strides.contains(&0) {
                return refuse("has a stride of 0");
            }
            span = 1;
            for axis in Placement::new(*shape, self).axes().iter().rev() {
                if axis.stride < span {
                    return refuse("makes elements overlap or interleave");
                }
                span = span.saturating_add(axis.stride.saturating_mul(axis.size - 1));
            }
        }
        let bytes = span.saturating_add(self.offset).saturating_mul(self.data_type.size());
        if bytes > 1 << 62 { Err(Invalid::TooLarge { role }) } else { Ok(()) }
    }
}

/// Where each element of a tensor lies, counted in elements from the first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Placement {
    /// The logical sizes.
    pub shape: Shape,
    /// The stride of each logical axis. That of the channels steps from one vector to the next.
    pub strides: Shape,
    /// Neighbouring channels that are stored side by side.
    pub vector_width: u64,
}

/// An axis of a tensor as memory sees it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct StorageAxis {
    /// Positions on the axis.
    pub size: u64,
    /// One step, in elements of memory.
    pub stride: u64,
    /// One step, in the row-major index of the logical shape.
    pub logical_stride: u64,
}

impl Placement {
    /// The placement that `storage` gives a tensor of this shape.
    pub fn new(shape: Shape, storage: &Storage) -> Self {
        let vector_width = storage.layout.vector_width();
        let strides = match storage.strides.as_deref() {
            Some(strides) => *strides,
            None => packed_strides(&shape, storage.layout),
        };
        Self { shape, strides, vector_width }
    }

    /// Where the element with these logical coordinates lies.
    pub fn position(&self, coordinates: &[u64]) -> u64 {
        let steps = coordinates.iter().zip(self.strides.iter()).enumerate();
        steps
            .map(|(axis, (&at, &stride))| match axis {
                1 => at / self.vector_width * stride + at % self.vector_width,
                _ => at * stride,
            })
            .sum()
    }

    /// Elements from the first to the last, gaps included.
    pub fn span(&self) -> u64 {
        let last: Shape = self.shape.iter().map(|size| size - 1).collect();
        self.position(&last) + 1
    }

    /// The axes longer than 1, the widest stride first. A vector is an axis of its own.
    pub fn axes(&self) -> Vec<StorageAxis> {
        let logical = packed_strides(&self.shape, Layout::Nchw);
        let width = self.vector_width;
        let mut axes = vec![StorageAxis { size: width, stride: 1, logical_stride: logical[1] }];
        for axis in 0..self.shape.len() {
            let width = if axis == 1 { width } else { 1 };
            axes.push(StorageAxis {
                size: self.shape[axis] / width,
                stride: self.strides[axis],
                logical_stride: logical[axis].saturating_mul(width),
            });
        }
        axes.retain(|axis| axis.size > 1);
        axes.sort_by_key(|axis| std::cmp::Reverse(axis.stride));
        axes
    }
}

fn packed_strides(shape: &Shape, layout: Layout) -> Shape {
    let mut strides = [0; Shape::MAX_LEN];
    let width = layout.vector_width();
    let mut stride = width;
    let mut place = |axis: usize| {
        strides[axis] = stride;
        stride = stride.saturating_mul(if axis == 1 { shape[1] / width } else { shape[axis] });
    };
    let spatial = (2..shape.len()).rev();
    if layout == Layout::Nhwc {
        [1].into_iter().chain(spatial).chain([0]).for_each(&mut place);
    } else {
        spatial.chain([1, 0]).for_each(&mut place);
    }
    strides[..shape.len()].iter().copied().collect()
}

#[cfg(test)]
mod tests {
    use crate::conv::{DataType, Layout, Placement, Role, Shape, Storage};

    fn placement(layout: Layout) -> Placement {
        let shape = Shape::from_iter([100, 32, 8, 8]);
        Placement::new(shape, &Storage::new(DataType::I8, layout))
    }

    #[test]
    fn packed_layouts_have_the_usual_strides() {
        assert_eq!(*placement(Layout::Nchw).strides, [2048, 64, 8, 1]);
        assert_eq!(*placement(Layout::Nhwc).strides, [2048, 1, 256, 32]);
        assert_eq!(placement(Layout::Vect4).position(&[1, 5, 0, 2]), 2048 + 256 + 8 + 1);
        assert_eq!(placement(Layout::Vect32).span(), 204_800);
    }

    #[test]
    fn strides_may_leave_gaps_but_not_overlap() {
        let check = |strides: [u64; 3]| {
            let strides = Some(Box::new(Shape::from_iter(strides)));
            let storage = Storage { strides, ..Storage::new(DataType::F32, Layout::Nchw) };
            storage.check(Role::Input, &Shape::from_iter([2, 3, 4])).is_ok()
        };
        assert!(check([12, 4, 1]) && check([1, 2, 7]) && check([100, 9, 2]));
        assert!(!check([11, 4, 1]) && !check([12, 1, 1]) && !check([12, 4, 0]));
    }
}
