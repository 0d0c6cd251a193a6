//! The places and hashes of the rows in a spool, by which they are compared with the source.

use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray, Int64Array};
use arrow::datatypes::Int64Type;
use arrow::error::ArrowError;
use arrow::record_batch::RecordBatch;

use super::{DuckDb, HashedKeys, is_in, key_text, lookup3};
use crate::model::bloom::Bloom;
use crate::model::digest::{Algorithm, Digest, HASH_BITS, HashSql, one_text};
use crate::model::summary::Buckets;
use crate::model::{Column, ColumnType, Error, MaskKey, Result};
use crate::warehouse::arrow_scan::ArrowScan;
use crate::warehouse::{Masker, Transaction};

pub struct KeptRows<'t> {
    /// They have no key, but `__mp_row`, which counts them from 0.
    pub hashed: HashedKeys<'t>,
    pub count: u64,
    /// Selects a row's place and hash from a batch. For [`Algorithm::Lookup3`] it selects their texts.
    list: String,
    table: String,
    /// Set for a masked flow, whose hashes are encrypted there: a temporary table may be written to disk.
    masker: Option<Masker>,
}

impl<'t> KeptRows<'t> {
    /// `types` are those of the batches' fields, with `None` for numbers that travel as text, and `key` has positions
    /// among them. Unless the digest is of texts, the last two fields are the source's place and hash.
    pub fn new(
        tx: &'t Transaction,
        digest: &Digest,
        types: &[Option<&ColumnType>],
        key: &[usize],
        mask_key: Option<&MaskKey>,
    ) -> Result<Self> {
        let text = |at: usize| {
            let name = format!("c{}", at + 1);
            let Some(ty) = types[at] else {
                return format!("CASE WHEN contains({name}, '.') THEN rtrim(rtrim({name}, '0'), '.') ELSE {name} END");
            };
            key_text(&Column { name, ty: ty.clone() })
        };
        let list = match digest {
            Digest::Texts(algorithm) => {
                let number = |texts: Vec<String>| {
                    let text = one_text(&DuckDb, &texts);
                    DuckDb.number(*algorithm, &text).filter(|_| *algorithm != Algorithm::Lookup3).unwrap_or(text)
                };
                let (key, all) = (key.iter().copied().map(text), (0..types.len()).map(text));
                format!("{}, {}", number(key.collect()), number(all.collect()))
            }
            _ => format!("c{}, c{}", types.len() - 1, types.len()),
        };
        let table = tx.keep("SELECT 0::BIGINT AS __mp_row, 0::BIGINT AS __mp_place, 0::BIGINT AS __mp_hash LIMIT 0")?;
        let masker = mask_key.map(|key| Masker::new(Some(key))).transpose()?;
        let decrypted = masker.as_ref().map(|masker| masker.decrypt("__mp_place", "__mp_hash"));
        let rows =
            decrypted.map_or(table.clone(), |hash| format!("(SELECT * REPLACE ({hash} AS __mp_hash) FROM {table})"));
        let hashed = HashedKeys { tx, rows, key: Default::default(), key_columns: Vec::new() };
        Ok(Self { hashed, count: 0, list, table, masker })
    }

    pub fn add(&mut self, batch: &RecordBatch) -> Result<()> {
        let (tx, table, first) = (self.hashed.tx, &self.table, self.count.cast_signed());
        self.count += batch.num_rows() as u64;
        let numbers: ArrayRef = Arc::new(Int64Array::from_iter_values(first..self.count.cast_signed()));
        let scan = ArrowScan::of(&[of_columns(batch.columns().iter().cloned().chain([numbers])).map_err(unhashable)?]);
        let sql = format!("SELECT c{}, {}, c0 IS NULL FROM {}", batch.num_columns(), self.list, scan.relation());
        let number = |column: &ArrayRef| match column.as_string_opt::<i32>() {
            Some(_) => lookup3::numbers(column),
            None => column.clone(),
        };
        let hashed = |batch: RecordBatch| of_columns(batch.columns().iter().map(number));
        let batches: Vec<_> =
            tx.run(&sql, || tx.connection.prepare(&sql)?.stream_arrow([])?.map(|batch| batch.map(hashed)).collect())?;
        let scan = ArrowScan::of(&batches.into_iter().collect::<Result<Vec<_>, _>>().map_err(unhashable)?);
        // A bad row has NULL where the source had a value, and may have NULL by now. So it is always read again.
        let hash = format!("CASE WHEN c3 THEN c2 % {} ELSE 1 END", 1_i64 << HASH_BITS);
        let hash = self.masker.as_ref().map(|masker| masker.encrypt("coalesce(c1, 0)", &hash)).unwrap_or(hash);
        tx.execute(&format!("INSERT INTO {table} SELECT c0, coalesce(c1, 0), {hash} FROM {}", scan.relation()))
            .map(drop)
    }

    /// The places of about so many rows, taken at random.
    pub fn sample(&self, rows: u64) -> Result<Buckets> {
        let sql = format!("SELECT __mp_place FROM {} ORDER BY hash(__mp_row) LIMIT {rows}", self.hashed.rows);
        Ok(self.hashed.tx.select(&sql, |row| Ok((1, row.get::<_, i64>(0)?.into())))?.into_iter().collect())
    }

    pub fn places(&self) -> Result<Bloom> {
        let (tx, mut bloom) = (self.hashed.tx, Bloom::new(self.count));
        let sql = format!("SELECT __mp_place FROM {}", self.hashed.rows);
        tx.run(&sql, || {
            for batch in tx.connection.prepare(&sql)?.stream_arrow([])? {
                batch?.column(0).as_primitive::<Int64Type>().values().iter().for_each(|place| bloom.insert(*place));
            }
            Ok(())
        })?;
        Ok(bloom)
    }

    /// The numbers of the rows in `buckets`, in order.
    pub fn numbers_in(&self, buckets: &Buckets) -> Result<Vec<u64>> {
        let sql =
            format!("SELECT __mp_row FROM {} WHERE {} ORDER BY 1", self.hashed.rows, is_in("__mp_place", buckets));
        self.hashed.tx.select(&sql, |row| row.get(0))
    }
}

fn of_columns(columns: impl Iterator<Item = ArrayRef>) -> Result<RecordBatch, ArrowError> {
    RecordBatch::try_from_iter_with_nullable(columns.map(|column| ("", column, true)))
}

fn unhashable(error: ArrowError) -> Error {
    Error::failed(format!("cannot hash the kept rows: {error}"))
}
