//! The size of a batch of rows.

use arrow::record_batch::RecordBatch;

/// The columns of a batch from a worker share one allocation, which Arrow's own measure counts whole for each.
pub fn batch_bytes(batch: &RecordBatch) -> usize {
    let columns = batch.columns().iter();
    columns.map(|array| array.to_data().get_slice_memory_size().unwrap_or_else(|_| array.get_array_memory_size())).sum()
}
