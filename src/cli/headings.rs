//! The groups in `--help`, after the common flags, which have none.

pub(super) const CASES: &str = "Which cases";
pub(super) const CHECKING: &str = "How they are checked";
pub(super) const CI: &str = "Reports and CI";
pub(super) const RESOURCES: &str = "Memory and threads";
