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
        let shown: Vec<&str> = removed.iter().map(String::as_str).filter(|name| is_read(flow, name)).collect();
        if !shown.is_empty() {
            unmask(run, &shown.join(", "), record.set_in)?;
        }
        ask_for_rereading(state, &removed);
    }
    record.former.extend(removed.iter().cloned());
    let set_in = (!masks.is_empty()).then(|| Home::of(run));
    Record { masks, set_in, ..record }.store(observations);
    Ok(MaskChanges { added: !added.is_empty(), removed })
}

/// Where a table has passed to a flow that is defined elsewhere, its mask was more likely forgotten than removed.
fn unmask(run: &Run<'_>, columns: &str, set_in: Option<Home>) -> Result<()> {
    if run.is_forced() || set_in.is_none_or(|home| home == Home::of(run)) {
        run.warn(format!("the mask of {columns} was removed, so clear values are stored from now on"));
        return Ok(());
    }
    run.outcome().forceable = true;
    let cause = format!("{} would store {columns} in the clear, which the table's earlier flow masked", run.flow.name);
    let error = run.flow.say_where_to_set("mask", Error::held(cause).hint("give this flow the same `mask`"));
    Err(error.hint(format!("if the mask should go: {}", run.repeated_command(" --force"))))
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
