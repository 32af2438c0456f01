//! The CPU device's arena, in which an address is an offset.

use parking_lot::Mutex;

use crate::device::{DeviceError, memory::Region};

/// Grows to the highest address that has been used, so a generous cap costs nothing.
#[derive(Default)]
pub(super) struct Memory(Mutex<Vec<u8>>);

impl Memory {
    /// Lends out regions, which must not overlap.
    pub fn with<const N: usize, T>(
        &self,
        regions: [Region; N],
        work: impl FnOnce([&mut [u8]; N]) -> T,
    ) -> Result<T, DeviceError> {
        let mut bytes = self.0.lock();
        let needed = regions.iter().map(|region| region.end() as usize).max().unwrap_or(0);
        if let Some(more) = needed.checked_sub(bytes.len()) {
            bytes.try_reserve_exact(more).map_err(|error| {
                DeviceError::Machine(format!("the host has no memory for the arena: {error}"))
            })?;
            bytes.resize(needed, 0);
        }
        let ranges = regions.map(|region| region.address as usize..region.end() as usize);
        Ok(work(bytes.get_disjoint_mut(ranges).expect("the checker's regions do not overlap")))
    }
}
