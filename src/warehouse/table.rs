//! One flow's part of a table.

use super::history::{History, versions_of};
use super::rows::Rows;
use super::sql::{Condition, list, names, same};
use super::transaction::Transaction;
use crate::model::{Column, Constant, Error, Result, RunId, TableName, quote_name, quote_text};

/// Prefer a side table to a new column here: its name would displace a user's column of that name.
const BOOKKEEPING: &[&str] =
    &["_deleted_at", "_deleted_run", "_deleted_why", "_synced_at", "_run", "_flow", "_position"];
/// A table is mirrorpond's if it has the first so many, as every table of the first format has.
const REQUIRED: usize = 7;

fn is_bookkeeping(name: &str) -> bool {
    BOOKKEEPING.iter().any(|taken| taken.eq_ignore_ascii_case(name))
}

/// Whether a source's column must be stored under another name.
pub fn is_reserved_column(name: &str) -> bool {
    is_bookkeeping(name)
        || (name.to_ascii_lowercase().starts_with("__mp_") && !name.ends_with(|c: char| c.is_ascii_digit()))
}

pub struct FlowTable<'t> {
    pub(super) tx: &'t Transaction,
    pub(super) view: TableName,
    /// The flow's name, as SQL.
    pub(super) flow: String,
    pub(super) run: RunId,
    pub key: Vec<String>,
    /// The source's columns, and other flows' too. Empty while there is no table.
    pub columns: Vec<Column>,
    /// They go on each row that is written, and are not among `columns`.
    pub(super) constants: Vec<Constant>,
    /// The position of a change feed that goes on what this run writes or soft-deletes.
    pub stamp: Option<String>,
    /// The rows that the source still has, but counts as deleted.
    pub deleted_when: Condition,
    /// It takes every change of the table's columns.
    pub(super) history: Option<History<'t>>,
    pub(super) view_is_stale: bool,
}

fn foreign(table: &TableName) -> Error {
    Error::failed(format!("the warehouse has a table {table} that mirrorpond did not make"))
        .hint("give the flow another `into`, or drop that table")
}

/// All but the bookkeeping.
fn stored_columns(tx: &Transaction, view: &TableName) -> Result<Vec<Column>> {
    without_bookkeeping(tx.columns_of(&view.all().sql())?, view)
}

fn without_bookkeeping(all: Vec<Column>, view: &TableName) -> Result<Vec<Column>> {
    if !BOOKKEEPING[..REQUIRED].iter().all(|name| all.iter().any(|one| one.name.eq_ignore_ascii_case(name))) {
        return Err(foreign(&view.all()));
    }
    Ok(all.into_iter().filter(|column| !is_bookkeeping(&column.name)).collect())
}

impl<'t> FlowTable<'t> {
    pub fn open(tx: &'t Transaction, view: &TableName, flow: &str, run: RunId) -> Result<Self> {
        let tables = tx.tables_among(&[view.clone(), view.all(), versions_of(view)])?;
        if tables.contains(view) {
            return Err(foreign(view));
        }
        if let Some(of) = view.without_suffix(TableName::HISTORY_SUFFIX)
            && tx.tables_among(&[versions_of(&of)])?.contains(&versions_of(&of))
        {
            return Err(Error::failed(format!("{view} is the history of {of}")).hint("give the flow another `into`"));
        }
        let exists = tables.contains(&view.all());
        let (all, has_view) = if exists { tx.columns_behind(view)? } else { Default::default() };
        Ok(Self {
            tx,
            view: view.clone(),
            flow: quote_text(flow),
            run,
            key: Vec::new(),
            columns: if exists { without_bookkeeping(all, view)? } else { all },
            constants: Vec::new(),
            stamp: None,
            deleted_when: Condition::Nothing,
            history: tables.contains(&versions_of(view)).then(|| History::open(tx, view)).transpose()?,
            view_is_stale: !has_view,
        })
    }

    pub fn exists(&self) -> bool {
        !self.columns.is_empty()
    }

    /// How many rows the table holds, soft-deleted ones and other flows' too.
    pub fn size(&self) -> Result<u64> {
        if self.exists() { self.tx.size_of(&self.view) } else { Ok(0) }
    }

    /// The key's columns, with their stored types.
    pub fn key_columns(&self) -> Vec<Column> {
        self.key.iter().filter_map(|name| self.column(name)).cloned().collect()
    }

    pub fn column(&self, name: &str) -> Option<&Column> {
        self.columns.iter().find(|column| column.name.eq_ignore_ascii_case(name))
    }

    pub fn is_key(&self, name: &str) -> bool {
        self.key.iter().any(|key| key.eq_ignore_ascii_case(name))
    }

    pub(super) fn sql(&self) -> String {
        self.view.all().sql()
    }

    /// The flow's rows, soft-deleted ones too, as a relation.
    pub(super) fn stored(&self) -> String {
        format!("(FROM {} WHERE _flow = {})", self.sql(), self.flow)
    }

    /// The flow's live rows that meet `condition`, as a relation.
    pub(super) fn live(&self, condition: &Condition) -> Result<String> {
        Ok(format!("(FROM {} WHERE {})", self.live_as_view(), condition.test()?))
    }

