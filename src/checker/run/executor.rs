//! A case's tensors in their leased memory, and the running of engines on them.

use std::{collections::VecDeque, mem, time::Instant};

use super::{
    Access, Turn,
    references::{ReferenceCache, Slot},
};
use crate::{
    checker::{
        Stage,
        context::{Context, WHOLE_CASE},
        planned::Planned,
    },
    conv::{Algo, TensorName},
    device::{
        DeviceError,
        frame::{Content, Frame, Workspace},
        kernels::{Comparison, MOST_TALLIES, Slab},
        library::Refusal,
        memory::{Buffers, Region},
    },
    oracle::{Dataset, Extremes, Tally, Tolerance},
    outcome::Phase,
};

/// The bytes in what an engine has no business reading.
#[derive(Clone, Copy)]
pub(in crate::checker) struct Poison {
    pub workspace: u8,
    pub around_operands: u8,
    /// Where beta is 0.
    pub result: u8,
}

impl Poison {
    /// NaN in every float type.
    pub const NAN: Self = Self { workspace: 0xFF, around_operands: 0xFF, result: 0xFF };
}

/// What one engine did with one set of data.
#[derive(Default)]
pub(in crate::checker) struct Executions {
    /// One for each execution.
    pub tallies: Vec<Tally>,
    pub refusal: Option<Refusal>,
    pub changed_operands: bool,
}

pub(in crate::checker) struct Executor<'a, 'd> {
    pub cx: &'a Context<'a>,
    /// None only while it is exchanged.
    turn: Option<Turn<'a>>,
    /// Whether a failure is worth one more execution, to see some of its elements.
    pub takes_samples: bool,
    /// One for each of the case's tensors.
    pub frames: Vec<Frame>,
    workspace_area: Region,
    references: &'a mut ReferenceCache<'d>,
    /// The reference of the data that is loaded: whole, or slabs that are still to compute.
    slabs: Vec<Slab>,
    /// That data, if it is extreme.
    extremes: Option<Extremes>,
}

/// The tally with the operands' digest before a batch. Each execution then has two: its result's,
/// and the operands' digest after it.
const BEFORE: usize = 0;
const MOST_QUEUED: usize = (MOST_TALLIES - 1) / 2;

impl<'a, 'd> Executor<'a, 'd> {
    pub(super) fn new(
        cx: &'a Context<'a>,
        memory: Region,
        references: &'a mut ReferenceCache<'d>,
        access: Access,
    ) -> Result<Self, DeviceError> {
        let mut address = memory.address;
        let frames = cx.case.tensors().map(|tensor| {
            let frame = Frame::new(&tensor, address);
            address = frame.region.end();
            frame
        });
        let frames = frames.collect();
        let workspace_area = Region { address, len: memory.end() - address };
        let (turn, takes_samples) = (Some(Turn::take(cx, access)?), access != Access::Shared);
        Ok(Self {
            cx,
            turn,
            takes_samples,
            frames,
            workspace_area,
            references,
            slabs: Vec::new(),
            extremes: None,
        })
    }

    /// Lets a thread that wants the device alone have it. Nothing may be queued or loaded.
    pub fn give_way(&mut self) -> Result<(), DeviceError> {
        if self.access() == Access::Shared { self.change_turn(Access::Shared) } else { Ok(()) }
    }

    /// Works while the others pause. They keep their memory.
    pub fn alone<T>(
        &mut self,
        access: Access,
        work: impl FnOnce(&mut Self) -> Result<T, DeviceError>,
    ) -> Result<T, DeviceError> {
        let before = self.access();
        if before >= access {
            return work(self);
        }
        self.change_turn(access)?;
        let result = work(self)?;
        self.change_turn(before).map(|()| result)
    }

    fn change_turn(&mut self, access: Access) -> Result<(), DeviceError> {
        self.turn = None;
        self.turn = Some(Turn::take(self.cx, access)?);
        Ok(())
    }

    fn access(&self) -> Access {
        self.turn.as_ref().map_or(Access::Shared, |turn| turn.access)
    }

    pub fn result(&self) -> &Frame {
        self.frame(self.cx.case.direction.result().into())
    }

    fn frame(&self, name: TensorName) -> &Frame {
        self.frames.iter().find(|frame| frame.name == name).expect("the case has this tensor")
    }

