//! Keeping a flow's stored rows in line with its masks. Arriving rows are masked in `sync/stage`.

mod conversion;
mod record;

pub use conversion::{convert, lacks_masks};

use super::copies::copies_warning;
use crate::config::{Flow, Selection};
use crate::model::{Error, MaskKey, Result, Task};
use crate::sync::plan::layout::stored_name;
use crate::sync::run::Run;
use crate::warehouse::{FlowState, FlowTable, Observations};
use record::{Home, Record, ask_for_rereading, configured, require_same_key};

/// What has become of a flow's masks since its last run.
#[derive(Default)]
pub struct MaskChanges {
    /// Stored values were masked.
    pub added: bool,
    /// The columns that have lost their mask, in lower case.
    pub removed: Vec<String>,
}

/// Follows [`convert`]. `observations` are those of `state`.
pub fn settle(
    run: &Run<'_>,
    table: &FlowTable<'_>,
    states: &[FlowState],
    state: Option<&mut FlowState>,
    observations: &mut Observations,
) -> Result<MaskChanges> {
    let (flow, mut record) = (run.flow, Record::of(observations));
    if state.is_none() {
        require_masks_of_table(run, table, states)?;
    }
    if flow.masks.is_empty() && record.masks.is_empty() {
        return Ok(MaskChanges::default());
    }
    require_same_key(run, states.iter().filter(|state| state.table == flow.into))?;
    let (masks, added) = (configured(flow), std::mem::take(&mut record.untold));
    if !added.is_empty() && run.task.commits() {
        run.say(format!("the stored values of {} were masked", added.join(", ")));
        copies_warning(run.context.settings, &flow.into).into_iter().for_each(|warning| run.warn(warning));
    }
    let is_removed = |name: &&String| !masks.contains_key(*name) && has_column(table, name);
    let removed: Vec<String> = record.masks.keys().filter(is_removed).cloned().collect();
    if let Some(state) = state.filter(|_| !removed.is_empty()) {
        if !matches!(run.task, Task::Load { .. }) {
            return Err(Error::failed(format!("the mask of {} was removed since the last load", removed.join(", ")))
                .hint(format!("load it first: {}", run.command("run", &flow.name, ""))));
        }
        let exposed = exposed(run, table, &record)?;
        if !exposed.is_empty() {
            run.warn(format!("the mask of {exposed} was removed, so its clear values are stored from now on"));
        }
        ask_for_rereading(state, &removed);
    }
    record.former.extend(removed.iter().cloned());
    let set_in = (!masks.is_empty()).then(|| Home::of(run));
    Record { masks, set_in, ..record }.store(observations);
    Ok(MaskChanges { added: !added.is_empty(), removed })
}

/// A flow that is new to a table meets the masks of those that loaded it before, whatever they were called.
fn require_masks_of_table(run: &Run<'_>, table: &FlowTable<'_>, states: &[FlowState]) -> Result<()> {
    let mut earlier = states.iter().filter(|state| state.table == run.flow.into);
    earlier.try_for_each(|state| exposed(run, table, &Record::of(&state.observations)).map(drop))
}

/// The columns that `record` masks and the flow does not. If the flow is defined elsewhere than those masks were, they
/// were more likely forgotten than removed, and the run is held.
fn exposed(run: &Run<'_>, table: &FlowTable<'_>, record: &Record) -> Result<String> {
    let (flow, masks) = (run.flow, configured(run.flow));
    let is_exposed = |name: &&str| !masks.contains_key(*name) && has_column(table, name) && is_read(flow, name);
    let columns = record.masks.keys().map(String::as_str).filter(is_exposed).collect::<Vec<_>>().join(", ");
    if columns.is_empty() || run.is_forced() || record.set_in.is_none_or(|home| home == Home::of(run)) {
        return Ok(columns);
    }
    run.outcome().forceable = true;
    let cause = format!("{} has no mask for {columns}, which an earlier flow of {} masked", flow.name, flow.into);
    let error = flow.say_where_to_set("mask", Error::held(cause).hint("give this flow the same `mask`"));
    Err(error.hint(format!("if it reads no such column, or the mask should go: {}", run.repeated_command(" --force"))))
}

fn is_read(flow: &Flow, column: &str) -> bool {
    let is_among = |names: &[String]| names.iter().any(|name| stored_name(name).to_lowercase() == column);
    match &flow.selection {
        Selection::Only(names) => is_among(names),
        Selection::AllBut(names) => !is_among(names),
    }
}

fn has_column(table: &FlowTable<'_>, name: &str) -> bool {
    table.columns.iter().any(|column| column.name.to_lowercase() == name)
}

/// Binds the flow to today's `mask_key`, if its table has a masked column. A mirror's table may have none.
pub fn note_key(run: &Run<'_>, table: &FlowTable<'_>, observations: &mut Observations) {
    let mut record = Record::of(observations);
    let check = run.context.settings.mask_key.as_ref().map(MaskKey::check).or(record.key_check);
    record.key_check = check.filter(|_| record.masks.keys().any(|name| has_column(table, name)));
    record.store(observations);
}
