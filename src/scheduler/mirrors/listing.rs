//! Asking sources for their tables.

use std::collections::HashMap;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use crate::config::{SeenTable, Settings, Takers, unquoted};
use crate::model::{Cancel, Result};
use crate::scheduler::check::redacted;
use crate::scheduler::panics::catch_panic;
use crate::source::{Catalog, CatalogTable, SourceColumn, Sources, Suggestion, suggest};

/// How long sources may all be silent before those that have answered go ahead.
const PATIENCE: Duration = Duration::from_secs(4);

/// By source.
pub type Listings = Vec<Listing>;
type Listing = (String, Result<Vec<Sighting>>);

/// A table that its source lists.
pub struct Sighting {
    /// Only what the list says of it.
    pub table: SeenTable,
    /// `None` where they were not needed, or could not be read.
    pub columns: Option<Vec<SourceColumn>>,
    /// For a table that is to have a flow, and has no choice yet.
    pub suggestion: Option<Result<Suggestion>>,
}

/// Asks the sources side by side. With `describes_all`, known tables are described whether or not their flows need it.
///
/// `take` gets the listings that have come and the sources that are still silent: once, unless some keep it waiting.
pub fn list(
    settings: &Settings,
    names: &[String],
    sources: &Sources,
    describes_all: bool,
    cancel: &Cancel,
    take: &mut dyn FnMut(Listings, &[&String]) -> Result<()>,
) -> Result<()> {
    let stop = Cancel::default();
    let _hook = cancel.pass_on_to(&stop);
    let cancel = &stop;
    let takers = Takers::new(settings);
    let of_source = |name: &str, on_progress: &dyn Fn()| {
        let mut catalog = sources.catalog(&settings.sources[name], cancel)?;
        let listed = catalog.tables().map_err(|error| error.context(format!("cannot list the tables of {name}")))?;
        let known = settings.stored.tables.iter().filter(|table| table.source == name);
        let known: HashMap<&str, &SeenTable> = known.map(|table| (table.name.as_str(), table)).collect();
        let tells_near = listed.iter().any(|table| table.is_near);
        let folded = |name: &str| unquoted(name).to_lowercase();
        let mut alike: HashMap<String, usize> = HashMap::new();
        listed.iter().for_each(|table| *alike.entry(folded(&table.name)).or_default() += 1);
        let sight = |CatalogTable { name: table, bare_name, is_view, is_near }| {
            cancel.check()?;
            on_progress();
            let known = known.get(table.as_str());
            let is_chosen = known.is_some_and(|known| known.choice.is_some());
            let (source, is_near) = (name.to_owned(), is_near || !tells_near);
            // It stays, or what the config says of a twin that is gone would pass to this table.
            let has_twin = alike[&folded(&table)] > 1 || known.is_some_and(|known| known.has_twin);
            let table =
                SeenTable { source, name: table, bare_name, is_view, is_near, has_twin, ..SeenTable::default() };
            match takers.of(&table) {
                Some(mirror) if !is_chosen || describes_all || mirror.follows_columns() => {
                    describe(&mut catalog, table, is_chosen, settings)
                }
                _ => Ok(Sighting { table, columns: None, suggestion: None }),
            }
        };
        listed.into_iter().map(sight).collect::<Result<Vec<_>>>()
    };
    std::thread::scope(|scope| {
        // `None` is a sign of life.
        let (sender, messages) = mpsc::channel();
        for name in names {
            let (sender, of_source) = (sender.clone(), &of_source);
            scope.spawn(move || {
                let listing = catch_panic(|| of_source(name, &|| drop(sender.send(None))));
                drop(sender.send(Some((name.clone(), listing.map_err(|error| redacted(settings, &error))))));
            });
        }
        drop(sender);
        in_rounds(names, &messages, take).inspect_err(|_| stop.cancel())
    })
}

fn in_rounds(
    names: &[String],
    messages: &mpsc::Receiver<Option<Listing>>,
    take: &mut dyn FnMut(Listings, &[&String]) -> Result<()>,
) -> Result<()> {
    let (mut silent, mut come, mut is_first) = (Vec::from_iter(names), Listings::new(), true);
    loop {
        match messages.recv_timeout(PATIENCE) {
            Ok(listing) => come.extend(listing),
            Err(RecvTimeoutError::Timeout) if come.is_empty() && !is_first => {}
            Err(_) => {
                come.sort_by_key(|(source, _)| names.iter().position(|name| name == source));
                silent.retain(|name| come.iter().all(|(source, _)| source != *name));
                take(std::mem::take(&mut come), &silent)?;
                if silent.is_empty() {
                    return Ok(());
                }
                is_first = false;
            }
        }
    }
}

/// Fails only if the source is lost, since its other tables would then fare no better.
fn describe(catalog: &mut Catalog, table: SeenTable, is_chosen: bool, settings: &Settings) -> Result<Sighting> {
    let columns = catalog.columns(&table.name);
    let suggestion = (!is_chosen).then(|| columns.clone().and_then(|_| suggest(catalog, &table.name)));
    let mut errors =
        columns.as_ref().err().into_iter().chain(suggestion.iter().filter_map(|asked| asked.as_ref().err()));
    if let Some(error) = errors.find(|error| error.unreachable) {
        return Err(error.clone());
    }
    let suggestion = suggestion.map(|asked| asked.map_err(|error| redacted(settings, &error)));
    Ok(Sighting { table, columns: columns.ok(), suggestion })
}
