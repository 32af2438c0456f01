//! New cases from old ones: a part of one put into another, or one word changed.

use indexmap::IndexSet;
use itertools::{Itertools, iproduct};

use crate::{
    compiler::random::Random,
    conv::{
        Axis, Case, CaseDraft, DataType, Direction, Geometry, Keyword, Layout, Math, Mode,
        Operation, Placement, Role, Storage,
        feature::Feature,
        fusion::{Activation, Function},
        keywords,
    },
};

/// A new case may cost this much, or a few times what the case cost that it is made for.
const FLOPS: f64 = 2e8;
const TERMS: u64 = 1 << 15;
const BYTES: u64 = 32 << 20;
/// The four counts of [`Parts`], and an axis's size, taps, stride, dilation and padding.
const NUMBERS: usize = 9;

keywords! {
    /// A part of a case that can be put into another.
    enum Gene {
        Batch = "batch",
        Groups = "groups",
        InChannels = "in_channels",
        OutChannels = "out_channels",
        Rank = "rank",
        Size = "size",
        Taps = "taps",
        Stride = "stride",
        Dilation = "dilation",
        Padding = "padding",
        Types = "types",
        Layouts = "layouts",
        Gaps = "gaps",
        Offsets = "offsets",
        Arithmetic = "arithmetic",
        Steps = "steps",
    }
}

/// A case, taken apart so that each number can change by itself.
struct Parts {
    draft: CaseDraft,
    /// Batch, groups, and the input and output channels of a group.
    counts: [u64; 4],
    axes: Vec<Axis>,
}

impl Parts {
    fn of(case: &Case) -> Self {
        let geometry = &case.geometry;
        let counts =
            [geometry.batch, geometry.groups, geometry.in_per_group(), geometry.out_per_group()];
        Self { draft: case.draft(), counts, axes: geometry.axes().to_vec() }
    }

    /// The input grows until the filter fits, and a strided tensor of a new shape gets new gaps.
    fn joined(self, like: &Case) -> Option<Case> {
        let Self { mut draft, counts: [batch, groups, c, k], mut axes } = self;
        for axis in &mut axes {
            axis.input += u64::try_from(axis.dilated_filter() - axis.padded_input()).unwrap_or(0);
        }
        let sizes = |lead: [u64; 2], of: fn(&Axis) -> u64| {
            Vec::from_iter(lead.into_iter().chain(axes.iter().map(of)))
        };
        let input = sizes([batch, c.checked_mul(groups)?], |axis| axis.input);
        draft.geometry =
            Geometry::new(&input, &sizes([k.checked_mul(groups)?, c], |axis| axis.filter), groups)
                .ok()?;
        draft.geometry.axes_mut().copy_from_slice(&axes);
        for &role in Role::ALL {
            let shape = draft.geometry.shape(role);
            let storage = draft.storage_mut(role);
            if storage.strides.is_some()
                && (shape != like.shape(role) || storage.strides != like.storage(role).strides)
            {
                let packed =
                    Placement::new(shape, &Storage::new(storage.data_type, storage.layout));
                storage.strides = Some(Box::new(
                    packed.strides.iter().map(|stride| stride.saturating_mul(2)).collect(),
                ));
            }
        }
        Case::new(draft).ok()
    }

    /// Changes one of the [`NUMBERS`], on the chosen axes. Only a padding can become 0.
    fn change(
        &mut self,
        number: usize,
        is_chosen: impl Fn(usize) -> bool,
        new: impl Fn(u64) -> u64,
    ) {
        if let Some(count) = self.counts.get_mut(number) {
            return *count = new(*count).max(1);
        }
        let step = |old: u32| new(old.into()).clamp(1, u32::MAX.into()) as u32;
        let pad = |old: i32| new(old.max(0) as u64).min(i32::MAX as u64) as i32;
        for (_, axis) in self.axes.iter_mut().enumerate().filter(|(at, _)| is_chosen(*at)) {
            match number {
                4 => axis.input = new(axis.input).max(1),
                5 => axis.filter = new(axis.filter).max(1),
                6 => axis.stride = step(axis.stride),
                7 => axis.dilation = step(axis.dilation),
                _ => (axis.pad, axis.pad_end) = (pad(axis.pad), pad(axis.pad_end)),
            }
        }
    }

