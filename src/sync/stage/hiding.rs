//! What a flow's masks and erasures mean for its fields, and for the problems of its bad rows.

use std::sync::Arc;

use arrow::array::{AsArray, StringArray};
use arrow::record_batch::RecordBatch;

use crate::config::{Flow, Mask};
use crate::model::{ColumnType, Error, Result, TypeSpec};
use crate::source::Problem;
use crate::sync::plan::layout::{Field, stored_name};
use crate::sync::run::Run;
use crate::warehouse::{Masker, Screen, Treatment, is_reserved_column};

/// `None` for a flow with nothing to hide.
pub fn screen(run: &Run<'_>) -> Result<Option<Screen>> {
    let erased = run.erased.get();
    if run.flow.masks.is_empty() && erased.is_none() {
        return Ok(None);
    }
    Ok(Some(Screen::new(Masker::new(run.context.settings.mask_key.as_ref())?, erased.cloned())))
}

pub fn treatment(flow: &Flow, field: &Field) -> Treatment {
    // A feed stages a column under names of its own, beside columns that the source never had.
    let (source_name, is_internal) = (field.source_name(), is_reserved_column(&field.name));
    match (flow.mask_of(source_name), flow.steers_by(source_name)) {
        (Some(mask), _) => Treatment::Masked(mask),
        (_, Some("key")) => Treatment::Key(if is_internal { stored_name(source_name) } else { field.name.clone() }),
        (_, Some(_)) => Treatment::Steering,
        _ if field.wanted.column.is_computed() || (is_internal && source_name == field.name) => Treatment::Steering,
        _ => Treatment::Value,
    }
}

/// The field as it is once staged: text, if it is masked.
pub fn masked(flow: &Flow, mut field: Field) -> Field {
    if flow.mask_of(field.source_name()).is_some() {
        (field.wanted.shape, field.forced) = (TypeSpec::Fixed(ColumnType::Text), false);
    }
    field
}

/// The same, with the type of its values.
pub fn masked_with_type(flow: &Flow, field: Field, ty: Option<ColumnType>) -> (Field, Option<ColumnType>) {
    let is_masked = flow.mask_of(field.source_name()).is_some();
    (masked(flow, field), ty.map(|ty| if is_masked { ColumnType::Text } else { ty }))
}

/// The batch with no masked column's value in its problems, and with no problem in the rows `excused`, which are sorted.
pub fn without_values(flow: &Flow, batch: &RecordBatch, excused: &[u64]) -> Result<RecordBatch> {
    let hide = |text: &str| match serde_json::from_str::<Problem>(text) {
        Ok(problem) if flow.mask_of(&problem.column).is_some() => {
            serde_json::json!(Problem { value: Mask::HIDDEN.to_owned(), ..problem }).to_string()
        }
        _ => text.to_owned(),
    };
    let problems = (0..).zip(batch.column(0).as_string::<i32>());
    let problems: StringArray =
        problems.map(|(row, text)| text.filter(|_| excused.binary_search(&row).is_err()).map(hide)).collect();
    let mut columns = batch.columns().to_vec();
    columns[0] = Arc::new(problems);
    RecordBatch::try_new(batch.schema(), columns)
        .map_err(|error| Error::failed(format!("cannot mask a bad row: {error}")))
}
