//! The checks that names stand for, and what each reads.

use super::{Glob, Settings, reads};
use crate::model::{Error, ErrorKind, Result, TableName, find_name};

impl Settings {
    /// In the config's order. No names stand for all.
    pub fn checks_named(&self, typed: &[String]) -> Result<Vec<String>> {
        let names: Vec<&String> = self.checks.keys().collect();
        if names.is_empty() {
            return Err(Error::usage("the config has no checks")
                .hint("add one, as in checks: { no_negative_totals: FROM orders WHERE total < 0 }"));
        }
        let mut chosen = vec![typed.is_empty(); names.len()];
        for typed in typed {
            let glob = Glob::new(typed);
            let matching: Vec<usize> = (0..names.len()).filter(|place| glob.matches(names[*place])).collect();
            match find_name("check", typed, &names) {
                Ok(place) => chosen[place] = true,
                Err(error) if matching.is_empty() => return Err(Error { kind: ErrorKind::Usage, ..error }),
                Err(_) => matching.into_iter().for_each(|place| chosen[place] = true),
            }
        }
        Ok(names.into_iter().zip(chosen).filter(|(_, is_chosen)| *is_chosen).map(|(name, _)| name.clone()).collect())
    }

    /// The flows' views that this DuckDB SQL reads.
    pub fn views_read(&self, sql: &str) -> Vec<TableName> {
        reads::views_read(sql, &self.flows.values().map(|flow| flow.into.clone()).collect::<Vec<_>>())
    }
}
