//! A validated schedule.

use std::path::PathBuf;
use std::time::Duration;

use indexmap::IndexSet;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Lake, Origin, Relation, Settings};
use crate::model::Task;

#[derive(Clone, Debug, PartialEq)]
pub struct Schedule {
    pub name: String,
    pub timer: Option<Timer>,
    pub probe: Option<Probe>,
    pub steps: Vec<Step>,
    /// The schedule in the config's own shape, which [`super::Settings::resolve_schedule`] reads
    /// back. The state store keeps it and the API carries it.
    pub written: serde_json::Value,
}

impl Schedule {
    /// Has a probe of files watch those that the steps read.
    pub(super) fn find_files(&mut self, settings: &Settings) {
        let Some(Probe { source: probed, rule: ProbeRule::Files { patterns }, .. }) = &mut self.probe else { return };
        let flows = self.steps.iter().flat_map(|step| &step.flows).filter_map(|name| settings.flows.get(name));
        let read = flows.filter_map(|flow| match &flow.origin {
            Origin::Source { source, relation: Relation::Files(set) } if source == probed => Some(set.pattern.clone()),
            _ => None,
        });
        *patterns = read.collect::<IndexSet<_>>().into_iter().collect();
        if patterns.is_empty() {
            patterns.push("**/*".to_owned());
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Timer {
    Cron(Box<croner::Cron>),
    Every(Duration),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Probe {
    pub source: String,
    pub rule: ProbeRule,
    pub every: Duration,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ProbeRule {
    CountMax {
        table: String,
        column: String,
    },
    Count {
        table: String,
    },
    Max {
        table: String,
        column: String,
    },
    PgCounters {
        tables: Vec<String>,
    },
    ChangeTracking,
    Query(String),
    /// Those of the schedule's flows from the probe's folder, or else one for all that it holds.
    Files {
        patterns: Vec<String>,
    },
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Step {
    pub action: Action,
    pub continue_on_error: bool,
    /// The flows that it runs, in dependency order.
    pub flows: IndexSet<String>,
}

impl Step {
    /// Those of its runs.
    pub fn logged_names(&self) -> impl Iterator<Item = String> {
        self.flows.iter().cloned().chain(self.action.lakes().iter().map(|name| Lake::log_name_of(name)))
    }

    pub(super) fn find_flows(&mut self, settings: &Settings) {
        let Some(task) = self.action.task() else { return };
        if let Action::Purge { .. } = self.action {
            self.flows =
                settings.flows.values().filter(|flow| flow.suits(task)).map(|flow| flow.name.clone()).collect();
            return;
        }
        let named = self.action.names().iter().filter_map(|name| settings.flows_for(name, task).ok());
        self.flows = named.flatten().map(|flow| flow.name.clone()).collect();
        self.flows.sort_by_cached_key(|name| settings.flows.get_index_of(name));
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Action {
    /// `flow` is as written, and may stand for several.
    Flow {
        flow: String,
        task: Task,
    },
    /// The flows of each source are read in one snapshot, and commit in one transaction.
    Together {
        names: Vec<String>,
        task: Task,
    },
    Export {
        dir: PathBuf,
        format: ExportFormat,
    },
    Check {
        checks: Vec<String>,
    },
    Publish {
        lakes: Vec<String>,
    },
    Backup {
        dir: PathBuf,
        keep: Option<u32>,
    },
    /// Of every flow that has a key. `age` is as written.
    Purge {
        age: String,
        task: Task,
    },
}

impl Action {
    /// The names of the flows that it runs, as written.
    pub fn names(&self) -> &[String] {
        match self {
            Self::Flow { flow, .. } => std::slice::from_ref(flow),
            Self::Together { names, .. } => names,
            _ => &[],
        }
    }

    pub fn lakes(&self) -> &[String] {
        if let Self::Publish { lakes } = self { lakes } else { &[] }
    }

    pub fn task(&self) -> Option<&Task> {
        if let Self::Flow { task, .. } | Self::Together { task, .. } | Self::Purge { task, .. } = self {
            Some(task)
        } else {
            None
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum ExportFormat {
    #[value(help = "A file for each table")]
    Parquet,
    #[value(help = "One file, warehouse.duckdb")]
    Duckdb,
}
