//! MariaDB's driver holds a whole result in memory, so a large one is read in pages.
//!
//! Pages are conditions that each row meets exactly one of: ranges of an integer column, or
//! remainders of a hash. Unlike an order and a limit, they need no unique key.
//!
//! MyISAM, Aria and MEMORY have no snapshots, so a row that changes between two pages can be lost or
//! doubled. There pages go by the key alone, or else their rows are checked against a single statement's.

use super::packing::{declarations, most_chars, packed_row};
use super::snapshot::{self, LACKS_TRANSACTIONS};
use super::{Mysql, base, is_integer};
use crate::model::Result;
use crate::model::sql::Syntax;
use crate::source::Wanted;
use crate::source::dialect::vendors::hashing;
use crate::source::dialect::{Catalog, Hasher, Reads, Select, Snapshot, catalog};
use crate::source::session::{FetchPlan, Field, Row, Session, Step, WireFormat};

const PAGE_BYTES: u64 = 24 << 20;
/// A page that an index finds costs no scan, and a small one is converted while the next is made.
const STRIDE_BYTES: u64 = 8 << 20;
const FIRST_STRIDE_ROWS: u64 = 1024;
/// A walk takes text that is declared this short for full, and spares the server measuring it.
const SHORT_CHARS: u64 = 64;
/// What the driver spends on each row, and at most on a number or a date.
const ROW_BYTES: u64 = 48;
const BARE_BYTES: u64 = 16;
/// Rows are counted in this many ranges for each page, and the ranges then joined into pages.
const RANGES_A_PAGE: u64 = 64;
/// Up to this many scans, it is worth passing an index by to keep each row in its page.
const FEW_PAGES: u64 = 16;

impl Reads for Mysql {
    fn hasher(&self, session: &mut dyn Session) -> Result<Hasher> {
        hashing::mysql::hasher(session)
    }

    fn snapshot(&self, session: &mut dyn Session, statements: &[String]) -> Result<Option<Snapshot>> {
        snapshot::take(session, statements).map(Some)
    }

    fn plans(&self, sessions: &mut [&mut dyn Session], select: &Select<'_>) -> Result<Vec<FetchPlan>> {
        sessions.iter_mut().take(1).map(|session| plan(*session, select)).collect()
    }
}

fn plan(session: &mut dyn Session, select: &Select<'_>) -> Result<FetchPlan> {
    let closing = if select.snapshot.is_some() { Vec::new() } else { snapshot::begin(session)? };
    let mut pager = Pager::new(session, select)?;
    let (mut pages, mut declared) = (Vec::new(), Vec::new());
    if let (Some(table), Some(integer)) = (&select.rows.table, pager.walkable()) {
        pages.extend(pager.walk(&integer)?.into_iter().map(|page| ("", page)));
        declared = declarations(pager.session, table)?;
    } else {
        for filter in &select.filters {
            pages.extend(pager.measure(filter)?.into_iter().map(|page| (filter.as_str(), page)));
        }
    }
    let packed = packed_row(select, &declared);
    let mut list = packed.clone().unwrap_or_else(|| select.expressions.join(", "));
    let expected_sum = pager.checksum()?;
    if expected_sum.is_some() {
        list += &format!(", {}", pager.hash);
    }
    // The server tests conditions in order, and a filter that hashes each row costs ten times as much as the scan.
    let selects = pages.iter().map(|(filter, page)| Step::Select(select.rows.select(&list, &[page, filter])));
    let plan = select.plan(selects.chain(closing).collect(), packed.is_some());
    let expected_rows = (pager.is_fragile && expected_sum.is_none()).then_some(pager.rows);
    Ok(FetchPlan { expected_rows, expected_sum, lengths_in_chars: true, ..plan })
}

/// The rows from one value of the integer up to the next range's, or those where it is NULL.
struct Range {
    lowest: Option<i128>,
    bytes: u64,
}

struct Pager<'a> {
    session: &'a mut dyn Session,
    select: &'a Select<'a>,
    /// SQL for the integer that ranges go by, and for a row's hash.
    integer: Option<String>,
    hash: String,
    /// The integer is part of the key, so that no row moves from one range to another.
    is_anchored: bool,
    is_indexed: bool,
    /// The table has indexes and the integer leads none. A view's are unknown.
    lacks_index: bool,
    /// The rows counted, and whether some pages would lose or repeat a row that changed.
    rows: u64,
    is_fragile: bool,
    /// Some pages go by more than the key.
    lets_rows_move: bool,
    /// Found out when it first matters.
    has_snapshot: Option<bool>,
}

