//! How PostgreSQL is read: in pieces for flat memory, and a large table over several connections.

use std::ops::Range;
use std::time::{Duration, Instant};

use super::Postgres;
use super::packing::{Promise, SEPARATOR, packed_sql, promises};
use super::snapshot::{self, EXPORT, REPEATABLE_READ};
use crate::model::{Result, quote_text};
use crate::source::dialect::vendors::hashing;
use crate::source::dialect::{Hasher, Reads, Select, Snapshot, Table, Types};
use crate::source::session::{FetchPlan, Session, Step};

const CURSOR: &str = "mirrorpond";
/// Each connection should have 8 MB of the table to read, to be worth its start.
const BLOCKS_A_CONNECTION: u64 = 1024;
/// For a smaller table, asking what its columns promise takes longer than it saves.
const BLOCKS_WORTH_ASKING: u64 = 512;
/// The server builds a larger cell in fresh pages of memory, which costs it a fifth more.
const BLOCKS_A_CELL: u64 = 8;
/// Names a cell's range of rows. No table is likely to have this name too.
const RANGE: &str = "\"mirrorpond range\"";
/// How long a helper may take to join, beyond a few round trips. Behind a pooler with no server
/// connection to spare, it would wait for the very read that it is to help.
const JOIN_PATIENCE: Duration = Duration::from_millis(300);

/// An ordinary table, which can be read by ranges of its blocks.
struct Heap {
    blocks: u64,
    /// Some values lie outside its blocks, so a block's rows may be of any size.
    toasted: bool,
}

fn heap(dialect: &Postgres, session: &mut dyn Session, select: &Select<'_>) -> Result<Option<Heap>> {
    let whole =
        !select.plain && (select.is_unfiltered() || select.scans) && dialect.scans_blocks && dialect.keeps_lengths;
    let Some(table) = select.rows.table.as_ref().filter(|_| whole) else { return Ok(None) };
    let row = session.ask_row(&format!(
        "SELECT pg_relation_size(c.oid) / current_setting('block_size')::int, pg_relation_size(nullif(reltoastrelid, 0)) \
         FROM pg_class c JOIN pg_am a ON a.oid = relam WHERE c.oid = {} AND relkind = 'r' AND amname = 'heap' \
         AND NOT relhassubclass AND has_table_privilege(c.oid, 'SELECT')",
        dialect.regclass(table)?
    ))?;
    Ok(row.number(0).map(|blocks| Heap { blocks, toasted: row.number(1).is_some_and(|bytes: u64| bytes > 0) }))
}

impl Reads for Postgres {
    fn hasher(&self, _session: &mut dyn Session) -> Result<Hasher> {
        let (is_recent, keeps_bytes) = (self.scans_blocks, self.keeps_lengths);
        Ok(Ok(Box::new(hashing::postgres::Postgres { is_recent, keeps_bytes })))
    }

    fn snapshot(&self, session: &mut dyn Session, statements: &[String]) -> Result<Option<Snapshot>> {
        snapshot::take(self, session, statements).map(Some)
    }

    fn useful_connections(&self, session: &mut dyn Session, select: &Select<'_>) -> Result<usize> {
        // Each would be sent the filters, which may be long.
        Ok(heap(self, session, select)?
            .filter(|_| !select.scans)
            .map_or(1, |heap| (heap.blocks / BLOCKS_A_CONNECTION).max(1) as usize))
    }

    fn plans(&self, sessions: &mut [&mut dyn Session], select: &Select<'_>) -> Result<Vec<FetchPlan>> {
        let packed = !select.plain && self.keeps_lengths;
        if let ([first, helpers @ ..], Some(table)) = (sessions, &select.rows.table)
            && heap(self, *first, select)?.is_some()
        {
            if select.snapshot.is_none() {
                // The lock comes before the snapshot, which would see a table truncated in between as empty.
                first.begin(&locking(table, ""), None)?;
            }
            if let Some(heap) = heap(self, *first, select)? {
                let is_large = heap.blocks >= BLOCKS_WORTH_ASKING;
                let promises = if is_large { promises(self, *first, table, select, heap.toasted)? } else { Vec::new() };
                let count = 1 + share_snapshot(*first, helpers, table, select.snapshot.as_ref())?;
                let share = |n: u64| heap.blocks * n / count..heap.blocks * (n + 1) / count;
                let plan = |n| FetchPlan {
                    widths: promises.iter().map(|promise| promise.width).collect(),
                    ..select.plan(over_blocks(select, &heap, &promises, share(n)), packed)
                };
                return Ok((0..count).map(plan).collect());
            }
        }
        let cursors = select.filters.iter().flat_map(|filter| through_cursor(&rows_sql(self, select, packed, filter)));
        Ok(vec![select.plan(cursors.collect(), packed)])
    }
}

