//! The tables that a folder holds, for `init`.

use std::path::Path;

use super::batches;
use super::formats::sheets_with_cells;
use super::listing::{self, Listed};
use super::survey::Survey;
use crate::config::FileSet;
use crate::model::{Cancel, Error, Result};
use crate::source::reader::{Inventory, Wanted};

pub struct FoundTable {
    /// Within the folder.
    pub file: String,
    pub sheet: Option<String>,
    pub is_one_of_several: bool,
    /// Why a flow needs more keys to read it.
    pub doubt: Option<Error>,
}

/// An error stands for a workbook that does not open. Files named `.txt` are left out, since few are tables.
pub fn tables_in(folder: &Path) -> Result<Vec<Result<FoundTable>>> {
    let mut found = Vec::new();
    for file in listing::list(folder, "**/*")?.files.iter().filter(|file| !file.name.to_lowercase().ends_with(".txt")) {
        match file.format.is_workbook().then(|| sheets_with_cells(file)) {
            None => found.push(Ok(table(folder, file, None, false))),
            Some(Ok(sheets)) => {
                found.extend(sheets.iter().map(|sheet| Ok(table(folder, file, Some(sheet), sheets.len() > 1))))
            }
            Some(Err(error)) => found.push(Err(error)),
        }
    }
    Ok(found)
}

fn table(folder: &Path, file: &Listed, sheet: Option<&String>, is_one_of_several: bool) -> FoundTable {
    let mut set = FileSet::new(file.name.clone());
    set.sheet = sheet.cloned();
    let tried = Survey::of(folder, &set, &Inventory::default(), &Cancel::default()).and_then(|survey| {
        let columns = survey.described().into_iter().map(|column| Wanted { shape: column.shape.clone(), column });
        batches::supplies(&survey, &columns.collect::<Vec<_>>(), &[]).map(drop)
    });
    FoundTable { file: set.pattern, sheet: set.sheet, is_one_of_several, doubt: tried.err() }
}
