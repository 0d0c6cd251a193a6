//! One try at the flows of a group: one after the other, in one snapshot of their source and in one transaction.

use std::cell::{Cell, RefCell};
use std::collections::HashSet;

use super::run::{Attempt, Context, Group, Member};
use super::tasks;
use crate::config::{Feed, Flow, Load, Origin, Relation};
use crate::model::words::sample;
use crate::model::{Error, ErrorKind, Outcome, Result};
use crate::os::failpoint;
use crate::warehouse::Transaction;

/// While a member is at work, `at` is its place. So after an error it names the member whose error that is.
pub fn perform(
    members: &[Member<'_>],
    tx: &Transaction,
    outcomes: &[RefCell<Outcome>],
    at: &Cell<Option<usize>>,
) -> Result<()> {
    let Member { context, task, .. } = &members[0];
    let flows: Vec<&Flow> = members.iter().filter_map(|member| context.settings.flows.get(member.flow)).collect();
    let (group, warning) = open(context, &flows)?;
    outcomes.iter().for_each(|outcome| outcome.borrow_mut().warnings.extend(warning.clone()));
    if !task.is_dry() {
        // Once the first member has written, it would be too late to create them outside the transaction.
        let schemas: HashSet<&String> = flows.iter().map(|flow| &flow.into.schema).collect();
        schemas.into_iter().try_for_each(|schema| tx.create_schema(schema))?;
    }
    for (place, (Member { context, flow, task }, outcome)) in members.iter().zip(outcomes).enumerate() {
        at.set(Some(place));
        let context = &Context { group: Some(&group), ..*context };
        tasks::perform(Attempt { context, task, tx, outcome }, flow)?;
        context.settings.flows.get(*flow).into_iter().for_each(|flow| tx.note_written(&flow.into));
        failpoint::reach("between-members");
    }
    at.set(None);
    Ok(())
}

/// Takes the snapshot, and gives the warning if there is none for all of the flows.
fn open(context: &Context<'_>, flows: &[&Flow]) -> Result<(Group, Option<String>)> {
    let Context { settings, sources, cancel, .. } = context;
    let name = flows.iter().find_map(|flow| flow.snapshot_source()).unwrap_or_default();
    let relations: Vec<&Relation> = flows.iter().flat_map(|flow| relations(flow)).collect();
    let shared = settings.sources.get(name).map_or(Ok(None), |source| sources.share(source, &relations, cancel))?;
    let warning = match shared.as_ref().and_then(|shared| shared.left_out.as_deref()) {
        Some([]) => None,
        Some(tables) => Some(format!("{name} has no snapshot of {}", sample(tables, 10))),
        None => Some(format!("{name} has no snapshot")),
    };
    let warning = warning.map(|cause| format!("{cause}, so the flows commit together but may show different moments"));
    let (flows, reader) = (flows.iter().map(|flow| flow.name.clone()).collect(), shared.map(|shared| shared.reader));
    Ok((Group { flows, reader: reader.map(RefCell::new) }, warning))
}

fn relations(flow: &Flow) -> impl Iterator<Item = &Relation> {
    let table = if let Origin::Source { relation, .. } = &flow.origin { Some(relation) } else { None };
    let feed = if let Load::Changes(changes) = &flow.load { Some(&changes.feed) } else { None };
    table.into_iter().chain(if let Some(Feed::Table { relation, .. }) = feed { Some(relation) } else { None })
}

/// What `error` of the member `culprit` means for another one, which has run already or not.
pub fn shared_error(error: &Error, culprit: &str, has_run: bool) -> Error {
    let fate = if has_run { "rolled back" } else { "not read" };
    let ending = if error.kind == ErrorKind::Held { "was held" } else { "failed" };
    let cause = error.message.lines().next().unwrap_or_default();
    let message = format!("{fate}, since {culprit} of its group {ending}: {cause}");
    Error { message, hints: Vec::new(), ..error.clone() }
}
