//! Fresh databases on each kind of source.

mod recipe;
mod relay;
mod server;

use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering};

use odbc_api::{ConnectionOptions, Cursor, ResultSetMetadata};
use tempfile::TempDir;

pub use recipe::Recipe;
pub use relay::Relay;
pub use server::{Script, Server, free_port};

use super::Project;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Engine {
    Postgres,
    Mariadb,
    /// The built-in reader.
    Sqlite,
    SqliteOdbc,
    /// One of those in `conformance/databases`.
    Scripted(&'static Recipe),
}

/// An empty database of its own. The servers are shared by the tests of one process.
pub struct Database {
    pub engine: Engine,
    pub name: String,
    /// 0 for SQLite.
    port: u16,
    dir: TempDir,
    _pooler: Option<server::Server>,
}

/// One connection, which keeps its transaction open between calls.
pub enum Session {
    Odbc(Engine, odbc_api::Connection<'static>),
    Sqlite(rusqlite::Connection),
}

impl Engine {
    pub const ALL: [Self; 4] = [Self::Postgres, Self::Mariadb, Self::Sqlite, Self::SqliteOdbc];

    fn admin(self) -> &'static str {
        if self == Self::Postgres { "postgres" } else { "root" }
    }

    fn address(self, port: u16, database: &str) -> String {
        let driver = if self == Self::Postgres { "PostgreSQL Unicode" } else { "MariaDB Unicode" };
        format!("Driver={{{driver}}};Server=127.0.0.1;Port={port};Database={database}")
    }

    fn connect(self, port: u16, database: &str) -> Result<Session, odbc_api::Error> {
        let options = if self == Self::Mariadb { "CHARSET=utf8mb4" } else { "BoolsAsChar=0" };
        // MariaDB's driver reads past the length that it is given, up to a NUL.
        let text = format!("{};UID={};{options};\0", self.address(port, database), self.admin());
        let text = &text[..text.len() - 1];
        let connection = odbc_api::environment()?.connect_with_connection_string(text, ConnectionOptions::default())?;
        Ok(Session::Odbc(self, connection))
    }
}

impl Database {
    /// Makes a database and runs `sql` in it.
    #[track_caller]
    pub fn new(engine: Engine, sql: &str) -> Self {
        static MADE: AtomicUsize = AtomicUsize::new(0);
        let name = format!("db{}", MADE.fetch_add(1, Ordering::Relaxed));
        let port = server::port(engine);
        if matches!(engine, Engine::Postgres | Engine::Mariadb) {
            let first = if engine == Engine::Postgres { "postgres" } else { "mysql" };
            engine.connect(port, first).unwrap().run(&format!("CREATE DATABASE {name}"));
        }
        let database = Self { engine, name, port, dir: TempDir::new().unwrap(), _pooler: None };
        if let Engine::Scripted(recipe) = engine {
            let create = || database.shell(recipe.create, "");
            match recipe.server {
                Some(script) => server::shared(script).wait_for(|| create().code == Some(0)),
                None => drop(create().exits(0)),
            }
        }
        database.run(sql);
        database
    }

    /// The same PostgreSQL database, through a pooler with this many server connections.
    pub fn pooled(&self, size: u32) -> Self {
        let (pooler, name, dir) = (server::pooler(size), self.name.clone(), TempDir::new().unwrap());
        Self { engine: self.engine, name, port: pooler.port, dir, _pooler: Some(pooler) }
    }

    /// What `psql` prints for `sql`. Unlike the ODBC driver, it sets nothing as it connects.
    #[track_caller]
    pub fn psql(&self, sql: &str) -> String {
        let address = format!("host=127.0.0.1 port={} user=postgres dbname={}", self.port, self.name);
        let output = std::process::Command::new("psql").args(["-XAtq", &address, "-c", sql]).output().unwrap();
        super::Output::from(output).exits(0).stdout.trim_end().to_owned()
    }

    /// The file of a SQLite database.
    pub fn file(&self) -> PathBuf {
        self.dir.path().join("source.db")
    }

    pub fn session(&self) -> Session {
        match self.engine {
            Engine::Sqlite | Engine::SqliteOdbc => Session::Sqlite(rusqlite::Connection::open(self.file()).unwrap()),
            Engine::Scripted(_) => panic!("a client keeps no session between calls"),
            engine => engine.connect(self.port, &self.name).unwrap(),
        }
    }

    /// See [`Session::run`].
    #[track_caller]
    pub fn run(&self, sql: &str) {
        match self.engine {
            Engine::Scripted(_) if sql.is_empty() => {}
            Engine::Scripted(_) => drop(self.rows(sql)),
            _ => self.session().run(sql),
        }
    }

    /// See [`Session::rows`]. A recipe's client prints them in its own way.
    #[track_caller]
    pub fn rows(&self, sql: &str) -> Vec<String> {
        let Engine::Scripted(recipe) = self.engine else { return self.session().rows(sql) };
        self.shell(recipe.client, &format!("{sql};\n")).exits(0).stdout.lines().map(str::to_owned).collect()
    }

    /// An ODBC connection string with no user in it. A server asks any new user for a password.
    pub fn address(&self) -> String {
        match self.engine {
            Engine::Sqlite | Engine::SqliteOdbc => format!("Driver={{SQLite3}};Database={}", self.file().display()),
            Engine::Scripted(recipe) => self.expanded(recipe.address),
            engine => engine.address(self.port, &self.name),
        }
    }

    /// An ODBC connection string that logs in as the administrator.
    pub fn odbc(&self) -> String {
        match self.engine {
            _ if self.port == 0 => self.address(),
            Engine::Scripted(recipe) => format!("{};{}", self.address(), recipe.login),
            engine => format!("{};UID={}", self.address(), engine.admin()),
        }
    }

    /// The key of a source, or the flag of `init`, that leads here, and its value.
    pub fn source(&self) -> (&'static str, String) {
        match (self.engine, self.odbc()) {
            (Engine::Sqlite, _) => ("sqlite", self.file().display().to_string()),
            (_, path) if path.starts_with('/') => ("sqlite", path),
            (_, odbc) => ("odbc", odbc),
        }
    }

    /// The inside of this source's YAML flow mapping, as in `sources: {shop: {…, timeout: 2s}}`.
    pub fn yaml(&self) -> String {
        let (key, value) = self.source();
        format!("{key}: {value:?}")
    }

    /// A relay in front of the server, and the YAML of a source that goes through it.
    pub fn relayed(&self) -> (Relay, String) {
        let relay = Relay::to(self.port);
        let yaml = ["Port=", "127.0.0.1:", "127.0.0.1/"].iter().fold(self.yaml(), |yaml, before| {
            yaml.replace(&format!("{before}{}", self.port), &format!("{before}{}", relay.port))
        });
        (relay, yaml)
    }

    /// A config whose source `shop` is this database. `flows` is the inside of a YAML flow mapping.
    pub fn config(&self, flows: &str) -> String {
        format!("timezone: UTC\nsources: {{shop: {{{}}}}}\nflows: {{{flows}}}\n", self.yaml())
    }

    pub fn project(&self, flows: &str) -> Project {
        let project = self.empty_project();
        project.configure(&self.config(flows));
        project
    }

    /// A project with no config yet, whose commands can load this database's driver.
    pub fn empty_project(&self) -> Project {
        match self.engine {
            Engine::Scripted(Recipe { preload, .. }) if !preload.is_empty() => {
                Project::empty().with_env("LD_PRELOAD", &self.expanded(preload))
            }
            _ => Project::empty(),
        }
    }
}

impl Session {
    /// Runs statements with semicolons between them. For MariaDB they are cut at each one outside a string.
    #[track_caller]
    pub fn run(&self, sql: &str) {
        match self {
            Self::Sqlite(connection) => connection.execute_batch(sql).expect(sql),
            Self::Odbc(engine, connection) => {
                let mut in_string = false;
                let statements = sql.split(|c| {
                    in_string ^= c == '\'';
                    c == ';' && !in_string && *engine == Engine::Mariadb
                });
                for statement in statements.filter(|statement| !statement.trim().is_empty()) {
                    connection.execute(statement, (), None).expect(statement);
                }
            }
        }
    }

    /// Each row as its cells' text with commas between. NULL is empty, and nothing is quoted.
    #[track_caller]
    pub fn rows(&self, sql: &str) -> Vec<String> {
        match self {
            Self::Sqlite(connection) => sqlite_rows(connection, sql).expect(sql),
            Self::Odbc(_, connection) => odbc_rows(connection, sql).expect(sql),
        }
    }
}

fn sqlite_rows(connection: &rusqlite::Connection, sql: &str) -> rusqlite::Result<Vec<String>> {
    use rusqlite::types::ValueRef;
    let text = |value: ValueRef<'_>| match value {
        ValueRef::Null => String::new(),
        ValueRef::Integer(value) => value.to_string(),
        ValueRef::Real(value) => format!("{value:?}"),
        ValueRef::Text(bytes) | ValueRef::Blob(bytes) => String::from_utf8_lossy(bytes).into_owned(),
    };
    let mut statement = connection.prepare(sql)?;
    let width = statement.column_count();
    let line =
        |row: &rusqlite::Row<'_>| (0..width).map(|at| text(row.get_ref_unwrap(at))).collect::<Vec<_>>().join(",");
    statement.query_map([], |row| Ok(line(row)))?.collect()
}

fn odbc_rows(connection: &odbc_api::Connection<'_>, sql: &str) -> Result<Vec<String>, odbc_api::Error> {
    let mut cursor = connection.execute(sql, (), None)?.expect("a statement that gives rows");
    let width = cursor.num_result_cols()?.unsigned_abs();
    let mut lines = Vec::new();
    while let Some(mut row) = cursor.next_row()? {
        let mut cells = Vec::new();
        for column in 1..=width {
            let mut bytes = Vec::new();
            row.get_text(column, &mut bytes)?;
            cells.push(String::from_utf8_lossy(&bytes).into_owned());
        }
        lines.push(cells.join(","));
    }
    Ok(lines)
}
