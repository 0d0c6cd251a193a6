//! One step of a schedule.

use super::values;
use crate::config::node::At;
use crate::config::written::{self, List, Mode, Period, StepKeys};
use crate::config::{Action, ExportFormat, Flow, Glob, Named, Origin, Settings, Step, parse_duration};
use crate::model::{Purged, Result, Scope, Task};

const ACTIONS: [&str; 7] = ["flow", "together", "check", "export", "publish", "backup", "purge"];
const PERIOD_KEYS: [&str; 6] = ["past_days", "future_days", "month", "year", "from", "to"];

pub fn step(written: written::Step, at: &At<'_>, settings: &Settings) -> Result<Step> {
    let (mut keys, flow_at) = match written {
        written::Step::Name(name) => (StepKeys { flow: Some(name), ..StepKeys::default() }, at.clone()),
        written::Step::Keys(keys) => (*keys, at.key("flow")),
    };
    values::at_most_one(at, &ACTIONS)?;
    for (key, owner) in [("format", "export"), ("keep", "backup")].into_iter().filter(|(_, of)| !at.key(of).is_given())
    {
        values::refuse(at, &[key], &format!("`{key}` goes only with `{owner}`"), "remove it")?;
    }
    let continue_on_error = keys.continue_on_error.unwrap_or(false);
    let action = if let Some(name) = keys.flow.take() {
        let flow = one_flow(&name, &flow_at, settings)?;
        Action::Flow { task: task(keys, flow.as_slice(), at)?, flow: name }
    } else if let Some(names) = keys.together.take() {
        let (names, names_at) = (some_names(names, &at.key("together"))?, at.key("together"));
        let named = names.iter().enumerate().map(|(index, name)| one_flow(name, &names_at.item(index), settings));
        let flows: Vec<&Flow> = named.filter_map(Result::transpose).collect::<Result<_>>()?;
        settings.check_together(&names).map_err(|error| names_at.locate(error))?;
        Action::Together { task: task(keys, &flows, at)?, names }
    } else {
        upkeep(keys, at, settings)?
    };
    let mut step = Step { action, continue_on_error, flows: Default::default() };
    step.find_flows(settings);
    Ok(step)
}

/// A step that names no flow.
fn upkeep(keys: StepKeys, at: &At<'_>, settings: &Settings) -> Result<Action> {
    let (noun, action) = if let Some(dir) = keys.export {
        let dir = values::path(dir, &at.key("export"), &settings.dir)?;
        ("an export", Action::Export { dir, format: keys.format.unwrap_or(ExportFormat::Parquet) })
    } else if let Some(names) = keys.check {
        let at = at.key("check");
        let checks = settings.checks_named(&some_names(names, &at)?).map_err(|error| at.locate(error))?;
        ("a check", Action::Check { checks })
    } else if let Some(names) = keys.publish {
        let at = at.key("publish");
        let lakes = settings.lakes_named(&some_names(names, &at)?).map_err(|error| at.locate(error))?;
        ("a publish", Action::Publish { lakes })
    } else if let Some(dir) = keys.backup {
        if keys.keep == Some(0) {
            return Err(at.key("keep").error("that would remove the new backup too", "keep at least 1"));
        }
        ("a backup", Action::Backup { dir: values::path(dir, &at.key("backup"), &settings.dir)?, keep: keys.keep })
    } else if let Some(age) = keys.purge {
        let older_than = parse_duration(&age).map_err(|error| at.key("purge").locate(error))?;
        ("a purge", Action::Purge { age, task: Task::Purge { what: Purged::OlderThan(older_than), table: None } })
    } else {
        return Err(at.error("the step does nothing", format!("add one of `{}`", ACTIONS.join("`, `"))));
    };
    let keys_of_flows = [&["mode", "repair"][..], &PERIOD_KEYS].concat();
    values::refuse(at, &keys_of_flows, &format!("this key does not apply to {noun}"), "remove it").map(|()| action)
}

fn some_names(written: List<String>, at: &At<'_>) -> Result<Vec<String>> {
    match values::names(Some(written), at)? {
        names if names.is_empty() => Err(at.error("the step does nothing", "list what it is to run")),
        names => Ok(names),
    }
}

/// The flow of just this name, if there is one that can run.
fn one_flow<'a>(name: &str, at: &At<'_>, settings: &'a Settings) -> Result<Option<&'a Flow>> {
    Ok(match settings.named(name) {
        Ok(Named::One(flow)) => Some(flow).filter(|flow| flow.fault.is_none()),
        Ok(Named::Several(_)) => None,
        // The flows that it stands for may be yet to come.
        Err(_) if Glob::has_wildcards(name) || settings.has_placeholders() => None,
        Err(_) => Some(values::named("flow", name, &settings.flows, at)?),
    })
}

/// `flows` are those that the step names one by one.
fn task(keys: StepKeys, flows: &[&Flow], at: &At<'_>) -> Result<Task> {
    let StepKeys { mode, past_days, future_days, month, year, from, to, repair, .. } = keys;
    let period = values::period(Period { past_days, future_days, month, year, from, to }, at)?;
    let mode = mode.or((!period.is_empty()).then_some(Mode::Window));
    let repair = repair.unwrap_or(false);
    if repair && mode != Some(Mode::Verify) {
        return Err(at.key("repair").error("`repair` goes only with `mode: verify`", "say `mode: verify`"));
    }
    if matches!(mode, Some(Mode::Full | Mode::Sweep)) {
        values::refuse(at, &PERIOD_KEYS, "this mode covers every row", "remove the period, or say `mode: window`")?;
    }
    if let Some(Flow { name, .. }) = flows.iter().find(|flow| matches!(flow.origin, Origin::FeedOnly { .. }))
        && mode.is_some()
    {
        return Err(at.error(format!("{name} has only its change feed to read"), "give the flow `source` and `table`"));
    }
    if let Some(Flow { name, .. }) = flows.iter().find(|flow| flow.window_column.is_none())
        && (mode == Some(Mode::Window) || !period.is_empty())
    {
        return Err(at.error(format!("{name} can't run over a period"), "add `window_column` to the flow"));
    }
    let load = |scope| Task::Load { scope, force: false, dry_run: false };
    Ok(match mode {
        None => load(Scope::Configured),
        Some(Mode::Full) => load(Scope::Full),
        Some(Mode::Window) => load(Scope::Window(period)),
        Some(Mode::Verify) => Task::Verify { period, repair, force: false },
        Some(Mode::Sweep) => {
            flows.iter().try_for_each(|flow| check_sweep(flow, at))?;
            Task::Sweep { force: false, dry_run: false }
        }
    })
}

fn check_sweep(flow: &Flow, at: &At<'_>) -> Result<()> {
    let name = &flow.name;
    if flow.key.is_empty() {
        return Err(at.error(format!("a sweep compares keys, and {name} has none"), "add `key`, or say `mode: full`"));
    }
    match flow.bars_sweep() {
        Some(moving) => Err(at.error(
            format!("the filter of {name} uses {moving}, so a sweep would soft-delete rows as they age out of it"),
            "give the flow a filter that stays put, or say `sweep: { rolling: true }` if old rows should leave",
        )),
        None => Ok(()),
    }
}
