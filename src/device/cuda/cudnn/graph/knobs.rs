//! Choosing settings of an engine's knobs that the heuristics did not.

use itertools::Itertools;

use crate::{compiler::random::Random, conv::Knob};

/// The most settings that are tried for one engine.
const MOST_VARIATIONS: usize = 32;

/// The values of one knob: from `least` to `most`, both included, in steps.
#[derive(Clone, Copy, Debug)]
pub(super) struct KnobRange {
    pub kind: u32,
    pub least: i64,
    pub most: i64,
    pub step: i64,
}

impl KnobRange {
    fn len(&self) -> i128 {
        let width = i128::from(self.most) - i128::from(self.least);
        if width < 0 { 0 } else { width / i128::from(self.step.max(1)) + 1 }
    }

    /// At most `count` values from the first to the last. They lie closer together at the low end
    /// of a long range, such as that of a split, where the useful values are.
    fn spread(self, count: usize) -> impl Iterator<Item = Knob> {
        let count = self.len().min(count as i128);
        (0..count).map(move |position| {
            self.at(position + (self.len() - count) * position.pow(2) / (count - 1).max(1).pow(2))
        })
    }

    /// Any value of a short range. In a long one, each power of two is as likely as the next.
    fn draw(self, random: &mut Random) -> Knob {
        let len = self.len().min(1 << 62) as u64;
        let end = if len <= 32 { len } else { len.min(2 << random.below(len.ilog2().into())) };
        self.at(random.below(end).into())
    }

    fn at(self, steps: i128) -> Knob {
        let value = i128::from(self.least) + steps * i128::from(self.step.max(1));
        Knob { kind: self.kind, value: value as i64 }
    }
}

/// Settings that differ from `base` in one knob, each sorted by kind. cuDNN chooses the knobs that
/// a setting leaves out.
pub(super) fn variations(ranges: &[KnobRange], base: &[Knob]) -> Vec<Vec<Knob>> {
    // Short ranges come first, so that what they leave of their share goes to the long ones.
    let by_length = ranges.iter().sorted_by_key(|range| (range.len(), range.kind));
    let mut settings = Vec::new();
    for (position, range) in by_length.enumerate() {
        let share = (MOST_VARIATIONS - settings.len()) / (ranges.len() - position);
        for knob in range.spread(share) {
            let others = base.iter().copied().filter(|other| other.kind != knob.kind);
            let setting = others.chain([knob]).sorted().collect_vec();
            if !settings.contains(&setting) {
                settings.push(setting);
            }
        }
    }
    settings
}

/// Settings that each take a proposal's values, change one, and draw most of its switches and of the
/// knobs that it lacks. A kernel that splits its sum needs a valid tile, a split and a switch, which
/// no single change gives.
pub(super) fn drawn<'p>(
    ranges: &[KnobRange],
    proposals: impl Iterator<Item = &'p [Knob]>,
    mut random: Random,
) -> Vec<Vec<Knob>> {
    let is_own = |knob: &Knob| ranges.iter().any(|range| range.kind == knob.kind);
    let mut donors =
        Vec::from_iter(proposals.filter(|knobs| !knobs.is_empty() && knobs.iter().all(is_own)));
    donors.push(&[]);
    let setting = |_| {
        let (donor, changed) = (random.pick(&donors), random.below(ranges.len() as u64));
        let knob = |(position, range): (u64, &KnobRange)| {
            let given = donor.iter().find(|knob| knob.kind == range.kind).copied();
            let is_free = given.is_none() || range.len() == 2;
            let is_drawn = position == changed || (is_free && random.below(4) > 0);
            if is_drawn && range.len() > 0 { Some(range.draw(&mut random)) } else { given }
        };
        (0..).zip(ranges).filter_map(knob).sorted().collect()
    };
    (0..MOST_VARIATIONS).map(setting).collect()
}

#[cfg(test)]
mod tests {
    use super::{KnobRange, MOST_VARIATIONS, drawn, variations};
    use crate::{compiler::random::Random, conv::Knob};

    fn values(ranges: &[KnobRange], base: &[Knob]) -> Vec<Vec<i64>> {
        let values = |setting: Vec<Knob>| setting.iter().map(|knob| knob.value).collect();
        variations(ranges, base).into_iter().map(values).collect()
    }

    #[test]
    fn each_knob_is_varied_alone() {
        let ranges = [
            KnobRange { kind: 5, least: 2, most: 7, step: 2 },
            KnobRange { kind: 1, least: 0, most: 1, step: 1 },
        ];
        let base = [Knob { kind: 1, value: 1 }, Knob { kind: 5, value: 4 }];
        assert_eq!(values(&ranges, &base), [[0, 4], [1, 4], [1, 2], [1, 6]]);
        assert_eq!(values(&ranges, &[]), [[0], [1], [2], [4], [6]]);
    }

    #[test]
    fn drawn_settings_join_a_proposed_tile_with_a_split_and_stay_in_range() {
        let range = |kind, most| KnobRange { kind, least: 1, most, step: 1 };
        let knob = |kind, value| Knob { kind, value };
        let proposals = [vec![knob(2, 900), knob(14, 901)], vec![knob(2, 902), knob(99, 1)]];
        let ranges = [range(2, 1000), range(14, 1000), range(17, 2048)];
        let settings = drawn(&ranges, proposals.iter().map(Vec::as_slice), Random::new(1));
        assert!(settings.iter().any(|it| it.starts_with(&proposals[0]) && it[2].value > 1));
        // The second proposal is of an engine with another knob.
        assert!(
            settings.iter().flatten().all(|it| (1..=2048).contains(&it.value) && it.value != 902)
        );
    }

    #[test]
    fn any_range_gives_a_bounded_set_with_both_ends() {
        let ranges = [
            KnobRange { kind: 0, least: i64::MIN, most: i64::MAX, step: 0 },
            KnobRange { kind: 1, least: 1, most: 0, step: 1 },
        ];
        let values = values(&ranges, &[]);
        assert_eq!(values.len(), MOST_VARIATIONS);
        assert_eq!([values[0][0], values[MOST_VARIATIONS - 1][0]], [i64::MIN, i64::MAX]);
    }
}
