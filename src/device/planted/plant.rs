//! Faults that can be planted in the algorithm under test, to test the oracle and the runner.

use serde::{Deserialize, Serialize};

use crate::{
    compiler::CaseCondition,
    conv::{Algo, Case, Selector, fusion::ResidualBuffer, keywords},
    device::DeviceError,
    outcome::PLANT_VARIABLE,
};

keywords! {
    /// A way for an algorithm to be bad.
    pub enum Fault {
        /// One element of the result is off by one, where its type can show that.
        OffByOne = "off_by_one",
        DropLastTap = "drop_last_tap",
        DropLastRow = "drop_last_row",
        DropLastChannel = "drop_last_channel",
        DropLastBatch = "drop_last_batch",
        /// The filter is applied in the other mode.
        FlippedFilter = "flipped_filter",
        /// The result's last element is not written.
        UnwrittenTail = "unwritten_tail",
        BetaIgnored = "beta_ignored",
        /// Each channel gets the next one's bias.
        BiasFromWrongChannel = "bias_from_wrong_channel",
        ResidualDropped = "residual_dropped",
        ResidualAfterActivation = "residual_after_activation",
        /// The result's last 32 elements get no activation.
        LastTileNotActivated = "last_tile_not_activated",
        /// The element after the bias is written.
        WriteAfterBias = "write_after_bias",
        /// The element before the result is written.
        WriteBeforeResult = "write_before_result",
        /// The element after the result is written.
        WriteAfterResult = "write_after_result",
        /// The element before the workspace is written.
        WriteBeforeWorkspace = "write_before_workspace",
        /// The element after the workspace is written.
        WriteAfterWorkspace = "write_after_workspace",
        /// What the workspace held at the start is added to one element.
        ReadsWorkspace = "reads_workspace",
        /// One element of an operand is changed.
        ChangesOperand = "changes_operand",
        /// The operands are rounded to f16.
        HalfPrecision = "half_precision",
        /// An infinity in the result becomes its type's largest value.
        Saturates = "saturates",
        /// A NaN in the result becomes 0.
        NanDropped = "nan_dropped",
        /// A NaN in the first image reaches the second.
        NanLeaks = "nan_leaks",
        /// One execution in ten has an element off by one.
        OneRunInTen = "one_run_in_ten",
        /// It is accepted when planned and refused when run.
        Refuses = "refuses",
        /// A real illegal access: in a kernel on a GPU, and a segmentation fault on the CPU.
        IllegalAccess = "illegal_access",
        Abort = "abort",
        AbortInPlanning = "abort_in_planning",
        /// The execution takes [`Plant::seconds`], and then ends by itself.
        Hang = "hang",
        /// The algorithm is right, but writes to standard output and standard error.
        Noise = "noise",
        /// The device reports a fault of the machine.
        DeviceLost = "device_lost",
        /// The library turns out to be broken, as when it cannot load one of its parts.
        BrokenLibrary = "broken_library",
        /// convspec's own code panics.
        Panic = "panic",
    }
}

/// A fault, and where it is planted. It strikes where all the conditions that are given hold.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Plant {
    pub fault: Fault,
    /// Only in the checks that this names.
    pub algo: Option<Selector>,
    /// Only in cases with this `seed`.
    pub seed: Option<u64>,
    /// Only in cases that meet this condition, as `where` takes it: `"max(pad) >= 4"`.
    #[serde(default)]
    pub when: CaseCondition,
    /// Only in these executions of a check, from 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub executions: Option<Vec<u64>>,
    /// Only on the worker with this position in the run's list of devices, from 0.
    pub worker: Option<usize>,
    /// How long a hang lasts; 10 by default.
    pub seconds: Option<f64>,
}

impl Plant {
    /// A fault that strikes everywhere.
    pub fn new(fault: Fault) -> Self {
        Self {
            fault,
            algo: None,
            seed: None,
            when: CaseCondition::default(),
            executions: None,
            worker: None,
            seconds: None,
        }
    }

    /// The plants that [`PLANT_VARIABLE`] lists in JSON.
    pub fn from_environment() -> Result<Vec<Self>, DeviceError> {
        let Ok(text) = std::env::var(PLANT_VARIABLE) else { return Ok(Vec::new()) };
        serde_json::from_str(&text).map_err(|error| {
            DeviceError::Machine(format!("{} is not a list of plants: {error}", PLANT_VARIABLE))
        })
    }

    pub(super) fn strikes(&self, case: &Case, algo: &Algo) -> bool {
        let fusion = case.fusion;
        let has_the_step = match self.fault {
            Fault::BiasFromWrongChannel | Fault::WriteAfterBias => fusion.bias,
            // Leaving out a residual that is the input would leave out the convolution too.
            Fault::ResidualDropped | Fault::ResidualAfterActivation => {
                fusion.z().is_some_and(|buffer| buffer != ResidualBuffer::Input)
            }
            _ => true,
        };
        has_the_step
            && self.algo.as_ref().is_none_or(|selector| selector.names(algo))
            && self.seed.is_none_or(|seed| seed == case.seed)
            && self.when.holds(case)
    }
}
