//! One file a command, and the two parts that several share.

pub mod backup;
pub mod check;
pub mod completions;
pub mod demo;
pub mod export;
pub mod init;
mod job;
pub mod manual;
mod period;
pub mod probe;
pub mod publish;
pub mod purge;
pub mod query;
pub mod restore;
pub mod run;
pub mod runs;
pub mod schedule;
pub mod serve;
pub mod service;
pub mod status;
pub mod sweep;
pub mod test;
pub mod undo;
pub mod verify;
