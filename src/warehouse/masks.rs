//! Masking what is stored, and making way for clear values again.

use super::bookkeeping::rejects;
use super::history::History;
use super::masker::Masker;
use super::table::FlowTable;
use crate::config::Mask;
use crate::model::{ColumnType, Result, quote_name};

/// A mask that a stored column is yet to get.
pub struct NewMask {
    pub column: String,
    pub mask: Mask,
    /// The column may hold values of an earlier mask, which must not be masked twice.
    pub had_one: bool,
}

fn is_hashed(text: &str) -> String {
    format!("regexp_full_match({text}, '[0-9a-f]{{64}}')")
}

fn is_starred(text: &str) -> String {
    format!("(starts_with({text}, '{}') AND length({text}) IN (4, 8))", Mask::HIDDEN)
}

impl NewMask {
    fn of(&self, masker: &Masker, text: &str) -> String {
        let masked = masker.mask(self.mask, text);
        if !self.had_one {
            return masked;
        }
        let starred = if self.mask == Mask::Last4 { text.to_owned() } else { format!("'{}'", Mask::HIDDEN) };
        format!("CASE WHEN {} THEN {text} WHEN {} THEN {starred} ELSE {masked} END", is_hashed(text), is_starred(text))
    }
}

impl FlowTable<'_> {
    /// Masks the rows and the versions of every flow.
    pub fn mask_rows(self, masks: &[NewMask], masker: &Masker) -> Result<()> {
        let cell = |new: &NewMask| {
            let name = quote_name(&new.column);
            format!("{} AS {name}", new.of(masker, &format!("{name}::VARCHAR")))
        };
        let cells = masks.iter().map(cell).collect::<Vec<_>>().join(", ");
        for table in std::iter::once(self.sql()).chain(self.history.as_ref().map(History::versions)) {
            self.tx.write(&format!("CREATE OR REPLACE TABLE {table} AS SELECT * REPLACE ({cells}) FROM {table}"))?;
        }
        self.tx.unrecorded(&self.view).is_reshaped = true;
        FlowTable::open(self.tx, &self.view, "", self.run)?.refresh_view()
    }

    pub fn mask_rejects(&self, masks: &[NewMask], masker: &Masker) -> Result<()> {
        masks.iter().try_for_each(|new| rejects::rewrite_column(self, &new.column, |text| new.of(masker, text)))
    }

    /// Gives a column that has lost its mask the type `ty`, in which a masked value becomes NULL.
    pub fn retype_unmasked(&mut self, name: &str, ty: &ColumnType) -> Result<()> {
        let text = quote_name(name);
        self.convert(name, ty, &format!("if({} OR {}, NULL, {text})::{ty}", is_hashed(&text), is_starred(&text)))
    }
}
