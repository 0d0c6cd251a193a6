//! Comparing a few rows bit for bit, outside DuckDB, where a join takes far longer to plan than to run.

use std::collections::HashMap;

use arrow::array::{Array, ArrayRef, AsArray};
use arrow::datatypes::DataType;

/// Distinct rows, and whether each has been met.
pub struct Checklist {
    types: Vec<DataType>,
    rows: HashMap<Vec<u8>, bool>,
}

impl Checklist {
    /// Each batch is given as its columns. `None` if there is none, or if they cannot be compared.
    pub fn of<'a>(batches: impl IntoIterator<Item = &'a [ArrayRef]>) -> Option<Self> {
        let mut batches = batches.into_iter().peekable();
        let mut list = Self { types: types(batches.peek()?), rows: HashMap::new() };
        for columns in batches {
            let rows = list.spelled(columns)?;
            list.rows.extend(rows.into_iter().map(|row| (row, false)));
        }
        Some(list)
    }

    /// Ticks these rows off, and says whether all are on the list.
    pub fn meet(&mut self, columns: &[ArrayRef]) -> bool {
        let Some(rows) = self.spelled(columns) else { return false };
        rows.iter().all(|row| self.rows.get_mut(row).map(|is_met| *is_met = true).is_some())
    }

    pub fn is_done(&self) -> bool {
        self.rows.values().all(|is_met| *is_met)
    }

    /// Bytes for each row, which only equal rows share.
    fn spelled(&self, columns: &[ArrayRef]) -> Option<Vec<Vec<u8>>> {
        if types(columns) != self.types {
            return None;
        }
        let mut rows = vec![Vec::new(); columns.first()?.len()];
        for column in columns {
            let data = column.to_data();
            for (at, row) in rows.iter_mut().enumerate() {
                if column.is_null(at) {
                    row.extend(usize::MAX.to_ne_bytes());
                    continue;
                }
                let value: &[u8] = match column.data_type() {
                    DataType::Utf8 => column.as_string::<i32>().value(at).as_bytes(),
                    DataType::Binary => column.as_binary::<i32>().value(at),
                    DataType::Boolean => &[u8::from(column.as_boolean().value(at))],
                    other => {
                        let width = other.primitive_width()?;
                        &data.buffers()[0][(data.offset() + at) * width..][..width]
                    }
                };
                row.extend(value.len().to_ne_bytes());
                row.extend(value);
            }
        }
        Some(rows)
    }
}

fn types(columns: &[ArrayRef]) -> Vec<DataType> {
    let of = |column: &ArrayRef| match column.data_type() {
        // The zone only says how to show an instant.
        DataType::Timestamp(unit, Some(_)) => DataType::Timestamp(*unit, Some("UTC".into())),
        other => other.clone(),
    };
    columns.iter().map(of).collect()
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use arrow::array::{Decimal128Array, Int32Array, StringArray};

    use super::*;

    fn agree(came: &[ArrayRef], stored: &[ArrayRef]) -> bool {
        Checklist::of([came]).is_some_and(|mut list| list.meet(stored) && list.is_done())
    }

    #[test]
    fn rows_agree_in_any_order_but_only_if_each_side_has_all() {
        let numbers = |all: &[i32]| -> [ArrayRef; 1] { [Arc::new(Int32Array::from(all.to_vec()))] };
        assert!(agree(&numbers(&[1, 2]), &numbers(&[2, 1])));
        assert!(agree(&[numbers(&[9, 1, 2])[0].slice(1, 2)], &numbers(&[2, 1])));
        assert!(!agree(&numbers(&[1, 2]), &numbers(&[1, 1])));
        assert!(!agree(&numbers(&[1, 1]), &numbers(&[1, 2])));
    }

    #[test]
    fn the_same_bytes_are_not_the_same_row_in_other_cells_or_types() {
        let texts = |row: [Option<&str>; 2]| row.map(|text| -> ArrayRef { Arc::new(StringArray::from(vec![text])) });
        assert!(agree(&texts([Some("a"), None]), &texts([Some("a"), None])));
        assert!(!agree(&texts([Some("a"), Some("b")]), &texts([Some("ab"), Some("")])));
        assert!(!agree(&texts([Some("a"), None]), &texts([Some("a"), Some("")])));
        let ten = |scale| -> [ArrayRef; 1] {
            [Arc::new(Decimal128Array::from(vec![10]).with_precision_and_scale(9, scale).unwrap())]
        };
        assert!(agree(&ten(1), &ten(1)) && !agree(&ten(1), &ten(2)));
    }
}
