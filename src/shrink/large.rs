//! Finding the limit that a large case crosses, where each try takes seconds.

use std::slice;

use super::{
    Answer, Tester,
    dimension::{Dimension, Part},
};
use crate::compiler::CaseNode;

/// Halvings of the gap between a pass and a failure, which leave it under a hundredth.
const BISECTIONS: u32 = 6;

/// Divides each size while the case still fails, and then bisects the longest. It stops as soon as
/// the case is no longer large, and so can be shrunk as any other.
pub(crate) fn scale_down(mut best: CaseNode, tester: &mut dyn Tester) -> CaseNode {
    let axes =
        (0..best.case.geometry.axes().len()).map(|axis| Dimension::Spatial(axis, Part::Input));
    let sizes = Vec::from_iter([Dimension::Batch].into_iter().chain(axes));
    let mut lowers = |best: &mut CaseNode, size: Dimension, value: u64| {
        let lower = size
            .lowered(&best.case, value)
            .filter(|_| value < size.get(&best.case) && best.case.is_large());
        let lower = lower.map(|case| CaseNode { case, settings: best.settings.clone() });
        lower
            .filter(|it| tester.run(slice::from_ref(it)).first() == Some(&Answer::Fails))
            .map(|it| *best = it)
            .is_some()
    };
    for &size in
        sizes.iter().chain(&[Dimension::Groups, Dimension::InChannels, Dimension::OutChannels])
    {
        for divisor in [16, 2] {
            while let value = size.get(&best.case).div_ceil(divisor)
                && lowers(&mut best, size, value)
            {}
        }
    }
    let longest =
        sizes.into_iter().max_by_key(|size| size.get(&best.case)).unwrap_or(Dimension::Batch);
    let mut passing = longest.get(&best.case) / 2;
    for _ in 0..BISECTIONS {
        let middle = passing.midpoint(longest.get(&best.case));
        if middle > passing && !lowers(&mut best, longest, middle) {
            passing = middle;
        }
    }
    best
}
