//! The records of a run, and their files.

mod entries;
mod error;
mod hunt;
mod lines;
mod reader;
mod records;
mod upgrade;
mod writer;

pub use entries::Entries;
pub use error::JournalError;
pub use hunt::{
    FAULTS_FILE, Fate, FaultCounts, HUNT_FILE, HuntRecord, KERNELS_FILE, Moment, PartCounts,
    RECHECKS, Recheck, TRIAGE,
};
pub use lines::Records;
pub use reader::Journal;
pub(crate) use reader::{PLAN, RESULTS, RUN, SELECTED};
pub use records::{
    CaseRecord, Cure, DeviceRecord, Ending, FORMAT_VERSION, Repetition, RunRecord, Selected, Shard,
};
pub use writer::JournalWriter;
