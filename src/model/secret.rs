//! Text that must never be printed.

use std::fmt;

use serde::{Deserialize, Serialize};

const MASK: &str = "***";

/// Serializes as its plain text, which only the pipe to a worker or a request to `serve` may carry.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Secret(String);

impl Secret {
    pub fn new(text: impl Into<String>) -> Self {
        Self(text.into())
    }

    /// What stands for one in a listing.
    pub fn hidden() -> Self {
        Self::new(MASK)
    }

    pub fn expose(&self) -> &str {
        &self.0
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(MASK)
    }
}

/// Masks known secrets in text that others wrote: drivers and servers echo what they were sent.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Redactor(Vec<Secret>);

impl Redactor {
    pub fn add(&mut self, secret: &str) {
        if !secret.is_empty() {
            self.0.push(Secret::new(secret));
            // Longest first, so that a secret that contains another is masked whole.
            self.0.sort_by_key(|secret| std::cmp::Reverse(secret.0.len()));
        }
    }

    pub fn redact(&self, text: &str) -> String {
        self.0.iter().fold(text.to_owned(), |text, secret| text.replace(&secret.0, MASK))
    }
}
