//! A condition on a case's features, as it is learnt from cases that fail and cases that pass.

use std::{collections::BTreeSet, fmt};

use serde::{Deserialize, Serialize};

use crate::conv::{
    Case, DataType, Keyword,
    feature::{FEATURES, Feature, Reading},
};

/// The largest chance that all failures meet a further atom by luck.
const LUCK: f64 = 0.002;
/// The share of its cases that must fail, for a part of a condition to be a fault by itself.
const CLEAN: f64 = 0.9;
/// Below this, a case's bytes only repeat what its sizes say.
const MANY_BYTES: u64 = 1 << 20;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Atom {
    /// [`Feature::name`].
    pub feature: String,
    pub demand: Demand,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Demand {
    AtLeast(u64),
    AtMost(u64),
    NoMultipleOf(u64),
    /// Words that were not tried go with the larger of the two sets.
    Words {
        failing: BTreeSet<String>,
        passing: BTreeSet<String>,
    },
    Flag,
}

/// All of its atoms.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Clause(pub Vec<Atom>);

impl Atom {
    fn new(feature: &Feature, demand: Demand) -> Self {
        Self { feature: feature.name.to_owned(), demand }
    }

    fn feature(&self) -> Option<&'static Feature> {
        FEATURES.iter().find(|feature| feature.name == self.feature)
    }

    pub fn holds(&self, case: &Case) -> bool {
        match (&self.demand, self.feature().map(|feature| (feature.read)(case))) {
            (Demand::AtLeast(least), Some(Reading::Count(count))) => count >= *least,
            (Demand::AtMost(most), Some(Reading::Count(count))) => count <= *most,
            (Demand::NoMultipleOf(step), Some(Reading::Count(count))) => count % step != 0,
            (Demand::Words { failing, passing }, Some(Reading::Word(word))) => {
                if failing.len() <= passing.len() {
                    failing.contains(word)
                } else {
                    !passing.contains(word)
                }
            }
            (Demand::Flag, Some(Reading::Flag(flag))) => flag,
            _ => true,
        }
    }

    /// The narrowest atom that holds wherever either does.
    fn or(&self, other: &Self) -> Option<Self> {
        let demand = match (&self.demand, &other.demand) {
            _ if self.feature != other.feature => return None,
            (Demand::AtLeast(a), Demand::AtLeast(b)) => Demand::AtLeast(*a.min(b)),
            (Demand::AtMost(a), Demand::AtMost(b)) => Demand::AtMost(*a.max(b)),
            (
                Demand::Words { failing: a, passing: p },
                Demand::Words { failing: b, passing: q },
            ) => words(a | b, p | q)?,
            (a, b) => (a == b).then(|| a.clone())?,
        };
        Some(Self { feature: self.feature.clone(), demand })
    }

    /// A few letters for a fault's name.
    pub fn label(&self) -> String {
        match &self.demand {
            Demand::AtLeast(edge) => format!("{}_from_{edge}", self.feature),
            Demand::AtMost(edge) => format!("{}_to_{edge}", self.feature),
            Demand::NoMultipleOf(_) => format!("odd_{}", self.feature),
            Demand::Words { failing, .. } => Vec::from_iter(failing.iter().cloned()).join("_"),
            Demand::Flag => self.feature.clone(),
        }
    }
}

fn words(failing: BTreeSet<String>, passing: BTreeSet<String>) -> Option<Demand> {
    let passing = &passing - &failing;
    (!passing.is_empty()).then_some(Demand::Words { failing, passing })
}

