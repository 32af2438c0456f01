//! One API's offers for a case: which are planned, and who would pick each.

use itertools::Itertools;

use super::{explore, planner::Planner, wanted::Wanted};
use crate::{
    checker::{context::Context, planned::Planned},
    conv::{Keyword, Pick, Step},
    device::{DeviceError, library::Offer},
    framework::{Framework, picks},
    oracle::Status,
    outcome::{Cause, Check, Heuristic, Reach},
};

enum State {
    Untried(Offer),
    Ready(Planned),
    /// It will not run, for the reason in the record.
    Unfit(Check),
    /// It got its status before a crash or a stop, and is at this position among the settled checks.
    Settled(usize),
}

struct Slot {
    /// None while it is being planned.
    state: Option<State>,
    ranks: Vec<(Heuristic, u32)>,
    /// The same for those who follow each list.
    places: Vec<(Heuristic, u32)>,
    wanted: bool,
    scouts: bool,
    first_choice_of: Vec<Heuristic>,
    picked_by: Vec<Pick>,
}

/// Plans what is wanted of one API, and the candidates for `fastest`.
pub(super) fn plan(
    planner: &mut Planner<'_>,
    (api, offers): (Step, Vec<Offer>),
    wanted: &Wanted,
    plans: &mut Vec<Planned>,
) -> Result<(), DeviceError> {
    let named: Vec<_> = offers.iter().enumerate().filter(|(_, o)| wanted.names(&o.algo)).collect();
    let cx = planner.cx;
    let repeats = offers.iter().any(|offer| cx.picked_before(&offer.algo));
    let exploring = cx.hints.exploring.filter(|_| !repeats);
    let picks = exploring.map(|how| explore::pick(cx.case, &named, how));
    if let Some(picks) = &picks {
        cx.tell_picks(picks.positions.iter().map(|&at| offers[at].algo.clone()).collect());
    }
    let followers = followers(cx, api, &offers, wanted);
    let slot = |(position, offer): (usize, Offer)| Slot {
        ranks: offer.ranks.clone(),
        places: Vec::from_iter(
            Heuristic::ALL.iter().filter_map(|&of| Some((of, offer.place_in(of)?))),
        ),
        scouts: picks.as_ref().is_some_and(|picks| picks.scouts.contains(&position)),
        wanted: match &picks {
            Some(picks) => picks.positions.contains(&position),
            None if repeats => cx.picked_before(&offer.algo),
            None => wanted.names(&offer.algo),
        },
        first_choice_of: Vec::new(),
        // The program that was recorded ran the engines that are named.
        picked_by: Vec::from_iter(wanted.picks.first().copied().filter(|_| {
            cx.settings.recorded.is_some()
                && cx.settings.algo.contains(&offer.algo.selector())
                && wanted.names(&offer.algo)
        })),
        state: Some(planner.position_of(&offer.algo).map_or(State::Untried(offer), State::Settled)),
    };
    let mut slots: Vec<_> = offers.into_iter().enumerate().map(slot).collect();
    for (pick, places) in followers.iter().filter(|(pick, _)| pick.autotunes()) {
        for (slot, _) in slots.iter_mut().zip(places).filter(|(_, place)| place.is_some()) {
            slot.wanted = true;
            slot.picked_by.push(*pick);
        }
    }
    let searched = wanted.fastest && api == Step::Legacy;
    planner.compile(slots.iter_mut().filter(|slot| slot.wanted).filter_map(Slot::untried));
    for slot in slots.iter_mut().filter(|slot| slot.wanted || searched) {
        slot.build(planner)?;
    }
    for &heuristic in Heuristic::ALL {
        let place =
            |slot: &Slot| slot.places.iter().find(|(of, _)| *of == heuristic).map(|own| own.1);
        let places = Vec::from_iter(slots.iter().map(place));
        if let Some(first) = follow(planner, &mut slots, &places, wanted.heuristic)? {
            slots[first].first_choice_of.push(heuristic);
        }
    }
    for (pick, places) in followers.iter().filter(|(pick, _)| !pick.autotunes()) {
        let is_wanted = wanted.heuristic || wanted.picks.contains(pick);
        if let Some(first) = follow(planner, &mut slots, places, is_wanted)? {
            slots[first].picked_by.push(*pick);
        }
    }

    // Why the best candidate cannot run, in case that none can.
    let mut passed_over = None;
    slots.sort_by_key(|slot| slot.rank().unwrap_or(u32::MAX));
    for mut slot in slots {
        match slot.state.take() {
            Some(State::Ready(mut planned)) => {
                slot.describe(&mut planned.check);
                plans.push(Planned { wanted: slot.wanted, scouts: slot.scouts, ..planned });
            }
            Some(State::Unfit(mut check)) => {
                slot.describe(&mut check);
                if (slot.wanted && !slot.scouts) || check.status.is_failure() {
                    planner.settled.push(check);
                } else {
                    passed_over = passed_over.or(Some(check));
                }
            }
            Some(State::Settled(position)) => slot.describe(&mut planner.settled[position]),
            Some(State::Untried(_)) | None => {}
        }
    }
    planner.settled.extend(passed_over.filter(|_| plans.is_empty()));
    Ok(())
}

