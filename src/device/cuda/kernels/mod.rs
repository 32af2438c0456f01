//! Our own CUDA kernels, and their launching.

#[cfg(test)]
mod agreement;
mod arguments;
mod clock;
mod program;
mod tiling;

use std::{cell::RefCell, sync::Arc};

pub(in crate::device) use program::{CompiledKernels, Images};

use self::{
    clock::Clock,
    program::BLOCK,
    tiling::{Kernel, Tiling},
};
use super::driver::{Allocation, Event, Pinned, Stream};
use crate::{
    conv::{Bytes, Case, DataType, Layout, Placement, Storage},
    device::{
        DeviceError,
        contraction::Contraction,
        frame::{Content, Frame, Workspace},
        kernels::{Comparison, Kernels, MOST_TALLIES, Slab},
        memory::Region,
    },
    oracle::{Lattice, Pattern, Tally},
    outcome::Phase,
};

const TALLY: u64 = size_of::<Tally>() as u64;
/// The bytes that a thread takes at a time, as in `fill.cu`.
const RUN: u64 = 32;

pub(super) struct CudaKernels {
    program: Arc<CompiledKernels>,
    stream: Arc<Stream>,
    /// Outside the arena, where no stray write of a neighbour is likely to land.
    tallies: Allocation,
    landing: RefCell<Pinned>,
    clock: RefCell<Clock>,
}

impl CudaKernels {
    pub fn new(program: Arc<CompiledKernels>, stream: Arc<Stream>) -> Result<Self, DeviceError> {
        let len = MOST_TALLIES as u64 * TALLY;
        let tallies = stream.gpu().allocate(Bytes(len))?;
        let landing = RefCell::new(stream.gpu().pinned(len as usize)?);
        stream.fill(tallies.region(), 0)?;
        Ok(Self { program, stream, tallies, landing, clock: RefCell::default() })
    }

    fn tally(&self, number: usize) -> u64 {
        self.tallies.region().part(number as u64 * TALLY, TALLY).address
    }

    /// A grid for a kernel that loops over so many items.
    fn grid(&self, items: u64) -> [u32; 3] {
        [items.div_ceil(4 * BLOCK).clamp(1, 24 * self.stream.gpu().multiprocessors) as u32, 1, 1]
    }
}

/// The runs in a row of the frame, where the next row has the next logical index, as in `nhwc`.
fn runs_apart(frame: &Frame) -> u64 {
    let next = frame.axes.iter().find(|axis| axis.logical_stride == 1);
    let bytes = next.map_or(0, |axis| axis.stride * frame.data_type.size());
    if bytes.is_multiple_of(RUN) { (bytes / RUN).clamp(1, 1 << 12) } else { 1 }
}

impl Kernels for CudaKernels {
    fn fill(
        &self,
        frame: &Frame,
        elements: Content,
        around: Content,
        guarded: Option<Workspace>,
    ) -> Result<(), DeviceError> {
        let job = arguments::Fill { frame: frame.into(), bands: guarded.into(), elements, around };
        self.stream.launch(
            &self.program.fill,
            self.grid((frame.region.len / 8).max(job.bands.len)),
            &job,
        )
    }

    fn paint(&self, region: Region, byte: u8) -> Result<(), DeviceError> {
        self.stream.fill(region, byte)
    }

    fn reference(
        &self,
        case: &Case,
        operands: [Region; 2],
        slab: &Slab,
    ) -> Result<(), DeviceError> {
        let shape = case.shape(case.direction.result());
        let logical = Placement::new(shape, &Storage::new(slab.data_type, Layout::Nchw));
        let [window_type, plain_type] = case.operand_types().map(|kind| kind as u64);
        let elements = slab.elements.end - slab.elements.start;
        self.stream.fill(slab.region, 0)?;
        Contraction::all(case, logical, false).try_for_each(|of| {
            let tiling = Tiling::new(&of, self.stream.gpu().multiprocessors);
            let kernel = match (tiling.kernel, slab.data_type) {
                (Kernel::Direct, DataType::F64) => &self.program.direct_f64,
                (Kernel::Narrow, DataType::F64) => &self.program.narrow_f64,
                (Kernel::Wide, DataType::F64) => &self.program.wide_f64,
                (Kernel::Direct, _) => &self.program.direct_f32,
                (Kernel::Narrow, _) => &self.program.narrow_f32,
                (Kernel::Wide, _) => &self.program.wide_f32,
            };
            let job = arguments::Reference {
                of,
                window: operands[0].address,
                window_type,
                plain: operands[1].address,
                plain_type,
                result: slab.region.address,
                first_element: slab.elements.start,
                elements,
                is_partial: (elements < shape.elements()).into(),
                rows: of.rows.len(),
                terms: of.terms.len(),
                splits: tiling.splits,
                rows_lead_first: tiling.rows_lead_first.into(),
                terms_lead_first: tiling.terms_lead_first.into(),
                window_by_term: tiling.window_by_term.into(),
                plain_by_term: tiling.plain_by_term.into(),
                by_group: tiling.by_group.into(),
            };
            self.stream.launch(kernel, tiling.grid, &job)
        })
    }

