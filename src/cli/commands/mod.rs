//! One module for each command.

pub mod bench;
pub mod check;
pub mod completions;
pub mod devices;
pub mod diff;
pub mod dump;
pub mod fmt;
pub mod hunt;
pub mod import;
pub mod init;
pub mod language;
pub mod list;
pub mod lsp;
pub mod man;
pub mod plan;
pub mod record;
pub mod report;
pub mod repro;
pub mod resume;
pub mod run;
pub mod selftest;
pub mod shrink;
pub mod verify;
pub mod worker;