    fn each_tensor(&mut self, change: impl Fn(&mut Storage, Role)) {
        Role::ALL.iter().for_each(|&role| change(self.draft.storage_mut(role), role));
    }

    /// Takes a gene of `other`. A number may come out up to half as large again.
    fn take(&mut self, gene: Gene, other: &Case, random: &mut Random) {
        let from = Self::of(other);
        let (target, exact) = (random.below(self.axes.len() as u64) as usize, random.below(3) == 0);
        let mut about = |number: u64| {
            number + if exact || number <= 1 { 0 } else { random.below(number / 2 + 2) }
        };
        let widest = |of: fn(&Axis) -> u64| from.axes.iter().map(of).max().unwrap_or(1);
        let rank = self.axes.len();
        let axis = &mut self.axes[target];
        match gene {
            Gene::Batch | Gene::Groups | Gene::InChannels | Gene::OutChannels => {
                self.counts[gene as usize] = about(from.counts[gene as usize]);
            }
            Gene::Rank if from.axes.len() > rank => self.axes.insert(0, from.axes[0]),
            Gene::Rank if from.axes.len() < rank => _ = self.axes.remove(target),
            Gene::Rank => {}
            Gene::Size => axis.input = about(widest(|axis| axis.input)),
            Gene::Taps => axis.filter = about(widest(|axis| axis.filter)),
            Gene::Stride => axis.stride = widest(|axis| axis.stride.into()) as u32,
            Gene::Dilation => axis.dilation = widest(|axis| axis.dilation.into()) as u32,
            Gene::Padding => {
                let oddest =
                    from.axes.iter().max_by_key(|axis| (axis.pad != axis.pad_end, axis.pad.abs()));
                let Axis { pad, pad_end, .. } = *oddest.unwrap_or(&Axis::UNIT);
                let more = (about(pad.max(0) as u64) - pad.max(0) as u64) as i32;
                (axis.pad, axis.pad_end) = (pad.saturating_add(more), pad_end.saturating_add(more));
            }
            Gene::Types => {
                self.each_tensor(|own, role| own.data_type = other.storage(role).data_type);
                self.draft.compute = other.compute;
            }
            Gene::Layouts => self.each_tensor(|own, role| own.layout = other.storage(role).layout),
            Gene::Gaps => {
                self.each_tensor(|own, role| own.strides.clone_from(&other.storage(role).strides))
            }
            Gene::Offsets => self.each_tensor(|own, role| own.offset = other.storage(role).offset),
            // An engine's number means another engine in a fused case, so a plain one stays plain.
            Gene::Steps if other.is_fused() && !self.draft.fusion.is_none() => {
                self.draft.fusion = other.fusion
            }
            Gene::Steps => {}
            Gene::Arithmetic => {
                let draft = &mut self.draft;
                (draft.math, draft.mode, draft.alpha, draft.beta) =
                    (other.math, other.mode, other.alpha, other.beta);
            }
        }
    }
}

fn changed(case: &Case, change: impl FnOnce(&mut Parts)) -> Option<Case> {
    let mut parts = Parts::of(case);
    change(&mut parts);
    parts.joined(case)
}

/// Whether it has the example's engines, and is not too costly.
pub(super) fn is_usable(case: &Case, example: &Case) -> bool {
    let terms = |case: &Case| case.geometry.reduction_length(case.direction);
    Operation::of(example).has_graph_of(case)
        && terms(case) <= TERMS.max(terms(example).saturating_mul(2))
        && case.geometry.flops() <= FLOPS.max(4.0 * example.geometry.flops())
        && case.tensor_bytes().0
            <= BYTES.max(example.tensor_bytes().0.saturating_mul(if example.is_large() {
                2
            } else {
                4
            }))
}

