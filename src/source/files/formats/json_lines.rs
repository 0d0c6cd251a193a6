//! JSON Lines: an object a line, whose members are the columns.

use std::collections::HashMap;
use std::io::{BufRead, BufReader};

use serde_json::value::RawValue;

use super::text::{Text, fault};
use crate::config::FileSet;
use crate::model::{ColumnType, Error, Result};
use crate::source::convert::SECOND_VALUE;
use crate::source::files::listing::Listed;
use crate::source::files::row::{EachRow, Kind, Row, admit_position};
use crate::source::http::json;

/// Gives the columns, in the order in which they turned up.
pub fn read(file: &Listed, set: &FileSet, each: EachRow<'_>) -> Result<Vec<(String, Option<ColumnType>)>> {
    let mut text = BufReader::new(Text::open(file, set)?);
    let (mut line, mut row, mut members, mut end) = (String::new(), Row::default(), Members::default(), 0);
    for number in 1.. {
        line.clear();
        if text.read_line(&mut line).map_err(|error| fault(error, number))? == 0 {
            break;
        }
        end += line.len() as u64;
        text.get_mut().take_up_to(end);
        if !line.trim().is_empty() {
            row.start(number);
            members.fill(&mut row, &line).map_err(|error| error.context(format!("line {number}")))?;
            each(&row)?;
        }
    }
    Ok(members.names.into_iter().map(|name| (name, None)).collect())
}

#[derive(Default)]
struct Members {
    names: Vec<String>,
    /// By each spelling that was met, and by that in lower case.
    positions: HashMap<String, usize>,
}

impl Members {
    fn fill(&mut self, row: &mut Row, line: &str) -> Result<()> {
        let value: &RawValue = serde_json::from_str(line).map_err(|error| match error.is_eof() {
            true => {
                Error::failed("its JSON is not whole").hint("the file may be cut short; it needs one object a line")
            }
            false => Error::failed(format!("it is not JSON, from character {} on", error.column())),
        })?;
        let members = json::members(value).ok_or_else(|| Error::failed("it is not a JSON object"))?;
        let mut cells = vec![(Kind::Blank, ""); self.names.len()];
        for (name, value) in members {
            let at = self.position(&name.ok_or_else(|| Error::failed("a member's name is not Unicode text"))?)?;
            cells.resize(self.names.len(), (Kind::Blank, ""));
            cells[at] = match (cells[at].0, value.get()) {
                (_, "null") => continue,
                (Kind::Blank, json) => (Kind::Json, json),
                (_, json) => (Kind::Unreadable(SECOND_VALUE), json),
            };
        }
        cells.into_iter().for_each(|(kind, text)| row.push(kind, text));
        Ok(())
    }

    fn position(&mut self, name: &str) -> Result<usize> {
        if let Some(at) = self.positions.get(name) {
            return Ok(*at);
        }
        let at = *self.positions.entry(name.to_lowercase()).or_insert(self.names.len());
        if at == self.names.len() {
            admit_position(at)?;
            self.names.push(name.to_owned());
        }
        self.positions.insert(name.to_owned(), at);
        Ok(at)
    }
}
