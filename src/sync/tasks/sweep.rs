//! The sweep: ask the source which keys still exist, and soft-delete the rest.

use super::sweep_summaries::Narrowing;
use super::{gone_files, source_table};
use crate::config::{Flow, Load};
use crate::model::words::count;
use crate::model::{Counts, Error, Result};
use crate::sync::apply::{TableWriter, columns};
use crate::sync::compare::{absent, lacking};
use crate::sync::plan::guards::Baseline;
use crate::sync::read::Extractor;
use crate::sync::run::Run;
use crate::warehouse::{Condition, Rows, Why, compare};

pub fn sweep(run: &Run<'_>) -> Result<()> {
    let flow = run.flow;
    refuse_unsafe(flow)?;
    let mut writer = TableWriter::open(run)?;
    let Some(state) = writer.state.clone() else {
        run.say("nothing to sweep: the flow has not been loaded yet");
        return Ok(());
    };
    let mut extractor = source_table::open(&mut writer)?;
    writer.require_same_key()?;
    extractor.require_unique_key()?;
    source_table::stamp(&mut writer, &mut extractor)?;

    let live = writer.table.count_live(&Condition::All)?;
    let query = flow.sweep.query.as_deref();
    run.progress("comparing", 0, None);
    let mut narrowing = Narrowing::stored(&writer);
    let narrowed = if query.is_none() { narrowing.keys(&writer, &mut extractor)? } else { None };
    let (mut listed, read) = match narrowed {
        Some(narrowed) => narrowed,
        None => {
            let listed = extractor.keys(query)?;
            let read = listed.read;
            (listed, read)
        }
    };
    run.add(Counts { read, ..Counts::default() });
    writer.baseline = Baseline { live, read_nothing: read == 0 };
    writer.compared_all = true;
    run.erased.get().map(|erased| erased.note_listed(&listed.rows, listed.asked.as_ref())).transpose()?;
    columns::fit(&mut writer, &mut listed)?;
    gone_files::note(&mut writer, &extractor, true);
    let candidates = absent(&listed, &writer.table, &Condition::All)?;
    let gone = recheck(&mut writer, &mut extractor, &candidates)?;
    writer.apply(&compare::soft_deletes(&gone, Why::Absent)?)?;
    if flow.sweep.heal && listed.read > 0 {
        // A window flow leaves out history on purpose.
        let keys = compare::to_heal(&writer.table, &listed.rows, flow.load != Load::Window)?;
        source_table::refresh(&mut writer, &mut extractor, &keys)?;
    }
    narrowing.store(&mut writer, live);
    source_table::retry_rejects(&mut writer, &mut extractor)?;
    writer.finish(state)
}

fn refuse_unsafe(flow: &Flow) -> Result<()> {
    if flow.key.is_empty() {
        return Err(Error::usage(format!("{} has no key, so it cannot be swept", flow.name))
            .hint("set `key`, or mirror its deletes with a full or window run"));
    }
    match flow.rolling_filter() {
        Some(cause) if flow.sweep.query.is_none() && !flow.sweep.rolling => Err(Error::usage(format!(
            "the rows of {} depend on {cause}, so a sweep would soft-delete history as it ages",
            flow.name
        ))
        .hint("to keep history, list all keys with sweep: { query: ... }")
        .hint("to let old rows leave, set sweep: { rolling: true }")),
        _ => Ok(()),
    }
}

/// The candidates that the flow's own table or query lacks too.
fn recheck<'a>(writer: &mut TableWriter<'a>, extractor: &mut Extractor<'a>, candidates: &Rows<'a>) -> Result<Rows<'a>> {
    let run = writer.run;
    let mut still_there = |extractor: &mut Extractor<'a>, keys: &Rows<'a>| {
        if keys.count()? == 0 {
            return Ok(keys.clone());
        }
        let mut found = extractor.keys_among(keys)?;
        columns::fit(writer, &mut found)?;
        keys.except(&lacking(&found, keys)?)
    };
    let alive = still_there(extractor, candidates)?;
    let spared = alive.count()?;
    if spared == 0 {
        return Ok(candidates.clone());
    }
    if let Some(query) = &run.flow.sweep.query {
        // A row that was deleted and written again between the two reads is not the query's fault.
        let mut again = extractor.keys(Some(query))?;
        for column in &alive.columns {
            again.rows.retype(&column.name, &column.ty)?;
        }
        let missed = still_there(extractor, &alive.except(&again.rows)?)?;
        if missed.count()? > 0 {
            let keys = count(missed.count()?, "key");
            return Err(Error::held(format!("the sweep query of {} missed {keys} that the source still has", run.flow.name))
                .hint(format!("first keys: {}", missed.sample()?.join(", ")))
                .hint("it must list every key: remove its filter, TOP or LIMIT, or remove the query; --force does not override this"));
        }
    }
    run.warn(format!("{} missing from the key list turned up on a second look, and stayed live", count(spared, "key")));
    candidates.except(&alive)
}
