//! From a case's selectors to the plans that will run.

mod explore;
mod offers;
mod planner;
mod wanted;

pub(super) use explore::{is_new, loops, note_launches};
pub(super) use planner::{Planner, refused};
pub(super) use wanted::Wanted;

use super::{planned::Planned, task::Stage};
use crate::{
    conv::{Algo, Step},
    device::{
        DeviceError,
        library::{Offer, Query, Refusal},
    },
    outcome::{Check, Phase},
};

/// Plans what is wanted, and the candidates for `fastest`.
pub(super) fn plan(
    planner: &mut Planner<'_>,
    wanted: &Wanted,
) -> Result<Vec<Planned>, DeviceError> {
    let (cx, mut plans) = (planner.cx, Vec::new());
    for (api, query) in wanted.queries(cx) {
        let step = Algo::Step(api);
        let Some(answer) = ask(planner, &step, query)? else { continue };
        let selects = |offer: &Offer| {
            wanted.names(&offer.algo)
                || (wanted.fastest && api == Step::Legacy)
                || ((wanted.heuristic || !wanted.picks.is_empty()) && !offer.ranks.is_empty())
        };
        match answer {
            Ok(offers) if offers.iter().any(selects) => {
                offers::plan(planner, (api, offers), wanted, &mut plans)?;
            }
            Ok(_) => {
                let none = "`algo` selects none of its algorithms for this case".to_owned();
                planner.settled.push(refused(step, Refusal::Declined(none))?);
            }
            Err(refusal) => planner.settled.push(refused(step, refusal)?),
        }
    }
    Ok(plans)
}

/// An API's answer, unless it is not to be asked. Where it fails with mode B, that is recorded, and
/// it is asked again without.
fn ask(
    planner: &mut Planner<'_>,
    step: &Algo,
    mut query: Query,
) -> Result<Option<Result<Vec<Offer>, Refusal>>, DeviceError> {
    let cx = planner.cx;
    let asked = |query: &Query| {
        cx.enter(Stage::Planning, step);
        cx.timed(Phase::Heuristics, || cx.library.offer(cx.case, query))
    };
    if let Some(position) = planner.position_of(step) {
        let failure = &mut planner.settled[position];
        failure.only_in_mode_b &= query.drop_mode_b();
        return Ok(failure.only_in_mode_b.then(|| asked(&query)));
    }
    if let Some(avoided) = planner.avoided(step) {
        planner.settled.push(avoided);
        return Ok(None);
    }
    let answer = asked(&query);
    if let Err(failure @ Refusal::Failed(_)) = &answer
        && query.drop_mode_b()
        && let Ok(offers) = Refusal::unless_fatal(asked(&query))?
    {
        let failure = refused(step.clone(), failure.clone())?;
        planner.settled.push(Check { only_in_mode_b: true, ..failure });
        return Ok(Some(Ok(offers)));
    }
    Ok(Some(answer))
}
