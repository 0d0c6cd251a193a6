//! Making a site's partition hold what is wanted, in one commit, while other sites commit too.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use arrow::array::new_null_array;
use arrow::record_batch::RecordBatch;
use delta_kernel::committer::FileSystemCommitter;
use delta_kernel::engine::arrow_data::ArrowEngineData;
use delta_kernel::object_store::memory::InMemory;
use delta_kernel::schema::{DataType, StructField, StructType};
use delta_kernel::transaction::create_table::create_table;
use delta_kernel::transaction::data_layout::DataLayout;
use delta_kernel::transaction::{CommitResult, Transaction, UpdateTableOperation};
use delta_kernel::{EngineData, FilteredEngineData, KernelResult};
use delta_kernel_default_engine::DefaultEngineBuilder;
use jiff::Timestamp;
use serde_json::json;

use super::header::{self, Header, properties};
use super::names::SITE_COLUMN;
use super::schema::{field, fit, is_named};
use super::statistics::statistics;
use super::table::{Listed, Partition, Table, file_name};
use crate::model::{Bounds, Column, Error, Result};
use crate::os::failpoint;

const ENGINE: &str = concat!("mirrorpond/", env!("CARGO_PKG_VERSION"));
const PATIENCE: Duration = Duration::from_secs(15 * 60);
/// After each lost race the pause may be twice as long, up to so many times what a try takes.
const MOST_DOUBLINGS: u32 = 3;
const LONGEST_PAUSE: Duration = Duration::from_secs(4);
/// Each try makes a version or loses to one, so the log must have grown by the next.
const MOST_STANDSTILLS: usize = 5;

/// What a site's partition is to hold.
#[derive(Default)]
pub struct Wanted {
    /// As the files have them. None if the view is gone.
    pub columns: Vec<Column>,
    /// The names of the live files that stay.
    pub kept: Vec<String>,
    pub added: Vec<NewFile>,
    /// The table starts again with these columns, and without any other site's files.
    pub starts_again: bool,
}

pub struct NewFile {
    pub name: String,
    pub bytes: u64,
    pub rows: u64,
    /// For each column.
    pub bounds: Vec<Bounds>,
}

pub struct Committed {
    /// As it was read back.
    pub partition: Partition,
    /// How often another site was quicker.
    pub retries: u32,
}

impl Wanted {
    /// By name, with the sizes of those that are added.
    fn files(&self) -> BTreeMap<&str, Option<u64>> {
        let kept = self.kept.iter().map(|name| (name.as_str(), None));
        kept.chain(self.added.iter().map(|file| (file.name.as_str(), Some(file.bytes)))).collect()
    }
}

