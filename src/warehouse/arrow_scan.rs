//! Arrow batches as a relation that SQL can read in place. DuckDB's appender would copy each value
//! twice more, and check each text again.

use std::collections::BTreeMap;
use std::error::Error;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use arrow::array::{Array, ArrayRef, AsArray};
use arrow::datatypes::{DataType, Decimal128Type};
use arrow::record_batch::RecordBatch;
use duckdb::core::{DataChunkHandle, LogicalTypeHandle, LogicalTypeId};
use duckdb::vtab::arrow::{to_duckdb_logical_type_for_field, write_arrow_array_to_vector};
use duckdb::vtab::{BindInfo, InitInfo, TableFunctionInfo, VTab};
use duckdb::{Connection, ffi};

const FUNCTION: &str = "__mp_batches";
/// DuckDB keeps a text of up to this many bytes in the vector itself.
const INLINE_BYTES: usize = 12;

/// Slices of one schema, none longer than a vector.
pub type Chunks = Arc<[RecordBatch]>;

fn lent() -> MutexGuard<'static, BTreeMap<u64, Chunks>> {
    static LENT: Mutex<BTreeMap<u64, Chunks>> = Mutex::new(BTreeMap::new());
    LENT.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Batches that statements can read until this is dropped.
pub struct ArrowScan(u64);

impl ArrowScan {
    /// The batches have one schema, and some rows.
    pub fn of(batches: &[RecordBatch]) -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        // SAFETY: the call only gives a constant.
        let most = unsafe { ffi::duckdb_vector_size() } as usize;
        let chunks = batches.iter().flat_map(|batch| {
            (0..batch.num_rows()).step_by(most).map(move |at| batch.slice(at, most.min(batch.num_rows() - at)))
        });
        let scan = Self(NEXT.fetch_add(1, Ordering::Relaxed));
        lent().insert(scan.0, chunks.collect());
        scan
    }

    pub fn batches(&self) -> Chunks {
        lent().get(&self.0).cloned().unwrap_or_default()
    }

    /// The rows in their order, with columns `c0`, `c1` and so on.
    pub fn relation(&self) -> String {
        format!("{FUNCTION}({})", self.0)
    }
}

impl Drop for ArrowScan {
    fn drop(&mut self) {
        lent().remove(&self.0);
    }
}

pub fn register(root: &Connection) -> duckdb::Result<()> {
    root.register_table_function::<Scan>(FUNCTION)
}

struct Scan;

struct Position {
    /// Those that the statement uses.
    columns: Vec<u64>,
    next_chunk: AtomicUsize,
}

impl VTab for Scan {
    type BindData = Chunks;
    type InitData = Position;

    fn supports_pushdown() -> bool {
        true
    }

    fn parameters() -> Option<Vec<LogicalTypeHandle>> {
        Some(vec![LogicalTypeId::UBigint.into()])
    }

    fn bind(bind: &BindInfo) -> Result<Chunks, Box<dyn Error>> {
        let chunks = lent().get(&bind.get_parameter(0).to_uint64()).cloned().ok_or("no such rows are being staged")?;
        for (at, field) in chunks.iter().take(1).flat_map(|chunk| chunk.schema_ref().fields()).enumerate() {
            bind.add_result_column(&format!("c{at}"), to_duckdb_logical_type_for_field(field)?);
        }
        bind.set_cardinality(chunks.iter().map(|chunk| chunk.num_rows() as u64).sum(), true);
        Ok(chunks)
    }

    fn init(init: &InitInfo) -> Result<Position, Box<dyn Error>> {
        Ok(Position { columns: init.get_column_indices(), next_chunk: AtomicUsize::new(0) })
    }

