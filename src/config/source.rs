//! A validated source.

use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::connection;
use crate::model::{Constant, Secret};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Source {
    pub name: String,
    pub kind: SourceKind,
    /// The longest wait without progress.
    pub timeout: Duration,
    /// The most connections that loads open at once.
    pub connections: usize,
    /// Which database this is, without credentials: part of a flow's fingerprint.
    pub identity: String,
    pub constants: Vec<Constant>,
}

impl Source {
    /// Whether both surely show the same rows. Another login may see another schema.
    pub fn is_same_as(&self, other: &Self) -> bool {
        let login = |odbc: &Odbc| odbc.user.clone().or_else(|| connection::user(odbc.connection.expose()));
        let address = |source: &Self| source.identity.replace("=localhost", "=127.0.0.1");
        match (&self.kind, &other.kind) {
            (SourceKind::Odbc(a), SourceKind::Odbc(b)) => address(self) == address(other) && login(a) == login(b),
            (SourceKind::Sqlite(a), SourceKind::Sqlite(b)) | (SourceKind::Files(a), SourceKind::Files(b)) => {
                a.canonicalize().is_ok_and(|a| Some(a) == b.canonicalize().ok())
            }
            (a, b) => a == b,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum SourceKind {
    Odbc(Odbc),
    Sqlite(PathBuf),
    Http(Http),
    /// A folder.
    Files(PathBuf),
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Odbc {
    pub connection: Secret,
    pub user: Option<String>,
    pub password: Option<Secret>,
    /// Detected when `None`.
    pub dialect: Option<DialectName>,
    /// A label that `encoding_rs` knows.
    pub encoding: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum DialectName {
    Postgres,
    Mysql,
    Sqlite,
    SqlServer,
    Oracle,
    Firebird,
    Informix,
    Iris,
    Generic,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Http {
    pub base: url::Url,
    pub headers: Vec<(String, Secret)>,
}
