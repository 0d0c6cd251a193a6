//! Queries for a person who looks through one flow's rows.

use super::sql::{joined, list, literal, names};
use super::states::FlowState;
use super::store::Warehouse;
use super::transaction::Transaction;
use crate::model::{Column, Error, Result, TableName, Value, quote_name, quote_text};

pub struct Browser {
    flow: String,
    pub table: TableName,
    pub key: Vec<Column>,
    /// Those of the view.
    pub columns: Vec<Column>,
    /// On or off.
    pub has_history: bool,
}

impl Warehouse {
    /// Opens the table that the flow loaded last, unless it has rows in `preferred`.
    pub fn browse(&self, flow: &str, preferred: Option<&TableName>) -> Result<Option<Browser>> {
        let tx = Transaction::snapshot(self)?;
        let own = FlowState::all(&tx)?.into_iter().filter(|state| state.flow == flow);
        let Some(state) = own.max_by_key(|state| (Some(&state.table) == preferred, state.loaded_at)) else {
            return Ok(None);
        };
        let table = state.open_table(&tx, 0)?;
        Ok(table.exists().then(|| Browser {
            key: table.key_columns(),
            has_history: table.has_history(),
            flow: state.flow,
            table: state.table,
            columns: table.columns.clone(),
        }))
    }
}

impl Browser {
    fn select(&self, more: &str, from: &TableName, test: &str, order: &str) -> String {
        let (columns, from, flow) = (list(&names(&self.columns)), from.sql(), quote_text(&self.flow));
        format!("SELECT {columns}{more} FROM {from} WHERE _flow = {flow} AND {test} {order}")
    }

    /// By key, or without one as they are stored.
    pub fn live(&self) -> String {
        let order = if self.key.is_empty() { String::new() } else { format!("ORDER BY {}", list(&names(&self.key))) };
        self.select("", &self.table.all(), "_deleted_at IS NULL", &order)
    }

    /// The latest first.
    pub fn deleted(&self) -> String {
        let order = format!("ORDER BY _deleted_run DESC{}", joined(&names(&self.key), "", |name| format!(", {name}")));
        self.select(", _deleted_at, _deleted_why, _deleted_run", &self.table.all(), "_deleted_at IS NOT NULL", &order)
    }

    /// Those of the row whose key has these texts, the latest first.
    pub fn versions(&self, key: Vec<Option<String>>) -> Result<String> {
        if key.len() != self.key.len() || key.is_empty() {
            return Err(Error::usage(format!("the key of {} is [{}]", self.flow, names(&self.key).join(", ")))
                .hint("give one value for each of its columns"));
        }
        let test = |(Column { name, ty }, text): (&Column, Option<String>)| {
            let name = quote_name(name);
            let Some(text) = text.map(|text| literal(&Value::Text(text))) else { return format!("{name} IS NULL") };
            let is_equal = format!("{name} = TRY_CAST({text} AS {ty})");
            // The cast alone would round 1.4 to the key 1.
            if ty.digits().is_some() {
                format!("{is_equal} AND {name}::VARCHAR::DOUBLE = TRY_CAST({text} AS DOUBLE)")
            } else {
                is_equal
            }
        };
        let test = self.key.iter().zip(key).map(test).collect::<Vec<_>>().join(" AND ");
        Ok(self.select(", _valid_from, _valid_to, _run", &self.table.history(), &test, "ORDER BY _valid_from DESC"))
    }
}