    fn func(scan: &TableFunctionInfo<Self>, output: &mut DataChunkHandle) -> Result<(), Box<dyn Error>> {
        let Position { columns, next_chunk } = scan.get_init_data();
        let Some(chunk) = scan.get_bind_data().get(next_chunk.fetch_add(1, Ordering::Relaxed)) else {
            output.set_len(0);
            return Ok(());
        };
        for (at, column) in (0..).zip(columns) {
            // A statement that uses no column asks for one that is not there.
            let Some(array) = chunk.columns().get(*column as usize) else { continue };
            // SAFETY: `bind` gave the vector this array's type, a chunk fits in a vector, and the
            // statement keeps its bind data, with the array, until it has ended.
            unsafe { fill(ffi::duckdb_data_chunk_get_vector(output.get_ptr(), at), array)? }
        }
        output.set_len(chunk.num_rows());
        Ok(())
    }
}

/// # Safety
///
/// `vector` has the array's type and room for its values, and is not read after the array is gone.
unsafe fn fill(mut vector: ffi::duckdb_vector, array: &ArrayRef) -> Result<(), Box<dyn Error>> {
    // SAFETY: each arm writes the type in which DuckDB stores such a vector, within its room.
    unsafe {
        match array.data_type() {
            DataType::Utf8 => {
                let texts = array.as_string::<i32>();
                let (all, bounds) = (texts.value_data(), texts.value_offsets().windows(2));
                put(vector, bounds.map(|ends| borrowed(&all[ends[0] as usize..], (ends[1] - ends[0]) as usize)));
            }
            // The converter has held each value to its precision.
            DataType::Decimal128(5..=9, _) => {
                put(vector, array.as_primitive::<Decimal128Type>().values().iter().map(|value| *value as i32));
            }
            DataType::Decimal128(10..=18, _) => {
                put(vector, array.as_primitive::<Decimal128Type>().values().iter().map(|value| *value as i64));
            }
            _ => return write_arrow_array_to_vector(array, &mut vector),
        }
        if let Some(nulls) = array.nulls() {
            ffi::duckdb_vector_ensure_validity_writable(vector);
            let validity = ffi::duckdb_vector_get_validity(vector);
            let words = nulls.inner().bit_chunks();
            for (at, word) in words.iter_padded().take(array.len().div_ceil(64)).enumerate() {
                validity.add(at).write(word);
            }
        }
    }
    Ok(())
}

/// # Safety
///
/// `vector` stores values of type `T`, and has room for these.
unsafe fn put<T>(vector: ffi::duckdb_vector, values: impl Iterator<Item = T>) {
    // SAFETY: as the caller has promised.
    unsafe {
        let data = ffi::duckdb_vector_get_data(vector).cast::<T>();
        values.enumerate().for_each(|(at, value)| data.add(at).write(value));
    }
}

/// The first `size` of `bytes` as DuckDB's C interface lays a text out. A long one points into them.
#[inline]
fn borrowed(bytes: &[u8], size: usize) -> ffi::duckdb_string_t {
    let length = size as u32;
    // Taking a whole word and masking it has no branch that depends on the size.
    let word = bytes.first_chunk().copied().unwrap_or_else(|| std::array::from_fn(|at| *bytes.get(at).unwrap_or(&0)));
    let value = if size <= INLINE_BYTES {
        let text = (u128::from_le_bytes(word) & ((1 << (8 * size)) - 1)).to_le_bytes();
        let inlined = std::array::from_fn(|at| text[at] as _);
        ffi::duckdb_string_t__bindgen_ty_1 {
            inlined: ffi::duckdb_string_t__bindgen_ty_1__bindgen_ty_2 { length, inlined },
        }
    } else {
        let (prefix, ptr) = (std::array::from_fn(|at| word[at] as _), bytes[..size].as_ptr().cast_mut().cast());
        ffi::duckdb_string_t__bindgen_ty_1 {
            pointer: ffi::duckdb_string_t__bindgen_ty_1__bindgen_ty_1 { length, prefix, ptr },
        }
    };
    ffi::duckdb_string_t { value }
}
