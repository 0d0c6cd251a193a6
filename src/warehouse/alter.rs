//! Changing a table's columns, and those of its history with them.

use super::sql::as_arriving_text;
use super::table::FlowTable;
use crate::model::{Column, ColumnType, Result, TypeSpec, quote_name};
use crate::os::failpoint;

impl FlowTable<'_> {
    fn alter(&mut self, change: &str) -> Result<()> {
        self.alter_apart(change, change)
    }

    fn alter_apart(&mut self, change: &str, of_history: &str) -> Result<()> {
        self.view_is_stale = true;
        self.tx.alter(&self.view.all(), change)?;
        self.history.iter().try_for_each(|history| history.alter(of_history))?;
        failpoint::reach("after-alter");
        Ok(())
    }

    pub fn add_column(&mut self, column: Column) -> Result<()> {
        self.history.iter().try_for_each(|history| history.require_free(&column.name))?;
        self.alter(&format!("ADD COLUMN {} {}", quote_name(&column.name), column.ty))?;
        self.columns.push(column);
        Ok(())
    }

    pub fn drop_column(&mut self, name: &str) -> Result<()> {
        self.alter(&format!("DROP COLUMN {}", quote_name(name)))?;
        self.columns.retain(|column| column.name != name);
        Ok(())
    }

    /// Changes a column's type. A value that the new type cannot hold becomes NULL, so ask
    /// [`super::Rows::value_lost_as`] first.
    pub fn retype(&mut self, name: &str, ty: &ColumnType) -> Result<()> {
        self.convert(name, ty, &format!("TRY_CAST({} AS {ty})", quote_name(name)))
    }

    /// Makes text of a column of numbers or timestamps, spelled as new values of this shape are.
    pub fn retype_as_text(&mut self, name: &str, shape: &TypeSpec) -> Result<()> {
        self.convert(name, &ColumnType::Text, &as_arriving_text(name, shape))
    }

    /// Gives the column `value` in every row and every version. That may read the columns and `_flow`.
    pub(super) fn convert(&mut self, name: &str, ty: &ColumnType, value: &str) -> Result<()> {
        self.convert_apart(name, ty, value, value)
    }

    pub(super) fn convert_apart(&mut self, name: &str, ty: &ColumnType, value: &str, in_history: &str) -> Result<()> {
        let change = |value: &str| format!("ALTER {} TYPE {ty} USING {value}", quote_name(name));
        self.alter_apart(&change(value), &change(in_history))?;
        for column in self.columns.iter_mut().filter(|column| column.name.eq_ignore_ascii_case(name)) {
            column.ty = ty.clone();
        }
        Ok(())
    }
}
