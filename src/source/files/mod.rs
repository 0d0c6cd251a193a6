//! Tables in a folder's files. A survey first sees every value, so a read knows each column's type and spelling.

mod batches;
mod cells;
mod finding;
mod formats;
mod listing;
mod messages;
mod row;
mod spelling;
mod survey;
mod table;
mod watch;

use std::path::{Path, PathBuf};

pub use finding::{FoundTable, tables_in};
pub use listing::require_folder;
pub use watch::FolderWatch;

use super::reader::{
    Clock, ConnectionPermit, ConnectionPermits, Inventory, Read, Reader, Sink, SourceColumn, Summary, Wanted,
};
use crate::config::{Relation, Source};
use crate::model::{Cancel, Error, Result, Value, Variables};
use survey::Survey;

pub struct Folder {
    path: PathBuf,
    cancel: Cancel,
    earlier: Inventory,
    /// All reads of a run are of the files as they were then.
    survey: Option<Survey>,
    _permit: ConnectionPermit,
}

impl Folder {
    pub fn open(source: &Source, path: &Path, permits: &ConnectionPermits, cancel: &Cancel) -> Result<Self> {
        let (path, earlier, _permit) = (path.to_owned(), Inventory::default(), permits.wait_for(source, cancel)?);
        Ok(Self { path, cancel: cancel.clone(), earlier, survey: None, _permit })
    }

    fn survey(&mut self, relation: &Relation) -> Result<&Survey> {
        let Relation::Files(set) = relation else {
            return Err(Error::usage("a folder of files runs no SQL").hint("give the flow a `file`"));
        };
        let known = self.survey.take().filter(|survey| survey.set == **set);
        Ok(self.survey.insert(known.map_or_else(|| Survey::of(&self.path, set, &self.earlier, &self.cancel), Ok)?))
    }
}

impl Reader for Folder {
    fn recall(&mut self, earlier: Inventory) {
        (self.earlier, self.survey) = (earlier, None);
    }

    fn inventory(&self) -> Option<Inventory> {
        self.survey.as_ref().map(Survey::inventory)
    }

    fn describe(&mut self, relation: &Relation, _: &Variables) -> Result<Option<Vec<SourceColumn>>> {
        Ok(Some(self.survey(relation)?.described()))
    }

    fn clock(&mut self) -> Result<Clock> {
        Ok(Clock::here())
    }

    /// It gives every row, whatever the filter.
    fn read(&mut self, read: &Read<'_>, sink: Sink<'_>) -> Result<Summary> {
        let cancel = self.cancel.clone();
        batches::read(self.survey(read.relation)?, read, &cancel, sink)
    }

    /// Only a read that can meet later writes needs it, and a file that changes fails its read.
    fn highest(&mut self, _: &Relation, _: &Variables, _: &Wanted) -> Result<Option<Value>> {
        Ok(None)
    }

    fn reads_in_pages(&self) -> bool {
        false
    }

    fn looks_up_keys(&self) -> bool {
        false
    }
}
