//! What `check` finds of a lake.

use super::targets::{idle_globs, targets};
use super::tenure::Tenure;
use crate::config::{Lake, Settings};
use crate::lake::Store;
use crate::model::words::count;
use crate::model::{Cancel, Result, TableName};
use crate::state::State;
use crate::sync::check::Finding;

pub fn try_lake(lake: &Lake, settings: &Settings, state: &State, cancel: &Cancel) -> Finding {
    let flows = settings.flows.values().filter(|flow| !flow.is_placeholder());
    let views = Vec::from_iter(flows.map(|flow| flow.into.clone()).collect::<indexmap::IndexSet<TableName>>());
    let mut warnings = idle_globs(lake, &views);
    let mut trial = || -> Result<String> {
        let store = Store::open(lake, cancel)?;
        let tenure = Tenure::read(&store, lake, state)?;
        tenure.require_mounted()?;
        warnings.extend(tenure.former_names(settings, cancel)?);
        if store.lacks_folder() {
            warnings.push(format!("the folder {} does not exist; the first publish makes it", lake.address));
        } else {
            store.try_writing()?;
        }
        tenure.require_own()?;
        let targets = targets(lake, &views, &[]);
        targets
            .iter()
            .try_for_each(|target| target.require_own_location().map_err(|error| error.context(target.name())))?;
        Ok(format!("{} to {}, as the site {}", count(targets.len() as u64, "table"), lake.address, lake.site))
    };
    let (summary, error) = match trial() {
        Ok(summary) => (summary, None),
        Err(error) => ("failed".to_owned(), Some(settings.redactor.redact(&error.to_string()))),
    };
    Finding { kind: "lake", name: lake.name.clone(), summary, error, warnings, odbc: None }
}
