//! Telling with one statement that an incremental read has brought nothing new, as most do. The many statements
//! that look for repeated keys, for a source that went back and for changes would then all find nothing.

use crate::config::Write;
use crate::model::Result;
use crate::sync::apply::TableWriter;
use crate::sync::plan::ReadRange;
use crate::sync::plan::load::LoadPlan;
use crate::sync::read::Extractor;
use crate::sync::stage::Staged;
use crate::warehouse::compare::ByCursor;

/// A larger read is seldom quiet, and its rows cost more than its statements.
const MOST_ROWS: u64 = 10_000;
/// They are compared in memory.
const MOST_BYTES: u64 = 16 << 20;

/// The staged rows must have their stored types.
pub fn is_quiet(
    writer: &TableWriter<'_>,
    extractor: &Extractor<'_>,
    plan: &LoadPlan,
    staged: &Staged<'_>,
) -> Result<bool> {
    let (ReadRange::Since(start), Some(state)) = (&plan.range, &writer.state) else { return Ok(false) };
    let (Some(watermark), cursor) = (&state.watermark, staged.rows.columns_named(&extractor.layout.cursor_names()))
    else {
        return Ok(false);
    };
    let is_small = (1..=MOST_ROWS).contains(&staged.read) && staged.bytes <= MOST_BYTES;
    let is_plain_read = is_small && staged.bad.is_none() && !staged.has_gaps;
    let is_alike = !writer.table.key.is_empty() && !writer.key_changed() && state.columns == staged.column_names();
    let only_adds = matches!(plan.write, Write::Upsert | Write::Append) && extractor.predicate(&plan.range)?.is_none();
    let stored = ByCursor { table: &writer.table, cursor: &cursor, columns: &staged.rows.columns };
    Ok(is_plain_read && is_alike && only_adds && stored.is_up_to_date(&staged.rows, start, watermark)?)
}
