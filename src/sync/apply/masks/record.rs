//! Which masks a flow's stored rows have.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::config::{Flow, Mask};
use crate::model::{Error, Result};
use crate::sync::plan::layout::stored_name;
use crate::sync::run::Run;
use crate::warehouse::{FlowState, Observations};

const OBSERVATION: &str = "masks";

/// It is stored. Columns go by their names in the warehouse, in lower case.
#[derive(Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Record {
    pub masks: BTreeMap<String, Mask>,
    pub set_in: Option<Home>,
    /// The columns that had a mask once, and may still hold its values.
    pub former: BTreeSet<String>,
    /// Of the `mask_key` that the rows were masked under.
    pub key_check: Option<String>,
    /// The columns that were converted, until a run has said so.
    pub untold: Vec<String>,
}

/// Where a flow is defined.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Home {
    File,
    Mirror,
    Added,
}

impl Home {
    pub fn of(Run { flow, context, .. }: &Run<'_>) -> Self {
        match flow.mirror {
            Some(_) => Self::Mirror,
            None if context.settings.file_flows.contains_key(&flow.name) => Self::File,
            None => Self::Added,
        }
    }
}

/// The masks that the config gives `flow`, as a record has them.
pub fn configured(flow: &Flow) -> BTreeMap<String, Mask> {
    flow.masks.iter().map(|(name, mask)| (stored_name(name).to_lowercase(), *mask)).collect()
}

impl Record {
    pub fn of(observations: &Observations) -> Self {
        observations.get(OBSERVATION).unwrap_or_default()
    }

    pub fn store(&self, observations: &mut Observations) {
        if *self == Self::default() {
            observations.remove(OBSERVATION);
        } else {
            observations.set(OBSERVATION, self);
        }
    }
}

/// Hashes under two keys would not join, and the old ones cannot be made anew.
pub fn require_same_key<'s>(run: &Run<'_>, states: impl IntoIterator<Item = &'s FlowState>) -> Result<()> {
    let Some(key) = run.context.settings.mask_key.as_ref().filter(|_| !run.flow.masks.is_empty()) else {
        return Ok(());
    };
    let check = key.check();
    let differs = |state: &&FlowState| Record::of(&state.observations).key_check.is_some_and(|stored| stored != check);
    match states.into_iter().find(differs) {
        Some(state) => {
            Err(Error::failed(format!("mask_key is not the one that the rows of {} were masked under", state.flow))
                .hint("put the earlier key back")
                .hint(format!(
                    "or drop the rows, and load them afresh: {}",
                    run.purge_command(&state.flow, &state.table)
                )))
        }
        None => Ok(()),
    }
}

/// Makes the next load read everything, and fill these columns as it does new ones, even where it only appends.
pub fn ask_for_rereading(state: &mut FlowState, columns: &[String]) {
    "a mask changed".clone_into(&mut state.fingerprint);
    state.columns.retain(|name| !columns.contains(&name.to_lowercase()));
}
