//! What `check` says of the mirrors.

use indexmap::IndexSet;

use super::listing::list;
use super::names::note_names;
use super::sightings::take_in;
use crate::config::{Mirror, SeenTable, Settings};
use crate::model::words::count;
use crate::model::{Cancel, Result};
use crate::source::Sources;
use crate::state::State;
use crate::sync::Finding;
use crate::warehouse::FlowState;

/// Gives the settings that the next run would have, and stores nothing.
pub fn look_and_report(
    settings: Settings,
    state: &State,
    held: Option<&[FlowState]>,
    cancel: &Cancel,
) -> Result<(Settings, Vec<Finding>)> {
    let sources: IndexSet<String> = settings.mirrors.values().flat_map(|mirror| mirror.sources.clone()).collect();
    let mut listings = Vec::new();
    list(&settings, &Vec::from_iter(sources), &Sources::default(), true, cancel, &mut |come, _| {
        listings.extend(come);
        cancel.check()
    })?;
    let sightings = listings.iter().filter_map(|(_, listing)| listing.as_ref().ok()).flatten();
    let listed: Vec<SeenTable> = sightings.map(|sighting| sighting.table.clone()).collect();
    let (mut settings, new) = take_in(settings, listings, held, state)?;
    if let Some(held) = held {
        settings = note_names(settings, held)?;
    }
    let finding = |mirror: &Mirror| {
        let flows = settings.flows.values().filter_map(|flow| flow.mirror.as_ref());
        let places: Vec<usize> = flows.filter(|of| of.mirror == mirror.name).filter_map(|of| of.table).collect();
        let (flows, sources) = (count(places.len() as u64, "flow"), count(mirror.sources.len() as u64, "source"));
        let new = places.iter().filter(|place| new.contains(place)).count();
        // What matches nothing here may be meant for a source that is down.
        let is_whole = mirror.sources.iter().all(|source| !settings.stored.unlisted.contains_key(source));
        let mut warnings = if is_whole { mirror.idle_parts(&settings, &listed) } else { Vec::new() };
        warnings.extend(mirror.diverted_tables(&settings));
        Finding {
            kind: "mirror",
            name: mirror.name.clone(),
            summary: format!("{flows} from {sources}, {new} of them new"),
            error: None,
            odbc: None,
            warnings,
        }
    };
    let findings = settings.mirrors.values().map(finding).collect();
    Ok((settings, findings))
}
