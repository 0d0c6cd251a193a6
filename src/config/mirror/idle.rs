//! What a mirror leaves undone: parts that match nothing, which are often misspelled, and views that lack a table.

use std::collections::HashSet;

use super::Mirror;
use super::members::{Takers, members};
use crate::config::names::Glob;
use crate::config::{Origin, SeenTable, Settings};
use crate::model::words::closest;

impl Mirror {
    /// `listed` are all tables of its sources.
    pub fn idle_parts(&self, settings: &Settings, listed: &[SeenTable]) -> Vec<String> {
        let hint = |typed: &str, known: Vec<&str>| {
            closest(typed, &known).map(|close| format!("\n  did you mean {close}?")).unwrap_or_default()
        };
        let tables = self.tables_among(&members(settings));
        // `except` names a table that is gone for as long as its rows are kept.
        let seen: Vec<&SeenTable> =
            listed.iter().chain(&settings.stored.tables).filter(|table| self.sources.contains(&table.source)).collect();
        let mut warnings = Vec::new();
        for (key, globs, among) in
            [("tables", &self.tables, &seen), ("except", &self.except, &seen), ("override", &self.overrides, &tables)]
        {
            for Glob { text, .. } in globs.iter().filter(|glob| !among.iter().any(|table| table.is(glob))) {
                let names = among.iter().map(|table| table.bare_name.as_str()).collect();
                warnings.push(format!("{key}: {text} matches no table{}", hint(text, names)));
            }
        }

        let none = vec![false; self.settings.len()];
        let applied: HashSet<usize> = tables.iter().flat_map(|table| self.draft(table, &none).applied).collect();
        for (_, setting) in self.settings.iter().enumerate().filter(|(place, _)| !applied.contains(place)) {
            let meant = tables.iter().filter(|table| setting.is_for(table));
            let columns: Vec<&str> = meant.flat_map(|table| &table.columns).map(String::as_str).collect();
            let is_unknown = |name: &&String| !columns.iter().any(|column| column.eq_ignore_ascii_case(name));
            let why = match setting.columns.iter().find(is_unknown) {
                _ if columns.is_empty() => continue,
                Some(name) => format!("none has the column {name}{}", hint(name, columns)),
                None if setting.columns.is_empty() => "none has the key, cursor or load that it needs".to_owned(),
                None => format!("none has all of {}", setting.columns.join(", ")),
            };
            let part = setting.tables.as_ref().map_or("each".to_owned(), |glob| format!("override.{}", glob.text));
            warnings.push(format!("{part}.{} applies to no table: {why}", setting.key));
        }
        warnings
    }

    /// The tables that are left to a flow with another view, so that the mirror's view lacks them or has old rows.
    pub fn diverted_tables(&self, settings: &Settings) -> Vec<String> {
        let takers = Takers::new(settings);
        let (mut views, mut loaded) = (HashSet::new(), HashSet::new());
        for flow in settings.flows.values() {
            views.extend((flow.mirror_name() == Some(self.name.as_str())).then(|| flow.into.clone()));
            if let Origin::Source { source, .. } | Origin::FeedOnly { source: Some(source) } = &flow.origin {
                loaded.insert((source.clone(), flow.into.clone()));
            }
        }
        let warning = |table: &SeenTable| {
            let (view, SeenTable { name, source, .. }) = (self.view_of(table)?, table);
            let is_missed = !table.holds.is_empty() || views.contains(&view);
            (is_missed && !loaded.contains(&(source.clone(), view.clone()))).then(|| {
                format!(
                    "{view} no longer follows {name} of {source}, which is left to a flow that loads another view\n  \
                     to load both, give that flow a `query` in place of its `table`; if this is meant, name the table in `except`"
                )
            })
        };
        let tables = settings.stored.tables.iter();
        tables.filter(|table| self.takes(table) && takers.of(table).is_none()).filter_map(warning).collect()
    }
}
