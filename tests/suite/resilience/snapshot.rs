//! Looking into the warehouse file, without the binary and without repairing anything.

use duckdb::{AccessMode, Config, Connection};

use crate::support::Project;

pub const WAREHOUSE: &str = "data/warehouse.duckdb";

/// All that one commit of a flow must change together. Before the first load it is empty.
#[derive(Debug, Default, PartialEq)]
pub struct Snapshot {
    /// Every table and view but the bookkeeping, so a staging table would show.
    pub relations: Vec<String>,
    columns: Vec<String>,
    watermark: Vec<String>,
    /// The answer to [`digest`].
    pub live: Vec<String>,
    pub deleted: Vec<String>,
}

/// A query over `t` that gives the same in PostgreSQL and in DuckDB.
pub fn digest(columns: &str) -> String {
    digest_of("t", columns)
}

/// The same over any rows that have a unique `id`.
pub fn digest_of(rows: &str, columns: &str) -> String {
    format!("SELECT concat(count(*), ' ', md5(string_agg(concat_ws(':', {columns}), ',' ORDER BY id))) FROM {rows}")
}

/// `None` if there is no file.
pub fn open(project: &Project) -> Option<duckdb::Result<Connection>> {
    let config = Config::default().access_mode(AccessMode::ReadOnly).unwrap().threads(1).unwrap();
    project.path(WAREHOUSE).exists().then(|| Connection::open_with_flags(project.path(WAREHOUSE), config))
}

/// The answer to a query of one column of text.
#[track_caller]
pub fn texts(file: &Connection, sql: &str) -> Vec<String> {
    file.prepare(sql).expect(sql).query_map([], |row| row.get(0)).expect(sql).map(Result::unwrap).collect()
}

impl Snapshot {
    /// Of the flow `t`.
    pub fn of(project: &Project) -> Self {
        let [snapshot] = Self::of_each(project, ["t"]);
        snapshot
    }

    pub fn of_each<const N: usize>(project: &Project, views: [&str; N]) -> [Self; N] {
        let file = open(project).transpose().expect("the warehouse opens");
        views.map(|view| file.as_ref().map(|file| Self::read(file, view)).unwrap_or_default())
    }

    fn read(file: &Connection, view: &str) -> Self {
        let texts = |sql: &str| texts(file, sql);
        let mut relations = texts(
            "SELECT schema_name || '.' || table_name FROM duckdb_tables()
             UNION ALL SELECT schema_name || '.' || view_name FROM duckdb_views() WHERE NOT internal ORDER BY 1",
        );
        let mut snapshot = Self::default();
        if relations.iter().any(|name| name.starts_with("_mirrorpond.")) {
            snapshot.watermark = texts("SELECT concat(mark, column_names) FROM _mirrorpond.flows ORDER BY flow");
        }
        relations.retain(|name| !name.starts_with("_mirrorpond."));
        if !relations.is_empty() {
            let own = format!("FROM (DESCRIBE {view}) WHERE column_name NOT LIKE '!_%' ESCAPE '!'");
            snapshot.columns = texts(&format!("SELECT column_name || ' ' || column_type {own}"));
            snapshot.live = texts(&digest_of(view, &texts(&format!("SELECT column_name {own}")).join(", ")));
            snapshot.deleted = texts(&format!(
                "SELECT concat(count(*), ' ', sum(id)) FROM {view}__all WHERE _deleted_at IS NOT NULL HAVING count(*) > 0"
            ));
        }
        Self { relations, ..snapshot }
    }
}

#[track_caller]
pub fn assert_no_scratch(project: &Project) {
    let names = std::fs::read_dir(project.path("data")).unwrap().map(|entry| entry.unwrap().file_name());
    let left: Vec<_> = names.filter(|name| name.to_string_lossy().contains("tmp")).collect();
    assert!(left.is_empty(), "{left:?} stayed in data_dir");
}
