//! Single values as SQL.

use crate::model::sql::{Syntax, template};
use crate::model::{ColumnType, Result, Value, Variables, quote_text};

pub fn literal(value: &Value) -> String {
    let typed = |ty: &str| format!("{}::{ty}", quote_text(&value.to_string()));
    match value {
        Value::Null | Value::Boolean(_) | Value::Number(_) => value.to_string(),
        Value::Text(text) => text.split('\0').map(quote_text).collect::<Vec<_>>().join(" || chr(0) || "),
        Value::Blob(_) => format!("from_hex('{}')", &value.to_string()[2..]),
        Value::Uuid(_) => typed("UUID"),
        Value::Date(_) => typed("DATE"),
        Value::Time(_) => typed("TIME"),
        Value::Timestamp(wall) if wall.nanosecond() != 0 => typed("TIMESTAMP_NS"),
        Value::Timestamp(_) => typed("TIMESTAMP"),
        Value::Instant(instant) => format!("'{instant:.6}'::TIMESTAMPTZ"),
        Value::List(items) if items.is_empty() => "NULL".to_owned(),
        Value::List(items) => items.iter().map(literal).collect::<Vec<_>>().join(", "),
        Value::Lowest(ty) => extreme(ty, "-", "''"),
        Value::Highest(ty) => extreme(ty, "", "chr(1114111)"),
    }
}

fn extreme(ty: &ColumnType, sign: &str, text: &str) -> String {
    match ty {
        ty if ty.is_number() => format!("'{sign}infinity'::DOUBLE"),
        ty if ty.has_days() => format!("'{sign}infinity'::{ty}"),
        ColumnType::Blob => format!("encode({text})"),
        _ => text.to_owned(),
    }
}

/// A user's DuckDB SQL with its variables filled in.
pub fn fill_variables(sql: &str, variables: &Variables) -> Result<String> {
    template::substitute(sql, Syntax::DUCKDB, |name| variables.get(name).map(|value| Ok(literal(value))))
}
