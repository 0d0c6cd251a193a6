//! Finding the header among a file's first rows, below any title.

use std::collections::BTreeMap;

use super::profile::{Family, Profile};
use crate::model::{Error, Result};
use crate::source::convert::{MISQUOTED, Reason, TOO_FEW_FIELDS, TOO_MANY_FIELDS};
use crate::source::files::row::{Kind, Row, admit_position};

/// With more rows above it than this, a header must be named.
const MOST_TITLE_ROWS: usize = 20;

#[derive(Clone)]
pub struct Header {
    pub row: Row,
    /// The positions of the headings that are not empty.
    pub named: Vec<usize>,
    /// How many fields most rows have. Some programs end each row with a separator, but not the header.
    usual_width: usize,
}

impl Header {
    /// `rows` are the first that are not empty, and start at the header if that `is_given`.
    pub fn find(rows: &[Row], is_given: bool) -> Result<Self> {
        let at = if is_given { 0 } else { position(rows)? };
        let (row, below) = (rows[at].clone(), &rows[at + 1..]);
        let named: Vec<usize> = row.filled().map(|(at, ..)| at).collect();
        named.last().map_or(Ok(()), |last| admit_position(*last))?;
        let has_spare_ends =
            below.iter().all(|other| other.width() <= row.width() || other.cell(row.width()).0 == Kind::Blank);
        let usual = most_common(below.iter().map(Row::width)).filter(|width| has_spare_ends && *width > row.width());
        Ok(Self { usual_width: usual.unwrap_or(row.width()), named, row })
    }

    /// Whether a space follows each separator, which is then no part of a value.
    pub fn is_spaced(&self) -> bool {
        let mut later = self.row.filled().skip(1).peekable();
        self.row.is_delimited() && later.peek().is_some() && later.all(|(.., text)| text.starts_with(' '))
    }

    /// Why the cells of `row` may not stand under their headings.
    #[inline]
    pub fn misfit(&self, row: &Row) -> Option<Reason> {
        let (width, own) = (row.width(), self.row.width());
        if row.is_misquoted {
            Some(MISQUOTED)
        } else if width == own || !row.is_delimited() {
            None
        } else if width < own {
            self.named.last().is_some_and(|last| width <= *last).then_some(TOO_FEW_FIELDS)
        } else {
            (width != self.usual_width || row.filled().any(|(at, ..)| at >= own)).then_some(TOO_MANY_FIELDS)
        }
    }

    /// Whether `row` is this header again, as on each page of a report, or in files that were joined.
    #[inline]
    pub fn is_repeated_by(&self, row: &Row) -> bool {
        let is_same = |at: &usize| row.cell(*at).1.trim_start_matches('\u{feff}') == self.row.cell(*at).1;
        self.named.len() > 1 && self.named.iter().all(is_same)
    }
}

/// The least of those that are most common.
fn most_common(numbers: impl Iterator<Item = usize>) -> Option<usize> {
    let mut counts = BTreeMap::new();
    numbers.for_each(|number| *counts.entry(number).or_insert(0) += 1);
    counts.into_iter().rev().max_by_key(|(_, count)| *count).map(|(number, _)| number)
}

fn position(rows: &[Row]) -> Result<usize> {
    let filled: Vec<usize> = rows.iter().map(|row| row.filled().count()).collect();
    let usual = most_common(filled.iter().copied().filter(|count| *count > 1)).unwrap_or(1);
    let has_label = |at: usize| {
        filled[at] == 2 && rows[at].filled().next().is_some_and(|(.., text)| text.trim_end().ends_with(':'))
    };
    let both = |one: usize, other: usize| {
        Err(unsure(format!("rows {} and {} could both be the header", rows[one].number, rows[other].number)))
    };
    let is_title = |at: usize| {
        let lacks_only_corner = usual == 2 && filled[at] == 1 && has_empty_corner(&rows[at..]);
        usual > 1 && !lacks_only_corner && (filled[at] == 1 || filled[at] * 2 <= usual || has_label(at))
    };
    let first = (0..rows.len()).find(|at| !is_title(*at)).unwrap_or(0);
    let mut found = first;
    // What seemed the header may be a line about the report, or the headings of groups of columns.
    for at in first + 1..rows.len().min(MOST_TITLE_ROWS + 1) {
        let is_wider = filled[..at].iter().all(|count| *count < filled[at]);
        let is_apart = rows[at].follows_empty_row && (at == first + 1 || !are_headings(&rows[found..]));
        if filled[at] < filled[found] || !(is_wider || is_apart) || !are_headings(&rows[at..]) {
            continue;
        }
        let is_longer = rows[at].is_delimited() && rows[..at].iter().all(|row| row.width() < filled[at]);
        if heads_typed_columns(&rows[at..]) || (is_longer && is_apart) {
            // What lies above may be a table of its own, or the start of one with remarks beside it.
            let is_table = match rows[at].follows_empty_row {
                true => at > found + 2 && heads_typed_columns(&rows[found..at]),
                false if at == found + 1 => names_most_rows(&rows[found], &rows[at + 1..]),
                false => filled[found] >= usual,
            };
            if is_table {
                return both(found, at);
            }
            found = at;
        } else if (is_wider && is_apart) || (usual == 1 && at == 1) {
            return both(found, at);
        }
    }
    if let Some(at) = second_table(&rows[found..]) {
        return both(found, found + at);
    }
    // With no numbers or dates to tell, what seemed a title may be a header with many empty headings.
    if found > 0 && filled[found - 1] > 1 && !has_label(found - 1) && are_alike(&rows[found - 1..]) {
        return both(found - 1, found);
    }
    // A table of one column may have a stray second cell.
    let lone_below = filled[found..].iter().filter(|count| **count == 1).count();
    if found > MOST_TITLE_ROWS || (found > 0 && lone_below > 0 && lone_below + 1 == rows.len() - found) {
        Err(unsure("it is not clear which row is the header".to_owned()))
    } else if !are_headings(&rows[found..]) {
        Err(unsure(format!("row {} would be the header, but it has numbers or dates", rows[found].number)))
    } else {
        Ok(found)
    }
}

