//! From what the sources list to what is stored.

use std::collections::{HashMap, HashSet};

use indexmap::IndexMap;

use super::adoption::adopt;
use super::listing::{Listings, Sighting};
use crate::config::{SeenTable, Settings, Stored, Takers, Unlisted};
use crate::model::Result;
use crate::state::State;
use crate::warehouse::FlowState;

/// Gives the settings as they are with these listings, and the places of the tables that have just got
/// their choice. `held` is what the warehouse has, if it could be asked.
pub fn take_in(
    settings: Settings,
    listings: Listings,
    held: Option<&[FlowState]>,
    state: &State,
) -> Result<(Settings, HashSet<usize>)> {
    let (takers, mut stored) = (Takers::new(&settings), Stored::clone(&settings.stored));
    let id = |table: &SeenTable| (table.source.clone(), table.name.clone());
    let mut tables: IndexMap<_, SeenTable> = stored.tables.drain(..).map(|table| (id(&table), table)).collect();
    let mut described = Vec::new();
    for (source, listing) in listings {
        let sightings = match listing {
            Ok(sightings) => sightings,
            Err(error) => {
                stored.unlisted.insert(source, Unlisted { unreachable: error.unreachable, error });
                continue;
            }
        };
        stored.unlisted.shift_remove(&source);
        tables.values_mut().filter(|table| table.source == source).for_each(|table| table.is_gone = true);
        for Sighting { table: listed, columns, suggestion } in sightings {
            if !takers.want(&listed) && !tables.contains_key(&id(&listed)) {
                continue;
            }
            let table = tables.entry(id(&listed)).or_insert_with(|| listed.clone());
            (table.is_gone, table.is_view, table.is_near) = (false, listed.is_view, listed.is_near);
            table.has_twin = listed.has_twin;
            if let Some(columns) = &columns {
                let names: Vec<String> = columns.iter().map(|column| column.name.clone()).collect();
                table.lost_columns = takers.of(table).map_or(Vec::new(), |mirror| mirror.lost_columns(table, &names));
                table.columns = names;
            }
            match suggestion.filter(|_| table.choice.is_none()) {
                Some(Ok(suggestion)) => {
                    (table.choice, table.fault) = (Some(suggestion.flow_keys()), None);
                    table.key_was_promised = !suggestion.key.is_empty();
                    described.push((id(table), columns.unwrap_or_default()));
                }
                Some(Err(error)) => table.fault = Some(error),
                // A flow of its own loads it. Should that go, the mirror goes on as that flow did.
                None if takers.want(table) && takers.of(table).is_none() => table.choice = None,
                None => {}
            }
        }
    }
    if let Some(held) = held {
        // A table that came and went before it was loaded leaves nothing to keep.
        let loaded: HashSet<&String> = held.iter().map(|state| &state.flow).collect();
        tables.retain(|_, table| !table.is_gone || table.holds.iter().any(|name| loaded.contains(name)));
    }
    let described: HashMap<usize, _> =
        described.into_iter().filter_map(|(id, columns)| Some((tables.get_index_of(&id)?, columns))).collect();
    stored.tables = tables.into_values().collect();
    if stored == *settings.stored {
        return Ok((settings, HashSet::new()));
    }
    let mut settings = settings.with_stored(stored)?;
    if let Some(held) = held.filter(|held| !held.is_empty() && !described.is_empty()) {
        settings = settings.with_stored(adopt(&settings, &described, held, state)?)?;
    }
    Ok((settings, described.into_keys().collect()))
}
