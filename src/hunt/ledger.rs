//! The faults that a hunt has found, and when two of them are one.

use super::{
    condition::{Atom, Clause, Demand},
    found::{Example, Found, Symptom},
};
use crate::{
    compiler::{self, Program},
    conv::{Algo, Case},
    known::Faults,
    outcome::{Cause, DeviceInfo},
};

/// An atom that fewer of the drawn cases meet is not in two conditions by chance.
const RARE: f64 = 0.15;
/// How far apart one edge may lie in two examples: of one engine, and of two.
const ONE_ENGINE: f64 = 2.0;
const TWO_ENGINES: f64 = 1.1;

pub(super) const HEADING: &str =
    "# The faults that `convspec hunt` found. Give this file to --known, or run it.\n";

pub(super) struct Ledger {
    pub found: Vec<Found>,
    /// The same, read back from their text, so that what is written is what is matched.
    pub faults: Faults,
    device: DeviceInfo,
}

impl Ledger {
    pub fn new(found: Vec<Found>, device: DeviceInfo) -> Self {
        let mut ledger = Self { found, faults: Faults::default(), device };
        ledger.read_back();
        ledger
    }

    pub fn text(&self) -> String {
        let blocks = self.found.iter().map(|found| found.text(&self.device));
        blocks.fold(HEADING.to_owned(), |text, block| format!("{text}\n{block}"))
    }

    fn read_back(&mut self) {
        let faults = compiler::faults(&Program::inline(self.text()));
        self.faults =
            Faults(faults.unwrap_or_else(|errors| panic!("a hunt writes valid faults: {errors}")));
    }

    /// Changes the fault with this name, if it is still there.
    pub fn amend(&mut self, name: &str, change: impl FnOnce(&mut Found) -> bool) -> bool {
        let changed = self.found.iter_mut().find(|found| found.name == name).is_some_and(change);
        if changed {
            self.read_back();
        }
        changed
    }

    /// Enters a fault, or joins it to those that are the same. Gives the name that it then has, and
    /// the names that are gone. `drawn` are typical cases of the space; `taken` are others' names.
    pub fn enter(
        &mut self,
        mut new: Found,
        drawn: &[Case],
        taken: &Faults,
    ) -> (String, Vec<String>) {
        let mut gone = Vec::new();
        while let Some(position) = self.found.iter().position(|old| is_same(old, &new, drawn)) {
            let mut old = self.found.remove(position);
            gone.extend(Some(new.name.clone()).filter(|name| !name.is_empty()));
            old.absorb(new);
            new = old;
        }
        if new.name.is_empty() {
            let symptom = Symptom::of(&new.smallest.check).word();
            let rare = new.clause.rarest(drawn);
            let place =
                rare.map_or(new.smallest.case.direction.to_string(), |(atom, _)| atom.label());
            let names =
                self.found.iter().map(|found| &found.name).chain(taken.0.iter().map(|it| &it.name));
            new.name = format!("{symptom}_{place}");
            for number in 2.. {
                if names.clone().all(|name| *name != new.name) {
                    break;
                }
                new.name = format!("{symptom}_{place}_{number}");
            }
        }
        let name = new.name.clone();
        self.found.push(new);
        self.read_back();
        (name, gone)
    }

    pub fn explains(&self, Example { case, check, .. }: &Example) -> Option<&str> {
        self.faults.explain(case, check, &self.device).map(|fault| fault.name.as_str())
    }
}

/// Whether the smallest example of `inner`, which has nothing that it does not need, has all the
/// rare needs of `outer`, and the rarest at about the same edge.
fn lies_within(inner: &Found, outer: &Found, drawn: &[Case]) -> bool {
    let needs = outer.clause.needs();
    let Some((rarest, _)) = needs.rarest(drawn) else { return false };
    let one_direction = outer.engines.iter().any(|(own, _)| *own == inner.smallest.case.direction);
    let factor = if one_direction { ONE_ENGINE } else { TWO_ENGINES };
    let is_alike = |own: &Symptom| match rarest.demand {
        Demand::Flag => outer.symptoms.iter().any(|other| own.is_akin(*other)),
        _ => outer.symptoms.contains(own),
    };
    needs.share(drawn) < RARE
        && needs.holds(&inner.smallest.case)
        && inner.clause.0.iter().any(|atom| atom.is_like(rarest, factor))
        && inner.symptoms.iter().any(is_alike)
}

/// Whether an engine fails alike in both, and only with the same setting of its knobs.
fn need_one_knob(one: &Found, other: &Found) -> bool {
    one.engines.intersection(&other.engines).any(|(_, algo)| algo.has_knobs())
        && one.symptoms.iter().any(|own| other.symptoms.iter().any(|its| own.is_akin(*its)))
}

/// Two are one fault if each has the other's rarest atom. How much more they must share depends on
/// whether they strike one engine, and on how rare that atom is.
fn is_same(one: &Found, other: &Found, drawn: &[Case]) -> bool {
    if !one.shares_engines_with(&other.smallest.case) {
        return false;
    }
    let drawn = &Vec::from_iter(drawn.iter().filter(|case| one.shares_engines_with(case)).cloned());
    if need_one_knob(one, other) || lies_within(one, other, drawn) || lies_within(other, one, drawn)
    {
        return true;
    }
    let one_engine = one.engines.iter().any(|(direction, algo)| {
        let alike =
            |(same, engine): &(_, Algo)| same == direction && engine.family() == algo.family();
        other.engines.iter().any(alike)
    });
    let factor = if one_engine { ONE_ENGINE } else { TWO_ENGINES };
    let has = |clause: &Clause, atom: &Atom| clause.0.iter().any(|own| own.is_like(atom, factor));
    let pairs = [(one, other), (other, one)];
    let rarest = pairs.map(|(own, _)| own.clause.rarest(drawn));
    let is_rare = rarest.map(|rarest| rarest.is_some_and(|(_, share)| share < RARE));
    let share_rarest = pairs
        .iter()
        .zip(rarest)
        .all(|((_, its), rarest)| rarest.is_none_or(|(atom, _)| has(&its.clause, atom)));
    let share_all =
        pairs.iter().all(|(own, its)| own.clause.0.iter().all(|atom| has(&its.clause, atom)));
    let shared: Vec<_> = one.symptoms.intersection(&other.symptoms).collect();
    // This cause alone says which mistake was made, where a wrong result can have any.
    let is_workspace = |symptom: &Symptom| symptom.cause == Some(Cause::UninitialisedWorkspace);
    // But an engine that mistakes an unusual setting may read its workspace for that reason.
    let one_mistake = pairs.iter().all(|(own, its)| {
        let mut flags = own.clause.0.iter().filter(|atom| atom.demand == Demand::Flag);
        own.symptoms.iter().all(is_workspace) && flags.all(|atom| has(&its.clause, atom))
    });
    let has_common_ground = !one.clause.or(&other.clause).0.is_empty();
    match (one_engine, is_rare) {
        (true, _) if one_mistake => true,
        (false, [false, false]) if one_mistake && has_common_ground => true,
        (true, [true, true]) => share_rarest,
        (true, _) | (false, [true, true]) => share_rarest && !shared.is_empty(),
        (false, _) => share_all && !shared.is_empty(),
    }
}
