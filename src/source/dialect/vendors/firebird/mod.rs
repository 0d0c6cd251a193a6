//! Firebird, in its SQL dialects 1 and 3. The server makes the text of most values, since the driver's own is wrong at
//! the edges.

mod catalog;
mod charset;

pub use charset::firebird_charset;

use crate::config::DialectName;
use crate::model::sql::Syntax;
use crate::model::{ColumnType, Error, ErrorKind, Result, TypeSpec, Value};
use crate::source::SourceColumn;
use crate::source::dialect::vendors::hashing;
use crate::source::dialect::{Hasher, Literals, Profile, Reads, Setup, Types, literal, types};
use crate::source::session::{Charset, DriverColumn, Session, WireFormat};

/// The driver gives these the state and the number of a server that is out of reach.
const LASTING_REFUSALS: [&str; 2] = ["user name and password", "File Database is not found"];
/// Ends the native name of a wide decimal in a database of dialect 1.
const IN_A_DOUBLE: &str = " (double)";
/// Ends that of a text which may be too long for a VARCHAR once it is in UTF-8.
const MAY_NOT_FIT: &str = " (long)";

/// In dialect 1, which would write 3-FEB-2024 4:05:06.0007.
macro_rules! iso_text {
    ($time:literal) => {
        concat!(
            "LPAD(EXTRACT(YEAR FROM ",
            $time,
            "), 4, '0') || '-' || LPAD(EXTRACT(MONTH FROM ",
            $time,
            "), 2, '0') || '-' || ",
            "LPAD(EXTRACT(DAY FROM ",
            $time,
            "), 2, '0') || ' ' || LPAD(EXTRACT(HOUR FROM ",
            $time,
            "), 2, '0') || ':' || ",
            "LPAD(EXTRACT(MINUTE FROM ",
            $time,
            "), 2, '0') || ':' || LPAD(EXTRACT(SECOND FROM ",
            $time,
            "), 7, '0')"
        )
    };
}

#[derive(Default)]
pub struct Firebird {
    /// The connection's, which need not be the database's. It has no quoted names, and its DATE has a time of day.
    is_dialect_1: bool,
}

impl Setup for Firebird {
    fn profile(&self) -> Profile {
        Profile {
            name: DialectName::Firebird,
            syntax: Syntax::ORACLE,
            quotes: Profile::STANDARD.quotes.filter(|_| !self.is_dialect_1),
            // The driver then starts only read-only transactions. With no charset each column would come in its own.
            options: &[("READONLY", "Y"), ("CHARSET", "UTF8")],
            legacy_options: Some(&[("READONLY", "Y")]),
            lists_subquery_columns: true,
            snapshot: &["SET TRANSACTION READ ONLY ISOLATION LEVEL SNAPSHOT", "SELECT 1 FROM RDB$DATABASE"],
            // Before version 4 there is no UTC to ask for.
            clock: Some(if self.is_dialect_1 {
                concat!("SELECT CAST(NULL AS VARCHAR(1)), ", iso_text!("CURRENT_TIMESTAMP"), " FROM RDB$DATABASE")
            } else {
                "SELECT CAST(NULL AS VARCHAR(1)), CAST(CAST('NOW' AS TIMESTAMP) AS VARCHAR(24)) FROM RDB$DATABASE"
            }),
            pulses: &["SELECT 1 FROM RDB$DATABASE"],
            tables: Some(
                "SELECT CAST(NULL AS VARCHAR(1)), TRIM(TRAILING FROM RDB$RELATION_NAME), \
                 CASE WHEN RDB$VIEW_BLR IS NULL THEN 0 ELSE 1 END, 1 \
                 FROM RDB$RELATIONS WHERE COALESCE(RDB$SYSTEM_FLAG, 0) = 0 ORDER BY 2",
            ),
            ..Profile::STANDARD
        }
    }

    fn refusal(&self, error: Error) -> Error {
        let lasts = LASTING_REFUSALS.iter().any(|words| error.message.contains(words));
        Error { kind: if lasts { ErrorKind::Failed } else { error.kind }, ..error }
    }

    fn start(&mut self, session: &mut dyn Session, _has_encoding: bool) -> Result<Option<Charset>> {
        // The driver has a DECFLOAT made a double and a zone dropped. Before version 4 there is neither.
        for ty in ["DECFLOAT", "TIME ZONE", "INT128"] {
            session.attempt(&format!("SET BIND OF {ty} TO VARCHAR"))?;
        }
        // Only dialect 1 keeps the fraction of a quotient of integers.
        self.is_dialect_1 = session.ask_row("SELECT CASE WHEN 1 / 2 > 0 THEN 1 END FROM RDB$DATABASE")?.text(0) == "1";
        Ok(None)
    }

    /// Where there are no quotes, a name that needs them is kept from being read as SQL.
    fn quote(&self, name: &str) -> String {
        let is_plain = name.chars().all(|c| c.is_ascii_alphanumeric() || "_$".contains(c));
        if self.is_dialect_1 && is_plain { name.to_owned() } else { format!("\"{}\"", name.replace('"', "\"\"")) }
    }
}

