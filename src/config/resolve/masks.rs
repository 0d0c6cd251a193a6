//! Which columns may be masked, and when flows must agree on that.

use std::collections::HashMap;

use crate::config::node::At;
use crate::config::{Changes, Feed, Flow, Load, Mask, Settings};
use crate::model::{Error, Result, TableName};

pub fn check(flow: &Flow, at: &At<'_>, settings: &Settings) -> Result<()> {
    for (name, mask) in &flow.masks {
        let at = at.key("mask").key(name);
        let in_condition =
            flow.deleted_when.as_deref().is_some_and(|condition| flow.masked_in(condition).contains(name));
        let is_constant = flow.constants.iter().any(|constant| constant.is_named(name));
        let role =
            flow.steers_by(name).or(in_condition.then_some("deleted_when")).or(is_constant.then_some("constants"));
        if let Some(role) = role {
            let cause = format!("{name} cannot be masked, since `{role}` needs its clear values");
            return Err(at.error(cause, format!("remove the mask, or use another column in `{role}`")));
        }
        if flow.mask_of(name) != Some(*mask) {
            return Err(at.error("only case tells this column from another", "remove one of the two"));
        }
        let needer = match (mask, &flow.load) {
            (Mask::Hash, _) => "the mask `hash`",
            (_, Load::Diff) => "a masked diff load",
            (_, Load::Changes(Changes { feed: Feed::Files { .. }, .. })) => "a masked feed of files",
            _ => continue,
        };
        if settings.mask_key.is_none() {
            let fix = "add `mask_key: ${MASK_KEY}` at the top of the config, with a long random value";
            return Err(at.error(format!("{needer} needs `mask_key`"), fix));
        }
    }
    Ok(())
}

/// The flows that share a table with one that masks a column otherwise, each with that error.
pub fn disagreements(settings: &Settings) -> Vec<(String, Error)> {
    let mut by_table: HashMap<&TableName, Vec<&Flow>> = HashMap::new();
    let sound = || settings.flows.values().filter(|flow| flow.fault.is_none());
    sound().for_each(|flow| by_table.entry(&flow.into).or_default().push(flow));
    let error = |flow: &Flow| {
        let (other, column) = by_table[&flow.into].iter().find_map(|other| {
            let mut names = masked_columns(settings, flow).chain(masked_columns(settings, other));
            Some((&other.name, names.find(|name| flow.mask_of(name) != other.mask_of(name))?))
        })?;
        let cause = format!("{} and {other} share {}, but differ in the mask of {column}", flow.name, flow.into);
        Some((flow.name.clone(), Error::usage(cause).hint("give both the same `mask`")))
    };
    sound().filter_map(error).collect()
}

/// A mirror's flow has the masks of all the mirror's tables.
fn masked_columns<'s>(settings: &'s Settings, flow: &'s Flow) -> impl Iterator<Item = &'s String> {
    let seen = flow.mirror.as_ref().and_then(|mirror| mirror.table).map(|place| &settings.stored.tables[place]);
    let is_lacking = move |name: &str| {
        seen.is_some_and(|seen| flow.does_without(name, &seen.columns.iter().map(String::as_str).collect::<Vec<_>>()))
    };
    flow.masks.iter().map(|(name, _)| name).filter(move |name| !is_lacking(name))
}
