//! A result on its way out. Every cell is text that DuckDB wrote, so no value is rounded or
//! reinterpreted in between.

use std::io::{self, Write};

use arrow::array::{Array, StringArray};

use super::decimals::with_leading_zeros;
use crate::model::{Column, ColumnType, Error, Result};

pub type Out<'a> = &'a mut (dyn Write + Send);

/// Takes a result as it streams. The result is whole only if the call that fed it returns `Ok`.
pub trait Sink: Send {
    /// SQL for the text of the column at `position`, given SQL for its value.
    fn spelling(&self, _position: usize, ty: &ColumnType, value: &str) -> String {
        with_leading_zeros(ty, value)
    }

    fn start(&mut self, columns: &[Column]) -> Result<()>;

    /// Returns whether it wants more.
    fn rows(&mut self, batch: &Batch) -> Result<bool>;
}

pub struct Batch {
    pub(super) columns: Vec<StringArray>,
    pub(super) length: usize,
}

impl Batch {
    pub fn rows(&self) -> impl Iterator<Item = impl Iterator<Item = Option<&str>>> {
        (0..self.length)
            .map(|row| self.columns.iter().map(move |column| column.is_valid(row).then(|| column.value(row))))
    }
}

pub fn write(out: Out<'_>, text: &str) -> Result<()> {
    out.write_all(text.as_bytes()).map_err(write_error)
}

pub fn write_error(error: io::Error) -> Error {
    Error::failed(format!("cannot write the result: {error}"))
}

/// Numbers of every width, those that no source has included.
pub fn is_number(ty: &ColumnType) -> bool {
    ty.is_number()
        || matches!(ty, ColumnType::Other(name) if ["HUGEINT", "UHUGEINT", "BIGNUM"].contains(&name.as_str()))
}

pub fn is_nested(ty: &ColumnType) -> bool {
    matches!(ty, ColumnType::Other(name)
        if name.ends_with(']') || ["STRUCT", "MAP", "UNION", "VARIANT", "TUPLE"].iter().any(|kind| name.starts_with(kind)))
}
