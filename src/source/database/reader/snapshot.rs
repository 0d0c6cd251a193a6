//! Holding a reader to one moment of its database, for the flows of a group.

use super::{Moment, SqlReader};
use crate::config::Relation;
use crate::model::Result;
use crate::source::database::connection::Connection;
use crate::source::reader::Reader;

impl SqlReader {
    /// Gives the tables that the snapshot does not cover, or `None` if the database has none.
    pub fn hold_snapshot(&mut self, relations: &[&Relation]) -> Result<Option<Vec<String>>> {
        let mut statements = Vec::new();
        for relation in relations {
            match relation {
                Relation::Table { name, filter } => {
                    // A table that is not there fails its flow, which says why.
                    let table = self.connection()?.table(name).map(|(table, _)| table.sql).unwrap_or_default();
                    statements.push(format!("SELECT 1 FROM {table} WHERE {}", filter.as_deref().unwrap_or("1 = 1")));
                }
                Relation::Query(sql) => statements.push(sql.clone()),
                _ => {}
            }
        }
        self.connection.never_lend_again();
        let clock = self.clock()?;
        let Connection { session, dialect } = self.connection()?;
        self.moment = dialect.snapshot(&mut **session, &statements)?.map(|snapshot| Moment { snapshot, clock });
        Ok(self.moment.as_ref().map(|moment| moment.snapshot.left_out.clone()))
    }
}
