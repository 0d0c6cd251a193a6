//! An order of a view's rows, as a 64-bit number for each. Rows without one come first.

use crate::model::{Column, ColumnType, quote_name};
use crate::warehouse::sql::{list, names};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Order {
    pub sql: String,
    /// Rows that are close in it have nothing in common.
    pub is_random: bool,
}

impl Order {
    /// All rows are equal in it.
    pub fn none() -> Self {
        Self { sql: "0::BIGINT".to_owned(), is_random: false }
    }

    /// Text is ordered by its digits, as the numbers of documents are.
    pub fn by(Column { name, ty }: &Column) -> Option<Self> {
        let column = quote_name(name);
        let sql = match ty {
            ColumnType::Integer { bytes: 8, signed: false } | ColumnType::Decimal { scale: 0, .. } => {
                format!("TRY_CAST({column} AS BIGINT)")
            }
            ColumnType::Integer { .. } => format!("{column}::BIGINT"),
            ColumnType::Date => format!("({column} - DATE '1970-01-01')"),
            ColumnType::Text => format!("TRY_CAST(right(regexp_replace({column}, '[^0-9]+', '', 'g'), 18) AS BIGINT)"),
            ty if ty.is_timestamp() => format!("epoch_us({column})"),
            _ => return None,
        };
        Some(Self { sql, is_random: false })
    }

    pub fn by_hash(columns: &[Column]) -> Self {
        Self { sql: format!("(hash({}) >> 1)::BIGINT", list(&names(columns))), is_random: true }
    }

    /// The test of the slice `at`, where each slice begins at one of `starts`, and the first has all before it too.
    pub(super) fn slice(&self, starts: &[i64], at: usize) -> String {
        let place = &self.sql;
        match (starts.get(at).filter(|_| at > 0).map(bigint), starts.get(at + 1).map(bigint)) {
            (None, None) => "true".to_owned(),
            (None, Some(end)) => format!("({place} < {end} OR {place} IS NULL)"),
            (Some(start), None) => format!("{place} >= {start}"),
            (Some(start), Some(end)) => format!("{place} >= {start} AND {place} < {end}"),
        }
    }
}

/// The number of the slice that `__mp_place` is in, found by halving.
pub(super) fn slice_number(starts: &[i64], first: usize) -> String {
    let (below, above) = starts.split_at(starts.len() / 2);
    if below.is_empty() {
        return first.to_string();
    }
    let (lower, upper) = (slice_number(below, first), slice_number(above, first + below.len()));
    format!("CASE WHEN __mp_place >= {} THEN {upper} ELSE {lower} END", bigint(&above[0]))
}

/// In quotes, since the least one has no positive twin.
pub(super) fn bigint(number: &i64) -> String {
    format!("'{number}'::BIGINT")
}
