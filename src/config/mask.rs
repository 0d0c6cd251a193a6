//! The masks of a flow's columns.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Changes, Feed, Flow, Load};
use crate::model::sql::{Syntax, lexer};

// Its names are stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Mask {
    Hash,
    Last4,
}

impl Mask {
    /// Stands for a value that is not shown.
    pub const HIDDEN: &str = "****";
}

fn is_same_name(a: &str, b: &str) -> bool {
    a.chars().flat_map(char::to_lowercase).eq(b.chars().flat_map(char::to_lowercase))
}

impl Flow {
    /// `column` is as the source spells it, in any case.
    pub fn mask_of(&self, column: &str) -> Option<Mask> {
        self.masks.iter().find(|(name, _)| is_same_name(name, column)).map(|(_, mask)| *mask)
    }

    /// The masked columns that this DuckDB condition names.
    pub fn masked_in(&self, condition: &str) -> Vec<String> {
        let tokens = lexer::tokens_in(condition, Syntax::DUCKDB);
        let is_call = |at: usize| tokens.get(at + 1).is_some_and(|next| next.is("("));
        let names: Vec<_> =
            tokens.iter().enumerate().filter(|(at, _)| !is_call(*at)).filter_map(|(_, token)| token.name()).collect();
        let masked = self.masks.iter().map(|(column, _)| column);
        masked.filter(|column| names.iter().any(|name| is_same_name(name, column))).cloned().collect()
    }

    /// The key of the config under which `column` steers the flow's reads, if it does.
    pub fn steers_by(&self, column: &str) -> Option<&'static str> {
        let feed = match &self.load {
            Load::Changes(Changes { feed: Feed::Table { op, position, .. }, .. }) => {
                vec![("changes.op", op), ("changes.position", position)]
            }
            _ => Vec::new(),
        };
        let mut steering = (self.key.iter().map(|name| ("key", name)))
            .chain(self.cursor.iter().chain(&self.tiebreakers).map(|name| ("cursor", name)))
            .chain(self.window_column.iter().map(|name| ("window_column", name)))
            .chain(feed);
        steering.find(|(_, name)| is_same_name(name, column)).map(|(role, _)| role)
    }
}
