//! Loads from a change feed.

use jiff::Timestamp;

use super::{load, source_table};
use crate::config::{Changes, Feed, MissingUpdate, Origin, Write};
use crate::model::words::count;
use crate::model::{Counts, Error, Mode, Result, Scope, quote_name};
use crate::source::feed::Memory;
use crate::sync::apply::feed::{clear_rejects, save_progress};
use crate::sync::apply::{TableWriter, columns};
use crate::sync::compare::{lacking, require_readable_keys};
use crate::sync::plan::fingerprint::fingerprint;
use crate::sync::plan::layout::Layout;
use crate::sync::read::{Extractor, FeedReader};
use crate::sync::run::Run;
use crate::sync::stage::{Events, FeedProgress, Staged, masked};
use crate::warehouse::events::{self, Batch, Judged, Rules};
use crate::warehouse::feed::{forget_positions_above, stamp};
use crate::warehouse::{Condition, FlowState, Rows, rejects};

/// The observation of why a flow with no source table waits for `--force`. It is stored.
const WENT_BACK: &str = "feed_went_back";

/// The flow's columns, and its source table if it has one.
struct Source<'a> {
    layout: Layout,
    extractor: Option<Extractor<'a>>,
    fingerprint: String,
    /// The feed's earlier positions no longer count.
    starts_over: bool,
}

/// Any load of a flow with `load: changes`.
pub fn load<'a>(run: &'a Run<'a>, changes: &'a Changes, scope: &Scope) -> Result<()> {
    let mut writer = TableWriter::open(run)?;
    let is_alone = matches!(run.flow.origin, Origin::FeedOnly { .. }) && *scope == Scope::Configured;
    let mut extractor = if is_alone { None } else { Some(source_table::open(&mut writer)?) };
    let (mut feed, layout) = FeedReader::open(run, changes, extractor.as_mut(), writer.state.as_ref())?;
    writer.table.key = layout.key_names();
    if extractor.is_none() && writer.key_changed() {
        return Err(Error::failed("the flow's key has changed, and there is no source table to read the rows from")
            .hint(format!("to read the feed afresh: {}", run.purge_command(&run.flow.name, &run.flow.into))));
    }

    let fingerprint = fingerprint(run.context.settings, run.flow, &layout);
    let last = writer.state.clone().filter(|state| state.fingerprint == fingerprint);
    let changed = writer.state.is_some() && last.is_none();
    let mut source = Source { layout, extractor, fingerprint, starts_over: false };
    let why_in_full = match &source.extractor {
        Some(_) if changed => Some("the flow or its columns changed"),
        Some(_) if has_padded_keys(&writer, &feed)? => Some("events had stored keys with their padding"),
        _ => None,
    };
    if let Some(why) = why_in_full {
        run.say(format!("{why}, so everything was read again"));
        return reload(&Scope::Full, writer, feed, source, last.as_ref());
    } else if *scope != Scope::Configured {
        return reload(scope, writer, feed, source, last.as_ref());
    }
    let found = match writer.observations.get::<String>(WENT_BACK) {
        Some(sign) => Err(sign),
        None => read(&mut writer, &mut feed, &mut source, last.as_ref())?,
    };
    match found {
        Ok(events) => apply(changes, writer, source, events),
        Err(sign) if source.extractor.is_none() => start_over(changes, writer, feed, source, &sign),
        Err(sign) => {
            run.warn(format!("the source went back: {sign}; everything was read again"));
            reload(scope, writer, feed, Source { starts_over: true, ..source }, last.as_ref())
        }
    }
}

/// Reads the source table, in place of the events so far.
fn reload<'a>(
    scope: &Scope,
    mut writer: TableWriter<'a>,
    mut feed: FeedReader<'a>,
    source: Source<'a>,
    last: Option<&FlowState>,
) -> Result<()> {
    let mut extractor = source.extractor.map_or_else(|| source_table::open(&mut writer), Ok)?;
    let progress = feed.skip(&mut extractor, last)?;
    writer.table.stamp = progress.highest().map(stamp);
    let (mut writer, mut state) = load::read_and_write(scope, source.starts_over, writer, extractor)?;
    if writer.run.outcome().mode == Mode::Full {
        forget_positions_above(&writer.table, progress.highest().filter(|_| !source.starts_over))?;
        writer.observations.set(WENT_BACK, ());
        state.watermark = save_progress(&mut writer, progress)?;
        state.snapshot_position.clone_from(&writer.table.stamp);
    }
    writer.finish(state)
}