impl Clause {
    /// The condition of a fault with this smallest example.
    ///
    /// A setting that shrinking could not take away is an atom, unless a sibling fails without it.
    /// A number is one if some case passes that lacks nothing else. Words are judged by `siblings`:
    /// the example with one thing changed, and whether that failed.
    pub fn learn(
        example: &Case,
        original: &Case,
        siblings: &[(Case, bool)],
        passes: &[Case],
    ) -> Self {
        let atom = |feature: &Feature| {
            let word = |case: &Case| match (feature.read)(case) {
                Reading::Word(word) => word.to_owned(),
                _ => String::new(),
            };
            let seen = |failed| {
                siblings.iter().filter(move |(_, it)| *it == failed).map(|(case, _)| word(case))
            };
            let demand = match ((feature.read)(example), (feature.read)(original)) {
                (Reading::Count(bytes), _) if feature.name == "bytes" && bytes < MANY_BYTES => None,
                (Reading::Count(count), Reading::Count(first)) => {
                    Some(Demand::AtLeast(count.min(first)))
                }
                (Reading::Word(_), _) => words(
                    seen(true).chain([word(example), word(original)]).collect(),
                    seen(false).collect(),
                ),
                (Reading::Flag(true), Reading::Flag(true)) => {
                    let has_it = |case: &Case| (feature.read)(case) == Reading::Flag(true);
                    siblings
                        .iter()
                        .all(|(case, failed)| !failed || has_it(case))
                        .then_some(Demand::Flag)
                }
                _ => None,
            };
            Some(Atom::new(feature, demand?))
        };
        let mut clause = Self(FEATURES.iter().filter_map(atom).collect());
        // From the last, so that of two that go together the plainer one stays.
        for position in (0..clause.0.len()).rev() {
            let is_number = matches!(clause.0[position].demand, Demand::AtLeast(_));
            if is_number && clause.near_miss(position, passes).is_none() {
                clause.0.remove(position);
            }
        }
        clause
    }

    /// A passing case that meets all but the atom at `position`.
    pub fn near_miss<'a>(&self, position: usize, passes: &'a [Case]) -> Option<&'a Case> {
        let lacks_just_it = |case: &&Case| {
            self.0.iter().enumerate().all(|(at, atom)| atom.holds(case) != (at == position))
        };
        passes.iter().rfind(lacks_just_it)
    }

    /// Shrinking cannot find an upper bound, and may end in another fault than it began with. So where
    /// cases pass inside the condition, and nearly all up to some number fail, this keeps just those.
    pub fn isolate(&mut self, example: &Case, fails: &[Case], passes: &[Case]) {
        let count = |atom: Option<&Atom>| {
            let is_inside = |case: &&Case| self.holds(case) && atom.is_none_or(|it| it.holds(case));
            let [failed, passed] = [fails, passes].map(|all| all.iter().filter(is_inside).count());
            (failed, failed as f64 / (failed + passed) as f64)
        };
        let usual = count(None).1;
        let bounds =
            FEATURES.iter().filter(|feature| feature.name != "bytes").flat_map(|feature| {
                let own = (feature.read)(example);
                fails.iter().map(feature.read).filter_map(move |reading| {
                    // One or two failures past the example may be of another fault.
                    let past =
                        fails.iter().map(feature.read).filter(|it| own < *it && *it <= reading);
                    let Reading::Count(most) = reading else { return None };
                    (reading == own || past.count() > 2)
                        .then(|| Atom::new(feature, Demand::AtMost(most)))
                })
            });
        // Each with how unlikely so many failures are by luck, as a logarithm.
        let clean = bounds.filter_map(|atom| {
            let (failed, share) = count(Some(&atom));
            let chance = failed as f64 * (usual / share).ln();
            (share >= CLEAN && chance < LUCK.ln()).then_some((chance, atom))
        });
        let best = clean.min_by(|a, b| a.0.total_cmp(&b.0));
        self.0.extend(best.map(|(_, atom)| atom));
    }

    /// Adds the upper bounds and remainders that all of many failures have, and many passes lack.
    pub fn narrow(&mut self, fails: &[Case], passes: &[Case]) {
        for feature in FEATURES.iter().filter(|feature| feature.name != "bytes") {
            let Some(Reading::Count(most)) = fails.iter().map(feature.read).max() else { continue };
            for demand in
                [2, 4, 8].map(Demand::NoMultipleOf).into_iter().chain([Demand::AtMost(most)])
            {
                let atom = Atom::new(feature, demand);
                let inside: Vec<_> =
                    fails.iter().chain(passes).filter(|case| self.holds(case)).collect();
                let share = inside.iter().filter(|case| atom.holds(case)).count() as f64
                    / inside.len() as f64;
                if fails.iter().all(|case| atom.holds(case))
                    && share.powi(fails.len() as i32) < LUCK
                {
                    self.0.push(atom);
                }
            }
        }
    }

    /// No condition at all would excuse every failure of an engine. Where that is mostly right, this
    /// keeps to the example's sizes.
    pub fn confine(&mut self, example: &Case, fails: &[Case], passes: &[Case]) {
        if self.0.is_empty() && passes.len() > fails.len() {
            let bound = |feature: &Feature| match (feature.read)(example) {
                Reading::Count(most) if feature.name != "bytes" => {
                    Some(Atom::new(feature, Demand::AtMost(most)))
                }
                _ => None,
            };
            self.0.extend(FEATURES.iter().filter_map(bound));
        }
    }

    pub fn holds(&self, case: &Case) -> bool {
        self.0.iter().all(|atom| atom.holds(case))
    }

    /// What the two have in common.
    pub fn or(&self, other: &Self) -> Self {
        Self(self.0.iter().filter_map(|own| other.0.iter().find_map(|atom| own.or(atom))).collect())
    }

    /// The unusual settings of a case, and its kind of numbers: all that is known before any learning.
    pub fn of_settings(case: &Case) -> Self {
        let is_alike = |kind: &&DataType| kind.is_integer() == case.input.data_type.is_integer();
        let (failing, passing): (Vec<&DataType>, _) = DataType::ALL.iter().partition(is_alike);
        let [failing, passing] =
            [failing, passing].map(|kinds| kinds.iter().map(ToString::to_string).collect());
        let types = Atom { feature: "type".to_owned(), demand: Demand::Words { failing, passing } };
        let flags = FEATURES.iter().filter(|feature| (feature.read)(case) == Reading::Flag(true));
        Self(flags.map(|feature| Atom::new(feature, Demand::Flag)).chain([types]).collect())
    }

    /// The atom that the fewest of these cases meet.
    pub fn rarest(&self, cases: &[Case]) -> Option<&Atom> {
        self.0.iter().min_by_key(|atom| cases.iter().filter(|case| atom.holds(case)).count())
    }
}

