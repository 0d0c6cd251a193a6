//! The file by which one warehouse holds a site's name.

use delta_kernel::object_store::PutMode;
use serde::{Deserialize, Serialize};
use url::Url;

use super::store::{Store, path};
use crate::config::LakeAddress;
use crate::model::{Error, Result, TableName};

/// It is stored as JSON, so its spellings stay.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Claim {
    pub warehouse: String,
    /// In microseconds since 1970. Each publish that commits makes a new claim, which shows up a warehouse's copy.
    pub claimed_at: i64,
    /// Those in which the site may have files.
    pub tables: Vec<TableName>,
}

impl Store<'_> {
    fn site_file(&self, extension: &str) -> Url {
        self.url(&[TableName::BOOKKEEPING_SCHEMA, &format!("{}.{extension}", self.lake.site)])
    }

    pub fn lacks_folder(&self) -> bool {
        matches!(&self.lake.address, LakeAddress::Folder(path) if !path.is_dir())
    }

    /// A mount point is one while its share is away.
    pub fn has_empty_folder(&self) -> bool {
        let LakeAddress::Folder(path) = &self.lake.address else { return false };
        path.read_dir().is_ok_and(|mut entries| entries.next().is_none())
    }

    pub fn claim(&self) -> Result<Option<Claim>> {
        let file = self.site_file("json");
        let claim = self.get(&file)?.map(|bytes| serde_json::from_slice(&bytes)).transpose();
        claim.map_err(|error| Error::failed(format!("{file} is damaged: {error}")).hint("remove it, and publish again"))
    }

    /// Says whether it did, as it does not where another warehouse's first claim was quicker.
    pub fn put_claim(&self, claim: &Claim, is_first: bool) -> Result<bool> {
        let mode = if is_first { PutMode::Create } else { PutMode::Overwrite };
        let json = serde_json::json!(claim).to_string().into_bytes();
        // A request that was repeated finds its own file.
        Ok(self.put(&self.site_file("json"), json, mode)? || self.claim()?.as_ref() == Some(claim))
    }

    /// Does once all that a publish does with files. A store that lets a file be made twice would lose commits.
    pub fn try_writing(&self) -> Result<()> {
        let file = self.site_file("trial");
        self.list(&self.url(&[TableName::BOOKKEEPING_SCHEMA, ""]))?;
        self.put(&file, b"1".into(), PutMode::Create)?;
        let is_overwritten = self.put(&file, b"2".into(), PutMode::Create)?;
        self.remove(vec![self.ask(|| path(&file))?])?;
        if is_overwritten {
            let cause = format!("{} ignores conditional writes, so sites would lose commits", self.lake.address);
            return Err(Error::failed(cause).hint("use a server, or a version of it, that supports If-None-Match"));
        }
        Ok(())
    }
}
