//! Names as every reader and file system takes them.

use crate::model::TableName;

pub const SITE_COLUMN: &str = "_site";
pub(super) const LOG: &str = "_delta_log";

/// Delta allows these in a name only with column mapping, which not every reader has.
const BARRED_IN_COLUMNS: [char; 10] = [' ', ',', ';', '{', '}', '(', ')', '\n', '\t', '='];

pub fn column_name(name: &str) -> String {
    name.replace(BARRED_IN_COLUMNS, "_")
}

/// The two folders of a view's table.
pub fn location_of(view: &TableName) -> TableName {
    let safe = |name: &str| name.replace(|c: char| !c.is_alphanumeric() && c != '-', "_");
    TableName::new(safe(&view.schema), safe(&view.name))
}
