//! A case's memory, and the weight by which it is scheduled, from its settings alone.

use super::{
    Bytes, Case, Direction, Keyword, Placement, Role, RunSettings, Selector, Shape, Storage,
    fusion::Function,
};

impl Case {
    /// The memory that the tensors span.
    pub fn tensor_bytes(&self) -> Bytes {
        let bytes = |shape: Shape, storage: &Storage| {
            let span = match storage.strides {
                Some(_) => Placement::new(shape, storage).span(),
                None => shape.elements(),
            };
            (span + storage.offset).saturating_mul(storage.data_type.size())
        };
        let plain = Role::ALL.iter().map(|&role| bytes(self.shape(role), self.storage(role))).sum();
        let fused = self.fused_tensors().map(|tensor| bytes(tensor.shape, &tensor.storage));
        Bytes(fused.fold(plain, u64::saturating_add))
    }

    /// Whether it needs more memory than the workers of a hunt have as a rule.
    pub(crate) fn is_large(&self) -> bool {
        self.tensor_bytes() > Bytes::mib(512)
    }

    /// With such an axis, an engine can take thousands of times as long as its work suggests.
    pub(crate) fn has_long_axis(&self) -> bool {
        Role::ALL.iter().any(|&role| self.shape(role).iter().any(|&size| size >= 4096))
    }

    /// Whether only minutes of waiting would tell a slow engine from one that hangs.
    pub(crate) fn may_be_slow(&self) -> bool {
        self.is_large() || self.has_long_axis()
    }

    /// The tensors and a whole f64 reference, without any engine's workspace.
    pub fn estimated_memory(&self) -> Bytes {
        let reference = self.shape(self.direction.result()).elements().saturating_mul(8);
        Bytes(self.tensor_bytes().0.saturating_add(reference))
    }

    /// About how many seconds of an H100 one execution of an average legacy algorithm takes.
    ///
    /// Besides arithmetic and memory, some algorithms sum each result in one thread, and some
    /// launch a kernel for each group. The factors were fitted to 312 cases, each run alone on an H100,
    /// and 97% of those are within a factor of 4.
    pub fn estimated_execution(&self) -> f64 {
        let geometry = &self.geometry;
        2e-4 + 1.6e-13 * geometry.flops()
            + 1.8e-11 * self.tensor_bytes().0 as f64
            + 7e-8 * geometry.reduction_length(self.direction) as f64
            + 1.3e-5 * geometry.groups as f64
    }

    /// The case's weight for the scheduler: about its seconds on an H100 with 16 cores.
    ///
    /// Shards are cut by this, so a change would move cases between those of two releases.
    pub fn estimated_seconds(&self, settings: &RunSettings) -> f64 {
        if self.probe.is_some() {
            return 0.01;
        }
        let check = self.estimated_check(settings);
        let cost = |selector| {
            let (planning, algorithms) = typical_cost(selector);
            planning + self.compiling(selector) + algorithms * check
        };
        settings.algo.iter().map(cost).sum()
    }

    /// The executions of one check in both passes. An activation gets data of both signs.
    pub(crate) fn estimated_check(&self, settings: &RunSettings) -> f64 {
        let sides = if self.fusion.activation.function == Function::None { 1.0 } else { 2.0 };
        2.0 * sides * f64::from(settings.repeat) * self.estimated_execution()
    }

    /// Of fused cases, cuDNN has them for a forward one with a bias, a residual and ReLU at most.
    pub(super) fn has_ready_kernels(&self) -> bool {
        let fusion = self.fusion;
        let is_simple = !fusion.scale && fusion.activation.function <= Function::Relu;
        self.direction == Direction::Fwd && fusion.bias && is_simple
    }

    /// Other fused cases compile up to 15 plans, on a dozen threads.
    fn compiling(&self, selector: &Selector) -> f64 {
        match selector {
            _ if !self.is_fused() || self.has_ready_kernels() => 0.0,
            Selector::Legacy | Selector::Fastest => 0.0,
            Selector::Pick(pick) if pick.autotunes() => 2.0,
            Selector::Heuristic | Selector::Pick(_) | Selector::One(_) => 0.2,
            Selector::All | Selector::Graph | Selector::Knobs | Selector::Tuned => 2.0,
        }
    }
}

/// A selector's seconds of planning, which is mostly cuDNN compiling kernels, and how many average
/// legacy algorithms its checks are worth.
pub(super) fn typical_cost(selector: &Selector) -> (f64, f64) {
    match selector {
        Selector::All | Selector::Tuned => (0.04, 8.0),
        Selector::Graph => (0.04, 5.5),
        Selector::Knobs => (0.3, 40.0),
        Selector::Legacy | Selector::Fastest => (0.001, 2.5),
        Selector::Pick(pick) if pick.autotunes() => (0.04, 5.5),
        Selector::Heuristic | Selector::Pick(_) => (0.005, 1.0),
        Selector::One(_) => (0.001, 1.0),
    }
}