    pub fn buffers(&self, workspace: u64) -> Buffers {
        let tensors = self.frames.iter().map(|frame| (frame.name, frame.tensor())).collect();
        Buffers { tensors, workspace: Workspace::new(self.workspace_area, workspace).body }
    }

    /// Runs each engine `repeat` times on the data, and compares every result.
    pub fn run(
        &mut self,
        engines: &mut [&mut Planned],
        dataset: &Dataset,
        poison: Poison,
        repeat: u32,
    ) -> Result<Vec<Executions>, DeviceError> {
        let mut executions: Vec<Executions> =
            engines.iter().map(|_| Executions::default()).collect();
        let blamed = match engines {
            [] => return Ok(executions),
            [engine] => engine.check.algo.clone(),
            _ => WHOLE_CASE,
        };
        self.cx.enter(Stage::Preparing, &blamed);
        self.load_inputs(dataset, poison)?;
        self.load_reference(dataset)?;
        let tolerance = Tolerance::new(self.cx.case, dataset);
        let mut runs: VecDeque<_> = (0..engines.len()).map(|number| (number, repeat)).collect();
        while !runs.is_empty() {
            self.digest_inputs(BEFORE)?;
            if !self.cx.watches_each_execution() {
                self.cx.enter(Stage::Running, &blamed);
            }
            let mut called = Vec::new();
            while called.len() < MOST_QUEUED
                && let Some((number, left)) = runs.pop_front()
            {
                let tally = 1 + 2 * called.len();
                match self.execute(engines[number], dataset, poison)? {
                    Ok(guarded) => {
                        self.compare(dataset, tolerance, tally, |comparison, is_first_slab| {
                            comparison.guarded = is_first_slab.then_some(guarded);
                        })?;
                        if left > 1 {
                            runs.push_front((number, left - 1));
                        }
                        called.push((number, true));
                    }
                    Err(refusal) => {
                        executions[number].refusal = Some(refusal);
                        called.push((number, false));
                    }
                }
                self.digest_inputs(tally + 1)?;
            }
            self.cx.kernels.mark(None)?;
            let tallies = self.cx.kernels.collect(1 + 2 * called.len())?;
            for (&(number, _), seconds) in
                called.iter().rev().zip(self.cx.spend_spans()?.iter().rev())
            {
                engines[number].last_run.whole = *seconds;
            }
            let (mut operands, mut are_spoilt) = (tallies[BEFORE].digest, false);
            for ((number, ran), pair) in called.into_iter().zip(tallies[1..].chunks(2)) {
                let own = &mut executions[number];
                own.changed_operands |= mem::replace(&mut operands, pair[1].digest) != operands;
                // A result that came of another's change says nothing, but a guard that was hit does.
                if ran && are_spoilt && pair[0].strays == [0; 5] {
                    runs.push_back((number, 1));
                } else if ran {
                    own.tallies.push(pair[0]);
                }
                are_spoilt |= own.changed_operands;
            }
            if are_spoilt {
                let is_out = |ran: &Executions| ran.changed_operands || ran.refusal.is_some();
                runs.retain(|&(number, _)| !is_out(&executions[number]));
                self.cx.enter(Stage::Preparing, &blamed);
                self.load_inputs(dataset, poison)?;
            }
        }
        Ok(executions)
    }

    pub fn load_inputs(&self, dataset: &Dataset, poison: Poison) -> Result<(), DeviceError> {
        self.cx.kernels.mark(Some(Phase::Filling))?;
        let around = Content::Byte(poison.around_operands);
        for (name, pattern) in dataset.inputs(self.cx.case) {
            self.cx.kernels.fill(self.frame(name), Content::Data(pattern), around, None)?;
        }
        Ok(())
    }

    pub fn load_reference(&mut self, dataset: &Dataset) -> Result<(), DeviceError> {
        self.references.distrust(self.cx.device.arena.strays());
        self.extremes = Extremes::of(self.cx.case, dataset.data);
        let data_type = dataset.reference_type(self.cx.case);
        self.slabs = match self.references.place(dataset, data_type, self.cx.footprint.results) {
            Slot::Kept(slab) => vec![slab],
            Slot::Free(slab) => {
                self.compute(&slab)?;
                vec![slab]
            }
            Slot::Slabs(slabs) => slabs,
        };
        Ok(())
    }

    pub fn forget_references(&mut self) {
        self.references.clear();
    }

