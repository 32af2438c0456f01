//! The parts that a learnt condition is made of, each with the bits that it takes to say.

use std::{collections::BTreeSet, fmt, sync::LazyLock};

use itertools::Itertools;

use crate::conv::{
    Case,
    Comparison::{self, AtLeast, AtMost, Equal, Greater, NotEqual},
    feature::{DERIVED, FEATURES, Feature, Reading},
};

const MODULI: [u64; 10] = [2, 3, 4, 5, 7, 8, 16, 32, 64, 128];
/// The largest factor in a relation of two numbers.
const MOST_FACTOR: u64 = 64;
/// Bounds that are tried on each side of a number.
const BOUNDS: usize = 24;
/// Below this, a bound on a whole tensor only repeats what its sizes say.
const LARGE: u64 = 1 << 20;
const OF_A_TENSOR: [&str; 5] = ["bytes", "input", "output", "image", "output_image"];

static ALL: LazyLock<Vec<&Feature>> =
    LazyLock::new(|| FEATURES.iter().chain(DERIVED.into_iter().flatten()).collect());

/// A case's reading of every feature.
pub(super) struct Profile(Vec<Reading>);

/// A number is a feature's position.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Atom {
    Bound(usize, Comparison, u64),
    /// With the modulus, and then what the remainder is compared with.
    Remainder(usize, u64, Comparison, u64),
    /// The first against a multiple of the second.
    Relation(usize, Comparison, u64, usize),
    /// Whether the first is a multiple of the second.
    Multiple(usize, usize, bool),
    /// Whether it is among the words.
    Words(usize, Vec<&'static str>, bool),
    Flag(usize, bool),
}

impl Profile {
    pub fn of(case: &Case) -> Self {
        Self(ALL.iter().map(|feature| (feature.read)(case)).collect())
    }

    pub fn count(&self, feature: usize) -> Option<u64> {
        let Reading::Count(count) = self.0[feature] else { return None };
        Some(count)
    }

    /// Whether it has the other's types and settings, and all its plain sizes but for two.
    pub fn is_beside(&self, other: &Self) -> bool {
        let plain = FEATURES.iter().zip(self.0.iter().zip(&other.0));
        let differing =
            plain.filter(|(it, (own, its))| own != its && !OF_A_TENSOR.contains(&it.name));
        let differing = differing.map(|(_, (own, _))| own).collect_vec();
        differing.len() <= 2 && differing.iter().all(|it| matches!(it, Reading::Count(_)))
    }
}

pub(super) fn feature(at: usize) -> &'static Feature {
    ALL[at]
}

impl Atom {
    pub fn fused() -> Self {
        Self::Flag(
            ALL.iter().position(|feature| feature.name == "fused").expect("it is a feature"),
            true,
        )
    }

    /// Those that hold for an example. Their numbers and words are those of the failures.
    pub fn all_of(example: &Profile, failing: &[&Profile], passing: &[&Profile]) -> Vec<Self> {
        let mut atoms = Vec::new();
        for (at, reading) in example.0.iter().enumerate() {
            match *reading {
                Reading::Count(own) if OF_A_TENSOR.contains(&ALL[at].name) => {
                    atoms.extend(
                        bounds(at, own, failing)
                            .filter(|it| matches!(it, Self::Bound(_, AtLeast | Greater, LARGE..))),
                    );
                }
                Reading::Count(own) => {
                    atoms.extend(bounds(at, own, failing));
                    atoms.extend(remainders(at, own, failing));
                    atoms.extend((0..ALL.len()).flat_map(|other| relations(example, at, other)));
                }
                Reading::Word(own) => atoms.extend(words(at, own, [failing, passing])),
                Reading::Flag(own) => atoms.push(Self::Flag(at, own)),
                Reading::Absent => {}
            }
        }
        atoms.retain(|atom| atom.holds(example));
        atoms
    }

    pub fn holds(&self, case: &Profile) -> bool {
        let both = |left, right| case.count(left).zip(case.count(right));
        match *self {
            Self::Bound(at, how, bound) => {
                case.count(at).is_some_and(|own| how.holds(own.cmp(&bound)))
            }
            Self::Remainder(at, by, how, rest) => {
                case.count(at).is_some_and(|own| how.holds((own % by).cmp(&rest)))
            }
            Self::Relation(left, how, factor, right) => {
                both(left, right).is_some_and(|(a, b)| how.holds(a.cmp(&b.saturating_mul(factor))))
            }
            Self::Multiple(left, right, is) => {
                both(left, right).is_some_and(|(a, b)| a.is_multiple_of(b) == is)
            }
            Self::Words(at, ref words, is) => {
                matches!(case.0[at], Reading::Word(own) if words.contains(&own) == is)
            }
            Self::Flag(at, is) => case.0[at] == Reading::Flag(is),
        }
    }

