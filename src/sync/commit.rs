//! The owner of the transaction: it lends one to each try at a task, and commits it if the try succeeds.

use std::cell::{Cell, RefCell};
use std::time::Duration;

use super::apply::masks;
use super::plan::load::mode_of;
use super::run::{Attempt, Context, Member, Run};
use super::{group, tasks};
use crate::config::Flow;
use crate::model::{ErrorKind, Mode, Outcome, Result, Scope, Task};
use crate::warehouse::{FlowState, Transaction};

/// The waits before each further try after a transient fault.
const RETRY_DELAYS: [Duration; 3] = [Duration::from_millis(500), Duration::from_secs(2), Duration::from_secs(5)];
/// A write of this many rows is followed by a checkpoint.
const BULK: u64 = 10_000;

/// Runs one flow, or the flows of a group, to the end, trying again after transient faults. All commit or none.
///
/// The caller must hold the flows' tables against other runs, and must number the runs after taking
/// them. A purge needs every table, and may name a flow that is no longer configured.
pub fn execute(members: &[Member<'_>]) -> Vec<Outcome> {
    let Some(Member { context, flow, task }) = members.first() else { return Vec::new() };
    let redact = |text: &mut String| *text = context.settings.redactor.redact(text);
    let blank = |member: &Member<'_>| RefCell::new(Outcome::new(mode_of(context.settings, member.flow, member.task)));
    let mut delays = RETRY_DELAYS.iter();
    let mut faults = Vec::new();
    loop {
        let (mut outcomes, at) = (Vec::new(), Cell::new(None));
        let result = context.warehouse.ahead_of_clients(context.cancel, || {
            outcomes = members.iter().map(blank).collect();
            at.set(None);
            in_transaction(context, task, &outcomes, |tx| match &outcomes[..] {
                [outcome] => tasks::perform(Attempt { context, task, tx, outcome }, flow),
                _ => group::perform(members, tx, &outcomes, &at),
            })
        });
        let mut outcomes: Vec<Outcome> = outcomes.into_iter().map(RefCell::into_inner).collect();
        if let Err(mut error) = result {
            if let (ErrorKind::Transient, Some(delay)) = (error.kind, delays.next()) {
                redact(&mut error.message);
                let flow = at.get().map_or(*flow, |place| members[place].flow);
                tracing::warn!("{flow}: trying again in {delay:?}: {}", error.message);
                faults.push(format!("tried again after a transient fault: {}", error.message));
                match context.cancel.sleep(*delay) {
                    Ok(()) => continue,
                    Err(cancelled) => error = cancelled,
                }
            }
            for (place, outcome) in outcomes.iter_mut().enumerate() {
                match at.get().filter(|at| *at != place && error.kind != ErrorKind::Cancelled) {
                    Some(at) => outcome.stop(&group::shared_error(&error, members[at].flow, place < at)),
                    None => outcome.stop(&error),
                }
            }
        } else {
            faults.dedup();
            outcomes.iter_mut().for_each(|outcome| outcome.warnings.extend(faults.clone()));
        }
        outcomes
            .iter_mut()
            .flat_map(|outcome| outcome.message.iter_mut().chain(&mut outcome.warnings))
            .for_each(redact);
        return outcomes;
    }
}

/// Commits the flow's new masks ahead of its run, so that they hold even if the source is down. The caller holds
/// every table.
pub fn mask_stored_rows(context: &Context<'_>, flow: &Flow) -> Result<()> {
    let task = &Task::Load { scope: Scope::Configured, force: false, dry_run: false };
    let outcome = &RefCell::new(Outcome::new(Mode::Full));
    let convert = |tx: &Transaction| {
        masks::convert(&Run::new(Attempt { context, task, tx, outcome }, flow), FlowState::all(tx)?).map(drop)
    };
    context.warehouse.ahead_of_clients(context.cancel, || in_transaction(context, task, &[], convert))
}

/// `outcomes` are those that `work` builds up.
pub fn in_transaction<T>(
    context: &Context<'_>,
    task: &Task,
    outcomes: &[RefCell<Outcome>],
    work: impl FnOnce(&Transaction) -> Result<T>,
) -> Result<T> {
    let tx = Transaction::open(context.warehouse, context.cancel, !task.commits())?;
    let done = work(&tx)?;
    let changed: u64 = outcomes.iter().map(|outcome| outcome.borrow().counts.changed()).sum();
    let is_bulk = changed.max(tx.replaced()) >= BULK;
    tx.commit(is_bulk && !matches!(task, Task::Purge { .. }))?;
    Ok(done)
}
