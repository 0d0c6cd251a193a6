//! Telling with one plain read of a table that it holds just what came.

use arrow::array::AsArray;
use arrow::record_batch::RecordBatch;

use super::exact::Checklist;
use super::newest::ByCursor;
use crate::model::{Result, Value, quote_name};
use crate::warehouse::sql::{Condition, list};
use crate::warehouse::{Rows, rejects};

impl ByCursor<'_, '_> {
    /// Whether the rows that `came` are exactly the stored ones from `start` on, the newest of them lies at the
    /// `watermark`, and the flow has no rejects. It needs a key, and few enough rows to hold them in memory.
    pub fn is_up_to_date(&self, came: &Rows<'_>, start: &Value, watermark: &Value) -> Result<bool> {
        let table = self.table;
        if table.tx.may_hold_large_values() || watermark.parts().len() != self.cursor.len() {
            return Ok(false);
        }
        let Some(mut listed) = checklist(came)? else { return Ok(false) };
        let (columns, recent) =
            (list(&came.names()), Condition::Since { column: self.cursor[0].name.clone(), from: start.clone() });
        let mut stored = format!(
            "{} WHERE _flow = {} AND {} AND _deleted_why IS DISTINCT FROM 'absent'",
            table.sql(),
            table.flow,
            recent.test()?
        );
        let mut is_misjudged = "_deleted_why IS NOT NULL".to_owned();
        if table.deleted_when != Condition::Nothing {
            // The condition sees the columns that it would see in staging.
            stored = format!("(SELECT {columns}, _deleted_why FROM {stored}) {}", quote_name(&table.view.name));
            is_misjudged = format!("_deleted_why IS DISTINCT FROM if({}, 'logical', NULL)", table.deleted_when.test()?);
        }
        let ([.., cursor], watermark) = (self.cursors(), self.as_cursor(watermark));
        let sql =
            format!("SELECT {columns}, {is_misjudged}, {cursor} > {watermark}, {cursor} = {watermark} FROM {stored}");
        let mut reaches_watermark = false;
        let all_came = table.tx.all_batches(&sql, |batch| {
            let (values, tests) = batch.columns().split_at(came.columns.len());
            let [is_misjudged, is_beyond, is_at] = [0, 1, 2].map(|at| tests[at].as_boolean().true_count() > 0);
            reaches_watermark |= is_at;
            !is_misjudged && !is_beyond && listed.meet(values)
        })?;
        Ok(all_came && listed.is_done() && reaches_watermark && rejects::are_none(table)?)
    }
}

fn checklist(came: &Rows<'_>) -> Result<Option<Checklist>> {
    if let Some(batches) = came.tx.deferred_rows(&came.table) {
        // The first column is for problems.
        return Ok(Checklist::of(batches.iter().map(|batch| &batch.columns()[1..])));
    }
    let mut batches = Vec::new();
    came.tx.all_batches(&format!("SELECT {} FROM {}", list(&came.names()), came.table), |batch| {
        batches.push(batch);
        true
    })?;
    Ok(Checklist::of(batches.iter().map(RecordBatch::columns)))
}
