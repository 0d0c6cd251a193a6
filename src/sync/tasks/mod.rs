//! What each command does to a flow. A task borrows the transaction, and never commits.

mod changes;
mod gone_files;
mod load;
mod purge;
mod source_table;
mod sweep;
mod sweep_summaries;
mod undo;
mod verify;

use super::apply::twins;
use super::run::{Attempt, Run};
use crate::config::{Flow, Load};
use crate::model::{Error, ErrorKind, Result, Task};

pub fn perform(attempt: Attempt<'_>, name: &str) -> Result<()> {
    let run = attempt.context.settings.flows.get(name).map(|flow| Run::new(attempt, flow));
    match (attempt.task, &run) {
        (Task::Purge { what, table }, _) => purge::purge(attempt, name, what, table.as_ref()),
        (_, None) => Err(Error::usage(format!("the config has no flow named {name}"))),
        (_, Some(Run { flow: Flow { fault: Some(fault), .. }, .. })) => {
            Err(Error { kind: ErrorKind::Failed, ..fault.clone() })
        }
        (Task::Load { scope, .. }, Some(run)) => twins::refuse_copy(run).and_then(|()| match &run.flow.load {
            Load::Changes(changes) => changes::load(run, changes, scope),
            _ => load::load(run, scope),
        }),
        (Task::Sweep { .. }, Some(run)) => sweep::sweep(run),
        (Task::Verify { period, repair, .. }, Some(run)) => verify::verify(run, period, *repair),
        (Task::Undo { run: undone }, Some(run)) => undo::undo(run, *undone),
    }
}
