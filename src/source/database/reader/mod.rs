//! The [`Reader`] of a database.

mod highest;
mod read;
mod relations;
mod snapshot;
mod traces;

use std::collections::HashMap;

use jiff::Timestamp;
use jiff::tz::TimeZone;

use super::connection::Connection;
use super::pool::{Lease, Pool};
use super::summaries::Summariser;
use super::{cross_check, ranges};
use crate::config::{Relation, Source, SourceKind};
use crate::model::digest::Digest;
use crate::model::sql::Syntax;
use crate::model::summary::{Grouping, Summaries};
use crate::model::{Cancel, Error, ErrorKind, Result, Value, Variables};
use crate::source::dialect::{self, Snapshot, Table};
use crate::source::reader::{
    Clock, ConnectionPermit, ConnectionPermits, Findings, Read, Reader, Sink, SourceColumn, Spelling, Summary,
    Visibility, Wanted,
};

pub struct SqlReader {
    source: Source,
    cancel: Cancel,
    /// Before the permit, so that whoever gets that finds the connection back in its pool.
    connection: Lease,
    /// A read failed, and may have left the session in a transaction.
    must_reconnect: bool,
    /// Set while the session is held to a snapshot. Its transaction ends only with its connection.
    moment: Option<Moment>,
    tables: HashMap<String, Table>,
    summariser: Summariser,
    permits: ConnectionPermits,
    pool: Pool,
    _permit: ConnectionPermit,
}

struct Moment {
    snapshot: Snapshot,
    /// From just before. A later time would let a watermark pass rows that the snapshot cannot see.
    clock: Clock,
}

impl SqlReader {
    pub fn open(source: &Source, permits: &ConnectionPermits, pool: &Pool, cancel: &Cancel) -> Result<Self> {
        let _permit = permits.wait_for(source, cancel)?;
        let connection = pool.lend(source, cancel)?;
        let (source, cancel, permits, pool) = (source.clone(), cancel.clone(), permits.clone(), pool.clone());
        let (tables, summariser) = Default::default();
        Ok(Self {
            source,
            cancel,
            connection,
            must_reconnect: false,
            moment: None,
            tables,
            summariser,
            permits,
            pool,
            _permit,
        })
    }

    /// Connects anew after a failure.
    pub fn connection(&mut self) -> Result<&mut Connection> {
        self.cancel.check()?;
        if self.moment.is_some() {
            if self.connection.session.is_broken() {
                return Err(Error::transient("the connection was lost, and with it the snapshot"));
            }
        } else if self.must_reconnect || self.connection.session.is_broken() {
            self.connection.renew(&self.source, &self.cancel)?;
            self.must_reconnect = false;
        }
        Ok(&mut self.connection)
    }

    pub fn dialect(&self) -> &dyn dialect::Dialect {
        &*self.connection.dialect
    }
}

impl Drop for SqlReader {
    fn drop(&mut self) {
        // A probe may find out by failing that the server has let go, but a run may not.
        if self.must_reconnect || !self.connection.session.has_pulse() {
            self.connection.never_lend_again();
        }
    }
}

impl cross_check::Database for SqlReader {
    fn connected(&mut self) -> Result<&mut Connection> {
        self.connection()
    }

    fn is_broken(&self) -> bool {
        self.connection.session.is_broken()
    }

    fn is_recoded(&self) -> bool {
        matches!(&self.source.kind, SourceKind::Odbc(odbc) if odbc.encoding.is_some())
    }
}

impl Reader for SqlReader {
    fn describe(&mut self, relation: &Relation, variables: &Variables) -> Result<Option<Vec<SourceColumn>>> {
        self.checked_columns(relation, variables).map(Some)
    }

    fn clock(&mut self) -> Result<Clock> {
        if let Some(moment) = &self.moment {
            return Ok(moment.clock);
        }
        let Connection { session, dialect } = self.connection()?;
        let now = Timestamp::now();
        let row = dialect.profile().clock.map(|sql| session.ask_row(sql)).transpose()?.unwrap_or_default();
        let instant = row.number(0).and_then(|utc| TimeZone::UTC.to_timestamp(utc).ok()).unwrap_or(now);
        // Where the source doesn't tell, the earlier guess is the safe one.
        let guess = || TimeZone::UTC.to_datetime(now).min(TimeZone::system().to_datetime(now));
        Ok(Clock { instant, wall: row.number(1).unwrap_or_else(guess) })
    }

