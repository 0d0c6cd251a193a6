//! Keeps runs on one table from overlapping.

use std::collections::HashSet;
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::time::Duration;

use crate::model::{Cancel, Result, TableName};
use crate::scheduler::panics::lock;

/// How long a claim on every table first keeps later claims waiting. Each further time it is twice as long.
const FIRST_PATIENCE: Duration = Duration::from_secs(30);

#[derive(Clone, Default)]
pub struct TableLocks(Arc<(Mutex<Queue>, Condvar)>);

#[derive(Default)]
struct Queue {
    tickets: u64,
    /// In order of arrival.
    claims: Vec<Claim>,
}

struct Claim {
    ticket: u64,
    /// `None` claims every table.
    tables: Option<HashSet<TableName>>,
    held: bool,
    /// A claim on every table lets others pass while one of the tickets below this is left.
    yields_to: u64,
}

/// Gives the tables back when it is dropped.
pub struct TableGuard {
    tables: TableLocks,
    ticket: u64,
}

impl Queue {
    /// Whether a claim on every table keeps others waiting. It does not while a run from before it
    /// lasts, or one hung source would stop all flows.
    fn is_due(&self, claim: &Claim) -> bool {
        !self.claims.iter().any(|other| other.held && other.ticket < claim.yields_to)
    }

    /// Claims on one table are served in turn. A claim gets all of its tables at once, so none waits in a circle.
    fn grant(&mut self, ticket: u64, tables: Option<&[&TableName]>) -> bool {
        let blocked = self.claims.iter().any(|other| match (tables, &other.tables) {
            (Some(mine), Some(theirs)) => other.ticket < ticket && mine.iter().any(|table| theirs.contains(table)),
            (Some(_), None) => other.held || (other.ticket < ticket && self.is_due(other)),
            (None, _) => other.held,
        });
        self.claims.iter_mut().filter(|claim| claim.ticket == ticket).for_each(|claim| claim.held = !blocked);
        !blocked
    }

    /// One of the runs that passed may hang too.
    fn yield_again(&mut self, ticket: u64) {
        let next = self.tickets + 1;
        self.claims.iter_mut().filter(|claim| claim.ticket == ticket).for_each(|claim| claim.yields_to = next);
    }
}

impl TableLocks {
    /// Takes `tables`, or with `None` every table. Calls `on_wait` once if that takes waiting.
    pub fn hold(&self, tables: Option<&[&TableName]>, cancel: &Cancel, on_wait: impl FnOnce()) -> Result<TableGuard> {
        let (queue, changed) = &*self.0;
        let (hold, granted) = {
            let mut queue = lock(queue);
            queue.tickets += 1;
            let ticket = queue.tickets;
            let claimed = tables.map(|tables| tables.iter().copied().cloned().collect());
            queue.claims.push(Claim { ticket, tables: claimed, held: false, yields_to: ticket });
            (TableGuard { tables: self.clone(), ticket }, queue.grant(ticket, tables))
        };
        if !granted {
            on_wait();
            let locks = self.clone();
            let _hook = cancel.on_cancel(move || locks.change(|_| ()));
            let waiting = |queue: &mut Queue| !cancel.is_cancelled() && !queue.grant(hold.ticket, tables);
            let mut patience = FIRST_PATIENCE;
            while changed
                .wait_timeout_while(lock(queue), patience, waiting)
                .unwrap_or_else(PoisonError::into_inner)
                .1
                .timed_out()
            {
                self.change(|queue| queue.yield_again(hold.ticket));
                patience = patience.saturating_mul(2);
            }
        }
        cancel.check().map(|()| hold)
    }

    fn change(&self, change: impl FnOnce(&mut Queue)) {
        change(&mut lock(&self.0.0));
        self.0.1.notify_all();
    }
}

impl Drop for TableGuard {
    fn drop(&mut self) {
        self.tables.change(|queue| queue.claims.retain(|claim| claim.ticket != self.ticket));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Whether the claim would have to wait. It gives up at once if so.
    fn waits(tables: &TableLocks, table: Option<&str>) -> bool {
        let cancel = Cancel::default();
        let table = table.map(|name| TableName::new("main", name));
        tables.hold(table.as_ref().as_ref().map(std::slice::from_ref), &cancel, || cancel.cancel()).is_err()
    }

    #[test]
    fn a_held_table_stops_only_claims_that_include_it() {
        let tables = TableLocks::default();
        let hold = tables
            .hold(Some(&[&TableName::new("main", "a"), &TableName::new("main", "c")]), &Cancel::default(), || ())
            .unwrap();
        assert_eq!(
            [Some("A"), Some("b"), Some("c"), None].map(|table| waits(&tables, table)),
            [true, false, true, true]
        );
        drop(hold);
        let _everything = tables.hold(None, &Cancel::default(), || panic!("nothing is held")).unwrap();
        assert!(waits(&tables, Some("b")));
    }

    #[test]
    fn a_waiting_purge_lets_other_tables_pass_and_then_gets_its_turn() {
        let tables = TableLocks::default();
        let hold = tables.hold(Some(&[&TableName::new("main", "a")]), &Cancel::default(), || ()).unwrap();
        let purge = tables.hold(None, &Cancel::default(), || {
            assert!(!waits(&tables, Some("b")));
            drop(hold);
        });
        assert!(purge.is_ok());
    }

    #[test]
    fn runs_that_overlap_cannot_keep_a_purge_waiting() {
        let tables = TableLocks::default();
        let hold = |name| tables.hold(Some(&[&TableName::new("main", name)]), &Cancel::default(), || ()).unwrap();
        let first = hold("a");
        let purge = tables.hold(None, &Cancel::default(), || {
            let passing = hold("b");
            drop(first);
            assert!(waits(&tables, Some("a")));
            tables.change(|queue| queue.yield_again(2));
            assert!(!waits(&tables, Some("a")));
            drop(passing);
        });
        assert!(purge.is_ok());
    }
}
