//! What is known of one column's values in a file.

/// The least and the greatest value are as DuckDB spells them.
#[derive(Clone, Debug, Default)]
pub struct Bounds {
    pub nulls: Option<u64>,
    pub least: Option<String>,
    pub greatest: Option<String>,
}
