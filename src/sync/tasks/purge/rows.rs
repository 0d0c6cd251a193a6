//! `purge --where`: erasing rows, and keeping their keys from coming back.

use crate::model::words::count;
use crate::model::{Error, Result, Secret};
use crate::sync::apply::copies::{copies_warning, forget_events};
use crate::sync::run::Attempt;
use crate::warehouse::{self, Erased, FlowState, compare, remnants};

/// `state` is that of one of the flow's tables, and `last` that of the one which it loaded last.
pub fn erase(attempt: Attempt<'_>, state: &FlowState, last: &FlowState, condition: &Secret) -> Result<()> {
    let Attempt { context, task, tx, outcome } = attempt;
    let (table, is_last) = (state.open_table(tx, context.run)?, state == last);
    if last.key.is_empty() {
        return Err(Error::usage(format!(
            "{} has no key, so erased rows could not be kept from coming back",
            last.flow
        ))
        .hint("give it a `key` and load it; or keep the rows out with `where`, and purge it with --all"));
    } else if !table.exists() {
        return Ok(());
    } else if state.key != last.key {
        return Err(Error::usage(format!("{} has rows under another key in {}", state.flow, state.table))
            .hint("drop those with --all and --table, or erase only in the table that it loads now, with --table"));
    }
    let erasure = compare::erasure(&table, condition, is_last)?;
    let (mut outcome, spared) = (outcome.borrow_mut(), erasure.spared(&table)?);
    if let rows @ 1.. = spared.count()? {
        outcome.warnings.push(format!(
            "the condition fits only earlier versions of {}, which stayed; erase by key if need be: {}",
            count(rows, "row"),
            spared.sample()?.join(", ")
        ));
    }
    if erasure.is_empty()? {
        let flow = context.settings.flows.get(context.settings.present_name(&state.flow));
        let masked = flow.map(|flow| flow.masked_in(condition.expose())).unwrap_or_default();
        if !masked.is_empty() {
            outcome.warnings.push(format!(
                "no row of {} meets the condition, which sees only the masked values of {}; use those, or the key",
                state.table,
                masked.join(", ")
            ));
        }
        return Ok(());
    }
    let (changes, rejects) = (erasure.changes(&table)?, erasure.forget_rejects(&table)?);
    outcome.counts.deleted += changes.counts.deleted;
    outcome.warnings.extend(copies_warning(context.settings, &state.table));
    if task.is_dry() {
        let keys = erasure.keys.sample()?.join(", ");
        outcome.message = Some(format!("first keys to erase: {keys}\n  dry run: nothing was changed"));
        return Ok(());
    } else if rejects > 0 {
        outcome.message = Some(format!("{} went too", count(rejects, "reject")));
    }
    remnants::note(&context.settings.data_dir, &state.flow)?;
    warehouse::apply(&table, &changes)?;
    let mut state = FlowState { revision: context.run, last_run: context.run, ..state.clone() };
    Erased::new(&state.flow, table.key_columns()).note_in(&mut state.observations);
    forget_events(&table, &mut state.observations)?;
    state.save(tx)
}
