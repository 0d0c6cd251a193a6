//! What the warehouse remembers of each flow.

use std::collections::BTreeSet;

use jiff::Timestamp;

use super::tombstones::IS_ERASED;
use crate::model::{Column, ColumnType, Error, Result, RunId, TableName, Value, quote_name, quote_text};
use crate::warehouse::sql::{is_of, literal};
use crate::warehouse::states::{FlowState, Observations, StateChange};
use crate::warehouse::{FlowTable, Transaction};

/// The bookkeeping tables whose rows belong to a flow, `flows` aside.
const FLOW_TABLES: [&str; 5] = ["rejects", "tombstones", "files", "events", "row_hashes"];

impl FlowState {
    pub fn all(tx: &Transaction) -> Result<Vec<Self>> {
        fn json<T: serde::de::DeserializeOwned>(text: &str) -> duckdb::Result<T> {
            serde_json::from_str(text).map_err(|error| duckdb::Error::ToSqlConversionFailure(error.into()))
        }
        let sql = "SELECT flow, table_schema, table_name, fingerprint, column_names, key_names, coalesce(mark, 'null'),
                snapshot_position, revision, input_revisions, last_run, epoch_us(loaded_at), coalesce(observations, '{}')
            FROM _mirrorpond.flows ORDER BY flow, loaded_at";
        tx.select(sql, |row| {
            let text = |i| row.get::<_, String>(i);
            Ok(Self {
                flow: text(0)?,
                table: TableName::new(text(1)?, text(2)?),
                fingerprint: text(3)?,
                columns: json(&text(4)?)?,
                key: json(&text(5)?)?,
                watermark: json(&text(6)?)?,
                snapshot_position: row.get(7)?,
                revision: row.get(8)?,
                input_revisions: row.get(9)?,
                last_run: row.get(10)?,
                loaded_at: Timestamp::from_microsecond(row.get(11)?).unwrap_or_default(),
                observations: Observations(json(&text(12)?)?),
            })
        })
    }

    /// Those of these flows and of these tables, with all others of the same tables, and then of the same flows.
    pub fn around(tx: &Transaction, flows: &[&String], tables: &[&TableName]) -> Result<Vec<Self>> {
        let pick = |all: &[Self]| {
            let named = all.iter().filter(|state| flows.contains(&&state.flow)).map(|state| &state.table);
            let tables: Vec<&TableName> = named.chain(tables.iter().copied()).collect();
            let sharers = all.iter().filter(|state| tables.contains(&&state.table));
            let flows: BTreeSet<&String> = sharers.map(|state| &state.flow).collect();
            let mut picked: Vec<Self> = all.iter().filter(|state| flows.contains(&state.flow)).cloned().collect();
            picked.sort_by(|a, b| (&a.flow, a.loaded_at).cmp(&(&b.flow, b.loaded_at)));
            picked
        };
        if tx.has_begun() { Ok(pick(&Self::all(tx)?)) } else { tx.states.committed(|| Self::all(tx), pick) }
    }

    pub fn save(&self, tx: &Transaction) -> Result<()> {
        fn json(value: &impl serde::Serialize) -> Result<String> {
            serde_json::to_string(value).map(|text| quote_text(&text)).map_err(|error| Error::failed(error.to_string()))
        }
        let optional = |text: &Option<String>| text.as_deref().map_or("NULL".to_owned(), quote_text);
        let loaded_at = Timestamp::from_microsecond(self.loaded_at.as_microsecond()).unwrap_or_default();
        let saved = StateChange::Added(Box::new(Self { loaded_at, ..self.clone() }));
        // Most runs change nothing else, and this costs them a third as much.
        if tx.states.has_all_but_run(self) {
            // The time has no cast, which would take a third of the planning.
            let (run, flow) = (self.last_run, quote_text(&self.flow));
            tx.write_state(&format!(
                "UPDATE _mirrorpond.flows SET last_run = {run}, loaded_at = '{loaded_at:.6}' WHERE flow = {flow}"
            ))?;
            tx.states.note(self.removal());
            tx.states.note(saved);
            return Ok(());
        }
        self.forget(tx)?;
        let values = [
            quote_text(&self.flow),
            quote_text(&self.table.schema),
            quote_text(&self.table.name),
            quote_text(&self.fingerprint),
            json(&self.columns)?,
            json(&self.key)?,
            self.watermark.as_ref().map_or(Ok("NULL".to_owned()), json)?,
            optional(&self.snapshot_position),
            self.revision.to_string(),
            optional(&self.input_revisions),
            self.last_run.to_string(),
            literal(&Value::Instant(loaded_at)),
            json(&self.observations.0)?,
        ];
        tx.write_uncounted(&format!("INSERT INTO _mirrorpond.flows VALUES ({})", values.join(", ")))?;
        tx.states.note(saved);
        Ok(())
    }

