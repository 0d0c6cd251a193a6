//! Microsoft SQL Server, tested only on a stand-in.

mod snapshot;
mod subquery;
mod types;

use jiff::civil::{Date, Time};

use crate::config::DialectName;
use crate::model::sql::Syntax;
use crate::model::{ColumnType, Result, TypeSpec, Value};
use crate::source::dialect::vendors::hashing;
use crate::source::dialect::{Catalog, Edge, Hasher, Literals, Profile, Reads, Rows, Setup, Snapshot, Types, literal};
use crate::source::session::{DriverColumn, Session, WireFormat};
use crate::source::{SourceColumn, Wanted};
use snapshot::LOWEST_OPEN_VERSION;
use types::{clr_type, is_rowversion};

/// These keep thirds of a hundredth of a second, or whole minutes, and show them rounded.
const COARSE_TYPES: [&str; 2] = ["datetime", "smalldatetime"];

pub struct SqlServer;

impl Setup for SqlServer {
    fn profile(&self) -> Profile {
        Profile {
            name: DialectName::SqlServer,
            syntax: Syntax::SQL_SERVER,
            quotes: Some(('[', ']')),
            needs_utf16: true,
            // The server cuts long values to this size without a word, and only some drivers raise it.
            optional_setup: &["SET TEXTSIZE 2147483647"],
            clock: Some("SELECT CONVERT(varchar(27), SYSUTCDATETIME(), 121), CONVERT(varchar(27), SYSDATETIME(), 121)"),
            ..Profile::STANDARD
        }
    }
}

impl Literals for SqlServer {
    fn literal(&self, value: &Value) -> Result<String> {
        Ok(match value {
            Value::Boolean(_) => literal::escaped(value)?,
            Value::Text(_) => quoted(value, "N")?,
            Value::Blob(bytes) => format!("0x{}", hex::encode_upper(bytes)),
            Value::Date(date) => format!("CAST('{date}' AS date)"),
            Value::Time(time) => format!("CAST('{time}' AS time)"),
            Value::Timestamp(wall) => format!("CAST('{}' AS datetime2)", literal::with_places(*wall, 7)),
            Value::Instant(instant) => {
                format!("CAST('{} +00:00' AS datetimeoffset)", literal::with_places(literal::utc(*instant), 7))
            }
            _ => literal::standard(value)?,
        })
    }

    fn variable(&self, _name: &str, value: &Value, computed: bool) -> Result<String> {
        match value {
            // What is computed from it may have to hold other characters.
            Value::Text(text) if text.is_ascii() && !computed => narrow(value),
            Value::Highest(ColumnType::TimestampNs) if !computed => {
                self.literal(&Value::Timestamp(Date::MAX.to_datetime(Time::MAX)))
            }
            _ => self.literal(&literal::within_calendar(value, self.profile().first_day, computed)),
        }
    }

    fn bound(&self, column: &SourceColumn, reference: &str, edge: Edge, value: &Value) -> Result<String> {
        Ok(literal::bound(reference, edge, &self.in_own_type(column, value)?))
    }

    /// A variant that holds a number doesn't equal that number's text, and a shape equals nothing.
    fn key_operand(&self, column: &SourceColumn, reference: &str) -> Option<String> {
        let is_comparable = match clr_type(column) {
            Some(name) => name == "hierarchyid",
            None => {
                !["sql_variant", "udt", "xml"].contains(&&*column.native) && !column.native.starts_with("serialized ")
            }
        };
        (is_comparable && literal::has_equality(column)).then(|| reference.to_owned())
    }

    fn key_literals(&self, column: &SourceColumn, value: &Value) -> Option<Vec<String>> {
        self.in_own_type(column, value).ok().map(|literal| vec![literal])
    }
}

impl Types for SqlServer {
    fn shape(&self, described: &DriverColumn) -> TypeSpec {
        types::shape(described)
    }

    fn field(&self, column: &SourceColumn, reference: &str) -> (String, WireFormat) {
        types::field(column, reference)
    }
}

impl Catalog for SqlServer {
    fn query_columns(&self, session: &mut dyn Session, sql: &str) -> Result<Vec<SourceColumn>> {
        types::query_columns(self, session, sql)
    }
}

impl Reads for SqlServer {
    fn hasher(&self, session: &mut dyn Session) -> Result<Hasher> {
        hashing::sqlserver::hasher(session)
    }

    fn snapshot(&self, session: &mut dyn Session, _statements: &[String]) -> Result<Option<Snapshot>> {
        snapshot::take(session)
    }

    fn rows_of(&self, query: &str) -> Rows {
        subquery::rows_of(query)
    }

    /// A row takes its version when it is written, and shows only when it is committed.
    fn committed_up_to(&self, session: &mut dyn Session, rows: &Rows, column: &Wanted) -> Result<Option<Value>> {
        if !is_rowversion(&column.column.native) || !matches!(&column.shape, TypeSpec::Fixed(ty) if ty.is_number()) {
            return Ok(None);
        }
        // Each database counts its own versions.
        let question = match rows.table.as_ref().map_or(&[][..], |table| &table.parts) {
            [database, _, _] => format!("EXEC {}.sys.sp_executesql N'{LOWEST_OPEN_VERSION}'", self.quote(database)),
            // A linked server need not take such a call.
            [_, _, _, _] => return Ok(None),
            _ => LOWEST_OPEN_VERSION.to_owned(),
        };
        snapshot::version_below(session, &question).map(Some)
    }
}

impl SqlServer {
    /// A literal of another type has the server convert the column, which changes its values or costs its index.
    fn in_own_type(&self, column: &SourceColumn, value: &Value) -> Result<String> {
        let (literal, native) = (self.literal(value)?, column.native.as_str());
        Ok(match value {
            // Against a datetime2, a datetime shown as .007 counts as .0066667, and equals nothing that was read.
            Value::Timestamp(wall) if COARSE_TYPES.contains(&native) && wall.year() >= 1753 => {
                format!("CAST({literal} AS datetime)")
            }
            // Against a number, the eight bytes would be cut to that number's type.
            Value::Number(digits) if is_rowversion(native) => {
                digits.parse::<i64>().map_or(literal, |version| format!("0x{:016X}", version.max(0)))
            }
            Value::Text(_) if column.holds_instants_as_text() => format!("CAST({literal} AS datetimeoffset)"),
            Value::Text(text) if text.is_ascii() && (native == "varchar" || native.starts_with("char(")) => {
                narrow(value)?
            }
            _ => literal,
        })
    }
}

/// ASCII text without the `N`, which every code page holds.
fn narrow(text: &Value) -> Result<String> {
    quoted(text, "")
}

/// A backslash before a line break joins the lines, so the two never stand together.
fn quoted(text: &Value, prefix: &str) -> Result<String> {
    let apart = |text: String, end: char| text.replace(&format!("\\{end}"), &format!("\\' + {prefix}'{end}"));
    Ok(format!("{prefix}{}", ['\n', '\r'].into_iter().fold(literal::standard(text)?, apart)))
}