impl<'a> Pager<'a> {
    fn new(session: &'a mut dyn Session, select: &'a Select<'a>) -> Result<Self> {
        let reference = |wanted: &Wanted| select.rows.reference(&Mysql, &wanted.column.name);
        let fields = || select.fields.iter();
        let indexes = select.rows.table.as_ref().map(|table| Mysql.indexes(session, table)).transpose()?.flatten();
        let leads =
            |wanted: &Wanted| indexes.iter().flatten().any(|index| index.columns.first() == Some(&wanted.column.name));
        let columns = select.key.iter().chain(fields().map(|field| &field.wanted));
        let integers = columns.filter(|wanted| is_integer(base(&wanted.column.native)));
        let integer = integers.min_by_key(|wanted| !leads(wanted));
        let hashed: Vec<String> = if select.key.is_empty() {
            let crc = |(field, expression): (&Field, &String)| {
                if field.form == WireFormat::Bare { expression.clone() } else { format!("CRC32({expression})") }
            };
            fields().zip(&select.expressions).map(crc).collect()
        } else {
            select.key.iter().map(|wanted| format!("CRC32({})", reference(wanted))).collect()
        };
        Ok(Self {
            hash: format!("CRC32(CONCAT_WS(',', {}))", hashed.join(", ")),
            is_anchored: integer.is_some_and(|wanted| select.key.contains(wanted)),
            is_indexed: integer.is_some_and(leads),
            lacks_index: !integer.is_some_and(leads) && indexes.as_ref().is_some_and(|indexes| !indexes.is_empty()),
            integer: integer.map(reference),
            session,
            select,
            rows: 0,
            is_fragile: false,
            lets_rows_move: false,
            has_snapshot: None,
        })
    }

    /// Whether every table that the statement names has transactions. A view may hide one that has none.
    fn has_snapshot(&mut self) -> Result<bool> {
        if let Some(known) = self.has_snapshot {
            return Ok(known);
        }
        let names = catalog::names_in(&self.select.rows.select("1", &[]), Syntax::MYSQL, str::to_owned);
        let names = names.iter().map(|(schema, name)| Mysql.is_table(schema.as_deref(), name));
        let others = self.session.ask(&format!(
            "SELECT 1 FROM information_schema.tables WHERE ({}) AND (engine IS NULL OR {LACKS_TRANSACTIONS})",
            names.collect::<Result<Vec<_>>>()?.join(" OR ")
        ));
        Ok(*self.has_snapshot.insert(others.is_ok_and(|others| others.is_empty())))
    }

    /// The sum of the rows' hashes, if rows could move between pages. One statement sees a table at rest.
    fn checksum(&mut self) -> Result<Option<u64>> {
        if !self.lets_rows_move || self.has_snapshot()? {
            return Ok(None);
        }
        let mut sum = 0;
        for filter in &self.select.filters {
            let sql = self.select.rows.select(&format!("SUM({})", self.hash), &[filter]);
            sum += self.session.ask_row(&sql)?.number(0).unwrap_or(0);
        }
        Ok(Some(sum))
    }

    /// SQL for a row's size in the driver. Text declared no longer than `short` counts as full.
    fn size(&self, short: u64) -> String {
        let (mut fixed, mut lengths) = (ROW_BYTES + BARE_BYTES * self.select.fields.len() as u64, String::new());
        for field in self.select.fields.iter().filter(|field| !field.form.is_bare()) {
            let column = &field.wanted.column;
            match most_chars(&column.native).filter(|chars| *chars <= short) {
                Some(chars) => fixed += chars,
                None => {
                    lengths += &format!(" + IFNULL(LENGTH({}), 0)", self.select.rows.reference(&Mysql, &column.name))
                }
            }
        }
        format!("{fixed}{lengths}")
    }

    /// The integer, if a whole table can be walked along it. A condition may have a better index of its own.
    fn walkable(&self) -> Option<String> {
        let is_whole = self.select.is_unfiltered() && self.select.rows.condition.is_none() && !self.select.plain;
        self.integer.clone().filter(|_| is_whole && self.is_anchored && self.is_indexed)
    }

    /// Finds the pages along the integer's index, however its values are spread.
    fn walk(&mut self, integer: &str) -> Result<Vec<String>> {
        let size = self.size(SHORT_CHARS);
        let fixed_size = size.parse::<u64>().ok();
        let mut ranges = vec![Range { lowest: None, bytes: self.weigh(&size, &format!("{integer} IS NULL"))? }];
        let (mut next, mut rows) = (self.nth(integer, "IS NOT NULL", 0)?, FIRST_STRIDE_ROWS);
        while let Some(lowest) = next {
            let beyond = self.nth(integer, &format!(">= {lowest}"), rows)?;
            let bytes = match (beyond, fixed_size) {
                (Some(beyond), _) if beyond == lowest => {
                    // One value has more rows than a stride, and only a hash can split them.
                    let bytes = self.weigh(&size, &format!("{integer} = {lowest}"))?;
                    ranges.push(Range { lowest: next, bytes });
                    next = self.nth(integer, &format!("> {lowest}"), 0)?;
                    rows *= if bytes < STRIDE_BYTES { 2 } else { 1 };
                    continue;
                }
                (_, Some(size)) => rows * size,
                (Some(beyond), None) => self.weigh(&size, &format!("{integer} BETWEEN {lowest} AND {}", beyond - 1))?,
                (None, None) => self.weigh(&size, &format!("{integer} >= {lowest}"))?,
            };
            if bytes <= PAGE_BYTES || rows == 1 {
                ranges.push(Range { lowest: next, bytes });
                next = beyond;
            }
            rows = (rows * STRIDE_BYTES / bytes.max(1)).clamp(1, STRIDE_BYTES / ROW_BYTES);
        }
        Ok(self.by_ranges(integer, &ranges, STRIDE_BYTES))
    }

