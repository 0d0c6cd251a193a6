//! A read, half-way to SQL.

use super::hashing::Hasher;
use super::rows::Rows;
use super::snapshot::Snapshot;
use super::types::Types;
use crate::model::{Result, Value};
use crate::source::Wanted;
use crate::source::reader::NO_HASH;
use crate::source::session::{FetchPlan, Field, Session, Step, WireFormat};

pub trait Reads: Types {
    fn hasher(&self, _session: &mut dyn Session) -> Result<Hasher> {
        Ok(Err(NO_HASH.to_owned()))
    }

    /// The rows of a user's query.
    fn rows_of(&self, query: &str) -> Rows {
        Rows::of_query(query)
    }

    /// The value of `column` up to which no open transaction can still commit a row, if the database tells.
    fn committed_up_to(&self, _session: &mut dyn Session, _rows: &Rows, _column: &Wanted) -> Result<Option<Value>> {
        Ok(None)
    }

    /// Holds the session to this moment of what the `statements` read. `None` if the database can't.
    fn snapshot(&self, session: &mut dyn Session, _statements: &[String]) -> Result<Option<Snapshot>> {
        Snapshot::by(session, self.profile().snapshot, None)
    }

    /// How many connections the read could keep busy.
    fn useful_connections(&self, _session: &mut dyn Session, _select: &Select<'_>) -> Result<usize> {
        Ok(1)
    }

    /// A plan for the first session, and for as many of the others, in order, as are to help.
    fn plans(&self, _sessions: &mut [&mut dyn Session], select: &Select<'_>) -> Result<Vec<FetchPlan>> {
        let mut plan = select.plain_plan();
        plan.steps.splice(..0, select.opening(self.profile().before_read));
        Ok(vec![plan])
    }
}

pub struct Select<'a> {
    pub rows: &'a Rows,
    pub fields: Vec<Field>,
    /// What to select for each field.
    pub expressions: Vec<String>,
    /// A statement for each, whose rows together are the read. An empty one takes all rows.
    pub filters: Vec<String>,
    /// The filters take many rows, which no index finds.
    pub scans: bool,
    pub key: &'a [Wanted],
    /// No packed rows, and one connection.
    pub plain: bool,
    /// The first session is held to it, so the read neither begins nor ends a transaction there.
    pub snapshot: Option<Snapshot>,
}

impl<'a> Select<'a> {
    pub fn new(dialect: &dyn Types, rows: &'a Rows, columns: &[Wanted]) -> Self {
        let (expressions, fields) = (columns.iter().enumerate())
            .map(|(position, wanted)| {
                let (expression, form) = dialect.field(&wanted.column, &rows.reference(dialect, &wanted.column.name));
                // Only a column of dates can take a number of days.
                let form = if form == WireFormat::Day && wanted.shape != wanted.column.shape {
                    WireFormat::Bare
                } else {
                    form
                };
                (expression, Field { wanted: wanted.clone(), position, form, meets_variables: false })
            })
            .unzip();
        Self {
            rows,
            fields,
            expressions,
            filters: vec![String::new()],
            scans: false,
            key: &[],
            plain: true,
            snapshot: None,
        }
    }

    pub fn is_unfiltered(&self) -> bool {
        self.filters == [""]
    }

    /// The step that begins the read's transaction, unless it has one.
    pub fn opening(&self, sql: Option<&str>) -> Option<Step> {
        sql.filter(|_| self.snapshot.is_none()).map(|sql| Step::Execute(sql.into()))
    }

    pub fn plan(&self, steps: Vec<Step>, packed: bool) -> FetchPlan {
        FetchPlan { fields: self.fields.clone(), steps, packed, ..FetchPlan::default() }
    }

    pub fn plain_plan(&self) -> FetchPlan {
        let list = self.expressions.join(", ");
        self.plan(self.filters.iter().map(|filter| Step::Select(self.rows.select(&list, &[filter]))).collect(), false)
    }
}
