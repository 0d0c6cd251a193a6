//! The read of a diff load: only the rows whose hashes are not those of the last one. It is written as a full load's is.

use serde::{Deserialize, Serialize};
use sha2::{Digest as _, Sha256};

use crate::config::{Load, Origin, SourceKind};
use crate::model::digest::Digest;
use crate::model::summary::Buckets;
use crate::model::{ColumnType, Mode, Result, RunId};
use crate::sync::apply::TableWriter;
use crate::sync::plan::load::LoadPlan;
use crate::sync::plan::narrowing::Extent;
use crate::sync::plan::{Field, ReadRange};
use crate::sync::read::Extractor;
use crate::sync::stage::Staged;
use crate::sync::tasks::source_table;
use crate::warehouse::Masker;
use crate::warehouse::row_hashes::{self, Fresh};

const OBSERVATION: &str = "row_hashes";

/// What a load that stored hashes tells the next.
#[derive(Serialize, Deserialize)]
struct Hashed {
    run: RunId,
    /// See [`conversion`].
    conversion: String,
    /// About how large a row is.
    row_bytes: u64,
    /// It kept live rows that the source may lack.
    left_strays: bool,
}

/// The hashes of a read, to be stored once its rows are.
pub struct Hashes<'a> {
    fresh: Fresh<'a>,
    /// `None` if everything was read.
    buckets: Option<Buckets>,
    row_bytes: u64,
}

/// Reads what `plan` asks for. For all rows of a diff flow, that may be only those that differ.
pub fn read<'a>(
    writer: &TableWriter<'a>,
    extractor: &mut Extractor<'a>,
    plan: &LoadPlan,
) -> Result<(Staged<'a>, Option<Hashes<'a>>)> {
    let (run, everything) =
        (writer.run, |extractor: &mut Extractor<'a>| source_table::read(writer, extractor, &plan.range));
    if run.flow.load != Load::Diff || plan.range != ReadRange::Everything {
        return Ok((everything(extractor)?, None));
    }
    if let Some(why) = extractor.cannot_hash(&Digest::Rows)? {
        run.say(format!("everything was read, since {why}"));
        return Ok((everything(extractor)?, None));
    }
    match writer.observations.get::<Hashed>(OBSERVATION) {
        _ if plan.mode != Mode::Diff || writer.state.is_none() => {}
        None => run.say("everything was read, since the stored rows had no hashes"),
        Some(last) if last.conversion != conversion(writer, extractor) => {
            run.say("everything was read, since a column's type, the encoding or mirrorpond's version changed");
        }
        Some(last) => {
            if let Some((staged, hashes)) = read_differing(writer, extractor, &last)? {
                return Ok((staged, Some(hashes)));
            }
        }
    }
    let (staged, fresh) = extractor.with_hashes(everything)?;
    let row_bytes = staged.bytes / staged.read.max(1);
    Ok((staged, Some(Hashes { fresh, buckets: None, row_bytes })))
}

fn read_differing<'a>(
    writer: &TableWriter<'a>,
    extractor: &mut Extractor<'a>,
    last: &Hashed,
) -> Result<Option<(Staged<'a>, Hashes<'a>)>> {
    let table = &writer.table;
    // An undo, a repair, a sweep or a window run knows nothing of hashes.
    let is_settled = !last.left_strays && writer.state.as_ref().is_some_and(|state| state.last_run == last.run);
    // Nor does a purge, and a flagged row that it removed can only be judged again if it is fetched.
    let is_settled = is_settled && !writer.run.flow.has_moving_flag();
    let erased = writer.run.erased.get().filter(|_| !is_settled).map(|erased| erased.keys(table)).transpose()?;
    let strays = (!is_settled).then(|| row_hashes::forget_outdated(table, last.run, erased.as_ref())).transpose()?;
    let key = extractor.layout.mask_key(writer.run.context.settings, writer.run.flow);
    let masker = key.map(|key| Masker::new(Some(key))).transpose()?;
    let ours = row_hashes::stored(table, masker.as_ref());
    let rows @ 1.. = ours.count()? else { return Ok(None) };
    let extent = Extent { rows, places_a_row: ours.places_a_row(rows)?, row_bytes: last.row_bytes, locates: true };
    // An empty source is judged as a full load judges it.
    let Some(found) = extractor.differing(&Digest::Rows, &ours, extent)?.filter(|found| found.total > 0) else {
        writer.run.say("so much differs that everything was read");
        return Ok(None);
    };

    let (buckets, held) = (&found.buckets, ours.keys_in(&found.buckets)?);
    let asked = strays.map_or(Ok(held.clone()), |strays| held.union(&strays))?;
    let (mut staged, fresh) = extractor.with_hashes(|extractor| match asked.count()? {
        0 if buckets.is_empty() => extractor.no_rows(&extractor.layout.fields),
        _ => extractor.rows_in(buckets),
    })?;
    if !buckets.is_empty() && !extractor.layout.key.iter().all(has_one_spelling) {
        for keys in [&asked, fresh.keys()] {
            if row_hashes::has_rivals(table, keys, buckets)? {
                writer.run.say("everything was read, since the source spells one key in two ways");
                return Ok(None);
            }
        }
    }
    staged.asked = Some(asked);
    Ok(Some((staged, Hashes { fresh, buckets: Some(found.buckets), row_bytes: last.row_bytes })))
}

