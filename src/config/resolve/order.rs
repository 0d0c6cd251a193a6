//! How flows stand to each other: their names, and who reads whose table.

use indexmap::{IndexMap, IndexSet};

use crate::config::node::At;
use crate::config::{Flow, Origin, reads};
use crate::model::{Error, Result, TableName};

pub fn arrange(flows: &mut IndexMap<String, Flow>, at: &At<'_>) -> Result<()> {
    for (index, flow) in flows.values().enumerate() {
        check_name(flow, flows.values().take(index), &at.key(&flow.name))?;
    }
    sort(flows).map_err(|cycle| cycle_error(&cycle, &at.key(&cycle[0])))
}

pub fn cycle_error(cycle: &[String], at: &At<'_>) -> Error {
    let cause = format!("the flows form a cycle: {}", cycle.join(" reads "));
    at.error(cause, "no flow may read its own result: change a query, or an `into`")
}

/// Notes what each transform reads, and puts every flow after those that it reads, or gives a cycle.
pub fn sort(flows: &mut IndexMap<String, Flow>) -> Result<(), Vec<String>> {
    let views: Vec<TableName> = flows.values().map(|flow| flow.into.clone()).collect();
    let mut needs = Vec::new();
    for flow in flows.values_mut() {
        let condition = flow.delete_where.as_ref().map(|condition| format!("SELECT 1 WHERE {condition}"));
        let mut tables = condition.map_or_else(Vec::new, |sql| reads::views_read(&sql, &views));
        tables.retain(|table| *table != flow.into);
        if let Origin::Warehouse { query, reads } = &mut flow.origin {
            *reads = reads::views_read(query, &views);
            tables.extend(reads.iter().cloned());
        }
        let others = if tables.is_empty() { 0..0 } else { 0..views.len() };
        needs.push(others.filter(|&other| tables.contains(&views[other])).collect::<Vec<_>>());
        flow.inputs = tables;
    }
    let mut order = IndexSet::new();
    for first in 0..views.len() {
        visit(first, &needs, &mut Vec::new(), &mut order)
            .map_err(|cycle| cycle.iter().map(|&index| flows[index].name.clone()).collect::<Vec<_>>())?;
    }
    let mut unsorted: Vec<_> = flows.drain(..).map(Some).collect();
    flows.extend(order.into_iter().filter_map(|index| unsorted[index].take()));
    Ok(())
}

/// Adds `flow` to `order` after all that it needs, or gives a cycle.
fn visit(
    flow: usize,
    needs: &[Vec<usize>],
    trail: &mut Vec<usize>,
    order: &mut IndexSet<usize>,
) -> Result<(), Vec<usize>> {
    if let Some(start) = trail.iter().position(|&earlier| earlier == flow) {
        return Err([&trail[start..], &[flow]].concat());
    }
    if !order.contains(&flow) {
        trail.push(flow);
        needs[flow].iter().try_for_each(|&needed| visit(needed, needs, trail, order))?;
        trail.pop();
        order.insert(flow);
    }
    Ok(())
}

/// Refuses a flow whose names clash with those of `others`.
pub fn check_name<'a>(flow: &Flow, others: impl Iterator<Item = &'a Flow>, at: &At<'_>) -> Result<()> {
    let still_there = |old: &str| {
        Err(at.key("renamed_from").error(format!("{old} is still a configured flow"), "name a flow that is gone"))
    };
    if flow.renamed_from.contains(&flow.name) {
        return still_there(&flow.name);
    }
    for other in others {
        if other.name.eq_ignore_ascii_case(&flow.name) && other.into == flow.into {
            let cause = format!("only case tells this flow from {}, and both write to {}", other.name, flow.into);
            return Err(at.error(cause, "rename one of the two"));
        }
        if other.history != flow.history && other.into == flow.into && other.fault.is_none() {
            let cause = format!("this flow and {} both write to {}, but differ in `history`", other.name, flow.into);
            return Err(at.error(cause, "give both the same"));
        }
        if flow.renamed_from.contains(&other.name) {
            return still_there(&other.name);
        }
        if other.renamed_from.contains(&flow.name) {
            let cause = format!("{} is still a configured flow, but {} adopts its rows", flow.name, other.name);
            return Err(at.error(cause, format!("remove this flow, or the `renamed_from` of {}", other.name)));
        }
        if let Some(old) = flow.renamed_from.iter().find(|old| other.renamed_from.contains(old)) {
            let cause = format!("{} also adopts the rows of {old}", other.name);
            return Err(at.key("renamed_from").error(cause, "keep one of the two"));
        }
    }
    Ok(())
}
