//! What a run is asked to do to one flow.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{PeriodSpec, RunId, Secret, TableName};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Task {
    Load {
        scope: Scope,
        force: bool,
        dry_run: bool,
    },
    Sweep {
        force: bool,
        dry_run: bool,
    },
    /// An empty period stands for everything.
    Verify {
        period: PeriodSpec,
        repair: bool,
        force: bool,
    },
    Undo {
        run: RunId,
    },
    Purge {
        what: Purged,
        /// Of the tables that the flow has loaded, only this one.
        table: Option<TableName>,
    },
}

/// What a purge removes.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Purged {
    /// The rows soft-deleted at least this long ago.
    OlderThan(Duration),
    All,
    Column(String),
    /// The condition may name the very value that is to be erased.
    Where {
        condition: Secret,
        dry_run: bool,
    },
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Scope {
    /// Whatever the flow's `load` says.
    Configured,
    Full,
    /// An empty period stands for the flow's own window.
    Window(PeriodSpec),
}

impl Task {
    pub fn is_dry(&self) -> bool {
        matches!(
            self,
            Self::Load { dry_run: true, .. }
                | Self::Sweep { dry_run: true, .. }
                | Self::Purge { what: Purged::Where { dry_run: true, .. }, .. }
        )
    }

    /// Even to compare, a `verify` may have to widen a column, so its transaction must not commit.
    pub fn commits(&self) -> bool {
        !self.is_dry() && !matches!(self, Self::Verify { repair: false, .. })
    }
}
