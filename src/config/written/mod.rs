//! The config as people write it. The doc comments are the descriptions in the JSON Schema.

mod flow;
mod lake;
mod mirror;
mod scalars;
mod schedule;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;

pub use flow::*;
pub use lake::Lake;
pub use mirror::Mirror;
pub use scalars::{List, Loose};
pub use schedule::*;

/// The config of mirrorpond. `${NAME}` in a value comes from the environment or a `.env` beside the file.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(title = "mirrorpond.yaml", extend("patternProperties" = { "^x-": true }))]
pub struct Config {
    /// The folder of warehouse.duckdb and state.sqlite. Default: data.
    pub data_dir: Option<String>,
    /// The zone of windows and cron, such as America/Sao_Paulo. Default: the system's.
    pub timezone: Option<String>,
    /// DuckDB's memory, beyond which it spills to disk. Default: 1GB.
    pub memory_limit: Option<String>,
    /// The secret under which `mask` hashes. Best given as ${NAME}.
    pub mask_key: Option<Loose>,
    /// The databases, APIs and folders to read, by name.
    #[serde(default)]
    pub sources: IndexMap<String, Source>,
    /// What to read and where it goes, by name.
    #[serde(default)]
    pub flows: IndexMap<String, Flow>,
    /// Whole databases, by name. Each stands for a flow for every table of its sources.
    #[serde(default)]
    pub mirrors: IndexMap<String, Mirror>,
    /// Queries on the warehouse that should return no rows, by name.
    #[serde(default)]
    pub checks: IndexMap<String, String>,
    /// Delta Lake tables that `publish` keeps level with the views, by name.
    #[serde(default)]
    pub lakes: IndexMap<String, Lake>,
    /// When `serve` runs which flows, by name.
    #[serde(default)]
    pub schedules: IndexMap<String, Schedule>,
    /// The ports and limits of `serve`.
    pub serve: Option<Serve>,
    /// Who is told when a run goes wrong, and when it recovers.
    pub notify: Option<Notify>,
}

/// Has exactly one of `odbc`, `sqlite`, `http` and `files`.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Source {
    /// An ODBC connection string, such as DSN=erp.
    pub odbc: Option<String>,
    /// A SQLite file, read without a driver.
    pub sqlite: Option<String>,
    /// The base URL of a JSON API.
    pub http: Option<String>,
    /// A folder of CSV files, workbooks, Parquet or JSON Lines.
    pub files: Option<String>,
    /// The login. With `http`, it is sent by basic authentication.
    pub user: Option<String>,
    /// Best given as ${NAME}.
    pub password: Option<Loose>,
    /// The longest wait without progress. Default: 10m.
    pub timeout: Option<String>,
    /// The most connections that loads open at once. Default: 2.
    pub connections: Option<u32>,
    /// The SQL that the ODBC source speaks. Default: detected.
    pub dialect: Option<Dialect>,
    /// The text encoding of an ODBC driver that can't deliver Unicode, such as windows-1252.
    pub encoding: Option<String>,
    /// Headers of every request to the API's own origin.
    pub headers: Option<IndexMap<String, Loose>>,
    /// Columns with one value in every row that comes from this source, such as { branch: north }.
    pub constants: Option<IndexMap<String, Option<Loose>>>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Dialect {
    Postgres,
    Postgresql,
    Mysql,
    Mariadb,
    Sqlite,
    Sqlserver,
    Mssql,
    Oracle,
    Firebird,
    Informix,
    Iris,
    Generic,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Serve {
    /// The address of the console and the API. Default: 127.0.0.1:7420.
    pub http: Option<Loose>,
    /// The address of the PostgreSQL endpoint. Default: 127.0.0.1:7432.
    pub postgres: Option<Loose>,
    /// An admin's password on both ports, for any name that `users` does not list. Default: a random one, kept in `data_dir`.
    pub token: Option<Loose>,
    /// Who may log in with a password of their own, by name.
    pub users: Option<IndexMap<String, User>>,
    /// The folders and files that SQL may read. Default: none.
    pub allow_paths: Option<List<String>>,
    /// Encrypts both ports.
    pub tls: Option<Tls>,
    /// The time limit of SQL from clients. Default: 5m.
    pub query_timeout: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct User {
    /// Best given as ${NAME}.
    pub password: Loose,
    /// A reader can query and look, and an admin can do everything. Default: reader.
    pub role: Option<super::Role>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Tls {
    /// A PEM file with the certificate chain.
    pub cert: String,
    /// A PEM file with the private key.
    pub key: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Notify {
    /// A URL that receives each notice as a JSON POST.
    pub webhook: Option<String>,
    /// A program and its arguments, run without a shell for each notice.
    pub command: Option<List<Loose>>,
    /// What the webhook is sent. Default: json.
    pub format: Option<super::NoticeFormat>,
    /// A URL that `serve` GETs each minute while no flow or lake is failing, held or stale.
    pub heartbeat: Option<String>,
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_published_schema_is_current() {
        let path = concat!(env!("CARGO_MANIFEST_DIR"), "/schema/config.schema.json");
        let generator = schemars::generate::SchemaSettings::draft07().into_generator();
        let schema = serde_json::to_string_pretty(&generator.into_root_schema_for::<super::Config>()).unwrap() + "\n";
        if std::env::var_os("UPDATE_SCHEMA").is_some() {
            std::fs::write(path, &schema).unwrap();
        }
        let published = std::fs::read_to_string(path).unwrap().replace("\r\n", "\n");
        assert!(published == schema, "schema/config.schema.json is stale: rerun this test with UPDATE_SCHEMA=1");
    }
}
