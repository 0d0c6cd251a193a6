//! Any other database: plain SELECTs, and ODBC's escapes for dates. Over a driver that is known to
//! alter some values, the database's own dialect fetches and compares just those.

mod quirks;
mod shapes;
#[cfg(test)]
mod tests;

use jiff::civil::Date;
pub use quirks::Quirks;

use super::mysql;
use crate::config::DialectName::{self, Firebird, Mysql, Postgres, Sqlite};
use crate::model::sql::Syntax;
use crate::model::{ColumnType, Error, Result, TypeSpec, Value};
use crate::source::dialect::grammar::{self, Grammar};
use crate::source::dialect::{Catalog, Dialect, Edge, Literals, Profile, Reads, Setup, Table, Types, literal, types};
use crate::source::session::{Charset, DriverColumn, Session, TextHabits, WireFormat};
use crate::source::{SourceColumn, Visibility, Wanted};

const ZONED_TYPES: [&str; 6] = ["with time zone", "local time zone", "timezone", "timestamptz", "_tz", "_ltz"];
const USUAL_QUOTES: [(char, char); 3] = [('"', '"'), ('`', '`'), ('[', ']')];

#[derive(Default)]
pub struct Generic {
    pub quotes: Option<(char, char)>,
    /// Those that the driver names, where a trial may have found others.
    pub named_quotes: Option<(char, char)>,
    /// `None` until it has been tried on a table.
    pub grammar: Option<Grammar>,
    /// The driver takes `TIMESTAMP '…'`, and no escapes.
    pub writes_standard_times: bool,
    pub habits: TextHabits,
    pub quirks: Quirks,
    pub own: Option<Box<dyn Dialect>>,
}

impl Generic {
    /// The dialect that must fetch this column.
    fn repairer(&self, column: &SourceColumn) -> Option<&dyn Dialect> {
        self.own.as_deref().filter(|own| match (own.profile().name, &column.shape) {
            // The driver cuts a real to 15 digits and a text at a NUL, and takes X'41' and the byte 41 for each other.
            (Sqlite, TypeSpec::Fixed(ColumnType::Integer { .. } | ColumnType::Boolean)) => false,
            (Sqlite | Firebird, _) => true,
            (product, _) => altered(product, &column.native).is_some(),
        })
    }

    /// The dialect that must spell this value. No escape names an instant, or meets each spelling in SQLite.
    fn speller(&self, value: &Value) -> Option<&dyn Dialect> {
        self.own.as_deref().filter(|own| matches!(value, Value::Instant(_)) || own.profile().name == Sqlite)
    }

    fn may_garble(&self, value: &Value) -> bool {
        self.habits.may_garble_literals && matches!(value, Value::Text(text) if !text.is_ascii())
    }
}

/// The true shape of a type whose values the product's driver alters.
fn altered(product: DialectName, native: &str) -> Option<TypeSpec> {
    Some(TypeSpec::Fixed(match (product, native) {
        (Postgres, "timestamptz" | "timestamp with time zone") | (Mysql, "timestamp") => ColumnType::TimestampTz,
        (Postgres, "timestamp" | "timestamp without time zone") => ColumnType::Timestamp,
        (Postgres, "date") => ColumnType::Date,
        (Postgres, "money") => return Some(TypeSpec::Number),
        (Mysql, "float" | "float unsigned") => ColumnType::Float,
        (Mysql, "vector") => ColumnType::Blob,
        (Mysql, "time") => ColumnType::Text,
        (Mysql, "bit") => ColumnType::Integer { bytes: 8, signed: false },
        _ => return None,
    }))
}

