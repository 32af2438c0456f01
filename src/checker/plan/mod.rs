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
        library::{Offer, Refusal},
    },
    outcome::Phase,
};

/// Plans what is wanted, and the candidates for `fastest`.
pub(super) fn plan(
    planner: &mut Planner<'_>,
    wanted: &Wanted,
) -> Result<Vec<Planned>, DeviceError> {
    let (cx, mut plans) = (planner.cx, Vec::new());
    for (api, query) in wanted.queries(cx) {
        let step = Algo::Step(api);
        if planner.is_settled(&step) {
            continue;
        }
        if let Some(avoided) = planner.avoided(&step) {
            planner.settled.push(avoided);
            continue;
        }
        cx.enter(Stage::Planning, &step);
        let selects = |offer: &Offer| {
            wanted.names(&offer.algo)
                || (wanted.fastest && api == Step::Legacy)
                || (wanted.heuristic && !offer.ranks.is_empty())
        };
        match cx.timed(Phase::Heuristics, || cx.library.offer(cx.case, &query)) {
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
