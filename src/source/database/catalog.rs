//! What a database says about its own tables.

use super::connection::Connection;
use super::reader::SqlReader;
use crate::config::Relation;
use crate::model::{Result, Variables, find_name, quote_name};
use crate::source::dialect::{Index, ListedTable, vendors};
use crate::source::reader::{Filter, Read, Reader, SourceColumn, Wanted};

/// A connection for questions about tables. A `table` is always a name as `table:` takes it.
pub struct Catalog(pub(in crate::source) SqlReader);

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CatalogTable {
    /// With its schema and any quotes that it needs.
    pub name: String,
    pub bare_name: String,
    pub is_view: bool,
    /// The catalog says that its bare name finds it.
    pub is_near: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Keys {
    pub primary: Vec<String>,
    /// The other unique keys. Their columns may hold NULLs, and then any number of times.
    pub unique: Vec<Vec<String>>,
    /// The columns that lead an index.
    pub indexed: Vec<String>,
    /// Those of them whose NULLs only a scan of the table can find.
    pub indexed_without_nulls: Vec<String>,
    /// The table also gives the rows of tables that inherit from it, and those may repeat any key.
    pub has_children: bool,
    /// False for a view, and where the driver cannot tell.
    pub known: bool,
}

impl Keys {
    /// Whether `key` takes in the primary key or a unique one.
    pub fn promise(&self, key: &[&str]) -> bool {
        let is_in_key = |column: &String| key.iter().any(|name| name.eq_ignore_ascii_case(column));
        self.unique.iter().chain([&self.primary]).any(|unique| !unique.is_empty() && unique.iter().all(is_in_key))
    }
}

impl From<ListedTable> for CatalogTable {
    fn from(listed: ListedTable) -> Self {
        let is_plain = |name: &str| name.chars().all(|c| c.is_alphanumeric() || c == '_');
        let written = |name: &String| if is_plain(name) { name.clone() } else { quote_name(name) };
        let parts: Vec<String> = listed.schema.iter().chain([&listed.name]).map(written).collect();
        Self { name: parts.join("."), bare_name: listed.name, is_view: listed.is_view, is_near: listed.is_near }
    }
}

impl Catalog {
    /// The dialect's name for people, such as `PostgreSQL`.
    pub fn dialect(&self) -> &'static str {
        vendors::title(self.0.dialect().profile().name)
    }

    /// The tables and views that the user may read, without the system's own.
    pub fn tables(&mut self) -> Result<Vec<CatalogTable>> {
        let Connection { session, dialect } = self.0.connection()?;
        Ok(dialect.tables(&mut **session)?.into_iter().map(CatalogTable::from).collect())
    }

    pub fn columns(&mut self, table: &str) -> Result<Vec<SourceColumn>> {
        Ok(self.0.connection()?.table(table)?.1)
    }

    pub fn keys(&mut self, table: &str) -> Result<Keys> {
        self.0.connection()?.keys(table)
    }

    /// Those of the table's columns that the login may not select.
    pub fn forbidden_columns(&mut self, table: &str) -> Result<Vec<String>> {
        let connection = self.0.connection()?;
        let (table, _) = connection.table(table)?;
        connection.dialect.forbidden_columns(&mut *connection.session, &table)
    }

    /// Whether two rows have the same values in `key`.
    pub fn repeats(&mut self, relation: &Relation, variables: &Variables, key: &[&str]) -> Result<bool> {
        self.0.repeats(relation, variables, key)
    }

    pub fn has_nulls(&mut self, relation: &Relation, variables: &Variables, column: &str) -> Result<bool> {
        let mut columns = self.0.describe(relation, variables)?.unwrap_or_default();
        let names: Vec<&str> = columns.iter().map(|column| column.name.as_str()).collect();
        let column = columns.swap_remove(find_name("column", column, &names)?);
        let rows = self.0.rows(relation, variables)?;
        let Connection { session, dialect } = self.0.connection()?;
        let grammar = dialect.profile().grammar;
        if rows.table.is_some() && grammar.parentheses && grammar.aggregates || dialect.profile().needs_subqueries {
            let is_null = dialect.is_null(&column, &rows.reference(&**dialect, &column.name));
            return Ok(session.ask_row(&rows.select("COUNT(*)", &[&is_null]))?.number(0) != Some(0_u64));
        }
        let columns = &[Wanted { shape: column.shape.clone(), column }];
        let read = Read { relation, variables, columns, filter: &Filter::All, key: &[], discover_except: None };
        let mut nulls = 0;
        self.0.read(&read, &mut |batch| {
            nulls += batch.column(1).null_count();
            Ok(())
        })?;
        Ok(nulls > 0)
    }

    /// Whether the table has at least this many. False if the source will not count them.
    pub fn has_rows(&mut self, table: &str, least: u64) -> Result<bool> {
        let connection = self.0.connection()?;
        let (table, count) = (connection.table(table)?.0.sql, connection.dialect.count_of_rows());
        let counted = match connection.dialect.profile().takes_limit {
            true => format!("(SELECT 1 AS one FROM {table} LIMIT {least}) q"),
            false => table,
        };
        let rows = connection.session.attempt(&format!("SELECT {count} FROM {counted}"))?;
        Ok(rows.first().and_then(|row| row.number::<u64>(0)).is_some_and(|rows| rows >= least))
    }

    /// At most `most` of a column's values, as text that is empty for NULL.
    pub fn distinct(&mut self, table: &str, column: &str, most: usize) -> Result<Vec<String>> {
        let sql = self.select(table, column, |column| format!("DISTINCT {column}"))?;
        let answer = self.0.connection()?.session.ask_at_most(&sql, most)?;
        Ok(answer.rows.iter().map(|row| row.text(0).to_owned()).collect())
    }

    /// A column's lowest and highest value as text, or none if the source will not tell.
    pub fn extremes(&mut self, table: &str, column: &str) -> Result<Vec<String>> {
        let sql = self.select(table, column, |column| format!("MIN({column}), MAX({column})"))?;
        let answer = self.0.connection()?.session.attempt(&sql)?;
        Ok(answer.iter().flat_map(|row| [0, 1].map(|place| row.text(place).to_owned())).collect())
    }

    /// A query of the whole table, for the `list` that is made of the column's reference.
    fn select(&mut self, table: &str, column: &str, list: impl FnOnce(&str) -> String) -> Result<String> {
        let rows = self.0.rows(&Relation::Table { name: table.to_owned(), filter: None }, &Variables::new())?;
        Ok(rows.select(&list(&rows.reference(self.0.dialect(), column)), &[]))
    }

    /// The same connection, for describing flows.
    pub fn reader(&mut self) -> &mut dyn Reader {
        &mut self.0
    }
}

