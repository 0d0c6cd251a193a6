//! What each flow's runs add up to. It outlives the run log's pruning.

use rusqlite::{Transaction, params};
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::columns::Json;
use super::store::State;
use crate::model::{Result, RunId};

#[derive(Default)]
pub struct LedgerChanges {
    /// By flow. `None` removes its ledger.
    pub ledgers: Vec<(String, Option<Value>)>,
    /// The runs that they take into account.
    pub judged: Vec<RunId>,
}

impl LedgerChanges {
    pub(super) fn write(&self, transaction: &Transaction<'_>) -> rusqlite::Result<()> {
        for (flow, ledger) in &self.ledgers {
            match ledger {
                Some(ledger) => transaction
                    .prepare_cached("REPLACE INTO ledgers VALUES (?, ?)")?
                    .execute(params![flow, Json(ledger)]),
                None => transaction.execute("DELETE FROM ledgers WHERE flow = ?", [flow]),
            }?;
        }
        let mut judge = transaction.prepare_cached("UPDATE runs SET judged = 1 WHERE run = ?")?;
        self.judged.iter().try_for_each(|run| judge.execute([run]).map(drop))
    }
}

impl State {
    pub fn ledgers<T: DeserializeOwned>(&self) -> Result<Vec<(String, T)>> {
        self.with(|connection| {
            let mut statement = connection.prepare("SELECT flow, ledger FROM ledgers")?;
            statement.query_map([], |row| Ok((row.get(0)?, row.get::<_, Json<T>>(1)?.0)))?.collect()
        })
    }

    pub fn save_ledgers(&self, changes: &LedgerChanges) -> Result<()> {
        self.with(|connection| {
            let transaction = connection.transaction()?;
            changes.write(&transaction)?;
            transaction.commit()
        })
    }
}
