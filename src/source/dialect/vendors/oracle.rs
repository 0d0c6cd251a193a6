//! Oracle, untested on a real server.

use crate::config::DialectName;
use crate::model::sql::Syntax;
use crate::model::{ColumnType, Result, TypeSpec, Value};
use crate::source::SourceColumn;
use crate::source::dialect::vendors::hashing;
use crate::source::dialect::{Catalog, Hasher, Index, Literals, Profile, Reads, Setup, Table, Types, literal, types};
use crate::source::session::{DriverColumn, Session, WireFormat};

pub struct Oracle;

impl Setup for Oracle {
    fn profile(&self) -> Profile {
        Profile {
            name: DialectName::Oracle,
            reads_snapshots: true,
            syntax: Syntax::ORACLE,
            needs_utf16: true,
            // `TO_CHAR` and `TO_DATE` count years by the session's calendar.
            setup: &["ALTER SESSION SET NLS_CALENDAR = 'GREGORIAN'"],
            // Oracle has read-only transactions, but no read-only sessions.
            before_read: Some("SET TRANSACTION READ ONLY"),
            snapshot: &["SET TRANSACTION READ ONLY"],
            clock: Some(
                "SELECT TO_CHAR(SYS_EXTRACT_UTC(SYSTIMESTAMP), 'YYYY-MM-DD HH24:MI:SS.FF6'), \
                 TO_CHAR(SYSTIMESTAMP, 'YYYY-MM-DD HH24:MI:SS.FF6') FROM dual",
            ),
            pulses: &["SELECT 1 FROM dual"],
            // The driver's own list holds thousands of the system's tables.
            tables: Some(
                "SELECT owner, object_name, CASE object_type WHEN 'VIEW' THEN '1' END, \
                 CASE owner WHEN SYS_CONTEXT('USERENV', 'CURRENT_SCHEMA') THEN '1' END FROM all_objects \
                 WHERE object_type IN ('TABLE', 'VIEW') AND oracle_maintained = 'N' AND secondary = 'N' ORDER BY 1, 2",
            ),
            ..Profile::STANDARD
        }
    }
}

impl Literals for Oracle {
    fn literal(&self, value: &Value) -> Result<String> {
        Ok(match value {
            Value::Boolean(_) => literal::escaped(value)?,
            // An empty string is NULL here, and would match nothing.
            Value::Text(text) if text.is_empty() => "CHR(0)".into(),
            // Even an N'' literal passes through the character sets of the client and the database.
            Value::Text(text) if !text.is_ascii() => {
                let escaped = |unit: u16| match u8::try_from(unit) {
                    Ok(byte) if byte.is_ascii_alphanumeric() => char::from(byte).to_string(),
                    _ => format!("\\{unit:04X}"),
                };
                format!("UNISTR('{}')", text.encode_utf16().map(escaped).collect::<String>())
            }
            Value::Blob(bytes) => format!("HEXTORAW('{}')", hex::encode_upper(bytes)),
            Value::Time(time) => format!("'{time}'"),
            // As a DATE it can use the index of a DATE column, and of a TIMESTAMP one too.
            Value::Timestamp(wall) if wall.subsec_nanosecond() == 0 => {
                format!("TO_DATE('{}', 'YYYY-MM-DD HH24:MI:SS')", literal::spaced(*wall))
            }
            Value::Instant(instant) => format!("TIMESTAMP '{} +00:00'", literal::spaced(literal::utc(*instant))),
            _ => literal::standard(value)?,
        })
    }

    /// Only a plain literal is padded to meet a CHAR, and no literal is empty.
    fn key_literals(&self, column: &SourceColumn, value: &Value) -> Option<Vec<String>> {
        let is_computed = matches!(value, Value::Text(text) if text.is_empty() || !text.is_ascii());
        let is_padded = types::wire_format(column) == WireFormat::Padded;
        self.literal(value).ok().filter(|_| !(is_computed && is_padded)).map(|literal| vec![literal])
    }
}

impl Types for Oracle {
    fn shape(&self, described: &DriverColumn) -> TypeSpec {
        match described.type_name.as_str() {
            // A DATE has a time of day.
            "date" => TypeSpec::Fixed(ColumnType::Timestamp),
            name if name.starts_with("timestamp") && name.ends_with("zone") => TypeSpec::Fixed(ColumnType::TimestampTz),
            "binary_float" => TypeSpec::Fixed(ColumnType::Float),
            "binary_double" => TypeSpec::Fixed(ColumnType::Double),
            // A bare NUMBER and a FLOAT are decimal, though drivers call them doubles or NUMBER(38).
            _ => match types::standard(described) {
                TypeSpec::Fixed(ColumnType::Double | ColumnType::Decimal { precision: 38, scale: 0 }) => {
                    TypeSpec::Number
                }
                TypeSpec::Fixed(ColumnType::TimestampNs) => {
                    TypeSpec::FineTimestamp { places: described.scale.min(9) as u8 }
                }
                shape => shape,
            },
        }
    }

    /// Text is made on the server, since the driver's follows the session's language.
    fn field(&self, column: &SourceColumn, reference: &str) -> (String, WireFormat) {
        const FORMAT: &str = "SYYYY-MM-DD HH24:MI:SS.FF9";
        let expression = match column.shape {
            TypeSpec::Number | TypeSpec::Fixed(ColumnType::Decimal { .. }) => {
                format!("TO_CHAR({reference}, 'TM9', 'NLS_NUMERIC_CHARACTERS=''.,''')")
            }
            TypeSpec::Fixed(ColumnType::TimestampTz) => {
                format!("LTRIM(TO_CHAR(SYS_EXTRACT_UTC({reference}), '{FORMAT}'))")
            }
            TypeSpec::Fixed(ColumnType::Timestamp | ColumnType::TimestampNs) | TypeSpec::FineTimestamp { .. } => {
                format!("LTRIM(TO_CHAR(CAST({reference} AS TIMESTAMP(9)), '{FORMAT}'))")
            }
            _ => reference.to_owned(),
        };
        (expression, types::wire_format(column))
    }
}

impl Catalog for Oracle {
    /// A B-tree has no entry for a row whose indexed columns are all NULL.
    fn without_nulls(&self, session: &mut dyn Session, table: &Table, indexes: &[Index]) -> Result<Vec<String>> {
        let text = |text: &str| self.literal(&Value::Text(text.to_owned()));
        let owner = table.schema().map_or(Ok("SYS_CONTEXT('USERENV', 'CURRENT_SCHEMA')".to_owned()), text)?;
        let rows = session.attempt(&format!(
            "SELECT column_name FROM all_tab_columns WHERE owner = {owner} AND table_name = {} AND nullable = 'Y'",
            text(table.name())?
        ))?;
        let nullable: Vec<String> = rows.iter().map(|row| row.text(0).to_owned()).collect();
        let lacks_nulls = |name: &&String| {
            let mut led = indexes.iter().filter(|index| index.columns.first() == Some(name)).peekable();
            led.peek().is_some() && led.all(|index| index.columns.iter().all(|column| nullable.contains(column)))
        };
        Ok(nullable.iter().filter(lacks_nulls).cloned().collect())
    }
}

impl Reads for Oracle {
    fn hasher(&self, session: &mut dyn Session) -> Result<Hasher> {
        hashing::oracle::hasher(session)
    }
}
