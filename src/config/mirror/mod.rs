//! A mirror, and the ordinary flows that it stands for.

mod condition;
mod expansion;
mod idle;
mod keys;
mod lapse;
mod members;
mod naming;
mod resolve;

pub(super) use expansion::expand;
pub use members::Takers;
pub(super) use resolve::resolve;

use super::names::{Glob, unquoted};
use super::{Flow, SeenTable, Settings};
use crate::model::Error;
use keys::Setting;

#[derive(Debug)]
pub struct Mirror {
    pub name: String,
    pub sources: Vec<String>,
    tables: Vec<Glob>,
    except: Vec<Glob>,
    schema: String,
    /// Those of `each`, then of the overrides by glob, then of those by name. The later wins.
    settings: Vec<Setting>,
    overrides: Vec<Glob>,
    /// Where the config has it.
    file: Option<String>,
    line: usize,
}

/// Which mirror a flow belongs to.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Mirrored {
    pub mirror: String,
    /// Its place in [`super::Stored::tables`]. `None` for a placeholder.
    pub table: Option<usize>,
    /// Its key was taken from the source's catalog, so nobody has agreed that two rows may share one.
    pub trusts_key: bool,
    /// The flows of its source's other tables of the same name, as after a move to another schema.
    pub namesakes: Vec<String>,
}

impl Mirror {
    /// A view is taken only when it is asked for: it usually repeats what the tables hold.
    fn lists(&self, table: &SeenTable) -> bool {
        self.sources.contains(&table.source)
            && if self.tables.is_empty() { !table.is_view } else { self.tables.iter().any(|glob| table.is(glob)) }
    }

    fn takes(&self, table: &SeenTable) -> bool {
        self.lists(table) && !self.except.iter().any(|glob| table.is(glob))
    }

    fn trusts_key(&self, table: &SeenTable) -> bool {
        let states_key = |setting: &&Setting| setting.key == "key" && setting.is_for(table) && setting.fits(table);
        table.key_was_promised && self.settings.iter().rfind(states_key).is_none_or(Setting::is_null)
    }

    /// Limits the table's `name` to its source, where the mirror has several.
    fn glob_for(&self, table: &SeenTable, name: &str) -> String {
        if self.sources.len() > 1 { format!("{name}@{}", table.source) } else { name.to_owned() }
    }

    /// Whether a table's flow changes as the table gains or loses a column.
    pub fn follows_columns(&self) -> bool {
        self.settings.iter().any(Setting::follows_columns)
    }
}

impl SeenTable {
    fn is(&self, glob: &Glob) -> bool {
        let at_source = |name: &str| format!("{name}@{}", self.source);
        if self.has_twin && !Glob::has_wildcards(&glob.text) {
            let names = [self.bare_name.clone(), self.name.clone(), unquoted(&self.name)];
            return names.iter().any(|name| *name == glob.text || at_source(name) == glob.text);
        }
        glob.matches_table(&self.name, &self.bare_name)
            || (glob.text.contains('@') && glob.matches_table(&at_source(&self.name), &at_source(&self.bare_name)))
    }
}

impl Flow {
    pub fn mirror_name(&self) -> Option<&str> {
        self.mirror.as_ref().map(|mirrored| mirrored.mirror.as_str())
    }

    /// Adds where a mirror's flow gets a key that `error` asks for, since it has no entry of its own.
    pub fn say_where_to_set(&self, key: &str, error: Error) -> Error {
        match self.mirror_name() {
            Some(mirror) => {
                error.hint(format!("this flow takes `{key}` from `each` or `override` in mirrors.{mirror}"))
            }
            None => error,
        }
    }

    /// It stands for the tables of a mirror's source that are not known, so that their absence shows.
    pub fn is_placeholder(&self) -> bool {
        self.mirror.as_ref().is_some_and(|mirrored| mirrored.table.is_none())
    }
}

impl Settings {
    /// Whether a mirror may have flows that are not known yet.
    pub fn has_placeholders(&self) -> bool {
        self.flows.values().any(Flow::is_placeholder)
    }
}
