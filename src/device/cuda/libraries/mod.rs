//! Finding and loading NVIDIA's shared libraries.
//!
//! cudarc gives us its types and constants but does not call for us: its wrappers panic on a
//! missing symbol, choose the file themselves, and turn any status into a Rust enum.

mod companions;
mod cudnn;
mod nvrtc;
mod places;
mod shared;

pub(super) use cudnn::{LoadedCudnn, check_parts, open_cudnn};
pub(super) use nvrtc::open_nvrtc;
pub use places::prefer;
pub(super) use shared::{Shared, functions, mapped_files};
