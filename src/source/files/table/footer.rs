//! Totals and notes under a table, which are not among its rows.

use super::header::Header;
use super::profile::{Family, Profile};
use crate::config::DecimalMark;
use crate::model::Result;
use crate::source::files::row::{Kind, Row};
use crate::source::files::spelling::number;

const TOTALS: [&str; 14] = [
    "total",
    "totals",
    "totais",
    "totale",
    "totales",
    "totaal",
    "subtotal",
    "sum",
    "soma",
    "suma",
    "summe",
    "gesamt",
    "gesamtsumme",
    "gesamtergebnis",
];
/// A total may have been rounded to cents.
const ROUNDING: f64 = 0.011;
/// Smaller numbers add up by chance.
const LEAST_TELLING_SUM: f64 = 10.0;

/// Why a row may belong to the footer, if only such rows follow it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Sign {
    /// It starts with a word such as `Total`.
    Label,
    /// It has one cell, of text.
    Note,
    /// It has only numbers, and none in the first column.
    Numbers,
}

#[inline]
pub fn sign(row: &Row, header: &Header) -> Option<Sign> {
    let mut filled = row.filled();
    let (at, kind, text) = filled.next().filter(|_| header.named.len() > 1)?;
    if filled.next().is_none() && Family::of(kind, text) == Some(Family::Text) {
        Some(Sign::Note)
    } else if kind == Kind::Written && is_label(text) {
        Some(Sign::Label)
    } else {
        let is_number = |(_, kind, text)| Family::of(kind, text) == Some(Family::Number);
        (at > header.named[0] && row.filled().all(is_number)).then_some(Sign::Numbers)
    }
}

/// Such as `Total:`, `Total geral` and `North Total`.
#[inline]
fn is_label(text: &str) -> bool {
    let mut words = text.split([' ', ':']).filter(|word| !word.is_empty());
    words.next().is_some_and(is_total) || words.next_back().is_some_and(is_total)
}

fn is_total(word: &str) -> bool {
    TOTALS.iter().any(|total| total.eq_ignore_ascii_case(word))
}

/// Whether a row's label is no name, as `Total Wine` may be.
pub fn has_bare_label(row: &Row) -> bool {
    let label = row.filled().next().map_or("", |(.., text)| text.trim_matches([' ', ':']));
    is_total(label) || ["grand total", "total geral", "total general"].iter().any(|own| own.eq_ignore_ascii_case(label))
}

pub fn has_numbers(row: &Row) -> bool {
    numbers(row).next().is_some()
}

/// Of each column, under each decimal mark.
#[derive(Default)]
pub struct Sums {
    columns: Vec<[f64; 2]>,
    largest: Vec<f64>,
    pub rows: u64,
}

impl Sums {
    pub fn add(&mut self, row: &Row) {
        self.rows += 1;
        for (at, values) in numbers(row) {
            self.columns.resize(self.columns.len().max(at + 1), [0.0; 2]);
            self.largest.resize(self.columns.len(), 0.0);
            self.largest[at] = self.largest[at].max(size(values));
            (0..2).for_each(|way| self.columns[at][way] += values[way].unwrap_or_default());
        }
    }

    /// Whether each number of `row` is its column's sum, and is more than a repeat of one above it.
    pub fn are_totalled_by(&self, row: &Row) -> bool {
        let met = self.are_met_by(row);
        let is_largest = |(at, values): (usize, [Option<f64>; 2])| {
            self.largest.get(at).is_some_and(|largest| size(values) > *largest && size(values) >= LEAST_TELLING_SUM)
        };
        !met.is_empty() && !met.contains(&false) && numbers(row).any(is_largest)
    }

    /// For each number of `row`, whether it is its column's sum. A zero tells nothing.
    fn are_met_by(&self, row: &Row) -> Vec<bool> {
        let is_sum = |at: usize, way: usize, value: f64| {
            self.columns.get(at).is_some_and(|sums| {
                (sums[way] - value).abs() <= ROUNDING.min(value.abs() / 100.0) + value.abs() * 1e-12
            })
        };
        let telling = numbers(row).filter(|(_, values)| !values.contains(&Some(0.0)));
        telling.map(|(at, values)| (0..2).any(|way| values[way].is_some_and(|value| is_sum(at, way, value)))).collect()
    }
}

fn size(values: [Option<f64>; 2]) -> f64 {
    values.into_iter().flatten().next().map_or(0.0, f64::abs)
}

fn numbers(row: &Row) -> impl Iterator<Item = (usize, [Option<f64>; 2])> {
    let mut plain = String::new();
    let cells = row.filled().map(move |(at, kind, text)| {
        let value = |mark| match kind {
            Kind::Float => text.parse().ok(),
            _ => number::read(text, mark, &mut plain).and_then(|_| plain.parse().ok()),
        };
        (at, DecimalMark::ALL.map(value))
    });
    cells.filter(|(_, values)| *values != [None; 2])
}

/// The rows above the last ones.
pub struct Body<'a> {
    pub columns: &'a [Profile],
    /// The fewest cells that one of them fills.
    pub fewest_cells: usize,
    /// One of them has [`Sign::Numbers`].
    pub has_bare_numbers: bool,
    /// It reads the file again.
    pub sums: &'a mut dyn FnMut() -> Result<Sums>,
}

/// Where the footer starts among `last`, the rows with a sign that end a file.
pub fn start(last: &[(Sign, Row)], body: Body<'_>) -> Result<Option<usize>> {
    let mut sums = None;
    for (index, (sign, row)) in last.iter().enumerate() {
        let first = row.filled().next().and_then(|(at, ..)| body.columns.get(at));
        let is_misplaced = first.is_some_and(Profile::is_typed);
        let has_its_like = body.has_bare_numbers || last[..index].iter().any(|(sign, _)| *sign == Sign::Numbers);
        let is_sure = match sign {
            Sign::Note => {
                let is_lone_line = row.is_delimited() && row.width() == 1 && !row.is_unended;
                (is_misplaced || is_lone_line || (row.follows_empty_row && body.fewest_cells > 1))
                    && last[index..].iter().all(|(sign, _)| *sign != Sign::Numbers)
            }
            Sign::Label if has_bare_label(row) && (is_misplaced || row.follows_empty_row) => true,
            Sign::Numbers if row.filled().count() >= body.fewest_cells && has_its_like => false,
            Sign::Label | Sign::Numbers => {
                let (mut above, added) = sums.take().map_or_else(|| (body.sums)().map(|sums| (sums, 0)), Ok)?;
                last[added..index].iter().for_each(|(_, row)| above.add(row));
                let met = above.are_met_by(row);
                let is_certain = above.rows > 1 || has_bare_label(row);
                sums = Some((above, index));
                is_certain && met.contains(&true) && (has_bare_label(row) || !met.contains(&false))
            }
        };
        if is_sure {
            return Ok(Some(index));
        }
    }
    Ok(None)
}
