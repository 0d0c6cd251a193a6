//! Filters as SQL. Where a comparison at the source could miss a row, it is left out.

use indexmap::IndexSet;

use super::formatted::Formatted;
use crate::model::{ColumnType, Result, TypeSpec, Value};
use crate::source::convert::{self, Cell};
use crate::source::dialect::{Dialect, Edge, Rows};
use crate::source::{Filter, SourceColumn, Wanted};

/// Oracle takes 1,000 items in a list, and SQLite as many levels of OR.
const KEYS_A_STATEMENT: usize = 500;
/// Each statement may cost a scan, so past these one read of everything is cheaper.
const MOST_KEYS_OF_A_TABLE: usize = 50_000;
const MOST_KEYS_OF_A_QUERY: usize = 5_000;

/// A condition for each statement of the read. An empty one takes all rows.
pub fn conditions(dialect: &dyn Dialect, rows: &Rows, filter: &Filter) -> Result<Vec<String>> {
    let grammar = dialect.profile().grammar;
    match filter {
        Filter::Keys { keys, .. } if keys.is_empty() => return Ok(Vec::new()),
        Filter::Keys { .. } if !grammar.lists => return Ok(vec![String::new()]),
        _ if !grammar.parentheses => return Ok(vec![String::new()]),
        _ => {}
    }
    let reference = |wanted: &Wanted| rows.reference(dialect, &wanted.column.name);
    let bound = |wanted: &Wanted, edge, value: Option<&Value>| {
        if let Some(formatted) = formatted(dialect, wanted) {
            return Ok(value.and_then(|value| formatted.bound(&reference(wanted), edge, value)));
        }
        let is_ordered = wanted.column.shape != TypeSpec::Fixed(ColumnType::Float);
        let value = value.filter(|_| is_ordered).and_then(|value| as_stored(dialect, wanted, value));
        value.map(|value| dialect.bound(&wanted.column, &reference(wanted), edge, &value)).transpose()
    };
    Ok(vec![match filter {
        // Only a digest can tell the buckets.
        Filter::All | Filter::Buckets { .. } | Filter::Besides { .. } => String::new(),
        Filter::Since { column, from } => bound(column, Edge::From, Some(from))?
            .map(|since| {
                let blank = formatted(dialect, column).and_then(|formatted| formatted.is_blank(&reference(column)));
                [since, dialect.is_null(&column.column, &reference(column))]
                    .into_iter()
                    .chain(blank)
                    .collect::<Vec<_>>()
                    .join(" OR ")
            })
            .unwrap_or_default(),
        Filter::Between { column, from, before } => {
            let ends = [bound(column, Edge::From, from.as_ref())?, bound(column, Edge::Before, before.as_ref())?];
            ends.into_iter().flatten().collect::<Vec<_>>().join(" AND ")
        }
        Filter::Keys { columns, keys } => return Ok(by_keys(dialect, rows, columns, keys)),
    }])
}

fn formatted<'a>(dialect: &'a dyn Dialect, wanted: &'a Wanted) -> Option<Formatted<'a>> {
    wanted.shape.format().map(|format| Formatted { dialect, column: &wanted.column, format })
}

/// Whether the source orders the column as the warehouse will.
pub fn keeps_order(dialect: &dyn Dialect, wanted: &Wanted) -> bool {
    if let Some(formatted) = formatted(dialect, wanted) {
        return formatted.sorts();
    }
    let is_time = matches!(&wanted.shape, TypeSpec::Fixed(ty) if ty.has_days());
    (wanted.shape == wanted.column.shape || wanted.shape.is_number() && wanted.column.shape.is_number())
        && !(is_time && dialect.profile().keeps_time_as_text)
}