impl Setup for Generic {
    fn profile(&self) -> Profile {
        Profile {
            syntax: self.own.as_ref().map_or(Syntax::STANDARD, |own| own.profile().syntax),
            quotes: self.quotes,
            grammar: self.grammar.unwrap_or(Grammar::STANDARD),
            // The latest first day of any database's calendar.
            first_day: Date::constant(1753, 1, 1),
            keeps_time_as_text: self.own.as_ref().is_some_and(|own| own.profile().keeps_time_as_text),
            takes_one_statement: self.own.as_ref().is_some_and(|own| own.profile().takes_one_statement),
            lists_subquery_columns: self.own.as_ref().is_some_and(|own| own.profile().lists_subquery_columns),
            collation: self.own.as_ref().map_or("", |own| own.profile().collation),
            ..Profile::STANDARD
        }
    }

    /// SQLite's dialect spells the comparisons, and so must know the file's collations. Firebird's must know
    /// its SQL dialect.
    fn start(&mut self, session: &mut dyn Session, has_encoding: bool) -> Result<Option<Charset>> {
        let own = self.own.as_mut().filter(|own| matches!(own.profile().name, Sqlite | Firebird));
        own.map_or(Ok(None), |own| own.start(session, has_encoding))
    }

    /// The quotes that the driver names come first. Having none comes last, and only for plain names.
    fn learn(&mut self, session: &mut dyn Session, parts: &[String]) -> Result<bool> {
        if self.grammar.is_some() || self.own.is_some() {
            return Ok(false);
        }
        let named = self.named_quotes;
        let is_plain = parts.iter().all(|part| part.chars().all(|c| c.is_alphanumeric() || c == '_'));
        let others = USUAL_QUOTES.into_iter().filter(|quotes| Some(*quotes) != named);
        for quotes in named.into_iter().chain(others).map(Some).chain(is_plain.then_some(None)) {
            self.quotes = quotes;
            let table = Table::new(self, parts.to_vec());
            if let Some(column) = self.table_columns(session, &table).unwrap_or_default().first() {
                let (own, column) = (self.quote(table.name()), self.quote(&column.name));
                let grammar = *self.grammar.insert(Grammar::learn(session, &table.sql, &own, &column)?);
                let time = "TIMESTAMP '2000-01-01 00:00:00'";
                self.writes_standard_times = !grammar.date_escapes
                    && grammar::takes(session, &format!("SELECT * FROM {} WHERE {time} < {time}", table.sql))?;
                return Ok(quotes != named);
            }
        }
        self.quotes = named;
        Ok(false)
    }

    fn forget(&mut self) {
        (self.quotes, self.grammar, self.writes_standard_times) = (self.named_quotes, None, false);
    }
}

impl Literals for Generic {
    fn literal(&self, value: &Value) -> Result<String> {
        match value {
            // Some databases take a backslash for an escape, so no spelling of it is safe in all.
            Value::Text(text) if text.contains('\\') => match self.habits.doubles_backslash {
                Some(true) => literal::standard(&Value::Text(text.replace('\\', "\\\\"))),
                Some(false) => literal::standard(value),
                None => Err(Error::failed("a value with a backslash cannot be written in generic SQL")
                    .hint("name the source's `dialect`, or leave the backslash out")),
            },
            Value::Date(_) | Value::Time(_) | Value::Timestamp(_) | Value::Instant(_) if self.writes_standard_times => {
                literal::standard(value)
            }
            _ => literal::escaped(value),
        }
    }

    fn variable(&self, name: &str, value: &Value, computed: bool) -> Result<String> {
        match self.speller(value) {
            Some(own) => own.variable(name, value, computed),
            None => {
                let value = literal::within_calendar(value, self.profile().first_day, computed);
                self.quirks.variable(name, &value).map_or_else(|| self.literal(&value), Ok)
            }
        }
    }

    fn bound(&self, column: &SourceColumn, reference: &str, edge: Edge, value: &Value) -> Result<String> {
        match self.speller(value) {
            Some(own) => own.bound(column, reference, edge, value),
            None if self.may_garble(value) => Ok(format!("{reference} IS NOT NULL")),
            None => Ok(literal::bound(reference, edge, &self.literal(value)?)),
        }
    }

