//! What a transaction has done to a table, and has yet to record in its history.

use crate::model::RunId;

#[derive(Default)]
pub struct Unrecorded {
    pub switch: Option<Switch>,
    /// The table's columns or its name have changed.
    pub is_reshaped: bool,
    pub writes: Vec<Writes>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Switch {
    /// The history starts from the rows as this run leaves them.
    On(RunId),
    Off,
}

/// What one run did to its flow's rows.
pub struct Writes {
    /// The flow's name, as SQL.
    pub flow: String,
    pub run: RunId,
    pub key: Vec<String>,
    pub extent: Extent,
}

/// Which rows may differ from their current versions. A row is signed if it bears the run's number.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Extent {
    Nothing,
    /// The signed rows, and all of them do.
    Signed,
    /// The signed rows, but a second write may have put one back as it was.
    Rewritten,
    Any,
}