impl fmt::Display for Clause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let text = |atom: &Atom| {
            let (expression, any) = (atom.feature()?.expression, |words: &BTreeSet<String>| {
                Vec::from_iter(words.iter().cloned()).join(" | ")
            });
            Some(match &atom.demand {
                Demand::AtLeast(least) => format!("{expression} >= {least}"),
                Demand::AtMost(most) => format!("{expression} <= {most}"),
                Demand::NoMultipleOf(step) => format!("{expression} % {step} != 0"),
                Demand::Words { failing, passing } if failing.len() <= passing.len() => {
                    format!("{expression} == {}", any(failing))
                }
                Demand::Words { passing, .. } => format!("{expression} != {}", any(passing)),
                Demand::Flag => expression.to_owned(),
            })
        };
        f.write_str(&Vec::from_iter(self.0.iter().filter_map(text)).join(" and "))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::compiler::{CaseCondition, Program, Space, random::Random};

    #[test]
    fn an_engine_that_is_mostly_right_is_never_excused_everywhere() {
        let case = |batch| {
            crate::compiler::parse_case(&format!("input={batch}x1x1 filter=1x1x1")).unwrap().case
        };
        for (passes, is_confined) in [(vec![], false), (vec![case(2), case(3)], true)] {
            let mut clause = Clause::default();
            clause.confine(&case(1), &[case(1)], &passes);
            assert!(clause.holds(&case(1)) && clause.holds(&case(9)) != is_confined, "{clause}");
        }
    }

    #[test]
    fn a_clause_holds_just_where_its_text_does() {
        let space = Space::new(&Program::inline(include_str!("../../specs/hunt.conv"))).unwrap();
        let mut random = Random::new(1);
        let cases =
            Vec::from_iter((0..300).filter_map(|_| Some(space.draw(&mut random)?.node.case)));
        for (feature, like) in FEATURES.iter().zip(&cases) {
            let demands = match (feature.read)(like) {
                Reading::Count(count) => {
                    vec![Demand::AtLeast(count), Demand::AtMost(count), Demand::NoMultipleOf(2)]
                }
                Reading::Word(word) => {
                    let one = BTreeSet::from([word.to_owned()]);
                    let two = one.iter().cloned().chain(["other".to_owned()]).collect();
                    vec![
                        Demand::Words { failing: one.clone(), passing: one.clone() },
                        Demand::Words { failing: two, passing: one },
                    ]
                }
                Reading::Flag(_) => vec![Demand::Flag],
            };
            for clause in demands.into_iter().map(|it| Clause(vec![Atom::new(feature, it)])) {
                let written: CaseCondition = clause.to_string().parse().unwrap();
                let differs = cases.iter().find(|case| clause.holds(case) != written.holds(case));
                assert_eq!(differs.map(Case::to_string), None, "{clause}");
            }
        }
    }
}