    /// What is plain, or usual in faults, takes the fewest. There are thousands of remainders and relations,
    /// of which some fit any few rows by chance, so each must earn its place with several.
    pub fn bits(&self) -> f64 {
        let features = self
            .features()
            .map(|at| if at < FEATURES.len() { 4.0 } else { 6.0 } + at as f64 / 1000.0);
        let number = |it: u64| if it.is_power_of_two() { 3.0 } else { 4.0 };
        features.sum::<f64>()
            + match *self {
                Self::Bound(_, Equal, 0 | 1) => 3.5,
                Self::Bound(_, AtLeast, bound) => number(bound),
                Self::Bound(_, _, bound) => number(bound) + 1.0,
                Self::Remainder(_, by, ..) => 9.0 + number(by) + (by as f64).log2(),
                Self::Relation(_, _, 1, _) => 14.0,
                Self::Relation(_, _, factor, _) => 14.0 + number(factor),
                Self::Multiple(..) => 24.0,
                Self::Words(_, ref words, is) => 1.5 * words.len() as f64 + f64::from(!is) / 2.0,
                Self::Flag(_, is) => {
                    if is {
                        1.0
                    } else {
                        4.0
                    }
                }
            }
    }

    pub fn features(&self) -> impl Iterator<Item = usize> + use<> {
        let (first, second) = match *self {
            Self::Bound(at, ..)
            | Self::Remainder(at, ..)
            | Self::Words(at, ..)
            | Self::Flag(at, _) => (at, None),
            Self::Relation(left, _, _, right) | Self::Multiple(left, right, _) => {
                (left, Some(right))
            }
        };
        [first].into_iter().chain(second)
    }

    /// A few letters for a fault's name.
    pub fn label(&self) -> String {
        let names = self.features().map(|at| ALL[at].name).join("_and_");
        match self {
            Self::Bound(_, AtLeast, edge) => format!("{names}_from_{edge}"),
            Self::Bound(_, Greater, edge) => format!("{names}_past_{edge}"),
            Self::Bound(_, AtMost, edge) => format!("{names}_to_{edge}"),
            Self::Bound(_, _, edge) => format!("{names}_of_{edge}"),
            Self::Remainder(..) => format!("odd_{names}"),
            Self::Words(_, words, true) => words.join("_"),
            _ => names,
        }
    }
}

fn bounds(at: usize, own: u64, failing: &[&Profile]) -> impl Iterator<Item = Atom> + use<> {
    let seen = BTreeSet::from_iter(failing.iter().filter_map(|case| case.count(at)).chain([own]));
    // From the far end, which is the likeliest edge.
    let some = |all: Vec<u64>| {
        all.iter().copied().step_by(all.len().div_ceil(BOUNDS)).chain([own]).collect_vec()
    };
    let (below, above) = (
        some(seen.range(..=own).copied().collect()),
        some(seen.range(own..).rev().copied().collect()),
    );
    let powers = (0..40).map(|power| 1 << power).filter(move |&power| power <= own);
    let past = powers
        .clone()
        .filter(|&power| power >= LARGE)
        .map(move |power| Atom::Bound(at, Greater, power));
    let lower =
        below.into_iter().chain(powers).unique().map(move |bound| Atom::Bound(at, AtLeast, bound));
    let upper = above.into_iter().unique().map(move |bound| Atom::Bound(at, AtMost, bound));
    lower.chain(past).chain(upper).chain([Atom::Bound(at, Equal, own)])
}

/// Any two numbers share some remainder, so it takes three that fail.
fn remainders(at: usize, own: u64, failing: &[&Profile]) -> impl Iterator<Item = Atom> + use<> {
    let seen = BTreeSet::from_iter(failing.iter().filter_map(|case| case.count(at)));
    MODULI.into_iter().flat_map(move |by| {
        let is_shared = seen.iter().filter(|&it| it % by == own % by).count() >= 3;
        [Atom::Remainder(at, by, NotEqual, 0)]
            .into_iter()
            .chain(is_shared.then_some(Atom::Remainder(at, by, Equal, own % by)))
    })
}

