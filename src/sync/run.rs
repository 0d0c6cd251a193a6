//! One try at a task: what it works on, and the outcome that it builds up.

use std::cell::{OnceCell, RefCell, RefMut};

use jiff::{Timestamp, ZonedDateTime};

use crate::config::{Flow, Settings};
use crate::model::words::shell_word;
use crate::model::{Cancel, Counts, Outcome, PeriodSpec, RunId, Scope, Status, TableName, Task};
use crate::source::{Reader, Sources};
use crate::warehouse::{Erased, Transaction, Warehouse};

const MOST_NAMES_IN_A_COMMAND: usize = 12;

/// What one run works with.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub settings: &'a Settings,
    pub warehouse: &'a Warehouse,
    pub sources: &'a Sources,
    pub run: RunId,
    pub cancel: &'a Cancel,
    pub progress: &'a dyn Fn(Progress),
    /// Set while the run is tried together with others.
    pub group: Option<&'a Group>,
}

/// What the flows of one try at a group share, beside the transaction.
pub struct Group {
    pub flows: Vec<String>,
    /// Each flow borrows it in turn. Without it, each connects for itself.
    pub reader: Option<RefCell<Box<dyn Reader>>>,
}

/// A run that is asked for, alone or in a group.
pub struct Member<'a> {
    pub context: Context<'a>,
    pub flow: &'a str,
    pub task: &'a Task,
}

#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub struct Progress {
    /// Such as `reading` or `publishing`.
    pub phase: String,
    pub rows: u64,
    /// A guess at the rows to read, from what the table holds.
    pub expected: Option<u64>,
}

/// What a try is lent.
#[derive(Clone, Copy)]
pub struct Attempt<'a> {
    pub context: &'a Context<'a>,
    pub task: &'a Task,
    pub tx: &'a Transaction,
    pub outcome: &'a RefCell<Outcome>,
}

/// A try on a configured flow.
pub struct Run<'a> {
    pub context: &'a Context<'a>,
    pub flow: &'a Flow,
    pub tx: &'a Transaction,
    /// When the try began, in the config's zone.
    pub began: ZonedDateTime,
    pub task: &'a Task,
    /// Set as the table is opened, if the flow has erased keys.
    pub erased: OnceCell<Erased>,
    outcome: &'a RefCell<Outcome>,
}

impl<'a> Run<'a> {
    pub fn new(Attempt { context, task, tx, outcome }: Attempt<'a>, flow: &'a Flow) -> Self {
        let began = Timestamp::now().to_zoned_datetime(context.settings.timezone.clone());
        Self { context, flow, tx, began, task, erased: OnceCell::new(), outcome }
    }

    pub fn is_forced(&self) -> bool {
        matches!(*self.task, Task::Load { force, .. } | Task::Sweep { force, .. } | Task::Verify { force, .. } if force)
    }

    pub fn outcome(&self) -> RefMut<'_, Outcome> {
        self.outcome.borrow_mut()
    }

    pub fn add(&self, more: Counts) {
        let counts = &mut self.outcome().counts;
        counts.read += more.read;
        counts.inserted += more.inserted;
        counts.updated += more.updated;
        counts.deleted += more.deleted;
        counts.restored += more.restored;
    }

    /// Adds a line to the run's message.
    pub fn say(&self, line: impl Into<String>) {
        let message = &mut self.outcome().message;
        *message = Some(message.take().map_or(String::new(), |earlier| earlier + "\n  ") + &line.into());
    }

    pub fn warn(&self, warning: impl Into<String>) {
        let (warnings, warning) = (&mut self.outcome().warnings, warning.into());
        if !warnings.contains(&warning) {
            warnings.push(warning);
        }
    }

    /// Warns of a reason not to trust the table, and makes the run partial.
    pub fn doubt(&self, reason: impl Into<String>) {
        self.warn(reason);
        let mut outcome = self.outcome();
        (outcome.status, outcome.doubted) = (Status::Partial, true);
    }

    pub fn progress(&self, phase: &str, rows: u64, expected: Option<u64>) {
        (self.context.progress)(Progress { phase: phase.to_owned(), rows, expected });
    }

    /// A command line that a message can suggest, such as `mirrorpond purge orders --all`.
    pub fn command(&self, verb: &str, flow: &str, flags: &str) -> String {
        let path = &self.context.settings.path;
        let mut line = format!("mirrorpond {verb} {}{flags}", shell_word(flow));
        // Without the flag it could reach a flow of that name in another project.
        if !std::path::absolute("mirrorpond.yaml").is_ok_and(|default| default == *path) {
            line += &format!(" --config {}", shell_word(&path.to_string_lossy()));
        }
        line
    }

    /// The command that drops the rows of `flow` from `table`, and from no other that it loads.
    pub fn purge_command(&self, flow: &str, table: &TableName) -> String {
        self.command("purge", flow, &format!(" --all --table {}", shell_word(&table.to_string())))
    }

    /// The command that repeats this run with `more` flags. For a `verify` it is the repair.
    pub fn repeated_command(&self, more: &str) -> String {
        let period = |spec: &PeriodSpec| {
            let period = spec.resolve(self.began.date()).ok();
            let flag = |name: &str, day: Option<_>| day.map(|day| format!(" --{name} {day}")).unwrap_or_default();
            period.map(|period| flag("from", period.from) + &flag("to", period.to)).unwrap_or_default()
        };
        let (verb, flags) = match self.task {
            Task::Load { scope: Scope::Full, .. } => ("run", " --full".to_owned()),
            Task::Load { scope: Scope::Window(spec), .. } => {
                ("run", period(if spec.is_empty() { &self.flow.window } else { spec }))
            }
            Task::Verify { period: spec, .. } => ("verify", period(spec) + " --repair"),
            Task::Sweep { .. } => ("sweep", String::new()),
            _ => ("run", String::new()),
        };
        match self.context.group.filter(|group| verb == "run" && group.flows.len() <= MOST_NAMES_IN_A_COMMAND) {
            Some(Group { flows, .. }) => {
                let others: String = flows[1..].iter().map(|flow| format!(" {}", shell_word(flow))).collect();
                self.command("run --together", &flows[0], &(others + &flags + more))
            }
            None => self.command(verb, &self.flow.name, &(flags + more)),
        }
    }
}