impl Literals for Firebird {
    /// A fifth place of a second is an error.
    fn literal(&self, value: &Value) -> Result<String> {
        Ok(match value {
            Value::Date(date) if self.is_dialect_1 => format!("TIMESTAMP '{date}'"),
            Value::Time(time) => format!("TIME '{}'", time.strftime("%H:%M:%S%.4f")),
            Value::Timestamp(wall) => format!("TIMESTAMP '{}'", literal::with_places(*wall, 4)),
            Value::Instant(instant) => {
                format!("TIMESTAMP '{} +00:00'", literal::with_places(literal::utc(*instant), 4))
            }
            _ => literal::standard(value)?,
        })
    }

    /// A double may hold more places than its column shows.
    fn key_operand(&self, column: &SourceColumn, reference: &str) -> Option<String> {
        let is_sure = !column.native.ends_with(IN_A_DOUBLE) && column.native != "array";
        (is_sure && literal::has_equality(column)).then(|| reference.to_owned())
    }
}

impl Types for Firebird {
    /// A decimal is a scaled integer, which may hold more digits than were declared.
    fn shape(&self, described: &DriverColumn) -> TypeSpec {
        match types::standard(described) {
            // Firebird has no such scale. It comes with a literal in dialect 1.
            _ if described.scale < 0 && described.type_name == "numeric" => TypeSpec::Fixed(ColumnType::Double),
            TypeSpec::Fixed(ColumnType::Decimal { precision, scale }) => {
                let precision = match precision {
                    ..=9 => 10,
                    10..=18 => 19,
                    _ => ColumnType::MAX_PRECISION,
                };
                TypeSpec::Fixed(ColumnType::Decimal { precision, scale })
            }
            shape => shape,
        }
    }

    fn field(&self, column: &SourceColumn, reference: &str) -> (String, WireFormat) {
        let text = |value: &str, length: u8| format!("CAST({value} AS VARCHAR({length}) CHARACTER SET NONE)");
        let expression = match &column.shape {
            // The driver gives 14 digits of it. The server keeps to the scale for a column, but not for a sum.
            TypeSpec::Fixed(ColumnType::Decimal { scale, .. }) if column.native.ends_with(IN_A_DOUBLE) => {
                let (own, places) = (text(reference, 48), "_".repeat((*scale).into()));
                let rounded = text(&format!("ROUND({reference}, {scale})"), 48);
                format!("CASE WHEN {own} LIKE '%.{places}' THEN {own} ELSE {rounded} END")
            }
            // It overflows on the lowest integer of each size.
            TypeSpec::Fixed(ColumnType::Integer { .. }) => text(reference, 21),
            TypeSpec::Fixed(ColumnType::Decimal { .. }) | TypeSpec::Number => text(reference, 48),
            // It leaves out the zeros that lead a second's fraction.
            TypeSpec::Fixed(ColumnType::Timestamp) if self.is_dialect_1 => iso_text!("{}").replace("{}", reference),
            TypeSpec::Fixed(ColumnType::Time | ColumnType::Timestamp | ColumnType::TimestampNs) => text(reference, 80),
            // It takes one byte for a number.
            TypeSpec::Fixed(ColumnType::Blob) if column.native.starts_with("binary(") => {
                format!("CAST({reference} AS VARCHAR({}) CHARACTER SET OCTETS)", types::size(&column.native))
            }
            // It gives n bytes of a CHAR(n). Unlike a cast, this keeps the column's charset.
            _ if column.native.starts_with("char(") => format!("TRIM(TRAILING FROM {reference})"),
            _ => reference.to_owned(),
        };
        let is_long = column.native.ends_with(MAY_NOT_FIT) && column.native.contains("char");
        let expression = if is_long { format!("CAST({expression} AS BLOB SUB_TYPE TEXT)") } else { expression };
        (expression, types::wire_format(column))
    }

    fn shown(&self, expression: &str) -> String {
        format!("{expression} || ''")
    }

    fn shown_query(&self, session: &mut dyn Session, sql: &str) -> Result<(String, Vec<String>)> {
        let columns = session.describe(sql)?;
        let shown = (0..columns.len()).map(|at| self.shown(&format!("c{at}")));
        let sql = format!("SELECT {} FROM {}", shown.collect::<Vec<_>>().join(", "), numbered(sql, &columns));
        Ok((sql, columns.into_iter().map(|column| column.name).collect()))
    }
}

impl Reads for Firebird {
    fn hasher(&self, session: &mut dyn Session) -> Result<Hasher> {
        if self.is_dialect_1 {
            return Ok(Err("Firebird's SQL dialect 1 has no 64-bit integers to hash with".to_owned()));
        }
        hashing::firebird::hasher(session)
    }
}

/// A query as a table with the columns `c0`, `c1` and so on. Its own may have no names.
fn numbered(sql: &str, columns: &[DriverColumn]) -> String {
    format!("({sql}) q ({})", (0..columns.len()).map(|at| format!("c{at}")).collect::<Vec<_>>().join(", "))
}
