//! Turning a table's history on or off as its flows say.

use crate::model::{Error, Result};
use crate::sync::run::Run;
use crate::warehouse::FlowTable;

pub fn settle(run: &Run<'_>, table: &FlowTable<'_>) -> Result<()> {
    let (flow, mut flows) = (run.flow, run.context.settings.flows.values());
    if !flow.history {
        // The config refuses this among its own flows, but it cannot foresee a mirror's.
        if let Some(other) = flows.find(|other| other.history && other.into == flow.into) {
            return Err(Error::failed(format!(
                "{} keeps the history of {}, and {} does not",
                other.name, flow.into, flow.name
            ))
            .hint("flows that share a table must agree on `history`, and it needs a `key` in each"));
        }
    } else if !table.has_history()
        && let name = flow.into.history()
        && let Some(other) = flows.find(|other| other.into == name)
    {
        return Err(Error::failed(format!(
            "the history of {} needs the name {name}, which {} loads",
            flow.into, other.name
        ))
        .hint("give one of the two another `into`, or do without `history`"));
    }
    if !flow.history && table.is_recording() && run.task.commits() {
        run.warn(format!("the history of {} ends with this run, since the flow has no `history: true`", flow.into));
    }
    table.keep_history(flow.history);
    Ok(())
}
