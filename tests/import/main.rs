//! Importing other tools' files, and recording programs.

#[path = "../common/mod.rs"]
mod common;

mod benchdnn;
mod command;
mod corpus;
mod cudnn_log;
mod frontend;
mod hlo;
mod miopen;
mod pastes;
mod pytorch;
mod real_logs;
mod recognising;
mod record;
mod support;
mod textproto;
mod verify;
