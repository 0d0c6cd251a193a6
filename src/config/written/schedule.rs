//! A schedule as written.

use std::fmt;

use schemars::JsonSchema;
use serde::de::value::MapAccessDeserializer;
use serde::de::{MapAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};

use super::{List, Loose};
use crate::config::ExportFormat;
use crate::config::deserialize::NAME_OR_KEYS;

/// With neither `cron`, `every` nor `probe`, it runs only by hand.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Schedule {
    /// Minute, hour, day, month and weekday in `timezone`, such as "0 3 * * *".
    pub cron: Option<String>,
    /// An interval, such as 10m.
    pub every: Option<String>,
    /// A cheap query that fires the schedule when its answer changes.
    pub probe: Option<Probe>,
    /// What to run, in order.
    pub steps: List<Step>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Probe {
    /// The source to ask.
    pub source: String,
    /// What to ask. It may be left out beside `query`, and for a folder.
    pub rule: Option<Rule>,
    /// The table to watch. pg_counters takes several.
    pub table: Option<List<String>>,
    /// Another name for `table`.
    pub tables: Option<List<String>>,
    /// The column whose maximum count_max and max watch.
    pub column: Option<String>,
    /// One SELECT that gives one row.
    pub query: Option<String>,
    /// How often to ask. Default: 10s.
    pub every: Option<String>,
}

#[derive(Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Rule {
    CountMax,
    Count,
    Max,
    PgCounters,
    ChangeTracking,
    Query,
    Files,
}

/// A flow's name, or a step with options.
#[derive(Serialize, JsonSchema)]
#[serde(untagged)]
pub enum Step {
    Name(String),
    Keys(Box<StepKeys>),
}

/// Has one of `flow`, `together`, `check`, `export`, `publish`, `backup` and `purge`.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct StepKeys {
    /// What to run: a flow, a mirror, a name without its @source, or a glob.
    pub flow: Option<String>,
    /// Such names, whose flows are read in one snapshot of their source and commit in one transaction.
    pub together: Option<List<String>>,
    /// Default: the flow's own load, or window if a period is given.
    pub mode: Option<Mode>,
    /// The period starts this many days before today.
    pub past_days: Option<u32>,
    /// The period ends this many days after today.
    pub future_days: Option<u32>,
    /// 2026-03, current or previous.
    pub month: Option<String>,
    /// 2026, current or previous.
    pub year: Option<Loose>,
    /// The period's first day.
    pub from: Option<String>,
    /// The period's last day.
    pub to: Option<String>,
    /// With `mode: verify`, mend the differences.
    pub repair: Option<bool>,
    /// The folder to export the live rows to.
    pub export: Option<String>,
    /// The format of `export`. Default: parquet.
    pub format: Option<ExportFormat>,
    /// The lakes to publish to.
    pub publish: Option<List<String>>,
    /// The checks to run: names or globs. The step is held if one returns a row.
    pub check: Option<List<String>>,
    /// The folder to write a backup to, with the time in its name.
    pub backup: Option<String>,
    /// How many of the backups that this schedule wrote there stay. Default: all.
    pub keep: Option<u32>,
    /// Remove the rows that were soft-deleted at least this long ago, such as 90d.
    pub purge: Option<String>,
    /// Run the later steps even if this one fails or is held.
    pub continue_on_error: Option<bool>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Mode {
    Full,
    Window,
    Sweep,
    Verify,
}

/// Whole days in `timezone`.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Period {
    /// Starts this many days before today.
    pub past_days: Option<u32>,
    /// Ends this many days after today.
    pub future_days: Option<u32>,
    /// 2026-03, current or previous.
    pub month: Option<String>,
    /// 2026, current or previous.
    pub year: Option<Loose>,
    /// The first day.
    pub from: Option<String>,
    /// The last day.
    pub to: Option<String>,
}

/// By hand, because serde's untagged enums lose the error of the variant that was meant.
impl<'de> Deserialize<'de> for Step {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Either;
        impl<'de> Visitor<'de> for Either {
            type Value = Step;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str(NAME_OR_KEYS)
            }

            fn visit_str<E>(self, name: &str) -> Result<Step, E> {
                Ok(Step::Name(name.to_owned()))
            }

            fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Step, A::Error> {
                Deserialize::deserialize(MapAccessDeserializer::new(map)).map(Step::Keys)
            }
        }
        deserializer.deserialize_struct(NAME_OR_KEYS, &[], Either)
    }
}
