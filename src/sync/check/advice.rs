//! Settings that are valid, and will still give a slow or wrong result.

use crate::config::{Feed, Flow, Load, Origin, Relation, Settings, Step, Write};
use crate::model::sql::lexer::{self, Token};
use crate::model::{Scope, Task};
use crate::source::{Keys, feed};
use crate::sync::plan::layout::Layout;

/// Parts of the names of dates that get edited after a row is written.
const MOVING_DATES: [&str; 12] = [
    "due", "deadline", "expir", "venc", "deliver", "schedul", "planned", "promise", "modif", "updat", "chang", "fällig",
];
const NARROWING: [&str; 7] = ["WHERE", "HAVING", "TOP", "LIMIT", "FETCH", "FIRST", "ROWS"];

pub fn on_settings(settings: &Settings, flow: &Flow) -> Vec<String> {
    let mut warnings = Vec::new();
    let is_transform = matches!(flow.origin, Origin::Warehouse { .. });
    let misses_deletes =
        flow.load == Load::Incremental || flow.write == Write::Upsert && !matches!(flow.load, Load::Changes(_));
    if misses_deletes && !is_transform && !has_way_out(settings, flow) {
        let (name, mode) = match flow.key.is_empty() {
            true => (flow.name.as_str(), "full"),
            false => (flow.mirror_name().unwrap_or(&flow.name), "sweep"),
        };
        warnings.push(format!(
            "nothing mirrors its deletes: a row deleted at the source will stay in {} for good\n  add a schedule with the step {{ flow: {name}, mode: {mode} }}",
            flow.into
        ));
    }
    if flow.key.is_empty() && flow.load == Load::Incremental {
        warnings.push("it is incremental and has no key, so an edited row will arrive as a second row\n  set `key`, unless rows are never edited".to_owned());
    }
    if let Some(window) = flow.window_column.as_ref().filter(|_| flow.key.is_empty()) {
        let folded = window.to_lowercase();
        let cause = if flow.cursor.as_ref().is_some_and(|cursor| cursor.to_lowercase() == folded) {
            Some("is also the cursor")
        } else {
            MOVING_DATES
                .iter()
                .any(|part| folded.contains(part))
                .then_some("looks like a due date, or another date that moves")
        };
        warnings.extend(cause.map(|cause| {
            format!("the window_column {window} {cause}: with no key, a row whose date moves will be doubled or lost\n  set `key`, or choose a date that never changes")
        }));
    }
    if let Load::Changes(changes) = &flow.load {
        if matches!(flow.origin, Origin::Source { relation: Relation::Table { filter: Some(_), .. }, .. }) {
            warnings.push(
                "`where` filters its table but not its feed, so events will add rows that a sweep then soft-deletes\n  filter the feed with `changes.query`, or hide the rows with `deleted_when`".to_owned(),
            );
        }
        if let Feed::Files { pattern, .. } = &changes.feed
            && feed::matching(pattern).is_ok_and(|files| files.is_empty())
        {
            warnings.push(format!("no file matches {} yet", pattern.display()));
        }
    }
    // The dialect is unknown, and a word that one of them quotes or comments out is no cause for alarm.
    let narrowing = |tokens: Vec<Token>| NARROWING.into_iter().find(|word| tokens.iter().any(|token| token.is(word)));
    let readings = lexer::readings(flow.sweep.query.as_deref().unwrap_or_default());
    if let Some(word) = readings.into_iter().map(narrowing).min().flatten() {
        warnings.push(format!(
            "its sweep query has a filter or a limit ({word}); if that leaves out a key that the flow has, every sweep will be held\n  list every key, or remove the query"
        ));
    }
    warnings
}

/// Whether anything makes this flow's rows leave.
fn has_way_out(settings: &Settings, flow: &Flow) -> bool {
    let window_replaces = !flow.states_write || matches!(flow.write, Write::Replace | Write::ReplaceWindow);
    let mirrors = |step: &Step| match step.action.task() {
        Some(task) if step.flows.contains(&flow.name) => match task {
            Task::Sweep { .. } | Task::Verify { repair: true, .. } | Task::Load { scope: Scope::Full, .. } => true,
            Task::Load { scope: Scope::Window(_), .. } => window_replaces,
            _ => false,
        },
        _ => false,
    };
    let scheduled = settings.schedules.values().flat_map(|schedule| &schedule.steps).any(mirrors);
    scheduled || flow.deleted_when.is_some() || flow.delete_where.is_some()
}

pub fn on_keys(flow: &Flow, layout: &Layout, keys: &Keys) -> Vec<String> {
    let mut warnings = Vec::new();
    if let Some(cursor) = layout.cursor.as_ref().map(|cursor| cursor.source_name())
        && flow.load == Load::Incremental
        && keys.known
        && !keys.indexed.iter().any(|column| column.eq_ignore_ascii_case(cursor))
    {
        warnings.push(format!("the cursor {cursor} has no index, so each run makes the source read the whole table\n  ask for an index that starts with {cursor}"));
    }
    if let Some(cursor) = layout.cursor.as_ref().map(|cursor| cursor.source_name())
        && flow.load == Load::Incremental
        && keys.indexed_without_nulls.iter().any(|column| column == cursor)
    {
        warnings.push(format!("the cursor {cursor} may be NULL and its index leaves such rows out, so each run makes the source read the whole table\n  ask for an index on ({cursor}, 0), or for {cursor} to be NOT NULL"));
    }
    if !flow.key.is_empty() && !keys.primary.is_empty() && !keys.promise(&layout.source_key()) {
        warnings.push(format!(
            "the source does not promise that the key is unique; its primary key is {}\n  two rows with one key will become one, or fail the run",
            keys.primary.join(", ")
        ));
    }
    warnings
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::config::{self, environment::Environment};
    use crate::model::TypeSpec;
    use crate::source::SourceColumn;

    #[test]
    fn an_index_that_lacks_null_cursors_is_pointed_out() {
        let text = "sources: {s: {sqlite: s}}\nflows: {t: {source: s, table: t, load: incremental, cursor: at}}";
        let path = "nowhere/x".as_ref();
        let flow = &config::parse(text, path, &Environment::beside(path)).unwrap().flows["t"];
        let cursor = SourceColumn { name: "AT".into(), shape: TypeSpec::Any, native: String::new() };
        let layout = Layout::new(flow, Some(vec![cursor])).unwrap();
        let mut keys = Keys { indexed: vec!["AT".into()], known: true, ..Keys::default() };
        assert!(on_keys(flow, &layout, &keys).is_empty());
        keys.indexed_without_nulls = keys.indexed.clone();
        assert!(on_keys(flow, &layout, &keys).concat().contains("an index on (AT, 0)"));
    }
}
