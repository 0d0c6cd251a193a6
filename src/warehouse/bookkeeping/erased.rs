//! The keys that `purge --where` erased. They are tombstones that only `purge --all` lifts.

use super::tombstones::{ERASED, IS_ERASED};
use crate::model::{Column, Result, quote_name, quote_text};
use crate::warehouse::sql::{from_json, is_lost_as};
use crate::warehouse::{FlowState, FlowTable, Observations, Rows, Transaction};

/// Has the key's columns, so that a flow without erasures need not ask for any.
const OBSERVATION: &str = "erased_key";
/// The `why` of an erased key that the last sweep did not find at the source.
const ERASED_AND_ABSENT: &str = "erased and absent";

#[derive(Clone)]
pub struct Erased {
    /// The flow's name, as SQL.
    flow: String,
    /// With the types that it had at the last erasure. Since then they may only have widened.
    pub key: Vec<Column>,
}

/// One value for a key, in which NULL equals NULL.
fn as_one(cells: impl Iterator<Item = String>) -> String {
    format!("create_sort_key({})", cells.map(|cell| cell + ", 'ASC NULLS FIRST'").collect::<Vec<_>>().join(", "))
}

impl Erased {
    /// `None` if the flow has no erased key.
    pub fn of(flow: &str, states: &[FlowState]) -> Option<Self> {
        let own = states.iter().rev().filter(|state| state.flow == flow);
        own.filter_map(|state| state.observations.get(OBSERVATION)).next().map(|key| Self::new(flow, key))
    }

    pub fn new(flow: &str, key: Vec<Column>) -> Self {
        Self { flow: quote_text(flow), key }
    }

    pub fn note_in(&self, observations: &mut Observations) {
        observations.set(OBSERVATION, &self.key);
    }

    pub fn lift_all(tx: &Transaction, flow: &str) -> Result<()> {
        tx.write(&format!("DELETE FROM _mirrorpond.tombstones WHERE flow = {} AND {IS_ERASED}", quote_text(flow)))
            .map(drop)
    }

    /// The tombstones as a relation: the key in the types of `key`, `__mp_why` and `__mp_key`.
    fn tombstones(&self, key: &[Column]) -> String {
        format!(
            "(SELECT {}, g.why AS __mp_why, g.key AS __mp_key FROM _mirrorpond.tombstones g WHERE g.flow = {} AND {IS_ERASED})",
            from_json("g.key", key),
            self.flow
        )
    }

    fn own_key(&self) -> String {
        as_one(self.key.iter().map(|column| quote_name(&column.name)))
    }

    /// The key of a staged row, or NULL if no erased key could be it. `holders` gives the staged columns of a column
    /// of the key, of which a row fills one. `None` if there is none.
    fn staged_key(&self, holders: impl Fn(&str) -> Vec<Column>) -> Option<String> {
        let (mut cells, mut lost) = (Vec::new(), "false".to_owned());
        for Column { name, ty } in &self.key {
            let holders = Some(holders(name)).filter(|holders| !holders.is_empty())?;
            let casts: Vec<_> =
                holders.iter().map(|one| format!("TRY_CAST({} AS {ty})", quote_name(&one.name))).collect();
            cells.push(format!("coalesce({})", casts.join(", ")));
            lost.extend(holders.iter().filter(|one| one.ty != *ty).map(|one| format!(" OR {}", is_lost_as(one, ty))));
        }
        Some(format!("if({lost}, NULL, {})", as_one(cells.into_iter())))
    }

    fn key_in(&self, rows: &Rows<'_>) -> Option<String> {
        self.staged_key(|name| rows.column(name).into_iter().cloned().collect())
    }

    /// Unlike a join, `IN` leaves rows in their order.
    fn has(&self, key: &str) -> String {
        format!("coalesce({key} IN (SELECT {} FROM {}), false)", self.own_key(), self.tombstones(&self.key))
    }

    /// Whether a staged row's key is erased.
    pub(in crate::warehouse) fn test(&self, holders: impl Fn(&str) -> Vec<Column>) -> Option<String> {
        self.staged_key(holders).map(|key| self.has(&key))
    }

    pub fn drop_from(&self, rows: &Rows<'_>) -> Result<()> {
        let Some(key) = self.key_in(rows) else { return Ok(()) };
        rows.tx.execute(&format!("DELETE FROM {} WHERE {}", rows.table, self.has(&key))).map(drop)
    }

    pub fn keys<'t>(&self, table: &FlowTable<'t>) -> Result<Rows<'t>> {
        table.keys(&format!("SELECT {} FROM {}", table.key_list(), self.tombstones(&table.key_columns())))
    }

    /// Those that the source had at the last sweep. Summaries that count them in come out level.
    pub fn keys_at_source<'t>(&self, table: &FlowTable<'t>) -> Result<Rows<'t>> {
        let tombstones = self.tombstones(&table.key_columns());
        table.keys(&format!("SELECT {} FROM {tombstones} WHERE __mp_why = '{ERASED}'", table.key_list()))
    }

    /// Notes which keys are among those that a sweep has `listed`. It asked for all, or else for `asked`.
    pub fn note_listed(&self, listed: &Rows<'_>, asked: Option<&Rows<'_>>) -> Result<()> {
        let is_among = |rows: &Rows<'_>| {
            let key = self.key_in(rows).unwrap_or("NULL".to_owned());
            format!("{} IN (SELECT {key} FROM {} WHERE {})", self.own_key(), rows.table, self.has(&key))
        };
        let (tx, is_asked) = (listed.tx, asked.map_or("true".to_owned(), is_among));
        let changed = tx.keep(&format!(
            "FROM (SELECT __mp_key, __mp_why,
                CASE WHEN {} THEN '{ERASED}' WHEN {is_asked} THEN '{ERASED_AND_ABSENT}' END AS __mp_new_why FROM {})
            WHERE __mp_new_why <> __mp_why",
            is_among(listed),
            self.tombstones(&self.key)
        ))?;
        if tx.any(&changed)? {
            let of_flow = format!("flow = {} AND key = __mp_key", self.flow);
            tx.write(&format!("UPDATE _mirrorpond.tombstones SET why = __mp_new_why FROM {changed} WHERE {of_flow}"))?;
        }
        Ok(())
    }
}
