//! What a check came to, and what a device says of itself. Plain data.

mod case;
mod check;
mod info;
mod timings;

pub use crate::conv::status::{Cause, Reach};
pub use case::{Outcome, Work};
pub use check::{
    Check, Choice, Exactness, Harm, Heuristic, Mismatch, Number, Precision, Sample, Timing,
};
pub use info::{
    DEFAULT_MEMORY_LIMIT, DeviceInfo, DeviceKind, Libraries, LibraryFile, MemoryUse, PLANT_VARIABLE,
};
pub use timings::{Phase, Timings};
