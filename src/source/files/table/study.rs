//! A first pass over a file, which sees every value before any is given a type.

use std::collections::VecDeque;

use super::footer::{self, Body, Sign, Sums};
use super::header::Header;
use super::profile::Profile;
use crate::config::FileSet;
use crate::model::words::count;
use crate::model::{Cancel, Error, Result};
use crate::source::convert::TOO_FEW_FIELDS;
use crate::source::files::formats::{self, Told};
use crate::source::files::listing::Listed;
use crate::source::files::row::{Row, admit_position};

/// The header is sought in so many rows, or in fewer large ones.
const OPENING_ROWS: usize = 200;
const OPENING_CELLS_AND_BYTES: usize = 4 << 20;
const MOST_FOOTER_ROWS: usize = 20;
/// Summing every row would slow the large files that programs write, and people keep small ones.
const MOST_SUMMED_ROWS: u64 = 5_000;

pub struct Study<'a> {
    file: &'a Listed,
    set: &'a FileSet,
    /// The first rows, until the header is found.
    opening: Vec<Row>,
    opening_size: usize,
    pub header: Option<Header>,
    /// By position.
    pub columns: Vec<Profile>,
    fewest_cells: usize,
    has_bare_numbers: bool,
    sums: Sums,
    /// The last row with numbers, if those are the sums of all above.
    last_sum: Option<u64>,
    /// The latest rows, as long as they may be the footer.
    last: VecDeque<(Sign, Row)>,
    /// The first row that is not of the table.
    pub end: u64,
    repeated_header: Option<u64>,
    /// The first row that was taken, and may be a total or a note.
    suspect: Option<u64>,
    /// The first two that were taken with numbers and a bare label. In several rows, `Total` is a value like any other.
    labelled: Vec<u64>,
    pub told: Told,
}

impl<'a> Study<'a> {
    pub fn of(file: &'a Listed, set: &'a FileSet, cancel: &Cancel) -> Result<Self> {
        let mut study = Self {
            file,
            set,
            opening: Vec::new(),
            opening_size: 0,
            header: None,
            columns: Vec::new(),
            fewest_cells: usize::MAX,
            has_bare_numbers: false,
            sums: Sums::default(),
            last_sum: None,
            last: VecDeque::new(),
            end: u64::MAX,
            repeated_header: None,
            suspect: None,
            labelled: Vec::new(),
            told: Told::default(),
        };
        study.told = formats::study(file, set, cancel, &mut |row| study.take(row))?;
        study.find_header().map_err(|error| error.context(&file.name))?;
        study.find_footer(cancel)?;
        study.warn();
        Ok(study)
    }

    #[inline]
    fn take(&mut self, row: &Row) -> Result<()> {
        let Some(header) = &self.header else {
            return if self.file.format.names_columns() { self.note(row) } else { self.hold(row) };
        };
        if header.is_repeated_by(row) {
            self.repeated_header.get_or_insert(row.number);
            return Ok(());
        }
        let sign = footer::sign(row, header);
        self.release(if sign.is_some() { MOST_FOOTER_ROWS } else { 0 })?;
        match sign {
            Some(sign) => self.last.push_back((sign, row.clone())),
            None => self.note(row)?,
        }
        Ok(())
    }

    fn hold(&mut self, row: &Row) -> Result<()> {
        if self.set.header_row.is_none_or(|given| row.number >= given) {
            self.opening.push(row.clone());
            self.opening_size += row.width() + row.texts.as_slice().len();
        }
        let is_enough = self.opening.len() >= OPENING_ROWS || self.opening_size >= OPENING_CELLS_AND_BYTES;
        if is_enough { self.find_header() } else { Ok(()) }
    }

    fn find_header(&mut self) -> Result<()> {
        let (rows, is_sought) = (std::mem::take(&mut self.opening), !self.file.format.names_columns());
        if let Some(given) = self.set.header_row.filter(|_| is_sought && self.header.is_none())
            && rows.first().is_none_or(|first| first.number != given)
        {
            return Err(Error::failed(format!("{} {given} is empty", self.file.format.unit()))
                .hint("set `header_row` to the number of the header's row, counting from 1, or remove it"));
        } else if rows.is_empty() {
            return Ok(());
        }
        let above = self.header.insert(Header::find(&rows, self.set.header_row.is_some())?).row.number;
        rows.iter().filter(|row| row.number > above).try_for_each(|row| self.take(row))
    }

