//! Telling which of a flow's files are gone.

use std::collections::BTreeSet;

use crate::config::{Flow, Origin, Relation, Write};
use crate::model::Task;
use crate::model::words::sample;
use crate::source::Inventory;
use crate::sync::apply::TableWriter;
use crate::sync::read::Extractor;

const MOST_NAMED: usize = 20;

/// Whether the flow is told to keep their rows, of which its table may then be the only copy.
pub fn are_kept_by(flow: &Flow) -> bool {
    let reads_files = matches!(flow.origin, Origin::Source { relation: Relation::Files(_), .. });
    reads_files && flow.states_write && matches!(flow.write, Write::Append | Write::Upsert)
}

/// Keeps what the run found in a folder. If rows that did not come are to leave, it names the files that they were of.
pub fn note(writer: &mut TableWriter<'_>, extractor: &Extractor<'_>, rows_leave: bool) {
    let Some(mut found) = extractor.reader.as_ref().and_then(|reader| reader.inventory()) else { return };
    let earlier: Inventory = writer.observations.get(Inventory::OBSERVATION).unwrap_or_default();
    let present: BTreeSet<&String> = found.files.iter().collect();
    let gone: Vec<String> = earlier.files.into_iter().filter(|name| !present.contains(name)).collect();
    match (&gone[..], rows_leave) {
        ([], _) | (_, false) => found.files.extend(gone),
        ([only], true) => writer.run.warn(format!("the file {only} is gone, and takes its rows with it")),
        (_, true) => writer.run.warn(format!(
            "{} files are gone, and take their rows with them: {}",
            gone.len(),
            sample(&gone, MOST_NAMED)
        )),
    }
    if !matches!(writer.run.task, Task::Load { .. }) {
        // A sweep may not have read the other columns.
        found.columns = earlier.columns;
    }
    writer.observations.set(Inventory::OBSERVATION, found);
}
