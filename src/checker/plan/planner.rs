//! Building one plan, or the record of why it will not run.

use crate::{
    checker::{
        context::{Context, WHOLE_CASE},
        planned::Planned,
        task::Stage,
    },
    conv::Algo,
    device::{
        DeviceError,
        library::{Offer, Plan, Refusal},
    },
    oracle::{Note, Status},
    outcome::{Cause, Check, Phase},
};

pub(in crate::checker) struct Planner<'a> {
    pub cx: &'a Context<'a>,
    /// The checks that have their status without running.
    pub settled: Vec<Check>,
}

impl Planner<'_> {
    /// False for a case that is skipped, or settled as a whole.
    pub fn takes_the_case(&mut self) -> bool {
        if self.is_settled(&WHOLE_CASE) {
            return false;
        }
        self.skip(&WHOLE_CASE, false).map(|skipped| self.settled.push(skipped)).is_none()
    }

    /// Does the long part of planning these offers, side by side. A traced case does not, as a
    /// crash must have one check to blame.
    pub fn compile<'o>(&self, offers: impl Iterator<Item = &'o mut Offer>) {
        let cx = self.cx;
        let due = offers.filter(|offer| {
            offer.compile.is_some() && !cx.is_traced() && self.left_out(offer).is_none()
        });
        let work = due.filter_map(|offer| offer.compile.take()).collect();
        // Each compilation has the time limit to itself, as a case can have hundreds.
        let announce = || cx.enter(Stage::Planning, &WHOLE_CASE);
        let helped = cx.timed(Phase::Planning, || cx.peers.cores.compile(work, announce));
        cx.spend(Phase::Planning, helped);
    }

    pub fn build(&self, offer: Offer) -> Result<Result<Planned, Box<Check>>, DeviceError> {
        if let Some(skipped) = self.left_out(&offer) {
            return Ok(Err(Box::new(skipped)));
        }
        if offer.compile.is_some() || self.cx.is_traced() {
            self.cx.enter(Stage::Planning, &offer.algo);
        }
        Ok(match self.cx.timed(Phase::Planning, offer.plan) {
            Ok(plan) => self.admit(offer.algo, plan),
            Err(refusal) => Err(Box::new(refused(offer.algo, refusal)?)),
        })
    }

    /// Takes a plan whose workspace is within the case's limit and the memory cap.
    pub fn admit(&self, algo: Algo, plan: Box<dyn Plan>) -> Result<Planned, Box<Check>> {
        let workspace = plan.workspace();
        let unfit = match self.cx.settings.workspace.filter(|&limit| workspace > limit) {
            Some(limit) => {
                let reason =
                    format!("its workspace of {workspace} is over the case's limit of {limit}");
                Some(Check::unsupported(algo.clone(), Cause::OverWorkspace, reason))
            }
            None => self.cx.without_memory(&algo, self.cx.footprint.least(workspace.0)),
        };
        let described = |check| Check { workspace: Some(workspace), notes: plan.notes(), ..check };
        match unfit {
            Some(check) => Err(Box::new(described(check))),
            None => {
                let check = described(Check::new(algo, Status::Unsupported));
                Ok(Planned::new(check, plan))
            }
        }
    }

    pub fn skipped_any(&self) -> bool {
        self.settled.iter().any(|check| check.cause == Some(Cause::Skipped))
    }

    pub fn is_settled(&self, algo: &Algo) -> bool {
        self.position_of(algo).is_some()
    }

    /// Where the record is of a check that got its status before a crash or a stop.
    pub fn position_of(&self, algo: &Algo) -> Option<usize> {
        let stands = |check: &Check| self.cx.is_traced() || check.status.ran();
        self.settled.iter().position(|check| check.algo == *algo && stands(check))
    }

    /// The record of a check, or of asking an API's heuristics, that would take the worker down.
    pub fn avoided(&self, algo: &Algo) -> Option<Check> {
        let reason = "skipped: it is known to take the worker down here";
        let is_avoided = self.cx.hints.avoided.iter().any(|avoided| avoided.includes(algo));
        is_avoided.then(|| Check::unsupported(algo.clone(), Cause::Skipped, reason))
    }

    /// The record of an offer that is not to be planned.
    fn left_out(&self, offer: &Offer) -> Option<Check> {
        let (hints, compiles) = (&self.cx.hints, offer.notes.contains(&Note::RuntimeCompiled));
        let reason = if hints.skips_compiled && compiles {
            Some("skipped: it compiles at run time, and the run has --skip-compiled")
        } else if offer.ranks.is_empty() && hints.only_proposed.contains(&offer.algo.family()) {
            Some("skipped: another setting of it is known to hang here")
        } else {
            hints
                .passed_over
                .contains(&offer.algo.family())
                .then_some("skipped: it is not its turn")
        };
        let hinted = || Some(Check::unsupported(offer.algo.clone(), Cause::Skipped, reason?));
        self.skip(&offer.algo, compiles).or_else(hinted)
    }

    /// The record of a check that the spec skips. The case as a whole is skipped only by a
    /// condition that is the same for all its checks.
    pub fn skip(&self, algo: &Algo, compiles: bool) -> Option<Check> {
        if let Some(avoided) = self.avoided(algo) {
            return Some(avoided);
        }
        let facts = self.cx.device.info().facts(algo, compiles);
        let whole = *algo == WHOLE_CASE;
        let mut skips = self.cx.settings.skip.iter();
        let skip =
            skips.find(|skip| !(whole && skip.when.mentions_algo()) && skip.when.holds(&facts))?;
        Some(Check::unsupported(algo.clone(), Cause::Skipped, format!("skipped: {}", skip.reason)))
    }
}

/// The record of something that the library would not plan.
pub(in crate::checker) fn refused(algo: Algo, refusal: Refusal) -> Result<Check, DeviceError> {
    match refusal {
        Refusal::Declined(reason) => Ok(Check::unsupported(algo, Cause::Declined, reason)),
        Refusal::Failed(reason) => {
            let reason = format!("it failed inside while it planned: {reason}");
            Ok(Check {
                cause: Some(Cause::InternalError),
                in_planning: !matches!(algo, Algo::Probe(_)),
                ..Check::because(algo, Status::Rejected, reason)
            })
        }
        Refusal::Wrong(reason) => Ok(Check::because(algo, Status::Wrong, reason)),
        Refusal::Fatal(error) => Err(error),
    }
}