    /// The flow's live rows under the view's name, which a user's condition may use.
    pub(super) fn live_as_view(&self) -> String {
        format!("(FROM {} WHERE _deleted_at IS NULL) {}", self.stored(), quote_name(&self.view.name))
    }

    /// Keeps the keys that `select` gives.
    pub(super) fn keys(&self, select: &str) -> Result<Rows<'t>> {
        Rows::keep(self.tx, &self.key_columns(), select)
    }

    pub(super) fn key_list(&self) -> String {
        list(&self.key)
    }

    pub(super) fn same_key(&self, a: &str, b: &str) -> String {
        same(a, b, &self.key)
    }

    /// Gives a relation of staged rows the column `__mp_logical`, which says that they meet `deleted_when`.
    pub(super) fn flagging(&self) -> Result<impl Fn(&str) -> String + use<>> {
        let (is_logical, alias) = (self.deleted_when.test()?, quote_name(&self.view.name));
        Ok(move |rows: &str| format!("(SELECT *, {is_logical} AS __mp_logical FROM {rows} {alias})"))
    }

    /// Whether the stored row `t` has the values and the soft delete that the flagged row `s` would give it.
    pub(super) fn is_stored_as(columns: &[String]) -> String {
        let values = same("s", "t", columns);
        format!("(t._deleted_why IS NOT DISTINCT FROM if(__mp_logical, 'logical', NULL) AND {values})")
    }

    /// The bookkeeping and the constants of a row that this run writes, as part of a select list.
    pub(super) fn signature(&self) -> String {
        let cell = |constant: &Constant| format!(", {} AS {}", constant.sql(), quote_name(&constant.name));
        let constants: String = self.constants.iter().map(cell).collect();
        format!("now() AS _synced_at, {}::BIGINT AS _run, {} AS _flow{constants}", self.run, self.flow)
    }

    /// The stored position, raised to this run's stamp.
    pub(super) fn stamped(&self, position: &str) -> String {
        self.stamp.as_ref().map_or(position.to_owned(), |stamp| format!("greatest({position}, {})", quote_text(stamp)))
    }

    pub fn count_live(&self, condition: &Condition) -> Result<u64> {
        self.tx.count(&self.live(condition)?)
    }

    /// The keys of the live rows that meet `condition`.
    pub fn live_keys(&self, condition: &Condition) -> Result<Rows<'t>> {
        self.keys(&format!("SELECT {} FROM {}", self.key_list(), self.live(condition)?))
    }

    pub fn is_empty(&self) -> Result<bool> {
        Ok(!self.exists() || !self.tx.any(&self.stored())?)
    }

    /// The bookkeeping of the rows that a first load stages, to continue a select list.
    pub(super) fn first_bookkeeping(&self) -> String {
        let live = "NULL::TIMESTAMPTZ AS _deleted_at, NULL::BIGINT AS _deleted_run, NULL::VARCHAR AS _deleted_why";
        format!(", {live}, {}, NULL::VARCHAR AS _position", self.signature())
    }

    /// Takes the rows that were staged in its place as the table.
    pub fn found(&mut self, rows: &Rows<'_>) -> Result<()> {
        self.columns.clone_from(&rows.columns);
        self.history.iter().try_for_each(|history| history.follow(&stored_columns(self.tx, &self.view)?))
    }

    /// The stored rows of every flow, and their versions.
    pub fn all_rows(&self) -> Rows<'t> {
        let with =
            |history: &History<'_>| format!("(FROM {} UNION ALL BY NAME FROM {})", self.sql(), history.versions());
        Rows { tx: self.tx, table: self.history.as_ref().map_or(self.sql(), with), columns: self.columns.clone() }
    }

    /// Deletes the flow's rows that meet `test` from one of the tables of `_mirrorpond`.
    pub(super) fn forget(&self, bookkeeping: &str, test: &str) -> Result<u64> {
        self.tx.write(&format!("DELETE FROM _mirrorpond.{bookkeeping} WHERE flow = {} AND {test}", self.flow))
    }

    /// Drops the view and the table, with the rows and the history of every flow.
    pub(super) fn drop_whole(&self) -> Result<()> {
        self.history.iter().try_for_each(History::drop_whole)?;
        self.tx.write(&format!("DROP VIEW IF EXISTS {}", self.view.sql()))?;
        self.tx.write(&format!("DROP TABLE IF EXISTS {}", self.sql())).map(drop)
    }

    /// Brings the view in line with the table, if it isn't.
    pub fn refresh_view(&mut self) -> Result<()> {
        if std::mem::take(&mut self.view_is_stale) {
            let mut columns = names(&self.columns);
            if !self.constants.is_empty() {
                // Whichever flow makes the view, its columns come in one order.
                columns = names(&stored_columns(self.tx, &self.view)?);
            }
            let (view, columns) = (self.view.sql(), list(&columns));
            let live = format!("SELECT {columns} FROM {} WHERE _deleted_at IS NULL", self.sql());
            self.tx.write(&format!("CREATE OR REPLACE VIEW {view} AS {live}"))?;
        }
        Ok(())
    }
}