    fn read(&mut self, read: &Read<'_>, sink: Sink<'_>) -> Result<Summary> {
        self.read_rows(read, sink)
    }

    fn cross_check(&mut self, read: &Read<'_>, sink: Sink<'_>) -> Result<(Summary, Findings)> {
        let rows = self.rows(read.relation, read.variables)?;
        cross_check::read(self, rows, read, sink)
    }

    fn highest(&mut self, relation: &Relation, variables: &Variables, column: &Wanted) -> Result<Option<Value>> {
        self.highest_value(relation, variables, column)
    }

    fn committed_up_to(
        &mut self,
        relation: &Relation,
        variables: &Variables,
        column: &Wanted,
    ) -> Result<Option<Value>> {
        let rows = self.rows(relation, variables)?;
        let Connection { session, dialect } = self.connection()?;
        let now = dialect.committed_up_to(&mut **session, &rows, column)?;
        let then = self.moment.as_ref().and_then(|moment| moment.snapshot.committed_up_to.clone());
        Ok(now.map(|now| then.unwrap_or(now)))
    }

    fn count_from(
        &mut self,
        relation: &Relation,
        variables: &Variables,
        column: &Wanted,
        bounds: &[Value],
    ) -> Result<Option<Vec<u64>>> {
        self.connection()?;
        let rows = self.rows(relation, variables)?;
        let counts = ranges::count_from(&mut self.connection, &rows, column, bounds);
        self.must_reconnect |= counts.is_err();
        match counts {
            // A driver that lacks CASE or subqueries can still be loaded.
            Err(error) if error.kind == ErrorKind::Failed => Ok(None),
            counts => counts,
        }
    }

    fn cannot_hash(&mut self, read: &Read<'_>, digest: &Digest) -> Result<Option<String>> {
        self.connection()?;
        let rows = self.rows(read.relation, read.variables)?;
        self.summariser.refusal(&mut self.connection, &rows, read, digest)
    }

    fn summarise(&mut self, read: &Read<'_>, digest: &Digest, by: &Grouping) -> Result<Result<Summaries, String>> {
        self.connection()?;
        let rows = self.rows(read.relation, read.variables)?;
        let summaries = self.summariser.summarise(&mut self.connection, &rows, read, digest, by);
        self.must_reconnect |= summaries.is_err();
        match summaries {
            // A plain read may yet work, and if not, its error is the clearer one.
            Err(error) if error.kind == ErrorKind::Failed && !self.connection.session.is_broken() => {
                Ok(Err(error.message))
            }
            summaries => summaries.map(Ok),
        }
    }

    fn visibility(&mut self, relation: &Relation, variables: &Variables) -> Result<Option<Visibility>> {
        let sql = self.rows(relation, variables)?.select("1", &[]);
        let Connection { session, dialect } = self.connection()?;
        dialect.visibility(&mut **session, &sql)
    }

    fn key_instead_of(
        &mut self,
        relation: &Relation,
        variables: &Variables,
        key: &[&str],
    ) -> Result<Option<Vec<String>>> {
        let Relation::Table { name, .. } = relation else { return Ok(None) };
        let keys = self.connection()?.keys(name)?;
        let is_trusted = !keys.known || (keys.promise(key) && !keys.has_children);
        Ok((!is_trusted && self.repeats(relation, variables, key)?).then_some(keys.primary))
    }

    fn syntax(&self) -> Syntax {
        self.dialect().profile().syntax
    }

    fn spelling(&mut self, column: &SourceColumn) -> Result<Spelling> {
        let Connection { session, dialect } = self.connection()?;
        dialect.spelling(&mut **session, column)
    }

    fn has_true_times(&self) -> bool {
        !self.dialect().profile().keeps_time_as_text
    }

    fn reads_in_pages(&self) -> bool {
        self.dialect().profile().reads_in_pages
    }

    fn may_miss_rows(&self) -> bool {
        !self.dialect().profile().reads_snapshots
    }

    fn looks_up_keys(&self) -> bool {
        true
    }
}