/// Stages the stored rows whose values stand, but which `deleted_when` now judges otherwise.
pub fn rejudge(writer: &TableWriter<'_>, staged: &Staged<'_>) -> Result<()> {
    staged.asked.as_ref().map_or(Ok(()), |asked| row_hashes::stage_rejudged(&writer.table, &staged.rows, asked))
}

/// Whether rows that share a value of this column surely share a place. `7` and `07` do not, under `types`.
fn has_one_spelling(field: &Field) -> bool {
    let is_plain = matches!(field.fixed_type(), Some(ColumnType::Integer { .. } | ColumnType::Text | ColumnType::Uuid));
    is_plain && field.wanted.shape == field.wanted.column.shape
}

/// All that decides what a source's row becomes, beyond the flow's fingerprint and the values that were hashed.
fn conversion(writer: &TableWriter<'_>, extractor: &Extractor<'_>) -> String {
    let settings = writer.run.context.settings;
    let source = match &writer.run.flow.origin {
        Origin::Source { source, .. } => settings.sources.get(source).map(|source| &source.kind),
        _ => None,
    };
    let encoding = if let Some(SourceKind::Odbc(odbc)) = source { odbc.encoding.as_deref() } else { None };
    let column = |field: &Field| {
        let stored = writer.table.column(&field.name).map(|column| column.ty.to_string());
        serde_json::json!([field.name, field.wanted.column.native, stored])
    };
    let columns: Vec<_> = extractor.layout.fields.iter().map(column).collect();
    let facts = serde_json::json!([env!("CARGO_PKG_VERSION"), encoding, columns, extractor.layout.key_names()]);
    hex::encode(&Sha256::digest(facts.to_string())[..16])
}

/// Stores the hashes of the rows that were written. A flow that no longer has use for any forgets them.
pub fn finish(
    writer: &mut TableWriter<'_>,
    extractor: &Extractor<'_>,
    staged: &Staged<'_>,
    hashes: Option<Hashes<'_>>,
) -> Result<()> {
    let Some(Hashes { fresh, buckets, row_bytes }) = hashes else {
        let keeps = writer.run.outcome().mode == Mode::Window && writer.run.flow.load == Load::Diff;
        if !keeps && writer.observations.remove(OBSERVATION) {
            row_hashes::clear(&writer.table)?;
        }
        return Ok(());
    };
    if !buckets.as_ref().is_some_and(Buckets::is_empty) {
        fresh.store(&writer.table, buckets.as_ref())?;
    }
    let left_strays = staged.has_gaps || writer.found_missed || !writer.run.outcome().replaced;
    let hashed =
        Hashed { run: writer.run.context.run, conversion: conversion(writer, extractor), row_bytes, left_strays };
    writer.observations.set(OBSERVATION, hashed);
    Ok(())
}
