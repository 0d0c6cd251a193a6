//! The zip archive that an xlsx or ods file is.

use std::io::{self, BufReader, Read};

use zip::ZipArchive;

use crate::model::{Error, Result};
use crate::source::files::listing::Listed;

const MOST_UNPACKED: u64 = 1 << 30;

/// Refuses one that unpacks to too much, or whose checksums fail, which a reader that stops at a sheet's last
/// cell never sees. Says whether its writer left the formulas for a spreadsheet to calculate.
pub fn check(file: &Listed) -> Result<bool> {
    // The workbook's reader knows why it is no archive, such as a password.
    let Ok(mut archive) = ZipArchive::new(BufReader::new(file.open()?)) else { return Ok(false) };
    let mut unpacked = 0_u64;
    for at in 0..archive.len() {
        // No part can be read past the size that it declares.
        unpacked = unpacked.saturating_add(archive.by_index_raw(at).map_or(0, |part| part.size()));
    }
    if unpacked > MOST_UNPACKED {
        return Err(
            Error::failed("it unpacks to more than 1 GB, the most that a workbook may").hint("save the sheet as CSV")
        );
    }
    for at in 0..archive.len() {
        if let Ok(mut part) = archive.by_index(at) {
            io::copy(&mut part, &mut io::sink()).map_err(|error| Error::failed(format!("it is damaged: {error}")))?;
        }
    }
    let mut settings = String::new();
    let is_read = archive.by_name("xl/workbook.xml").is_ok_and(|mut part| part.read_to_string(&mut settings).is_ok());
    Ok(is_read && settings.contains(r#"fullCalcOnLoad="1""#))
}
