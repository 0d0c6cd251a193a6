//! The read that is checked, and asking its source, whose refusals are no failures.

use crate::model::{ErrorKind, Result};
use crate::source::database::connection::Connection;
use crate::source::database::filter;
use crate::source::dialect::figures::{Figure, Measure, Operand};
use crate::source::dialect::{Dialect, Rows};
use crate::source::reader::{Read, Reader, Wanted};
use crate::source::session::{Row, WireFormat};

/// Well below the longest select list of Oracle, which is 1,000.
pub const FIGURES_A_STATEMENT: usize = 600;
/// Each may have cost a whole `timeout`.
const MOST_BREAKS: u32 = 3;

pub trait Database: Reader {
    /// Connects anew after a failure.
    fn connected(&mut self) -> Result<&mut Connection>;

    fn is_broken(&self) -> bool;

    /// Whether the source has an `encoding`.
    fn is_recoded(&self) -> bool;
}

pub struct Subject<'a> {
    pub database: &'a mut dyn Database,
    pub read: &'a Read<'a>,
    pub rows: Rows,
    /// The read's filter.
    condition: String,
    /// How often a question has cost the connection.
    breaks: u32,
}

pub struct Column {
    /// In the source's own shape.
    pub own: Wanted,
    /// `types` changed its values as they were read.
    pub is_converted: bool,
    /// The first is its presence, unless the source has refused that.
    pub figures: Vec<Figure>,
    pub is_unchecked: bool,
}

/// A figure never travels as it is, or a driver could spoil it just as it spoils a value that equals it.
pub fn disguised(figure: &str) -> String {
    format!("({figure}) * 3 + 1")
}

/// `None` if it was spoilt.
pub fn undisguised(number: i128) -> Option<i128> {
    (number.rem_euclid(3) == 1).then(|| number.div_euclid(3))
}

impl<'a> Subject<'a> {
    pub fn new(database: &'a mut dyn Database, rows: Rows, read: &'a Read<'a>) -> Result<(Self, Vec<Column>)> {
        let is_recoded = database.is_recoded();
        let dialect = &*database.connected()?.dialect;
        let mut conditions = filter::conditions(dialect, &rows, read.filter)?;
        if conditions.len() > 1 {
            conditions = vec![format!("({})", conditions.join(") OR ("))];
        }
        let condition = conditions.pop().unwrap_or_else(|| "1 = 0".into());
        let columns = read.columns.iter().map(|wanted| Column::new(dialect, &rows, wanted, is_recoded)).collect();
        Ok((Self { database, read, rows, condition, breaks: 0 }, columns))
    }

    pub fn dialect(&mut self) -> Result<&dyn Dialect> {
        Ok(&*self.database.connected()?.dialect)
    }

    pub fn select(&self, list: &str, condition: &str) -> String {
        self.rows.select(list, &[&self.condition, condition])
    }

    /// `None` if the source refuses.
    pub fn attempt<T>(&mut self, work: impl FnOnce(&mut dyn Database) -> Result<T>) -> Result<Option<T>> {
        if self.breaks >= MOST_BREAKS {
            return Ok(None);
        }
        self.database.connected()?;
        match work(self.database) {
            Ok(done) => Ok(Some(done)),
            Err(error) if error.kind == ErrorKind::Cancelled => Err(error),
            Err(error) => {
                tracing::debug!("the source refused a figure: {}", error.unquoted().message);
                self.breaks += u32::from(self.database.is_broken());
                Ok(None)
            }
        }
    }

    /// The one row of some aggregates.
    pub fn aggregate(&mut self, list: &str, condition: &str) -> Result<Option<Row>> {
        let (before, one) = (self.dialect()?.before_sums(), self.rows.subquery(list, &[&self.condition, condition]));
        let (sql, twice) = (self.rows.statement(&one), self.rows.statement(&format!("{one} UNION ALL {one}")));
        let row = self.attempt(|database| {
            let session = &mut database.connected()?.session;
            match session.ask(&format!("{before}{sql}"))?.pop() {
                // A driver that loses a row of each result would lose this one.
                None => Ok(session.ask(&format!("{before}{twice}"))?.pop()),
                row => Ok(row),
            }
        })?;
        Ok(row.flatten())
    }
}

impl Column {
    fn new(dialect: &dyn Dialect, rows: &Rows, wanted: &Wanted, is_recoded: bool) -> Self {
        let (column, reference) = (&wanted.column, &rows.reference(dialect, &wanted.column.name));
        let own = Wanted { column: column.clone(), shape: column.shape.clone() };
        let is_padded = dialect.field(column, reference).1 == WireFormat::Padded;
        let is_converted = own != *wanted;
        let operand = Operand { column, reference, is_padded, is_recoded, is_converted };
        let is_present = dialect.is_present(&operand);
        let mut figures = vec![Measure::Presence.by(format!("CASE WHEN {is_present} THEN 1 ELSE 0 END"))];
        figures.extend(dialect.figures(&operand).into_iter().map(|figure| figure.when(&is_present)));
        if dialect.check_exact(&own).is_err() {
            figures.clear();
        }
        Self { is_converted, own, is_unchecked: figures.len() < 2, figures }
    }
}

/// Splits columns into groups that fit a statement.
pub fn groups(columns: &[Column], chosen: impl IntoIterator<Item = usize>, most_figures: usize) -> Vec<Vec<usize>> {
    let (mut groups, mut room) = (Vec::<Vec<usize>>::new(), 0);
    for at in chosen.into_iter().filter(|at| !columns[*at].figures.is_empty()) {
        let figures = columns[at].figures.len();
        match groups.last_mut().filter(|_| figures <= room) {
            Some(group) => group.push(at),
            None => {
                groups.push(vec![at]);
                room = most_figures;
            }
        }
        room -= figures;
    }
    groups
}
