//! What a load found in a folder, for later runs to compare with.

use serde::{Deserialize, Serialize};

/// It is stored with the flow's state.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Inventory {
    /// The files that the table may have rows of.
    pub files: Vec<String>,
    /// Each with its type's SQL name, if its values gave it one.
    pub columns: Vec<(String, Option<String>)>,
}

impl Inventory {
    /// Its name among the flow's observations.
    pub const OBSERVATION: &str = "files";
}
