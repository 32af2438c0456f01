//! Judging a long case in parts, so that a stop keeps what is done and first choices come first.

use std::mem;

use super::{context::Context, judge, planned::Planned, run::Memory};
use crate::{
    device::DeviceError,
    outcome::{DeviceKind, Reach},
};

/// About what a wave takes, in estimated seconds. Most cases take less, and are one wave.
const WAVE_SECONDS: f64 = 2.0;

/// A wave fills the tensors and may compute the references anew, which is as much as a few checks.
const LEAST_CHECKS: usize = 16;

/// Judges the plans. All but the last wave's checks are reported as they are known.
pub(super) fn judge(
    cx: &Context<'_>,
    memory: &mut Memory<'_>,
    plans: &mut [Planned],
) -> Result<(), DeviceError> {
    let size = size(cx);
    if !cx.reports_early() || plans.len() <= size {
        return judge::judge(cx, memory, plans);
    }
    plans.sort_by_key(|planned| (planned.check.reach, planned.check.rank));
    let first = plans.partition_point(|planned| planned.check.reach <= Some(Reach::Default));
    let (first, rest) = plans.split_at_mut(first);
    let mut waves: Vec<_> = first.chunks_mut(size).chain(rest.chunks_mut(size)).collect();
    let last = waves.pop().unwrap_or_default();
    let keeps_references = mem::replace(&mut memory.keeps_references, true);
    for wave in waves {
        judge::judge(cx, memory, wave)?;
        wave.iter().for_each(|planned| cx.secure(&planned.check));
    }
    memory.keeps_references = keeps_references;
    judge::judge(cx, memory, last)
}

fn size(cx: &Context<'_>) -> usize {
    // The estimate is a GPU's, and the CPU has no queue that a batch would keep full.
    if cx.device.info().kind == DeviceKind::Cpu {
        return 1;
    }
    let check = cx.case.estimated_check(cx.settings);
    LEAST_CHECKS.max((WAVE_SECONDS / check) as usize)
}
