//! What must not reach staging: the clear values of masked columns, and the values of erased rows. They are replaced in
//! the statement that reads the batches, since even a temporary table may be written to disk.

use crate::config::Mask;
use crate::model::digest::PLACE_AND_HASH;
use crate::model::{Column, ColumnType, quote_name};
use crate::warehouse::{Erased, Masker};

#[derive(Clone, PartialEq, Eq)]
pub enum Treatment {
    Value,
    Masked(Mask),
    /// It has values of the key's column of this name.
    Key(String),
    /// It steers the read, so an erased row keeps it for as long as it is staged.
    Steering,
}

pub struct Screen {
    masker: Masker,
    erased: Option<Erased>,
    /// Each with the type that it arrives in.
    columns: Vec<(Column, Treatment)>,
    /// The columns whose trailing spaces are no part of their values.
    pub padded: Vec<String>,
}

impl Screen {
    pub fn new(masker: Masker, erased: Option<Erased>) -> Self {
        Self { masker, erased, columns: Vec::new(), padded: Vec::new() }
    }

    pub fn add(&mut self, column: Column, treatment: Treatment) {
        self.columns.push((column, treatment));
    }

    pub fn masks(&self, name: &str) -> bool {
        self.columns.iter().any(|(column, treatment)| column.name == name && matches!(treatment, Treatment::Masked(_)))
    }

    pub fn masks_any(&self) -> bool {
        self.columns.iter().any(|(_, treatment)| matches!(treatment, Treatment::Masked(_)))
    }

    /// An arriving column as it is staged.
    pub(super) fn staged(&self, column: &Column) -> Column {
        let ty = if self.masks(&column.name) { &ColumnType::Text } else { &column.ty };
        Column { name: column.name.clone(), ty: ty.clone() }
    }

    /// The rows of the relation `arriving`, less any padding that would change a mask or a key.
    fn trimmed(&self, arriving: &str) -> String {
        let counts = |(column, treatment): &&(Column, Treatment)| {
            matches!(treatment, Treatment::Masked(_) | Treatment::Key(_)) && self.padded.contains(&column.name)
        };
        let trim = |(column, _): &(Column, Treatment)| format!("rtrim({0}, ' ') AS {0}", quote_name(&column.name));
        replaced(arriving, "", self.columns.iter().filter(counts).map(trim).collect())
    }

    /// The rows of `arriving` with `__mp_erased`, if they have the key and any is erased.
    pub(super) fn flagged(&self, arriving: &str) -> Option<String> {
        let holders = |key: &str| {
            let holds =
                |treatment: &Treatment| matches!(treatment, Treatment::Key(name) if name.eq_ignore_ascii_case(key));
            self.columns.iter().filter(|(_, treatment)| holds(treatment)).map(|(column, _)| column.clone()).collect()
        };
        let test = self.erased.as_ref()?.test(holders)?;
        Some(format!("(SELECT *, {test} AS __mp_erased FROM {})", self.trimmed(arriving)))
    }

    /// The rows of `arriving` as they may be staged, in their order.
    pub(super) fn pass(&self, arriving: &str) -> String {
        let (flagged, [place, hash]) = (self.flagged(arriving), PLACE_AND_HASH);
        let cell = |(column, treatment): &(Column, Treatment)| {
            let name = quote_name(&column.name);
            let value = if flagged.is_some() { format!("if(__mp_erased, NULL, {name})") } else { name.clone() };
            let value = match treatment {
                Treatment::Masked(mask) => self.masker.mask(*mask, &format!("{value}::VARCHAR")),
                Treatment::Value if flagged.is_some() => value,
                Treatment::Steering if column.name == hash && self.masks_any() => self.masker.encrypt(place, hash),
                _ => return None,
            };
            Some(format!("{value} AS {name}"))
        };
        let cells = self.columns.iter().filter_map(cell).collect();
        match &flagged {
            Some(flagged) => replaced(flagged, "EXCLUDE (__mp_erased)", cells),
            None => replaced(&self.trimmed(arriving), "", cells),
        }
    }
}

fn replaced(rows: &str, exclusion: &str, cells: Vec<String>) -> String {
    let replacement = if cells.is_empty() { String::new() } else { format!("REPLACE ({})", cells.join(", ")) };
    format!("(SELECT * {exclusion} {replacement} FROM {rows})")
}
