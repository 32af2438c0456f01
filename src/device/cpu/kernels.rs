//! Filling, comparing and guarding on the host.

use std::{
    cell::{Cell, RefCell},
    sync::Arc,
    thread,
    time::{Duration, Instant},
};

use rayon::prelude::*;

use super::{memory::Memory, reference::reference};
use crate::{
    conv::{Case, DataType},
    device::{
        DeviceError,
        elements::{load, load_bits, store, store_bits},
        frame::{Content, Frame, Workspace, noise},
        kernels::{Comparison, Kernels, MOST_TALLIES, Slab},
        memory::Region,
    },
    oracle::{Lattice, Pattern, Tally, Terms, mix},
    outcome::Phase,
};

/// Bytes that one thread fills at a time.
const CHUNK: usize = 1 << 16;

#[derive(Default)]
pub(super) struct CpuKernels {
    memory: Arc<Memory>,
    tallies: RefCell<Vec<Tally>>,
    /// A stall is queued as on a GPU, and passes before the next mark.
    stalled: Cell<Duration>,
    current_span: Cell<Option<(Phase, Instant)>>,
    spans: RefCell<Vec<(Phase, f64)>>,
}

impl CpuKernels {
    pub fn new(memory: Arc<Memory>) -> Self {
        let tallies = RefCell::new(vec![Tally::default(); MOST_TALLIES]);
        Self { memory, tallies, ..Self::default() }
    }
}

impl Kernels for CpuKernels {
    fn fill(
        &self,
        frame: &Frame,
        elements: Content,
        around: Content,
        guarded: Option<Workspace>,
    ) -> Result<(), DeviceError> {
        let (data_type, size) = (frame.data_type, frame.data_type.size());
        let bits = |slot: u64| {
            let index = frame.index_at(slot);
            match if index.is_some() { &elements } else { &around } {
                Content::Byte(byte) => u64::from_le_bytes([*byte; 8]),
                Content::Noise => noise(frame.region.address + slot * size),
                Content::Data(pattern) => data_type.encode(pattern.value(index.unwrap_or(0))),
            }
        };
        self.memory.with([frame.region], |[bytes]| {
            bytes.par_chunks_mut(CHUNK).enumerate().for_each(|(chunk, bytes)| {
                let first = (chunk * CHUNK) as u64 / size;
                for slot in 0..bytes.len() as u64 / size {
                    store_bits(bytes, data_type, slot, bits(first + slot));
                }
            });
        })?;
        guarded.iter().flat_map(|workspace| workspace.bands).try_for_each(|band| {
            self.memory.with([band], |[bytes]| {
                (band.address..)
                    .zip(bytes)
                    .for_each(|(address, byte)| *byte = noise(address) as u8);
            })
        })
    }

    fn paint(&self, region: Region, byte: u8) -> Result<(), DeviceError> {
        self.memory.with([region], |[bytes]| bytes.fill(byte))
    }

    fn reference(&self, case: &Case, [a, b]: [Region; 2], slab: &Slab) -> Result<(), DeviceError> {
        self.memory.with([a, b, slab.region], |[a, b, out]| reference(case, [a, b], slab, out))
    }

    fn scatter(&self, slab: &Slab, lattice: Lattice, value: f64) -> Result<(), DeviceError> {
        let indices = (0..lattice.elements()).map(|number| lattice.index(number));
        self.memory.with([slab.region], |[bytes]| {
            for index in indices.filter(|index| slab.elements.contains(index)) {
                store(bytes, slab.data_type, index - slab.elements.start, value);
            }
        })
    }

    fn compare(&self, comparison: &Comparison<'_>, tally: usize) -> Result<(), DeviceError> {
        let tally = &mut self.tallies.borrow_mut()[tally];
        let regions = [comparison.result.region, comparison.slab.region];
        self.memory.with(regions, |[result, slab]| compare(comparison, result, slab, tally))?;
        for (side, band) in comparison.guarded.iter().flat_map(|guarded| guarded.bands).enumerate()
        {
            let changed = |&(address, &byte): &(u64, &u8)| byte != noise(address) as u8;
            let count =
                |[bytes]: [&mut [u8]; 1]| (band.address..).zip(&*bytes).filter(changed).count();
            tally.strays[3 + side] += self.memory.with([band], count)? as u64;
        }
        Ok(())
    }

