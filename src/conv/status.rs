//! The words for how a check ended and whom that concerns, which specs use too.

use super::{Keyword, keywords};

keywords! {
    /// How a check ended. The order is worst first, and a case takes the least of its checks.
    #[derive(Default)]
    pub enum Status {
        /// It took the process or the GPU context down.
        Crash = "crash",
        /// It never returned.
        Timeout = "timeout",
        /// It read or wrote memory that is not its own, or changed an operand.
        OutOfBounds = "out_of_bounds",
        /// Its result is not the convolution, beyond anything that rounding explains.
        Wrong = "wrong",
        /// It was accepted when planned and refused when run, or the library had an internal error.
        Rejected = "rejected",
        /// It broke its claim to repeat bit for bit.
        Nondeterministic = "nondeterministic",
        /// It failed, then passed when run again alone.
        Flaky = "flaky",
        /// Its error on real data is past the bound.
        Imprecise = "imprecise",
        /// It ran, was compared, and was right.
        Pass = "pass",
        /// It does not fit the memory cap even alone.
        NoMemory = "no_memory",
        /// It was declined, skipped, over the case's `workspace`, or could not be judged.
        #[default]
        Unsupported = "unsupported",
    }
}

impl Status {
    /// Its word where it fails a case, as a pass or a refusal does against an `expect`.
    pub(crate) fn as_finding(self) -> &'static str {
        match self {
            Self::Pass => "not declined",
            Self::Unsupported => "nothing ran",
            _ => self.word(),
        }
    }

    /// Whether this is a finding: any status worse than a pass.
    pub fn is_failure(self) -> bool {
        self < Self::Pass
    }

    /// Whether the check passed or failed.
    pub fn ran(self) -> bool {
        self <= Self::Pass
    }
}

keywords! {
    /// Which of a status's meanings a check has.
    pub enum Cause {
        /// `unsupported`: the library does not take the case.
        Declined = "declined",
        /// `unsupported`: the spec's `skip` holds.
        Skipped = "skipped",
        /// `unsupported`: it wants more than the case's `workspace`.
        OverWorkspace = "over_workspace",
        /// `unsupported`: it ran, and neither pass could say anything.
        NotJudged = "not_judged",
        /// `unsupported`: a floor run timed it.
        OnlyTimed = "only_timed",
        /// `unsupported`: a hunt gave up waiting for it, on a case that may be slow.
        TooSlow = "too_slow",
        /// `out_of_bounds`: it wrote outside its result and workspace.
        StrayWrite = "stray_write",
        /// `out_of_bounds`: its result depends on memory outside the operands.
        StrayRead = "stray_read",
        /// `out_of_bounds`: its result depends on what the workspace held.
        UninitialisedWorkspace = "uninitialised_workspace" | "uninitialized_workspace",
        /// `wrong`: it left part of the result as it was.
        Unwritten = "unwritten",
        /// `wrong`: a NaN, an infinity or an overflow came out finite.
        MadeFinite = "made_finite",
        /// `wrong`: a NaN or an infinity changed another image.
        Leaked = "leaked",
        /// `rejected`: the library failed while it planned, with an error that is no refusal.
        InternalError = "internal_error",
    }
}

impl Cause {
    /// Whether only the extreme pass's data gives it.
    pub(crate) fn is_extreme(self) -> bool {
        matches!(self, Self::MadeFinite | Self::Leaked)
    }
}

keywords! {
    /// Who gets an algorithm or engine for a case. The widest comes first.
    pub enum Reach {
        /// It is the first choice of one of the heuristics.
        Default = "default",
        /// A heuristic proposes it further down, so an autotuner can pick it.
        Autotune = "autotune",
        /// Only a program that names it.
        Direct = "direct",
    }
}
