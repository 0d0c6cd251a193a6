//! The flows that are added through the API.

use std::sync::Arc;

use serde::Serialize;
use serde_json::{Value, json};

use super::panics::lock;
use super::schedules::catalog::check_name;
use super::service::Scheduler;
use crate::config::{Settings, Stored};
use crate::model::{Error, Result};

#[derive(Serialize)]
pub struct AddedFlow {
    pub name: String,
    pub definition: Value,
    /// The entry of `flows` that means the same.
    pub yaml: String,
    pub error: Option<String>,
}

pub enum FlowEdit {
    Add(Value),
    AddOrReplace(Value),
    Remove,
}

impl AddedFlow {
    pub fn all(settings: &Settings) -> Result<Vec<Self>> {
        settings.stored.added.keys().map(|name| Self::named(settings, name)).collect()
    }

    pub fn named(settings: &Settings, name: &str) -> Result<Self> {
        let definition = settings.stored.added.get(name).cloned().ok_or_else(|| {
            Error::usage(format!("there is no added flow named {name}"))
                .hint("the file's flows are changed in the file")
        })?;
        let yaml = serde_yaml::to_string(&json!({ name: literal(&definition) }))
            .map_err(|error| Error::failed(format!("{name} cannot be written as YAML: {error}")))?;
        let error = match settings.file_flows.contains_key(name) {
            true => Some(format!("the flow {name} of {} runs in its place", settings.path.display())),
            false => settings.flows.get(name).and_then(|flow| flow.fault.as_ref()).map(ToString::to_string),
        };
        Ok(Self { name: name.to_owned(), definition, yaml, error })
    }
}

/// With nothing in it that the config file would take for a variable.
fn literal(value: &Value) -> Value {
    match value {
        Value::String(text) => json!(text.replace("${", "$${")),
        Value::Array(items) => items.iter().map(literal).collect(),
        Value::Object(members) => members.iter().map(|(key, member)| (key.clone(), literal(member))).collect(),
        other => other.clone(),
    }
}

impl Scheduler {
    /// Gives the flow as the edit left it, or as it was before its removal.
    pub fn edit_flow(self: &Arc<Self>, name: &str, edit: FlowEdit) -> Result<AddedFlow> {
        let (state, alone) = (&self.runner.state, lock(&self.runner.storing));
        let settings = state.completed(&self.config.settings())?;
        let mut stored = Stored::clone(&settings.stored);
        let flow = match edit {
            FlowEdit::Remove => {
                stored.added.shift_remove(name);
                AddedFlow::named(&settings, name)?
            }
            FlowEdit::Add(_) if settings.flows.contains_key(name) => {
                return Err(taken(format!("there already is a flow named {name}")));
            }
            FlowEdit::Add(definition) | FlowEdit::AddOrReplace(definition) => {
                stored.added.insert(name.to_owned(), definition);
                AddedFlow::named(&with_flow(&settings, &stored, name)?, name)?
            }
        };
        state.save_stored(&settings.stored, &stored)?;
        drop(alone);
        self.refresh();
        Ok(flow)
    }
}

fn taken(cause: String) -> Error {
    Error::usage(cause).hint("choose another name").in_field("name")
}

/// The settings with `stored`, unless its flow `name` could not run, or would spoil another.
fn with_flow(settings: &Settings, stored: &Stored, name: &str) -> Result<Settings> {
    check_name("flow", name)?;
    if settings.file_flows.contains_key(name) {
        return Err(
            Error::usage(format!("the flow {name} comes from {}", settings.path.display())).hint("change it there")
        );
    }
    let edited = settings.with_stored(stored.clone())?;
    let was_sound = |name: &str| settings.flows.get(name).is_some_and(|flow| flow.fault.is_none());
    let spoiled = edited.flows.values().filter(|flow| flow.name == name || was_sound(&flow.name));
    if let Some(fault) = spoiled.filter_map(|flow| flow.fault.as_ref()).next() {
        return Err(fault.clone());
    }
    // A mirror's flow hands its name on only with its table.
    let mirrored = settings.flows.get(name).and_then(|flow| flow.mirror.as_ref());
    match mirrored.filter(|mirrored| edited.flows.values().any(|flow| flow.mirror.as_ref() == Some(*mirrored))) {
        Some(mirrored) => Err(taken(format!("{name} is a flow of the mirror {}", mirrored.mirror))),
        None => Ok(edited),
    }
}