    /// The integer of the row that follows the first `rows` of those whose integer passes `test`.
    fn nth(&mut self, integer: &str, test: &str, rows: u64) -> Result<Option<i128>> {
        let select = self.select.rows.select(integer, &[&format!("{integer} {test}")]);
        Ok(self.session.ask_row(&format!("{select} ORDER BY {integer} LIMIT 1 OFFSET {rows}"))?.number(0))
    }

    fn weigh(&mut self, size: &str, condition: &str) -> Result<u64> {
        let sql = self.select.rows.select(&format!("SUM({size})"), &[condition]);
        Ok(self.session.ask_row(&sql)?.number(0).unwrap_or(0))
    }

    /// Finds the pages with one scan, and for a large result with a second.
    fn measure(&mut self, filter: &str) -> Result<Vec<String>> {
        let (size, integer) = (self.size(0), self.integer.as_deref().unwrap_or("NULL"));
        let list = format!("COUNT(*), SUM({size}), MIN({integer}), MAX({integer})");
        let whole = self.session.ask_row(&self.select.rows.select(&list, &[filter]))?;
        let bytes = whole.number(1).unwrap_or(0);
        self.rows += whole.number(0).unwrap_or(0);
        let ends = whole.number::<i128>(2).zip(whole.number::<i128>(3));
        let Some((lowest, highest)) = ends.filter(|_| bytes > PAGE_BYTES) else { return Ok(self.by_hash("", bytes)) };
        let (integer, is_cheap) = (integer.to_owned(), bytes <= FEW_PAGES * PAGE_BYTES || self.lacks_index);
        if !self.is_anchored && !self.select.key.is_empty() && is_cheap && !self.has_snapshot()? {
            return Ok(self.by_hash("", bytes));
        }
        self.is_fragile |= !self.is_anchored || self.select.rows.table.is_none();
        self.lets_rows_move |= !self.is_anchored;

        let width = (highest - lowest) / i128::from(bytes.div_ceil(PAGE_BYTES) * RANGES_A_PAGE) + 1;
        let range = format!("{integer} DIV {width}");
        let list = format!("MIN({integer}), SUM({size})");
        let ranges =
            self.session.ask(&format!("{} GROUP BY {range} ORDER BY 1", self.select.rows.select(&list, &[filter])))?;
        let range = |row: &Row| Range { lowest: row.number(0), bytes: row.number(1).unwrap_or(0) };
        Ok(self.by_ranges(&integer, &ranges.iter().map(range).collect::<Vec<_>>(), PAGE_BYTES))
    }

    /// Joins ranges, which are in order, into pages of about `most` bytes. These leave no gap, whatever the ranges say.
    fn by_ranges(&mut self, integer: &str, ranges: &[Range], most: u64) -> Vec<String> {
        let (mut pages, mut start, mut bytes, mut null_bytes) = (Vec::new(), format!("{integer} IS NOT NULL"), 0, 0);
        for &Range { lowest, bytes: size } in ranges {
            match lowest {
                None => null_bytes = size,
                Some(lowest) if bytes > 0 && bytes + size > most => {
                    pages.extend(self.by_hash(&format!("{start} AND {integer} < {lowest}"), bytes));
                    (start, bytes) = (format!("{integer} >= {lowest}"), size);
                }
                Some(_) => bytes += size,
            }
        }
        pages.extend(self.by_hash(&start, bytes));
        pages.extend(self.by_hash(&format!("{integer} IS NULL"), null_bytes));
        pages
    }

    /// Splits the rows that meet `condition`, if they are too many for one page.
    fn by_hash(&mut self, condition: &str, bytes: u64) -> Vec<String> {
        let count = bytes.div_ceil(PAGE_BYTES);
        if count <= 1 {
            return vec![condition.to_owned()];
        }
        self.is_fragile |= self.select.key.is_empty() || self.select.rows.table.is_none();
        self.lets_rows_move |= self.select.key.is_empty();
        let and = if condition.is_empty() { "" } else { " AND " };
        (0..count).map(|remainder| format!("{condition}{and}{} MOD {count} = {remainder}", self.hash)).collect()
    }
}
