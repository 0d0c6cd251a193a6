//! Where else a value lives on, once a mask or a purge has taken it from its table.

use crate::config::{Origin, Settings};
use crate::model::{Result, TableName};
use crate::sync::stage::FeedProgress;
use crate::warehouse::{FlowTable, Observations, feed};

/// Forgets what is kept of a feed table's last events. It was hashed from values that a later read will not give.
pub fn forget_events(table: &FlowTable<'_>, observations: &mut Observations) -> Result<()> {
    observations.remove(FeedProgress::TABLE);
    feed::forget_digests(table)
}

/// Names the transforms that read `view`, at first hand or through others.
pub fn copies_warning(settings: &Settings, view: &TableName) -> Option<String> {
    let (mut views, mut names) = (vec![view], Vec::new());
    // Each flow comes after those that it reads.
    for flow in settings.flows.values() {
        if matches!(&flow.origin, Origin::Warehouse { reads, .. } if reads.iter().any(|read| views.contains(&read))) {
            views.push(&flow.into);
            names.push(flow.name.as_str());
        }
    }
    let names = Some(names.join(", ")).filter(|names| !names.is_empty())?;
    Some(format!(
        "these transforms may hold copies of the old values: {names}; purge each with --all, and run it again"
    ))
}
