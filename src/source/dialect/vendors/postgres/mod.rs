//! PostgreSQL. The server makes the text of every value, since the driver bends those that it parses.

mod packing;
mod plan;
mod row_security;
mod setup;
mod snapshot;

use crate::model::{ColumnType, Result, TypeSpec, Value};
use crate::source::dialect::{Catalog, Edge, Index, Literals, Setup, Table, Types, catalog, literal, types};
use crate::source::session::{Session, WireFormat};
use crate::source::{SourceColumn, Spelling, Visibility};

/// The types that mean the same in DuckDB.
const DUCKDB_NAMES: [&str; 9] =
    ["boolean", "smallint", "integer", "bigint", "real", "double precision", "bytea", "date", "uuid"];

#[derive(Default)]
pub struct Postgres {
    /// A value is as long in bytes on the server as when it arrives.
    pub(super) keeps_lengths: bool,
    /// The server can scan a range of a table's blocks.
    pub(super) scans_blocks: bool,
    /// The server stores bytes of no known encoding.
    is_untranslated: bool,
    /// Sets again what a reset of all settings must not undo.
    kept_settings: String,
}

impl Literals for Postgres {
    fn literal(&self, value: &Value) -> Result<String> {
        Ok(match value {
            // This spelling means the same whatever `standard_conforming_strings` is.
            Value::Text(text) if text.contains('\\') => format!("E{}", literal::standard(value)?.replace('\\', r"\\")),
            Value::Blob(bytes) => format!("decode('{}', 'hex')", hex::encode_upper(bytes)),
            Value::Instant(instant) => format!("TIMESTAMPTZ '{}+00'", literal::spaced(literal::utc(*instant))),
            _ => literal::standard(value)?,
        })
    }

    fn variable(&self, _name: &str, value: &Value, computed: bool) -> Result<String> {
        let (Value::Lowest(ty) | Value::Highest(ty)) = value else { return self.literal(value) };
        let native = match ty {
            ColumnType::Date => "DATE",
            ColumnType::Timestamp | ColumnType::TimestampNs => "TIMESTAMP",
            ColumnType::TimestampTz => "TIMESTAMPTZ",
            ColumnType::Float | ColumnType::Double => "FLOAT8",
            _ => return self.literal(&literal::within_calendar(value, self.profile().first_day, computed)),
        };
        Ok(format!("{native} '{}infinity'", if matches!(value, Value::Lowest(_)) { "-" } else { "" }))
    }

    fn bound(&self, column: &SourceColumn, reference: &str, edge: Edge, value: &Value) -> Result<String> {
        let operand = if column.native == "money" { self.field(column, reference).0 } else { reference.to_owned() };
        Ok(literal::bound(&operand, edge, &self.literal(value)?))
    }

    /// A type that arrives as text may have no equality, so its text is compared.
    fn key_operand(&self, column: &SourceColumn, reference: &str) -> Option<String> {
        let is_known = ["bytea", "citext", "inet", "macaddr"].contains(&column.native.as_str());
        literal::has_equality(column)
            .then(|| if is_known { reference.to_owned() } else { self.field(column, reference).0 })
    }
}

impl Types for Postgres {
    /// A bare field keeps its type here, and the plan turns it into text.
    fn field(&self, column: &SourceColumn, reference: &str) -> (String, WireFormat) {
        match (base(&column.native).as_str(), &column.shape) {
            ("character" | "bpchar", _) => (reference.to_owned(), WireFormat::Padded),
            ("text" | "character varying", _) => (reference.to_owned(), WireFormat::Text),
            ("bytea", _) => (format!("encode({reference}, 'hex')"), WireFormat::Hex),
            ("money", _) => (format!("{reference}::numeric"), WireFormat::Bare),
            ("date", _) => (reference.to_owned(), WireFormat::Day),
            ("json" | "jsonb", _) => (format!("{reference}::text"), WireFormat::Text),
            // A cast to text is not always what the type prints, and a row of NULLs is not NULL.
            (native, TypeSpec::Fixed(ColumnType::Text)) if native != "numeric" => {
                (format!("CASE WHEN num_nulls({reference}) = 0 THEN concat({reference}) END"), WireFormat::Text)
            }
            _ => (reference.to_owned(), WireFormat::Bare),
        }
    }

    fn as_text(&self, form: WireFormat, expression: String) -> String {
        if form.is_bare() { format!("nullif(concat({expression}), '')") } else { expression }
    }

    fn spelling(&self, session: &mut dyn Session, column: &SourceColumn) -> Result<Spelling> {
        const PLAIN_ITEMS: [&str; 8] =
            ["smallint", "integer", "bigint", "boolean", "text", "character varying", "character", "uuid"];
        let base = base(&column.native);
        // An extension's type has its schema in front, unless that is on the search path.
        Ok(match base.rsplit('.').next().unwrap_or_default() {
            "character" | "bpchar" => Spelling::Padded,
            "interval" if session.ask_row("SELECT '90 min'::interval::text")?.text(0) == "01:30:00" => {
                Spelling::Interval
            }
            "hstore" => Spelling::Pairs,
            name if let Some(item) = name.strip_suffix("[]") => {
                Spelling::Array { has_plain_items: PLAIN_ITEMS.contains(&item) }
            }
            "time with time zone" | "tstzrange" | "bit" | "bit varying" | "numeric" => Spelling::Own,
            name if name.starts_with("interval") => Spelling::Own,
            _ => Spelling::Unknown,
        })
    }

