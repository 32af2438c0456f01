//! The work behind the commands that do more than run specs.

pub mod record;
pub mod repro;
pub mod selftest;
pub mod shrink;
pub mod tuning;
