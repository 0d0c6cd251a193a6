//! The warehouse's column types, and which of them holds which.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::TimeFormat;

/// A DuckDB type. It prints as its SQL name.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ColumnType {
    Boolean,
    /// `bytes` is 1, 2, 4 or 8.
    Integer {
        bytes: u8,
        signed: bool,
    },
    Float,
    Double,
    Decimal {
        precision: u8,
        scale: u8,
    },
    Text,
    Blob,
    Date,
    Time,
    Timestamp,
    TimestampNs,
    TimestampTz,
    Uuid,
    Json,
    /// Any other type, by its SQL name. Only transforms make these.
    Other(String),
}

/// How a column's type is decided.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum TypeSpec {
    Fixed(ColumnType),
    /// An exact number with no declared scale: the values decide the DECIMAL, or make it text if none holds them.
    Number,
    /// A timestamp with 7 to 9 places. TIMESTAMP_NS lacks most years, and TIMESTAMP those places, so the
    /// values decide between the two, or make it text.
    FineTimestamp {
        places: u8,
    },
    /// The source declares nothing: the values decide the type.
    Any,
    /// Text or numbers that `types` says how to read as times.
    Formatted(TimeFormat),
}

impl TypeSpec {
    /// `None` where the values decide.
    pub fn fixed_type(&self) -> Option<&ColumnType> {
        match self {
            Self::Fixed(ty) | Self::Formatted(TimeFormat { ty, .. }) => Some(ty),
            _ => None,
        }
    }

    pub fn format(&self) -> Option<&TimeFormat> {
        if let Self::Formatted(format) = self { Some(format) } else { None }
    }

    pub fn is_number(&self) -> bool {
        *self == Self::Number || self.fixed_type().is_some_and(ColumnType::is_number)
    }

    /// Whether the source declares dates or timestamps.
    pub fn has_days(&self) -> bool {
        matches!(self, Self::FineTimestamp { .. }) || matches!(self, Self::Fixed(ty) if ty.has_days())
    }

