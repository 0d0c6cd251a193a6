//! What a command or the API asks for.

use serde::{Deserialize, Serialize};

use crate::model::{PeriodSpec, Purged, RunId, Scope, Secret, Task};

/// The body of `POST /api/v1/jobs`. No flow names stands for all the flows that the command suits.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "command", rename_all = "snake_case", deny_unknown_fields)]
pub enum Job {
    Run {
        #[serde(default)]
        flows: Vec<String>,
        #[serde(default)]
        full: bool,
        /// An empty period stands for each flow's own window.
        period: Option<PeriodSpec>,
        #[serde(default)]
        force: bool,
        #[serde(default)]
        dry_run: bool,
        /// The flows of each source are read in one snapshot, and commit in one transaction.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        together: bool,
    },
    Sweep {
        #[serde(default)]
        flows: Vec<String>,
        #[serde(default)]
        force: bool,
        #[serde(default)]
        dry_run: bool,
    },
    Verify {
        #[serde(default)]
        flows: Vec<String>,
        period: Option<PeriodSpec>,
        #[serde(default)]
        repair: bool,
        #[serde(default)]
        force: bool,
    },
    Undo {
        run: RunId,
    },
    Purge {
        #[serde(default)]
        flows: Vec<String>,
        older_than: Option<String>,
        #[serde(default)]
        all: bool,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        table: Option<String>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        column: Option<String>,
        #[serde(default, skip_serializing_if = "Option::is_none", rename = "where")]
        condition: Option<Secret>,
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        dry_run: bool,
    },
    Publish {
        /// None stands for all.
        #[serde(default)]
        lakes: Vec<String>,
        #[serde(default)]
        force: bool,
        #[serde(default)]
        rebuild: bool,
    },
    Schedule {
        name: String,
        #[serde(default)]
        force: bool,
        #[serde(default)]
        dry_run: bool,
    },
}

impl Job {
    /// The job that does just `task` to `flow`, as it is logged.
    pub fn of(flow: &str, task: &Task) -> Self {
        let flows = vec![flow.to_owned()];
        match task.clone() {
            Task::Load { scope, force, dry_run } => {
                let full = scope == Scope::Full;
                let period = if let Scope::Window(period) = scope { Some(period) } else { None };
                Self::Run { flows, full, period, force, dry_run, together: false }
            }
            Task::Sweep { force, dry_run } => Self::Sweep { flows, force, dry_run },
            Task::Verify { period, repair, force } => {
                Self::Verify { flows, period: (!period.is_empty()).then_some(period), repair, force }
            }
            Task::Undo { run } => Self::Undo { run },
            Task::Purge { what, table } => Self::Purge {
                flows,
                older_than: if let Purged::OlderThan(age) = what { Some(format!("{}s", age.as_secs())) } else { None },
                all: what == Purged::All,
                table: table.map(|table| table.to_string()),
                condition: matches!(what, Purged::Where { .. }).then(Secret::hidden),
                column: if let Purged::Column(name) = what { Some(name) } else { None },
                dry_run: task.is_dry(),
            },
        }
    }

    /// As others may see it.
    pub fn listed(&self) -> Self {
        let mut job = self.clone();
        if let Self::Purge { condition: Some(condition), .. } = &mut job {
            *condition = Secret::hidden();
        }
        job
    }

    /// The job that repeats a group. Only loads have one.
    pub fn for_group(mut self, group: &[impl ToString]) -> Self {
        if let Self::Run { flows, together, .. } = &mut self
            && group.len() > 1
        {
            (*flows, *together) = (group.iter().map(ToString::to_string).collect(), true);
        }
        self
    }

    /// The flows that it runs as one, if any.
    pub fn group(&self) -> &[String] {
        if let Self::Run { flows, together: true, .. } = self { flows } else { &[] }
    }

    pub fn is_dry_run(&self) -> bool {
        matches!(
            self,
            Self::Run { dry_run: true, .. }
                | Self::Sweep { dry_run: true, .. }
                | Self::Schedule { dry_run: true, .. }
                | Self::Purge { dry_run: true, .. }
        )
    }
}