/// The value in the column's own type, which `types` may have overridden.
fn as_stored(dialect: &dyn Dialect, wanted: &Wanted, value: &Value) -> Option<Value> {
    let is_time = matches!(value, Value::Date(_) | Value::Timestamp(_) | Value::Instant(_));
    let is_own = wanted.shape == wanted.column.shape;
    let usable = match &wanted.column.shape {
        _ if matches!(value, Value::Null | Value::Lowest(_) | Value::Highest(_) | Value::List(_)) => false,
        // Text that was converted has many spellings: 7, 07 and 7.0.
        TypeSpec::Fixed(ColumnType::Text) | TypeSpec::Any if is_time => dialect.profile().keeps_time_as_text,
        TypeSpec::Fixed(ColumnType::Text) => is_own && matches!(value, Value::Text(_)),
        TypeSpec::Any => true,
        TypeSpec::FineTimestamp { .. } => {
            return value.to_string().trim_end_matches('Z').parse().ok().map(Value::Timestamp);
        }
        TypeSpec::Fixed(ty) if ty.has_days() && !(is_own && is_time) => {
            return converted(wanted, value);
        }
        stored if stored.is_number() && matches!(value, Value::Number(_)) => true,
        _ if is_own => true,
        _ => return converted(wanted, value),
    };
    usable.then(|| value.clone())
}

fn converted(wanted: &Wanted, value: &Value) -> Option<Value> {
    if let Value::Blob(_) = value {
        return None;
    }
    let SourceColumn { name, shape, .. } = &wanted.column;
    convert::one_cell(name, shape, |converter| converter.push(0, Cell::Text(&value.to_string()))).ok().flatten()
}

fn by_keys(dialect: &dyn Dialect, rows: &Rows, columns: &[Wanted], keys: &[Vec<Value>]) -> Vec<String> {
    if keys.len() > if rows.table.is_some() { MOST_KEYS_OF_A_TABLE } else { MOST_KEYS_OF_A_QUERY } {
        return vec![String::new()];
    }
    let usable: Vec<KeyColumn> = (columns.iter().enumerate())
        .filter_map(|(at, wanted)| KeyColumn::new(dialect, rows, wanted, keys.iter().map(|key| &key[at])))
        .collect();
    // Without the other columns keys may be alike, and two statements would give the same rows.
    let distinct: IndexSet<Vec<Option<&str>>> =
        (0..keys.len()).map(|key| usable.iter().map(|column| column.literals[key].as_deref()).collect()).collect();
    let distinct: Vec<_> = distinct.into_iter().collect();
    let condition = |keys: &[Vec<Option<&str>>]| match &usable[..] {
        [] => String::new(),
        [only] => {
            let list = keys.iter().filter_map(|key| key[0]).collect::<Vec<_>>().join(", ");
            let null = keys.iter().any(|key| key[0].is_none()).then(|| only.test(None));
            (!list.is_empty()).then(|| only.test(Some(&list))).into_iter().chain(null).collect::<Vec<_>>().join(" OR ")
        }
        _ => {
            let all = |key: &Vec<Option<&str>>| {
                let tests: Vec<String> = usable.iter().zip(key).map(|(column, list)| column.test(*list)).collect();
                format!("({})", tests.join(" AND "))
            };
            keys.iter().map(all).collect::<Vec<_>>().join(" OR ")
        }
    };
    distinct.chunks(KEYS_A_STATEMENT).map(condition).collect()
}

struct KeyColumn {
    operand: String,
    is_null: String,
    /// For each key, its value's literals with commas between, or `None` for NULL.
    literals: Vec<Option<String>>,
}

impl KeyColumn {
    /// `None` if the source cannot be asked for some of the values.
    fn new<'a>(
        dialect: &dyn Dialect,
        rows: &Rows,
        wanted: &Wanted,
        values: impl Iterator<Item = &'a Value>,
    ) -> Option<Self> {
        // A formatted date has several spellings, and so has its NULL.
        if wanted.shape.format().is_some() {
            return None;
        }
        let reference = rows.reference(dialect, &wanted.column.name);
        let literals = values.map(|value| match value {
            Value::Null => Some(None),
            _ => Some(Some(dialect.key_literals(&wanted.column, &as_stored(dialect, wanted, value)?)?.join(", "))),
        });
        Some(Self {
            operand: dialect.key_operand(&wanted.column, &reference)?,
            is_null: dialect.is_null(&wanted.column, &reference),
            literals: literals.collect::<Option<_>>()?,
        })
    }

    fn test(&self, list: Option<&str>) -> String {
        list.map_or_else(|| self.is_null.clone(), |list| format!("{} IN ({list})", self.operand))
    }
}
