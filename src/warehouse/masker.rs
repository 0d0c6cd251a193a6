//! Masks as SQL. The key never enters DuckDB: a statement names it by a random ticket that lasts as long as the step
//! that needs it, so that no client can have a guess hashed.
//!
//! Never use these in `ALTER … USING`. DuckDB logs that expression, and could not replay it after a kill.

use std::collections::BTreeMap;
use std::error::Error;
use std::sync::{Mutex, MutexGuard, PoisonError};

use duckdb::core::{DataChunkHandle, Inserter, LogicalTypeId};
use duckdb::types::DuckString;
use duckdb::vscalar::{ScalarFunctionSignature, VScalar};
use duckdb::vtab::arrow::WritableVector;
use duckdb::{Connection, ffi};

use crate::config::Mask;
use crate::model::{self, MaskKey};

const HASH: &str = "__mp_mask_hash";
const ENCRYPT: &str = "__mp_encrypt_row_hash";
const DECRYPT: &str = "__mp_decrypt_row_hash";

fn lent() -> MutexGuard<'static, BTreeMap<u64, MaskKey>> {
    static LENT: Mutex<BTreeMap<u64, MaskKey>> = Mutex::new(BTreeMap::new());
    LENT.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Its SQL runs until it is dropped.
pub struct Masker(u64);

impl Masker {
    /// Without a key it can only make `last4`.
    pub fn new(key: Option<&MaskKey>) -> model::Result<Self> {
        let ticket = getrandom::u64().map_err(|error| model::Error::failed(format!("no random numbers: {error}")))?;
        lent().extend(key.map(|key| (ticket, key.clone())));
        Ok(Self(ticket))
    }

    pub(super) fn mask(&self, mask: Mask, text: &str) -> String {
        let hidden = Mask::HIDDEN;
        match mask {
            Mask::Hash => format!("{HASH}({}::UBIGINT, {text})", self.0),
            Mask::Last4 => format!("'{hidden}' || if(length({text}) <= 4, '', right({text}, 4))"),
        }
    }

    pub(super) fn encrypt(&self, place: &str, hash: &str) -> String {
        format!("{ENCRYPT}({}::UBIGINT, {place}, {hash})", self.0)
    }

    pub(super) fn decrypt(&self, place: &str, hash: &str) -> String {
        format!("{DECRYPT}({}::UBIGINT, {place}, {hash})", self.0)
    }
}

impl Drop for Masker {
    fn drop(&mut self) {
        lent().remove(&self.0);
    }
}

pub fn register(root: &Connection) -> duckdb::Result<()> {
    root.register_scalar_function::<HashText>(HASH)?;
    root.register_scalar_function_with_state::<CipherRowHash>(ENCRYPT, &(MaskKey::encrypt_row_hash as Cipher))?;
    root.register_scalar_function_with_state::<CipherRowHash>(DECRYPT, &(MaskKey::decrypt_row_hash as Cipher))
}

/// The key that the first argument names.
fn key_of(input: &DataChunkHandle) -> Result<MaskKey, Box<dyn Error>> {
    let tickets = input.flat_vector(0);
    // SAFETY: each signature starts with a UBIGINT.
    let ticket = unsafe { tickets.as_slice_with_len::<u64>(input.len()) }.first().filter(|_| !tickets.row_is_null(0));
    Ok(ticket.and_then(|ticket| lent().get(ticket).cloned()).ok_or("only a run may use mask_key")?)
}

struct HashText;

impl VScalar for HashText {
    type State = ();

    fn invoke((): &(), input: &mut DataChunkHandle, output: &mut dyn WritableVector) -> Result<(), Box<dyn Error>> {
        let (key, texts, mut output) = (key_of(input)?, input.flat_vector(1), output.flat_vector());
        // SAFETY: the signature makes it a VARCHAR.
        let values = unsafe { texts.as_slice_with_len::<ffi::duckdb_string_t>(input.len()) };
        for (row, text) in values.iter().enumerate() {
            match texts.row_is_null(row as u64) {
                true => output.set_null(row),
                false => output.insert(row, key.hash(DuckString::new(&mut { *text }).as_bytes()).as_str()),
            }
        }
        Ok(())
    }

    fn signatures() -> Vec<ScalarFunctionSignature> {
        let parameters = vec![LogicalTypeId::UBigint.into(), LogicalTypeId::Varchar.into()];
        vec![ScalarFunctionSignature::exact(parameters, LogicalTypeId::Varchar.into())]
    }
}

type Cipher = fn(&MaskKey, i64, i64) -> i64;

struct CipherRowHash;

impl VScalar for CipherRowHash {
    type State = Cipher;

    fn invoke(
        cipher: &Cipher,
        input: &mut DataChunkHandle,
        output: &mut dyn WritableVector,
    ) -> Result<(), Box<dyn Error>> {
        let (key, rows, mut output) = (key_of(input)?, input.len(), output.flat_vector());
        let (places, hashes) = (input.flat_vector(1), input.flat_vector(2));
        for row in 0..rows {
            if places.row_is_null(row as u64) || hashes.row_is_null(row as u64) {
                output.set_null(row);
                continue;
            }
            // SAFETY: the signature makes all three BIGINTs.
            unsafe {
                let [place, hash] = [&places, &hashes].map(|vector| vector.as_slice_with_len::<i64>(rows)[row]);
                output.as_mut_slice_with_len::<i64>(rows)[row] = cipher(&key, place, hash);
            }
        }
        Ok(())
    }

    fn signatures() -> Vec<ScalarFunctionSignature> {
        let parameters = [LogicalTypeId::UBigint, LogicalTypeId::Bigint, LogicalTypeId::Bigint].map(Into::into);
        vec![ScalarFunctionSignature::exact(parameters.into(), LogicalTypeId::Bigint.into())]
    }
}
