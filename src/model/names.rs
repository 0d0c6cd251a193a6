//! Names of tables and columns, and their spelling in standard SQL.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::{Error, Result};

/// A view in the warehouse. As in DuckDB, ASCII case does not tell two names apart.
#[derive(Clone, Debug, Default, Eq, Serialize, Deserialize)]
pub struct TableName {
    pub schema: String,
    pub name: String,
}

impl TableName {
    pub const DEFAULT_SCHEMA: &str = "main";
    pub const BOOKKEEPING_SCHEMA: &str = "_mirrorpond";
    pub const ALL_SUFFIX: &str = "__all";
    pub const HISTORY_SUFFIX: &str = "__history";
    pub const AS_OF_SUFFIX: &str = "__as_of";

    pub fn new(schema: impl Into<String>, name: impl Into<String>) -> Self {
        Self { schema: schema.into(), name: name.into() }
    }

    /// The table behind this view, which holds soft-deleted rows too.
    pub fn all(&self) -> Self {
        self.with_suffix(Self::ALL_SUFFIX)
    }

    /// The view of every version of its rows.
    pub fn history(&self) -> Self {
        self.with_suffix(Self::HISTORY_SUFFIX)
    }

    /// The table macro that gives its rows at a moment.
    pub fn as_of(&self) -> Self {
        self.with_suffix(Self::AS_OF_SUFFIX)
    }

    fn with_suffix(&self, suffix: &str) -> Self {
        Self::new(&self.schema, format!("{}{suffix}", self.name))
    }

    pub fn without_suffix(&self, suffix: &str) -> Option<Self> {
        let (name, end) = self.name.split_at_checked(self.name.len().checked_sub(suffix.len())?)?;
        end.eq_ignore_ascii_case(suffix).then(|| Self::new(&self.schema, name))
    }

    pub fn sql(&self) -> String {
        format!("{}.{}", quote_name(&self.schema), quote_name(&self.name))
    }
}

impl PartialEq for TableName {
    fn eq(&self, other: &Self) -> bool {
        self.name.eq_ignore_ascii_case(&other.name) && self.schema.eq_ignore_ascii_case(&other.schema)
    }
}

impl std::hash::Hash for TableName {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        (self.schema.to_ascii_lowercase(), self.name.to_ascii_lowercase()).hash(state);
    }
}

impl fmt::Display for TableName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.schema != Self::DEFAULT_SCHEMA {
            write!(f, "{}.", self.schema)?;
        }
        f.write_str(&self.name)
    }
}

pub fn quote_name(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
}

pub fn quote_text(text: &str) -> String {
    format!("'{}'", text.replace('\'', "''"))
}

/// The position of `wanted` among `names`: its exact spelling, or else the only one that differs
/// in case alone. `noun` says what the names are, for the error.
pub fn find_name<S: AsRef<str>>(noun: &str, wanted: &str, names: &[S]) -> Result<usize> {
    let names: Vec<&str> = names.iter().map(AsRef::as_ref).collect();
    if let Some(exact) = names.iter().position(|name| *name == wanted) {
        return Ok(exact);
    }
    let folded = wanted.to_lowercase();
    let alike: Vec<usize> = (0..names.len()).filter(|&i| names[i].to_lowercase() == folded).collect();
    match alike[..] {
        [only] => Ok(only),
        [] => {
            let error = Error::failed(format!("there is no {noun} named {wanted}"));
            Err(match super::words::closest(wanted, &names) {
                Some(close) => error.hint(format!("did you mean {close}?")),
                None if names.is_empty() => error,
                None => error.hint(format!("there are: {}", super::words::sample(&names, 30))),
            })
        }
        _ => {
            let spellings: Vec<&str> = alike.iter().map(|&i| names[i]).collect();
            Err(Error::failed(format!("the {noun} name {wanted} is ambiguous"))
                .hint(format!("spell it exactly: {}", spellings.join(" or "))))
        }
    }
}
