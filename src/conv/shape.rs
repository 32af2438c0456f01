//! A short list of sizes.

use std::{fmt, ops::Deref};

use itertools::Itertools;
use serde::{Deserialize, Serialize};

/// Up to five sizes or strides, in the order N, C, spatial.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(try_from = "Vec<u64>", into = "Vec<u64>")]
pub struct Shape {
    len: u8,
    sizes: [u64; Self::MAX_LEN],
}

impl Shape {
    /// N, C and three spatial axes.
    pub const MAX_LEN: usize = 5;

    /// A shape of these sizes, or `None` if there are more than [`Self::MAX_LEN`].
    pub fn new(sizes: &[u64]) -> Option<Self> {
        (sizes.len() <= Self::MAX_LEN).then(|| sizes.iter().copied().collect())
    }

    /// The product of the sizes, which stops at `u64::MAX`.
    pub fn elements(&self) -> u64 {
        self.iter().fold(1, |product, &size| product.saturating_mul(size))
    }

    /// The coordinates of the element at `index` in row-major order.
    pub fn coordinates(&self, mut index: u64) -> Self {
        let mut coordinates = *self;
        for (coordinate, size) in coordinates.sizes.iter_mut().zip(self.iter()).rev() {
            *coordinate = index % size;
            index /= size;
        }
        coordinates
    }
}

/// Takes the first [`Shape::MAX_LEN`] sizes.
impl FromIterator<u64> for Shape {
    fn from_iter<I: IntoIterator<Item = u64>>(sizes: I) -> Self {
        let mut shape = Self { len: 0, sizes: [0; Self::MAX_LEN] };
        for (slot, size) in shape.sizes.iter_mut().zip(sizes) {
            *slot = size;
            shape.len += 1;
        }
        shape
    }
}

impl Deref for Shape {
    type Target = [u64];

    fn deref(&self) -> &[u64] {
        &self.sizes[..self.len.into()]
    }
}

impl TryFrom<Vec<u64>> for Shape {
    type Error = &'static str;

    fn try_from(sizes: Vec<u64>) -> Result<Self, Self::Error> {
        Self::new(&sizes).ok_or("a shape has at most five sizes")
    }
}

impl From<Shape> for Vec<u64> {
    fn from(shape: Shape) -> Self {
        shape.to_vec()
    }
}

impl fmt::Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.iter().format("x"))
    }
}