    /// Visits the loaded reference, slab by slab.
    pub fn each_slab(
        &self,
        mut visit: impl FnMut(&Slab) -> Result<(), DeviceError>,
    ) -> Result<(), DeviceError> {
        self.slabs.iter().try_for_each(|slab| {
            if self.slabs.len() > 1 {
                self.compute(slab)?;
            }
            visit(slab)
        })
    }

    /// Resets the result, and a workspace of this size, with their guards.
    pub fn reset(
        &self,
        workspace: u64,
        dataset: &Dataset,
        poison: Poison,
    ) -> Result<Workspace, DeviceError> {
        let workspace = Workspace::new(self.workspace_area, workspace);
        let elements = dataset.prior.map_or(Content::Byte(poison.result), Content::Data);
        let result = self.result();
        self.cx.kernels.mark(Some(Phase::Filling))?;
        self.cx.kernels.fill(result, elements, Content::Noise, Some(workspace))?;
        self.cx.kernels.paint(workspace.body, poison.workspace)?;
        Ok(workspace)
    }

    /// Queues one execution from a clean start. The inner error is the library's refusal.
    pub fn execute(
        &mut self,
        engine: &mut Planned,
        dataset: &Dataset,
        poison: Poison,
    ) -> Result<Result<Workspace, Refusal>, DeviceError> {
        let workspace = self.reset(engine.workspace(), dataset, poison)?;
        // A watched execution has the clock to itself, so that our kernels cannot time it out.
        self.settle_and_enter(Stage::Running, &engine.check.algo)?;
        self.cx.kernels.mark(Some(Phase::Library))?;
        engine.check.executions += 1;
        let start = Instant::now();
        let executed = engine.plan.execute(&self.buffers(engine.workspace()));
        engine.last_run.call = start.elapsed().as_secs_f64();
        self.cx.kernels.mark(Some(Phase::Comparing))?;
        self.settle_and_enter(Stage::Preparing, &engine.check.algo)?;
        Ok(Refusal::unless_fatal(executed)?.map(|()| workspace))
    }

    /// The names of the kernels that an engine launches.
    pub fn kernels_of(&self, engine: &mut Planned) -> Result<Vec<String>, DeviceError> {
        let buffers = self.buffers(engine.workspace());
        self.cx.kernels.launched_by(&mut || engine.plan.rehearse(&buffers))
    }

    /// Queues the comparison of the result with the loaded reference.
    pub fn compare(
        &self,
        dataset: &Dataset,
        tolerance: Tolerance,
        tally: usize,
        adjust: impl Fn(&mut Comparison<'_>, bool),
    ) -> Result<(), DeviceError> {
        let (result, prior) = (self.result(), dataset.prior);
        let fused = dataset.fused.map(|fused| (fused, self.cx.case.channel_type()));
        self.each_slab(|slab| {
            let mut comparison = Comparison {
                result,
                slab,
                tolerance,
                prior,
                fused,
                guarded: None,
                from: 0,
                watch: None,
            };
            adjust(&mut comparison, slab.elements.start == 0);
            self.cx.kernels.mark(Some(Phase::Comparing))?;
            self.cx.kernels.compare(&comparison, tally)
        })
    }

    fn compute(&self, slab: &Slab) -> Result<(), DeviceError> {
        let operands =
            self.cx.case.direction.operands().map(|role| self.frame(role.into()).tensor());
        self.cx.kernels.mark(Some(Phase::Reference))?;
        let Some(extremes) = &self.extremes else {
            return self.cx.kernels.reference(self.cx.case, operands, slab);
        };
        self.cx.kernels.paint(slab.region, 0)?;
        extremes
            .points
            .iter()
            .try_for_each(|point| self.cx.kernels.scatter(slab, point.reached, point.sum()))
    }

    fn digest_inputs(&self, tally: usize) -> Result<(), DeviceError> {
        self.cx.kernels.mark(Some(Phase::Comparing))?;
        for frame in self.frames.iter().filter(|frame| frame.name != self.result().name) {
            self.cx.kernels.digest(frame.region, tally)?;
        }
        if self.cx.is_traced() { self.cx.kernels.collect(0).map(drop) } else { Ok(()) }
    }

    fn settle_and_enter(&self, stage: Stage, algo: &Algo) -> Result<(), DeviceError> {
        if self.cx.watches_each_execution() {
            self.cx.kernels.collect(0)?;
            self.cx.enter(stage, algo);
        }
        Ok(())
    }
}
