//! What a job tells whoever started it.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::model::{Error, Mode, RunId, Status};
use crate::scheduler::checks::Tested;
use crate::state::{Run, RunStatus};
use crate::sync::{Progress, Published};

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "event", rename_all = "snake_case")]
pub enum Event {
    /// Always the first. Each flow listed will be `Finished` or `Skipped`, though not in this order.
    /// A source that is slow to list its tables may change that for its own flows.
    Planned {
        job: u64,
        flows: Vec<String>,
    },
    Warning {
        message: String,
    },
    /// A mirror has these flows for tables that it had not seen before.
    Found {
        mirror: String,
        flows: Vec<String>,
    },
    /// What the job names turned out not to exist, or it ended while it looked for new tables.
    Refused {
        error: Error,
    },
    /// Another run holds the flow's table.
    Waiting {
        flow: String,
    },
    Started {
        run: RunId,
        flow: String,
        mode: Mode,
    },
    Progress {
        run: RunId,
        flow: String,
        #[serde(flatten)]
        progress: Progress,
    },
    Finished(Box<Run>),
    /// The flow has no run in the log.
    Skipped {
        flow: String,
        message: String,
    },
    Exported {
        dir: PathBuf,
        error: Option<Error>,
    },
    /// Comes just before the end of its run.
    Published {
        tables: Vec<Published>,
    },
    Tested(Box<Tested>),
    BackedUp {
        dir: PathBuf,
        file: Option<PathBuf>,
        error: Option<Error>,
    },
    /// Always the last.
    Done(JobResult),
}

/// How a job or a part of it ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct JobResult {
    pub status: Status,
    /// All that failed did so because of the command or the config.
    pub wrong_usage: bool,
}

impl Event {
    /// What went wrong, if this ends a step that was not a success.
    pub(super) fn trouble(&self) -> Option<String> {
        match self {
            Self::Finished(run) if run.status != RunStatus::Ended(Status::Success) => {
                Some(format!("{}: {}", run.flow, run.message.clone().unwrap_or_else(|| run.status.to_string())))
            }
            Self::Refused { error } => Some(error.to_string()),
            Self::Skipped { flow, message } => Some(format!("{flow}: {message}")),
            Self::Exported { dir, error: Some(error) } => Some(format!("export to {}: {error}", dir.display())),
            Self::BackedUp { dir, error: Some(error), .. } => Some(format!("backup to {}: {error}", dir.display())),
            Self::Tested(tested) => Some(format!("check {}: {}", tested.check, tested.result.message.as_ref()?)),
            _ => None,
        }
    }

    /// Whether this ends a step that left its work undone.
    pub fn is_setback(&self) -> bool {
        let partial = matches!(self, Self::Finished(run) if run.status == RunStatus::Ended(Status::Partial));
        !partial && self.trouble().is_some()
    }
}

impl JobResult {
    pub(super) fn worst(self, other: Self) -> Self {
        let rank = |result: Self| match result.status {
            Status::Success => 0,
            Status::Partial => 1,
            Status::Held => 2,
            Status::Failed if result.wrong_usage => 3,
            Status::Failed => 4,
        };
        if rank(other) > rank(self) { other } else { self }
    }

    pub(super) fn went_through(self) -> bool {
        matches!(self.status, Status::Success | Status::Partial)
    }
}

impl From<Status> for JobResult {
    fn from(status: Status) -> Self {
        Self { status, wrong_usage: false }
    }
}
