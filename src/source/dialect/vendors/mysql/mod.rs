//! MySQL and MariaDB. The server makes the text of every value, since the driver bends those that it parses.

mod packing;
mod pages;
mod snapshot;

use jiff::Timestamp;
use jiff::civil::Date;

use crate::config::DialectName;
use crate::model::sql::{Syntax, template};
use crate::model::{ColumnType, Result, TypeSpec, Value};
use crate::os::worker::NARROW_CALLS_CARRY_UTF8;
use crate::source::SourceColumn;
use crate::source::dialect::{Catalog, Edge, Index, Literals, Profile, Setup, Table, Types, catalog, literal, types};
use crate::source::session::{Charset, DriverColumn, Row, Session, WireFormat};

const INTEGERS: [(&str, u8); 7] =
    [("tinyint", 1), ("smallint", 2), ("year", 2), ("mediumint", 4), ("int", 4), ("integer", 4), ("bigint", 8)];
/// The seconds since 1970 that `FROM_UNIXTIME` takes on every server, less a day at each end.
const EPOCH_RANGE: std::ops::Range<i64> = 86_400..i32::MAX as i64 - 86_400;
/// No clock is put back by more.
const FOLD_SECONDS: i64 = 7200;
const LARGEST_VECTOR: u64 = 65_532;

pub struct Mysql;

impl Setup for Mysql {
    fn profile(&self) -> Profile {
        Profile {
            name: DialectName::Mysql,
            reads_snapshots: true,
            takes_limit: true,
            syntax: Syntax::MYSQL,
            quotes: Some(('`', '`')),
            // Newer drivers stream with `NO_CACHE`, and older ones pass over it.
            options: &[("CHARSET", "utf8mb4"), ("NO_CACHE", "1"), ("FORWARDONLY", "1"), ("AUTO_RECONNECT", "0")],
            read_only: Some("SET SESSION TRANSACTION READ ONLY"),
            clock: Some("SELECT CAST(UTC_TIMESTAMP(6) AS CHAR), CAST(NOW(6) AS CHAR)"),
            pulses: &[
                "SELECT CONCAT_WS(' ', DATABASE(), @@time_zone, @@sql_mode, @@sql_select_limit, @@max_join_size, \
                       @@character_set_client, @@character_set_results, @@collation_connection, @@lc_time_names, \
                       @@div_precision_increment, @@group_concat_max_len, @@autocommit)",
            ],
            tables: Some(
                "SELECT IF(DATABASE() IS NULL, table_schema, ''), table_name, table_type = 'VIEW', 1 \
                 FROM information_schema.tables WHERE table_type <> 'SEQUENCE' AND (table_schema = DATABASE() \
                 OR DATABASE() IS NULL AND table_schema NOT IN ('mysql', 'sys', 'information_schema', 'performance_schema')) \
                 ORDER BY 1, 2",
            ),
            first_day: Date::constant(0, 1, 1),
            needs_subqueries: true,
            // The snapshot covers InnoDB tables only.
            reads_in_pages: true,
            ..Profile::STANDARD
        }
    }

    /// The zone stays as it is: a TIMESTAMP is read through its seconds since 1970.
    fn start(&mut self, session: &mut dyn Session, _has_encoding: bool) -> Result<Option<Charset>> {
        // A server may be set to cut every result short, or to drop a client that takes its time.
        session.ask("SET SESSION sql_select_limit = 18446744073709551615, net_write_timeout = 86400")?;
        // `init_connect` overrules the driver's charset, and what the other one lacks would come as `?`.
        // MySQL's driver refuses `SET NAMES`.
        session.ask(
            "SET SESSION character_set_client = utf8mb4, character_set_results = utf8mb4, collation_connection = \
             IF(@@character_set_connection = 'utf8mb4', @@collation_connection, 'utf8mb4_general_ci')",
        )?;
        Ok(NARROW_CALLS_CARRY_UTF8.then_some(Charset::Utf8))
    }
}

impl Literals for Mysql {
    fn literal(&self, value: &Value) -> Result<String> {
        Ok(match value {
            // Whether a backslash escapes, and whether '' is NULL, depends on `sql_mode`.
            Value::Text(text) if text.is_empty() || text.contains(['\\', '\0']) => {
                format!("_utf8mb4 X'{}'", hex::encode_upper(text))
            }
            Value::Instant(instant) if EPOCH_RANGE.contains(&instant.as_second()) => {
                format!("FROM_UNIXTIME({})", epoch(*instant, 0))
            }
            _ => literal::standard(value)?,
        })
    }

    fn variable(&self, name: &str, value: &Value, computed: bool) -> Result<String> {
        match value {
            // The query compares wall times. Shortly before the clock is put back, later rows have lower ones.
            Value::Instant(instant)
                if name == template::LAST_DATA_POINT && EPOCH_RANGE.contains(&instant.as_second()) =>
            {
                let (now, later) = (epoch(*instant, 0), epoch(*instant, FOLD_SECONDS));
                Ok(format!("LEAST(FROM_UNIXTIME({now}), FROM_UNIXTIME({later}) - INTERVAL {FOLD_SECONDS} SECOND)"))
            }
            _ => self.literal(&literal::within_calendar(value, self.profile().first_day, computed)),
        }
    }

