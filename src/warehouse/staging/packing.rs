//! A batch as the bytes that a spool keeps. Of a masked flow, only the columns without a mask are left readable.

use std::io;

use arrow::ipc::reader::StreamReader;
use arrow::ipc::writer::StreamWriter;
use arrow::record_batch::RecordBatch;

use crate::model::MaskKey;

const NONCE: usize = 16;

pub struct Encryption {
    pub key: MaskKey,
    /// The places in a batch of the columns that need none, in order. There is at least one.
    pub open: Vec<usize>,
}

/// Adds the batch to `bytes`: one stream of Arrow's, or else that of the open columns, a nonce, and the others' encrypted.
pub fn pack(batch: &RecordBatch, encryption: Option<&Encryption>, bytes: &mut Vec<u8>) -> io::Result<()> {
    let Some(Encryption { key, open }) = encryption else { return write(batch, bytes) };
    let others: Vec<usize> = (0..batch.num_columns()).filter(|at| !open.contains(at)).collect();
    let mut nonce = [0; NONCE];
    getrandom::fill(&mut nonce).map_err(|error| io::Error::other(error.to_string()))?;
    write(&batch.project(open).map_err(io::Error::other)?, bytes)?;
    bytes.extend(nonce);
    let start = bytes.len();
    write(&batch.project(&others).map_err(io::Error::other)?, bytes)?;
    key.apply_keystream(&nonce, &mut bytes[start..]);
    Ok(())
}

pub fn unpack(mut bytes: &[u8], encryption: Option<&Encryption>) -> io::Result<RecordBatch> {
    let first = read(&mut bytes)?;
    let Some(Encryption { key, open }) = encryption else { return Ok(first) };
    let (nonce, rest) = bytes.split_at_checked(NONCE).ok_or(io::ErrorKind::UnexpectedEof)?;
    let mut rest = rest.to_vec();
    key.apply_keystream(nonce, &mut rest);
    let named = |part: RecordBatch| -> Vec<_> {
        let fields = part.schema_ref().fields().iter();
        fields.zip(part.columns()).map(|(field, values)| (field.name().clone(), values.clone(), true)).collect()
    };
    let mut columns = named(read(&mut rest.as_slice())?);
    open.iter().zip(named(first)).for_each(|(at, column)| columns.insert(*at, column));
    RecordBatch::try_from_iter_with_nullable(columns).map_err(io::Error::other)
}

fn write(batch: &RecordBatch, bytes: &mut Vec<u8>) -> io::Result<()> {
    let mut writer = StreamWriter::try_new(bytes, batch.schema_ref()).map_err(io::Error::other)?;
    writer.write(batch).and_then(|()| writer.finish()).map_err(io::Error::other)
}

/// Reads to the end of the stream.
fn read(bytes: &mut &[u8]) -> io::Result<RecordBatch> {
    let batches = StreamReader::try_new(bytes, None).and_then(Iterator::collect::<Result<Vec<_>, _>>);
    batches.map_err(io::Error::other)?.pop().ok_or(io::ErrorKind::UnexpectedEof.into())
}
