//! The second pass over a flow's files, which converts their rows while the run stages the earlier ones.

use std::sync::mpsc;

use super::cells::CellReader;
use super::formats;
use super::row::Row;
use super::survey::Survey;
use super::table::Table;
use crate::config::FileSet;
use crate::model::{Cancel, Error, Result};
use crate::source::convert::{Cell, Converter, Reason};
use crate::source::reader::{Read, Sink, Summary, Wanted};

/// Staging writes about so many at a time, and takes none meanwhile.
const BATCHES_AHEAD: usize = 8;

pub enum Supply<'a> {
    FileName,
    Absent,
    Cells(CellReader<'a>),
}

pub fn read(survey: &Survey, read: &Read<'_>, cancel: &Cancel, sink: Sink<'_>) -> Result<Summary> {
    // Any doubt about any file comes before the first row.
    let supplies = supplies(survey, read.columns, read.key)?;
    let converter = Converter::new(read.columns)?;
    let mut summary = std::thread::scope(|scope| {
        let (sender, batches) = mpsc::sync_channel(BATCHES_AHEAD);
        let converting = scope.spawn(move || {
            convert(survey, &supplies, converter, cancel, &mut |batch| {
                sender.send(batch).map_err(|_| Error::cancelled())
            })
        });
        let staged = batches.into_iter().try_for_each(sink);
        let converted = converting.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
        // A change of a file explains any other fault.
        survey.tables.iter().try_for_each(|table| table.file.require_unchanged())?;
        staged.and(converted)
    })?;
    let columns = read.columns.iter().filter_map(|wanted| survey.columns.get(&wanted.column.name.to_lowercase()));
    summary.warnings =
        survey.warnings.iter().cloned().chain(columns.filter_map(|column| survey.note_on_text(column))).collect();
    Ok(summary)
}

/// For each table, where each wanted column comes from.
pub fn supplies<'a>(survey: &Survey, columns: &'a [Wanted], key: &[Wanted]) -> Result<Vec<Vec<Supply<'a>>>> {
    let mut supplies: Vec<Vec<Supply<'a>>> = survey.tables.iter().map(|_| Vec::new()).collect();
    for wanted in columns {
        let name = &wanted.column.name;
        let is_name = name == FileSet::NAME_COLUMN;
        let parts = survey.columns.get(&name.to_lowercase()).map_or(&[][..], |column| &column.parts);
        let mut parts = parts.iter().peekable();
        for (index, table) in survey.tables.iter().enumerate() {
            supplies[index].push(match parts.next_if(|(own, _)| *own == index) {
                Some((_, at)) => Supply::Cells(CellReader::new(&survey.set, table, &table.columns[*at], wanted)?),
                None if is_name => Supply::FileName,
                None if key.contains(wanted) && !table.columns.is_empty() => {
                    return Err(Error::failed(format!(
                        "{} has no column {name}, which is part of the key",
                        table.file.name
                    ))
                    .hint("mend its header, or narrow `file` so that it does not match"));
                }
                None => Supply::Absent,
            });
        }
    }
    Ok(supplies)
}

fn convert(
    survey: &Survey,
    supplies: &[Vec<Supply<'_>>],
    mut converter: Converter,
    cancel: &Cancel,
    sink: Sink<'_>,
) -> Result<Summary> {
    let mut spare = String::new();
    for (table, supplies) in survey.tables.iter().zip(supplies) {
        formats::read(&table.file, &survey.set, cancel, &mut |row| {
            if !table.has(row) {
                return Ok(());
            }
            let misfit = table.header.as_ref().and_then(|header| header.misfit(row));
            for (column, supply) in supplies.iter().enumerate() {
                match supply {
                    Supply::Cells(cells) => match misfit.and_then(|reason| shifted(table, row, cells.position, reason))
                    {
                        Some(cell) => converter.push(column, cell),
                        None => cells.push(row.cell(cells.position), &mut converter, column, &mut spare),
                    },
                    Supply::FileName => converter.push(column, Cell::Text(&table.file.name)),
                    Supply::Absent => converter.push(column, Cell::Null),
                }
            }
            converter.locate_problem(|| table.file.place(row.number));
            converter.end_row(sink)
        })?;
    }
    converter.finish(sink)
}

/// In a line of the wrong shape only the first field is sure to stand under its heading. The others are not even
/// shown, since one may hold the value of a masked column.
fn shifted(table: &Table, row: &Row, position: usize, reason: Reason) -> Option<Cell<'static>> {
    (position > 0 || table.columns.len() == 1 || row.is_misquoted).then_some(Cell::Unreadable("…".as_bytes(), reason))
}
