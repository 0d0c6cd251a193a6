//! Which flows can be read in one snapshot.

use super::{Feed, Flow, Load, Named, Origin, Settings};
use crate::model::{Error, Result};

impl Flow {
    /// The source that has all that the flow reads. A transform has none, nor has a feed of files.
    pub fn snapshot_source(&self) -> Option<&str> {
        match (&self.origin, &self.load) {
            (_, Load::Changes(changes)) if matches!(changes.feed, Feed::Files { .. }) => None,
            (Origin::Source { source, .. }, _) => Some(source),
            (Origin::FeedOnly { source }, _) => source.as_deref(),
            (Origin::Warehouse { .. }, _) => None,
        }
    }
}

impl Settings {
    /// Refuses a flow that is named by itself, and yet would be read together with none of the others.
    pub fn check_together(&self, names: &[String]) -> Result<()> {
        let named = || names.iter().filter_map(|name| self.named(name).ok());
        let all: Vec<&Flow> = named().flat_map(Named::all).collect();
        for flow in named().filter_map(|named| if let Named::One(flow) = named { Some(flow) } else { None }) {
            let name = &flow.name;
            let Some(source) = flow.snapshot_source() else {
                return Err(Error::usage(format!(
                    "{name} reads the warehouse or change files, which no snapshot covers"
                ))
                .hint("run it after the others"));
            };
            let others = || all.iter().filter(|other| other.name != *name);
            if let Some((other, elsewhere)) = others().find_map(|other| Some((&other.name, other.snapshot_source()?)))
                && others().all(|other| other.snapshot_source() != Some(source))
            {
                return Err(Error::usage(format!(
                    "{name} reads {source} and {other} reads {elsewhere}, so they share no snapshot"
                ))
                .hint("name flows of one source"));
            }
        }
        Ok(())
    }
}
