//! Each flow's state, and a copy of all of them in memory, so that a run need not read thousands to find its own.

use std::cell::{Cell, RefCell};
use std::collections::HashSet;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use jiff::Timestamp;

use super::catalog::Catalog;
use crate::model::{Result, RunId, TableName, Value};

/// The catalog is copied once one table in so many has been described, which by then has cost about as much.
const DESCRIBED_SHARE: usize = 16;
const FEWEST_DESCRIBED: usize = 8;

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

/// What is committed, once it has been read. It lasts as long as the file is open, which keeps other writers out.
#[derive(Clone, Default)]
pub struct StateCache(Arc<Mutex<Committed>>);

#[derive(Default)]
struct Committed {
    states: Option<Vec<FlowState>>,
    /// The flows that have rejects. Any commit of more than a state has it read again.
    rejecting: Option<HashSet<String>>,
    /// Any commit that may have changed a table's or a view's definition drops it.
    catalog: Option<Arc<Catalog>>,
    /// How many tables have been described since then.
    described: usize,
}

impl StateCache {
    fn lock(&self) -> MutexGuard<'_, Committed> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// `None` until the states have been read.
    pub fn peek<T>(&self, look: impl FnOnce(&[FlowState]) -> T) -> Option<T> {
        self.lock().states.as_deref().map(look)
    }
}

/// The cache, and what one transaction has done to that which it copies.
pub struct States {
    cache: StateCache,
    changes: RefCell<Vec<StateChange>>,
    has_written_more: Cell<bool>,
    has_redefined: Cell<bool>,
}

pub enum StateChange {
    Added(Box<FlowState>),
    Removed { flow: String, table: TableName },
}

impl States {
    pub fn new(cache: StateCache) -> Self {
        Self { cache, changes: RefCell::default(), has_written_more: Cell::new(false), has_redefined: Cell::new(false) }
    }

    /// `read` gives what is committed at the time of its call. The states are in no order.
    pub fn committed<T>(
        &self,
        read: impl FnOnce() -> Result<Vec<FlowState>>,
        look: impl FnOnce(&[FlowState]) -> T,
    ) -> Result<T> {
        let cached = &mut self.cache.lock().states;
        let states = cached.take().map_or_else(read, Ok)?;
        Ok(look(cached.insert(states)))
    }

    /// Whether `flow` has committed rejects. `read` gives the flows that have, at the time of its call.
    pub fn has_rejects(&self, flow: &str, read: impl FnOnce() -> Result<HashSet<String>>) -> Result<bool> {
        let cached = &mut self.cache.lock().rejecting;
        let flows = cached.take().map_or_else(read, Ok)?;
        Ok(cached.insert(flows).contains(flow))
    }

    /// The committed catalog, if there is a copy.
    pub fn catalog(&self) -> Option<Arc<Catalog>> {
        self.cache.lock().catalog.clone()
    }

    /// Counts a table that had to be described. `read` gives the catalog at the time of its call.
    pub fn note_described(&self, read: impl FnOnce() -> Option<Catalog>) {
        let Committed { states, catalog, described, .. } = &mut *self.cache.lock();
        *described += 1;
        let enough = FEWEST_DESCRIBED.max(states.as_ref().map_or(0, Vec::len) / DESCRIBED_SHARE);
        if catalog.is_none() && *described >= enough {
            (*catalog, *described) = (read().map(Arc::new), 0);
        }
    }

    pub fn note_statement(&self, statement: &str) {
        self.has_redefined.set(self.has_redefined.get() || Catalog::may_be_outdated_by(statement));
    }

    /// Whether `state` is known to be its flow's only one, and stored but for its last run and that run's time.
    pub fn has_all_but_run(&self, state: &FlowState) -> bool {
        let is_same = |all: &[FlowState]| match Vec::from_iter(all.iter().filter(|old| old.flow == state.flow))[..] {
            [old] => *state == FlowState { last_run: state.last_run, loaded_at: state.loaded_at, ..old.clone() },
            _ => false,
        };
        self.changes.borrow().is_empty() && self.cache.peek(is_same) == Some(true)
    }

    /// Notes a change of anything but the states.
    pub fn note_write(&self) {
        self.has_written_more.set(true);
    }

    pub fn note(&self, change: StateChange) {
        self.changes.borrow_mut().push(change);
    }

    /// The cache may have been read since the commit, so a state is always removed before it is added.
    pub fn follow_commit(&self, has_succeeded: bool) {
        let Committed { states: cached, rejecting, catalog, described } = &mut *self.cache.lock();
        if self.has_redefined.get() {
            (*catalog, *described) = (None, 0);
        }
        rejecting.take_if(|_| self.has_written_more.get());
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
