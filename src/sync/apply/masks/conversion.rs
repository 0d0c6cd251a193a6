//! Giving a new mask to all that is stored.

use indexmap::IndexSet;

use super::record::{Record, ask_for_rereading, configured, require_same_key};
use crate::config::{Flow, Settings};
use crate::model::{Error, MaskKey, Result, TableName};
use crate::sync::apply::copies::forget_events;
use crate::sync::run::Run;
use crate::warehouse::{FlowState, FlowTable, Masker, NewMask, Spool, feed, remnants, row_hashes};

/// The flow's tables that lack one of its masks. One that it has left to another flow follows that flow's.
fn lagging<'s>(settings: &Settings, flow: &Flow, states: &'s [FlowState]) -> IndexSet<&'s TableName> {
    let masks = configured(flow);
    let is_own = |state: &&FlowState| {
        state.table == flow.into
            || ((state.flow == flow.name || flow.renamed_from.contains(&state.flow))
                && settings.flows.values().all(|other| other.into != state.table))
    };
    let lags = |state: &&FlowState| {
        masks.iter().any(|(name, mask)| Record::of(&state.observations).masks.get(name) != Some(mask))
    };
    states.iter().filter(is_own).filter(lags).map(|state| &state.table).collect()
}

pub fn lacks_masks(settings: &Settings, flow: &Flow, states: &[FlowState]) -> bool {
    !flow.masks.is_empty() && !lagging(settings, flow, states).is_empty()
}

/// Gives the states of all flows as they then stand.
pub fn convert(run: &Run<'_>, states: Vec<FlowState>) -> Result<Vec<FlowState>> {
    let (settings, flow) = (run.context.settings, run.flow);
    if !lacks_masks(settings, flow, &states) {
        return Ok(states);
    }
    for view in lagging(settings, flow, &states) {
        convert_table(run, view, &states)?;
    }
    FlowState::all(run.tx)
}

/// A column has one type, so the rows of all the table's flows are converted at once.
fn convert_table(run: &Run<'_>, view: &TableName, states: &[FlowState]) -> Result<()> {
    let (settings, tx) = (run.context.settings, run.tx);
    let sharers: Vec<&FlowState> = states.iter().filter(|state| state.table == *view).collect();
    require_same_key(run, sharers.iter().copied())?;
    let table = FlowTable::open(tx, view, &run.flow.name, run.context.run)?;
    let new = new_masks(run.flow, &table, &sharers)?;
    let (key, masker) = (settings.mask_key.as_ref(), Masker::new(settings.mask_key.as_ref())?);
    if !new.is_empty() {
        table.mask_rows(&new, &masker)?;
    }
    for mut state in sharers.into_iter().cloned() {
        let is_last = state.is_last(states);
        let (own, mut record) = (state.open_table(tx, 0)?, Record::of(&state.observations));
        if is_last && record.masks.is_empty() {
            key.map(|key| feed::key_signatures(&own, key)).transpose()?;
        }
        if !new.is_empty() {
            if is_last {
                own.mask_rejects(&new, &masker)?;
                if key.is_some() { row_hashes::encrypt(&own, &masker) } else { row_hashes::clear(&own) }?;
                forget_events(&own, &mut state.observations)?;
            }
            if run.task.commits() {
                remnants::note(&settings.data_dir, &state.flow)?;
                Spool::discard(&settings.data_dir, &state.flow)?;
            }
            record.key_check = key.map(MaskKey::check).or(record.key_check);
            record.untold.extend(new.iter().map(|new| new.column.clone()));
        }
        let mut replaced = Vec::new();
        for (name, mask) in configured(run.flow) {
            if record.masks.insert(name.clone(), mask).is_some_and(|old| old != mask) && own.column(&name).is_some() {
                replaced.push(name);
            }
        }
        if !replaced.is_empty() {
            ask_for_rereading(&mut state, &replaced);
        }
        record.store(&mut state.observations);
        state.save(tx)?;
    }
    Ok(())
}

fn new_masks(flow: &Flow, table: &FlowTable<'_>, sharers: &[&FlowState]) -> Result<Vec<NewMask>> {
    let records: Vec<Record> = sharers.iter().map(|state| Record::of(&state.observations)).collect();
    let mut new = Vec::new();
    for (name, mask) in configured(flow) {
        let lags = records.iter().any(|record| record.masks.get(&name) != Some(&mask));
        let Some(column) = table.columns.iter().find(|column| lags && column.name.to_lowercase() == name) else {
            continue;
        };
        if let Some(state) = sharers.iter().find(|state| state.key.iter().any(|key| key.to_lowercase() == name)) {
            return Err(Error::failed(format!(
                "{name} cannot be masked yet: it is the key of the stored rows of {}",
                state.flow
            ))
            .hint("load that flow with its new key first, and then add the mask"));
        }
        let had_one = records.iter().any(|record| record.masks.contains_key(&name) || record.former.contains(&name));
        new.push(NewMask { column: column.name.clone(), mask, had_one });
    }
    Ok(new)
}
