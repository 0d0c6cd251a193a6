//! The one judgement of a flow, which `status`, the console, metrics and notices all show.

mod ended;
mod ledger;
mod ledgers;
mod remedy;
mod work;

use std::fmt;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

pub use ended::Effect;
pub use ledger::{Cause, Ledger, OpenProblem};
pub use ledgers::Ledgers;
use remedy::Remedy;
pub use work::{Kind, Work};

use crate::model::{Mode, RunId, Status};

/// Worst first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Health {
    Failing,
    Held,
    Partial,
    Stale,
    New,
    #[default]
    Ok,
}

/// A run whose work no later run has done.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Problem {
    pub mode: Mode,
    pub status: Status,
    /// 0 if it failed before it was numbered.
    pub run: RunId,
    pub message: String,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Verdict {
    pub health: Health,
    /// Worst first.
    pub problems: Vec<Problem>,
    /// For the worst problem, if a run can settle it.
    #[serde(default)]
    pub remedy: Option<Remedy>,
    /// When the table was last known to be current.
    pub current_at: Option<Timestamp>,
}

impl From<Status> for Health {
    fn from(status: Status) -> Self {
        match status {
            Status::Failed => Self::Failing,
            Status::Held => Self::Held,
            Status::Partial => Self::Partial,
            Status::Success => Self::Ok,
        }
    }
}

impl fmt::Display for Health {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}