    pub fn forget(&self, tx: &Transaction) -> Result<()> {
        tx.write_uncounted(&format!("DELETE FROM _mirrorpond.flows WHERE {}", self.row()))?;
        tx.states.note(self.removal());
        Ok(())
    }

    fn row(&self) -> String {
        format!("flow = {} AND {}", quote_text(&self.flow), is_of(&self.table))
    }

    fn removal(&self) -> StateChange {
        StateChange::Removed { flow: self.flow.clone(), table: self.table.clone() }
    }

    /// Whether its flow loaded this table last, so that the flow's rejects, tombstones and other bookkeeping are of it.
    pub fn is_last(&self, states: &[Self]) -> bool {
        states.iter().all(|other| other.flow != self.flow || other.loaded_at <= self.loaded_at)
    }

    /// The flow's part of its table, under the key of its last load.
    pub fn open_table<'t>(&self, tx: &'t Transaction, run: RunId) -> Result<FlowTable<'t>> {
        let mut table = FlowTable::open(tx, &self.table, &self.flow, run)?;
        table.key.clone_from(&self.key);
        Ok(table)
    }

    /// Gives the flow's rows and bookkeeping to `flow`, in the table of `view`. If that is another
    /// table, it must not exist yet, and the old one must hold no other flow.
    pub fn hand_over(&self, tx: &Transaction, flow: &str, view: &TableName) -> Result<()> {
        let (from, to, table) = (quote_text(&self.flow), quote_text(flow), view.all().sql());
        let (mut old, owner) = (self.open_table(tx, 0)?, format!("if(_flow = {from}, {to}, _flow)"));
        if self.table == *view {
            // After an UPDATE, the run could no longer change the table's columns.
            old.convert("_flow", &ColumnType::Text, &owner)?;
        } else {
            tx.create_schema(&view.schema)?;
            tx.write(&format!("CREATE TABLE {table} AS SELECT * REPLACE ({to} AS _flow) FROM {}", old.sql()))?;
            if let Some(mut history) = old.history.take() {
                history.move_to(view)?;
                history.alter(&format!("ALTER _flow TYPE VARCHAR USING {owner}"))?;
            }
            old.drop_whole()?;
        }
        for name in FLOW_TABLES {
            tx.write(&format!("UPDATE _mirrorpond.{name} SET flow = {to} WHERE flow = {from}"))?;
        }
        self.forget(tx)?;
        Self { flow: flow.to_owned(), table: view.clone(), ..self.clone() }.save(tx)
    }

    /// Whether a run after `seen` wrote a row whose `cursor`, read as its type, is below `bound`.
    pub fn wrote_below(&self, tx: &Transaction, seen: RunId, cursor: &Column, bound: &Value) -> Result<bool> {
        tx.any(&format!(
            "{} WHERE _flow = {} AND _run > {seen} AND TRY_CAST({} AS {}) < {}",
            self.table.all().sql(),
            quote_text(&self.flow),
            quote_name(&cursor.name),
            cursor.ty,
            literal(bound)
        ))
    }
}

/// Forgets what was known of an earlier table of `view`, one that was dropped by hand.
pub fn forget_dropped(tx: &Transaction, view: &TableName) -> Result<()> {
    if !tx.any(&format!("_mirrorpond.flows WHERE {}", is_of(view)))? {
        return Ok(());
    }
    let (stale, others): (Vec<_>, Vec<_>) = FlowState::all(tx)?.into_iter().partition(|state| state.table == *view);
    for state in stale {
        state.forget(tx)?;
        if others.iter().all(|other| other.flow != state.flow) {
            forget_bookkeeping(tx, &state.flow)?;
        }
    }
    Ok(())
}

/// Forgets the flow's rejects, its tombstones, and how far its feed was read. Erased keys stay.
pub fn forget_bookkeeping(tx: &Transaction, flow: &str) -> Result<()> {
    let forget = |name| {
        let test = if name == "tombstones" { &format!("NOT {IS_ERASED}") } else { "true" };
        tx.write(&format!("DELETE FROM _mirrorpond.{name} WHERE flow = {} AND {test}", quote_text(flow)))
    };
    FLOW_TABLES.into_iter().try_for_each(|name| forget(name).map(drop))
}
