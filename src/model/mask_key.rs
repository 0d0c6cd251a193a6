//! The config's `mask_key`, and all that is worked out under it. Every result is stored, so none may change.

use std::fmt;

use hmac::{Hmac, KeyInit, Mac};
use sha2::Sha256;

use super::digest::HASH_BITS;

const HASH: i64 = (1 << HASH_BITS) - 1;
/// Marks an encrypted hash. Its nonce lies between this bit and those of the hash.
const ENCRYPTED: i64 = 1 << 62;

#[derive(Clone)]
pub struct MaskKey(Hmac<Sha256>);

impl fmt::Debug for MaskKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("MaskKey")
    }
}

impl MaskKey {
    pub fn new(secret: &str) -> Self {
        Self(Hmac::new_from_slice(secret.as_bytes()).expect("HMAC takes a key of any length"))
    }

    /// The mask `hash` of a text.
    pub fn hash(&self, text: &[u8]) -> String {
        hex::encode(self.0.clone().chain_update(text).finalize().into_bytes())
    }

    /// No text starts with 0xFF, so no masked value gives one of these away.
    fn derive<const N: usize>(&self, purpose: u8, parts: &[&[u8]]) -> [u8; N] {
        let start = self.0.clone().chain_update([0xFF, purpose]);
        let code = parts.iter().fold(start, |mac, part| mac.chain_update(part)).finalize().into_bytes();
        std::array::from_fn(|at| code[at])
    }

    fn number(&self, purpose: u8, place: i64, value: i64) -> i64 {
        i64::from_le_bytes(self.derive(purpose, &[&place.to_le_bytes(), &value.to_le_bytes()]))
    }

    /// Tells this key from another.
    pub fn check(&self) -> String {
        hex::encode(self.derive::<8>(b'c', &[]))
    }

    /// Stands in for an unkeyed digest of 16 hex digits, and has that form too.
    pub fn key_digest(&self, digest: &str) -> String {
        hex::encode(self.derive::<8>(b'd', &[digest.as_bytes()]))
    }

    /// Encrypts or decrypts in counter mode. A `nonce` serves for one text only.
    pub fn apply_keystream(&self, nonce: &[u8], bytes: &mut [u8]) {
        for (counter, block) in (0_u64..).zip(bytes.chunks_mut(32)) {
            let pad: [u8; 32] = self.derive(b's', &[nonce, &counter.to_le_bytes()]);
            block.iter_mut().zip(pad).for_each(|(byte, pad)| *byte ^= pad);
        }
    }

    /// Encrypts the hash of the row in `place`. Summaries need the hash itself, so it cannot be hashed again. The nonce
    /// follows from the hash, as in SIV, so two versions of a row get different pads.
    pub fn encrypt_row_hash(&self, place: i64, hash: i64) -> i64 {
        // That of a rejected row is 0.
        if !(1..=HASH).contains(&hash) {
            return hash;
        }
        let nonce = (self.number(b'n', place, hash) & (ENCRYPTED - 1) & !HASH) | ENCRYPTED;
        nonce | (hash ^ (self.number(b'p', place, nonce) & HASH))
    }

    pub fn decrypt_row_hash(&self, place: i64, stored: i64) -> i64 {
        if stored < ENCRYPTED { stored } else { (stored ^ self.number(b'p', place, stored & !HASH)) & HASH }
    }
}
