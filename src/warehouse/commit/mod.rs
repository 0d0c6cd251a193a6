//! The end of a transaction: its tables' histories are written, and then it commits.

mod versions;

use super::transaction::Transaction;
use crate::model::Result;

impl Transaction {
    /// A `checkpoint` frees the space of replaced rows, which DuckDB doesn't do by itself after a bulk
    /// write. It fails harmlessly while another run writes, and that run's checkpoint then serves.
    pub fn commit(self, checkpoint: bool) -> Result<()> {
        if !self.is_dry {
            versions::record(&self)?;
        }
        self.end(checkpoint)
    }
}
