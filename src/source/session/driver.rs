//! What a session knows of its driver, and of how text passes through that.

use serde::{Deserialize, Serialize};

/// How text passes through the driver.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Charset {
    #[default]
    Utf8,
    Utf16,
    /// Only ever of wide text.
    Utf32,
    /// A label that `encoding_rs` knows.
    Legacy(String),
}

/// What a session has found at its other end. The names come with versions, as far as the driver tells them.
#[derive(Clone, Default)]
pub struct Driver {
    pub name: String,
    pub database: String,
    pub charset: Charset,
    pub wide: Option<Charset>,
}

/// What trials have shown of a driver's text.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct TextHabits {
    /// Of SQL, of names, and of columns that are not wide.
    pub charset: Charset,
    /// Of wide columns. Without it they are read as the others are.
    pub wide: Option<Charset>,
    /// A literal that is not ASCII may mean something else to the server.
    pub may_garble_literals: bool,
    /// `None` if there is no telling.
    pub doubles_backslash: Option<bool>,
}
