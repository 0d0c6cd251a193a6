//! The first rows of a flow, read without a warehouse.

use arrow::array::{Array, ArrayRef, AsArray};
use arrow::compute::cast;
use arrow::datatypes::{DataType, Int64Type};
use arrow::util::display::array_value_to_string;
use serde::Serialize;

use crate::config::{Flow, Mask, Origin, Settings};
use crate::model::template::BUILT_IN;
use crate::model::words::excerpt;
use crate::model::{Cancel, ColumnType, Error, ErrorKind, Result, Value};
use crate::source::{Filter, Problem, Read, Sources};
use crate::sync::plan::{Field, Layout, range, wanted};
use crate::sync::stage::without_values;

const MOST_CHARACTERS: usize = 1_000;

#[derive(Default, Serialize)]
pub struct Preview {
    pub columns: Vec<String>,
    pub rows: Vec<Vec<Option<String>>>,
    /// Why cells are null that are not so at the source.
    pub problems: Vec<String>,
}

pub fn preview(settings: &Settings, flow: &Flow, limit: usize, cancel: &Cancel) -> Result<Preview> {
    let Origin::Source { source, relation } = &flow.origin else {
        return Err(Error::usage("the flow has no table to show").hint("give it a `source` and a `table`"));
    };
    let mut reader = Sources::default().open(&settings.sources[source], cancel)?;
    let untyped = BUILT_IN.iter().map(|name| ((*name).to_owned(), Value::Null)).collect();
    let layout = Layout::new(flow, reader.describe(relation, &untyped)?)?;
    let type_of =
        |field: &Option<Field>, unknown| field.as_ref().and_then(Field::fixed_type).cloned().unwrap_or(unknown);
    let (cursor, window) =
        (type_of(&layout.cursor, ColumnType::TimestampTz), type_of(&layout.window, ColumnType::Date));
    let read = Read {
        relation,
        variables: &range::variables(None, &cursor, &(None, None), &window),
        columns: &wanted(&layout.fields),
        filter: &Filter::All,
        key: &wanted(&layout.key),
        discover_except: layout.discover_except.as_deref(),
    };
    let mut preview =
        Preview { columns: layout.fields.iter().map(|field| field.name.clone()).collect(), ..Preview::default() };
    let ended = reader.read(&read, &mut |batch| {
        let batch = without_values(flow, &batch.slice(0, batch.num_rows().min(limit - preview.rows.len())), &[])?;
        let discovered = batch.schema_ref().fields().iter().skip(1 + preview.columns.len());
        preview.columns.extend(discovered.map(|field| field.name().clone()));
        let problems =
            batch.column(0).as_string::<i32>().iter().flatten().filter_map(|text| serde_json::from_str(text).ok());
        preview.problems.extend(
            problems.map(|Problem { column, value, reason, .. }| format!("the value {value} of {column} {reason}")),
        );
        let names = layout
            .fields
            .iter()
            .map(Field::source_name)
            .chain(preview.columns[layout.fields.len()..].iter().map(String::as_str));
        let masked: Vec<bool> = names.map(|name| flow.mask_of(name).is_some()).collect();
        for row in 0..batch.num_rows() {
            let cell = |(column, is_masked): (&ArrayRef, &bool)| match is_masked {
                true => Ok(column.is_valid(row).then(|| Mask::HIDDEN.to_owned())),
                false => text(column, row),
            };
            preview.rows.push(batch.columns()[1..].iter().zip(&masked).map(cell).collect::<Result<_>>()?);
        }
        if preview.rows.len() < limit { Ok(()) } else { Err(Error::cancelled()) }
    });
    cancel.check()?;
    preview.rows.iter_mut().for_each(|row| row.resize(preview.columns.len(), None));
    match ended {
        Err(error) if error.kind != ErrorKind::Cancelled => Err(layout.hiding_values(flow, error)),
        _ => Ok(preview),
    }
}

fn text(column: &ArrayRef, row: usize) -> Result<Option<String>> {
    if column.is_null(row) {
        return Ok(None);
    }
    let cell = column.slice(row, 1);
    if let Some(infinity) = infinity(&cell) {
        return Ok(Some(infinity.to_owned()));
    }
    let text = match cell.data_type() {
        // Arrow knows no zone by name.
        DataType::Timestamp(unit, Some(_)) => cast(&cell, &DataType::Timestamp(*unit, Some("+00:00".into()))),
        _ => Ok(cell),
    };
    let text =
        text.and_then(|cell| array_value_to_string(&cell, 0)).map_err(|error| Error::failed(error.to_string()))?;
    Ok(Some(excerpt(&text, MOST_CHARACTERS)))
}

/// DuckDB's endless dates and timestamps are the largest numbers, which Arrow cannot spell.
fn infinity(cell: &ArrayRef) -> Option<&'static str> {
    let largest = match cell.data_type() {
        DataType::Date32 => i32::MAX.into(),
        DataType::Timestamp(..) => i64::MAX,
        _ => return None,
    };
    let number = cast(cell, &DataType::Int64).ok()?.as_primitive::<Int64Type>().value(0);
    [(largest, "infinity"), (-largest, "-infinity")].into_iter().find(|(end, _)| *end == number).map(|(_, word)| word)
}
