//! Where a published table is cut into files. A changed row sends its whole file again, and most changes are among
//! the newest rows. So the newest files are small, and each is about as large as all the newer ones together.

use crate::model::Result;
use crate::warehouse::query::Span;

const NEWEST_ROWS: u64 = 16_384;
/// Before compression.
const NEWEST_BYTES: u64 = 2 << 20;
const MOST_BYTES: u64 = 256 << 20;
/// Each file costs a scan of the table, so a huge table has larger files rather than more.
const MOST_FULL_FILES: u64 = 32;
const RANDOM_FILES: u64 = 16;

/// How many rows a file should have.
#[derive(Clone, Copy)]
pub struct Sizes {
    newest: u64,
    most: u64,
}

/// The rows from the place `start` up to the next slice's.
#[derive(Clone, Copy)]
pub struct Slice {
    pub start: i64,
    pub span: Span,
}

impl Sizes {
    pub fn new(rows: u64, bytes_a_row: u64, is_random: bool) -> Self {
        let within = |bytes: u64| (bytes / bytes_a_row.max(1)).max(1);
        let (newest, most) = (within(NEWEST_BYTES).min(NEWEST_ROWS), within(MOST_BYTES).max(rows / MOST_FULL_FILES));
        // In a random order no rows are the newest.
        let even = newest.max(rows / RANDOM_FILES);
        if is_random { Self { newest: even, most: even } } else { Self { newest, most } }
    }

    fn behind(self, newer_rows: u64) -> u64 {
        newer_rows.clamp(self.newest, self.most)
    }

    /// Well past its size, so that a file is not split and merged in turns.
    pub fn is_too_large(self, rows: u64, newer_rows: u64) -> bool {
        rows > 2 * self.behind(newer_rows)
    }

    /// The starts of the slices, once large ones are split and small neighbours merged. `parts` looks into a span.
    pub fn recut(self, slices: &[Slice], mut parts: impl FnMut(Span) -> Result<Vec<Span>>) -> Result<Vec<i64>> {
        let (mut pieces, mut newer) = (Vec::new(), 0);
        for (at, slice) in slices.iter().enumerate().rev() {
            if self.is_too_large(slice.span.rows, newer) {
                let start = if at == 0 { i64::MIN } else { slice.start };
                pieces.extend(self.split(Slice { start, ..*slice }, newer, &mut parts)?);
            } else {
                pieces.push((slice.start, slice.span.rows));
            }
            newer += slice.span.rows;
        }
        let (mut merged, mut newer): (Vec<(i64, u64)>, _) = (Vec::new(), 0);
        for (start, rows) in pieces {
            match merged.last_mut() {
                Some(last) if last.1 + rows <= self.behind(newer) => *last = (start, last.1 + rows),
                last => {
                    newer += last.map_or(0, |last| last.1);
                    merged.push((start, rows));
                }
            }
        }
        Ok(merged.into_iter().rev().map(|(start, _)| start).collect())
    }

    /// Gives the starts and rows of the pieces, newest first.
    fn split(
        self,
        slice: Slice,
        mut newer: u64,
        parts: &mut impl FnMut(Span) -> Result<Vec<Span>>,
    ) -> Result<Vec<(i64, u64)>> {
        let (mut older, mut left, mut held, mut pieces) = (vec![slice.span], slice.span.rows, 0, Vec::new());
        while let Some(span) = older.pop() {
            if span.rows > self.behind(newer) && span.least < span.greatest {
                older.extend(parts(span)?);
                continue;
            }
            (held, left) = (held + span.rows, left.saturating_sub(span.rows));
            let is_full = held >= self.behind(newer) && left >= self.behind(newer + held) / 2;
            if let Some(next) = older.last().filter(|_| is_full) {
                pieces.push((roundest(next.greatest, span.least), held));
                (newer, held) = (newer + held, 0);
            }
        }
        pieces.push((slice.start, held));
        Ok(pieces)
    }
}

/// Above `below` and at most `most`. A start outlives the rows around it, so it should not be one's value.
fn roundest(below: i64, most: i64) -> i64 {
    if below < 0 && most >= 0 { 0 } else { most & (-1 << (below ^ most).ilog2()) }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn span(places: &[i64]) -> Span {
        Span { least: places[0], greatest: places[places.len() - 1], rows: places.len() as u64 }
    }

    fn recut(places: &[i64], starts: &[i64]) -> Vec<i64> {
        let within =
            |from: i64, to: i64| &places[places.partition_point(|p| *p < from)..places.partition_point(|p| *p <= to)];
        let ends = starts.iter().skip(1).map(|start| start - 1).chain([i64::MAX]);
        let slices: Vec<Slice> =
            starts.iter().zip(ends).map(|(&start, end)| Slice { start, span: span(within(start, end)) }).collect();
        let parts =
            |of: Span| Ok(within(of.least, of.greatest).chunks((of.rows as usize).div_ceil(64)).map(span).collect());
        Sizes::new(places.len() as u64, 2_000, false).recut(&slices, parts).unwrap()
    }

    #[test]
    fn a_year_of_hourly_appends_leaves_few_files_and_rewrites_each_row_a_few_times() {
        let (mut places, mut starts, mut rewritten) = (Vec::from_iter(0..100_000), vec![i64::MIN], 0);
        starts = recut(&places, &starts);
        assert_eq!(recut(&places, &starts), starts);
        for _ in 0..365 * 24 {
            places.extend(places.len() as i64..places.len() as i64 + 100);
            let new = recut(&places, &starts);
            let moved = new.windows(2).filter(|pair| !starts.windows(2).any(|old| old == *pair));
            rewritten += moved.map(|pair| pair[1] - pair[0].max(0)).sum::<i64>();
            starts = new;
        }
        assert!((8..=30).contains(&starts.len()), "{} files", starts.len());
        assert!(rewritten < 10 * 365 * 24 * 100, "{rewritten} rows");
    }

    #[test]
    fn a_start_is_the_roundest_place_between_two_rows() {
        let cases = [(1_000, 1_100), (7, 8), (-5, 3), (-9, -3), (i64::MIN, -1)];
        assert_eq!(cases.map(|(below, most)| roundest(below, most)), [1_024, 8, 0, -8, i64::MIN / 2]);
    }
}
