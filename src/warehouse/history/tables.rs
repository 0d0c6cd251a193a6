//! Where a table's history is stored.
//!
//! One table has the versions, each with a number, and another the times at which they ended. A run only adds to
//! both: to set an end in place would have DuckDB rewrite that column for all of the table's rows.

use super::coverage::Coverage;
use super::views;
use crate::model::{Column, ColumnType, Error, Result, RunId, TableName, quote_name};
use crate::warehouse::sql::{is_lost_as, list, names};
use crate::warehouse::transaction::Transaction;

/// The columns that history adds, beside those that every stored row has.
const VALIDITY: [&str; 2] = ["_valid_from", "_valid_to"];
const OWN_COLUMNS: [&str; 4] = ["__mp_version", "_valid_from", "_run", "_flow"];

pub struct History<'t> {
    tx: &'t Transaction,
    view: TableName,
    /// It was on when the transaction began.
    pub is_on: bool,
}

/// Versions of one flow that go for good.
pub struct Forget {
    /// A condition on the version `t`, which has the columns of the `__history` view.
    pub test: String,
    /// The moments at which they were current are no longer covered.
    pub uncovers: bool,
}

fn stored_name(what: &str, view: &TableName) -> TableName {
    TableName::new(TableName::BOOKKEEPING_SCHEMA, format!("{what} of {}", view.sql()))
}

/// The table that is there if `view` has a history.
pub fn versions_of(view: &TableName) -> TableName {
    stored_name("versions", view)
}

impl<'t> History<'t> {
    pub fn open(tx: &'t Transaction, view: &TableName) -> Result<Self> {
        Ok(Self { tx, view: view.clone(), is_on: Coverage { tx, view }.is_open()? })
    }

    /// An empty one, for a table with these columns.
    pub fn create(tx: &'t Transaction, view: &TableName, columns: &[Column]) -> Result<Self> {
        let history = Self { tx, view: view.clone(), is_on: false };
        views::require_free_names(tx, view)?;
        columns.iter().try_for_each(|column| history.require_free(&column.name))?;
        let own = "0::BIGINT AS __mp_version, now() AS _valid_from, _run, _flow";
        let (versions, ends, columns) = (history.versions(), history.ends(), list(&names(columns)));
        tx.write(&format!("CREATE TABLE {versions} AS SELECT {columns}, {own} FROM {} LIMIT 0", view.all().sql()))?;
        tx.write(&format!("CREATE OR REPLACE TABLE {ends} (__mp_version BIGINT, _valid_to TIMESTAMPTZ)"))?;
        history.coverage().forget()?;
        Ok(history)
    }

