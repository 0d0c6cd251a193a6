//! The flows that are not in the file: what the state store remembers of them, and how they join the settings.

use std::collections::HashMap;
use std::sync::Arc;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::node::{At, Node};
use super::{Flow, Origin, Relation, Settings, mirror, resolve};
use crate::model::{Error, Result, TableName};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Stored {
    /// Which reading of the store this is. 0 stands for none.
    pub revision: u64,
    /// A dry run has added to it, and the store will not have that.
    pub is_trial: bool,
    /// The flows that were added through the API, in the config's own shape.
    pub added: IndexMap<String, Value>,
    pub tables: Vec<SeenTable>,
    /// Why a source's tables could not be listed at the last try.
    pub unlisted: IndexMap<String, Unlisted>,
}

/// A table that a mirror has seen. It is stored as JSON, so its spellings stay.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct SeenTable {
    pub source: String,
    /// As `table:` takes it.
    pub name: String,
    pub bare_name: String,
    pub is_view: bool,
    /// The source finds it by its bare name.
    pub is_near: bool,
    /// Only case tells its name from another table's.
    pub has_twin: bool,
    pub is_gone: bool,
    pub columns: Vec<String>,
    /// Those that it had, and that a setting of its flow still names.
    pub lost_columns: Vec<String>,
    /// Flow keys, chosen once.
    pub choice: Option<Map<String, Value>>,
    /// The chosen key is one that the source promised to be unique.
    pub key_was_promised: bool,
    /// Why there is no choice yet.
    pub fault: Option<Error>,
    /// The names of its flow that the warehouse may have rows under. No other table's flow gets one of them.
    pub holds: Vec<String>,
    /// The names that it has given up, which the run log may still have.
    pub former: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Unlisted {
    pub error: Error,
    pub unreachable: bool,
}

impl Stored {
    /// Gives each name to the table in that place, and takes it from any other.
    pub fn give(&mut self, names: &HashMap<String, usize>) {
        for table in &mut self.tables {
            table.holds.retain(|name| !names.contains_key(name));
            table.former.retain(|name| !names.contains_key(name));
        }
        names.iter().for_each(|(name, place)| self.tables[*place].holds.push(name.clone()));
    }
}

impl Settings {
    /// These settings with the file's flows, then the added ones, then the mirrors'.
    pub fn with_stored(&self, stored: Stored) -> Result<Self> {
        let mut settings = Self { stored: Arc::new(stored), ..self.clone() };
        settings.join_stored()?;
        Ok(settings)
    }

    /// A flow that makes no sense gets a `fault`, so that it fails alone.
    pub(super) fn join_stored(&mut self) -> Result<()> {
        self.flows = IndexMap::clone(&self.file_flows);
        for (name, definition) in &self.stored.clone().added {
            if !self.flows.contains_key(name) {
                let flow = self.resolve_added(name, definition).or_else(|fault| {
                    let text = |key: &str| definition[key].as_str().map(str::to_owned);
                    let into = resolve::destination(name, text("into"), &At::nowhere()).unwrap_or_default();
                    self.faulty(name, text("source"), text("table"), into, fault)
                })?;
                self.flows.insert(name.clone(), flow);
            }
        }
        mirror::expand(self)?;
        for (name, error) in resolve::disagreements(self) {
            if !self.file_flows.contains_key(&name) {
                self.flows[&name].fault = Some(error);
            }
        }
        while let Err(cycle) = resolve::sort(&mut self.flows) {
            let error = resolve::cycle_error(&cycle, &At::nowhere());
            let joined = cycle.iter().find(|name| !self.file_flows.contains_key(*name));
            let flow = joined.and_then(|name| self.flows.get_mut(name)).ok_or_else(|| error.clone())?;
            (flow.delete_where, flow.fault) = (None, Some(error));
        }
        let mut schedules = std::mem::take(&mut self.schedules);
        schedules.values_mut().flat_map(|schedule| &mut schedule.steps).for_each(|step| step.find_flows(self));
        schedules.values_mut().for_each(|schedule| schedule.find_files(self));
        self.schedules = schedules;
        Ok(())
    }

    /// Validates a flow in the config's own shape that was made outside the file. `${NAME}` stays as it is.
    pub fn resolve_added(&mut self, name: &str, definition: &Value) -> Result<Flow> {
        let node = Node::from_json(definition);
        let at = At::under(None, &node, format!("flows.{name}"));
        let mut beyond = [at.key("configure"), at.key("query_file"), at.key("changes").key("files")].into_iter();
        if let Some(at) = beyond.find(At::is_given) {
            return Err(at.error("an added flow runs no program and reads no file", "put this flow in the config file"));
        }
        let flow = resolve::flow(name, at.read()?, &at, self)?;
        if matches!(flow.origin, Origin::Warehouse { .. }) {
            return Err(at.key("source").error("an added flow reads a source", "put a transform in the config file"));
        }
        if self.mirrors.contains_key(name) {
            return Err(at.error("a mirror has this name", "choose another"));
        }
        let rival = self.flows.values().filter(|other| other.mirror.is_none() && other.name != name);
        resolve::check_name(&flow, rival, &at)?;
        Ok(flow)
    }

    /// A flow that can only fail.
    pub(super) fn faulty(
        &mut self,
        name: &str,
        source: Option<String>,
        table: Option<String>,
        into: TableName,
        fault: Error,
    ) -> Result<Flow> {
        let node = Node::from_json(&json!({"source": "warehouse", "query": "SELECT 1"}));
        let at = At::root(None, &node);
        let origin = match (source, table) {
            (Some(source), Some(name)) => Origin::Source { source, relation: Relation::Table { name, filter: None } },
            (source, _) => Origin::FeedOnly { source },
        };
        let defaults = resolve::flow("faulty", at.read()?, &at, self)?;
        Ok(Flow { name: name.to_owned(), origin, into, fault: Some(fault), ..defaults })
    }
}
