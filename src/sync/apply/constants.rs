//! Giving a flow's stored rows the constants that it has now. They are never staged or compared.

use crate::model::{Column, ColumnType, Constant, Error, Result, Task};
use crate::sync::plan::layout::clash;
use crate::sync::run::Run;
use crate::warehouse::{FlowState, FlowTable, Observations, is_reserved_column};

const OBSERVATION: &str = "constants";

pub fn stored(observations: &Observations) -> Vec<Constant> {
    observations.get(OBSERVATION).unwrap_or_default()
}

/// The table's other flows.
struct Others<'s>(Vec<&'s FlowState>);

impl Others<'_> {
    fn reader_of(&self, name: &str) -> Option<&str> {
        let reads = |state: &&&FlowState| state.columns.iter().any(|column| column.eq_ignore_ascii_case(name));
        self.0.iter().find(reads).map(|state| state.flow.as_str())
    }

    fn use_column(&self, table: &FlowTable<'_>, name: &str) -> Result<bool> {
        let mut constants = self.0.iter().flat_map(|state| stored(&state.observations));
        Ok(constants.any(|constant| constant.is_named(name))
            || self.reader_of(name).is_some()
            || table.others_have_values_in(name)?)
    }
}

/// Says whether stored rows changed.
pub fn settle(
    run: &Run<'_>,
    table: &mut FlowTable<'_>,
    states: &[FlowState],
    observations: &mut Observations,
) -> Result<bool> {
    let (flow, had) = (run.flow, stored(observations));
    // A column named rowid would hide the places of the rows.
    if let Some(Constant { name, .. }) =
        flow.constants.iter().find(|one| is_reserved_column(&one.name) || one.is_named("rowid"))
    {
        return Err(Error::failed(format!("the constant {name} has the name of a column that the warehouse keeps"))
            .hint("give the constant another name"));
    }
    let mut changed = Vec::new();
    if table.exists() {
        let others =
            Others(states.iter().filter(|state| state.table == flow.into && state.flow != flow.name).collect());
        for old in had.iter().filter(|old| !flow.constants.iter().any(|new| new.is_named(&old.name))) {
            match table.column(&old.name).cloned() {
                Some(Column { name, ty }) if others.use_column(table, &name)? => table.fill_column(&name, &ty, None)?,
                Some(Column { name, .. }) => table.drop_column(&name)?,
                None => {}
            }
            changed.push(format!("no {}", old.name));
        }
        for new in &flow.constants {
            if !had.contains(new) || table.column(&new.name).is_none() {
                set(run, table, &others, new, had.iter().any(|old| old.is_named(&new.name)))?;
                changed.push(format!("{} = {}", new.name, new.text));
            }
        }
    }
    if flow.constants.is_empty() {
        observations.remove(OBSERVATION);
    } else {
        observations.set(OBSERVATION, &flow.constants);
    }
    if !changed.is_empty() {
        // Not every task that commits gets as far as storing its state.
        table.refresh_view()?;
    }
    let as_stored = |constant: &Constant| {
        let ty = table.column(&constant.name).map_or(&constant.ty, |column| &column.ty).clone();
        Constant { ty, ..constant.clone() }
    };
    let constants = flow.constants.iter().map(as_stored).collect();
    table.sign_with(constants);
    let is_revised = !changed.is_empty() && !table.is_empty()?;
    if is_revised && !matches!(run.task, Task::Verify { repair: false, .. }) {
        run.say(format!("the stored rows took the new constants: {}", changed.join(", ")));
    }
    Ok(is_revised)
}

fn set(
    run: &Run<'_>,
    table: &mut FlowTable<'_>,
    others: &Others<'_>,
    constant: &Constant,
    was_constant: bool,
) -> Result<()> {
    let Constant { name, ty, text } = constant;
    let ty = match table.column(name).cloned() {
        None => table.add_column(Column { name: name.clone(), ty: ty.clone() }).map(|()| ty.clone())?,
        Some(_) if !was_constant && let Some(value) = table.value_other_than(constant)? => {
            return Err(clash(name).hint(format!(
                "stored rows have values in it, such as {value}; to drop those rows first: {}",
                run.purge_command(&run.flow.name, &run.flow.into)
            )));
        }
        Some(stored) if !others.use_column(table, name)? && !table.history_loses(&stored, ty)? => ty.clone(),
        Some(Column { ty: stored, .. }) if table.can_hold(&stored, constant)? => stored,
        Some(Column { ty: stored, .. }) => match others.reader_of(name) {
            Some(other) => {
                return Err(Error::failed(format!(
                    "the constant {name} is {text}, but {other} loads that column as {stored}"
                ))
                .hint("give the constant a value of that type, or another name"));
            }
            None => stored.widen(ty).unwrap_or(ColumnType::Text),
        },
    };
    table.fill_column(name, &ty, Some(text))
}
