//! A validated lake.

use std::fmt;
use std::path::PathBuf;
use std::time::Duration;

use delta_kernel::object_store::aws::AmazonS3ConfigKey;
use url::Url;

use super::{Glob, Settings};
use crate::model::{Error, ErrorKind, Result, Secret, TableName, find_name};

#[derive(Clone, Debug)]
pub struct Lake {
    pub name: String,
    pub address: LakeAddress,
    pub site: String,
    /// None stands for every view.
    pub tables: Vec<Glob>,
    pub retain: Duration,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum LakeAddress {
    Folder(PathBuf),
    /// `url` ends with a slash.
    Bucket {
        url: Url,
        options: Vec<(AmazonS3ConfigKey, Secret)>,
    },
}

impl Lake {
    const LOGGED_AS: &str = "lake:";

    /// What stands in the place of a flow's name in its runs and its ledger.
    pub fn logged_name(&self) -> String {
        Self::log_name_of(&self.name)
    }

    pub fn log_name_of(name: &str) -> String {
        format!("{}{name}", Self::LOGGED_AS)
    }

    /// The reverse of [`Self::logged_name`].
    pub fn name_in(logged: &str) -> &str {
        logged.strip_prefix(Self::LOGGED_AS).unwrap_or(logged)
    }

    pub fn takes(&self, view: &TableName) -> bool {
        self.tables.is_empty() || self.tables.iter().any(|glob| glob.matches_view(view))
    }
}

impl Glob {
    pub fn matches_view(&self, view: &TableName) -> bool {
        self.matches_table(&format!("{}.{}", view.schema, view.name), &view.name)
    }
}

impl fmt::Display for LakeAddress {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Folder(path) => path.display().fmt(f),
            Self::Bucket { url, .. } => f.write_str(url.as_str().trim_end_matches('/')),
        }
    }
}

impl Settings {
    /// The names of these lakes as the config spells them, or of all if none is named.
    pub fn lakes_named(&self, typed: &[String]) -> Result<Vec<String>> {
        let known: Vec<&String> = self.lakes.keys().collect();
        if known.is_empty() {
            return Err(Error::usage("no lake is configured")
                .hint(format!("add to {}: lakes: {{ hq: {{ delta: FOLDER, site: NAME }} }}", self.path.display())));
        }
        let places = typed.iter().map(|name| find_name("lake", name, &known)).collect::<Result<Vec<_>>>();
        let places = places.map_err(|error| Error { kind: ErrorKind::Usage, ..error })?;
        let is_named = |place: &usize| typed.is_empty() || places.contains(place);
        Ok((0..known.len()).filter(is_named).map(|place| known[place].clone()).collect())
    }
}