    fn digest(&self, region: Region, tally: usize) -> Result<(), DeviceError> {
        let hash = self.memory.with([region], |[bytes]| xxhash_rust::xxh3::xxh3_64(bytes))?;
        let digest = &mut self.tallies.borrow_mut()[tally].digest;
        *digest = digest.wrapping_add(hash);
        Ok(())
    }

    fn collect(&self, count: usize) -> Result<Vec<Tally>, DeviceError> {
        Ok(self.tallies.borrow_mut()[..count].iter_mut().map(std::mem::take).collect())
    }

    fn mark(&self, phase: Option<Phase>) -> Result<(), DeviceError> {
        thread::sleep(self.stalled.take());
        let now = Instant::now();
        if let Some((ended, start)) = self.current_span.replace(phase.map(|phase| (phase, now))) {
            self.spans.borrow_mut().push((ended, (now - start).as_secs_f64()));
        }
        Ok(())
    }

    fn spans(&self) -> Result<Vec<(Phase, f64)>, DeviceError> {
        Ok(self.spans.take())
    }

    fn time_call(&self, call: &mut dyn FnMut()) -> Result<f64, DeviceError> {
        let start = Instant::now();
        call();
        thread::sleep(self.stalled.take());
        Ok(start.elapsed().as_secs_f64())
    }

    fn stall(&self, seconds: f64) -> Result<(), DeviceError> {
        self.stalled.set(Duration::try_from_secs_f64(seconds).unwrap_or_default());
        Ok(())
    }

    fn trespass(&self) -> Result<(), DeviceError> {
        // SAFETY: nothing is mapped at the first page, so the write ends the process, as intended.
        unsafe { libc::memset(std::hint::black_box(8usize) as *mut libc::c_void, 0, 1) };
        Ok(())
    }

    fn read(&self, region: Region) -> Result<Vec<u8>, DeviceError> {
        self.memory.with([region], |[bytes]| bytes.to_vec())
    }

    fn write(&self, address: u64, bytes: &[u8]) -> Result<(), DeviceError> {
        let region = Region { address, len: bytes.len() as u64 };
        self.memory.with([region], |[target]| target.copy_from_slice(bytes))
    }
}

fn compare(comparison: &Comparison<'_>, result: &[u8], references: &[u8], tally: &mut Tally) {
    let Comparison { result: frame, slab, .. } = comparison;
    let (data_type, size) = (frame.data_type, frame.data_type.size());
    for slot in 0..frame.slots() {
        let bits = load_bits(result, data_type, slot);
        match frame.index_at(slot) {
            Some(index) if slab.elements.contains(&index) => {
                tally.digest = tally.digest.wrapping_add(mix(bits, index));
                let reference = load(references, slab.data_type, index - slab.elements.start);
                let actual = data_type.decode(bits);
                let (expected, miss) = measure(comparison, index, reference, actual, tally);
                if miss && index >= comparison.from {
                    tally.add_miss(index, &frame.shape.coordinates(index));
                }
                if comparison.watch == Some(index) {
                    tally.watched = [expected, actual];
                }
            }
            None if comparison.guarded.is_some() => {
                let changed = (bits ^ noise(frame.region.address + slot * size)) << (64 - 8 * size);
                let zone = usize::from(slot >= frame.first)
                    + usize::from(slot >= frame.first + frame.span);
                tally.strays[zone] += u64::from(changed != 0);
            }
            _ => {}
        }
    }
}

fn measure(
    Comparison { result, tolerance, prior, fused, .. }: &Comparison<'_>,
    index: u64,
    reference: f64,
    actual: f64,
    tally: &mut Tally,
) -> (f64, bool) {
    if tolerance.propagation.applies() {
        return tolerance.measure_extreme(index, reference, actual, tally);
    }
    let held = |pattern: Option<Pattern>, kind: DataType, index, absent| {
        pattern.map_or(absent, |pattern| kind.round(pattern.value(index)))
    };
    let Some((fused, channel_type)) = *fused else {
        let prior = held(*prior, result.data_type, index, 0.0);
        return tolerance.measure(reference, prior, actual, tally);
    };
    let channel = result.shape.coordinates(index)[1];
    let terms = Terms {
        reference,
        scale: held(fused.scale, channel_type, channel, 1.0),
        z: held(fused.z, result.data_type, index, 0.0),
        bias: held(fused.bias, channel_type, channel, 0.0),
    };
    tolerance.measure_fused(&terms, actual, tally)
}
