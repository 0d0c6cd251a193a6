//! The spans of time that a history covers, and the last time and number that it gave out.

use jiff::Timestamp;

use crate::model::{Result, TableName, Value, quote_text};
use crate::warehouse::sql::{is_of, literal};
use crate::warehouse::transaction::Transaction;

/// The table's spans, as a relation with a `WHERE`.
pub fn spans(view: &TableName) -> String {
    format!("_mirrorpond.history WHERE {}", is_of(view))
}

pub struct Coverage<'a> {
    pub(super) tx: &'a Transaction,
    pub(super) view: &'a TableName,
}

impl Coverage<'_> {
    pub fn is_open(&self) -> Result<bool> {
        self.tx.any(&format!("{} AND covered_to IS NULL", spans(self.view)))
    }

    /// The last time, in microseconds, and the last version's number.
    pub fn last(&self) -> Result<(i64, u64)> {
        let last = "coalesce(epoch_us(max(last_time)), 0), coalesce(max(last_version), 0)";
        Ok(self.tx.select(&format!("SELECT {last} FROM {}", spans(self.view)), |row| row.try_into())?[0])
    }

    /// Notes a write at `time`, which begins a span if none is open, and ends it unless the history `is_on`.
    pub fn cover(&self, is_on: bool, time: &str, last_version: u64) -> Result<()> {
        if !self.is_open()? {
            let [schema, name] = [&self.view.schema, &self.view.name].map(|text| quote_text(text));
            let span = format!("{schema}, {name}, {time}, NULL, {time}, {last_version}");
            return self.tx.write(&format!("INSERT INTO _mirrorpond.history VALUES ({span})")).map(drop);
        }
        let end = if is_on { "NULL" } else { time };
        let set = format!("covered_to = {end}, last_time = {time}, last_version = {last_version}");
        self.update(&set, "covered_to IS NULL")
    }

    /// Covers no moment before the last of the versions `gone` had ended. A current one ends now.
    pub fn uncover(&self, gone: &str) -> Result<()> {
        let now = format!("greatest({}, last_time)", literal(&Value::Instant(Timestamp::now())));
        let (ended, has_current) =
            (format!("(SELECT max(_valid_to) FROM {gone})"), format!("{gone} WHERE _valid_to IS NULL"));
        let cut = if self.tx.any(&has_current)? { now } else { ended };
        let from = format!("least(greatest(covered_from, {cut}), covered_to)");
        self.update(&format!("covered_from = {from}, last_time = greatest(last_time, {cut})"), "true")
    }

    pub fn move_to(&self, view: &TableName) -> Result<()> {
        self.update(
            &format!("table_schema = {}, table_name = {}", quote_text(&view.schema), quote_text(&view.name)),
            "true",
        )
    }

    pub fn forget(&self) -> Result<()> {
        self.tx.write(&format!("DELETE FROM {}", spans(self.view))).map(drop)
    }

    fn update(&self, set: &str, test: &str) -> Result<()> {
        self.tx.write(&format!("UPDATE _mirrorpond.history SET {set} WHERE {} AND {test}", is_of(self.view))).map(drop)
    }
}
