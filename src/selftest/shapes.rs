//! The convolutions that faults are planted in.

use itertools::iproduct;

use crate::conv::{Case, CaseDraft, DataType, Direction, Geometry, Keyword, Layout, Math, Mode};

/// How many cases a selftest has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extent {
    /// A few small ones for each fault.
    Quick,
    /// Up to a hundred for each fault, with long reductions among them.
    Full,
}

/// The sizes of a convolution, with one stride, padding and dilation for all axes.
#[derive(Clone, Copy)]
struct Sizes {
    input: &'static [u64],
    filter: &'static [u64],
    stride: u32,
    pad: i32,
    dilation: u32,
    mode: Mode,
}

const fn plain(input: &'static [u64], filter: &'static [u64]) -> Sizes {
    Sizes { input, filter, stride: 1, pad: 0, dilation: 1, mode: Mode::Xcorr }
}

const SHORT: [Sizes; 12] = [
    Sizes { pad: 2, ..plain(&[2, 3, 17], &[4, 3, 5]) },
    Sizes { stride: 2, dilation: 3, mode: Mode::Conv, ..plain(&[3, 4, 31], &[6, 4, 3]) },
    // FFT and Winograd take these two, and tensor cores the first and the third.
    Sizes { pad: 1, ..plain(&[2, 8, 6, 5], &[8, 8, 3, 3]) },
    Sizes { pad: 2, ..plain(&[1, 3, 8, 7], &[4, 3, 5, 5]) },
    plain(&[2, 16, 5, 5], &[16, 16, 1, 1]),
    // No window reads the last row.
    Sizes { stride: 2, ..plain(&[2, 3, 12, 11], &[8, 3, 3, 3]) },
    // Four groups, and a group for each channel.
    plain(&[2, 8, 7, 6], &[12, 2, 3, 2]),
    Sizes { pad: 1, ..plain(&[2, 8, 6, 6], &[8, 1, 3, 3]) },
    Sizes { stride: 2, pad: 1, ..plain(&[2, 2, 4, 5, 6], &[3, 2, 2, 3, 3]) },
    // A result of one element, in each direction.
    plain(&[1, 5, 3, 3], &[1, 5, 3, 3]),
    plain(&[1, 1, 1, 1], &[7, 1, 1, 1]),
    plain(&[3, 1, 4, 4], &[1, 1, 1, 1]),
];

/// Thousands of products in a result: in each direction, and then over channels alone.
const LONG: [Sizes; 4] = [
    plain(&[1, 512, 3, 4], &[2, 512, 3, 3]),
    Sizes { pad: 1, ..plain(&[1, 1, 3, 3], &[512, 1, 3, 3]) },
    plain(&[16, 1, 18, 18], &[1, 1, 3, 3]),
    plain(&[1, 16384, 1], &[1, 16384, 1]),
];

/// The most work in a case of a quick selftest.
const QUICK_FLOPS: f64 = 11_000.0;

/// The tensors' type, the accumulator's, and the math type.
const ARITHMETIC: [(DataType, DataType, Math); 6] = [
    (DataType::F64, DataType::F64, Math::Default),
    (DataType::F32, DataType::F32, Math::Default),
    (DataType::F32, DataType::F32, Math::Fma),
    (DataType::F16, DataType::F32, Math::Tensor),
    (DataType::F16, DataType::F16, Math::Default),
    (DataType::Bf16, DataType::F32, Math::Default),
];

/// Every combination of sizes, direction, arithmetic and layout, with the last varying fastest.
pub(super) fn shapes(extent: Extent) -> Vec<Case> {
    let fits = |sizes: &&Sizes| extent == Extent::Full || sizes.geometry().flops() <= QUICK_FLOPS;
    let sizes = SHORT.iter().chain(&LONG).filter(fits);
    iproduct!(sizes, Direction::ALL, ARITHMETIC, [Layout::Nchw, Layout::Nhwc])
        .map(|(sizes, &direction, (data_type, compute, math), layout)| {
            let draft = CaseDraft::new(direction, sizes.geometry(), data_type, layout);
            Case::new(CaseDraft { compute, math, mode: sizes.mode, ..draft })
                .expect("the tables hold valid convolutions")
        })
        .collect()
}

impl Sizes {
    fn geometry(&self) -> Geometry {
        let groups = self.input[1] / self.filter[1];
        let mut geometry =
            Geometry::new(self.input, self.filter, groups).expect("the tables' channels agree");
        for axis in geometry.axes_mut() {
            (axis.stride, axis.dilation) = (self.stride, self.dilation);
            (axis.pad, axis.pad_end) = (self.pad, self.pad);
        }
        geometry
    }
}
