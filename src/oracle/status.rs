//! The words in which results are judged.

use crate::conv::{Keyword, keywords};

keywords! {
    /// One of the oracle's three questions.
    pub enum Pass {
        /// Integer data: is it wrong?
        Exact = "exact",
        /// Real data: is it imprecise?
        Real = "real",
        /// NaN, infinities and overflow: are they passed on?
        Extreme = "extreme",
    }
}

keywords! {
    /// Which passes a run makes.
    pub enum Passes {
        Exact = "exact",
        Real = "real",
        /// The exact pass and the real one.
        Both = "both",
        Extreme = "extreme",
        ExactAndExtreme = "exact,extreme",
        RealAndExtreme = "real,extreme",
        All = "exact,real,extreme" | "all",
    }
}

impl Passes {
    /// A bit for each [`Pass`].
    fn bits(self) -> usize {
        self as usize + 1
    }

    pub(crate) fn has(self, pass: Pass) -> bool {
        self.bits() >> pass as usize & 1 == 1
    }

    /// Those of either.
    pub(crate) fn or(self, other: Self) -> Self {
        Self::ALL[(self.bits() | other.bits()) - 1]
    }

    /// Reads words with commas between them.
    pub(crate) fn from_list(text: &str) -> Result<Self, String> {
        let mut each = text.split(',').map(|word| Self::from_word(word.trim()));
        let all = each
            .next()
            .flatten()
            .and_then(|first| each.try_fold(first, |all, one| Some(all.or(one?))));
        all.ok_or_else(|| "the passes are exact, real and extreme, with commas between them; `both` is the first two".to_owned())
    }
}

keywords! {
    /// What an engine says of itself.
    pub enum Note {
        TensorCore = "tensor_core",
        DownConvertsInputs = "down_converts_inputs",
        ReducedPrecisionReduction = "reduced_precision_reduction",
        Fft = "fft",
        Winograd = "winograd",
        /// It makes no claim to repeat bit for bit.
        Nondeterministic = "nondeterministic",
        RuntimeCompiled = "runtime_compiled",
    }
}