/// The picks that go through this API's offers, each with their places. PyTorch's is one even
/// unasked, where it blocks the head of mode A's list.
fn followers(
    cx: &Context<'_>,
    api: Step,
    offers: &[Offer],
    wanted: &Wanted,
) -> Vec<(Pick, Vec<Option<u32>>)> {
    if api == Step::Legacy && cx.library.has_graph_api() {
        return Vec::new();
    }
    let (case, on) = (cx.case, cx.device.info().into());
    let listed =
        Vec::from_iter(offers.iter().map(|Offer { algo, ranks, is_fallback, notes, .. }| {
            picks::Listed { algo, ranks, is_fallback: *is_fallback, notes }
        }));
    let places = |pick, errata| (pick, picks::places(pick, &listed, (case, on), errata));
    let mut all =
        Vec::from_iter(wanted.picks.iter().map(|&pick| places(pick, cx.task.errata.as_ref())));
    if all.is_empty() && Framework::PyTorch.never_sends(case, on).is_empty() {
        let own = places(Pick::PyTorch, None);
        let is_blocked = |(offer, place): (&Offer, &Option<u32>)| {
            place.is_none() && offer.place_in(Heuristic::ModeA).is_some()
        };
        all.extend(offers.iter().zip(&own.1).any(is_blocked).then_some(own));
    }
    all
}

/// Goes down a list as a framework does, to the first that builds. One that is not
/// planned here is taken to build. Where that one cannot run here, the next that can stands in.
fn follow(
    planner: &Planner<'_>,
    slots: &mut [Slot],
    places: &[Option<u32>],
    is_wanted: bool,
) -> Result<Option<usize>, DeviceError> {
    let list = (0..slots.len()).filter(|&at| places[at].is_some()).sorted_by_key(|&at| places[at]);
    let mut chosen = None;
    for position in list {
        let slot = &mut slots[position];
        if is_wanted {
            slot.build(planner)?;
        }
        let unrun = match &slot.state {
            Some(State::Unfit(check)) => Some(check),
            Some(State::Settled(position)) => Some(&planner.settled[*position])
                .filter(|c| !c.status.ran() || c.cause == Some(Cause::InternalError)),
            _ => None,
        };
        let builds = unrun.is_none_or(|c| {
            c.status == Status::NoMemory
                || matches!(c.cause, Some(Cause::Skipped | Cause::NotJudged))
        });
        let ends =
            unrun.is_none_or(|check| planner.cx.hints.passed_over.contains(&check.algo.family()));
        if builds && chosen.is_none() {
            chosen = Some(position);
            slot.wanted |= is_wanted;
        }
        if ends {
            slot.wanted |= is_wanted;
            break;
        }
    }
    Ok(chosen)
}

impl Slot {
    fn untried(&mut self) -> Option<&mut Offer> {
        match &mut self.state {
            Some(State::Untried(offer)) => Some(offer),
            _ => None,
        }
    }

    fn build(&mut self, planner: &Planner<'_>) -> Result<(), DeviceError> {
        self.state = match self.state.take() {
            Some(State::Untried(offer)) => {
                Some(planner.build(offer)?.map_or_else(|check| State::Unfit(*check), State::Ready))
            }
            other => other,
        };
        Ok(())
    }

    fn rank(&self) -> Option<u32> {
        self.ranks.iter().map(|&(_, rank)| rank).min()
    }

    fn describe(&self, check: &mut Check) {
        (check.rank, check.first_choice_of) = (self.rank(), self.first_choice_of.clone());
        check.picked_by = self.picked_by.iter().copied().unique().collect();
        check.only_in_mode_b = matches!(self.ranks[..], [(Heuristic::ModeB, _)]);
        check.reach = Some(match check.rank {
            _ if !self.first_choice_of.is_empty()
                || self.picked_by.iter().any(|pick| !pick.autotunes()) =>
            {
                Reach::Default
            }
            Some(_) => Reach::Autotune,
            None => Reach::Direct,
        });
    }
}
