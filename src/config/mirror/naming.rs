//! The names of a mirror's flows, and the earlier names whose rows they adopt.

use std::collections::{HashMap, HashSet};

use indexmap::IndexSet;

use super::members::Member;
use crate::config::names::unquoted;
use crate::config::{SeenTable, Settings};

pub struct Names {
    pub name: String,
    pub renamed_from: Vec<String>,
    pub neighbours: Vec<String>,
    pub namesakes: Vec<String>,
}

/// For each of `members`.
pub fn names(settings: &Settings, members: &[Member<'_>]) -> Vec<Names> {
    let mut holders: HashMap<&str, usize> = HashMap::new();
    let mut alike: HashMap<String, Vec<&SeenTable>> = HashMap::new();
    for (place, table) in settings.stored.tables.iter().enumerate() {
        holders.extend(table.holds.iter().map(|name| (name.as_str(), place)));
        alike.entry(table.bare_name.to_lowercase()).or_default().push(table);
    }
    let mut namesakes: HashMap<(&str, String), usize> = HashMap::new();
    for Member { table, .. } in members {
        *namesakes.entry((&table.source, table.bare_name.to_lowercase())).or_default() += 1;
    }
    let of_flows = settings.flows.values().flat_map(|flow| flow.renamed_from.iter().chain([&flow.name]));
    let mut taken: HashSet<String> = of_flows.chain(settings.mirrors.keys()).cloned().collect();
    let mut take = |name: &String, place: usize| {
        holders.get(name.as_str()).is_none_or(|holder| *holder == place) && taken.insert(name.clone())
    };

    let mut names = Vec::new();
    for &Member { mirror, place, table } in members {
        let forms = |stem: &str| {
            let stem = stem.replace(char::is_control, "_");
            [(mirror.sources.len() == 1).then(|| stem.clone()), Some(format!("{stem}@{}", table.source))]
        };
        let keeps_bare_name = namesakes[&(table.source.as_str(), table.bare_name.to_lowercase())] == 1
            || table
                .holds
                .iter()
                .any(|name| *name == table.bare_name || name.starts_with(&format!("{}@", table.bare_name)));
        let bare = forms(&table.bare_name).into_iter().filter(|_| keeps_bare_name);
        let numbered = (2..).map(|number| format!("{}_{number}@{}", table.bare_name, table.source));
        let mut candidates = bare.chain(forms(&unquoted(&table.name))).flatten().chain(numbered);
        names.push(candidates.find(|name| take(name, place)).unwrap_or_default());
    }

    // A table's own history comes before what `renamed_from` asks for.
    let history = |(member, name): (&Member<'_>, &String)| -> Vec<String> {
        let earlier = member.table.holds.iter().chain(&member.table.former);
        earlier.filter(|old| *old != name && take(old, member.place)).cloned().collect()
    };
    let histories: Vec<Vec<String>> = members.iter().zip(&names).map(history).collect();

    let complete = |((&Member { mirror, place, table }, name), mut earlier): ((&Member<'_>, String), Vec<String>)| {
        let mut neighbours = IndexSet::new();
        for template in mirror.templates("renamed_from", table) {
            // Every source asks for a name without its own. The first gets it, unless another is known to hold it.
            if template.contains("{source}") || mirror.first_to_ask(&template, table) {
                // Under its own name it adopts the rows that it has in another table.
                earlier.extend(Some(table.fill(&template)).filter(|old| *old == name || take(old, place)));
            }
        }
        for source in &mirror.sources {
            let sibling = table.at(source);
            neighbours.extend(mirror.templates("renamed_from", &sibling).iter().map(|template| sibling.fill(template)));
        }
        neighbours.insert(format!("{}@", table.bare_name));
        let alike = alike[&table.bare_name.to_lowercase()].iter();
        neighbours.extend(alike.clone().flat_map(|table| table.holds.clone()));
        let namesakes = alike.filter(|other| other.source == table.source && other.name != table.name);
        let namesakes = namesakes.flat_map(|other| other.holds.clone()).collect();
        Names { name, renamed_from: earlier, neighbours: neighbours.into_iter().collect(), namesakes }
    };
    members.iter().zip(names).zip(histories).map(complete).collect()
}

impl super::Mirror {
    fn first_to_ask(&self, template: &String, table: &SeenTable) -> bool {
        let asks = |source: &&String| self.templates("renamed_from", &table.at(source)).contains(template);
        self.sources.iter().find(asks) == Some(&table.source)
    }
}

impl SeenTable {
    /// The table of this name in another source.
    fn at(&self, source: &str) -> Self {
        let (name, bare_name) = (self.name.clone(), self.bare_name.clone());
        Self { source: source.to_owned(), name, bare_name, has_twin: self.has_twin, ..Self::default() }
    }
}
