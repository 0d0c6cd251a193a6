//! The PostgreSQL type that stands for each of DuckDB's.

use crate::model::ColumnType;
use crate::warehouse::query::{is_nested, is_number};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scalar {
    Bool,
    Bytea,
    Int2,
    Int4,
    Int8,
    Float4,
    Float8,
    Numeric,
    Text,
    Json,
    Date,
    Time,
    Timestamp,
    TimestampTz,
    Interval,
    Uuid,
    // No column has these, but parameters do, and drivers look them up.
    Varchar,
    Bpchar,
    Name,
    Oid,
    Jsonb,
}

/// A type's row in `pg_type`. The numbers are PostgreSQL's own, which drivers have built in.
#[derive(serde::Serialize)]
pub struct Entry {
    oid: u32,
    array_oid: u32,
    name: &'static str,
    sql_name: &'static str,
    /// In bytes, or -1.
    length: i16,
    category: char,
    #[serde(skip)]
    pub duckdb_type: &'static str,
}

impl Scalar {
    #[rustfmt::skip]
    pub(super) const ALL: [Self; 21] = [
        Self::Bool, Self::Bytea, Self::Int2, Self::Int4, Self::Int8, Self::Float4, Self::Float8, Self::Numeric,
        Self::Text, Self::Json, Self::Date, Self::Time, Self::Timestamp, Self::TimestampTz, Self::Interval,
        Self::Uuid, Self::Varchar, Self::Bpchar, Self::Name, Self::Oid, Self::Jsonb,
    ];

    pub fn entry(self) -> Entry {
        let (oid, array_oid, name, sql_name, length, category, duckdb_type) = match self {
            Self::Bool => (16, 1000, "bool", "boolean", 1, 'B', "BOOLEAN"),
            Self::Bytea => (17, 1001, "bytea", "bytea", -1, 'U', "BLOB"),
            Self::Int2 => (21, 1005, "int2", "smallint", 2, 'N', "SMALLINT"),
            Self::Int4 => (23, 1007, "int4", "integer", 4, 'N', "INTEGER"),
            Self::Int8 => (20, 1016, "int8", "bigint", 8, 'N', "BIGINT"),
            Self::Float4 => (700, 1021, "float4", "real", 4, 'N', "FLOAT"),
            Self::Float8 => (701, 1022, "float8", "double precision", 8, 'N', "DOUBLE"),
            Self::Numeric => (1700, 1231, "numeric", "numeric", -1, 'N', "DECIMAL"),
            Self::Text => (25, 1009, "text", "text", -1, 'S', "VARCHAR"),
            Self::Json => (114, 199, "json", "json", -1, 'U', "JSON"),
            Self::Date => (1082, 1182, "date", "date", 4, 'D', "DATE"),
            Self::Time => (1083, 1183, "time", "time without time zone", 8, 'D', "TIME"),
            Self::Timestamp => (1114, 1115, "timestamp", "timestamp without time zone", 8, 'D', "TIMESTAMP"),
            Self::TimestampTz => (1184, 1185, "timestamptz", "timestamp with time zone", 8, 'D', "TIMESTAMPTZ"),
            Self::Interval => (1186, 1187, "interval", "interval", 16, 'T', "INTERVAL"),
            Self::Uuid => (2950, 2951, "uuid", "uuid", 16, 'U', "UUID"),
            Self::Varchar => (1043, 1015, "varchar", "character varying", -1, 'S', "VARCHAR"),
            Self::Bpchar => (1042, 1014, "bpchar", "character", -1, 'S', "VARCHAR"),
            Self::Name => (19, 1003, "name", "name", 64, 'S', "VARCHAR"),
            Self::Oid => (26, 1028, "oid", "oid", 4, 'N', "BIGINT"),
            Self::Jsonb => (3802, 3807, "jsonb", "jsonb", -1, 'U', "JSON"),
        };
        Entry { oid, array_oid, name, sql_name, length, category, duckdb_type }
    }

    pub fn oid(self) -> u32 {
        self.entry().oid
    }

