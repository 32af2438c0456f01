//! What a log shows of how its program picks engines.
//!
//! A framework asks for the notes of each engine in a heuristic's list, in order, and then executes
//! the first that suits it. So what it passes over shows what it forbids.

use memchr::memmem;

const TENSOR_CORE: &str = "NOTE_TENSOR_CORE: type=bool; val=true";
const NONDETERMINISTIC: &str = "NOTE_NONDETERMINISTIC: type=bool; val=true";
const DOWN_CONVERTS: &str = "NOTE_DOWN_CONVERT_INPUTS: type=bool; val=true";

/// What a case's executions show of tensor cores. Of two, the later says more.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::import) enum TensorCores {
    #[default]
    Unknown,
    PassedOver,
    Used,
}

#[derive(Debug, Default)]
pub(in crate::import) struct Habits {
    pub asks_mode_b: bool,
    /// Whether it has passed over a first choice that does not repeat, for one that does.
    pub wants_determinism: bool,
    /// Whether a heuristic was asked, and the head of its list is still to come.
    is_asking: bool,
    /// Whether that head has tensor cores, and whether it does not repeat.
    head: [bool; 2],
}

impl Habits {
    /// Takes a record of `cudnnBackendSetAttribute` or `cudnnBackendGetAttribute`.
    pub fn attribute(&mut self, body: &[u8]) {
        let has = |text: &str| memmem::find(body, text.as_bytes()).is_some();
        if has("CUDNN_ATTR_ENGINEHEUR_MODE") {
            self.asks_mode_b |= has("[0]: type=int; val=1;");
            // The fallback list comes after the one that counts.
            self.is_asking |= !has("[0]: type=int; val=2;");
        } else if self.is_asking && has("CUDNN_ATTR_ENGINE_NUMERICAL_NOTE") && !has(DOWN_CONVERTS) {
            (self.is_asking, self.head) = (false, [has(TENSOR_CORE), has(NONDETERMINISTIC)]);
        }
    }

    /// Takes the record of an execution.
    pub fn execution(&mut self, body: &[u8]) -> TensorCores {
        let has = |text: &str| memmem::find(body, text.as_bytes()).is_some();
        let [had_tensor_cores, did_not_repeat] = std::mem::take(&mut self.head);
        self.wants_determinism |=
            did_not_repeat && !has(NONDETERMINISTIC) && (has(TENSOR_CORE) || !had_tensor_cores);
        match (has(TENSOR_CORE), had_tensor_cores) {
            (true, _) => TensorCores::Used,
            (false, true) => TensorCores::PassedOver,
            (false, false) => TensorCores::Unknown,
        }
    }

    pub fn merge(&mut self, other: &Self) {
        self.asks_mode_b |= other.asks_mode_b;
        self.wants_determinism |= other.wants_determinism;
    }
}
