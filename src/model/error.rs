//! The one error type: what failed, and what to do about it.

use serde::{Deserialize, Serialize};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ErrorKind {
    /// Wrong usage or config.
    Usage,
    Failed,
    /// A fault that may be gone in a moment, such as a dropped connection.
    #[serde(rename = "passing")]
    Transient,
    /// A guard stopped the run.
    Held,
    Cancelled,
}

/// Prints as the message, then each hint on an indented line of its own.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[error("{message}{}", .hints.iter().map(|hint| format!("\n  {hint}")).collect::<String>())]
pub struct Error {
    pub kind: ErrorKind,
    pub message: String,
    #[serde(default)]
    pub hints: Vec<String>,
    /// The key of a definition that is wrong, such as `schedules.nightly.steps[2].month`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub field: Option<String>,
    /// The line of a client's SQL that is wrong.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub line: Option<usize>,
    /// No connection to the source could be made, so its other flows would fare no better.
    #[serde(skip)]
    pub unreachable: bool,
}

impl Error {
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), hints: Vec::new(), field: None, line: None, unreachable: false }
    }

    pub fn usage(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Usage, message)
    }

    pub fn failed(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Failed, message)
    }

    pub fn transient(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Transient, message)
    }

    pub fn held(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Held, message)
    }

    pub fn cancelled() -> Self {
        Self::new(ErrorKind::Cancelled, "stopped on request; nothing was changed")
    }

    #[must_use]
    pub fn hint(mut self, hint: impl Into<String>) -> Self {
        self.hints.push(hint.into());
        self
    }

    /// Names the key of a definition that is wrong.
    #[must_use]
    pub fn in_field(self, field: &str) -> Self {
        Self { field: Some(field.to_owned()), ..self }
    }

    /// For an error whose message may quote a value that is masked.
    #[must_use]
    pub fn unquoted(self) -> Self {
        Self { message: super::words::unquoted(&self.message), ..self }
    }

    /// Puts what was being done in front of the message.
    #[must_use]
    pub fn context(mut self, doing: impl std::fmt::Display) -> Self {
        self.message = format!("{doing}: {}", self.message);
        self
    }
}
