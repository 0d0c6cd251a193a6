//! Which tables of a lake a publish looks at.

use indexmap::IndexMap;

use crate::config::Lake;
use crate::lake::location_of;
use crate::model::{Error, Result, TableName};

pub struct Target {
    pub location: TableName,
    /// `None` if the site has published this table before, and no longer does.
    pub view: Option<TableName>,
    /// Another view that has the same location.
    twin: Option<TableName>,
}

impl Target {
    pub fn name(&self) -> &TableName {
        self.view.as_ref().unwrap_or(&self.location)
    }

    pub fn require_own_location(&self) -> Result<()> {
        let Some(twin) = &self.twin else { return Ok(()) };
        let TableName { schema, name } = &self.location;
        Err(Error::failed(format!("{twin} would be published to {schema}/{name} too"))
            .hint("give one of the two another `into`, or leave it out of the lake's `tables`"))
    }
}

/// `earlier` are the locations in the site's claim. They keep their spelling, which a bucket tells apart.
pub fn targets(lake: &Lake, views: &[TableName], earlier: &[TableName]) -> Vec<Target> {
    let mut by_location: IndexMap<TableName, Vec<&TableName>> =
        earlier.iter().map(|location| (location_of(location), Vec::new())).collect();
    for view in views.iter().filter(|view| lake.takes(view)) {
        by_location.entry(location_of(view)).or_default().push(view);
    }
    let target = |(location, views): (TableName, Vec<&TableName>)| {
        let mut views = views.into_iter().cloned();
        Target { location, view: views.next(), twin: views.next() }
    };
    let mut targets: Vec<Target> = by_location.into_iter().map(target).collect();
    targets.sort_by_cached_key(|target| (target.name().schema.clone(), target.name().name.clone()));
    targets
}

/// A warning for each name or glob of the lake's `tables` that none of `views` answers to.
pub fn idle_globs(lake: &Lake, views: &[TableName]) -> Vec<String> {
    let idle = lake.tables.iter().filter(|glob| !views.iter().any(|view| glob.matches_view(view)));
    idle.map(|glob| format!("`{}` in the lake's `tables` matches no view", glob.text)).collect()
}