    pub fn coverage(&self) -> Coverage<'_> {
        Coverage { tx: self.tx, view: &self.view }
    }

    pub fn define_views(&self, columns: &[Column]) -> Result<()> {
        views::define(self.tx, &self.view, &self.with_ends(), columns)
    }

    /// The table of versions, as SQL.
    pub fn versions(&self) -> String {
        versions_of(&self.view).sql()
    }

    fn ends(&self) -> String {
        stored_name("ends", &self.view).sql()
    }

    /// The versions with their `_valid_to`, as the relation `t`.
    fn with_ends(&self) -> String {
        format!("(FROM {} LEFT JOIN {} USING (__mp_version)) t", self.versions(), self.ends())
    }

    /// Those of `versions` that have not ended, as a relation.
    pub fn current(&self, versions: &str) -> String {
        format!("(FROM {versions} v ANTI JOIN {} e USING (__mp_version))", self.ends())
    }

    /// Ends the versions whose numbers are in the relation `versions`.
    pub fn end(&self, versions: &str, time: &str) -> Result<()> {
        self.tx.write(&format!("INSERT INTO {} SELECT __mp_version, {time} FROM {versions}", self.ends())).map(drop)
    }

    /// Makes a version of each of `rows`, numbered from after `last`, and gives their count.
    pub fn begin(&self, rows: &str, columns: &[Column], run: RunId, time: &str, last: u64) -> Result<u64> {
        let own = format!("{last} + row_number() OVER () AS __mp_version, {time} AS _valid_from, {run} AS _run, _flow");
        let select = format!("SELECT {}, {own} FROM {rows}", list(&names(columns)));
        self.tx.write(&format!("INSERT INTO {} BY NAME {select}", self.versions()))
    }

    pub fn forget(&self, flow: &str, Forget { test, uncovers }: &Forget) -> Result<()> {
        let select = format!("SELECT __mp_version, _valid_to FROM {} WHERE t._flow = {flow}", self.with_ends());
        let gone = self.tx.keep(&format!("{select} AND {test}"))?;
        if !self.tx.any(&gone)? {
            return Ok(());
        }
        for table in [self.versions(), self.ends()] {
            self.tx.write(&format!("DELETE FROM {table} WHERE __mp_version IN (SELECT __mp_version FROM {gone})"))?;
        }
        if *uncovers { self.coverage().uncover(&gone) } else { Ok(()) }
    }

    pub fn require_free(&self, column: &str) -> Result<()> {
        if VALIDITY.iter().any(|taken| taken.eq_ignore_ascii_case(column)) {
            return Err(Error::failed(format!("{} has a column {column}, a name that its history needs", self.view))
                .hint("rename the column in a `query`, or leave it out with `exclude`, or do without `history`"));
        }
        Ok(())
    }

    /// Takes a clause of `ALTER TABLE`.
    pub fn alter(&self, change: &str) -> Result<()> {
        self.tx.unrecorded(&self.view).is_reshaped = true;
        self.tx.write(&format!("ALTER TABLE {} {change}", self.versions())).map(drop)
    }

    /// A value that would not survive a change of its column to `ty`.
    pub fn value_lost_as(&self, column: &Column, ty: &ColumnType) -> Result<Option<String>> {
        let name = quote_name(&column.name);
        self.tx.scalar(&format!(
            "SELECT min({name}::VARCHAR) FROM {} WHERE {}",
            self.versions(),
            is_lost_as(column, ty)
        ))
    }

    /// Takes the columns of a table that was made anew, after the old one was dropped by hand.
    pub fn follow(&self, columns: &[Column]) -> Result<()> {
        let stored = self.tx.columns_of(&self.versions())?;
        let is_among = |names: &[&str], name: &str| names.iter().any(|other| other.eq_ignore_ascii_case(name));
        for Column { name, ty } in columns {
            self.require_free(name)?;
            match stored.iter().find(|old| old.name.eq_ignore_ascii_case(name)) {
                None => self.alter(&format!("ADD COLUMN {} {ty}", quote_name(name)))?,
                Some(old) if old.ty == *ty => {}
                Some(old) if let Some(value) = self.value_lost_as(old, ty)? => {
                    let cause = format!("the column {name} now arrives as {ty}, but its history holds {value}");
                    return Err(Error::failed(cause).hint(format!("set types: {{ {name}: \"{}\" }}", old.ty)));
                }
                Some(_) => self.alter(&format!("ALTER {} TYPE {ty}", quote_name(name)))?,
            }
        }
        let kept: Vec<&str> = columns.iter().map(|column| column.name.as_str()).chain(OWN_COLUMNS).collect();
        let mut gone = stored.iter().filter(|old| !is_among(&kept, &old.name));
        gone.try_for_each(|old| self.alter(&format!("DROP COLUMN {}", quote_name(&old.name))))
    }

    /// Makes it the history of `view`.
    pub fn move_to(&mut self, view: &TableName) -> Result<()> {
        views::require_free_names(self.tx, view)?;
        for what in ["versions", "ends"] {
            let (old, new) = (stored_name(what, &self.view).sql(), quote_name(&stored_name(what, view).name));
            self.tx.write(&format!("ALTER TABLE {old} RENAME TO {new}"))?;
        }
        self.coverage().move_to(view)?;
        views::remove(self.tx, &self.view)?;
        self.view = view.clone();
        self.tx.unrecorded(view).is_reshaped = true;
        Ok(())
    }

    pub fn drop_whole(&self) -> Result<()> {
        views::remove(self.tx, &self.view)?;
        for table in [self.versions(), self.ends()] {
            self.tx.write(&format!("DROP TABLE IF EXISTS {table}"))?;
        }
        self.coverage().forget()
    }
}