    /// An instant is compared twice: loosely as a wall time for the index, and then exactly.
    fn bound(&self, _column: &SourceColumn, reference: &str, edge: Edge, value: &Value) -> Result<String> {
        let Value::Instant(instant) = value else { return Ok(literal::bound(reference, edge, &self.literal(value)?)) };
        let exact = literal::bound(&format!("UNIX_TIMESTAMP({reference})"), edge, &epoch(*instant, 0));
        if !EPOCH_RANGE.contains(&instant.as_second()) {
            return Ok(exact);
        }
        let loose = epoch(*instant, if edge == Edge::From { -FOLD_SECONDS * 2 } else { FOLD_SECONDS * 2 });
        Ok(format!("({} AND {exact})", literal::bound(reference, edge, &format!("FROM_UNIXTIME({loose})"))))
    }

    fn is_null(&self, column: &SourceColumn, reference: &str) -> String {
        let has_zero = matches!(&column.shape, TypeSpec::Fixed(ty) if ty.has_days());
        if has_zero { format!("({reference} IS NULL OR {reference} = 0)") } else { format!("{reference} IS NULL") }
    }

    /// A wall time cannot name each instant, and a date with a zero in it arrives as NULL.
    fn key_operand(&self, column: &SourceColumn, reference: &str) -> Option<String> {
        let is_sure = column.shape != TypeSpec::Fixed(ColumnType::TimestampTz) && !is_geometry(base(&column.native));
        (is_sure && literal::has_equality(column)).then(|| reference.to_owned())
    }
}

impl Types for Mysql {
    fn field(&self, column: &SourceColumn, reference: &str) -> (String, WireFormat) {
        let (c, base) = (reference, base(&column.native));
        let text = |expression: &str| format!("CAST({expression} AS CHAR)");
        match &column.shape {
            // A FLOAT's own text has six digits.
            TypeSpec::Fixed(ColumnType::Float | ColumnType::Double) => (text(&format!("{c} + 0e0")), WireFormat::Bare),
            TypeSpec::Fixed(ColumnType::TimestampTz) => {
                let in_utc = format!("TIMESTAMP '1970-01-01 00:00:00' + INTERVAL UNIX_TIMESTAMP({c}) SECOND");
                // With no ELSE a NULL stays one. MySQL 5.7 would take a NULL interval with a fraction for zero.
                let cases = format!("WHEN YEAR({c}) = 0 THEN '0000-00-00 00:00:00' WHEN {c} IS NOT NULL THEN");
                (format!("CASE {cases} {} END", text(&in_utc)), WireFormat::LooseDate)
            }
            TypeSpec::Fixed(ColumnType::Date | ColumnType::Timestamp) => (text(c), WireFormat::LooseDate),
            // MariaDB's driver doesn't know the type, and gives NULL.
            _ if base == "vector" => (format!("CAST({c} AS BINARY)"), WireFormat::Binary),
            TypeSpec::Fixed(ColumnType::Blob) => (c.to_owned(), WireFormat::Binary),
            _ if base == "bit" => (text(&format!("CAST({c} AS UNSIGNED)")), WireFormat::Bare),
            _ if is_geometry(base) => {
                let with_srid = format!("CONCAT('SRID=', ST_SRID({c}), ';', ST_AsText({c}))");
                (format!("IF(ST_SRID({c}) = 0, ST_AsText({c}), {with_srid})"), WireFormat::Text)
            }
            TypeSpec::Fixed(ColumnType::Text | ColumnType::Json) if !["time", "decimal"].contains(&base) => (
                format!("CONVERT({c} USING utf8mb4)"),
                if base == "char" { WireFormat::Padded } else { WireFormat::Text },
            ),
            _ => (text(c), WireFormat::Bare),
        }
    }

    fn shown(&self, expression: &str) -> String {
        format!("CAST({expression} AS CHAR)")
    }
}

impl Catalog for Mysql {
    fn table_columns(&self, session: &mut dyn Session, table: &Table) -> Result<Vec<SourceColumn>> {
        let rows = session.ask(&format!("SHOW COLUMNS FROM {}", table.sql))?;
        // MariaDB's JSON is a LONGTEXT with a check.
        let definition = session.attempt(&format!("SHOW CREATE TABLE {}", table.sql))?.pop().unwrap_or_default();
        let columns = rows.iter().map(|row| {
            let is_json = definition.text(1).contains(&format!(" CHECK (json_valid({}))", self.quote(row.text(0))));
            column(row.text(0), &if is_json { "json".into() } else { declared_type(row) })
        });
        Ok(columns.collect())
    }

    fn query_columns(&self, session: &mut dyn Session, sql: &str) -> Result<Vec<SourceColumn>> {
        Ok(session.describe(sql)?.iter().map(|described| column(&described.name, &native(described))).collect())
    }

