//! `purge --column`: removing a column that no flow reads any more.

use crate::config::{Flow, Selection, Settings};
use crate::model::{Error, Result, find_name};
use crate::sync::apply::constants;
use crate::sync::apply::copies::{copies_warning, forget_events};
use crate::sync::plan::layout::stored_name;
use crate::sync::run::Attempt;
use crate::warehouse::{FlowState, Spool, rejects, remnants, row_hashes};

/// Removes the column from each table of `own` that has it, and so from the rows of every flow in that table.
pub fn remove(attempt: Attempt<'_>, own: &[&FlowState], states: &[FlowState], name: &str) -> Result<()> {
    let Attempt { context, tx, outcome, .. } = attempt;
    let (settings, mut lacking) = (context.settings, Vec::new());
    for state in own {
        let mut table = state.open_table(tx, context.run)?;
        let names: Vec<String> = table.columns.iter().map(|column| column.name.clone()).collect();
        let column = match find_name("column", name, &names) {
            Ok(place) => &names[place],
            Err(error) => {
                lacking.push(Error::usage(error.message.clone()).context(&state.table).hint(error.hints.join("; ")));
                continue;
            }
        };
        let sharers = || states.iter().filter(|other| other.table == state.table);
        sharers().try_for_each(|sharer| refuse_if_needed(settings, sharer, column, names.len()))?;
        table.drop_column(column)?;
        table.refresh_view()?;
        for mut sharer in sharers().cloned() {
            remnants::note(&settings.data_dir, &sharer.flow)?;
            Spool::discard(&settings.data_dir, &sharer.flow)?;
            let (rows, read) = (sharer.open_table(tx, context.run)?, sharer.columns.len());
            rejects::rewrite_column(&rows, column, |_| "NULL::VARCHAR".to_owned())?;
            sharer.columns.retain(|other| !other.eq_ignore_ascii_case(column));
            if sharer.columns.len() < read {
                // These were made with the column.
                row_hashes::clear(&rows)?;
                forget_events(&rows, &mut sharer.observations)?;
            }
            FlowState { revision: context.run, last_run: context.run, ..sharer }.save(tx)?;
        }
        let mut outcome = outcome.borrow_mut();
        outcome.message = Some(format!("the column {column} was removed"));
        outcome.warnings.extend(copies_warning(settings, &state.table));
    }
    if lacking.len() < own.len() {
        return Ok(());
    }
    Err(lacking.pop().unwrap_or_else(|| Error::usage("the flow has not been loaded, so it has no column to remove")))
}

fn refuse_if_needed(settings: &Settings, state: &FlowState, column: &str, columns: usize) -> Result<()> {
    let (name, has) = (&state.flow, |names: &[String]| names.iter().any(|name| name.eq_ignore_ascii_case(column)));
    let flow = settings.flows.get(settings.present_name(name)).filter(|flow| flow.into == state.table);
    let (cause, fix) = if has(&state.key) {
        (format!("it is in the key of {name}"), "load the flow with another key first")
    } else if constants::stored(&state.observations).iter().any(|constant| constant.is_named(column)) {
        (format!("it is a constant of {name}"), "remove it from `constants`, and the next load drops it")
    } else if has(&state.columns) && flow.is_some_and(|flow| selects(flow, column)) {
        (
            format!("{name} still reads it"),
            "add it to the flow's `exclude`; if the source has dropped it, load the flow first",
        )
    } else if columns == 1 {
        ("it is the table's only column".to_owned(), "purge the flow with --all")
    } else {
        return Ok(());
    };
    Err(Error::usage(format!("the column {column} cannot be removed: {cause}")).hint(fix))
}

fn selects(flow: &Flow, column: &str) -> bool {
    let lists = |names: &[String]| names.iter().any(|name| stored_name(name).to_lowercase() == column.to_lowercase());
    match &flow.selection {
        Selection::Only(names) => lists(names),
        Selection::AllBut(names) => !lists(names),
    }
}