/// Whether most of `rows` have no cell under an empty one of `header`, as they do under the headings of groups.
fn names_most_rows(header: &Row, rows: &[Row]) -> bool {
    let is_named = |row: &&Row| row.filled().all(|(at, ..)| header.cell(at).0 != Kind::Blank);
    rows.iter().filter(is_named).count() * 2 > rows.len()
}

/// Where the first gap under a header is followed by other headings, which put text into a column of numbers or dates.
fn second_table(rows: &[Row]) -> Option<usize> {
    let at = (2..rows.len()).find(|at| rows[*at].follows_empty_row).filter(|at| *at > 2)?;
    let is_out_of_place = |(place, kind, text): (usize, Kind, &str)| {
        // Not a code, nor a stand-in for a value, such as `tbd` or `#N/A`.
        let is_word = text.chars().filter(|c| c.is_alphabetic()).count() > 3 && !text.contains(char::is_numeric);
        kind == Kind::Written && is_word && text != rows[0].cell(place).1 && column(&rows[1..at], place).is_typed()
    };
    let are_other_headings = rows[at].filled().nth(1).is_some() && rows[at].filled().any(is_out_of_place);
    (are_other_headings && are_headings(&rows[at..]) && heads_typed_columns(&rows[at..])).then_some(at)
}

/// Whether the second of `rows` starts further left than the first, as under the header that pandas writes.
fn has_empty_corner(rows: &[Row]) -> bool {
    let start = |row: &Row| row.filled().next().map(|(at, ..)| at);
    rows.get(1).is_some_and(|below| !below.follows_empty_row && start(below) < start(&rows[0]))
}

/// Whether the first two of `rows` touch, are all text, and only their empty cells tell them apart.
fn are_alike(rows: &[Row]) -> bool {
    let is_text = |row: &Row| row.filled().all(|(_, kind, text)| Family::of(kind, text) == Some(Family::Text));
    !rows[1].follows_empty_row
        && (rows[0].width() == rows[1].width() || !rows[1].is_delimited())
        && rows[..2].iter().all(is_text)
        && !heads_typed_columns(&rows[1..])
}

fn unsure(cause: String) -> Error {
    Error::failed(cause).hint("set `header_row` to the number of the header's row; a file needs one")
}

/// Whether the first of `rows` has only text, years that follow each other, or dates above numbers.
fn are_headings(rows: &[Row]) -> bool {
    let mut last_year = None;
    rows[0].filled().all(|(at, kind, text)| match Family::of(kind, text) {
        Some(Family::Text) => true,
        Some(Family::Time) => column(&rows[1..], at).tally[Family::Number as usize].0 > 0,
        _ => text.trim().parse().is_ok_and(|year: u16| {
            (1990..2100).contains(&year) && last_year.replace(year).is_none_or(|last| last.abs_diff(year) == 1)
        }),
    })
}

/// Whether the first of `rows` has text above a column of numbers or dates. A footnote does not spoil one.
fn heads_typed_columns(rows: &[Row]) -> bool {
    let mut texts = rows[0].filled().filter(|(_, kind, text)| Family::of(*kind, text) == Some(Family::Text));
    texts.any(|(at, ..)| column(&rows[1..], at).is_typed())
}

fn column(rows: &[Row], at: usize) -> Profile {
    let mut profile = Profile::default();
    for row in rows.iter().filter(|row| row.filled().nth(1).is_some()) {
        let (kind, text) = row.cell(at);
        profile.note(row.number, kind, text);
    }
    profile
}