/// A feed that has no observations yet may have stored keys that its events would not find.
fn has_padded_keys(writer: &TableWriter<'_>, feed: &FeedReader<'_>) -> Result<bool> {
    let tests: Vec<_> = feed.padded_key().iter().map(|name| format!("{} LIKE '% '", quote_name(name))).collect();
    Ok(!tests.is_empty()
        && writer.state.is_some()
        && writer.observations.get::<Memory>(FeedProgress::FILES).is_none()
        && writer.table.count_live(&Condition::Sql(tests.join(" OR ")))? > 0)
}

/// With no source table, nothing tells which rows went back with the feed, so the user must decide.
fn start_over<'a>(
    changes: &Changes,
    mut writer: TableWriter<'a>,
    mut feed: FeedReader<'a>,
    mut source: Source<'a>,
    sign: &str,
) -> Result<()> {
    let run = writer.run;
    source.starts_over = run.is_forced();
    if source.starts_over {
        run.warn(format!("the source went back: {sign}; rows that its feed does not name stay as they were"));
        writer.observations.set(WENT_BACK, ());
        let events = read(&mut writer, &mut feed, &mut source, None)?.map_err(Error::failed)?;
        return apply(changes, writer, source, events);
    }
    run.doubt(format!("the source went back: {sign}; no event was applied"));
    run.say(format!("to keep the rows and read the feed from its start: {}", run.repeated_command(" --force")));
    run.say(format!("to drop them first: {}", run.purge_command(&run.flow.name, &run.flow.into)));
    writer.observations.set(WENT_BACK, sign);
    let state = writer.state.clone().unwrap_or_default();
    writer.finish(state)
}

/// The events that follow `last`, with the table's columns and types, or else the sign that the feed went back.
fn read<'a>(
    writer: &mut TableWriter<'a>,
    feed: &mut FeedReader<'a>,
    source: &mut Source<'a>,
    last: Option<&FlowState>,
) -> Result<Result<Events<'a>, String>> {
    loop {
        let known = writer.state.as_ref().map_or(&[][..], |state| &state.columns);
        let mut events = match feed.read(&writer.table, source.extractor.as_mut(), known, last)? {
            Ok(events) => events,
            went_back => return Ok(went_back),
        };
        let staged = &mut events.staged;
        writer.run.progress("applying", staged.read, Some(staged.read));
        columns::fit(writer, staged)?;
        // A feed table may have fewer columns than the source table.
        let carried = staged.fields.iter().filter_map(|(field, _)| staged.rows.column(&field.name)).cloned();
        let others = source.layout.fields.iter().filter(|field| staged.rows.column(&field.name).is_none());
        let others: Vec<_> = others.map(|field| masked(writer.run.flow, field.clone()).staged()).collect();
        columns::require(writer, carried.chain(others).collect())?;

        let floor = last.and_then(|state| state.snapshot_position.as_deref());
        if matches!(&events.progress, FeedProgress::Files { passage, .. } if passage.has_behind)
            && let Some(clock) = events::restart(&writer.table, &events.staged.rows, floor, last.is_none())?
            && feed.restart_at(clock)
        {
            let time = Timestamp::from_microsecond(clock).unwrap_or_default().strftime("%F %T");
            writer.run.warn(format!(
                "the feed's positions start again at {time}, as on a new server; its events apply, but changes that it lost are not undone"
            ));
        } else {
            return Ok(Ok(events));
        }
    }
}

