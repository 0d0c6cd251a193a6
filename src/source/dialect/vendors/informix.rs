//! IBM Informix, untested on a real server.

use crate::config::DialectName;
use crate::model::sql::Syntax;
use crate::model::{ColumnType, Result, TypeSpec, Value};
use crate::source::SourceColumn;
use crate::source::dialect::{Catalog, Literals, Profile, Reads, Setup, Types, literal, types};
use crate::source::session::{DriverColumn, WireFormat};

/// The scale that marks a DECIMAL(p) as floating.
const FLOATING: i16 = 255;
/// The driver's own codes. The first is also that of a BIGSERIAL.
const BIGINT: i16 = -114;
const BLOB: i16 = -102;

pub struct Informix {
    pub quote: Option<char>,
}

impl Setup for Informix {
    fn profile(&self) -> Profile {
        Profile {
            name: DialectName::Informix,
            syntax: Syntax::INFORMIX,
            quotes: self.quote.zip(self.quote),
            // Without this, double quotes make a string.
            options: &[("DELIMIDENT", "y")],
            foreign_options: Some(&[]),
            // A key may hold a line break, which a literal otherwise may not.
            optional_setup: &["EXECUTE PROCEDURE IFX_ALLOW_NEWLINE('T')"],
            clock: Some("SELECT '', CURRENT YEAR TO FRACTION(3) FROM systables WHERE tabid = 1"),
            pulses: &["SELECT 1 FROM systables WHERE tabid = 1"],
            ..Profile::STANDARD
        }
    }
}

impl Literals for Informix {
    fn literal(&self, value: &Value) -> Result<String> {
        let moment = |wall| format!("DATETIME({}) YEAR TO FRACTION(5)", literal::with_places(wall, 5));
        Ok(match value {
            Value::Boolean(value) => if *value { "'t'" } else { "'f'" }.into(),
            // A quoted date would be read by the client's DBDATE.
            Value::Date(date) => format!("MDY({}, {}, {})", date.month(), date.day(), date.year()),
            Value::Time(time) => format!("DATETIME({}) HOUR TO SECOND", time.strftime("%H:%M:%S")),
            Value::Timestamp(wall) => moment(*wall),
            Value::Instant(instant) => moment(literal::utc(*instant)),
            _ => literal::standard(value)?,
        })
    }
}

impl Types for Informix {
    fn shape(&self, described: &DriverColumn) -> TypeSpec {
        match described.type_name.as_str() {
            _ if described.code == BIGINT => TypeSpec::Fixed(ColumnType::BIGINT),
            _ if described.code == BLOB => TypeSpec::Fixed(ColumnType::Blob),
            "decimal" if described.scale == FLOATING => TypeSpec::Number,
            // The driver fills the missing fields of such a DATETIME from today's date.
            name if name.starts_with("datetime ") && !is_whole_datetime(name) => types::TEXT,
            _ => types::standard(described),
        }
    }

    fn field(&self, column: &SourceColumn, reference: &str) -> (String, WireFormat) {
        let is_partial = column.native.starts_with("datetime ") && column.shape == types::TEXT;
        let cast = if is_partial { "::VARCHAR(32)" } else { "" };
        (format!("{reference}{cast}"), types::wire_format(column))
    }
}

impl Catalog for Informix {}

impl Reads for Informix {}

fn is_whole_datetime(name: &str) -> bool {
    name == "datetime hour to second"
        || name.strip_prefix("datetime year to ").is_some_and(|last| !["year", "month"].contains(&last))
}
