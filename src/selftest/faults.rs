//! The faults that are planted: where each is one, and the statuses that name it rightly.

use crate::{
    conv::{
        Axis, Case, DataType, Direction, Math, Mode, Real,
        fusion::{Activation, Function, Fusion, ResidualBuffer},
    },
    device::Fault,
    oracle::Status,
};

const WRONG: &[Status] = &[Status::Wrong];
const OUT_OF_BOUNDS: &[Status] = &[Status::OutOfBounds];

/// Each fault, with the statuses that count as catching it.
pub(super) const FAULTS: [(Fault, &[Status]); 26] = [
    (Fault::OffByOne, WRONG),
    (Fault::DropLastTap, WRONG),
    (Fault::DropLastRow, WRONG),
    (Fault::DropLastChannel, WRONG),
    (Fault::DropLastBatch, WRONG),
    (Fault::FlippedFilter, WRONG),
    (Fault::UnwrittenTail, WRONG),
    (Fault::BetaIgnored, WRONG),
    (Fault::BiasFromWrongChannel, WRONG),
    (Fault::ResidualDropped, WRONG),
    (Fault::ResidualAfterActivation, WRONG),
    (Fault::LastTileNotActivated, WRONG),
    (Fault::Saturates, WRONG),
    (Fault::NanDropped, WRONG),
    (Fault::NanLeaks, WRONG),
    (Fault::WriteAfterBias, OUT_OF_BOUNDS),
    (Fault::WriteBeforeResult, OUT_OF_BOUNDS),
    (Fault::WriteAfterResult, OUT_OF_BOUNDS),
    (Fault::WriteBeforeWorkspace, OUT_OF_BOUNDS),
    (Fault::WriteAfterWorkspace, OUT_OF_BOUNDS),
    (Fault::ReadsWorkspace, OUT_OF_BOUNDS),
    (Fault::ChangesOperand, OUT_OF_BOUNDS),
    (Fault::HalfPrecision, &[Status::Imprecise]),
    (Fault::OneRunInTen, &[Status::Nondeterministic, Status::Flaky]),
    (Fault::IllegalAccess, &[Status::Crash]),
    (Fault::Hang, &[Status::Timeout]),
];

/// Whether the fault costs a worker its life.
pub(super) fn is_fatal(fault: Fault) -> bool {
    matches!(fault, Fault::IllegalAccess | Fault::Hang)
}

/// The fused steps of the case that has this place among a fault's. Every cuDNN has ready kernels
/// for them, in both APIs.
pub(super) fn steps_for(fault: Fault, position: usize) -> Fusion {
    let needs_residual = matches!(fault, Fault::ResidualDropped | Fault::ResidualAfterActivation);
    let (residual, buffer) = match position % 3 {
        _ if !is_fused(fault) => return Fusion::NONE,
        _ if !needs_residual && position.is_multiple_of(2) => (0.0, ResidualBuffer::Own),
        0 => (1.0, ResidualBuffer::Own),
        1 => (0.5, ResidualBuffer::Output),
        _ => (-0.3, ResidualBuffer::Own),
    };
    let activation = Activation::new(Function::Relu);
    Fusion { scale: false, residual: Real(residual), buffer, bias: true, activation }
}

pub(super) fn is_fused(fault: Fault) -> bool {
    matches!(
        fault,
        Fault::BiasFromWrongChannel
            | Fault::ResidualDropped
            | Fault::ResidualAfterActivation
            | Fault::LastTileNotActivated
            | Fault::WriteAfterBias
    )
}

/// Whether an engine with this fault computes something other than the case asks for. Only the
/// case's settings decide, so that no escape can be excused by its result.
pub(super) fn matters(fault: Fault, case: &Case) -> bool {
    let axes = case.geometry.axes();
    match fault {
        // cuDNN's ready kernels fuse only the forward convolution.
        _ if is_fused(fault) && case.direction != Direction::Fwd => false,
        Fault::BiasFromWrongChannel => case.geometry.out_channels > 1,
        Fault::NanLeaks => case.direction != Direction::Wgrad && case.geometry.batch > 1,
        Fault::DropLastTap => axes.iter().all(|axis| {
            let stored_last = if case.mode == Mode::Conv { 0 } else { axis.filter - 1 };
            meetings(axis).any(|(tap, _)| tap == stored_last)
        }),
        Fault::DropLastRow => meetings(&axes[0]).any(|(_, row)| row == axes[0].input - 1),
        Fault::FlippedFilter => {
            axes.iter().any(|axis| meetings(axis).any(|(tap, _)| 2 * tap + 1 != axis.filter))
        }
        // Any other math type allows TF32, which is as coarse as f16.
        Fault::HalfPrecision => case.input.data_type == DataType::F32 && case.math == Math::Fma,
        _ => true,
    }
}

/// Each tap with each input position that it is multiplied by.
fn meetings(axis: &Axis) -> impl Iterator<Item = (u64, u64)> {
    let windows = (0..axis.output()).flat_map(|out| (0..axis.filter).map(move |tap| (out, tap)));
    windows.filter_map(|(out, tap)| {
        let padded = out * u64::from(axis.stride) + tap * u64::from(axis.dilation);
        let position = padded.checked_add_signed(-i64::from(axis.pad))?;
        (position < axis.input).then_some((tap, position))
    })
}

#[cfg(test)]
mod tests {
    use super::matters;
    use crate::{
        conv::{Axis, Case, CaseDraft, DataType, Direction, Geometry, Layout, Mode},
        device::Fault,
    };

    fn along(axis: Axis, mode: Mode) -> Case {
        let mut geometry = Geometry::new(&[1, 1, 1], &[1, 1, 1], 1).unwrap();
        geometry.axes_mut()[0] = axis;
        let draft = CaseDraft::new(Direction::Fwd, geometry, DataType::F32, Layout::Nchw);
        Case::new(CaseDraft { mode, ..draft }).unwrap()
    }

    #[test]
    fn a_row_that_no_window_reads_cannot_be_dropped() {
        let strided = |input| along(Axis { stride: 2, ..Axis::new(input, 3) }, Mode::Xcorr);
        assert!(matters(Fault::DropLastRow, &strided(11)));
        assert!(!matters(Fault::DropLastRow, &strided(12)));
    }

    #[test]
    fn a_tap_that_meets_only_padding_cannot_be_dropped() {
        let axis = Axis { pad_end: 1, ..Axis::new(2, 3) };
        assert!(!matters(Fault::DropLastTap, &along(axis, Mode::Xcorr)));
        assert!(matters(Fault::DropLastTap, &along(axis, Mode::Conv)));
    }

    #[test]
    fn flipping_needs_a_live_tap_off_the_centre() {
        let flips = |axis| matters(Fault::FlippedFilter, &along(axis, Mode::Xcorr));
        assert!(flips(Axis::new(4, 2)));
        assert!(!flips(Axis::new(4, 1)));
        assert!(!flips(Axis { pad: 1, pad_end: 1, ..Axis::new(1, 3) }));
    }
}
