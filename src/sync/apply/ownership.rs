//! Whose rows a table holds: adopting those of a renamed flow, and refusing strangers'.

use crate::config::Origin;
use crate::model::{Error, Result};
use crate::sync::run::Run;
use crate::warehouse::FlowState;

/// Those of the flow under any of its names, and of the tables that it has loaded, loads or reads.
pub fn states_around(Run { flow, tx, .. }: &Run<'_>) -> Result<Vec<FlowState>> {
    let reads = if let Origin::Warehouse { reads, .. } = &flow.origin { &reads[..] } else { &[] };
    let names = Vec::from_iter(flow.renamed_from.iter().chain([&flow.name]));
    FlowState::around(tx, &names, &Vec::from_iter(reads.iter().chain([&flow.into])))
}

/// Gives the states that bear on the flow, as they then stand. Any adoption is part of the run's transaction.
pub fn settle(run: &Run<'_>) -> Result<Vec<FlowState>> {
    let (flow, tx) = (run.flow, run.tx);
    let mut states = states_around(run)?;
    let holds_rows = |state: &FlowState| Ok::<_, Error>(!state.open_table(tx, 0)?.is_empty()?);
    let purge = |state: &FlowState| run.purge_command(&state.flow, &state.table);

    let is_own = |state: &FlowState| state.flow == flow.name && state.table == flow.into;
    let is_earlier = |state: &&FlowState| flow.renamed_from.contains(&state.flow) && !is_own(state);
    for old in &states.iter().filter(is_earlier).cloned().collect::<Vec<_>>() {
        if !holds_rows(old)? {
            continue;
        }
        let alone = states.iter().all(|other| other == old || (other.table != old.table && other.table != flow.into));
        let has_state = states.iter().any(is_own);
        if has_state || (old.table != flow.into && !alone) {
            return Err(Error::failed(format!(
                "{} cannot adopt the rows of {} in {}: they would mix with others",
                flow.name, old.flow, old.table
            ))
            .hint(format!("drop them, and load them afresh: {}", purge(old))));
        }
        old.hand_over(tx, &flow.name, &flow.into)?;
        // This run may yet roll back, and then the next one needs `renamed_from` again.
        run.warn(format!("adopted the rows of {}; any renamed_from can go once a load has succeeded", old.flow));
        states = states_around(run)?;
    }

    let is_claimed = |state: &FlowState| {
        let mut flows = run.context.settings.flows.values().filter(|other| other.into == flow.into);
        flows.any(|other| other.name == state.flow || other.renamed_from.contains(&state.flow))
    };
    for stranger in states.iter().filter(|state| state.table == flow.into) {
        let is_namesake = flow.mirror.as_ref().is_some_and(|mirrored| mirrored.namesakes.contains(&stranger.flow));
        if (is_namesake || !flow.is_neighbour(&stranger.flow)) && !is_claimed(stranger) && holds_rows(stranger)? {
            let mut error = Error::failed(format!(
                "{} holds rows of the flow {}, which no longer loads it",
                flow.into, stranger.flow
            ));
            if !is_namesake {
                error = error
                    .hint(format!("if that flow is now called {}, set renamed_from: {}", flow.name, stranger.flow));
            }
            return Err(error.hint(format!("to drop its rows: {}", purge(stranger))));
        }
    }
    Ok(states)
}
