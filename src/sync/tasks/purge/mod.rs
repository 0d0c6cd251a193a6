//! Removing rows or a column for good. The flow need not be configured.

mod column;
mod rows;

use std::time::Duration;

use crate::model::{Error, Purged, Result, TableName};
use crate::sync::apply::masks;
use crate::sync::run::{Attempt, Run};
use crate::warehouse::{self, Erased, FlowState, Spool, compare, flow_state};

pub fn purge(attempt: Attempt<'_>, flow: &str, what: &Purged, only: Option<&TableName>) -> Result<()> {
    let (Attempt { context, task, tx, .. }, mut states) = (attempt, FlowState::all(attempt.tx)?);
    if let (Purged::Where { .. }, Some(flow)) = (what, context.settings.flows.get(flow)) {
        // The condition sees masked values.
        states = masks::convert(&Run::new(attempt, flow), states)?;
    }
    // Until a renamed flow has adopted its rows, they bear its earlier name.
    let has_state = states.iter().any(|state| state.flow == flow);
    let is_own =
        |state: &&FlowState| state.flow == flow || (!has_state && context.settings.present_name(&state.flow) == flow);
    let own: Vec<&FlowState> = states.iter().filter(is_own).collect();
    // A spool may hold any of the rows that are to go.
    let mut had_spool = false;
    for name in own.iter().map(|state| state.flow.as_str()).chain([flow]).filter(|_| !task.is_dry()) {
        had_spool |= Spool::discard(&context.settings.data_dir, name)?;
    }
    if own.is_empty() && !had_spool && !context.settings.flows.contains_key(flow) {
        return Err(Error::usage(format!("neither the config nor the warehouse has a flow named {flow}"))
            .hint("mirrorpond status lists them"));
    }
    let chosen: Vec<&FlowState> =
        own.iter().copied().filter(|state| only.is_none_or(|only| state.table == *only)).collect();
    match what {
        Purged::OlderThan(age) => chosen.iter().try_for_each(|state| remove_old(attempt, state, *age)),
        Purged::All => {
            if chosen.len() == own.len() {
                own.iter()
                    .map(|state| state.flow.as_str())
                    .chain([flow])
                    .try_for_each(|name| Erased::lift_all(tx, name))?;
            }
            let is_shared =
                |state: &FlowState| states.iter().any(|other| other.table == state.table && !is_own(&other));
            chosen.iter().try_for_each(|state| remove_all(attempt, state, state.is_last(&states), is_shared(state)))
        }
        Purged::Column(name) => column::remove(attempt, &chosen, &states, name),
        Purged::Where { condition, .. } => match own.iter().max_by_key(|state| state.loaded_at) {
            Some(last) => chosen.iter().try_for_each(|state| rows::erase(attempt, state, last, condition)),
            None => Err(Error::usage(format!("{flow} has not been loaded, so it has no rows to erase"))),
        },
    }
}

fn remove_old(Attempt { context, tx, outcome, .. }: Attempt<'_>, state: &FlowState, age: Duration) -> Result<()> {
    let table = state.open_table(tx, context.run)?;
    if !table.exists() {
        return Ok(());
    }
    let changes = compare::purge(&table, age)?;
    if table.has_history() {
        outcome.borrow_mut().message = Some("its history keeps no version that ended before then".to_owned());
    }
    outcome.borrow_mut().counts.deleted += changes.counts.deleted;
    warehouse::apply(&table, &changes)
}

fn remove_all(attempt: Attempt<'_>, state: &FlowState, is_last: bool, is_shared: bool) -> Result<()> {
    let Attempt { context, tx, outcome, .. } = attempt;
    let table = state.open_table(tx, context.run)?;
    state.forget(tx)?;
    if is_last {
        flow_state::forget_bookkeeping(tx, &state.flow)?;
    }
    let changes = compare::purge_all(&table, is_shared)?;
    outcome.borrow_mut().counts.deleted += changes.counts.deleted;
    warehouse::apply(&table, &changes)
}
