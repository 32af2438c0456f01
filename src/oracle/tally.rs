//! The small summary of one comparison, which is all that leaves the device.

/// What a comparison found. All zeros is the empty tally. `compare.cu` has the same fields.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[repr(C)]
pub struct Tally {
    pub compared: u64,
    /// Elements outside the tolerance, those that are not finite among them.
    pub misses: u64,
    pub non_finite: u64,
    /// Elements whose error is visibly not a whole number of units.
    pub fractional: u64,
    /// Elements in which an error of one unit could hide.
    pub blind: u64,
    /// Elements in which it could not, and to which the convolution adds something.
    pub sharp: u64,
    /// Elements that the customary test, with `rtol = atol = 0.01`, would refuse.
    pub customary_misses: u64,
    /// A hash of the bits that were looked at.
    pub digest: u64,
    /// Guard elements that changed: before, within and after the result, then before and after
    /// the workspace.
    pub strays: [u64; 5],
    /// The largest error, less the result's own rounding.
    pub largest_error: f64,
    pub largest_reference: f64,
    /// The complement of the first miss's logical index, so that the maximum finds it.
    pub not_first: u64,
    /// The complement of the misses' lowest coordinate on each axis.
    pub not_lowest: [u64; 5],
    /// Their highest coordinate on each axis.
    pub highest: [u64; 5],
    /// The expected and the actual value of the element that was watched.
    pub watched: [f64; 2],
}

impl Tally {
    /// The logical index of the first miss.
    pub fn first_miss(&self) -> Option<u64> {
        (self.not_first != 0).then_some(!self.not_first)
    }

    /// Counts a miss at this logical index, which has these coordinates.
    pub fn add_miss(&mut self, index: u64, at: &[u64]) {
        self.misses += 1;
        self.not_first = self.not_first.max(!index);
        for (axis, &at) in at.iter().enumerate() {
            self.not_lowest[axis] = self.not_lowest[axis].max(!at);
            self.highest[axis] = self.highest[axis].max(at);
        }
    }
}