    fn shown(&self, expression: &str) -> String {
        format!("{expression}::text")
    }
}

impl Catalog for Postgres {
    /// From the catalog, which also serves a user who may select only some of the columns.
    fn table_columns(&self, session: &mut dyn Session, table: &Table) -> Result<Vec<SourceColumn>> {
        let rows = session.ask(&format!(
            "WITH RECURSIVE c(n, name, ty, size) AS (\
             SELECT attnum, attname, atttypid, atttypmod FROM pg_attribute \
             WHERE attrelid = {} AND attnum > 0 AND NOT attisdropped UNION ALL \
             SELECT n, name, typbasetype, typtypmod FROM c JOIN pg_type t ON t.oid = ty WHERE typtype = 'd') \
             SELECT name::text, format_type(ty, size) FROM c JOIN pg_type t ON t.oid = ty WHERE typtype <> 'd' ORDER BY n",
            self.regclass(table)?
        ))?;
        Ok(rows.iter().map(|row| column(row.text(0), row.text(1))).collect())
    }

    /// The driver knows few types by name, so the server is asked. `coalesce` sees through a domain.
    fn query_columns(&self, session: &mut dyn Session, sql: &str) -> Result<Vec<SourceColumn>> {
        let described = session.describe(sql)?;
        if described.is_empty() {
            return Ok(Vec::new());
        }
        let aliases: Vec<String> = (0..described.len()).map(|at| format!("c{at}")).collect();
        let types: Vec<String> = aliases.iter().map(|c| format!("pg_typeof(coalesce({c}, NULL))::text")).collect();
        let natives = session.ask_row(&format!(
            "SELECT {} FROM (SELECT 1) one LEFT JOIN (SELECT * FROM ({sql}) q({}) LIMIT 0) q ON true",
            types.join(", "),
            aliases.join(", ")
        ))?;
        let columns = described.iter().enumerate().map(|(at, described)| match natives.text(at) {
            "numeric" => {
                SourceColumn { shape: types::described_decimal(described), ..column(&described.name, "numeric") }
            }
            native => column(&described.name, native),
        });
        Ok(columns.collect())
    }

    fn forbidden_columns(&self, session: &mut dyn Session, table: &Table) -> Result<Vec<String>> {
        let rows = session.ask(&format!(
            "SELECT attname::text FROM pg_attribute WHERE attrelid = {} AND attnum > 0 AND NOT attisdropped \
             AND NOT has_column_privilege(attrelid, attnum, 'SELECT') ORDER BY attnum",
            self.regclass(table)?
        ))?;
        Ok(rows.iter().map(|row| row.text(0).to_owned()).collect())
    }

    /// Partitions don't count, since a partitioned table's keys hold across them.
    fn has_children(&self, session: &mut dyn Session, table: &Table) -> Result<bool> {
        let children = session.ask(&format!(
            "SELECT 1 FROM pg_inherits JOIN pg_class c ON c.oid = inhparent WHERE c.oid = {} AND relkind <> 'p' LIMIT 1",
            self.regclass(table)?
        ))?;
        Ok(!children.is_empty())
    }

    fn visibility(&self, session: &mut dyn Session, sql: &str) -> Result<Option<Visibility>> {
        row_security::visibility(self, session, sql)
    }

    fn indexes(&self, session: &mut dyn Session, table: &Table) -> Result<Option<Vec<Index>>> {
        let rows = session.ask(&format!(
            "SELECT indexrelid::text, indisprimary::int, (indisunique AND indpred IS NULL)::int, attname::text \
             FROM pg_index CROSS JOIN generate_series(0, indnkeyatts - 1) n \
             LEFT JOIN pg_attribute ON attrelid = indrelid AND attnum = indkey[n] \
             WHERE indrelid = {} AND indisvalid ORDER BY indexrelid, n",
            self.regclass(table)?
        ))?;
        Ok(Some(catalog::indexes_of(&rows)))
    }
}

impl Postgres {
    fn regclass(&self, table: &Table) -> Result<String> {
        Ok(format!("{}::regclass", self.literal(&Value::Text(table.sql.clone()))?))
    }
}

/// A type's name without its size.
fn base(native: &str) -> String {
    native.replace(&format!("({})", types::size(native)), "")
}

fn column(name: &str, native: &str) -> SourceColumn {
    let shape = match base(native).as_str() {
        "numeric" => types::declared_decimal(native),
        "money" => TypeSpec::Number,
        "oid" => TypeSpec::Fixed(ColumnType::Integer { bytes: 4, signed: false }),
        "time without time zone" => TypeSpec::Fixed(ColumnType::Time),
        "timestamp without time zone" => TypeSpec::Fixed(ColumnType::Timestamp),
        "timestamp with time zone" => TypeSpec::Fixed(ColumnType::TimestampTz),
        known if DUCKDB_NAMES.contains(&known) => TypeSpec::Fixed(ColumnType::parse(known)),
        "json" | "jsonb" => TypeSpec::Fixed(ColumnType::Json),
        _ => types::TEXT,
    };
    SourceColumn { name: name.to_owned(), shape, native: native.to_owned() }
}
