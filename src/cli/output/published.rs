//! The tables of a publish.

use indicatif::DecimalBytes;

use super::{attention, print};
use crate::model::Status;
use crate::model::words::count;
use crate::sync::Published;

/// The run's own line follows, with the causes of what failed.
pub fn print(tables: &[Published], json: bool) {
    if json {
        return tables.iter().for_each(print::json);
    }
    let is_news = |table: &&Published| table.committed || table.bytes > 0;
    let shown: Vec<&Published> = match attention::sums_up(tables.len()) {
        true => tables.iter().filter(is_news).take(attention::FEW_FLOWS).collect(),
        false => tables.iter().collect(),
    };
    let width = shown.iter().map(|table| table.table.chars().count()).max().unwrap_or(0);
    for table in &shown {
        let facts = table.rows.zip(table.version).map(|(rows, version)| {
            let sent =
                if is_news(table) { format!("sent {}", DecimalBytes(table.bytes)) } else { "nothing changed".into() };
            format!("  {}, {sent}  (version {version})", count(rows, "row"))
        });
        print::line(format_args!("{:width$}  {}{}", table.table, table.status, facts.unwrap_or_default()));
    }
    if shown.len() < tables.len() {
        let done = tables.iter().filter(|table| table.status == Status::Success).count() as u64;
        let (all, sent) =
            (count(tables.len() as u64, "table"), DecimalBytes(tables.iter().map(|table| table.bytes).sum()));
        let changed = tables.iter().filter(is_news).count();
        print::line(format_args!("{done} of {all} are published: {changed} changed, sent {sent}"));
    }
}
