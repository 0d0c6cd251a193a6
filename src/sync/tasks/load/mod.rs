//! Full, window, incremental and diff loads.

mod diff;
mod going_back;
mod loading;
mod quiet;

use super::{gone_files, source_table};
use crate::config::{Load, Write};
use crate::model::{Mode, Result, Scope};
use crate::sync::apply::{TableWriter, twins};
use crate::sync::plan::fingerprint::{fingerprint, has_changed};
use crate::sync::plan::load::{Situation, catch_up, plan};
use crate::sync::plan::range::ReadRange;
use crate::sync::plan::watermark::{self, Reached};
use crate::sync::read::{Extractor, Inputs};
use crate::sync::run::Run;
use crate::warehouse::{FlowState, rejects};
use loading::{Loading, new_columns};

pub fn load(run: &Run<'_>, scope: &Scope) -> Result<()> {
    let mut writer = TableWriter::open(run)?;
    if run.task.is_dry()
        && let Err(unloaded) = writer.require_inputs()
    {
        run.say(format!("dry run: passed over, since {}", unloaded.message));
        return Ok(());
    }
    let extractor = source_table::open(&mut writer)?;
    let (writer, state) = read_and_write(scope, false, writer, extractor)?;
    writer.finish(state)
}

/// A load, short of storing the state that it gives. `went_back` is set if a feed has shown that.
pub fn read_and_write<'a>(
    scope: &Scope,
    went_back: bool,
    mut writer: TableWriter<'a>,
    mut extractor: Extractor<'a>,
) -> Result<(TableWriter<'a>, FlowState)> {
    let (run, flow, last) = (writer.run, writer.run.flow, writer.state.clone());
    let fingerprint = fingerprint(run.context.settings, flow, &extractor.layout);
    extractor.allow_resuming(&fingerprint)?;
    let inputs = Inputs::of(run, last.as_ref(), &writer.states);
    let old_watermark = last.as_ref().and_then(|last| last.watermark.as_ref());
    let start = old_watermark.map(|watermark| going_back::start(&writer, &extractor, watermark)).transpose()?;
    let mut situation = Situation {
        today: run.began.date(),
        watermark: start.as_ref(),
        went_back,
        changed: last.as_ref().is_some_and(|last| has_changed(&last.fingerprint, &fingerprint)),
        inputs_revised: last.is_some() && inputs.are_revised(),
    };
    let mut planned = plan(flow, scope, &situation)?;
    if let (ReadRange::Since(bound), Some(cursor)) = (&planned.range, &extractor.layout.cursor)
        && inputs.have_rows_below(run, cursor, bound)?
    {
        planned = catch_up(flow);
    }
    if writer.row_security.has_changed && matches!(planned.range, ReadRange::Since(_)) {
        // Rows that have come into sight may lie below the watermark.
        planned = catch_up(flow);
        planned.escalation = Some("the source's row security changed, so everything was read again");
    }
    if planned.mode == Mode::Window && last.is_none() {
        extractor.check_text_window()?;
    }
    let mut hashes;
    let (mut loading, highest) = loop {
        run.outcome().mode = planned.mode;
        if planned.range == ReadRange::Everything && last.is_some() {
            extractor.require_unique_key()?;
        }
        let moves_watermark = flow.load == Load::Incremental && planned.mode != Mode::Window;
        let ceilings = moves_watermark.then(|| extractor.ceilings(&planned.range)).transpose()?;
        let staged;
        (staged, hashes) = diff::read(&writer, &mut extractor, &planned)?;
        // Where only the rows tell the columns, a new one shows only now, and old rows need it too.
        if planned.range != ReadRange::Everything
            && last.as_ref().is_some_and(|last| !new_columns(&staged, last).is_empty())
        {
            situation.changed = true;
            planned = plan(flow, scope, &situation)?;
            continue;
        }
        let mut loading = Loading { run, writer, extractor, plan: planned, staged, is_quiet: false };
        loading.prepare()?;
        let Some(ceilings) = ceilings else { break (loading, None) };
        let highest = loading.highest_cursor(&ceilings, old_watermark)?;
        let Some(sign) = loading.sign_of_going_back(highest.clone(), &ceilings)? else { break (loading, highest) };
        run.warn(format!(
            "the source went back, or was changed behind the watermark: {sign}; everything was read again"
        ));
        (writer, extractor, situation.went_back) = (loading.writer, loading.extractor, true);
        planned = plan(flow, scope, &situation)?;
    };
    loading.plan.escalation.into_iter().for_each(|why| run.say(why));
    diff::rejudge(&loading.writer, &loading.staged)?;
    gone_files::note(&mut loading.writer, &loading.extractor, loading.plan.write == Write::Replace);
    loading.write()?;

    let Loading { mut writer, extractor, plan, staged, .. } = loading;
    diff::finish(&mut writer, &extractor, &staged, hashes)?;
    writer.compared_all = plan.range == ReadRange::Everything && plan.write == Write::Replace;
    let is_incomplete = staged.has_gaps || (staged.bad.is_some() && rejects::has_nameless(&writer.table)?);
    let reached = Reached { highest, is_full: plan.mode == Mode::Full, is_incomplete };
    let watermark = watermark::next(old_watermark.cloned(), reached, |a, b| run.tx.is_below(a, b))?;
    // Without a key, two different rows of the source may look alike.
    if !flow.key.is_empty() && (plan.mode == Mode::Full || run.outcome().counts.changed() > 0) {
        twins::note_overlap(&writer)?;
    }
    let is_routine =
        *scope == Scope::Configured && !(situation.changed || situation.inputs_revised || situation.went_back);
    writer.revised |= last.is_none() || (!is_routine && run.outcome().counts.changed() > 0);
    // A period is not all that the inputs have gained, so the next run must still look at that.
    let input_revisions = match &last {
        Some(last) if plan.mode == Mode::Window && !situation.inputs_revised => last.input_revisions.clone(),
        _ => inputs.state(),
    };
    let state =
        FlowState { fingerprint, columns: staged.column_names(), watermark, input_revisions, ..writer.next_state() };
    Ok((writer, state))
}
