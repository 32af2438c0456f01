//! Our own operations on a device: all that the checker needs to judge a library.

use std::ops::Range;

use super::{
    DeviceError,
    frame::{Content, Frame, Workspace},
    memory::Region,
};
use crate::{
    conv::{Case, DataType},
    oracle::{FusedData, Lattice, Pattern, Tally, Tolerance},
    outcome::Phase,
};

/// How many tallies may be queued before they are collected.
pub(crate) const MOST_TALLIES: usize = 256;

/// A range of the reference's elements, in row-major logical order, and where they are kept.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Slab {
    pub region: Region,
    /// f64, or f32 where that holds it exactly.
    pub data_type: DataType,
    pub elements: Range<u64>,
}

/// A result to hold against a slab of its reference.
pub(crate) struct Comparison<'a> {
    pub result: &'a Frame,
    pub slab: &'a Slab,
    pub tolerance: Tolerance,
    pub prior: Option<Pattern>,
    /// What the fused steps read, and the type of their scale and bias.
    pub fused: Option<(FusedData, DataType)>,
    /// With this, the guards of the result and of this workspace are checked too.
    pub guarded: Option<Workspace>,
    /// Only misses from this logical index on are counted.
    pub from: u64,
    /// The logical index of the element whose values are wanted.
    pub watch: Option<u64>,
}

/// Work is queued in order on one thread's stream, and need not be done before
/// [`Kernels::collect`] or [`Kernels::read`].
pub(crate) trait Kernels {
    /// Writes a frame's elements and its other slots, and noise in a workspace's bands.
    fn fill(
        &self,
        frame: &Frame,
        elements: Content,
        around: Content,
        guarded: Option<Workspace>,
    ) -> Result<(), DeviceError>;

    /// Sets every byte of a region.
    fn paint(&self, region: Region, byte: u8) -> Result<(), DeviceError>;

    /// Computes a slab of the convolution, without alpha and beta.
    fn reference(&self, case: &Case, operands: [Region; 2], slab: &Slab)
    -> Result<(), DeviceError>;

    /// Sets those of a lattice's elements that a slab has.
    fn scatter(&self, slab: &Slab, lattice: Lattice, value: f64) -> Result<(), DeviceError>;

    /// Adds a comparison to the tally with this number.
    fn compare(&self, comparison: &Comparison<'_>, tally: usize) -> Result<(), DeviceError>;

    /// Adds a hash of a region, whose length is a multiple of 8, to a tally's digest.
    fn digest(&self, region: Region, tally: usize) -> Result<(), DeviceError>;

    /// Waits for all queued work, and takes the first `count` tallies, leaving them empty.
    fn collect(&self, count: usize) -> Result<Vec<Tally>, DeviceError>;

    /// Ends the current span of device time, and starts one for `phase`.
    fn mark(&self, phase: Option<Phase>) -> Result<(), DeviceError>;

    /// Waits for the spans that have ended and takes them, in order, in seconds.
    fn spans(&self) -> Result<Vec<(Phase, f64)>, DeviceError>;

    /// The seconds from before `call` queues work until that is done, by events that interrupt
    /// the host as those of the library's search do.
    fn time_call(&self, call: &mut dyn FnMut()) -> Result<f64, DeviceError>;

    /// The kernels that `call` would queue, which are not run. None are named where the driver
    /// cannot name them, or where `call` does what cannot be recorded.
    fn launched_by(
        &self,
        call: &mut dyn FnMut() -> Vec<String>,
    ) -> Result<Vec<String>, DeviceError> {
        Ok(call())
    }

    /// Keeps the device busy for a while.
    fn stall(&self, seconds: f64) -> Result<(), DeviceError>;

    /// Writes to an address that is not mapped.
    fn trespass(&self) -> Result<(), DeviceError>;

    fn read(&self, region: Region) -> Result<Vec<u8>, DeviceError>;

    fn write(&self, address: u64, bytes: &[u8]) -> Result<(), DeviceError>;
}