    /// Takes all but `kept` of the latest rows for rows of the table.
    #[inline]
    fn release(&mut self, kept: usize) -> Result<()> {
        while self.last.len() > kept
            && let Some((sign, row)) = self.last.pop_front()
        {
            let is_sparse = self.fewest_cells != usize::MAX && row.filled().count() < self.fewest_cells;
            if sign == Sign::Label && is_sparse {
                self.suspect.get_or_insert(row.number);
            } else if self.labelled.len() < 2 && footer::has_bare_label(&row) && footer::has_numbers(&row) {
                self.labelled.push(row.number);
            }
            self.has_bare_numbers |= sign == Sign::Numbers;
            self.note(&row)?;
        }
        Ok(())
    }

    #[inline]
    fn note(&mut self, row: &Row) -> Result<()> {
        match self.header.as_ref().and_then(|header| header.misfit(row)) {
            Some(TOO_FEW_FIELDS) if row.is_unended => {
                return Err(Error::failed(format!("it is cut short: line {} ends before its last field", row.number)));
            }
            Some(_) => return Ok(()),
            None => {}
        }
        if self.sums.rows < MOST_SUMMED_ROWS {
            self.sum(row);
        }
        let mut cells = 0;
        for (at, kind, text) in row.filled() {
            if at >= self.columns.len() {
                admit_position(at)?;
                self.columns.resize_with(at + 1, Profile::default);
            }
            self.columns[at].note(row.number, kind, text);
            cells += 1;
        }
        self.fewest_cells = self.fewest_cells.min(cells);
        Ok(())
    }

    /// Looks for a total with any label or none. In the midst of a table, a whole row is a sum only by chance.
    fn sum(&mut self, row: &Row) {
        let Some(header) = &self.header else { return };
        let is_total = self.sums.are_totalled_by(row);
        if is_total && footer::sign(row, header) == Some(Sign::Numbers) {
            self.suspect.get_or_insert(row.number);
        } else if footer::has_numbers(row) {
            self.last_sum = (is_total && self.sums.rows > 2).then_some(row.number);
        }
        self.sums.add(row);
    }

    fn find_footer(&mut self, cancel: &Cancel) -> Result<()> {
        let (file, last) = (self.file, &*self.last.make_contiguous());
        let (Some(header), Some((_, first))) = (&self.header, last.first()) else { return Ok(()) };
        let sums = &mut || {
            let (mut sums, rows) = (Sums::default(), header.row.number + 1..first.number);
            formats::read(file, self.set, cancel, &mut |row| {
                if rows.contains(&row.number) {
                    sums.add(row);
                }
                Ok(())
            })?;
            Ok(sums)
        };
        let (fewest_cells, has_bare_numbers) = (self.fewest_cells, self.has_bare_numbers);
        let start = footer::start(last, Body { columns: &self.columns, fewest_cells, has_bare_numbers, sums })?;
        let (kept, left_out) = last.split_at(start.unwrap_or(last.len()));
        let is_suspect = |(sign, row): &&(Sign, Row)| {
            footer::has_bare_label(row) || (*sign == Sign::Note && (3..usize::MAX).contains(&self.fewest_cells))
        };
        self.suspect = self.suspect.or(kept.iter().find(is_suspect).map(|(_, row)| row.number));
        if let Some((_, row)) = left_out.first() {
            self.end = row.number;
            let (place, rows) = (file.place(row.number), count(left_out.len() as u64, "row"));
            self.told.warnings.push(format!("{place}: left out {rows} of totals or notes under the table"));
        }
        let kept = kept.len();
        self.last.truncate(kept);
        self.release(0).map_err(|error| error.context(&file.name))
    }

    fn warn(&mut self) {
        let (file, warnings) = (self.file, &mut self.told.warnings);
        let lone = self.labelled.first().copied().filter(|_| self.labelled.len() == 1);
        if let Some(row) = self.suspect.or(lone).or(self.last_sum.filter(|_| self.sums.rows < MOST_SUMMED_ROWS)) {
            let fix = "if it is one, remove it, or hide it with `deleted_when`";
            warnings.push(format!("{}: the row looks like a total or a note, and was loaded; {fix}", file.place(row)));
        }
        if let Some(row) = self.repeated_header {
            warnings.push(format!("{}: the header comes again, and is no row of the table", file.place(row)));
        }
        if self.header.is_none() && self.told.columns.is_empty() {
            warnings.push(format!("{} is empty", file.name));
        }
    }
}
