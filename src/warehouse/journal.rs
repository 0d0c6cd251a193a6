//! A table of `_mirrorpond` whose rows are kept outside the warehouse.

use serde_json::{Map, Value};

use crate::model::Result;

/// Takes some rows, as a JSON array of objects.
pub type Page<'a> = &'a mut dyn FnMut(Value) -> Result<()>;
type Fill = dyn Fn(Page<'_>) -> Result<()> + Send + Sync;

pub struct Journal {
    pub name: &'static str,
    /// Each column's type, as `from_json` takes them.
    pub columns: Map<String, Value>,
    pub fill: Box<Fill>,
}
