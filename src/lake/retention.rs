//! Removing a site's files that no version of the last `retain` needs, and the part of the log that describes them.

use std::collections::HashMap;
use std::time::SystemTime;

use arrow::array::AsArray;
use arrow::datatypes::Int64Type;
use delta_kernel::actions::LOG_REMOVE_SCHEMA;
use delta_kernel::engine::arrow_data::EngineDataArrowExt;
use delta_kernel::object_store::ObjectMeta;
use delta_kernel::{KernelResult, Snapshot, Version};
use jiff::Timestamp;

use super::checkpoint::unhinted_checkpoint;
use super::names::LOG;
use super::store::path;
use super::table::{Partition, Table, file_name};
use crate::model::Result;
use crate::os::failpoint;

impl Table<'_> {
    /// Says whether the site still has files in the table's folder.
    pub fn remove_expired(&self, now: &Partition) -> Result<bool> {
        let mut known = Some(now);
        self.despite_other_sites(|| match known.take() {
            Some(now) => self.try_removal(now),
            None => self.try_removal(&self.listed(None)?.0),
        })
    }

    fn try_removal(&self, now: &Partition) -> Result<bool> {
        let retain = i64::try_from(self.store.lake.retain.as_millis()).unwrap_or(i64::MAX);
        let cutoff = Timestamp::now().as_millisecond().saturating_sub(retain);
        self.remove_drafts(&self.site_folder(), cutoff);
        let mut expired = self.stored_files()?;
        let stored = expired.len();
        expired.retain(|file| time_of(file) <= cutoff && !is_in(now, file));
        if let Some(snapshot) = &now.snapshot {
            if unhinted_checkpoint(snapshot).is_some() {
                self.renew_hint()?;
            }
            if !expired.is_empty() {
                let removals = self.store.ask(|| self.removal_times(snapshot))?;
                expired.retain(|file| removals.get(name_of(file)).is_none_or(|time| *time <= cutoff));
            }
            // The log goes first, so that a kill leaves the files to show that it is due. With no old file to show
            // that, another program may have vacuumed them.
            if !expired.is_empty() || stored <= now.live.len() {
                self.shorten_log(cutoff, &mut expired)?;
            }
        }
        failpoint::reach("before-lake-removal");
        let left = stored - expired.len();
        self.store.remove(expired.into_iter().map(|file| file.location).collect()).map(|()| left > 0)
    }

    /// When each file last left the table, by its name.
    fn removal_times(&self, snapshot: &Snapshot) -> KernelResult<HashMap<String, i64>> {
        let mut times = HashMap::new();
        for batch in snapshot.log_segment().read_actions(&self.store.engine, LOG_REMOVE_SCHEMA.clone())? {
            let batch = batch?.actions.try_into_record_batch()?;
            let cells = |name| batch.column_by_name("remove")?.as_struct_opt()?.column_by_name(name);
            let paths = cells("path").and_then(|paths| paths.as_string_opt::<i32>());
            let when = cells("deletionTimestamp").and_then(|when| when.as_primitive_opt::<Int64Type>());
            let removals = paths.into_iter().flatten().zip(when.into_iter().flatten());
            for (path, time) in removals.filter_map(|(path, time)| path.zip(time)) {
                let latest = times.entry(file_name(path).to_owned()).or_insert(time);
                *latest = time.max(*latest);
            }
        }
        Ok(times)
    }

    /// Makes the log begin with the version that the table had at `cutoff`, whose files are not `expired`.
    fn shorten_log(&self, cutoff: i64, expired: &mut Vec<ObjectMeta>) -> Result<()> {
        let log = self.log_files()?;
        let numbered = |file: &ObjectMeta| name_of(file).split_once('.')?.0.parse::<Version>().ok();
        let ending = |end: &'static str| log.iter().filter(move |file| name_of(file).ends_with(end));
        let is_whole = ending(".json").any(|file| numbered(file) == Some(0));
        let first = if is_whole { None } else { ending(".parquet").filter_map(numbered).min() };
        let at_cutoff = ending(".json").filter(|file| time_of(file) <= cutoff).filter_map(numbered).max();
        let version = at_cutoff.max(first).unwrap_or(0);
        let earlier = log.iter().filter(|file| numbered(file).is_some_and(|number| number < version));
        let earlier: Vec<_> = earlier.map(|file| file.location.clone()).collect();
        if earlier.is_empty() && expired.is_empty() {
            return Ok(());
        }
        let (oldest, _) = self.listed(Some(version))?;
        expired.retain(|file| !is_in(&oldest, file));
        if let Some(snapshot) = oldest.snapshot.as_ref().filter(|_| !earlier.is_empty()) {
            self.checkpoint(snapshot)?;
            self.store.remove(earlier)?;
        }
        self.remove_drafts(LOG, cutoff);
        Ok(())
    }

    /// A site that stalls may write a `version` that was cleared away meanwhile. No reader of `now` comes to it, but
    /// Trino would bring its cache up to date with it, in place of the real one.
    pub(super) fn remove_stray_commit(&self, version: Version, now: &Partition) -> Result<()> {
        let checkpoint = now.snapshot.as_ref().and_then(|snapshot| snapshot.log_segment().checkpoint_version);
        if checkpoint.is_none_or(|checkpoint| checkpoint <= version) {
            return Ok(());
        }
        self.store.remove(vec![self.store.ask(|| path(&self.file_in(LOG, &format!("{version:020}.json"))))?])
    }

    /// In a folder, a kill in mid-write leaves `name#1`, which no listing of the library shows.
    fn remove_drafts(&self, folder: &str, cutoff: i64) {
        let folder = Some(self.file_in(folder, "")).filter(|url| url.scheme() == "file");
        let entries = folder.and_then(|url| std::fs::read_dir(url.to_file_path().ok()?).ok());
        let is_old = |time: SystemTime| Timestamp::try_from(time).is_ok_and(|time| time.as_millisecond() <= cutoff);
        for entry in entries.into_iter().flatten().flatten() {
            if entry.file_name().to_string_lossy().contains('#')
                && entry.metadata().and_then(|file| file.modified()).is_ok_and(is_old)
            {
                drop(std::fs::remove_file(entry.path()));
            }
        }
    }
}

fn is_in(partition: &Partition, file: &ObjectMeta) -> bool {
    partition.names().any(|name| name == name_of(file))
}

fn name_of(file: &ObjectMeta) -> &str {
    file.location.filename().unwrap_or_default()
}

fn time_of(file: &ObjectMeta) -> i64 {
    file.last_modified.timestamp_millis()
}
