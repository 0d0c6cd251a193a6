//! The files of a folder that a pattern matches, and whether they have changed since.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use crate::model::{Error, Result, name_within};
use crate::os::files::file_number;

pub const EXTENSIONS: &str = "csv, tsv, txt, xlsx, xlsm, xls, ods, parquet, jsonl and ndjson";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Csv,
    Tsv,
    Xlsx,
    Xls,
    Ods,
    Parquet,
    JsonLines,
}

impl Format {
    fn of(path: &Path) -> Option<Self> {
        Some(match &*path.extension()?.to_str()?.to_ascii_lowercase() {
            "csv" | "txt" => Self::Csv,
            "tsv" => Self::Tsv,
            "xlsx" | "xlsm" => Self::Xlsx,
            "xls" => Self::Xls,
            "ods" => Self::Ods,
            "parquet" => Self::Parquet,
            "jsonl" | "ndjson" => Self::JsonLines,
            _ => return None,
        })
    }

    pub fn is_workbook(self) -> bool {
        matches!(self, Self::Xlsx | Self::Xls | Self::Ods)
    }

    /// Whether it names its columns itself, with no header row to find.
    pub fn names_columns(self) -> bool {
        matches!(self, Self::Parquet | Self::JsonLines)
    }

    /// What its rows are counted in.
    pub fn unit(self) -> &'static str {
        if self.is_workbook() || self == Self::Parquet { "row" } else { "line" }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Stamp {
    pub size: u64,
    pub modified: SystemTime,
    number: Option<u64>,
}

impl Stamp {
    fn of(path: &Path) -> io::Result<Self> {
        let metadata = path.metadata()?;
        Ok(Self { size: metadata.len(), modified: metadata.modified()?, number: file_number(path) })
    }
}

#[derive(Clone, PartialEq, Eq)]
pub struct Listed {
    /// Its path within the folder, with `/` on any system.
    pub name: String,
    pub path: PathBuf,
    pub format: Format,
    pub stamp: Stamp,
}

impl Listed {
    pub fn open(&self) -> Result<File> {
        File::open(&self.path).map_err(|error| Error::failed(format!("cannot open it: {error}")))
    }

    /// Such as `till.csv, line 12`.
    pub fn place(&self, row: u64) -> String {
        format!("{}, {} {row}", self.name, self.format.unit())
    }

    pub fn require_unchanged(&self) -> Result<()> {
        if Stamp::of(&self.path).is_ok_and(|now| now == self.stamp) {
            return Ok(());
        }
        Err(Error::failed(format!("{} changed while it was read", self.name))
            .hint("run again once it is whole; a schedule can wait for that with the probe rule `files`"))
    }
}

#[derive(Default)]
pub struct Listing {
    /// In the order of their names.
    pub files: Vec<Listed>,
    /// The names of those that match, and are of no known format.
    pub others: Vec<String>,
}

pub fn require_folder(folder: &Path) -> Result<()> {
    folder.read_dir().map(drop).map_err(|error| Error {
        unreachable: true,
        ..Error::failed(format!("cannot open the folder {}: {error}", folder.display()))
            .hint("check the source's `files`, and that its disk is mounted")
    })
}

/// Hidden files are left out, and so are the lock files that spreadsheets keep beside an open workbook.
pub fn list(folder: &Path, pattern: &str) -> Result<Listing> {
    require_folder(folder)?;
    let mut listing = Listing::default();
    for path in matching(folder, pattern)? {
        if path.is_dir() || path.file_name().is_some_and(|name| name.to_string_lossy().starts_with("~$")) {
            continue;
        }
        let name = name_within(folder, &path);
        // To open a pipe or a device may never end.
        let Some(format) = Format::of(&path).filter(|_| path.is_file() || !path.exists()) else {
            listing.others.push(name);
            continue;
        };
        let stamp = Stamp::of(&path).map_err(|error| Error::failed(format!("cannot read {name}: {error}")))?;
        listing.files.push(Listed { name, path, format, stamp });
    }
    listing.files.sort_by(|a, b| a.name.cmp(&b.name));
    Ok(listing)
}

fn matching(folder: &Path, pattern: &str) -> Result<Vec<PathBuf>> {
    // A name such as `Budget [final].xlsx` means itself.
    if folder.join(pattern).is_file() {
        return Ok(vec![folder.join(pattern)]);
    }
    let options = glob::MatchOptions {
        case_sensitive: false,
        require_literal_separator: true,
        require_literal_leading_dot: true,
    };
    let whole = format!("{}/{pattern}", glob::Pattern::escape(&folder.to_string_lossy()));
    let found = glob::glob_with(&whole, options).map_err(|error| Error::usage(format!("file: {}", error.msg)))?;
    found.collect::<Result<_, _>>().map_err(|error| Error::failed(error.to_string()))
}
