//! The keys of a flow whose source is a folder.

use std::path::{Component, Path};

use indexmap::IndexMap;

use super::values;
use crate::config::node::At;
use crate::config::{FileSet, written};
use crate::model::Result;

pub const KEYS: [&str; 5] = ["file", "sheet", "encoding", "decimal", "header_row"];

/// Takes the keys that it reads out of `written`.
pub fn file_set(written: &mut written::Flow, source: &str, at: &At<'_>) -> Result<FileSet> {
    let cause = format!("{source} is a folder of files, which runs no SQL");
    values::refuse(
        at,
        &["table", "query", "query_file", "request", "where"],
        &cause,
        "use `file`, and filter in a transform",
    )?;
    values::refuse(&at.key("sweep"), &["query"], &cause, "remove it: the sweep reads the flow's files")?;
    values::refuse(&at.key("changes"), &["table", "query"], &cause, "read the feed from a database or files")?;
    let pattern = values::required(written.file.take(), at, "file", "a flow from a folder")?;
    let mut set = FileSet::new(within_folder(pattern, &at.key("file"))?);
    set.sheet = values::optional(written.sheet.take().map(|sheet| sheet.0), &at.key("sheet"))?;
    set.decimal = written.decimal;
    set.header_row = written.header_row.map(u64::from);
    if set.header_row == Some(0) {
        return Err(at.key("header_row").error("rows count from 1", "give the number that an editor shows"));
    }
    if let Some(label) = &written.encoding {
        set.encoding = values::encoding(label, &at.key("encoding"))?;
    }
    set.typed = written.types.iter().flat_map(IndexMap::keys).map(|name| name.to_lowercase()).collect();
    set.masked = written.mask.iter().flat_map(IndexMap::keys).map(|name| name.to_lowercase()).collect();
    if let Some(columns) = written.columns.as_mut().map(|columns| &mut columns.0).filter(|names| !names.is_empty())
        && !columns.iter().any(|name| name.eq_ignore_ascii_case(FileSet::NAME_COLUMN))
    {
        columns.push(FileSet::NAME_COLUMN.to_owned());
    }
    Ok(set)
}

/// A flow may come through the API, which must reach no file that the config's sources do not offer.
fn within_folder(pattern: String, at: &At<'_>) -> Result<String> {
    let pattern = values::line(pattern, at)?.trim_start_matches("./").to_owned();
    if !Path::new(&pattern).components().all(|part| matches!(part, Component::Normal(_))) {
        return Err(at.error("the path leads out of the source's folder", "give one within it, or add another source"));
    }
    match glob::Pattern::new(&pattern) {
        Ok(_) => Ok(pattern),
        Err(error) => Err(at.is_not("a glob", format!("mend it: {}", error.msg))),
    }
}
