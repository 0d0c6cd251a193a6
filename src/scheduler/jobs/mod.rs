//! From a request to its runs, each under its table's lock.

mod active;
mod backup;
mod event;
mod head_start;
mod job;
mod judging;
mod looking;
mod notice;
mod notify;
mod parallel;
mod plan;
mod publish;
mod purge;
mod remnants;
mod runner;
mod runs;
mod steps;
mod table_locks;
mod webhook;

pub use active::ActiveJob;
pub use event::{Event, JobResult};
pub use job::Job;
pub use notice::Notice;
pub use parallel::source_of;
pub use runner::Runner;
pub use webhook::beat;
