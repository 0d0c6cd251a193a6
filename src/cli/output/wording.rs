//! Runs and times in words.

use jiff::Timestamp;

use crate::model::words::{count, number};
use crate::model::{Counts, Differences, Mode, Status};
use crate::state::{Run, RunStatus};

/// Such as `incremental  success  read 40: 2 inserted, 1 updated  (0.12s, run 7)`.
pub fn result(run: &Run) -> String {
    let changes = changes(run);
    let gap = if changes.is_empty() { "" } else { "  " };
    format!("{:11}  {}  {changes}{gap}({}, run {})", run.mode, run.status, seconds(run.seconds), run.run)
}

/// What a run read, found and changed. It may be empty.
pub fn changes(run: &Run) -> String {
    if !matches!(run.status, RunStatus::Ended(Status::Success | Status::Partial)) {
        return if run.dry_run { "dry run".into() } else { String::new() };
    }
    counted(run.mode, &run.counts, &run.differences.clone().unwrap_or_default(), run.dry_run)
}

/// Such as `read 40 rows: 2 inserted, 1 updated`.
pub fn counted(mode: Mode, counts: &Counts, found: &Differences, is_dry: bool) -> String {
    let parts: Vec<String> = [
        (found.missing, "missing"),
        (found.extra, "extra"),
        (found.different, "different"),
        (found.misread.len() as u64, if found.misread.len() == 1 { "column misread" } else { "columns misread" }),
        (found.miscounted.unwrap_or(0), "miscounted"),
        (counts.inserted, "inserted"),
        (counts.updated, "updated"),
        (counts.deleted, if mode == Mode::Purge { "removed" } else { "deleted" }),
        (counts.restored, "restored"),
        (counts.rejected, "rejected"),
    ]
    .into_iter()
    .filter(|(n, _)| *n > 0)
    .map(|(n, what)| format!("{} {}{what}", number(n), if is_dry { "would be " } else { "" }))
    .collect();
    let summary = match mode {
        _ if !parts.is_empty() => parts.join(", "),
        Mode::Publish if counts.read > 0 => format!("{} in the tables that changed", count(counts.read, "row")),
        // Rows may have left.
        Mode::Publish => "no row sent".into(),
        Mode::Verify => "no differences".into(),
        _ if is_dry => "nothing would change".into(),
        // It may have removed a column, versions or rejects.
        Mode::Purge => "no row removed".into(),
        _ => "nothing changed".into(),
    };
    let read = match mode {
        Mode::Undo | Mode::Purge | Mode::Publish => String::new(),
        Mode::Sweep => format!("read {}: ", count(counts.read, "key")),
        _ => format!("read {}: ", count(counts.read, "row")),
    };
    format!("{}{read}{summary}", if is_dry { "dry run, " } else { "" })
}

/// A run's message and warnings, each under its label.
pub fn remarks(run: &Run) -> Vec<String> {
    let label = if run.status == RunStatus::Ended(Status::Success) { "note".into() } else { run.status.to_string() };
    let message = run.message.iter().map(|message| format!("{label}: {message}"));
    message.chain(run.warnings.iter().map(|warning| format!("warning: {warning}"))).collect()
}

pub fn seconds(seconds: f64) -> String {
    match seconds.round() as u64 {
        0..10 => format!("{seconds:.2}s"),
        whole @ 10..60 => format!("{whole}s"),
        whole @ 60..3600 => format!("{}m {}s", whole / 60, whole % 60),
        whole => format!("{}h {}m", whole / 3600, whole % 3600 / 60),
    }
}

/// `5m ago`, or `in 2h`.
pub fn relative(time: Timestamp) -> String {
    let ahead = time.duration_since(Timestamp::now()).as_secs();
    let span = match ahead.unsigned_abs() {
        0 => return "just now".into(),
        seconds @ 1..120 => format!("{seconds}s"),
        seconds @ 120..7200 => format!("{}m", seconds / 60),
        seconds @ 7200..172_800 => format!("{}h", seconds / 3600),
        seconds => format!("{}d", seconds / 86_400),
    };
    if ahead > 0 { format!("in {span}") } else { format!("{span} ago") }
}