impl SqlReader {
    pub(super) fn repeats(&mut self, relation: &Relation, variables: &Variables, key: &[&str]) -> Result<bool> {
        let rows = self.rows(relation, variables)?;
        let Connection { session, dialect } = self.connection()?;
        let key: Vec<String> = key.iter().map(|name| rows.reference(&**dialect, name)).collect();
        // Some drivers fetch a whole result before they give its first row.
        let limit = if dialect.profile().takes_limit { " LIMIT 1" } else { "" };
        let sql = format!("{} GROUP BY {} HAVING COUNT(*) > 1{limit}", rows.select("1", &[]), key.join(", "));
        Ok(!session.ask_at_most(&sql, 1)?.rows.is_empty())
    }
}

impl Connection {
    pub(super) fn keys(&mut self, table: &str) -> Result<Keys> {
        let (table, _) = self.table(table)?;
        let Some(indexes) = self.dialect.indexes(&mut *self.session, &table)? else { return Ok(Keys::default()) };
        let is_view = indexes.is_empty() && self.dialect.is_view(&mut *self.session, &table)?;
        let columns = |index: &Index| index.columns.clone();
        let primary = indexes.iter().find(|index| index.primary).map(columns).unwrap_or_default();
        Ok(Keys {
            unique: indexes.iter().filter(|index| index.unique && index.columns != primary).map(columns).collect(),
            indexed: indexes.iter().filter_map(|index| index.columns.first().cloned()).collect(),
            indexed_without_nulls: self.dialect.without_nulls(&mut *self.session, &table, &indexes)?,
            primary,
            has_children: self.dialect.has_children(&mut *self.session, &table)?,
            known: !is_view,
        })
    }
}