/// The example with one to four genes of other cases.
pub(super) fn near(example: &Case, others: &[Case], random: &mut Random) -> Option<Case> {
    let case = changed(example, |parts| {
        for _ in 0..=random.below(4) {
            let other = others.get(random.below(others.len() as u64) as usize).unwrap_or(example);
            parts.take(random.pick(Gene::ALL), other, random);
        }
    })?;
    (case != *example && is_usable(&case, example)).then_some(case)
}

/// The example with every gene of a fresh case that leaves it `wanted`.
pub(super) fn blend(
    example: &Case,
    fresh: &Case,
    mut wanted: impl FnMut(&Case) -> bool,
    random: &mut Random,
) -> Option<Case> {
    let mut genes = Gene::ALL.to_vec();
    random.shuffle(&mut genes);
    // First, so that a new axis gets genes too.
    genes.sort_by_key(|&gene| gene != Gene::Rank);
    let blended = genes.into_iter().fold(example.clone(), |case, gene| {
        let crossed = changed(&case, |parts| parts.take(gene, fresh, random));
        crossed.filter(|crossed| is_usable(crossed, example) && wanted(crossed)).unwrap_or(case)
    });
    (blended != *example).then_some(blended)
}

/// The case with one or two numbers changed, by one or by a factor.
pub(super) fn nudged(case: &Case, random: &mut Random) -> Option<Case> {
    let nudged = changed(case, |parts| {
        for _ in 0..=random.below(2) {
            let (number, rank) = (random.below(NUMBERS as u64) as usize, parts.axes.len());
            // Past the last axis stands for all.
            let (axis, way, share) =
                (random.below(rank as u64 + 1) as usize, random.below(6), random.fraction());
            parts.change(
                number,
                |at| at == axis || axis == rank,
                |old| match way {
                    0 => old + 1,
                    1 => old.saturating_sub(1),
                    2 => 2 * old,
                    3 => (share * old as f64) as u64,
                    _ => old + (share * (3 * old + 8) as f64) as u64,
                },
            );
        }
    })?;
    (nudged != *case && is_usable(&nudged, case)).then_some(nudged)
}

/// The case with another value of a feature, by the first two of its numbers that the feature depends on.
pub(super) fn swept(case: &Case, feature: &Feature, random: &mut Random) -> Option<Case> {
    let moves = |other: &Case| (feature.read)(other) != (feature.read)(case);
    let doubled = |number| changed(case, |parts| parts.change(number, |_| true, |old| 2 * old + 1));
    let numbers =
        (0..NUMBERS).filter(|&number| doubled(number).is_some_and(|it| moves(&it))).take(2);
    let swept = changed(case, |parts| {
        for number in numbers {
            let axis = random.below(parts.axes.len() as u64) as usize;
            let factor = 4f64.powf(2.0 * random.fraction() - 1.0);
            parts.change(number, |at| at == axis, |old| (old as f64 * factor).round() as u64);
        }
    });
    swept.filter(moves)
}

/// The case with each number, and then all that it has raised, some times as large.
pub(super) fn grown(case: &Case) -> Vec<Case> {
    let ways = iproduct!([2, 4, 16], 0..=NUMBERS).filter_map(|(factor, which)| {
        changed(case, |parts| match which {
            NUMBERS => (0..NUMBERS).for_each(|number| {
                parts.change(number, |_| true, |old| if old > 1 { old * factor } else { old })
            }),
            number => parts.change(number, |_| true, |old| old.max(1) * factor),
        })
    });
    ways.filter(|grown| grown != case && is_usable(grown, case)).unique().collect()
}

pub(super) fn in_direction(case: &Case, direction: Direction) -> Option<Case> {
    changed(case, |parts| parts.draft.direction = direction)
}

