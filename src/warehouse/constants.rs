//! The columns of a flow's constants. They are set by `ALTER`, since after an `UPDATE` DuckDB would let no column
//! of the table change in the same transaction.

use super::table::FlowTable;
use super::unrecorded::Extent;
use crate::model::{ColumnType, Constant, Result, quote_name, quote_text};

impl FlowTable<'_> {
    /// From here on, each row that is written gets these.
    pub fn sign_with(&mut self, constants: Vec<Constant>) {
        self.columns.retain(|column| !constants.iter().any(|constant| constant.is_named(&column.name)));
        self.constants = constants;
    }

    /// Gives the column the type `ty`, and the flow's rows `text` or else NULL in it. Their versions keep the
    /// values that they had, and take `text` where they had none.
    pub fn fill_column(&mut self, name: &str, ty: &ColumnType, text: Option<&str>) -> Result<()> {
        let (own, others) = (text.map_or("NULL".to_owned(), quote_text), quote_name(name));
        let value = format!("CASE WHEN _flow = {} THEN {own}::{ty} ELSE TRY_CAST({others} AS {ty}) END", self.flow);
        let past =
            format!("coalesce(TRY_CAST({others} AS {ty}), CASE WHEN _flow = {} THEN {own}::{ty} END)", self.flow);
        self.note_changes(Extent::Any, true);
        self.convert_apart(name, ty, &value, &past)
    }

    /// A value in the flow's rows that the constant would overwrite.
    pub fn value_other_than(&self, Constant { name, text, .. }: &Constant) -> Result<Option<String>> {
        let value = format!("{}::VARCHAR", quote_name(name));
        self.tx.scalar(&format!("SELECT min({value}) FROM {} WHERE {value} <> {}", self.stored(), quote_text(text)))
    }

    pub fn others_have_values_in(&self, name: &str) -> Result<bool> {
        self.tx.any(&format!("{} WHERE _flow <> {} AND {} IS NOT NULL", self.sql(), self.flow, quote_name(name)))
    }

    /// Whether the constant is the same value in a column of type `ty`.
    pub fn can_hold(&self, ty: &ColumnType, constant: &Constant) -> Result<bool> {
        let (text, own) = (quote_text(&constant.text), if ty.is_number() { &constant.ty } else { &ColumnType::Text });
        let back = format!("TRY_CAST(TRY_CAST({text} AS {ty}) AS {own})::VARCHAR");
        self.tx.scalar(&format!("SELECT coalesce({back} = {text}, false)"))
    }
}
