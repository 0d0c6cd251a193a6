//! Giving a table and its staged rows the same columns and types.

use super::erasures;
use super::writer::TableWriter;
use crate::model::{Column, ColumnType, Error, Result};
use crate::source::Summary;
use crate::sync::plan::{Field, drift};
use crate::sync::run::Run;
use crate::sync::stage::{Staged, Stager};
use crate::warehouse::{FlowTable, Reshaped, StagingTarget, compare};

/// Adds those of `columns` that the table lacks, or makes an empty table of them.
pub fn require(writer: &mut TableWriter<'_>, columns: Vec<Column>) -> Result<()> {
    if !writer.table.exists() {
        let fields = columns.into_iter().map(Field::fixed).collect();
        let empty =
            Stager::new(writer.run, StagingTarget::NewTable(&writer.table), fields)?.finish(Summary::default())?;
        return writer.found(&empty.rows);
    }
    for column in columns {
        if writer.table.column(&column.name).is_none() {
            writer.table.add_column(column)?;
        }
    }
    Ok(())
}

/// DuckDB widens a column only before the transaction has changed rows of its table.
///
/// Erased rows go here. Staging kept only their keys and hashes, which feeds, sweeps and diff loads have seen by now.
pub fn fit(writer: &mut TableWriter<'_>, staged: &mut Staged<'_>) -> Result<()> {
    let retyped = |column: Column| Reshaped { parts: vec![column.name.clone()], column };
    let columns: Vec<_> = common_columns(writer, staged)?.into_iter().map(retyped).collect();
    std::iter::once(&mut staged.rows).chain(&mut staged.bad).try_for_each(|rows| rows.reshape(&columns))?;
    writer.run.erased.get().map_or(Ok(()), |erased| erased.drop_from(&staged.rows))
}

/// Gives the table the types that hold the staged values too, and gives those types.
fn common_columns(writer: &mut TableWriter<'_>, staged: &Staged<'_>) -> Result<Vec<Column>> {
    let mut columns = Vec::new();
    for (field, arriving) in &staged.fields {
        let (name, source_name) = (&field.name, field.source_name());
        let ty = match (writer.table.column(&field.name).cloned(), arriving) {
            (Some(stored), None) => stored.ty,
            (Some(stored), Some(ty)) if stored.ty != *ty && writer.unmasked.contains(&name.to_lowercase()) => {
                writer.table.retype_unmasked(&stored.name, ty)?;
                writer.run.warn(format!("{name} is {ty} again, so it is NULL in the rows that are not read again"));
                ty.clone()
            }
            (Some(stored), Some(ty)) => match drift::types_before_text(&stored.ty, field, ty) {
                Some(types) if stored.ty != *ty => first_that_holds(writer, staged, &stored, field, types)?,
                _ => reconcile(writer, &stored, field, ty)?,
            },
            (None, ty) => {
                if *ty == Some(ColumnType::Text) {
                    drift::note_on_text(field).into_iter().for_each(|note| writer.run.warn(note));
                }
                if ty.is_none() && staged.read > 0 && writer.run.flow.mask_of(source_name).is_some() {
                    writer.run.warn(format!("mask: no row has a value for {source_name}; check its spelling"));
                }
                let ty = ty.clone().unwrap_or(field.staged().ty);
                if writer.table.exists() {
                    writer.table.add_column(Column { name: field.name.clone(), ty: ty.clone() })?;
                }
                if name != source_name {
                    writer.run.warn(format!(
                        "the column {source_name:?} is stored as {name}, since its own name is not free"
                    ));
                }
                ty
            }
        };
        let is_exact = field.fixed_type().is_none() && arriving.as_ref().is_some_and(|ty| ty.digits().is_some());
        if ty == ColumnType::Double
            && is_exact
            && let Some(value) = staged.rows.value_lost_as(&field.staged(), &ty)?
        {
            return Err(Error::failed(format!("the column {name} is stored as {ty}, which cannot hold {value}"))
                .hint(format!("choose a type that holds it, such as types: {{ {name}: VARCHAR }}")));
        }
        columns.push(Column { name: name.clone(), ty });
    }
    Ok(columns)
}

