//! The warehouse's side of a comparison by summaries.

mod kept;
mod lookup3;

use crate::model::digest::{Algorithm, HashSql, Hashed, KeyHash, PLACE_BITS, one_text};
use crate::model::summary::{Buckets, Grouping, Summaries, Sums, listed};
use crate::model::{Column, ColumnType, Error, Result, quote_name};
use crate::warehouse::sql::{joined, list};
use crate::warehouse::{FlowTable, Rows, Transaction};
pub use kept::KeptRows;
use lookup3::keep_hashed;

/// How many rows tell how the places are spread.
const SAMPLE: u64 = 4096;

/// Keys, each with a place and a hash.
pub struct HashedKeys<'t> {
    pub(super) tx: &'t Transaction,
    /// A relation with `__mp_place` and `__mp_hash`.
    pub(super) rows: String,
    /// The select list that gives its keys, and any join that this needs.
    pub(super) key: (String, String),
    pub(super) key_columns: Vec<Column>,
}

/// What a sweep must know of the stored keys before it hashes them.
pub struct KeySurvey {
    pub rows: u64,
    pub has_nulls: bool,
    /// Set if the key starts with an integer of many values.
    pub values_a_row: Option<f64>,
}

struct DuckDb;

impl HashSql for DuckDb {
    fn divide(&self, dividend: &str, divisor: i64) -> String {
        format!("({dividend}) // {divisor}")
    }

    /// A chain of `||` is too deep for a wide row.
    fn concat(&self, texts: &[String]) -> String {
        format!("concat({})", texts.join(", "))
    }

    fn number(&self, algorithm: Algorithm, text: &str) -> Option<String> {
        Some(match algorithm {
            // Worked out beforehand.
            Algorithm::Lookup3 => "c0".to_owned(),
            Algorithm::Md5 => format!("('0x' || left(md5({text}), 15))::BIGINT"),
            Algorithm::Sha256 => format!("('0x' || left(sha256({text}), 15))::BIGINT"),
        })
    }
}

/// The rows whose keys the source should list: the live ones, and those that it only flags.
pub(super) fn expected(table: &FlowTable<'_>) -> String {
    format!("(FROM {} WHERE _deleted_why IS NULL OR _deleted_why = 'logical')", table.stored())
}

/// Whether the row's `place` lies in one of `buckets`.
pub(super) fn is_in(place: &str, buckets: &Buckets) -> String {
    let test = |(width, some): (&i64, &std::collections::BTreeSet<i128>)| {
        let ty = if some.iter().all(|bucket| i64::try_from(*bucket).is_ok()) { "BIGINT" } else { "HUGEINT" };
        format!(" OR {place} // {width} IN (SELECT unnest(string_split('{}', ','))::{ty})", listed(some))
    };
    format!("(false{})", buckets.0.iter().map(test).collect::<String>())
}

/// How far apart neighbouring values lie, and whether most differ. It goes by the middle half of a sample, so that
/// a few far-off ones don't count.
fn spread(tx: &Transaction, value: &str, from: &str, random: &str, rows: u64) -> Result<(f64, bool)> {
    let sample = format!("(SELECT {value}::DOUBLE AS k FROM {from} WHERE {random} % {} = 0)", (rows / SAMPLE).max(1));
    let sql = format!(
        "SELECT coalesce(2 * (quantile_disc(k, 0.75) - quantile_disc(k, 0.25)), 0) / {}, count(DISTINCT k) * 2 >= count(*)
        FROM {sample}",
        rows.max(1)
    );
    Ok(tx.select(&sql, |row| row.try_into())?[0])
}

impl KeySurvey {
    pub fn of(table: &FlowTable<'_>) -> Result<Self> {
        let (tx, expected) = (table.tx, expected(table));
        let nulls = joined(&table.key, " OR ", |name| format!("{name} IS NULL"));
        let sql = format!("SELECT count(*), count(*) FILTER ({nulls}) > 0 FROM {expected}");
        let (rows, has_nulls) = tx.select(&sql, |row| row.try_into())?[0];
        let mut values_a_row = None;
        if let Some(Column { name, ty: ColumnType::Integer { .. } }) = table.key_columns().first() {
            let (apart, differ) =
                spread(tx, &quote_name(name), &expected, &format!("hash({})", table.key_list()), rows)?;
            values_a_row = differ.then_some(apart);
        }
        Ok(Self { rows, has_nulls, values_a_row })
    }

    pub fn places_a_row(&self) -> f64 {
        self.values_a_row.unwrap_or(f64::from(1_u32 << PLACE_BITS) / self.rows.max(1) as f64)
    }
}