    fn forbidden_columns(&self, session: &mut dyn Session, table: &Table) -> Result<Vec<String>> {
        let columns = session.ask(&format!("SHOW FULL COLUMNS FROM {}", table.sql))?;
        // A server that only passes for MySQL may name no privileges.
        let forbidden = columns.iter().filter(|row| !row.text(7).is_empty() && !row.text(7).contains("select"));
        Ok(forbidden.map(|row| row.text(0).to_owned()).collect())
    }

    fn indexes(&self, session: &mut dyn Session, table: &Table) -> Result<Option<Vec<Index>>> {
        let mut rows = session.attempt(&format!("SHOW INDEX FROM {}", table.sql))?;
        if rows.iter().any(|row| row.text(1) == "0" && row.text(3) != "1") {
            // System versioning adds the end of a row's period to each unique key. All current rows share it.
            let ends = session.attempt(&format!(
                "SELECT column_name FROM information_schema.columns WHERE {} AND generation_expression = 'ROW END'",
                self.is_table(table.schema(), table.name())?
            ))?;
            rows.retain(|row| ends.iter().all(|end| end.text(0) != row.text(4)));
        }
        let columns = rows.iter().map(|row| (row.text(2), row.text(2) == "PRIMARY", row.text(1) == "0", row.text(4)));
        Ok(Some(catalog::grouped(columns)))
    }
}

impl Mysql {
    /// The condition that finds a table in `information_schema`.
    fn is_table(&self, schema: Option<&str>, name: &str) -> Result<String> {
        let text = |text: &str| self.literal(&Value::Text(text.to_owned()));
        Ok(format!("table_schema = {} AND table_name = {}", schema.map_or(Ok("DATABASE()".into()), text)?, text(name)?))
    }
}

/// Seconds since 1970, with their fraction.
fn epoch(instant: Timestamp, shift: i64) -> String {
    let micros = instant.as_microsecond() + shift * 1_000_000;
    let (sign, micros) = (if micros < 0 { "-" } else { "" }, micros.unsigned_abs());
    format!("{sign}{}.{:06}", micros / 1_000_000, micros % 1_000_000)
}

/// MySQL 8 gives this column of `SHOW COLUMNS` as a blob, which comes in hex.
fn declared_type(row: &Row) -> String {
    let bytes = row.text(1).strip_prefix("0x").and_then(|digits| hex::decode(digits).ok());
    bytes.map_or_else(|| row.text(1).to_owned(), |bytes| bytes.into_iter().map(char::from).collect())
}

/// The type of a query's column, as a table would declare it.
fn native(described: &DriverColumn) -> String {
    let (name, size) = (base(&described.type_name), described.size);
    match name {
        _ if is_unnamed_vector(described) => "vector".into(),
        "decimal" => format!("decimal({size},{})", described.scale),
        "bit" | "char" | "varchar" | "binary" | "varbinary" => format!("{name}({size})"),
        _ if described.unsigned && INTEGERS.iter().any(|(integer, _)| *integer == name) => format!("{name} unsigned"),
        _ => name.to_owned(),
    }
}

/// MariaDB's driver has no name for MySQL's vectors, nor for its JSON, which is far larger.
pub(super) fn is_unnamed_vector(described: &DriverColumn) -> bool {
    described.type_name.is_empty() && described.code == 0 && described.size <= LARGEST_VECTOR
}

fn base(native: &str) -> &str {
    native.split(['(', ' ']).next().unwrap_or_default()
}

fn is_geometry(base: &str) -> bool {
    base.starts_with("geom") || ["point", "linestring", "polygon"].contains(&base.trim_start_matches("multi"))
}

/// A YEAR is stored as one, but does not compute or print as one.
fn is_integer(base: &str) -> bool {
    base != "year" && INTEGERS.iter().any(|(integer, _)| *integer == base)
}

fn column(name: &str, native: &str) -> SourceColumn {
    let integer = INTEGERS.iter().find(|(integer, _)| *integer == base(native));
    let shape = match (base(native), integer) {
        (name, Some(&(_, bytes))) => {
            TypeSpec::Fixed(ColumnType::Integer { bytes, signed: name == "year" || !native.contains("unsigned") })
        }
        ("decimal", _) => types::declared_decimal(native),
        ("bit", _) if types::size(native) == "1" => TypeSpec::Fixed(ColumnType::Boolean),
        ("bit", _) => TypeSpec::Fixed(ColumnType::Integer { bytes: 8, signed: false }),
        ("timestamp", _) => TypeSpec::Fixed(ColumnType::TimestampTz),
        (known @ ("float" | "double" | "date" | "datetime" | "uuid" | "json"), _) => {
            TypeSpec::Fixed(ColumnType::parse(known))
        }
        (name, _) if name.ends_with("blob") || name.ends_with("binary") || name == "vector" => {
            TypeSpec::Fixed(ColumnType::Blob)
        }
        // A TIME is a span of up to 838 hours either way, which no time of day holds.
        _ => types::TEXT,
    };
    let note = if is_geometry(base(native)) { SourceColumn::WITH_SRID } else { "" };
    SourceColumn { name: name.to_owned(), shape, native: format!("{native}{note}") }
}
