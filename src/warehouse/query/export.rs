//! The live rows as files.

mod folder;
mod order;
mod slices;

use std::path::{Path, PathBuf};

use duckdb::Connection;
use percent_encoding::percent_encode_byte;
use serde::{Deserialize, Serialize};

pub use order::Order;
pub use slices::{LiveRows, Span};

use super::catalog::{View, views};
use crate::config::ExportFormat;
use crate::model::{Cancel, Column, ColumnType, Error, Result, TableName, quote_name};
use crate::os::files::names_a_device;
use crate::warehouse::sql::{list, names};
use crate::warehouse::store::{Reading, Warehouse, quote_path};

const DUCKDB_FILE: &str = "warehouse.duckdb";
/// To keep the order of more columns than these, DuckDB takes twice as long.
const MOST_ORDERED_COLUMNS: usize = 100;

/// What an export wrote.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Exported {
    pub dir: PathBuf,
    pub files: Vec<String>,
    pub tables: u64,
    pub rows: u64,
}

impl Warehouse {
    /// Writes every view as it was at one moment, in place of the last export to `dir`.
    pub fn export(&self, dir: &Path, format: ExportFormat, cancel: &Cancel) -> Result<Exported> {
        self.copy_within_memory(cancel, |reading| self.try_export(dir, format, reading, cancel))
    }

    fn row_group_bytes(&self, reading: Reading) -> u64 {
        self.slice_bytes().div_ceil(if reading == Reading::AtOnce { 1 } else { 4 })
    }

    fn try_export(&self, dir: &Path, format: ExportFormat, reading: Reading, cancel: &Cancel) -> Result<Exported> {
        if self.views()?.is_empty() {
            return Err(Error::failed("there is nothing to export yet").hint("load a flow first: mirrorpond run"));
        }
        let _turn = folder::take_turn(&self.settings.data_dir, dir, cancel)?;
        let scratch = self.scratch()?;
        let made = scratch.path();
        let (files, tables, rows) = match format {
            ExportFormat::Parquet => self.cancellable(cancel, |connection| {
                let views = snapshot(connection)?;
                let (mut files, mut rows) = (Vec::new(), 0);
                for view @ View { name, columns } in &views {
                    let (file, from) = (parquet_name(name), readable(connection, view, reading)?);
                    let bytes = self.row_group_bytes(reading);
                    let in_order = reading == Reading::AtOnce && columns.len() <= MOST_ORDERED_COLUMNS;
                    let copy = parquet_copy(&format!("FROM {from}"), columns, &made.join(&file), bytes, in_order);
                    rows += write_view(connection, name, &copy)?;
                    files.push(file);
                }
                Ok((files, views.len(), rows))
            })?,
            ExportFormat::Duckdb => self.with_new_file(&made.join(DUCKDB_FILE), cancel, |connection, copy| {
                let views = snapshot(connection)?;
                let mut rows = 0;
                for view @ View { name, .. } in &views {
                    connection
                        .execute_batch(&format!("CREATE SCHEMA IF NOT EXISTS {copy}.{}", quote_name(&name.schema)))?;
                    let passes =
                        live_passes(connection, view, reading)?.unwrap_or(vec![format!("FROM {}", name.sql())]);
                    rows += copy_view(connection, view, "", &format!("{copy}.{}", name.sql()), &passes)?;
                }
                connection.execute_batch("COMMIT")?;
                Ok((vec![DUCKDB_FILE.to_owned()], views.len(), rows))
            })?,
        };
        cancel.check()?;
        folder::replace(dir, made, &files)?;
        Ok(Exported { dir: dir.to_owned(), files, tables: tables as u64, rows })
    }
}

/// Begins the transaction that all tables are read in.
fn snapshot(connection: &Connection) -> Result<Vec<View>> {
    connection.execute_batch("BEGIN")?;
    views(connection)
}

/// The view, or a temporary copy of it, which is read without unpacking.
fn readable(connection: &Connection, view: &View, reading: Reading) -> Result<String> {
    const COPY: &str = "__mp_export";
    let Some(passes) = live_passes(connection, view, reading)? else { return Ok(view.name.sql()) };
    copy_view(connection, view, "TEMP", COPY, &passes).map(|_| COPY.to_owned())
}

/// Queries that together give a flow's view, if it has to be read in passes.
fn live_passes(
    connection: &Connection,
    View { name, columns }: &View,
    reading: Reading,
) -> Result<Option<Vec<String>>> {
    let (table, list) = (name.all(), list(&names(columns)));
    let sql = "SELECT count(*) > 0 FROM duckdb_tables() WHERE schema_name = ? AND table_name = ?";
    if reading == Reading::AtOnce || !connection.query_row(sql, [&table.schema, &table.name], |row| row.get(0))? {
        return Ok(None);
    }
    let select = |pass| format!("SELECT {list} FROM {} WHERE _deleted_at IS NULL AND {pass}", table.sql());
    Ok(reading.passes(connection, &table)?.map(|passes| passes.into_iter().map(select).collect()))
}

/// Makes `table` of the view's rows, which `selects` give, and counts them.
fn copy_view(connection: &Connection, view: &View, kind: &str, table: &str, selects: &[String]) -> Result<u64> {
    let statement = |(at, select)| match at {
        0 => format!("CREATE OR REPLACE {kind} TABLE {table} AS {select}"),
        _ => format!("INSERT INTO {table} {select}"),
    };
    selects.iter().enumerate().map(statement).map(|sql| write_view(connection, &view.name, &sql)).sum()
}

/// Runs `sql`, which copies the view, and counts its rows.
fn write_view(connection: &Connection, view: &TableName, sql: &str) -> Result<u64> {
    connection
        .query_row(sql, [], |row| row.get(0))
        .map_err(|error| Error::from(error).context(format!("exporting {view}")))
}

/// `orders.parquet` or `raw.orders.parquet`. Whatever could leave the folder, or give two tables
/// one name, is percent-encoded.
fn parquet_name(view: &TableName) -> String {
    let safe = |name: &str| -> String {
        name.chars()
            .map(|c| match u8::try_from(c) {
                Ok(byte) if c.is_ascii() && !c.is_alphanumeric() && !"_- ".contains(c) => {
                    percent_encode_byte(byte).to_owned()
                }
                _ => c.to_string(),
            })
            .collect()
    };
    let name = format!("{}.parquet", TableName::new(safe(&view.schema), safe(&view.name)));
    if names_a_device(&name) { percent_encode_byte(name.as_bytes()[0]).to_owned() + &name[1..] } else { name }
}

/// The statement that writes the result of `query` as Parquet with no value changed. A row group is
/// held in memory, so it ends at `group_bytes`.
pub(super) fn parquet_copy(query: &str, columns: &[Column], file: &Path, group_bytes: u64, in_order: bool) -> String {
    let cells: Vec<String> = (columns.iter().zip(1..))
        .map(|(column, position)| {
            // DuckDB would write 128-bit integers as doubles, and cut intervals to milliseconds.
            let cast = match &column.ty {
                ColumnType::Other(name) if name == "HUGEINT" || name == "UHUGEINT" => "::DECIMAL(38, 0)",
                ColumnType::Other(name) if name == "INTERVAL" => "::VARCHAR",
                _ => "",
            };
            format!("#{position}{cast} AS {}", quote_name(&column.name))
        })
        .collect();
    let options = format!("FORMAT parquet, ROW_GROUP_SIZE_BYTES {group_bytes}, PRESERVE_ORDER {in_order}");
    format!("COPY (SELECT {} FROM (\n{query}\n)) TO {} ({options})", cells.join(", "), quote_path(file))
}
