//! A file's rows, by its format.

mod archive;
mod delimited;
mod json_lines;
mod parquet;
mod separator;
mod sheet;
mod text;
mod workbook;

pub use workbook::sheets_with_cells;

use super::listing::{Format, Listed};
use super::row::{EachRow, Row};
use crate::config::FileSet;
use crate::model::{Cancel, ColumnType, Result};

const ROWS_A_CHECK: u64 = 1024;

/// What a file tells besides its rows.
#[derive(Default)]
pub struct Told {
    /// By position, where the format names them. Only Parquet has types.
    pub columns: Vec<(String, Option<ColumnType>)>,
    pub separator: Option<u8>,
    pub warnings: Vec<String>,
}

/// Gives every row to `each`, but for the empty ones of a sheet or a text. An error names the file.
pub fn read(file: &Listed, set: &FileSet, cancel: &Cancel, each: EachRow<'_>) -> Result<Told> {
    let mut count = 0_u64;
    let each = &mut |row: &Row| {
        count += 1;
        if count.is_multiple_of(ROWS_A_CHECK) {
            cancel.check()?;
        }
        each(row)
    };
    cancel.check()?;
    let told = match file.format {
        Format::Csv | Format::Tsv => {
            delimited::read(file, set, each).map(|separator| Told { separator: Some(separator), ..Told::default() })
        }
        Format::Xlsx | Format::Xls | Format::Ods => {
            workbook::read(file, set.sheet.as_deref(), each).map(|warnings| Told { warnings, ..Told::default() })
        }
        Format::JsonLines => json_lines::read(file, set, each).map(|columns| Told { columns, ..Told::default() }),
        Format::Parquet => parquet::read(file, each).map(|()| Told::default()),
    };
    cancel.check()?;
    checked(file, told)
}

/// Like [`read`], but spares the rows of a file that declares its types.
pub fn study(file: &Listed, set: &FileSet, cancel: &Cancel, each: EachRow<'_>) -> Result<Told> {
    match file.format {
        Format::Parquet => checked(file, parquet::columns(file).map(|columns| Told { columns, ..Told::default() })),
        _ => read(file, set, cancel, each),
    }
}

/// A change of the file explains any other fault.
fn checked(file: &Listed, told: Result<Told>) -> Result<Told> {
    file.require_unchanged()?;
    told.map_err(|error| error.context(&file.name))
}