/// A shrunk example lies on its fault's edge, so its own ratio is the factor to try.
fn relations(example: &Profile, left: usize, right: usize) -> Vec<Atom> {
    let is_whole = |at: usize| ALL[at].name == "rank" || OF_A_TENSOR.contains(&ALL[at].name);
    let are_of_two_axes = ALL[left].axis.zip(ALL[right].axis).is_some_and(|(a, b)| a != b)
        && ALL[left].name != ALL[right].name;
    let Some((a, b)) = example.count(left).zip(example.count(right)) else { return Vec::new() };
    if left == right || is_whole(left) || is_whole(right) || are_of_two_axes {
        return Vec::new();
    }
    let relation = |how, factor| Atom::Relation(left, how, factor, right);
    let mut atoms = vec![relation(Greater, 1), relation(AtLeast, 1)];
    if left < right {
        atoms.push(relation(Equal, 1));
    }
    if b > 0 && ALL[right].name != "pad" {
        let ratios = [(AtLeast, a / b), (Equal, a / b), (Greater, a.saturating_sub(1) / b)];
        atoms.extend(
            ratios
                .into_iter()
                .filter(|(_, it)| (2..=MOST_FACTOR).contains(it))
                .map(|(how, it)| relation(how, it)),
        );
        atoms.push(Atom::Multiple(left, right, a.is_multiple_of(b)));
    }
    atoms
}

fn words(at: usize, own: &'static str, cases: [&[&Profile]; 2]) -> Vec<Atom> {
    let word =
        |case: &&Profile| if let Reading::Word(word) = case.0[at] { Some(word) } else { None };
    let [failing, passing] = cases.map(|cases| BTreeSet::from_iter(cases.iter().filter_map(word)));
    let pairs = failing.iter().map(|&other| Vec::from_iter(BTreeSet::from([own, other])));
    let among = pairs
        .chain([vec![own], failing.iter().copied().collect()])
        .map(|words| Atom::Words(at, words, true));
    let others = passing
        .iter()
        .map(|&word| vec![word])
        .chain([passing.difference(&failing).copied().collect()]);
    among
        .chain(others.filter(|words| !words.is_empty()).map(|words| Atom::Words(at, words, false)))
        .collect()
}

/// Spec text.
impl fmt::Display for Atom {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let text = |at: usize| ALL[at].expression;
        let sign = |is: bool| if is { Equal } else { NotEqual };
        if self.features().any(|at| ALL[at].axis == Some(-2)) {
            f.write_str("rank >= 2 and ")?;
        }
        match *self {
            Self::Bound(at, how, bound @ LARGE..) if bound.is_power_of_two() => {
                write!(f, "{} {how} 2^{}", text(at), bound.ilog2())
            }
            Self::Bound(at, how, bound) => write!(f, "{} {how} {bound}", text(at)),
            Self::Remainder(at, by, how, rest) => write!(f, "{} % {by} {how} {rest}", text(at)),
            Self::Relation(left, how, 1, right) => {
                write!(f, "{} {how} {}", text(left), text(right))
            }
            Self::Relation(left, how, factor, right) => {
                write!(f, "{} {how} {factor} * {}", text(left), text(right))
            }
            Self::Multiple(left, right, is) if text(right).contains(' ') => {
                write!(f, "{} % ({}) {} 0", text(left), text(right), sign(is))
            }
            Self::Multiple(left, right, is) => {
                write!(f, "{} % {} {} 0", text(left), text(right), sign(is))
            }
            Self::Words(at, ref words, is) => {
                write!(f, "{} {} {}", text(at), sign(is), words.join(" | "))
            }
            Self::Flag(at, true) => f.write_str(text(at)),
            Self::Flag(at, false) => write!(f, "not ({})", text(at)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::compiler::{CaseCondition, Program, compile};

    #[test]
    fn an_atom_holds_just_where_its_text_does() {
        let mut program = Program::inline(include_str!("../../../specs/hunt.conv"));
        program.overrides.push("cover = sample(6)".to_owned());
        let cases =
            compile(&program).unwrap().cases.into_iter().map(|node| node.case).collect_vec();
        let profiles = cases.iter().map(Profile::of).collect_vec();
        let all = profiles.iter().collect_vec();
        let atoms = all.iter().step_by(9).flat_map(|example| Atom::all_of(example, &all, &all));
        // One of each form for each feature, and for a relation a few.
        let atoms = atoms.unique_by(|it| {
            (
                std::mem::discriminant(it),
                it.features().next(),
                it.features().last().map(|at| at % 5),
            )
        });
        let mut tried = 0;
        for atom in atoms {
            let written: CaseCondition = atom.to_string().parse().unwrap();
            let differs = cases
                .iter()
                .zip(&profiles)
                .find(|(case, it)| atom.holds(it) != written.holds(case));
            assert_eq!(differs.map(|it| it.0.to_string()), None, "{atom}");
            tried += 1;
        }
        assert!(tried > 400, "{tried}");
    }
}
