//! Which of two ways to read a column its values allow: two decimal marks, or two orders of day and month.

use crate::model::words::excerpt;

/// A cell that a message points at.
#[derive(Clone)]
pub struct Sighting {
    pub row: u64,
    pub text: String,
}

impl Sighting {
    /// Fills `slot` unless an earlier one is there.
    #[inline]
    pub fn keep_first(slot: &mut Option<Self>, row: u64, text: &str) {
        slot.get_or_insert_with(|| Self { row, text: excerpt(text, 60) });
    }
}

#[derive(Clone)]
pub enum Doubt {
    /// No value tells how this one is meant.
    Either(Sighting),
    /// Each of these can only be read in the way that the other cannot.
    Both(Sighting, Sighting),
    ShortYear(Sighting),
}

#[derive(Default)]
pub struct Evidence {
    /// For each way, the first value that only it can read.
    pub only: [Option<Sighting>; 2],
    /// The first value that has a different meaning in each.
    pub either: Option<Sighting>,
}

impl Evidence {
    /// The way that a file's columns show, unless they differ. If none shows any, it is `usual`.
    pub fn shared<'a>(columns: impl Iterator<Item = &'a Self>, usual: Option<usize>) -> Option<usize> {
        let mut shown = [false; 2];
        columns.for_each(|column| (0..2).for_each(|way| shown[way] |= column.only[way].is_some()));
        match shown {
            [false, false] => usual,
            [true, true] => None,
            [_, second] => Some(second.into()),
        }
    }

    /// The way to read the column. `otherwise` counts if its own values leave that open.
    pub fn way(&self, otherwise: Option<usize>) -> Result<usize, Doubt> {
        match (&self.only, &self.either) {
            ([Some(first), Some(second)], _) => Err(Doubt::Both(first.clone(), second.clone())),
            ([Some(_), None], _) | ([None, None], None) => Ok(0),
            ([None, Some(_)], _) => Ok(1),
            (_, Some(either)) => otherwise.ok_or_else(|| Doubt::Either(either.clone())),
        }
    }
}
