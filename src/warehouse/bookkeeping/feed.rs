//! How far a feed has been read.

use crate::model::{MaskKey, Result, quote_text};
use crate::warehouse::{FlowTable, Transaction};

/// Ends a position that a read of the source table left, rather than an event. It is stored. With
/// it a position sorts after the event that it names, and before the next.
pub(in crate::warehouse) const STAMP: &str = " (read)";

/// The position for what is read from the source table once the feed has reached `highest`.
pub fn stamp(highest: &str) -> String {
    format!("{highest}{STAMP}")
}

/// A file's path, the bytes and lines read, and their signature.
type FileProgress = (String, u64, u64, String);

pub fn file_progress(tx: &Transaction, flow: &str) -> Result<Vec<FileProgress>> {
    progress_of(tx, &quote_text(flow))
}

fn progress_of(tx: &Transaction, flow: &str) -> Result<Vec<FileProgress>> {
    let sql = format!("SELECT path, bytes, lines, signature FROM _mirrorpond.files WHERE flow = {flow}");
    tx.select(&sql, |row| row.try_into())
}

/// Makes the two digests of each signature the keyed ones that a masked flow has.
pub fn key_signatures(table: &FlowTable<'_>, key: &MaskKey) -> Result<()> {
    let mut files = progress_of(table.tx, &table.flow)?;
    for (.., signature) in files.iter_mut().filter(|(.., signature)| !signature.is_empty()) {
        let (opening, ends) = signature.split_at(signature.len() / 2);
        *signature = key.key_digest(opening) + &key.key_digest(ends);
    }
    save_file_progress(table, &files, true)
}

/// Forgets the digests of the events that the next lookback reads again. They then apply once more, which changes nothing.
pub fn forget_digests(table: &FlowTable<'_>) -> Result<()> {
    table.forget("events", "true").map(drop)
}

/// Stores the progress of these files, and with `alone` forgets that of all others.
pub fn save_file_progress(table: &FlowTable<'_>, files: &[FileProgress], alone: bool) -> Result<()> {
    let (tx, flow) = (table.tx, &table.flow);
    if alone {
        table.forget("files", "true")?;
    }
    for some in files.chunks(1000) {
        let row = |(path, bytes, lines, signature): &FileProgress| {
            format!("({flow}, {}, {bytes}, {lines}, {})", quote_text(path), quote_text(signature))
        };
        let rows = some.iter().map(row).collect::<Vec<_>>().join(", ");
        table.forget("files", &format!("path IN (SELECT col1 FROM (VALUES {rows}))"))?;
        tx.write(&format!("INSERT INTO _mirrorpond.files VALUES {rows}"))?;
    }
    Ok(())
}

/// Forgets the positions that lie beyond the feed's end: they are from a feed that was replaced
/// or started over, and would make all of its events late.
pub fn forget_positions_above(table: &FlowTable<'_>, highest: Option<&str>) -> Result<()> {
    let end = quote_text(&highest.map(stamp).unwrap_or_default());
    let (tx, flow) = (table.tx, &table.flow);
    tx.write(&format!("UPDATE {} SET _position = NULL WHERE _flow = {flow} AND _position > {end}", table.sql()))?;
    let sql = format!("UPDATE _mirrorpond.tombstones SET position = NULL WHERE flow = {flow} AND position > {end}");
    tx.write(&sql).map(drop)
}
