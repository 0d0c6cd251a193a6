//! From a [`Read`] to the statements that fetch its rows, on as many connections as are of use.

use super::SqlReader;
use crate::config::Relation;
use crate::model::sql::template;
use crate::model::{Result, find_name};
use crate::source::database::connection::Connection;
use crate::source::database::{filter, parallel_fetch};
use crate::source::dialect::{self, Select};
use crate::source::reader::{Filter, Read, Reader, Sink, Summary, Wanted, reads_plainly};
use crate::source::session::{Session, Step};

impl SqlReader {
    pub(super) fn read_rows(&mut self, read: &Read<'_>, sink: Sink<'_>) -> Result<Summary> {
        self.connection()?;
        read.columns.iter().try_for_each(|wanted| self.dialect().check_exact(wanted))?;
        let mut rows = self.rows(read.relation, read.variables)?;
        let in_buckets = self.summariser.prepare(&mut self.connection, &mut rows, read)?;
        let mut select = Select {
            filters: in_buckets.map_or_else(|| filter::conditions(self.dialect(), &rows, read.filter), Ok)?,
            scans: matches!(read.filter, Filter::Besides { .. }),
            key: read.key,
            plain: reads_plainly(),
            snapshot: self.moment.as_ref().map(|moment| moment.snapshot.clone()),
            ..Select::new(self.dialect(), &rows, read.columns)
        };
        if let Relation::Query(sql) | Relation::Table { filter: Some(sql), .. } = read.relation
            && template::BUILT_IN.iter().any(|name| template::uses(sql, self.syntax(), name))
        {
            select.fields.iter_mut().for_each(|field| field.meets_variables = true);
        }
        self.fetch(read, &mut select, sink).inspect_err(|_| self.must_reconnect = true)
    }

    /// The query as it was written, if it need not or cannot be a subquery. Its rows then come unfiltered.
    fn unwrapped(&mut self, read: &Read<'_>, select: &Select<'_>) -> Result<Option<String>> {
        let Relation::Query(sql) = read.relation else { return Ok(None) };
        let Connection { session, dialect } = &mut *self.connection;
        let reference = |wanted: &Wanted| select.rows.reference(&**dialect, &wanted.column.name);
        if dialect.profile().needs_subqueries {
            return Ok(None);
        }
        let mut selected = read.columns.iter().zip(&select.expressions);
        let repaired = selected.find(|(wanted, expression)| reference(wanted) != **expression);
        if repaired.is_some() || !select.is_unfiltered() || !select.rows.computed.is_empty() {
            match (session.describe(&select.rows.select(&select.expressions.join(", "), &[])), repaired) {
                (Ok(_), _) => return Ok(None),
                (Err(error), _) if session.is_broken() => return Err(error),
                (Err(error), Some((Wanted { column, .. }, _))) => {
                    return Err(error
                        .context(format!("{} arrives exactly only if the query can be a subquery", column.name))
                        .hint(
                            "make it a plain SELECT, or cast that column to text in it and name its type under `types`",
                        ));
                }
                (Err(_), None) => {}
            }
        }
        dialect::fill(&**dialect, sql, read.variables).map(Some)
    }

    fn fetch(&mut self, read: &Read<'_>, select: &mut Select<'_>, sink: Sink<'_>) -> Result<Summary> {
        if let Some(sql) = self.unwrapped(read, select)? {
            let names: Vec<String> =
                self.connection.session.describe(&sql)?.into_iter().map(|column| column.name).collect();
            for field in &mut select.fields {
                field.position = find_name("column", &field.wanted.column.name, &names)?;
            }
            let begin = select.opening(self.dialect().profile().before_read);
            let steps = begin.into_iter().chain([Step::Select(sql)]).collect();
            return self.connection.session.fetch(&select.plan(steps, false), sink);
        }
        let Connection { session, dialect } = &mut *self.connection;
        // A helper that finds no free permit, or cannot connect, is simply done without.
        let helper = |_| {
            let permit = self.permits.take_if_free(&self.source)?;
            let mut lease = self.pool.lend(&self.source, &self.cancel).ok()?;
            // Beside so large a read a login costs nothing, and the worker's memory is wanted for the rows' comparison.
            lease.never_lend_again();
            Some((lease, permit))
        };
        let mut helpers: Vec<_> = (1..dialect.useful_connections(&mut **session, select)?).map_while(helper).collect();
        let mut sessions: Vec<&mut dyn Session> = vec![&mut **session];
        for (helper, _) in &mut helpers {
            sessions.push(&mut *helper.session);
        }
        let plans = dialect.plans(&mut sessions, select)?;
        parallel_fetch::fetch(&mut sessions, &plans, &self.cancel, sink)
    }
}
