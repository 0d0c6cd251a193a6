//! Gathering the signs that a source has gone back. A healthy run pays for one count at the source.

use crate::config::{Origin, Relation, Write};
use crate::model::{Column, Result, Value};
use crate::sync::apply::{TableWriter, columns};
use crate::sync::plan::going_back::{self as rules, MANY, MOST_STRAYS, Tally};
use crate::sync::plan::load::aging_filter;
use crate::sync::plan::{ReadRange, watermark};
use crate::sync::read::Extractor;
use crate::sync::stage::Staged;
use crate::sync::tasks::source_table;
use crate::warehouse::compare::{ByCursor, Standing};
use crate::warehouse::{Condition, Rows, StagingTarget};

/// How many stored rows are compared on either side of the read's start.
const NEAREST: u64 = 100;
/// So few rows that are gone count only beside another sign.
const FEW: u64 = 1;
/// With more stored rows in its stretches, a tally would cost the source too much.
const MOST_TALLIED: u64 = 200_000;
pub const TALLY: &str = "tally";
const LOOKED_UP_AT: &str = "looked_up_at";
/// The watermark when rows last appeared below it.
const SLOW_CLOCK_AT: &str = "slow_clock_at";

/// Where an incremental read starts from, before its lookback.
pub fn start(writer: &TableWriter<'_>, extractor: &Extractor<'_>, watermark: &Value) -> Result<Value> {
    let watermark = &watermark::anchor(watermark, writer.run.flow.lookback);
    if let Some(start) = behind_slow_clock(writer, watermark) {
        return Ok(start);
    }
    let cursor = extractor.layout.cursor.as_ref().and_then(|cursor| writer.table.column(&cursor.name));
    let (Value::Number(_), Some(cursor)) = (watermark, cursor.filter(|cursor| cursor.ty.is_number())) else {
        return Ok(watermark.clone());
    };
    let cursor = std::slice::from_ref(cursor);
    let stored = by_cursor(writer, cursor, cursor);
    let highest = stored.first(MOST_STRAYS as u64 + 1, "DESC", &[("<=", watermark)])?.values()?;
    let falling: Vec<Value> = highest.into_iter().flatten().flatten().rev().collect();
    Ok(rules::below_strays(&falling, writer.run.began.timestamp()).unwrap_or(watermark).clone())
}

/// A slow clock stays slow, so reads take in all the tallied hours until the watermark has left them behind.
fn behind_slow_clock(writer: &TableWriter<'_>, watermark: &Value) -> Option<Value> {
    let noticed_at = writer.observations.get::<Value>(SLOW_CLOCK_AT)?;
    Tally::bounds_below(watermark).pop().filter(|start| writer.run.tx.is_below(start, &noticed_at).unwrap_or(false))
}

/// What so many `newcomers` show, unless the read took them in.
pub fn by_newcomers(writer: &mut TableWriter<'_>, newcomers: u64, watermark: &Value) -> Option<String> {
    let sign = rules::by_newcomers(newcomers).filter(|_| behind_slow_clock(writer, watermark).is_none())?;
    writer.observations.set(SLOW_CLOCK_AT, watermark);
    Some(sign)
}

/// Has the source count its rows below the next run's start, and gives the number that have appeared
/// below this run's since the last count.
pub fn newcomers(
    writer: &mut TableWriter<'_>,
    extractor: &mut Extractor<'_>,
    staged: &Staged<'_>,
    next: Option<&Value>,
    is_quiet: bool,
) -> Result<u64> {
    let (flow, last) = (writer.run.flow, writer.observations.get::<Tally>(TALLY).unwrap_or_default());
    writer.observations.set(TALLY, Tally::default());
    // Rows pass a moving filter without being written.
    let (Some(next), Some(cursor), None) = (next, &extractor.layout.cursor, flow.rolling_filter()) else {
        return Ok(0);
    };
    let bounds = Tally::bounds_below(&watermark::look_back(&watermark::anchor(next, flow.lookback), flow.lookback)?);
    let Some(lowest) = bounds.last() else { return Ok(0) };
    let counted = Condition::Between { column: cursor.name.clone(), from: Some(lowest.clone()), before: None };
    let size =
        || if writer.table.exists() { writer.table.count_live(&counted) } else { staged.rows.count_where(&counted) };
    let was_tallied = is_quiet && last.bounds == bounds;
    if !was_tallied && size()? > MOST_TALLIED {
        return Ok(0);
    }
    let is_comparable =
        last.bounds.last().is_some_and(|last| writer.run.tx.is_below(last, lowest).unwrap_or(false) || last == lowest);
    let earlier = if is_comparable { &last.bounds[..] } else { &[] };
    let Some(mut counts) = extractor.count_from(&[&bounds[..], earlier].concat())? else { return Ok(0) };
    let found = last.newcomers(&counts.split_off(bounds.len()));
    // Behind a slow clock the watermark stands still, and newcomers add up over the runs.
    writer.observations.set(TALLY, if found > 0 && last.bounds == bounds { last } else { Tally { bounds, counts } });
    Ok(found)
}