fn locking(table: &Table, manner: &str) -> String {
    format!("{REPEATABLE_READ}; LOCK TABLE {} IN ACCESS SHARE MODE{manner}", table.sql)
}

/// Gives the number of helpers that now see what `first` sees.
fn share_snapshot(
    first: &mut dyn Session,
    helpers: &mut [&mut dyn Session],
    table: &Table,
    held: Option<&Snapshot>,
) -> Result<u64> {
    if helpers.is_empty() || held.is_some_and(|held| held.name.is_none()) {
        return Ok(0);
    }
    let start = Instant::now();
    // One that is held has its name already, and is only asked to time a round trip.
    let name = held.and_then(|held| held.name.as_deref());
    let answer = first.ask_row(if name.is_some() { "SELECT 1" } else { EXPORT })?;
    let snapshot = quote_text(name.unwrap_or(answer.text(0)));
    let patience = Some(JOIN_PATIENCE + start.elapsed() * 4);
    // A helper that queued behind a change to the table would wait for `first`, which waits for it.
    let join = format!("{}; SET TRANSACTION SNAPSHOT {snapshot}", locking(table, " NOWAIT"));
    Ok(helpers.iter_mut().map_while(|helper| helper.begin(&join, patience).ok()).count() as u64)
}

fn over_blocks(select: &Select<'_>, heap: &Heap, promises: &[Promise], blocks: Range<u64>) -> Vec<Step> {
    let both = |range: &str, filter: &str| {
        if filter.is_empty() { range.to_owned() } else { format!("{range} AND ({filter})") }
    };
    let (Range { start, end }, filters) = (blocks.clone(), select.filters.iter());
    // A `where` may well have an index, which a scan of a few blocks at a time would pass by.
    if heap.toasted || select.rows.condition.is_some() {
        let range = format!("ctid >= '({start},0)' AND ctid < '({end},0)'");
        return filters
            .flat_map(|filter| through_cursor(&packed_sql(select, promises, &both(&range, filter), |row| row)))
            .collect();
    }
    // The statement, before and after the two ends of its blocks.
    let cells = |filter: &str, step: u64| {
        let range = both(&format!("ctid >= {RANGE}.first AND ctid < {RANGE}.beyond"), filter);
        let cell = packed_sql(select, promises, &range, |row| format!("string_agg({row}, {SEPARATOR})"));
        let before = format!(
            "SELECT cell FROM (SELECT format('(%s,0)', b)::tid, format('(%s,0)', least(b + {step}, beyond))::tid \
             FROM (VALUES ("
        );
        let after = format!(
            ")) piece(first, beyond), generate_series(first::bigint, beyond - 1, {step}) b OFFSET 0) \
             {RANGE}(first, beyond), LATERAL ({cell} HAVING count(*) > 0) cells(cell)"
        );
        (before, after)
    };
    let settings = Step::Execute("SET LOCAL enable_seqscan = off; SET LOCAL jit = off".into());
    if select.is_unfiltered() {
        let (before, after) = cells("", BLOCKS_A_CELL);
        return vec![settings, Step::Blocks { before, after, blocks }];
    }
    // A cursor is sent its filter once. Its cells are small, since many full ones may follow nearly empty ones.
    let cursors = filters
        .map(|filter| cells(filter, 1))
        .flat_map(|(before, after)| through_cursor(&format!("{before}{start}, {end}{after}")));
    std::iter::once(settings).chain(cursors).collect()
}

fn through_cursor(sql: &str) -> [Step; 3] {
    [
        Step::Execute(format!("DECLARE {CURSOR} NO SCROLL CURSOR FOR {sql}")),
        Step::Drain(CURSOR.into()),
        Step::Execute(format!("CLOSE {CURSOR}")),
    ]
}

fn rows_sql(dialect: &Postgres, select: &Select<'_>, packed: bool, condition: &str) -> String {
    if packed {
        return packed_sql(select, &[], condition, |row| row);
    }
    let texts =
        select.fields.iter().zip(&select.expressions).map(|(field, sql)| dialect.as_text(field.form, sql.clone()));
    select.rows.select(&texts.collect::<Vec<_>>().join(", "), &[condition])
}
