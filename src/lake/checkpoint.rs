//! Checkpoints, and the hint that names the newest one.
//!
//! Trino starts at the hint and stops before the first commit that is missing. So with an old hint and a shortened log
//! it would show an old version as the current one.

use delta_kernel::actions::LOG_PROTOCOL_SCHEMA;
use delta_kernel::object_store::PutMode;
use delta_kernel::snapshot::SnapshotRef;
use delta_kernel::{KernelResult, Snapshot, Version};
use serde_json::json;

use super::names::LOG;
use super::table::{MOST_TRIES, Partition, Table};
use crate::model::{Error, Result};

const HINT: &str = "_last_checkpoint";
const INTERVAL: u64 = 10;

impl Table<'_> {
    /// The site that wrote a tenth version does it, or any site once that one has failed to.
    pub(super) fn checkpoint_after(&self, own_version: u64, now: &Partition) {
        let Some(snapshot) = &now.snapshot else { return };
        let behind = own_version.saturating_sub(snapshot.log_segment().checkpoint_version.unwrap_or(0));
        let is_due = own_version.is_multiple_of(INTERVAL) || behind > 2 * INTERVAL;
        if is_due
            && behind > 0
            && let Err(error) = self.checkpoint(snapshot)
        {
            tracing::debug!("the checkpoint of {} was put off: {}", self.url, error.message);
        }
    }

    pub(super) fn checkpoint(&self, snapshot: &SnapshotRef) -> Result<()> {
        self.store.ask(|| snapshot.checkpoint(&self.store.engine, None))?;
        self.renew_hint()
    }

    /// Reads again after each write, since the write may have replaced another site's newer hint.
    pub(super) fn renew_hint(&self) -> Result<()> {
        for _ in 0..MOST_TRIES {
            let Some(hint) = self.despite_other_sites(|| self.store.ask(|| self.due_hint()))? else { return Ok(()) };
            self.store.put(&self.file_in(LOG, HINT), hint.into_bytes(), PutMode::Overwrite)?;
        }
        Err(Error::failed(format!("{} does not keep what is written to it", self.file_in(LOG, HINT)))
            .hint("a lake needs a store that gives a file's newest content"))
    }

    fn due_hint(&self) -> KernelResult<Option<String>> {
        let snapshot = Snapshot::builder_for(self.url.as_str()).build(&self.store.engine)?;
        let Some(version) = unhinted_checkpoint(&snapshot) else { return Ok(None) };
        let mut actions = 0;
        for batch in snapshot.log_segment().read_actions(&self.store.engine, LOG_PROTOCOL_SCHEMA.clone())? {
            actions += batch.map(|batch| if batch.is_log_batch { 0 } else { batch.actions.len() })?;
        }
        Ok(Some(json!({ "version": version, "size": actions }).to_string()))
    }
}

/// A kill leaves one, and so does a slow site's older hint. Another program's checkpoint in parts is left to that program.
pub(super) fn unhinted_checkpoint(newest: &Snapshot) -> Option<Version> {
    let log = newest.log_segment();
    let is_plain = log.listed.checkpoint_parts.iter().all(|part| part.filename.ends_with(".checkpoint.parquet"));
    log.checkpoint_version.filter(|_| is_plain && log.checkpoint_hint().is_none())
}
