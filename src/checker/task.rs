//! What a device is given to do, and what it says while it does it.

use std::{path::PathBuf, sync::Arc};

use serde::{Deserialize, Serialize};

use crate::{
    compiler::CaseId,
    conv::{Algo, Case, RunSettings, keywords},
    framework::errata::ErrataFile,
    oracle::{Passes, Status},
    outcome::{Check, Outcome, Work},
};

/// Cases for one thread to run in order. Neighbours with the same data share their references.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Task {
    pub cases: Vec<TaskCase>,
    pub passes: Passes,
    /// What to do besides checking.
    pub work: Work,
    /// Whether the run gives each execution a time limit.
    pub has_timeout: bool,
    /// How closely to report.
    pub isolation: Isolation,
    /// The registry's file, for `algo = tuned`, in place of the default one.
    pub registry: Option<PathBuf>,
    /// The errata that the frameworks' picks follow.
    pub errata: Option<ErrataFile>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TaskCase {
    /// What the device calls it in its [`Progress`].
    pub id: CaseId,
    pub case: Case,
    pub settings: Arc<RunSettings>,
    pub hints: Hints,
}

/// What the coordinator knows of a case that its spec does not say.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Hints {
    /// Failures that need no confirming alone. An engine stands for all its settings.
    pub known: Vec<(Algo, Status)>,
    /// Algorithms and engines that are not to be planned, as they would take the worker down.
    pub avoided: Vec<Algo>,
    /// Engines of which only the settings that a heuristic proposes are planned.
    pub only_proposed: Vec<Algo>,
    /// Engines that a hunt has no time for in this case. No other takes their place as a first choice.
    pub passed_over: Vec<Algo>,
    /// Those that may write outside their memory. They run alone, where they can harm no other check.
    pub strays: Vec<Algo>,
    /// In a hunt, only some of the selected checks run.
    pub exploring: Option<Exploring>,
    /// Whether a stop would keep what is reported as [`Progress::Checked`]. A long case is then
    /// judged in waves, first choices first.
    pub reports_early: bool,
    /// What was kept in that way. These checks do not run again, unless the case runs alone.
    pub checked: Vec<Check>,
    /// Whether engines that compile at run time are left out.
    pub skips_compiled: bool,
    /// Whether heuristic mode B is left out, which takes most of a tiny case's time.
    pub skips_mode_b: bool,
    /// Whether the legacy API is left out where the graph API is asked.
    pub skips_legacy: bool,
    /// Whether one set of dense data and one round of thin data are enough, as where a hunt wants many cases.
    pub is_brief: bool,
}

/// How a hunt's case chooses among its offers.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Exploring {
    /// What is random follows from this.
    pub seed: u64,
    /// How many of the worker's threads may wait for cuDNN's compiler at one time.
    pub compilers: usize,
    /// Whether only the first choices run, and none that compiles.
    pub glances: bool,
}

/// Whether a crash or a hang must be traceable to one check.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Isolation {
    /// Checks are queued in batches, beside other tasks. Failures are still confirmed alone.
    Together,
    /// The task's one case is the only work on the device. Each check is announced before it is
    /// planned and run, and reported as [`Progress::Checked`] before the next is announced.
    Alone {
        /// Checks that are not to run again. They are part of the [`Outcome`].
        settled: Vec<Check>,
        /// What it said in [`Progress::Picked`] before. It runs the same again, as any of them may
        /// be what took the worker down.
        picked: Vec<Algo>,
    },
}

keywords! {
    /// What a case is doing.
    pub enum Stage {
        /// The library is choosing and building plans, on the host.
        Planning = "planning",
        /// Other cases hold the memory or the device, so no time limit should run.
        Waiting = "waiting",
        /// Our own kernels are filling tensors and computing the reference.
        Preparing = "preparing",
        /// The library is executing.
        Running = "running",
    }
}

/// What a device says while it runs a task.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Progress {
    /// A case is about to enter a stage, or to go on with it: a sign of life.
    Entering {
        case: CaseId,
        stage: Stage,
        /// With [`Isolation::Alone`], the check to blame if nothing more is heard.
        algo: Option<Algo>,
    },
    /// With [`Hints::exploring`], a case has chosen among one API's offers, and planned none yet.
    Picked {
        case: CaseId,
        algos: Vec<Algo>,
    },
    /// With [`Isolation::Alone`], a check is about to launch the kernels that it names.
    Launching {
        case: CaseId,
        check: Box<Check>,
    },
    /// With [`Isolation::Alone`] or [`Hints::reports_early`], a check has its status.
    Checked {
        case: CaseId,
        check: Box<Check>,
    },
    Finished {
        case: CaseId,
        outcome: Outcome,
    },
}
