//! A view's live rows in slices: measuring them, and writing one as Parquet.

use std::path::Path;

use duckdb::types::Value;
use duckdb::{Connection, Row};

use super::order::{Order, bigint, slice_number};
use super::{readable, snapshot};
use crate::model::{Bounds, Cancel, Column, ColumnType, Result, TableName, quote_name};
use crate::warehouse::error::is_out_of_memory;
use crate::warehouse::query::catalog::View;
use crate::warehouse::store::{Reading, Warehouse, quote_path};

/// A span is looked at in 2 to the power of this many parts.
const PART_BITS: u32 = 14;
const SAMPLED_ROWS: u64 = 2048;

/// Every view as it was at one moment.
pub struct Moment<'a> {
    connection: &'a Connection,
    views: Vec<View>,
    reading: Reading,
    group_bytes: u64,
}

pub struct LiveRows<'a> {
    moment: &'a Moment<'a>,
    from: String,
    pub columns: &'a [Column],
}

/// Some rows that are neighbours in an order.
#[derive(Clone, Copy, Debug, Default)]
pub struct Span {
    pub least: i64,
    pub greatest: i64,
    pub rows: u64,
}

impl Warehouse {
    /// `work` is done again if memory runs out.
    pub fn at_one_moment<T: Send>(&self, cancel: &Cancel, work: impl Fn(&Moment<'_>) -> Result<T> + Sync) -> Result<T> {
        self.copy_within_memory(cancel, |reading| {
            let group_bytes = self.row_group_bytes(reading);
            self.cancellable(cancel, |connection| {
                work(&Moment { connection, views: snapshot(connection)?, reading, group_bytes })
            })
        })
    }
}

impl Moment<'_> {
    /// `work` gets nothing if there is no such view. The inner error is of this view alone, and begins a new moment.
    pub fn with_rows<T>(
        &self,
        view: Option<&TableName>,
        work: impl FnOnce(Option<&LiveRows<'_>>) -> Result<T>,
    ) -> Result<Result<T>> {
        let Some(view) = self.views.iter().find(|known| Some(&known.name) == view) else { return Ok(work(None)) };
        let from = readable(self.connection, view, self.reading);
        match from.and_then(|from| work(Some(&LiveRows { moment: self, from, columns: &view.columns }))) {
            Err(error) if is_out_of_memory(&error) && self.reading == Reading::AtOnce => Err(error),
            Err(error) => {
                if self.connection.execute_batch("SELECT 1").is_err() {
                    self.connection.execute_batch("ROLLBACK; BEGIN")?;
                }
                Ok(Err(error))
            }
            done => Ok(done),
        }
    }
}

impl LiveRows<'_> {
    fn select<T>(&self, sql: &str, read: impl FnMut(&Row<'_>) -> duckdb::Result<T>) -> Result<Vec<T>> {
        let began = std::time::Instant::now();
        let rows = self.moment.connection.prepare(sql)?.query_map([], read)?.collect::<Result<_, _>>();
        tracing::trace!("{:.3} s: {sql}", began.elapsed().as_secs_f64());
        Ok(rows?)
    }

    fn number(&self, sql: &str) -> Result<u64> {
        Ok(self.select(sql, |row| row.get(0))?.pop().unwrap_or(0))
    }

    /// A guess, from the first rows.
    pub fn bytes_a_row(&self) -> Result<u64> {
        let size = |Column { name, ty }: &Column| match ty {
            ColumnType::Text | ColumnType::Json => format!("4 + coalesce(strlen({}), 0)", quote_name(name)),
            ColumnType::Blob => format!("4 + coalesce(octet_length({}), 0)", quote_name(name)),
            _ => "8".to_owned(),
        };
        let sizes: Vec<String> = self.columns.iter().map(size).collect();
        let (sizes, from) = (sizes.join(", "), &self.from);
        self.number(&format!(
            "SELECT coalesce(avg(list_sum([{sizes}])), 1)::UBIGINT FROM (FROM {from} LIMIT {SAMPLED_ROWS})"
        ))
    }

    /// A guess at how many places the order has.
    pub fn places(&self, order: &Order) -> Result<u64> {
        self.number(&format!("SELECT approx_count_distinct({}) FROM {}", order.sql, self.from))
    }

    /// One for each slice that has rows, with its number.
    pub fn spans(&self, order: &Order, starts: &[i64]) -> Result<Vec<(usize, Span)>> {
        self.grouped(order, &slice_number(starts, 0), "true", |row| Ok((row.get(3)?, span(row)?)))
    }

    /// Smaller spans of the same rows, in order.
    pub fn parts(&self, order: &Order, of: Span) -> Result<Vec<Span>> {
        let shift = (u64::BITS - of.greatest.abs_diff(of.least).leading_zeros()).saturating_sub(PART_BITS);
        let within = format!("__mp_place BETWEEN {} AND {}", bigint(&of.least), bigint(&of.greatest));
        self.grouped(order, &format!("__mp_place >> {shift}"), &within, span)
    }

    fn grouped<T>(
        &self,
        order: &Order,
        by: &str,
        test: &str,
        read: fn(&Row<'_>) -> duckdb::Result<T>,
    ) -> Result<Vec<T>> {
        let places = format!("SELECT coalesce({}, {}) AS __mp_place FROM {}", order.sql, bigint(&i64::MIN), self.from);
        let figures = format!("min(__mp_place), max(__mp_place), count(*), {by} AS __mp_group");
        self.select(&format!("SELECT {figures} FROM ({places}) WHERE {test} GROUP BY __mp_group ORDER BY 1"), read)
    }

    /// For each slice that has rows: its number, their count, and a sum that any change of a value changes.
    pub fn sums(&self, order: &Order, starts: &[i64]) -> Result<Vec<(usize, u64, String)>> {
        let hashed = |Column { name, ty }: &Column| match (quote_name(name), ty) {
            // DuckDB gives 0 the hash of -0, and among wide decimals that of the next value below it.
            (cell, ColumnType::Float | ColumnType::Double) => format!("{cell}, signbit({cell})"),
            (cell, ColumnType::Decimal { precision: 19.., .. }) => format!("{cell}, {cell} < 0"),
            (cell, ColumnType::Other(_)) => format!("{cell}::VARCHAR"),
            (cell, _) => cell,
        };
        let cells: Vec<String> = self.columns.iter().map(hashed).collect();
        let rows = format!(
            "SELECT {} AS __mp_place, hash(hash({})) AS __mp_hash FROM {}",
            order.sql,
            cells.join(", "),
            self.from
        );
        let figures = format!("{} AS __mp_slice, count(*), sum(__mp_hash)::VARCHAR", slice_number(starts, 0));
        self.select(&format!("SELECT {figures} FROM ({rows}) GROUP BY __mp_slice ORDER BY 1"), |row| row.try_into())
    }

    /// Writes the slice `at` with its columns as `published`, and gives their bounds. A tight file is about a
    /// third smaller, and takes a sixth longer.
    pub fn write(
        &self,
        order: &Order,
        starts: &[i64],
        at: usize,
        published: &[Column],
        file: &Path,
        is_tight: bool,
    ) -> Result<Vec<Bounds>> {
        let cell = |(own, new): (&Column, &Column)| {
            format!("{}::{} AS {}", quote_name(&own.name), new.ty, quote_name(&new.name))
        };
        let cells: Vec<String> = self.columns.iter().zip(published).map(cell).collect();
        let rows = format!("SELECT {} FROM (FROM {} WHERE {})", cells.join(", "), self.from, order.slice(starts, at));
        let codec = if is_tight { "zstd, COMPRESSION_LEVEL 1" } else { "snappy" };
        let options = format!(
            "FORMAT parquet, COMPRESSION {codec}, WRITE_BLOOM_FILTER false, PRESERVE_ORDER false, \
             ROW_GROUP_SIZE_BYTES {}, RETURN_STATS",
            self.moment.group_bytes
        );
        let copy = format!(
            "WITH written AS (COPY ({rows}) TO {} ({options})) SELECT column_statistics FROM written",
            quote_path(file)
        );
        let figures = self.select(&copy, |row| row.get(0))?.pop().unwrap_or(Value::Null);
        let bounds = |column: &Column| {
            let figure = |name| match entry(entry(&figures, &quote_name(&column.name))?, name)? {
                Value::Text(text) => Some(text.clone()),
                _ => None,
            };
            let nulls = figure("null_count").and_then(|count| count.parse().ok());
            Bounds { nulls, least: figure("min"), greatest: figure("max") }
        };
        Ok(published.iter().map(bounds).collect())
    }
}

fn span(row: &Row<'_>) -> duckdb::Result<Span> {
    Ok(Span { least: row.get(0)?, greatest: row.get(1)?, rows: row.get(2)? })
}

fn entry<'a>(map: &'a Value, key: &str) -> Option<&'a Value> {
    if let Value::Map(map) = map { map.get(&Value::Text(key.to_owned())) } else { None }
}
