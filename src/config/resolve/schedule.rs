//! A schedule and its timer.

use croner::parser::{CronParser, FixedTimeRule};
use serde_json::Value;

use super::step::step;
use super::{probe, values};
use crate::config::node::At;
use crate::config::{Schedule, Settings, Timer, written};
use crate::model::Result;

pub fn schedule(name: &str, written: written::Schedule, at: &At<'_>, settings: &Settings) -> Result<Schedule> {
    values::name(name, at)?;
    values::at_most_one(at, &["cron", "every"])?;
    let mut as_json = serde_json::json!(written);
    tidy(&mut as_json);
    let timer = match written.cron {
        Some(pattern) => Some(cron(&pattern, &at.key("cron"))?),
        None => values::duration(written.every.as_deref(), &at.key("every"))?.map(Timer::Every),
    };
    if written.steps.0.is_empty() {
        return Err(at.key("steps").error("the schedule has no steps", "list the flows to run"));
    }
    let steps = written.steps.0.into_iter().enumerate();
    let mut schedule = Schedule {
        name: name.to_owned(),
        timer,
        probe: written.probe.map(|written| probe::probe(written, &at.key("probe"), settings)).transpose()?,
        steps: steps
            .map(|(index, written)| step(written, &at.key("steps").item(index), settings))
            .collect::<Result<_>>()?,
        written: as_json,
    };
    schedule.find_files(settings);
    Ok(schedule)
}

/// Drops the keys that were not given, and lets a probe's only table stand alone.
fn tidy(value: &mut Value) {
    match value {
        Value::Object(members) => {
            members.retain(|_, member| !member.is_null());
            if let Some(table) = members.get_mut("table").filter(|table| table.get(1).is_none()) {
                *table = table.get(0).cloned().unwrap_or_default();
            }
            members.values_mut().for_each(tidy);
        }
        Value::Array(items) => items.iter_mut().for_each(tidy),
        _ => {}
    }
}

fn cron(pattern: &str, at: &At<'_>) -> Result<Timer> {
    const FIX: &str = "give minute, hour, day, month and weekday, such as \"0 3 * * *\"";
    // By this rule `30 1,13 * * *` is a fixed time too, and runs once across a clock change.
    let cron =
        CronParser::builder().sloppy_ranges(true).fixed_time_rule(FixedTimeRule::NoWildcard).build().parse(pattern);
    let cause = match pattern.split_whitespace().count() {
        5..=7 => "minutes go from 0 to 59, hours from 0 to 23, days from 1 to 31, months to 12 and weekdays to 7",
        _ => "it needs five parts, with spaces between",
    };
    let cron = cron.map_err(|_| at.is_not("a cron pattern", cause).hint(FIX))?;
    let start = jiff::civil::datetime(2000, 1, 1, 0, 0, 0, 0);
    if cron.find_next_occurrence(&start, true).is_err() {
        return Err(at.error(format!("{} never comes due", at.shown()), FIX));
    }
    Ok(Timer::Cron(Box::new(cron)))
}
