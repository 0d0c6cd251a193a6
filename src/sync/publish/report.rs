//! How a publish ended, for each table and as a whole.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use crate::model::words::{count, sample};
use crate::model::{Error, Mode, Outcome, Status};

pub const NAMES_SHOWN: usize = 5;
const CAUSES_SHOWN: usize = 5;

/// One line of `publish --json`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Published {
    pub lake: String,
    pub table: String,
    pub status: Status,
    /// The site's rows in the table.
    pub rows: Option<u64>,
    /// Of the data files that were sent.
    pub bytes: u64,
    pub version: Option<u64>,
    pub committed: bool,
    /// How often another site was quicker to commit.
    pub retries: u32,
    pub message: Option<String>,
}

impl Published {
    pub fn undone(lake: &str, table: String, error: &Error) -> Self {
        let mut outcome = Outcome::new(Mode::Publish);
        outcome.stop(error);
        let Outcome { status, message, .. } = outcome;
        let lake = lake.to_owned();
        Self { lake, table, status, rows: None, bytes: 0, version: None, committed: false, retries: 0, message }
    }
}

/// Each cause stands once in the message, with its tables unless it is that of all.
pub fn conclude(tables: &[Published], outcome: &mut Outcome) {
    let mut causes: IndexMap<&str, Vec<&str>> = IndexMap::new();
    for table in tables {
        table.message.iter().for_each(|cause| causes.entry(cause).or_default().push(&table.table));
    }
    let told = |(cause, names): (&&str, &Vec<&str>)| match names.len() {
        all @ 2.. if all == tables.len() => (*cause).to_owned(),
        _ => format!("{}: {cause}", sample(names, NAMES_SHOWN)),
    };
    let more = causes.len().saturating_sub(CAUSES_SHOWN) as u64;
    let more = (more > 0).then(|| format!("and {}; see: mirrorpond publish --json", count(more, "more cause")));
    let lines: Vec<String> = causes.iter().take(CAUSES_SHOWN).map(told).chain(more).collect();
    let mut statuses = [Status::Failed, Status::Held, Status::Partial].into_iter();
    outcome.status =
        statuses.find(|status| tables.iter().any(|table| table.status == *status)).unwrap_or(Status::Success);
    outcome.message = (!lines.is_empty()).then(|| lines.join("\n  "));
    outcome.counts.read =
        tables.iter().filter(|table| table.committed || table.bytes > 0).filter_map(|table| table.rows).sum();
}