/// Gives a stored column the first of `types` that loses no stored or staged value, or else makes it text.
fn first_that_holds(
    writer: &mut TableWriter<'_>,
    staged: &Staged<'_>,
    stored: &Column,
    field: &Field,
    types: Vec<ColumnType>,
) -> Result<ColumnType> {
    'types: for ty in types {
        for rows in std::iter::once(&staged.rows).chain(&staged.bad) {
            if rows.value_lost_as(&field.staged(), &ty)?.is_some() {
                continue 'types;
            }
        }
        if ty == stored.ty {
            return Ok(ty);
        }
        if writer.table.all_rows().value_lost_as(stored, &ty)?.is_none() {
            return writer.table.retype(&stored.name, &ty).map(|()| ty);
        }
    }
    drift::note_on_text(field).into_iter().for_each(|note| writer.run.warn(note));
    writer.table.retype_as_text(&stored.name, &field.wanted.shape)?;
    rekey(writer, &stored.name).map(|()| ColumnType::Text)
}

/// Widens a stored column where it must, and gives its type.
fn reconcile(
    writer: &mut TableWriter<'_>,
    stored: &Column,
    field: &Field,
    arriving: &ColumnType,
) -> Result<ColumnType> {
    if stored.ty == *arriving {
        return Ok(stored.ty.clone());
    }
    if let Some(format) = field.wanted.shape.format().filter(|_| stored.ty == ColumnType::Text || stored.ty.is_number())
    {
        if let Some(value) = writer.table.retype_by(&stored.name, format)? {
            return Err(with_history(writer, drift::misfit(stored, format, &value)));
        }
        return rekey(writer, &stored.name).map(|()| arriving.clone());
    }
    let common = drift::common_type(&stored.ty, field, arriving);
    // Text is also what a column gets that has met only NULLs, and that must not bind it.
    let is_free = (writer.follows_source && !writer.table.history_loses(stored, arriving)?)
        || ((common.is_none() || stored.ty == ColumnType::Text) && writer.table.all_rows().is_blank(&stored.name)?);
    let mismatch = || writer.run.flow.say_where_to_set("types", drift::mismatch(stored, arriving));
    let ty = if is_free { arriving.clone() } else { common.ok_or_else(mismatch)? };
    if ty != stored.ty {
        if !is_free && let Some(value) = writer.table.all_rows().value_lost_as(stored, &ty)? {
            return Err(with_history(writer, drift::lossy(stored, &ty, &value)));
        }
        writer.table.retype(&stored.name, &ty)?;
        if stored.ty.widen(&ty).as_ref() != Some(&ty) {
            rekey(writer, &stored.name)?;
        }
    }
    Ok(ty)
}

fn with_history(TableWriter { run, table, .. }: &TableWriter<'_>, error: Error) -> Error {
    if !table.has_history() {
        return error;
    }
    let purge = run.command("purge", &run.flow.name, " --older-than AGE");
    error.hint(format!("the value may be only in {}; to drop old versions: {purge}", run.flow.into.history()))
}

/// Follows a change of the column's type that may have made one key of two, in any flow's rows.
fn rekey(writer: &mut TableWriter<'_>, column: &str) -> Result<()> {
    let (flow, has_column) =
        (writer.run.flow, |key: &[String]| key.iter().any(|name| name.eq_ignore_ascii_case(column)));
    if writer.run.erased.get().is_some() && has_column(&writer.table.key) {
        return Err(erasures::changed_key(writer.run));
    }
    // The load settles the flow's own rows where it has a new key, or may drop rows.
    let is_left_to_load = writer.follows_source || (writer.key_changed() && !writer.key_retyped);
    for state in writer.states.iter().filter(|state| state.table == flow.into && has_column(&state.key)) {
        if state.flow != flow.name || !is_left_to_load {
            require_distinct_keys(writer.run, &state.open_table(writer.run.tx, 0)?, &state.flow)
                .map_err(|error| error.context(format!("the type of {column} changes")))?;
        }
    }
    writer.key_retyped |= !writer.key_changed() && has_column(&writer.table.key);
    Ok(())
}

pub fn require_distinct_keys(run: &Run<'_>, table: &FlowTable<'_>, flow: &str) -> Result<()> {
    let repeated = compare::repeated_keys(table)?.sample()?;
    if repeated.is_empty() {
        return Ok(());
    }
    Err(Error::failed("the new key does not tell the stored rows apart, soft-deleted ones included")
        .hint(format!("first keys: {}", repeated.join(", ")))
        .hint(format!("to start the flow afresh: {}", run.purge_command(flow, &run.flow.into))))
}
