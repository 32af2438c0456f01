//! How a case is run.

use std::{fmt, time::Duration};

use serde::{Deserialize, Serialize};

use super::{Bytes, Real, Selector, Skip, Version};

/// The settings that choose and limit a case's checks. They are no part of its name.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default)]
pub struct RunSettings {
    /// The union of algorithms and engines to check.
    pub algo: Vec<Selector>,
    /// The most workspace that a check may ask for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub workspace: Option<Bytes>,
    /// The real pass's bound, in place of the oracle's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tolerance: Option<Real>,
    /// Runs of each check, at least 1.
    pub repeat: u32,
    /// The longest that one check may take.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub timeout: Option<Duration>,
    /// Where a program was seen to send the case.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub recorded: Option<Recorded>,
    /// The checks that are not to run.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub skip: Vec<Skip>,
}

/// That a program sends a layer, which outranks what is known of its framework.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Recorded {
    /// The cuDNN that it had, and the only one on which the engines of `algo` count.
    pub cudnn: Version,
    /// Whether the case has another batch or size than the program gave it.
    pub is_nearby: bool,
}

impl Default for RunSettings {
    fn default() -> Self {
        Self {
            algo: vec![Selector::All],
            workspace: None,
            tolerance: None,
            repeat: 1,
            timeout: None,
            recorded: None,
            skip: Vec::new(),
        }
    }
}

/// Spec text to append to a case's name: a space and each setting that is not at its default.
/// `skip` is left out.
impl fmt::Display for RunSettings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.algo != [Selector::All] {
            let selectors: Vec<_> = self.algo.iter().map(Selector::to_string).collect();
            write!(f, " algo={}", selectors.join("|"))?;
        }
        if let Some(workspace) = self.workspace {
            write!(f, " workspace={}", workspace.exact())?;
        }
        if let Some(tolerance) = self.tolerance {
            write!(f, " tolerance={tolerance}")?;
        }
        if self.repeat != 1 {
            write!(f, " repeat={}", self.repeat)?;
        }
        if let Some(Recorded { cudnn, is_nearby }) = self.recorded {
            write!(f, " recorded={cudnn}{}", if is_nearby { " tags=nearby" } else { "" })?;
        }
        match self.timeout {
            Some(limit) if limit.subsec_nanos() == 0 => write!(f, " timeout={}s", limit.as_secs()),
            Some(limit) => write!(f, " timeout={}ms", limit.as_millis().max(1)),
            None => Ok(()),
        }
    }
}
