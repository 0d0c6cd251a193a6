//! The highest value of a column.

use arrow::compute::{SortOptions, cast, concat_batches, sort_to_indices, take_record_batch};
use arrow::datatypes::DataType;
use arrow::record_batch::RecordBatch;

use super::SqlReader;
use crate::config::Relation;
use crate::model::{Error, ErrorKind, Result, TypeSpec, Value, Variables};
use crate::source::convert;
use crate::source::database::connection::Connection;
use crate::source::database::filter;
use crate::source::dialect::Select;
use crate::source::reader::{Filter, Read, Reader, Wanted};

impl SqlReader {
    pub(super) fn highest_value(
        &mut self,
        relation: &Relation,
        variables: &Variables,
        column: &Wanted,
    ) -> Result<Option<Value>> {
        self.connection()?;
        let rows = self.rows(relation, variables)?;
        let columns = std::slice::from_ref(column);
        let Connection { session, dialect } = &mut *self.connection;
        let takes_max =
            rows.table.is_some() && dialect.profile().grammar.aggregates || dialect.profile().needs_subqueries;
        if filter::keeps_order(&**dialect, column) && takes_max {
            let highest = format!("MAX({})", rows.reference(&**dialect, &column.column.name));
            let mut select = Select::new(&**dialect, &rows, columns);
            select.expressions =
                vec![dialect.as_text(select.fields[0].form, dialect.field(&column.column, &highest).0)];
            match convert::only_value(|sink| session.fetch(&select.plain_plan(), sink)) {
                // Above the dates may lie a value that is none, such as 99999999.
                Err(error) if error.kind == ErrorKind::Failed && column.shape.format().is_some() => {}
                highest => return highest,
            }
        }
        let read = Read { relation, variables, columns, filter: &Filter::All, key: &[], discover_except: None };
        self.highest_of_all(&read)
    }

    /// For a column that the source would order wrongly, such as numbers kept as text.
    fn highest_of_all(&mut self, read: &Read<'_>) -> Result<Option<Value>> {
        let is_number = read.columns[0].shape == TypeSpec::Number;
        let top = |batch: &RecordBatch| {
            let values = if is_number { cast(batch.column(1), &DataType::Float64)? } else { batch.column(1).clone() };
            let options = SortOptions { descending: true, nulls_first: false };
            take_record_batch(batch, &sort_to_indices(&values, Some(options), Some(1))?)
        };
        convert::only_value(|sink| {
            let mut best: Option<RecordBatch> = None;
            let summary = self.read(read, &mut |batch| {
                let both = concat_batches(batch.schema_ref(), best.iter().chain([&batch]));
                best = Some(both.and_then(|both| top(&both)).map_err(|error| Error::failed(error.to_string()))?);
                Ok(())
            })?;
            best.map(sink).transpose().map(|_| summary)
        })
    }
}
