//! From the tables that mirrors have seen to their flows.

use std::collections::HashMap;

use super::members::{Member, members};
use super::naming::{Names, names};
use super::{Mirror, Mirrored};
use crate::config::node::{At, Content, Node};
use crate::config::{Flow, Origin, SeenTable, Settings, Stored, resolve};
use crate::model::{Error, Result, TableName};

/// Adds the mirrors' flows to those that the settings have.
pub fn expand(settings: &mut Settings) -> Result<()> {
    if settings.mirrors.is_empty() {
        return Ok(());
    }
    let known = settings.clone();
    let members = members(&known);
    let misspelled: HashMap<&str, Vec<bool>> = (known.mirrors.values())
        .map(|mirror| (mirror.name.as_str(), mirror.misspelled(&mirror.tables_among(&members))))
        .collect();
    let mut loaders: HashMap<TableName, Vec<Loader<'_>>> = HashMap::new();
    known.flows.values().for_each(|flow| loaders.entry(flow.into.clone()).or_default().push(Loader::Flow(flow)));
    for member in &members {
        if let Some(view) = member.mirror.view_of(member.table) {
            loaders.entry(view).or_default().push(Loader::Member(member));
        }
    }

    for (member, Names { name, renamed_from, neighbours, namesakes }) in members.iter().zip(names(&known, &members)) {
        let &Member { mirror, place, table } = member;
        let view = mirror.view_of(table);
        let collision = view.as_ref().and_then(|view| collision(member, view, &loaders[view]));
        // A newcomer that collides has no part in the table.
        let view = view.filter(|_| collision.is_none() || !table.holds.is_empty());
        let resolved = match (collision, &table.choice) {
            (Some(collision), _) => Err(collision),
            (None, Some(_)) => mirror.flow(&name, table, &misspelled[mirror.name.as_str()], settings),
            (None, None) => Err(table
                .fault
                .clone()
                .or_else(|| unlisted(&known.stored, &table.source))
                .unwrap_or_else(|| Error::failed("its key and load are not chosen yet").hint(mirror.look_hint()))),
        };
        let mut flow = resolved.or_else(|fault| {
            let (source, into) = (Some(table.source.clone()), view.unwrap_or_else(|| mirror.no_view()));
            settings.faulty(&name, source, Some(table.name.clone()), into, fault)
        })?;
        if table.is_gone {
            flow.fault = Some(mirror.gone(table, &known.stored));
        }
        let mirror = Some(Mirrored {
            mirror: mirror.name.clone(),
            table: Some(place),
            trusts_key: mirror.trusts_key(table),
            namesakes,
        });
        settings.flows.insert(name, Flow { renamed_from, neighbours, mirror, ..flow });
    }
    known.mirrors.values().try_for_each(|mirror| mirror.add_placeholders(&known.stored, settings))
}

enum Loader<'a> {
    Flow(&'a Flow),
    Member(&'a Member<'a>),
}

/// The sources of one mirror share a table, and so do tables that were given the same `into` in so many words.
fn collision(&Member { mirror, place, table }: &Member<'_>, view: &TableName, loaders: &[Loader<'_>]) -> Option<Error> {
    let is_meant =
        |mirror: &Mirror, table| mirror.templates("into", table).iter().any(|into| !into.contains("{table}"));
    let rival = loaders.iter().find_map(|loader| match loader {
        Loader::Flow(flow) => {
            let is_branch = matches!(&flow.origin, Origin::Source { source, .. } | Origin::FeedOnly { source: Some(source) }
                if *source != table.source && mirror.sources.contains(source));
            (!is_branch && !is_meant(mirror, table)).then(|| format!("the flow {}", flow.name))
        }
        Loader::Member(other) => {
            let is_branch = other.mirror.name == mirror.name && other.table.source != table.source;
            let was_first = !table.holds.is_empty() && other.table.holds.is_empty();
            let shares = is_branch || (is_meant(mirror, table) && is_meant(other.mirror, other.table));
            (other.place != place && !shares && !was_first).then(|| format!("{} of {}", other.table.name, other.table.source))
        }
    })?;
    let error = Error::usage(format!("{} of {} and {rival} would both load into {view}", table.name, table.source));
    Some(
        error.hint(format!(
            "in mirrors.{}, name one in `except`, or give one its own `into` in `override`",
            mirror.name
        )),
    )
}

fn unlisted(stored: &Stored, source: &str) -> Option<Error> {
    stored.unlisted.get(source).map(|unlisted| Error { unreachable: unlisted.unreachable, ..unlisted.error.clone() })
}

impl Mirror {
    pub(super) fn tables_among<'a>(&self, members: &[Member<'a>]) -> Vec<&'a SeenTable> {
        members.iter().filter(|member| member.mirror.name == self.name).map(|member| member.table).collect()
    }

    fn flow(&self, name: &str, table: &SeenTable, misspelled: &[bool], settings: &mut Settings) -> Result<Flow> {
        self.lapse(table).map_or(Ok(()), Err)?;
        let draft = self.draft(table, misspelled);
        let node = Node { line: self.line, content: Content::Map(draft.keys) };
        let at = At::under(self.file.as_deref(), &node, format!("mirrors.{}", self.name));
        let mut flow = resolve::flow(name, at.read()?, &at, settings)?;
        for (column, mask) in &draft.unread_masks {
            flow.masks.push((column.clone(), at.with(mask).read()?));
        }
        Ok(Flow { optional_columns: draft.optional_columns, ..flow })
    }

    fn no_view(&self) -> TableName {
        TableName::new(&self.schema, "*")
    }

    fn look_hint(&self) -> String {
        format!("to look at its source: mirrorpond run {}", crate::model::words::shell_word(&self.name))
    }

    fn gone(&self, table: &SeenTable, stored: &Stored) -> Error {
        let is_namesake = |other: &SeenTable| {
            other.source == table.source
                && other.name != table.name
                && other.bare_name.eq_ignore_ascii_case(&table.bare_name)
        };
        let name = if stored.tables.iter().any(is_namesake) { &table.name } else { &table.bare_name };
        Error::failed(format!(
            "the table {} is gone from {}, or hidden from this login; its rows are kept",
            table.name, table.source
        ))
        .hint(format!(
            "if that is meant, add {} to `except` in mirrors.{}",
            self.glob_for(table, name),
            self.name
        ))
    }

    /// An outage needs none where the source has flows, since they fail by themselves.
    fn add_placeholders(&self, stored: &Stored, settings: &mut Settings) -> Result<()> {
        for source in &self.sources {
            let has_tables = stored.tables.iter().any(|table| table.source == *source && self.takes(table));
            let fault = match unlisted(stored, source) {
                Some(error) if !(has_tables && error.unreachable) => error,
                None if !has_tables => Error::failed(format!("{source} has no table that the mirror takes"))
                    .hint(format!("see `tables` and `except` in mirrors.{}, and the login's rights", self.name)),
                _ => continue,
            };
            let mut name = format!("{}@{source}", self.name);
            while settings.flows.contains_key(&name) {
                name.insert(0, '_');
            }
            let flow = settings.faulty(&name, Some(source.clone()), None, self.no_view(), fault)?;
            let mirror = Some(Mirrored { mirror: self.name.clone(), ..Mirrored::default() });
            settings.flows.insert(name, Flow { mirror, ..flow });
        }
        Ok(())
    }
}