impl Table<'_> {
    pub fn upload(&self, local: &Path, name: &str) -> Result<()> {
        self.store
            .upload(local, &self.file_in(&self.site_folder(), name))
            .inspect(|()| failpoint::reach("after-lake-upload"))
    }

    /// Whether a commit would change nothing.
    pub fn holds(&self, partition: &Partition, wanted: &Wanted) -> bool {
        let files = wanted.files();
        let is_wanted = |(path, size): (&String, &u64)| {
            files.get(file_name(path)).is_some_and(|bytes| bytes.is_none_or(|bytes| bytes == *size))
        };
        partition.live.len() == files.len()
            && partition.live.iter().all(is_wanted)
            && partition.edited.is_empty()
            && wanted.columns.iter().all(|column| partition.columns.contains(column))
    }

    /// `base` is what `wanted` was worked out from. The error is transient if that must be done again.
    pub fn commit(&self, base: &Partition, wanted: &Wanted) -> Result<Committed> {
        let (deadline, mut retries, mut own_version) = (Instant::now() + PATIENCE, 0, None);
        let mut seen = Vec::new();
        loop {
            // Only the log tells whether a commit counts: an answer may be lost, or its version be long cleared away.
            let began = Instant::now();
            let (now, listing) = self.despite_other_sites(|| self.listed(None))?;
            if self.holds(&now, wanted) {
                own_version.into_iter().for_each(|version| self.checkpoint_after(version, &now));
                return Ok(Committed { partition: now, retries });
            }
            let still_fits = fit(&wanted.columns, &now.columns).is_ok_and(|fitted| fitted == wanted.columns);
            if now.live != base.live || !(still_fits || (wanted.starts_again && now.columns == base.columns)) {
                return Err(Error::transient("another writer changed the table's types or this site's rows meanwhile")
                    .hint("the next publish catches up"));
            }
            own_version.map_or(Ok(()), |version| self.remove_stray_commit(version, &now))?;
            seen.push(now.version());
            if seen.iter().filter(|version| **version == now.version()).count() > MOST_STANDSTILLS {
                return Err(Error::failed(format!("the listing of {}_delta_log lacks its newest commit", self.url))
                    .hint("a lake needs a store that lists a file as soon as it is written"));
            }
            if Instant::now() > deadline {
                return Err(Error::failed(format!("other sites were quicker to commit, {retries} times"))
                    .hint("have the sites publish at different times; the next publish catches up"));
            }
            failpoint::reach("before-lake-commit");
            own_version = self.store.ask(|| self.try_commit(&now, &listing, wanted))?;
            if own_version.is_none() {
                retries += 1;
                let share = f64::from(getrandom::u32().unwrap_or(u32::MAX)) / f64::from(u32::MAX);
                let longest = began.elapsed() * (1 << retries.min(MOST_DOUBLINGS));
                self.store.cancel.sleep(longest.min(LONGEST_PAUSE).mul_f64(share))?;
            } else {
                failpoint::reach("after-lake-commit");
            }
        }
    }

    /// Gives the version, unless another site took it.
    fn try_commit(&self, now: &Partition, listing: &[Listed], wanted: &Wanted) -> KernelResult<Option<u64>> {
        let (engine, retain) = (&self.store.engine, self.store.lake.retain);
        let site = [("site", Some(self.store.lake.site.as_str()))];
        let own = wanted.columns.iter().map(field).chain([StructField::nullable(SITE_COLUMN, DataType::STRING)]);
        let Some(snapshot) = &now.snapshot else {
            let table = create_table(self.url.as_str(), Arc::new(StructType::try_new(own)?), ENGINE, true)
                .with_data_layout(DataLayout::partitioned([SITE_COLUMN]))
                .with_table_properties(properties(retain, None))
                .with_operation_parameters(site);
            self.url
                .to_file_path()
                .iter()
                .filter(|_| self.url.scheme() == "file")
                .try_for_each(std::fs::create_dir_all)?;
            // The commit itself finds out whether the table is there. The kernel would first list the log, in a way that
            // SeaweedFS answers with the data files beside it, so it is shown an empty store.
            let empty = DefaultEngineBuilder::new(Arc::new(InMemory::new())).build();
            return self.finish(table.build(&empty, Box::new(FileSystemCommitter::new()))?, wanted);
        };
        let is_new = |column: &&Column| !now.columns.iter().any(|old| is_named(old, &column.name));
        let schema = match wanted.starts_again {
            true => StructType::try_new(own)?,
            false => snapshot.schema().add(wanted.columns.iter().filter(is_new).map(field))?,
        };
        let header = Header::of(snapshot, &schema, retain)?;
        let update = snapshot.clone().update_table(UpdateTableOperation::Write, ENGINE, true);
        let mut transaction = update.with_operation_parameters(site).build(engine, Box::new(header))?;
        for listed in listing {
            self.removals(listed, wanted)?.into_iter().for_each(|files| transaction.remove_files(files));
        }
        self.finish(transaction, wanted)
    }

    fn removals(&self, listed: &Listed, wanted: &Wanted) -> KernelResult<Option<FilteredEngineData>> {
        let staying = wanted.files();
        let leaves = listed.files.iter().map(|file| match file {
            // A file that is added again replaces itself.
            Some(file) if self.is_own(file) => {
                file.dv_info.has_vector() || !staying.contains_key(file_name(&file.path))
            }
            other => other.is_some() && wanted.starts_again,
        });
        let leaves: Vec<bool> = leaves.collect();
        if !leaves.contains(&true) {
            return Ok(None);
        }
        // A removal would repeat the file's statistics, and so keep an erased value in the log.
        let (schema, mut columns, rows) = listed.rows.clone().into_parts();
        let place = schema.index_of("stats")?;
        columns[place] = new_null_array(columns[place].data_type(), rows);
        let rows = Box::new(ArrowEngineData::new(RecordBatch::try_new(schema, columns)?));
        FilteredEngineData::try_new(rows, leaves).map(Some)
    }

    fn finish<S>(&self, mut transaction: Transaction<S>, wanted: &Wanted) -> KernelResult<Option<u64>> {
        for file in &wanted.added {
            let addition = self.addition(transaction.add_files_schema(), &wanted.columns, file)?;
            transaction.add_files(addition);
        }
        match transaction.commit(&self.store.engine)? {
            CommitResult::Committed(committed) => Ok(Some(committed.commit_version())),
            CommitResult::Conflicted(_) => Ok(None),
            CommitResult::Retryable(failed) => Err(failed.error),
        }
    }

    fn addition(&self, shape: &StructType, columns: &[Column], file: &NewFile) -> KernelResult<Box<dyn EngineData>> {
        let (statistics, their_type) = statistics(file.rows, columns, &file.bounds)?;
        let fields = shape.fields().filter(|field| field.name() != "stats").cloned();
        let schema = StructType::try_new(fields.chain([StructField::nullable("stats", their_type)]))?;
        let row = json!({
            "path": format!("{}/{}", self.site_folder(), file.name),
            "partitionValues": { SITE_COLUMN: self.store.lake.site },
            "size": file.bytes,
            "modificationTime": Timestamp::now().as_millisecond(),
            "stats": statistics,
        });
        header::row(&self.store.engine, &row, Arc::new(schema))
    }
}
