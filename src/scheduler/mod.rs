//! When things run: jobs, due times and probes. Every run passes through the [`Runner`].

mod added;
mod check;
pub mod checks;
mod counts;
mod health;
mod jobs;
pub mod journals;
mod mirrors;
mod monitor;
mod panics;
mod probes;
mod reload;
mod schedules;
mod sequel;
mod service;
mod status;

pub use added::{AddedFlow, FlowEdit};
pub use check::{ProbeReport, ProbeTarget, check, redacted, try_probe};
pub use health::{Health, Problem};
pub use jobs::{ActiveJob, Event, Job, JobResult, Runner};
pub use schedules::catalog;
pub use service::Scheduler;
pub use status::{FlowStatus, LakeStatus, Overview, RunDetail, Serving};
