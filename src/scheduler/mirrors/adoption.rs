//! A table that is new to a mirror may have rows in the warehouse: its user has moved in, a source was
//! renamed, or the state store was lost. Its flow then goes on as those rows were loaded.

use std::collections::{HashMap, HashSet};

use indexmap::IndexSet;
use serde_json::json;

use crate::config::{Flow, SeenTable, Settings, Stored, unquoted};
use crate::model::{Result, quote_name};
use crate::source::SourceColumn;
use crate::state::State;
use crate::sync::{Recalled, recall};
use crate::warehouse::FlowState;

/// `described` has the columns of the new tables, by their places.
pub fn adopt(
    settings: &Settings,
    described: &HashMap<usize, Vec<SourceColumn>>,
    held: &[FlowState],
    state: &State,
) -> Result<Stored> {
    let mut stored = Stored::clone(&settings.stored);
    let (mut new, mut owned) = (Vec::new(), HashSet::new());
    for flow in settings.flows.values() {
        match flow.mirror.as_ref().and_then(|mirrored| mirrored.table) {
            Some(place) if described.contains_key(&place) => new.push((flow, place)),
            Some(place) => owned.extend(&settings.stored.tables[place].holds),
            None => owned.extend(flow.renamed_from.iter().chain([&flow.name])),
        }
    }
    let (mut by_name, mut by_view) = (HashMap::<_, Vec<_>>::new(), HashMap::<_, Vec<_>>::new());
    // The newest first, of a flow that has loaded several tables.
    for held in held.iter().rev().filter(|held| !owned.contains(&held.flow)) {
        by_name.entry(held.flow.to_lowercase()).or_default().push(held);
        by_view.entry(&held.table).or_default().push(held);
    }
    let named = |flow: &Flow| -> Vec<&FlowState> {
        let names = [&flow.name].into_iter().chain(&flow.renamed_from);
        names.filter_map(|name| by_name.get(&name.to_lowercase())).flatten().copied().collect()
    };

    let mut given: HashMap<String, usize> = HashMap::new();
    let mut unsure = Vec::new();
    for (flow, place) in new {
        let table = &mut stored.tables[place];
        let beside = by_view.get(&flow.into).into_iter().flatten().copied();
        let beside = beside.filter(|held| flow.is_neighbour(&held.flow) || held.flow == table.bare_name);
        let spellings = spellings(table);
        let found = (named(flow).into_iter().chain(beside))
            .filter(|held| !given.contains_key(&held.flow))
            .find_map(|held| Some((held, recall(settings, flow, &spellings, &described[&place], held)?)));
        match found {
            Some((held, recalled)) => {
                go_on(table, held, Some(recalled), state)?;
                given.insert(held.flow.clone(), place);
            }
            None => unsure.push((flow, place)),
        }
    }
    // These have changed in some way, and will read everything again.
    for (flow, place) in unsure {
        let table = &mut stored.tables[place];
        let has = |name: &String| table.columns.iter().any(|column| column.eq_ignore_ascii_case(name));
        let is_free = |held: &&FlowState| !given.contains_key(&held.flow) && held.key.iter().all(has);
        if let Some(held) = named(flow).into_iter().find(is_free).filter(|_| flow.fault.is_none()) {
            go_on(table, held, None, state)?;
            given.insert(held.flow.clone(), place);
        }
    }
    stored.give(&given);
    Ok(stored)
}

/// The ways in which a flow may have written the table's name.
fn spellings(table: &SeenTable) -> Vec<String> {
    let bare = [table.bare_name.clone(), quote_name(&table.bare_name)].into_iter().filter(|_| table.is_near);
    let names = [table.name.clone(), unquoted(&table.name)].into_iter().chain(bare);
    let cased = names.flat_map(|name| [name.clone(), name.to_lowercase(), name.to_uppercase()]);
    cased.collect::<IndexSet<_>>().into_iter().collect()
}

/// Puts the key, load and cursor of `held` in place of the suggested ones.
fn go_on(table: &mut SeenTable, held: &FlowState, recalled: Option<Recalled>, state: &State) -> Result<()> {
    let choice = table.choice.get_or_insert_default();
    table.key_was_promised &= choice.get("key") == Some(&json!(held.key));
    let (suggested_load, suggested_cursor) = (choice.shift_remove("load"), choice.shift_remove("cursor"));
    let cursor = match recalled {
        Some(Recalled { table, cursor, appends }) => {
            choice.insert("table".into(), json!(table));
            choice.extend(appends.then(|| ("write".into(), json!("append"))));
            (!cursor.is_empty()).then(|| json!(cursor))
        }
        None => suggested_cursor.filter(|_| held.watermark.is_some() && !held.key.is_empty()),
    };
    let logged = state.last_plain_mode(&held.flow)?.map(|mode| mode.to_string());
    let load = match logged.as_deref() {
        _ if cursor.is_some() && held.watermark.is_some() => Some(json!("incremental")),
        Some(load @ ("incremental" | "window" | "diff")) => Some(json!(load)),
        // Its cursor only decided between two rows of one key.
        Some(_) => cursor.is_some().then(|| json!("full")),
        None if cursor.is_some() => Some(json!("incremental")),
        None => suggested_load.filter(|load| load != "incremental"),
    };
    choice.insert("key".into(), json!(held.key));
    choice
        .extend([("load", load), ("cursor", cursor)].into_iter().filter_map(|(key, value)| Some((key.into(), value?))));
    Ok(())
}
