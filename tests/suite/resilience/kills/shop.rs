//! A PostgreSQL source whose tables can change for ever, and the project that loads them.

use crate::resilience::snapshot::digest_of;
use crate::support::Project;
use crate::support::databases::{Database, Engine, Session};

/// `n` stays with a row for life, and `u` rises with each change.
pub const COLUMNS: &str = "id, u, n, v";

pub struct Shop {
    pub project: Project,
    pub source: Session,
    pub rows: u32,
    database: Database,
    changes: u32,
}

impl Shop {
    pub fn new(rows: u32) -> Self {
        let database = Database::new(Engine::Postgres, "");
        Self { project: Project::empty(), source: database.session(), rows, database, changes: 0 }
    }

    /// `more` are further lines of the config.
    pub fn configure(&self, flows: &str, more: &str) {
        self.project.configure(&(self.database.config(flows) + more));
    }

    pub fn remove_stores(&self) {
        drop(std::fs::remove_dir_all(self.project.path("data")));
    }

    /// Makes a table anew.
    pub fn fill(&self, table: &str) {
        let select = format!("SELECT g id, 0 u, g n, md5(g::text) v FROM generate_series(1, {}) g", self.rows);
        self.source.run(&format!("DROP TABLE IF EXISTS {table}; CREATE TABLE {table} AS {select}"));
    }

    /// Updates one row in so many.
    pub fn edit(&mut self, table: &str, one_in: u32) {
        self.change(table, one_in, "v = md5(v)");
    }

    /// Gives one row in so many a key that no row ever had, which is a delete and an insert.
    pub fn move_keys(&mut self, table: &str, one_in: u32) {
        self.change(table, one_in, &format!("id = id + {}", self.rows));
    }

    fn change(&mut self, table: &str, one_in: u32, set: &str) {
        self.changes += 1;
        let u = self.changes;
        self.source.run(&format!("UPDATE {table} SET {set}, u = {u} WHERE n % {one_in} = {u} % {one_in}"));
    }

    /// PostgreSQL's checksum of a table.
    pub fn digest(&self, table: &str) -> Vec<String> {
        self.source.rows(&digest_of(table, COLUMNS))
    }
}
