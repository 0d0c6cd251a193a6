//! Each flow's state, and a copy of all of them in memory, so that a run need not read thousands to find its own.

use std::cell::RefCell;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use jiff::Timestamp;

use crate::model::{Result, RunId, TableName, Value};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct FlowState {
    pub flow: String,
    pub table: TableName,
    pub fingerprint: String,
    pub columns: Vec<String>,
    pub key: Vec<String>,
    pub watermark: Option<Value>,
    pub snapshot_position: Option<String>,
    pub revision: i64,
    pub input_revisions: Option<String>,
    pub last_run: RunId,
    pub loaded_at: Timestamp,
    pub observations: Observations,
}

/// What runs saw of a source, by name, for later runs to compare with. Names and values are stored.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Observations(pub(super) serde_json::Map<String, serde_json::Value>);

impl Observations {
    pub fn get<T: serde::de::DeserializeOwned>(&self, name: &str) -> Option<T> {
        serde_json::from_value(self.0.get(name)?.clone()).ok()
    }

    pub fn set(&mut self, name: &str, value: impl serde::Serialize) {
        self.0.insert(name.to_owned(), serde_json::json!(value));
    }

    /// Says whether it was there.
    pub fn remove(&mut self, name: &str) -> bool {
        self.0.remove(name).is_some()
    }
}

/// The committed states, once they have been read. It lasts as long as the file is open, which keeps other writers out.
#[derive(Clone, Default)]
pub struct StateCache(Arc<Mutex<Option<Vec<FlowState>>>>);

/// The cache, and what one transaction has done to `_mirrorpond.flows`.
pub struct States {
    cache: StateCache,
    changes: RefCell<Vec<StateChange>>,
}

pub enum StateChange {
    Added(Box<FlowState>),
    Removed { flow: String, table: TableName },
}

impl States {
    pub fn new(cache: StateCache) -> Self {
        Self { cache, changes: RefCell::default() }
    }

    fn cached(&self) -> MutexGuard<'_, Option<Vec<FlowState>>> {
        self.cache.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// `read` gives what is committed at the time of its call. The states are in no order.
    pub fn committed<T>(
        &self,
        read: impl FnOnce() -> Result<Vec<FlowState>>,
        look: impl FnOnce(&[FlowState]) -> T,
    ) -> Result<T> {
        let mut cached = self.cached();
        let states = cached.take().map_or_else(read, Ok)?;
        Ok(look(cached.insert(states)))
    }

    /// Whether `state` is known to be stored but for its last run and that run's time.
    pub fn has_all_but_run(&self, state: &FlowState) -> bool {
        let is_same = |old: &FlowState| {
            old.flow == state.flow
                && *state == FlowState { last_run: state.last_run, loaded_at: state.loaded_at, ..old.clone() }
        };
        self.changes.borrow().is_empty() && self.cached().iter().flatten().any(is_same)
    }

    pub fn note(&self, change: StateChange) {
        self.changes.borrow_mut().push(change);
    }

    /// The cache may have been read since the commit, so a state is always removed before it is added.
    pub fn follow_commit(&self, has_succeeded: bool) {
        let mut cached = self.cached();
        let Some(states) = cached.as_mut().filter(|_| has_succeeded) else { return *cached = None };
        for change in self.changes.take() {
            match change {
                StateChange::Added(state) => states.push(*state),
                StateChange::Removed { flow, table } => {
                    states.retain(|state| state.flow != flow || state.table != table)
                }
            }
        }
    }
}
