//! The table in one file: where it lies, what its columns are, and how each is written.

mod evidence;
mod footer;
mod header;
mod profile;
mod study;

use std::collections::HashSet;

pub use evidence::{Doubt, Sighting};
pub use header::Header;
pub use profile::{Family, Tally, holding_both};

use super::listing::Listed;
use super::row::Row;
use super::spelling::date::Order;
use crate::config::{DecimalMark, FileSet};
use crate::model::{Cancel, ColumnType, Result};
use evidence::Evidence;
use profile::Profile;
use study::Study;

pub struct Table {
    pub file: Listed,
    /// `None` where the format names the columns, and in an empty file.
    pub header: Option<Header>,
    pub is_spaced: bool,
    /// The first row that is not of the table.
    end: u64,
    pub columns: Vec<FileColumn>,
    pub warnings: Vec<String>,
}

pub struct FileColumn {
    pub name: String,
    pub position: usize,
    pub tally: Tally,
    /// The types of its numbers, of its dates, and of values whose format tells what they are.
    pub numbers: Option<ColumnType>,
    pub times: Option<ColumnType>,
    pub declared: Option<ColumnType>,
    pub mark: Result<DecimalMark, Doubt>,
    pub order: Result<Order, Doubt>,
    /// Each number and date can be converted as it stands.
    pub is_plain: bool,
}

impl Table {
    pub fn find(file: &Listed, set: &FileSet, cancel: &Cancel) -> Result<Self> {
        let Study { header, columns: mut profiles, end, told, .. } = Study::of(file, set, cancel)?;
        let headings = match &header {
            Some(Header { row, named, .. }) => row
                .texts
                .iter()
                .take(named.last().map_or(0, |last| last + 1))
                .map(|text| (heading(text), None))
                .collect(),
            None => told.columns,
        };
        profiles.resize_with(profiles.len().max(headings.len()), Profile::default);

        // A file is saved with one decimal mark, and one order. Text tells nothing of those.
        let typed = || profiles.iter().filter(|profile| profile.is_typed());
        // Between commas `1.234` has a decimal point, but `"1,234"` may have either mark.
        let has_points = told.separator == Some(b',') && !profiles.iter().any(|profile| profile.has_ambiguous_comma);
        let shared_mark =
            Evidence::shared(typed().map(|profile| &profile.marks), has_points.then_some(DecimalMark::Point as usize));
        let shared_order = Evidence::shared(typed().map(|profile| &profile.orders), None);

        let (mut columns, mut taken) = (Vec::new(), HashSet::new());
        for (position, profile) in profiles.into_iter().enumerate() {
            let (heading, declared) = headings.get(position).cloned().unwrap_or_default();
            if heading.is_empty() && header.is_some() && !profile.has_cells {
                continue;
            }
            let mark = set.decimal.map_or_else(|| profile.marks.way(shared_mark).map(|way| DecimalMark::ALL[way]), Ok);
            let order = match &profile.short_year {
                Some(sighting) => Err(Doubt::ShortYear(sighting.clone())),
                None => profile.orders.way(shared_order).map(|way| [Order::DayFirst, Order::MonthFirst][way]),
            };
            let likely_mark = mark.as_ref().map_or(DecimalMark::Point, |mark| *mark);
            columns.push(FileColumn {
                name: free_name(heading, position, &mut taken),
                position,
                // Numbers with the wrong mark are bad rows, not text.
                numbers: [likely_mark].into_iter().chain(DecimalMark::ALL).find_map(|mark| profile.numbers(mark)),
                times: profile.times(),
                declared: declared.or(profile.json()),
                is_plain: !profile.is_respelled && likely_mark == DecimalMark::Point,
                tally: profile.tally,
                mark,
                order,
            });
        }
        let is_spaced = header.as_ref().is_some_and(Header::is_spaced);
        Ok(Self { file: file.clone(), header, is_spaced, end, columns, warnings: told.warnings })
    }

    #[inline]
    pub fn has(&self, row: &Row) -> bool {
        self.header
            .as_ref()
            .is_none_or(|header| row.number > header.row.number && row.number < self.end && !header.is_repeated_by(row))
    }
}

/// A heading may be wrapped within its cell.
fn heading(text: &str) -> String {
    text.trim_start_matches('\u{feff}').split_whitespace().collect::<Vec<_>>().join(" ")
}

fn free_name(heading: String, position: usize, taken: &mut HashSet<String>) -> String {
    let base = if heading.is_empty() { format!("column_{}", position + 1) } else { heading };
    let mut names = std::iter::once(base.clone()).chain((2..).map(|number| format!("{base}_{number}")));
    names.find(|name| taken.insert(name.to_lowercase())).unwrap_or_default()
}