fn apply<'a>(changes: &Changes, mut writer: TableWriter<'a>, mut source: Source<'a>, events: Events<'a>) -> Result<()> {
    let (run, Events { staged, in_order, has_unsure, progress }) = (writer.run, events);
    run.add(Counts { read: staged.read, ..Counts::default() });

    let (old, highest, missing_update) = (writer.state.clone(), progress.highest(), changes.missing_update);
    let replays = old.as_ref().is_some_and(|state| state.fingerprint != source.fingerprint);
    if replays {
        run.say("the flow or its columns changed, so its feed was read again from the start");
    }
    let mut floor = old.as_ref().and_then(|state| state.snapshot_position.clone());
    // Files may have been removed once they were read, so only a table shows where its feed ends.
    if (replays || source.starts_over) && matches!(changes.feed, Feed::Table { .. }) {
        let end = highest.filter(|_| !source.starts_over);
        forget_positions_above(&writer.table, end)?;
        floor = floor.filter(|floor| Some(floor.as_str()) <= end);
    }
    if source.starts_over {
        // No event could reach their positions to settle them.
        rejects::clear(&writer.table)?;
    }

    let (columns, bytes) = (staged.column_names(), staged.bytes);
    let files = if let FeedProgress::Files { passage, .. } = &progress { passage.names.clone() } else { Vec::new() };
    let batch =
        Batch { good: staged.rows, bad: staged.bad, columns: columns.clone(), files, bytes, in_order, has_unsure };
    let rules = Rules {
        floor: floor.as_deref(),
        inserts_missing: missing_update == MissingUpdate::Insert,
        can_fetch: source.extractor.is_some(),
        replays,
    };
    let judged = events::judge(&writer.table, batch, &rules)?;
    if missing_update == MissingUpdate::Fail {
        refuse_missing(&writer, &judged, rules.can_fetch)?;
    }
    // The source is asked first: its rows may widen a column, which DuckDB allows only before writes.
    writer.table.stamp = highest.map(stamp);
    let fetched = match &mut source.extractor {
        Some(extractor) => fetch(&mut writer, extractor, &judged, missing_update == MissingUpdate::Fetch)?,
        None => None,
    };
    writer.apply(&events::changes(&writer.table, &judged)?)?;
    clear_rejects(&writer, &progress)?;
    events::settle_rejects(&writer.table, &judged, &source.layout.source_key())?;
    if let Some((keys, rows)) = fetched {
        source_table::store(&mut writer, &source.layout, &keys, &rows, Write::Upsert)?;
        run.say(format!("looked up {} in the source table", count(keys.count()?, "key")));
    }
    if let late @ 1.. = judged.late()? {
        run.say(format!("passed over {}: newer changes had come first", count(late, "late event")));
    }

    writer.revised |= old.is_none() || replays || source.starts_over;
    let described = source.layout.discover_except.is_none().then_some(&source.layout.fields);
    let state = FlowState {
        columns: described.map_or(columns, |fields| fields.iter().map(|field| field.name.clone()).collect()),
        fingerprint: source.fingerprint,
        watermark: save_progress(&mut writer, progress)?,
        snapshot_position: floor.max(judged.truncated),
        ..writer.next_state()
    };
    writer.finish(state)
}

fn refuse_missing(writer: &TableWriter<'_>, judged: &Judged<'_>, can_fetch: bool) -> Result<()> {
    let Some((updates, first)) = events::missing_updates(&writer.table, judged)? else { return Ok(()) };
    let error = Error::failed(format!("{} found no row to change; the first has {first}", count(updates, "update")));
    Err(if can_fetch {
        let command = writer.run.command("run", &writer.run.flow.name, " --full");
        error
            .hint(format!("to load the rows that are older than the feed: {command}"))
            .hint("or set missing_update to fetch, insert or reject, under `changes`")
    } else {
        error.hint("set missing_update to insert or reject, under `changes`")
    })
}

/// The keys that the events leave in doubt, and the source's rows for them.
fn fetch<'a>(
    writer: &mut TableWriter<'a>,
    extractor: &mut Extractor<'a>,
    judged: &Judged<'a>,
    with_missing: bool,
) -> Result<Option<(Rows<'a>, Staged<'a>)>> {
    let keys = events::keys_to_fetch(&writer.table, judged, with_missing)?;
    if keys.count()? == 0 {
        return Ok(None);
    }
    let rows = source_table::look_up(writer, extractor, &keys)?;
    require_readable_keys(&rows, &extractor.layout)?;
    events::confirm_deletes(&writer.table, judged, &lacking(&rows, &keys)?)?;
    Ok(Some((keys, rows)))
}