    /// As `types` names it, if it can.
    pub fn name(&self) -> Option<String> {
        self.format().map(TimeFormat::to_string).or_else(|| self.fixed_type().map(ColumnType::to_string))
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Column {
    pub name: String,
    pub ty: ColumnType,
}

const INTEGERS: [(u8, &str); 4] = [(1, "TINYINT"), (2, "SMALLINT"), (4, "INTEGER"), (8, "BIGINT")];

impl ColumnType {
    pub const MAX_PRECISION: u8 = 38;
    pub const BIGINT: Self = Self::Integer { bytes: 8, signed: true };

    /// Reads a type's name or one of its usual aliases. Any other gives [`Self::Other`].
    pub fn parse(text: &str) -> Self {
        let upper = text.split_whitespace().collect::<Vec<_>>().join(" ").to_ascii_uppercase();
        let name = match upper.as_str() {
            "INT" | "INT4" => "INTEGER",
            "INT2" => "SMALLINT",
            "INT8" | "LONG" => "BIGINT",
            name => name,
        };
        for (bytes, integer) in INTEGERS {
            if name == integer || name.strip_prefix('U') == Some(integer) {
                return Self::Integer { bytes, signed: name == integer };
            }
        }
        match name {
            "BOOLEAN" | "BOOL" => Self::Boolean,
            "FLOAT" | "REAL" | "FLOAT4" => Self::Float,
            "DOUBLE" | "DOUBLE PRECISION" | "FLOAT8" => Self::Double,
            "VARCHAR" | "TEXT" | "STRING" => Self::Text,
            "BLOB" | "BYTEA" | "VARBINARY" => Self::Blob,
            "DATE" => Self::Date,
            "TIME" => Self::Time,
            "TIMESTAMP" | "DATETIME" => Self::Timestamp,
            "TIMESTAMP_NS" => Self::TimestampNs,
            "TIMESTAMPTZ" | "TIMESTAMP WITH TIME ZONE" => Self::TimestampTz,
            "UUID" => Self::Uuid,
            "JSON" => Self::Json,
            _ => Self::parse_decimal(name).unwrap_or_else(|| Self::Other(text.to_owned())),
        }
    }

    fn parse_decimal(name: &str) -> Option<Self> {
        let size = name.strip_prefix("DECIMAL").or_else(|| name.strip_prefix("NUMERIC"))?;
        let size = size.trim().strip_prefix('(')?.strip_suffix(')')?;
        let (precision, scale) = size.split_once(',').unwrap_or((size, "0"));
        Self::decimal(precision.trim().parse().ok()?, scale.trim().parse().ok()?)
    }

    /// `None` if DuckDB has no such DECIMAL.
    pub fn decimal(precision: i64, scale: i64) -> Option<Self> {
        let fits = (1..=Self::MAX_PRECISION.into()).contains(&precision) && (0..=precision).contains(&scale);
        fits.then_some(Self::Decimal { precision: precision as u8, scale: scale as u8 })
    }

    pub fn is_timestamp(&self) -> bool {
        matches!(self, Self::Timestamp | Self::TimestampNs | Self::TimestampTz)
    }

    /// A date or a timestamp.
    pub fn has_days(&self) -> bool {
        self.is_timestamp() || *self == Self::Date
    }

    pub fn is_number(&self) -> bool {
        matches!(self, Self::Float | Self::Double) || self.digits().is_some()
    }

    /// For an exact number, the most digits before the point, and the digits after it.
    pub fn digits(&self) -> Option<(u8, u8)> {
        match *self {
            Self::Integer { bytes: 1, .. } => Some((3, 0)),
            Self::Integer { bytes: 2, .. } => Some((5, 0)),
            Self::Integer { bytes: 4, .. } => Some((10, 0)),
            Self::Integer { signed, .. } => Some((if signed { 19 } else { 20 }, 0)),
            Self::Decimal { precision, scale } => Some((precision - scale, scale)),
            _ => None,
        }
    }

    /// The narrowest type of the same family that holds the values of both.
    ///
    /// Past 38 digits a decimal keeps its scale and gives up whole digits. DuckDB refuses a cast
    /// that overflows, whereas it would round a fraction in silence.
    pub fn widen(&self, other: &Self) -> Option<Self> {
        use ColumnType::*;
        let either = |a: &Self, b: &Self| match (a, b) {
            (Float, Double) => Some(Double),
            (Integer { bytes: ..=4, .. }, Double) => Some(Double),
            (Date, Timestamp) => Some(Timestamp),
            (Date | Timestamp, TimestampNs) => Some(TimestampNs),
            (Json | Uuid, Text) => Some(Text),
            (Integer { bytes: small, signed: from }, Integer { bytes, signed })
                if small < bytes && (*signed || !from) =>
            {
                Some(b.clone())
            }
            (Integer { bytes: small, signed: true }, Integer { bytes: bytes @ ..=4, signed: false })
                if small <= bytes =>
            {
                Some(Integer { bytes: bytes * 2, signed: true })
            }
            _ => None,
        };
        if self == other {
            return Some(self.clone());
        }
        either(self, other).or_else(|| either(other, self)).or_else(|| {
            let (a, b) = (self.digits()?, other.digits()?);
            let scale = a.1.max(b.1);
            Some(Decimal { precision: (a.0.max(b.0) + scale).min(Self::MAX_PRECISION), scale })
        })
    }
}

impl fmt::Display for ColumnType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Integer { bytes, signed } => {
                let name = INTEGERS.iter().find(|(size, _)| size == bytes).map_or("BIGINT", |(_, name)| name);
                return write!(f, "{}{name}", if *signed { "" } else { "U" });
            }
            Self::Decimal { precision, scale } => return write!(f, "DECIMAL({precision},{scale})"),
            Self::Boolean => "BOOLEAN",
            Self::Float => "FLOAT",
            Self::Double => "DOUBLE",
            Self::Text => "VARCHAR",
            Self::Blob => "BLOB",
            Self::Date => "DATE",
            Self::Time => "TIME",
            Self::Timestamp => "TIMESTAMP",
            Self::TimestampNs => "TIMESTAMP_NS",
            Self::TimestampTz => "TIMESTAMPTZ",
            Self::Uuid => "UUID",
            Self::Json => "JSON",
            Self::Other(name) => name,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn types_widen_to_hold_both_sides() {
        for (a, b, both) in [
            ("INTEGER", "BIGINT", Some("BIGINT")),
            ("INTEGER", "UINTEGER", Some("BIGINT")),
            ("TINYINT", "USMALLINT", Some("INTEGER")),
            ("UTINYINT", "SMALLINT", Some("SMALLINT")),
            ("BIGINT", "UBIGINT", Some("DECIMAL(20,0)")),
            ("DECIMAL(6,1)", "DECIMAL(5,4)", Some("DECIMAL(9,4)")),
            ("DECIMAL(38,2)", "DECIMAL(38,8)", Some("DECIMAL(38,8)")),
            ("DATE", "TIMESTAMP", Some("TIMESTAMP")),
            ("BIGINT", "DOUBLE", None),
            ("TIMESTAMP", "TIMESTAMPTZ", None),
            ("INTEGER", "VARCHAR", None),
        ] {
            let (a, b, both) = (ColumnType::parse(a), ColumnType::parse(b), both.map(ColumnType::parse));
            assert_eq!(a.widen(&b), both, "{a} with {b}");
            assert_eq!(b.widen(&a), both, "{b} with {a}");
        }
    }
}
