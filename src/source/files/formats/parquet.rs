//! Parquet, through a DuckDB of its own that lives in memory, since the warehouse's may read no such file.

use arrow::array::AsArray;
use duckdb::{Config, Connection};

use crate::model::{ColumnType, Error, Result, quote_text};
use crate::source::files::listing::Listed;
use crate::source::files::row::{EachRow, Kind, Row};

pub fn columns(file: &Listed) -> Result<Vec<(String, Option<ColumnType>)>> {
    let columns = connect().and_then(|connection| declared(&connection, file)).map_err(unreadable)?;
    Ok(columns.into_iter().map(|(name, ty)| (name, Some(carried_as(&ty)))).collect())
}

pub fn read(file: &Listed, each: EachRow<'_>) -> Result<()> {
    let connection = connect().map_err(unreadable)?;
    let types: Vec<ColumnType> =
        declared(&connection, file).map_err(unreadable)?.into_iter().map(|(_, ty)| ty).collect();
    let as_text = |(ty, at): (&ColumnType, usize)| match carried_as(ty) {
        ColumnType::Blob => format!("hex(#{at})"),
        ColumnType::Json if *ty != ColumnType::Json => format!("to_json(#{at})::VARCHAR"),
        _ => format!("#{at}::VARCHAR"),
    };
    let list = types.iter().zip(1..).map(as_text).collect::<Vec<_>>().join(", ");
    let mut statement = connection.prepare(&format!("SELECT {list} FROM {}", scan(file))).map_err(unreadable)?;
    let mut row = Row::default();
    for batch in statement.stream_arrow([]).map_err(unreadable)? {
        let batch = batch.map_err(unreadable)?;
        let mut columns: Vec<_> = batch.columns().iter().map(|column| column.as_string::<i32>().iter()).collect();
        for _ in 0..batch.num_rows() {
            row.start(row.number + 1);
            for (column, ty) in columns.iter_mut().zip(&types) {
                match column.next().flatten() {
                    Some(text) => row.push(if *ty == ColumnType::Blob { Kind::Hex } else { Kind::Declared }, text),
                    None => row.push(Kind::Blank, ""),
                }
            }
            each(&row)?;
        }
    }
    Ok(())
}

/// With no folder to spill to, it leaves no copy of a value on disk.
fn connect() -> duckdb::Result<Connection> {
    let config = Config::default().enable_autoload_extension(false)?.threads(1)?.with("temp_directory", "")?;
    let connection = Connection::open_in_memory_with_flags(config)?;
    connection.execute_batch("SET TimeZone = 'UTC'; SET enable_external_file_cache = false")?;
    Ok(connection)
}

fn scan(file: &Listed) -> String {
    let path = glob::Pattern::escape(&file.path.to_string_lossy());
    format!("read_parquet({}, hive_partitioning = false)", quote_text(&path))
}

fn declared(connection: &Connection, file: &Listed) -> duckdb::Result<Vec<(String, ColumnType)>> {
    let mut statement = connection.prepare(&format!("DESCRIBE FROM {}", scan(file)))?;
    statement.query_map([], |row| Ok((row.get(0)?, ColumnType::parse(&row.get::<_, String>(1)?))))?.collect()
}

/// Lists, structs and maps become JSON, and the other types that no source has become text.
fn carried_as(ty: &ColumnType) -> ColumnType {
    match ty {
        ColumnType::Other(name) if name.ends_with(']') || name.starts_with("STRUCT") || name.starts_with("MAP") => {
            ColumnType::Json
        }
        ColumnType::Other(_) => ColumnType::Text,
        ty => ty.clone(),
    }
}

fn unreadable(error: duckdb::Error) -> Error {
    let error = error.to_string();
    Error::failed(format!("cannot read it as Parquet: {}", error.lines().next().unwrap_or_default()))
        .hint("it may be cut short, encrypted, or of another format")
}
