//! The steps that tasks share, in which the stored table decides what is read from the source's.

use crate::config::{Load, Write};
use crate::model::{Column, Result};
use crate::source::reads_plainly;
use crate::sync::apply::{TableWriter, columns};
use crate::sync::compare::lacking;
use crate::sync::plan::{Layout, ReadRange};
use crate::sync::read::{Extractor, FeedReader};
use crate::sync::stage::{Staged, masked};
use crate::warehouse::{Rows, StagingTarget, UnchangedRowFilter, compare, feed, rejects};

/// Connects, and gives the table the key that the flow has now.
pub fn open<'a>(writer: &mut TableWriter<'a>) -> Result<Extractor<'a>> {
    writer.require_inputs()?;
    let extractor = Extractor::open(writer.run, &writer.table, writer.state.as_ref())?;
    writer.table.key = extractor.layout.key_names();
    extractor.visibility.iter().for_each(|visibility| writer.row_security.observe(visibility));
    Ok(extractor)
}

/// In a flow with a feed, gives what the run writes the feed's position, so that older events cannot undo it.
pub fn stamp<'a>(writer: &mut TableWriter<'a>, extractor: &mut Extractor<'a>) -> Result<()> {
    if let Load::Changes(changes) = &writer.run.flow.load {
        let (mut reader, _) = FeedReader::open(writer.run, changes, Some(extractor), writer.state.as_ref())?;
        writer.table.stamp = reader.skip(extractor, writer.state.as_ref())?.highest().map(feed::stamp);
    }
    Ok(())
}

/// Reads the rows in `range`, less some that are stored as they are.
pub fn read<'a>(writer: &TableWriter<'a>, extractor: &mut Extractor<'a>, range: &ReadRange) -> Result<Staged<'a>> {
    if !writer.table.exists() {
        return extractor.rows(range, StagingTarget::NewTable(&writer.table));
    }
    if matches!(range, ReadRange::Since(_)) {
        // Most such reads prove to be stored already.
        return extractor.rows(range, StagingTarget::OnDemand);
    }
    let Layout { fields, discover_except, .. } = &extractor.layout;
    let is_typed = discover_except.is_none() && fields.iter().all(|field| field.fixed_type().is_some());
    let is_keyed = writer.state.is_some() && !writer.table.key.is_empty() && !writer.key_changed();
    let mut filter = None;
    if *range == ReadRange::Everything && is_typed && is_keyed && extractor.reader.is_some() && !reads_plainly() {
        let columns: Vec<Column> = fields.iter().map(|field| masked(writer.run.flow, field.clone()).staged()).collect();
        filter = UnchangedRowFilter::new(&writer.table, &columns, &extractor.layout.cursor_names())?;
    }
    extractor.rows(range, filter.as_ref().map_or(StagingTarget::Temporary, StagingTarget::Filtered))
}

/// Reads the source's rows with these keys, ready to be compared.
pub fn look_up<'a>(writer: &mut TableWriter<'a>, extractor: &mut Extractor<'a>, keys: &Rows<'a>) -> Result<Staged<'a>> {
    let mut staged = extractor.rows_with(keys)?;
    columns::fit(writer, &mut staged)?;
    staged.rows = staged.rows.with_keys(keys)?;
    staged.bad = staged.bad.map(|bad| bad.with_keys(keys)).transpose()?;
    staged.settle_repeats(writer.run, &writer.table, &extractor.layout)?;
    Ok(staged)
}

/// Writes the rows that were looked up by `keys`.
pub fn store<'a>(
    writer: &mut TableWriter<'a>,
    layout: &Layout,
    keys: &Rows<'a>,
    staged: &Staged<'a>,
    write: Write,
) -> Result<()> {
    rejects::clear_keys(&writer.table, keys)?;
    writer.note_rejects(staged, layout)?;
    if write == Write::Append {
        compare::drop_live_keys(&writer.table, &staged.rows, None)?;
    }
    let changes = compare::upserts(&writer.table, &staged.rows)?;
    writer.revised |= changes.counts.changed() > 0;
    writer.apply(&changes)
}

/// Brings the rows with these keys up to date, and gives the keys that the source lacks.
pub fn refresh<'a>(writer: &mut TableWriter<'a>, extractor: &mut Extractor<'a>, keys: &Rows<'a>) -> Result<Rows<'a>> {
    if keys.count()? == 0 {
        return Ok(keys.clone());
    }
    let staged = look_up(writer, extractor, keys)?;
    store(writer, &extractor.layout, keys, &staged, Write::Upsert)?;
    lacking(&staged, keys)
}

pub fn retry_rejects<'a>(writer: &mut TableWriter<'a>, extractor: &mut Extractor<'a>) -> Result<()> {
    let Some(keys) = rejects::keys_to_retry(&writer.table)? else { return Ok(()) };
    let staged = look_up(writer, extractor, &keys)?;
    store(writer, &extractor.layout, &keys, &staged, writer.run.flow.write)
}
