//! The files that a flow reads, and how they are written.

use encoding_rs::Encoding;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq)]
pub struct FileSet {
    /// A glob within the source's folder.
    pub pattern: String,
    pub sheet: Option<String>,
    /// Of text files that have no BOM.
    pub encoding: &'static Encoding,
    pub decimal: Option<DecimalMark>,
    /// From 1.
    pub header_row: Option<u64>,
    /// The columns that the flow's `types` and `mask` name, in lower case.
    pub(super) typed: Vec<String>,
    pub(super) masked: Vec<String>,
}

impl FileSet {
    /// The column that names each row's file.
    pub const NAME_COLUMN: &str = "_file";

    /// Every file of `pattern`, with no key to say how it is written.
    pub fn new(pattern: String) -> Self {
        let (typed, masked) = (Vec::new(), Vec::new());
        Self { pattern, sheet: None, encoding: encoding_rs::UTF_8, decimal: None, header_row: None, typed, masked }
    }

    pub fn is_typed(&self, column: &str) -> bool {
        self.typed.contains(&column.to_lowercase())
    }

    /// Whether no message may show its values.
    pub fn is_masked(&self, column: &str) -> bool {
        self.masked.contains(&column.to_lowercase())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum DecimalMark {
    #[serde(rename = ".")]
    Point,
    #[serde(rename = ",")]
    Comma,
}

impl DecimalMark {
    pub const ALL: [Self; 2] = [Self::Point, Self::Comma];

    pub fn character(self) -> char {
        if self == Self::Point { '.' } else { ',' }
    }
}
