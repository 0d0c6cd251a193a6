//! One Delta table, and how a site's partition of it stands.

use std::collections::BTreeMap;

use arrow::record_batch::RecordBatch;
use delta_kernel::engine::arrow_data::EngineDataArrowExt;
use delta_kernel::object_store::ObjectMeta;
use delta_kernel::scan::state::ScanFile;
use delta_kernel::scan::{ScanMetadata, StatsOptions};
use delta_kernel::snapshot::SnapshotRef;
use delta_kernel::table_features::ColumnMappingMode;
use delta_kernel::{KernelError, KernelResult, Snapshot, Version};
use url::Url;

use super::names::{LOG, SITE_COLUMN};
use super::schema::column;
use super::store::Store;
use crate::model::{Column, Error, Result, TableName};

/// A try is lost only to another site's write, so this is above the number of sites that one table can take.
pub(super) const MOST_TRIES: usize = 100;

pub struct Table<'a> {
    pub(super) store: &'a Store<'a>,
    location: &'a TableName,
    pub(super) url: Url,
}

/// A version of a table, and one site's files in it.
#[derive(Default)]
pub struct Partition {
    /// `None` before the table is made.
    pub(super) snapshot: Option<SnapshotRef>,
    /// All but `_site`.
    pub columns: Vec<Column>,
    /// Their sizes, by their paths in the log.
    pub(super) live: BTreeMap<String, u64>,
    /// The names of those from which another program has deleted rows.
    pub edited: Vec<String>,
    /// Whether any other site has files in it.
    pub is_shared: bool,
}

/// A batch of the log, and for each of its rows the file, if that is live.
pub(super) struct Listed {
    pub rows: RecordBatch,
    pub files: Vec<Option<ScanFile>>,
}

impl Partition {
    pub fn version(&self) -> Option<u64> {
        self.snapshot.as_ref().map(|snapshot| snapshot.version())
    }

    /// Of the files, without their folder.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.live.keys().map(|path| file_name(path))
    }
}

pub(super) fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

impl<'a> Table<'a> {
    pub fn new(store: &'a Store<'a>, location: &'a TableName) -> Self {
        Self { store, location, url: store.url(&[&location.schema, &location.name, ""]) }
    }

    pub(super) fn site_folder(&self) -> String {
        format!("{SITE_COLUMN}={}", self.store.lake.site)
    }

    /// An empty `name` stands for the folder itself.
    pub(super) fn file_in(&self, folder: &str, name: &str) -> Url {
        self.store.url(&[&self.location.schema, &self.location.name, folder, name])
    }

    /// What the site's folder holds, live or not.
    pub(super) fn stored_files(&self) -> Result<Vec<ObjectMeta>> {
        self.store.list(&self.file_in(&self.site_folder(), ""))
    }

    /// The sizes of those files, by name. One that has another size than the log says is left out.
    pub fn sound_files(&self, partition: &Partition) -> Result<BTreeMap<String, u64>> {
        let sound = |file: ObjectMeta| {
            let name = file.location.filename()?.to_owned();
            let logged = partition.live.get(&format!("{}/{name}", self.site_folder()));
            logged.is_none_or(|size| *size == file.size).then_some((name, file.size))
        };
        Ok(self.stored_files()?.into_iter().filter_map(sound).collect())
    }

    pub(super) fn log_files(&self) -> Result<Vec<ObjectMeta>> {
        let mut files = self.store.list(&self.file_in(LOG, ""))?;
        files.sort_by(|one, other| one.location.cmp(&other.location));
        Ok(files)
    }

    /// Another site may replace a checkpoint, or remove the log's oldest files, while `work` reads them. So an error
    /// counts only if the log stood still meanwhile.
    pub(super) fn despite_other_sites<T>(&self, mut work: impl FnMut() -> Result<T>) -> Result<T> {
        let mut before = None;
        for _ in 1..MOST_TRIES {
            let outcome = work();
            let after = outcome.is_err().then(|| self.log_files().ok()).flatten();
            if after.is_none() || after == before {
                return outcome;
            }
            before = after;
        }
        work()
    }

    /// At the newest version.
    pub fn partition(&self) -> Result<Partition> {
        self.despite_other_sites(|| self.listed(None)).map(|(partition, _)| partition)
    }

    /// At `version`, or else at the newest. With the live files of every site, which are too many to keep for each table.
    pub(super) fn listed(&self, version: Option<Version>) -> Result<(Partition, Vec<Listed>)> {
        let (partition, listing) = self.store.ask(|| self.read(version)).or_else(|error| {
            self.store.cancel.check()?;
            if !error.hints.is_empty() {
                return Err(error);
            }
            Err(error
                .context(format!("cannot read {}{LOG}", self.url))
                .hint("if it is damaged, move the table's folder away: each site refills it at its next publish")
                .hint("then have Trino forget the table: CALL delta.system.flush_metadata_cache()"))
        })?;
        let is_foreign = |snapshot: &SnapshotRef| {
            let table = snapshot.table_configuration();
            table.metadata().partition_columns() != [SITE_COLUMN]
                || table.column_mapping_mode() != ColumnMappingMode::None
        };
        if partition.snapshot.as_ref().is_some_and(is_foreign) {
            return Err(Error::failed(format!("{} is a Delta table that mirrorpond did not make", self.url))
                .hint("give the lake another `delta`, or leave this view out of its `tables`"));
        }
        Ok((partition, listing))
    }

    fn read(&self, version: Option<Version>) -> KernelResult<(Partition, Vec<Listed>)> {
        if self.url.to_file_path().is_ok_and(|folder| self.url.scheme() == "file" && !folder.exists()) {
            return Ok(Default::default());
        }
        let builder = Snapshot::builder_for(self.url.as_str());
        let snapshot =
            match version.into_iter().fold(builder, |builder, at| builder.at_version(at)).build(&self.store.engine) {
                Err(KernelError::EmptyLog) => return Ok(Default::default()),
                built => built?,
            };
        let columns = snapshot.schema().fields().filter(|field| field.name() != SITE_COLUMN).map(column).collect();
        let (mut partition, mut listing) = (Partition { columns, ..Partition::default() }, Vec::new());
        let scan = snapshot.clone().scan_builder().with_stats(StatsOptions::none()).without_row_transforms().build()?;
        for batch in scan.scan_metadata(&self.store.engine)? {
            let listed = Listed::of(batch?)?;
            for file in listed.files.iter().flatten() {
                if self.is_own(file) {
                    partition.edited.extend(file.dv_info.has_vector().then(|| file_name(&file.path).to_owned()));
                    partition.live.insert(file.path.clone(), file.size.cast_unsigned());
                } else {
                    partition.is_shared = true;
                }
            }
            listing.push(listed);
        }
        Ok((Partition { snapshot: Some(snapshot), ..partition }, listing))
    }

    pub(super) fn is_own(&self, file: &ScanFile) -> bool {
        file.partition_values.get(SITE_COLUMN) == Some(&self.store.lake.site)
    }
}

impl Listed {
    fn of(batch: ScanMetadata) -> KernelResult<Self> {
        let mut files = batch.visit_scan_files(Vec::new(), |files, file| files.push(file))?.into_iter();
        let (rows, selection) = batch.scan_files.into_parts();
        let rows = rows.try_into_record_batch()?;
        // A selection that is shorter than its batch selects the rest.
        let file_at = |row| if selection.get(row) == Some(&false) { None } else { files.next() };
        Ok(Self { files: (0..rows.num_rows()).map(file_at).collect(), rows })
    }
}