    fn scatter(&self, slab: &Slab, lattice: Lattice, value: f64) -> Result<(), DeviceError> {
        let job = arguments::Scatter {
            lattice,
            count: lattice.elements(),
            value,
            result: slab.region.address,
            data_type: slab.data_type as u64,
            first_element: slab.elements.start,
            elements: slab.elements.end - slab.elements.start,
        };
        self.stream.launch(&self.program.scatter, self.grid(job.count), &job)
    }

    fn compare(&self, comparison: &Comparison<'_>, tally: usize) -> Result<(), DeviceError> {
        let Comparison { result, slab, .. } = *comparison;
        let content = |pattern: Option<Pattern>| pattern.map_or(Content::Byte(0), Content::Data);
        let job = arguments::Compare {
            frame: result.into(),
            bands: comparison.guarded.into(),
            tolerance: comparison.tolerance,
            prior: content(comparison.fused.map_or(comparison.prior, |(fused, _)| fused.z)),
            shape: std::array::from_fn(|axis| result.shape.get(axis).copied().unwrap_or(1)),
            rank: result.shape.len() as u64,
            reference: slab.region.address,
            reference_type: slab.data_type as u64,
            first_element: slab.elements.start,
            elements: slab.elements.end - slab.elements.start,
            guarded: comparison.guarded.is_some().into(),
            from: comparison.from,
            watch: comparison.watch.unwrap_or(u64::MAX),
            runs_apart: runs_apart(result),
            tally: self.tally(tally),
        };
        let grid = self.grid((result.region.len / RUN * 4).max(job.bands.len));
        if job.tolerance.propagation.applies() {
            let job = arguments::Compare { prior: Content::Byte(0), ..job };
            return self.stream.launch(&self.program.compare_extreme, grid, &job);
        }
        let Some((fused, channel_type)) = comparison.fused else {
            return self.stream.launch(&self.program.compare, grid, &job);
        };
        let job = arguments::CompareFused {
            plain: job,
            scale: content(fused.scale),
            bias: content(fused.bias),
            channel_type: channel_type as u64,
            in_channel: result.shape[2..].iter().product(),
        };
        self.stream.launch(&self.program.compare_fused, grid, &job)
    }

    fn digest(&self, region: Region, tally: usize) -> Result<(), DeviceError> {
        let job = arguments::Digest {
            words: region.address,
            count: region.len / 8,
            tally: self.tally(tally),
        };
        self.stream.launch(&self.program.digest, self.grid(job.count), &job)
    }

    fn collect(&self, count: usize) -> Result<Vec<Tally>, DeviceError> {
        let used = self.tallies.region().part(0, count as u64 * TALLY);
        let mut landing = self.landing.borrow_mut();
        self.stream.read(used, landing.bytes())?;
        self.stream.fill(used, 0)?;
        let tallies = landing.bytes().chunks_exact(TALLY as usize).take(count);
        // SAFETY: each chunk is as long as a tally, which is valid with any bits.
        Ok(tallies
            .map(|bytes| unsafe { bytes.as_ptr().cast::<Tally>().read_unaligned() })
            .collect())
    }

    fn mark(&self, phase: Option<Phase>) -> Result<(), DeviceError> {
        self.clock.borrow_mut().mark(&self.stream, phase)
    }

    fn spans(&self) -> Result<Vec<(Phase, f64)>, DeviceError> {
        self.clock.borrow_mut().spans()
    }

    fn time_call(&self, call: &mut dyn FnMut()) -> Result<f64, DeviceError> {
        let gpu = self.stream.gpu();
        let (start, end) = (Event::interrupting(gpu)?, Event::interrupting(gpu)?);
        self.stream.record(&start)?;
        call();
        self.stream.record(&end)?;
        // Waiting on the event would put the core to sleep, and slow the next call's launch.
        self.stream.synchronize()?;
        end.seconds_since(&start)
    }

    fn launched_by(
        &self,
        call: &mut dyn FnMut() -> Vec<String>,
    ) -> Result<Vec<String>, DeviceError> {
        self.stream.kernels_of(&mut || drop(call()))
    }

    fn stall(&self, seconds: f64) -> Result<(), DeviceError> {
        self.stream.launch(&self.program.stall, [1; 3], &((seconds * 1e9) as u64))
    }

    fn trespass(&self) -> Result<(), DeviceError> {
        // No allocation is ever at the first page.
        let job = arguments::Digest { words: 8, count: 1, tally: 8 };
        self.stream.launch(&self.program.digest, [1; 3], &job)
    }

    fn read(&self, region: Region) -> Result<Vec<u8>, DeviceError> {
        let mut bytes = vec![0; region.len as usize];
        self.stream.read(region, &mut bytes)?;
        Ok(bytes)
    }

    fn write(&self, address: u64, bytes: &[u8]) -> Result<(), DeviceError> {
        self.stream.write(address, bytes)
    }
}