/// The case with its spatial axes in another order, and perhaps with one more.
pub(super) fn turned(case: &Case, random: &mut Random) -> Option<Case> {
    changed(case, |parts| {
        if parts.axes.len() == 1 || (parts.axes.len() == 2 && random.below(3) == 0) {
            parts.axes.push(Axis::UNIT);
        }
        random.shuffle(&mut parts.axes);
    })
}

/// The case without each one of its spatial axes.
pub(super) fn flatter(case: &Case) -> Vec<Case> {
    let without = |axis| changed(case, |parts| _ = parts.axes.remove(axis));
    (0..case.geometry.axes().len())
        .filter(|_| case.geometry.axes().len() > 1)
        .filter_map(without)
        .collect()
}

/// The case with all its numbers at their least but for up to three, the fewest first.
pub(super) fn skeletons(case: &Case) -> Vec<Case> {
    let skeleton = |kept: u32| {
        let lowered = (0..NUMBERS).filter(|number| kept >> number & 1 == 0);
        changed(case, |parts| lowered.for_each(|number| parts.change(number, |_| true, |_| 0)))
    };
    let sets =
        (0..=3).flat_map(|size| (0..1u32 << NUMBERS).filter(move |kept| kept.count_ones() == size));
    IndexSet::<Case>::from_iter(sets.filter_map(skeleton))
        .into_iter()
        .filter(|other| other != case)
        .collect()
}

/// The case with each other float type, layout, math type and mode, each other activation that has
/// its engines, and one more position on each axis of the output.
pub(super) fn siblings(case: &Case) -> Vec<Case> {
    let floats = DataType::ALL.iter().filter(|kind| !kind.is_integer());
    let types = floats.map(|&kind| {
        changed(case, |parts| {
            parts.each_tensor(|storage, _| storage.data_type = kind);
            parts.draft.compute = kind.default_compute();
        })
    });
    let layouts = [Layout::Nchw, Layout::Nhwc].map(|layout| {
        changed(case, |parts| parts.each_tensor(|storage, _| storage.layout = layout))
    });
    let maths = Math::ALL.iter().map(|&math| changed(case, |parts| parts.draft.math = math));
    let modes = Mode::ALL.iter().map(|&mode| changed(case, |parts| parts.draft.mode = mode));
    let activations = Function::ALL.iter().map(|&function| {
        changed(case, |parts| parts.draft.fusion.activation = Activation::new(function))
    });
    let longer = changed(case, |parts| {
        parts.axes.iter_mut().for_each(|axis| axis.input += u64::from(axis.stride));
    });
    let longer = longer.filter(|longer| is_usable(longer, case));
    let all =
        types.chain(layouts).chain(maths).chain(modes).chain(activations).chain([longer]).flatten();
    all.filter(|other| other != case && Operation::of(case).has_graph_of(other)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::compiler::parse_case;

    fn case(text: &str) -> Case {
        parse_case(text).unwrap().case
    }

    #[test]
    fn a_blend_stays_within_a_condition_and_takes_the_rest() {
        let (example, fresh) = (
            case("dir=dgrad input=1x1x1 filter=1x1x1 pad=9"),
            case("type=f16 input=5x6x7x7 filter=4x6x3x3"),
        );
        let is_padded = |case: &Case| case.geometry.axes().iter().any(|axis| axis.pad >= 9);
        for seed in 0..20 {
            let near = blend(&example, &fresh, is_padded, &mut Random::new(seed)).unwrap();
            assert!(
                near.to_string().starts_with("dir=dgrad type=f16")
                    && near.geometry.batch >= 5
                    && is_padded(&near),
                "{near}"
            );
        }
    }

    #[test]
    fn skeletons_come_barest_first() {
        let all = skeletons(&case("input=5x6x7 filter=4x6x3 stride=2"));
        assert_eq!(all[..2], [case("input=1x1x1 filter=1x1x1"), case("input=5x1x1 filter=1x1x1")]);
    }
}
