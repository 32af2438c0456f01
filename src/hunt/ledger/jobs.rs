//! Starting the work on faults, and entering what it comes to.

use std::{
    mem,
    ops::ControlFlow::{self, Continue},
    slice,
};

use itertools::Itertools;

use super::{Ledger, STUDIES};
use crate::{
    fault::{Example, Fault, Stack, Symptom},
    hunt::{
        News,
        drawing::Drawing,
        jobs::{Done, Job},
        recheck::Rechecked,
        study::Studied,
    },
    journal::{Ending, RECHECKS, Recheck, TRIAGE},
};

impl Ledger<'_> {
    /// Takes in the jobs that have ended.
    pub fn take_ended(&mut self, drawing: &mut Drawing) -> ControlFlow<Ending> {
        while let Some((job, done)) = self.jobs.next_ended() {
            match (&*job, done) {
                (Job::Triage(failure), Done::Studied(Some(studied))) => {
                    self.take_triaged(failure, studied, drawing)?
                }
                (Job::Study(old), Done::Studied(studied)) => {
                    self.take_studied(old, studied, drawing)?
                }
                (Job::Recheck(old), Done::Rechecked(Some(rechecked))) => {
                    self.take_rechecked(&old.name, rechecked)?
                }
                (_, Done::Inquired(Some(hang))) => {
                    self.totals.count(TRIAGE, (&hang.case, 0.0), slice::from_ref(&hang.check));
                    self.take_failure(*hang)?
                }
                _ => {}
            }
        }
        Continue(())
    }

    pub fn start_jobs(&mut self, drawing: &mut Drawing, is_late: bool) -> ControlFlow<Ending> {
        let stack = Stack::from(&self.device.info);
        while let Some(job) = self.jobs.next_job(is_late) {
            let own = match &job {
                Job::Triage(failure) => self.journal(failure).map_continue(|()| "")?,
                Job::Study(fault) | Job::Recheck(fault) => &fault.name,
                Job::Inquiry(_) => "",
            };
            let known = self
                .known
                .0
                .iter()
                .filter(|it| it.seen.holds(stack) || self.held.contains_key(&it.name));
            let others =
                self.found.0.iter().chain(known).filter(|it| it.name != own).cloned().collect();
            let random = drawing.random.fork(0);
            drawing.random.next();
            self.jobs.start(job, (others, drawing.typical.clone()), stack, random);
        }
        Continue(())
    }

    fn take_triaged(
        &mut self,
        failure: &Example,
        (mut fault, leads): Studied,
        drawing: &mut Drawing,
    ) -> ControlFlow<Ending> {
        let named = |it: &Example| (it.case.clone(), it.check.algo.clone());
        for example in
            fault.examples.iter().unique_by(|it| named(it)).filter(|it| named(it) != named(failure))
        {
            self.journal(example)?;
        }
        let smallest = fault.smallest().clone();
        let place = if fault.name.is_empty() {
            smallest.case.direction.to_string()
        } else {
            mem::take(&mut fault.name)
        };
        fault.name = format!("{}_{place}", Symptom::of(&smallest.check).word());
        let (before, condition) = (self.found.0.len(), fault.condition.clone());
        let (name, gone) = self.found.enter(fault, &self.known);
        gone.iter().for_each(|gone| self.totals.record.join(gone, &name));
        self.totals.count_failure(&name);
        self.publish(&name, &gone)?;
        let fault = self.found.0.last().expect("it has just been entered");
        if self.found.0.len() > before {
            self.has_found = true;
            drawing.widen(fault);
            self.studies.entry(name.clone()).or_default().precision = fault.score.precision;
            self.totals.count_find(failure.test.as_ref().map_or(RECHECKS, |test| &test.class));
            (self.tell)(News::Fault {
                name: &name,
                summary: fault.summary(),
                seconds: self.saver.seconds(),
            });
        } else if fault.condition.common_oddity(&condition).as_ref() == Some(&fault.condition) {
            self.studies.entry(name).or_default().count = STUDIES;
        } else if fault.condition != condition {
            self.study(&name);
        }
        self.take_leads(leads)
    }

    fn take_studied(
        &mut self,
        old: &Fault,
        studied: Option<Studied>,
        drawing: &mut Drawing,
    ) -> ControlFlow<Ending> {
        let studies = self.studies.entry(old.name.clone()).or_default();
        studies.is_running = false;
        if studies.is_stale
            || self.found.named(&old.name).is_some_and(|it| it.condition != old.condition)
        {
            self.study(&old.name);
            return Continue(());
        }
        let fault = self.found.0.iter_mut().find(|it| it.name == old.name);
        let Some((fault, (mut new, mut leads))) =
            fault.zip(studied.filter(|(new, _)| new.score.is_tested))
        else {
            return Continue(());
        };
        studies.precision = new.score.precision;
        new.kernels.extend(fault.kernels.iter().cloned());
        new.symptoms.extend(&fault.symptoms);
        fault.engines.iter().for_each(|(direction, algo)| new.add_engine(*direction, algo));
        if new.condition.holds(&fault.widest().case) {
            new.consider(fault.widest());
        }
        let is_let_out =
            |it: &mut Example| fault.strikes(&it.case, &it.check) && !new.condition.holds(&it.case);
        leads.extend(self.journaled.extract_if(.., is_let_out));
        *fault = new;
        drawing.widen(fault);
        let widest = fault.widest().clone();
        self.journal(&widest)?;
        self.publish(&old.name, &[])?;
        self.take_leads(leads)
    }

    /// With the waiting failures that a fault now explains.
    fn take_leads(&mut self, leads: Vec<Example>) -> ControlFlow<Ending> {
        let device = &self.device.info;
        let explained = self
            .jobs
            .take_explained(|it| self.found.explain(&it.case, &it.check, device).is_some());
        leads.into_iter().chain(explained).try_for_each(|failure| self.take_failure(failure))
    }

    fn take_rechecked(
        &mut self,
        name: &str,
        (new, fate, mut detail): Rechecked,
    ) -> ControlFlow<Ending> {
        let stack = Stack::from(&self.device.info);
        self.saver.write(|_| self.folder.save_recheck(&new))?;
        if let Some(copy) = self.known.take_recheck(new, fate, stack, &self.found) {
            detail += &format!(", as {copy}");
        }
        (self.tell)(News::Rechecked { name, fate, detail: &detail });
        self.totals
            .record
            .rechecks
            .insert(name.to_owned(), Recheck { fate, detail, is_due: false });
        self.save()?;
        self.held
            .remove(name)
            .into_iter()
            .flatten()
            .try_for_each(|failure| self.take_failure(failure))
    }
}