/// What the rows near the `watermark` show, after a read from `start`.
pub fn by_rows<'a>(
    writer: &mut TableWriter<'a>,
    extractor: &mut Extractor<'a>,
    came: &Rows<'a>,
    start: &Value,
    watermark: &Value,
) -> Result<Option<String>> {
    let flow = writer.run.flow;
    let cursor = came.columns_named(&extractor.layout.cursor_names());
    let (Some(leading), Origin::Source { .. }) = (cursor.first(), &flow.origin) else { return Ok(None) };
    let read = came.columns.clone();
    let stored = by_cursor(writer, &cursor, &read);
    let newest = stored.first(NEAREST, "DESC", &[(">=", start), ("<=", watermark.leading())])?;
    // A row with a later cursor proves nothing, since its id may have been given out again.
    let (doubtful, is_anchored) = (stored.unaccounted(&newest, came)?, stored.unchanged(&newest, came)? > 0);
    let mut is_in_doubt = doubtful.count()? > 0 || newest.count()? == 0;
    if is_anchored && !is_in_doubt {
        return Ok(None);
    }

    let older = stored.first(NEAREST, "DESC", &[("<", start)])?;
    let (is_keyed, can_look_up) = (!flow.key.is_empty(), extractor.looks_up_keys());
    // Asking an API for a few keys reads all of it, so that is not done at every run.
    let is_due =
        can_look_up || (is_in_doubt && writer.observations.get::<Value>(LOOKED_UP_AT).as_ref() != Some(watermark));
    if is_keyed && flow.write != Write::Append && is_due {
        let suspects = if can_look_up { doubtful.union(&older)? } else { doubtful };
        let absent = stored.keys_of(&suspects)?.except(came)?;
        if absent.count()? > 0 {
            writer.observations.set(LOOKED_UP_AT, watermark);
            let found = source_table::look_up(writer, extractor, &absent)?;
            if by_cursor(writer, &cursor, &read).regressed(&suspects, &found.rows)? > 0 {
                return Ok(Some("its newest rows have an earlier cursor than they had".to_owned()));
            }
            is_in_doubt |= found.rows.count()? < absent.count()?;
        }
    }
    if !is_in_doubt {
        return Ok(None);
    }

    let range = match older.since_lowest(leading)? {
        Condition::Since { from, .. } if older.count()? == NEAREST => ReadRange::Since(from),
        _ => ReadRange::Everything,
    };
    let Some((wider, mut below)) = read_wider(writer, extractor, &range, came, &cursor, start)? else {
        return Ok(None);
    };
    let stored = by_cursor(writer, &cursor, &read);
    let mut gone = stored.gone(&newest, &wider, watermark)? + stored.gone(&older, &wider, watermark)?;
    let after_watermark = Condition::Since { column: leading.name.clone(), from: watermark.leading().clone() };
    // Without a key, an edited row looks like one that is gone.
    if aging_filter(flow).is_some() || (!is_keyed && came.count_where(&after_watermark)? >= MANY) {
        gone = 0;
    } else if gone >= MANY && is_queue(&stored, extractor, &wider, start)? {
        gone = FEW;
        // The few that are left may be new rows under old ids.
        if can_look_up
            && let Some((_, all)) = read_wider(writer, extractor, &ReadRange::Everything, came, &cursor, start)?
        {
            below = all;
        }
    } else if gone >= MANY && may_have_left_filter(writer, extractor, watermark.leading())? {
        gone = FEW;
    }
    Ok(rules::by_newest_rows(gone, &below))
}

/// The source's rows in `range` and how its newest before `start` stand, if they compare with those that `came`.
fn read_wider<'a>(
    writer: &mut TableWriter<'a>,
    extractor: &mut Extractor<'a>,
    range: &ReadRange,
    came: &Rows<'a>,
    cursor: &[Column],
    start: &Value,
) -> Result<Option<(Rows<'a>, Vec<Standing>)>> {
    let mut wider = extractor.rows(range, StagingTarget::Temporary)?;
    columns::fit(writer, &mut wider)?;
    if wider.has_gaps || wider.rows.columns != came.columns {
        return Ok(None);
    }
    let stored = by_cursor(writer, cursor, &came.columns);
    // Rows that a predicate removed are still at the source.
    let below =
        if extractor.predicate(range)?.is_some() { Vec::new() } else { stored.standings(&wider.rows, start, MANY)? };
    Ok(Some((wider.rows, below)))
}

/// Whether the newest rows can be at the source still, outside the flow's filter.
fn may_have_left_filter(writer: &TableWriter<'_>, extractor: &mut Extractor<'_>, watermark: &Value) -> Result<bool> {
    Ok(match &writer.run.flow.origin {
        Origin::Source { relation: Relation::Query(query), .. } => rules::has_filter(query),
        Origin::Source { relation: Relation::Table { name, filter: Some(_) }, .. } => {
            let highest = extractor.highest_cursor_of(&Relation::Table { name: name.clone(), filter: None })?;
            highest.is_some_and(|highest| !writer.run.tx.is_below(&highest, watermark).unwrap_or(false))
        }
        _ => false,
    })
}

/// `wider` has the source's rows from some way below `start`.
fn is_queue(stored: &ByCursor<'_, '_>, extractor: &mut Extractor<'_>, wider: &Rows<'_>, start: &Value) -> Result<bool> {
    let before_start =
        Condition::Between { column: stored.cursor[0].name.clone(), from: None, before: Some(start.clone()) };
    let mut kept = wider.count_where(&before_start)?;
    if kept < MANY
        && let Some(lowest) = stored.first(NEAREST, "ASC", &[("<", start)])?.lowest(&stored.cursor[0])?
        && let Some(&[newer, all]) = extractor.count_from(&[start.clone(), lowest])?.as_deref()
    {
        kept = all.saturating_sub(newer);
    }
    Ok(rules::is_queue(kept, stored.table.count_live(&Condition::All)?))
}

fn by_cursor<'a, 't>(writer: &'a TableWriter<'t>, cursor: &'a [Column], columns: &'a [Column]) -> ByCursor<'a, 't> {
    ByCursor { table: &writer.table, cursor, columns }
}
