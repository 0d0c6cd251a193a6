//! What tells this warehouse's claims in a lake from those of another, and from those of its own copy.

use jiff::Timestamp;
use rusqlite::params;

use super::store::State;
use crate::config::Lake;
use crate::model::Result;

/// Times are in microseconds since 1970.
pub struct Publisher {
    pub secret: String,
    pub restored_at: Option<i64>,
    /// When it claimed the site's name in one lake.
    pub claims: Vec<i64>,
}

impl State {
    pub fn publisher(&self, lake: &Lake) -> Result<Publisher> {
        self.with(|connection| {
            let (secret, restored_at) = connection.query_row("SELECT * FROM publisher", [], |row| row.try_into())?;
            let mut claims = connection.prepare("SELECT claimed_at FROM claims WHERE address = ? AND site = ?")?;
            let claims = claims.query_map([&lake.address.to_string(), &lake.site], |row| row.get(0))?;
            Ok(Publisher { secret, restored_at, claims: claims.collect::<Result<_, _>>()? })
        })
    }

    /// The other names that it has claimed at this lake's address.
    pub fn other_sites(&self, lake: &Lake) -> Result<Vec<String>> {
        self.with(|connection| {
            let mut sites = connection.prepare("SELECT DISTINCT site FROM claims WHERE address = ? AND site <> ?")?;
            sites.query_map([&lake.address.to_string(), &lake.site], |row| row.get(0))?.collect()
        })
    }

    /// Notes a claim that is about to take the place of `seen`, and is on disk before the lake can have it.
    pub fn note_claim(&self, lake: &Lake, seen: Option<i64>, new: i64) -> Result<()> {
        let (address, site) = (lake.address.to_string(), &lake.site);
        self.with(|connection| {
            let forget = "DELETE FROM claims WHERE address = ? AND site = ? AND claimed_at IS NOT ?";
            connection.execute(forget, params![address, site, seen])?;
            connection.execute("INSERT INTO claims VALUES (?, ?, ?)", params![address, site, new])?;
            // Unlike a commit, this waits for the disk.
            connection.query_row("PRAGMA wal_checkpoint", [], |_| Ok(()))
        })
    }

    pub fn note_restore(&self) -> Result<()> {
        self.execute("UPDATE publisher SET restored_at = ?", [Timestamp::now().as_microsecond()])
    }
}
