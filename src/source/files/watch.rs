//! The probe rule `files`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use sha2::{Digest, Sha256};

use super::listing::{self, Listed};
use crate::model::Result;
use crate::source::database::Reading;

pub struct FolderWatch {
    folder: PathBuf,
    pub patterns: Vec<String>,
    last: Option<Reading>,
}

impl FolderWatch {
    pub fn new(folder: &Path, patterns: &[String]) -> Self {
        Self { folder: folder.to_owned(), patterns: patterns.to_vec(), last: None }
    }

    /// `None` unless the files are as they were at the last call.
    pub fn read_if_still(&mut self) -> Result<Option<Reading>> {
        let before = self.last.take();
        self.last = Some(self.read()?);
        Ok(before.filter(|before| Some(before) == self.last.as_ref()))
    }

    /// It is stored, so a change to how it is spelled makes every such probe fire once.
    pub fn read(&self) -> Result<Reading> {
        let mut files = BTreeMap::new();
        for pattern in &self.patterns {
            for Listed { name, stamp, .. } in listing::list(&self.folder, pattern)?.files {
                files.insert(name, (stamp.size, stamp.modified.duration_since(UNIX_EPOCH).unwrap_or_default()));
            }
        }
        let bytes: u64 = files.values().map(|(size, _)| size).sum();
        let stamps = hex::encode(&Sha256::digest(serde_json::json!(files).to_string())[..8]);
        let values = [("files", files.len().to_string()), ("bytes", bytes.to_string()), ("names and times", stamps)];
        Ok(values.into_iter().map(|(label, value)| (label.to_owned(), Some(value))).collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn files_give_a_reading_only_once_they_have_stood_still() {
        let folder = tempfile::tempdir().unwrap();
        let mut watch = FolderWatch::new(folder.path(), &["a*.csv".to_owned()]);
        let mut bytes_after = |name: &str, content: &str| {
            std::fs::write(folder.path().join(name), content).unwrap();
            watch.read_if_still().unwrap().and_then(|mut reading| reading.swap_remove(1).1)
        };
        assert_eq!(bytes_after("a.csv", "1"), None);
        assert_eq!(bytes_after("a.csv", "12"), None);
        assert_eq!(bytes_after("b.csv", "123"), Some("2".to_owned()));
        assert_eq!(bytes_after("a2.csv", "1"), None);
    }
}