/// As [`KeyHash::Text`] describes it.
fn key_text(Column { name, ty }: &Column) -> String {
    let c = quote_name(name);
    match ty {
        ColumnType::Boolean => format!("{c}::INTEGER::VARCHAR"),
        ColumnType::Blob => format!("lower(hex({c}))"),
        ColumnType::Float | ColumnType::Double => format!(r"regexp_replace({c}::DOUBLE::VARCHAR, '\.0$', '')"),
        ColumnType::Decimal { scale: scale @ 1.., .. } => {
            format!("rtrim(rtrim({c}::DECIMAL(38, {scale})::VARCHAR, '0'), '.')")
        }
        ColumnType::TimestampTz => format!("make_timestamp(epoch_us({c}))::VARCHAR"),
        _ => format!("{c}::VARCHAR"),
    }
}

impl<'t> HashedKeys<'t> {
    /// The keys that the source should list: those of the table, and the `erased` ones.
    pub fn expected(
        table: &FlowTable<'t>,
        erased: Option<&Rows<'_>>,
        hash: &KeyHash,
        by_first_column: bool,
    ) -> Result<Self> {
        let (tx, key, key_columns) = (table.tx, list(&table.key), table.key_columns());
        let is_mix = matches!(hash, KeyHash::Mix(_));
        let cells: Vec<_> =
            key_columns.iter().map(|c| if is_mix { quote_name(&c.name) } else { key_text(c) }).collect();
        let (first, mut expected) = (quote_name(&table.key[0]), expected(table));
        if let Some(erased) = erased {
            expected = format!("(SELECT {key} FROM {expected} UNION ALL FROM {})", erased.table);
        }
        let hashed = |first: &str| {
            let hashed = hash.sql(&DuckDb, &cells, by_first_column.then_some(first));
            let (place, hash) = hashed.ok_or_else(|| Error::failed("DuckDB lacks a hash"))?.place_and_hash(&DuckDb);
            Ok::<_, Error>(format!("{place} AS __mp_place, {hash} AS __mp_hash"))
        };
        let (select, mut join) = (format!("SELECT {key}, {} FROM {expected}", hashed(&first)?), String::new());
        let rows = match hash {
            // It is quicker to work out again than to keep.
            KeyHash::Mix(_) => format!("({select})"),
            KeyHash::Text(Algorithm::Lookup3) => {
                let keys = tx.keep(&format!("SELECT {key}, row_number() OVER () AS __mp_row FROM {expected}"))?;
                let (integer, list) = (if by_first_column { &first } else { "0" }, hashed("c2")? + ", c1 AS __mp_row");
                join = format!("JOIN {keys} USING (__mp_row)");
                keep_hashed(tx, &keys, &one_text(&DuckDb, &cells), integer, &list)?
            }
            KeyHash::Text(_) => tx.keep(&select)?,
        };
        Ok(Self { tx, rows, key: (key, join), key_columns })
    }

    pub fn count(&self) -> Result<u64> {
        self.tx.count(&self.rows)
    }

    pub fn places_a_row(&self, rows: u64) -> Result<f64> {
        Ok(spread(self.tx, "__mp_place", &self.rows, "__mp_hash", rows)?.0)
    }

    pub fn summarise(&self, grouping: &Grouping) -> Result<Summaries> {
        let within = grouping.within.as_ref().map_or("true".to_owned(), |within| is_in("__mp_place", within));
        let hashed = Hashed::Apart { place: "__mp_place".into(), hash: "__mp_hash".into() };
        let buckets = grouping.sql(&DuckDb, &hashed, |list| format!("SELECT {list} FROM {} WHERE {within}", self.rows));
        let sql = format!("SELECT b::HUGEINT, n::HUGEINT, s::HUGEINT, m::HUGEINT FROM ({buckets})");
        let buckets = self.tx.select(&sql, |row| {
            row.try_into().map(|(bucket, rows, hashes, moment)| (bucket, Sums { rows, hashes, moment }))
        })?;
        Ok(Summaries { buckets: buckets.into_iter().collect(), ..Summaries::default() })
    }

    pub fn keys_in(&self, buckets: &Buckets) -> Result<Rows<'t>> {
        let ((key, join), within) = (&self.key, is_in("__mp_place", buckets));
        let select = format!("SELECT DISTINCT {key} FROM (FROM {} WHERE {within}) {join}", self.rows);
        Rows::keep(self.tx, &self.key_columns, &select)
    }
}
