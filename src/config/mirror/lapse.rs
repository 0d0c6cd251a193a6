//! A setting stays with a table that loses its column. If it just ceased to fit, deleted or filtered rows would load.

use indexmap::IndexMap;

use super::Mirror;
use super::keys::{Setting, has};
use crate::config::SeenTable;
use crate::model::Error;

impl Mirror {
    /// For each key, the setting that would win if the table had lost no column.
    fn in_force(&self, table: &SeenTable) -> impl Iterator<Item = &Setting> {
        let had = |name: &String| has(&table.columns, name) || has(&table.lost_columns, name);
        let whole = self.settings.iter().filter(|setting| !setting.is_by_column());
        let fitting = whole.filter(|setting| setting.is_for(table) && setting.columns.iter().all(had));
        fitting.map(|setting| (&setting.key, setting)).collect::<IndexMap<_, _>>().into_values()
    }

    /// The columns that the table's settings name, and that are not among those that it has `now`.
    pub fn lost_columns(&self, table: &SeenTable, now: &[String]) -> Vec<String> {
        self.in_force(table).flat_map(|setting| &setting.columns).filter(|name| !has(now, name)).cloned().collect()
    }

    pub(super) fn lapse(&self, table: &SeenTable) -> Option<Error> {
        let (key, column) = self.in_force(table).find_map(|setting| {
            Some((&setting.key, setting.columns.iter().find(|name| !has(&table.columns, name))?))
        })?;
        let cause = format!("{} of {} has lost the column {column}, which its `{key}` names", table.name, table.source);
        // With `null` these two would go back to the mirror's own choice, which may be the same column.
        let none = if ["key", "cursor"].contains(&key.as_str()) { "[]" } else { "null" };
        Some(Error::failed(cause).hint(format!(
            "in mirrors.{}.override, give {} another `{key}`, or `{key}: {none}` to do without",
            self.name,
            self.glob_for(table, &table.bare_name)
        )))
    }
}
