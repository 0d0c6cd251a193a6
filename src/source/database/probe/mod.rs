//! Cheap questions whose answer changes when the data does.

mod query;
mod turns;

use std::sync::Arc;
use std::time::{Duration, Instant};

use query::ProbeQuery;
pub use query::Reading;
use turns::Turns;

use crate::config::{DialectName, ProbeRule, Source, SourceKind};
use crate::model::{Cancel, Result};

const SLOW: Duration = Duration::from_secs(1);

/// Asks one probe's question again and again. The probes of a source share one connection,
/// outside `connections`, and make a new one after a failure.
pub struct Prober {
    turns: Arc<Turns>,
    rule: ProbeRule,
    cancel: Cancel,
    /// Worked out on the first reading, and again after a failure.
    query: Option<ProbeQuery>,
}

/// What `probe test` shows.
pub struct ProbeTrial {
    pub sql: String,
    pub reading: Reading,
    pub elapsed: Duration,
    pub warnings: Vec<String>,
}

impl Prober {
    /// Does not connect yet.
    pub fn new(source: &Source, rule: &ProbeRule, cancel: &Cancel) -> Self {
        Self { turns: Turns::of(source), rule: rule.clone(), cancel: cancel.clone(), query: None }
    }

    pub fn read(&mut self) -> Result<Reading> {
        self.turns.take(&self.cancel, |connection| {
            let query = self.query.take().map_or_else(|| ProbeQuery::new(connection, &self.rule), Ok)?;
            let reading = query.ask(connection, &self.rule)?;
            self.query = Some(query);
            Ok(reading)
        })
    }

    /// Reads once, and fails on a value that can never change.
    pub fn trial(&mut self) -> Result<ProbeTrial> {
        self.turns.take(&self.cancel, |connection| {
            let query = ProbeQuery::new(connection, &self.rule)?;
            let start = Instant::now();
            let reading = query.ask(connection, &self.rule)?;
            let elapsed = start.elapsed();
            let mut warnings = query::warnings(connection, &self.rule, &reading)?;
            if elapsed > SLOW {
                warnings.push(format!("the probe is slow ({elapsed:.1?}); ask less often, or choose a cheaper rule"));
            }
            Ok(ProbeTrial { sql: query.sql, reading, elapsed, warnings })
        })
    }
}

/// The dialect that a source speaks, learned on its probes' connection. An HTTP source or a folder has none.
pub fn dialect_of(source: &Source, cancel: &Cancel) -> Result<Option<DialectName>> {
    if let SourceKind::Http(_) | SourceKind::Files(_) = source.kind {
        return Ok(None);
    }
    Turns::of(source).take(cancel, |connection| Ok(Some(connection.dialect.profile().name)))
}