    fn is_null(&self, column: &SourceColumn, reference: &str) -> String {
        self.repairer(column).map_or_else(|| format!("{reference} IS NULL"), |own| own.is_null(column, reference))
    }

    fn key_literals(&self, column: &SourceColumn, value: &Value) -> Option<Vec<String>> {
        if let Some(own) = self.speller(value).filter(|own| own.profile().name == Sqlite) {
            return own.key_literals(column, value);
        }
        let is_portable = matches!(value, Value::Number(_) | Value::Text(_) | Value::Uuid(_) | Value::Date(_));
        self.literal(value).ok().filter(|_| is_portable && !self.may_garble(value)).map(|literal| vec![literal])
    }
}

impl Types for Generic {
    fn shape(&self, described: &DriverColumn) -> TypeSpec {
        let known = self.own.as_deref().and_then(|own| match own.profile().name {
            Sqlite => Some(own.shape(described)),
            product => altered(product, &described.type_name),
        });
        known
            .unwrap_or_else(|| if self.own.is_some() { types::standard(described) } else { shapes::weighed(described) })
    }

    /// ODBC's timestamp has no room for a zone, so the driver gives the wall time of one that it doesn't name.
    fn check_exact(&self, wanted: &Wanted) -> Result<()> {
        let SourceColumn { name, shape, native } = &wanted.column;
        let is_wall =
            matches!(shape, TypeSpec::Fixed(ColumnType::Timestamp | ColumnType::TimestampNs | ColumnType::Time));
        if is_wall && wanted.shape == *shape && ZONED_TYPES.iter().any(|words| native.contains(words)) {
            return Err(Error::failed(format!("the column {name} is a {native}, whose offset the driver may drop"))
                .hint(
                    "cast it to text in a `query`; or, if the driver gives UTC, make it a TIMESTAMPTZ under `types`",
                ));
        }
        Ok(())
    }

    fn field(&self, column: &SourceColumn, reference: &str) -> (String, WireFormat) {
        let Some(own) = self.repairer(column) else {
            let is_wall = matches!(column.shape, TypeSpec::Fixed(ColumnType::Timestamp | ColumnType::TimestampNs));
            let repaired = self.quirks.field(column, reference).filter(|_| self.habits.charset == Charset::Utf8);
            let expression = repaired.unwrap_or_else(|| reference.to_owned());
            return (expression, if is_wall { WireFormat::Wall } else { types::wire_format(column) });
        };
        let (expression, form) = own.field(column, reference);
        (if form.is_bare() { own.shown(&expression) } else { expression }, form)
    }
}

impl Catalog for Generic {
    /// Not every parser takes a condition without a column.
    fn table_columns(&self, session: &mut dyn Session, table: &Table) -> Result<Vec<SourceColumn>> {
        let all = format!("SELECT * FROM {}", table.sql);
        match self.query_columns(session, &format!("{all} WHERE 1 = 0")) {
            Err(error) if self.own.is_none() && !session.is_broken() => {
                self.query_columns(session, &all).map_err(|_| error)
            }
            columns => columns,
        }
    }

    /// The database's own dialect finds the types that the driver hides.
    fn query_columns(&self, session: &mut dyn Session, sql: &str) -> Result<Vec<SourceColumn>> {
        if let Some(own) = self.own.as_ref().filter(|own| own.profile().name == Firebird) {
            return own.query_columns(session, sql);
        }
        let is_mysql = self.own.as_ref().is_some_and(|own| own.profile().name == Mysql);
        let column = |mut described: DriverColumn| {
            if is_mysql && mysql::is_unnamed_vector(&described) {
                described.type_name = "vector".into();
            }
            types::column(&described, self.shape(&described))
        };
        Ok(session.describe(sql)?.into_iter().map(column).collect())
    }

    fn visibility(&self, session: &mut dyn Session, sql: &str) -> Result<Option<Visibility>> {
        self.own.as_ref().map_or(Ok(None), |own| own.visibility(session, sql))
    }
}

impl Reads for Generic {}