    fn of(ty: &ColumnType) -> Self {
        match ty {
            ColumnType::Boolean => Self::Bool,
            // PostgreSQL has no unsigned types, so those take the next wider one.
            ColumnType::Integer { bytes, signed } => match if *signed { *bytes } else { bytes * 2 } {
                1 | 2 => Self::Int2,
                4 => Self::Int4,
                8 => Self::Int8,
                _ => Self::Numeric,
            },
            ColumnType::Float => Self::Float4,
            ColumnType::Double => Self::Float8,
            ColumnType::Blob => Self::Bytea,
            ColumnType::Date => Self::Date,
            ColumnType::Time => Self::Time,
            ColumnType::Timestamp | ColumnType::TimestampNs => Self::Timestamp,
            ColumnType::TimestampTz => Self::TimestampTz,
            ColumnType::Uuid => Self::Uuid,
            ColumnType::Json => Self::Json,
            ColumnType::Other(name) if name == "INTERVAL" => Self::Interval,
            ColumnType::Other(name) if name == "TIMESTAMP_S" || name == "TIMESTAMP_MS" => Self::Timestamp,
            _ if is_number(ty) => Self::Numeric,
            _ if is_nested(ty) => Self::Json,
            _ => Self::Text,
        }
    }

    fn spelling(self, value: &str, binary: bool) -> String {
        let finite =
            |count: String| format!("CASE WHEN isfinite({value}) THEN ({count})::VARCHAR ELSE {value}::VARCHAR END");
        match self {
            Self::Bytea => format!("lower(hex({value}))"),
            // to_json would write JSON anew, and round its numbers.
            Self::Json => format!(
                "CASE WHEN typeof({value}) = 'JSON' THEN {value}::VARCHAR \
                 WHEN {value} IS NOT NULL THEN to_json({value})::VARCHAR END"
            ),
            Self::Date if binary => finite(format!("{value} - DATE '1970-01-01'")),
            Self::Timestamp | Self::TimestampTz if binary => finite(format!("epoch_us({value})")),
            Self::Timestamp => format!("{value}::TIMESTAMP::VARCHAR"),
            Self::Time if binary => format!("epoch_us({value})::VARCHAR"),
            Self::Interval if binary => format!(
                "(year({value}) * 12 + month({value})) || ' ' || day({value}) || ' ' \
                 || (hour({value}) * 3600000000 + minute({value}) * 60000000 + microsecond({value}))"
            ),
            _ => format!("{value}::VARCHAR"),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PgType {
    pub scalar: Scalar,
    pub is_array: bool,
}

impl PgType {
    /// A list of plain values is an array. Anything more deeply nested is JSON.
    pub fn of(ty: &ColumnType) -> Self {
        let item = match ty {
            ColumnType::Other(name) => name.strip_suffix("[]").map(ColumnType::parse).filter(|item| !is_nested(item)),
            _ => None,
        };
        Self { scalar: Scalar::of(item.as_ref().unwrap_or(ty)), is_array: item.is_some() }
    }

    pub fn from_oid(oid: u32) -> Option<Self> {
        let both = |scalar| [false, true].map(|is_array| Self { scalar, is_array });
        Scalar::ALL.into_iter().flat_map(both).find(|ty| ty.oid() == oid)
    }

    pub fn oid(self) -> u32 {
        if self.is_array { self.scalar.entry().array_oid } else { self.scalar.oid() }
    }

    pub fn length(self) -> i16 {
        if self.is_array { -1 } else { self.scalar.entry().length }
    }

    /// The precision and scale of a `numeric`, packed as PostgreSQL packs them, or -1.
    pub fn modifier(ty: &ColumnType) -> i32 {
        match ty.digits() {
            Some((whole, scale)) if Scalar::of(ty) == Scalar::Numeric => {
                (i32::from(whole + scale) << 16 | i32::from(scale)) + 4
            }
            _ => -1,
        }
    }

    /// SQL for the text from which a value is encoded: DuckDB's own, except that a `bytea` is hex, an
    /// array is a JSON array of its items' texts, and for the binary format a date is days since
    /// 1970, a time or timestamp is microseconds, and an interval is `months days microseconds`.
    pub fn spelling(self, value: &str, binary: bool) -> String {
        if self.is_array {
            format!("to_json(list_transform({value}, lambda item: {}))", self.scalar.spelling("item", binary))
        } else {
            self.scalar.spelling(value, binary)
        }
    }
}
