//! The GPU's kernels against the CPU's, on random cases.

use std::sync::Arc;

use super::{CompiledKernels, CudaKernels, Images};
use crate::{
    compiler::{Program, compile},
    conv::{Bytes, Case},
    device::{
        backend::Backend,
        cpu::Cpu,
        cuda::{
            driver::{Gpu, Stream},
            nvrtc::Nvrtc,
        },
        elements::load,
        frame::{Content, Frame, Workspace},
        kernels::{Comparison, Kernels, Slab},
        memory::Region,
    },
    oracle::{Data, Dataset, Extremes, Part, Pass, Tally, Tolerance},
    outcome::Number,
};

const MEMORY: Bytes = Bytes::mib(256);

/// The operands' bytes, the reference, and the tally of a result that holds other data and has
/// guards that are broken in each zone.
fn observe(
    kernels: &dyn Kernels,
    base: u64,
    case: &Case,
    data: Data,
) -> (Vec<Vec<u8>>, Vec<f64>, Tally) {
    let quarter = |n: u64| Region { address: base + n * MEMORY.0 / 4, len: MEMORY.0 / 4 };
    let sides: Vec<_> = Dataset::sides(case, data).collect();
    let dataset = sides[case.seed as usize % sides.len()];
    let further =
        dataset.inputs(case).skip(2).zip(case.fused_tensors()).map(|((_, data), tensor)| {
            let frame = Frame::new(&tensor, quarter(2).address);
            kernels.fill(&frame, Content::Data(data), Content::Byte(0xFF), None).unwrap();
            kernels.read(frame.region).unwrap()
        });
    let further: Vec<_> = further.collect();
    let operands = [0, 1].map(|n| {
        let frame =
            Frame::new(&case.tensor(case.direction.operands()[n]), quarter(n as u64).address);
        kernels
            .fill(&frame, Content::Data(dataset.operands[n]), Content::Byte(0xFF), None)
            .unwrap();
        frame
    });
    let result = Frame::new(&case.tensor(case.direction.result()), quarter(2).address);
    let data_type = dataset.reference_type(case);
    let all = result.shape.elements();
    let elements = if case.seed.is_multiple_of(3) { all / 3..all - all / 4 } else { 0..all };
    let count = elements.end - elements.start;
    let slab =
        Slab { region: quarter(3).part(1 << 20, count * data_type.size()), data_type, elements };
    if let Some(extremes) = Extremes::of(case, data) {
        kernels.paint(slab.region, 0).unwrap();
        extremes
            .points
            .iter()
            .for_each(|point| kernels.scatter(&slab, point.reached, point.sum()).unwrap());
    } else {
        kernels.reference(case, operands.each_ref().map(Frame::tensor), &slab).unwrap();
    }

    let workspace = Workspace::new(quarter(3), 1001);
    kernels
        .fill(&result, Content::Data(dataset.operands[0]), Content::Noise, Some(workspace))
        .unwrap();
    let tensor = result.tensor();
    for address in
        [tensor.address - 1, tensor.end(), workspace.body.address - 1, workspace.body.end()]
    {
        kernels.write(address, &[0]).unwrap();
    }
    kernels.write(tensor.address, &[0xFF; 8][..result.data_type.size() as usize]).unwrap();
    let (tolerance, prior) = (Tolerance::new(case, &dataset), dataset.prior);
    let (guarded, watch) =
        (Some(workspace), Some(all / 2).filter(|&index| index > 0 && case.seed.is_multiple_of(4)));
    let fused = dataset.fused.map(|fused| (fused, case.channel_type()));
    let comparison = Comparison {
        result: &result,
        slab: &slab,
        tolerance,
        prior,
        fused,
        guarded,
        from: 0,
        watch,
    };
    kernels.compare(&comparison, 1).unwrap();

    let reference = kernels.read(slab.region).unwrap();
    (
        operands.iter().map(|frame| kernels.read(frame.region).unwrap()).chain(further).collect(),
        (0..count).map(|slot| load(&reference, data_type, slot)).collect(),
        kernels.collect(2).unwrap()[1],
    )
}

#[test]
#[ignore = "needs a GPU"]
fn the_gpu_fills_convolves_and_compares_as_the_cpu_does() {
    let gpu = Gpu::open(0).unwrap();
    let images = Images::compile(&Nvrtc::load().unwrap(), gpu.sm).unwrap();
    let program = Arc::new(CompiledKernels::load(&gpu, images).unwrap());
    let on_gpu = CudaKernels::new(program, Arc::new(Stream::new(&gpu).unwrap())).unwrap();
    let memory = gpu.allocate(MEMORY).unwrap();
    let on_cpu = Cpu::new(MEMORY).lane().unwrap().kernels;

    let thin = [Part::WHOLE, Part::WHOLE.split()[1]].map(|part| Data::Thin { round: 1, part });
    let any_case = include_str!("../../../../tests/oracle/any_case.conv");
    let any_fused = [any_case, include_str!("../../../../tests/oracle/any_steps.conv")].concat();
    let cases = [(any_case, 400), (&any_fused, 200)].into_iter().flat_map(|(spec, count)| {
        let cases =
            compile(&Program::inline(spec)).unwrap().cases.into_iter().map(|node| node.case);
        cases
            .filter(|case| case.geometry.flops() <= 2e7 && case.tensor_bytes().0 <= 10_000_000)
            .take(count)
    });
    for (case, data) in cases.zip(
        [Data::Dense { draw: 0 }, Data::REAL, thin[0], thin[1], Data::Extreme { set: 0 }]
            .iter()
            .cycle(),
    ) {
        let is_lacking = data.is_real()
            || (data.pass() == Pass::Extreme && Extremes::of(&case, *data).is_none());
        let data = if is_lacking { Data::typical(&case) } else { *data };
        let (operands, reference, tally) = observe(&on_gpu, memory.region().address, &case, data);
        let (true_operands, true_reference, true_tally) = observe(&*on_cpu, 0, &case, data);
        assert!(operands == true_operands, "operands of {data:?} for {case}");
        let allowed =
            if data.is_real() { 1e-12 * (1.0 + true_tally.largest_reference) } else { 0.0 };
        let near = |a: f64, b: f64| {
            Number(a) == Number(b) || (a - b).abs() <= allowed * (1.0 + case.alpha.0.abs())
        };
        let apart = reference.iter().zip(&true_reference).position(|(&a, &b)| !near(a, b));
        assert_eq!(apart, None, "reference of {data:?} for {case}");

        assert!(
            (tally.largest_error - true_tally.largest_error).abs()
                <= 1e-9 * (1.0 + tally.largest_error)
        );
        assert!(near(tally.largest_reference, true_tally.largest_reference), "{case}");
        // The two devices' smooth functions may differ in their last bits.
        let [watched, true_watched] = [tally.watched[0], true_tally.watched[0]];
        let last_bits = if case.is_fused() { 1e-14 * true_watched.abs() } else { 0.0 };
        assert!(
            near(watched, true_watched) || (watched - true_watched).abs() <= last_bits,
            "{case}"
        );
        assert_eq!(true_tally.strays, [1, 0, 1, 1, 1]);
        let counts = |tally: Tally| Tally {
            largest_error: 0.0,
            largest_reference: 0.0,
            watched: [0.0; 2],
            ..tally
        };
        assert_eq!(counts(tally), counts(true_tally), "tally of {data:?} for {case}");
    }
}
