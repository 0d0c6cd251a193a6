//! Small questions to a session, and its answers.

use serde::{Deserialize, Serialize};

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Answer {
    pub labels: Vec<String>,
    pub rows: Vec<Row>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Row(pub Vec<Option<String>>);

impl Row {
    /// Empty for NULL.
    pub fn text(&self, column: usize) -> &str {
        self.0.get(column).and_then(Option::as_deref).unwrap_or_default()
    }

    pub fn number<T: std::str::FromStr>(&self, column: usize) -> Option<T> {
        self.text(column).parse().ok()
    }
}

/// A column as a driver tells it. Any of it may be wrong.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct DriverColumn {
    pub name: String,
    /// In lower case.
    pub type_name: String,
    /// The own name of a user-defined type, in lower case, where `type_name` is only `udt` and the driver tells more.
    pub extended_name: String,
    /// ODBC's code for the type.
    pub code: i16,
    pub size: u64,
    pub scale: i16,
    pub unsigned: bool,
}

impl DriverColumn {
    /// ODBC's three kinds of wide text, and Db2's four of `GRAPHIC`.
    pub fn is_wide(&self) -> bool {
        matches!(self.code, -10..=-8 | -97..=-95 | -350)
    }

    /// By ODBC's codes and Db2's, or by its name where the code is another maker's own.
    pub fn is_long(&self) -> bool {
        matches!(self.code, -1 | -4 | -10 | -99..=-97 | -350 | -370)
            || self.code < -11 && matches!(self.type_name.as_str(), "blob" | "clob")
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub enum CatalogQuestion {
    Tables,
    PrimaryKey { schema: Option<String>, table: String },
    Indexes { schema: Option<String>, table: String },
}
