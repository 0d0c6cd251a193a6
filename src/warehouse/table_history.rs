//! A flow's table and its history. The versions themselves are written at the commit.

use super::table::FlowTable;
use super::unrecorded::{Extent, Switch, Writes};
use crate::model::{Column, ColumnType, Result};

impl FlowTable<'_> {
    /// Whether the table has a history, on or off.
    pub fn has_history(&self) -> bool {
        self.history.is_some()
    }

    pub fn is_recording(&self) -> bool {
        self.history.as_ref().is_some_and(|history| history.is_on)
    }

    /// Turns the history of the whole table on or off with this run, unless it is so already.
    pub fn keep_history(&self, is_wanted: bool) {
        if is_wanted && !(self.is_recording() && self.exists()) {
            self.tx.unrecorded(&self.view).switch = Some(Switch::On(self.run));
        } else if !is_wanted && self.is_recording() {
            self.tx.unrecorded(&self.view).switch = Some(Switch::Off);
        }
    }

    /// Whether a version has a value that would not survive a change of its column to `ty`.
    pub fn history_loses(&self, column: &Column, ty: &ColumnType) -> Result<bool> {
        self.history.as_ref().map_or(Ok(false), |history| Ok(history.value_lost_as(column, ty)?.is_some()))
    }

    /// Notes that the run has changed rows. `writes_live` says that it wrote some which the view shows.
    pub(super) fn note_changes(&self, extent: Extent, writes_live: bool) {
        if !self.is_recording() {
            return;
        }
        let writes = &mut self.tx.unrecorded(&self.view).writes;
        let earlier = writes.iter().position(|writes| writes.flow == self.flow).map(|at| writes.remove(at).extent);
        let extent = match earlier {
            Some(Extent::Signed) if writes_live => extent.max(Extent::Rewritten),
            Some(earlier) => extent.max(earlier),
            None => extent,
        };
        writes.push(Writes { flow: self.flow.clone(), run: self.run, key: self.key.clone(), extent });
    }
}
