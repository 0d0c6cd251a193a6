//! The SQL of each probe rule, and what can be wrong with its answer.

use crate::config::{DialectName, ProbeRule};
use crate::model::sql::{lexer, template};
use crate::model::{Error, Result, Value, find_name};
use crate::source::database::connection::Connection;
use crate::source::dialect::{Rows, vendors};

const COUNTERS: [&str; 3] = ["inserted", "updated", "deleted"];

/// One answer of a probe: labelled values, such as `("MAX(updated_at)", Some("2026-03-01 14:03:11"))`.
pub type Reading = Vec<(String, Option<String>)>;

pub struct ProbeQuery {
    pub sql: String,
    /// Empty where the query's own column names serve.
    labels: Vec<String>,
}

impl ProbeQuery {
    pub fn new(connection: &mut Connection, rule: &ProbeRule) -> Result<Self> {
        match rule {
            ProbeRule::Count { table } => aggregate(connection, table, true, None),
            ProbeRule::Max { table, column } => aggregate(connection, table, false, Some(column)),
            ProbeRule::CountMax { table, column } => aggregate(connection, table, true, Some(column)),
            ProbeRule::PgCounters { tables } => counters(connection, tables),
            ProbeRule::ChangeTracking => {
                require(connection, DialectName::SqlServer, "change_tracking")?;
                Ok(Self { sql: "SELECT CHANGE_TRACKING_CURRENT_VERSION()".into(), labels: vec!["version".into()] })
            }
            ProbeRule::Query(sql) => own_query(connection, sql),
            ProbeRule::Files { .. } => Err(Error::usage("the rule `files` needs a folder")),
        }
    }

    pub fn ask(&self, connection: &mut Connection, rule: &ProbeRule) -> Result<Reading> {
        let mut answer = connection.session.ask_at_most(&self.sql, 2)?;
        let (Some(row), true) = (answer.rows.pop(), answer.rows.is_empty()) else {
            return Err(Error::failed("the probe's query must give exactly one row")
                .hint("select aggregates, as in SELECT COUNT(*), MAX(updated_at) FROM orders"));
        };
        match rule {
            ProbeRule::ChangeTracking if row.text(0).is_empty() => {
                Err(Error::failed("change tracking is off in this database, so the probe would never fire")
                    .hint("turn it on for the database and for each table, or use the rule count_max"))
            }
            ProbeRule::PgCounters { .. } if !row.text(self.labels.len()).is_empty() => {
                Err(Error::failed(format!("{}, so the probe would never fire", row.text(self.labels.len())))
                    .hint("use the rule count_max, or mend the cause"))
            }
            _ if self.labels.is_empty() => Ok(answer.labels.into_iter().zip(row.0).collect()),
            _ => Ok(self.labels.iter().cloned().zip(row.0).collect()),
        }
    }
}

fn require(connection: &Connection, needed: DialectName, rule: &str) -> Result<()> {
    if connection.dialect.profile().name == needed {
        return Ok(());
    }
    let (needed, found) = (vendors::title(needed), vendors::title(connection.dialect.profile().name));
    Err(Error::usage(format!("the probe rule {rule} works only on {needed}, and this source is {found}"))
        .hint("use the rule count_max, which works everywhere"))
}

fn aggregate(connection: &mut Connection, table: &str, count: bool, max: Option<&String>) -> Result<ProbeQuery> {
    let (table, columns) = connection.table(table)?;
    let (rows, dialect) = (Rows::of_table(table, None), &*connection.dialect);
    let mut parts = Vec::from_iter(count.then(|| ("COUNT(*)".to_owned(), "COUNT(*)".to_owned())));
    if let Some(column) = max {
        let names: Vec<&str> = columns.iter().map(|column| column.name.as_str()).collect();
        let name = names[find_name("column", column, &names)?];
        parts.push((dialect.shown(&format!("MAX({})", rows.reference(dialect, name))), format!("MAX({name})")));
    }
    let (list, labels): (Vec<String>, _) = parts.into_iter().unzip();
    Ok(ProbeQuery { sql: rows.select(&list.join(", "), &[]), labels })
}

/// A parent's counters stay at zero, so its partitions' are added. TRUNCATE moves only the file's number.
fn counters(connection: &mut Connection, tables: &[String]) -> Result<ProbeQuery> {
    require(connection, DialectName::Postgres, "pg_counters")?;
    let mut roots = Vec::new();
    for table in tables {
        let name = Value::Text(connection.table(table)?.0.sql);
        roots.push(format!("SELECT {}::regclass::oid", connection.dialect.literal(&name)?));
    }
    if roots.is_empty() {
        roots.push("SELECT relid FROM pg_stat_user_tables".into());
    }
    let sums = COUNTERS.map(|counter| format!("sum(pg_stat_get_tuples_{counter}(id))::text")).join(", ");
    let sql = format!(
        "WITH RECURSIVE tree(id) AS ({} UNION SELECT inhrelid FROM pg_inherits JOIN tree ON inhparent = id) \
         SELECT {sums}, sum(pg_relation_filenode(id)::bigint)::text, \
         CASE WHEN NOT current_setting('track_counts')::boolean THEN 'track_counts is off on the server' \
         WHEN pg_is_in_recovery() THEN 'a standby server counts no changes' \
         ELSE min(relname::text) FILTER (WHERE relkind IN ('v', 'f')) || ' is a view or a foreign table and has no counters' \
         END FROM tree JOIN pg_class c ON c.oid = id",
        roots.join(" UNION ")
    );
    Ok(ProbeQuery { sql, labels: COUNTERS.iter().chain(&["files"]).map(|label| (*label).to_owned()).collect() })
}

fn own_query(connection: &mut Connection, sql: &str) -> Result<ProbeQuery> {
    let sql = template::bare(sql, connection.dialect.profile().syntax);
    if !lexer::is_one_select(&lexer::tokens_in(sql, connection.dialect.profile().syntax)) {
        return Err(Error::usage("a probe's query must be one SELECT or WITH statement"));
    }
    let (sql, labels) = connection.dialect.shown_query(&mut *connection.session, sql)?;
    Ok(ProbeQuery { sql, labels })
}

/// What may make a working probe costly or blind.
pub fn warnings(connection: &mut Connection, rule: &ProbeRule, reading: &Reading) -> Result<Vec<String>> {
    let warning = match rule {
        ProbeRule::Max { table, column } | ProbeRule::CountMax { table, column } => {
            let keys = connection.keys(table)?;
            let is_indexed = keys.indexed.iter().any(|indexed| indexed.to_lowercase() == column.to_lowercase());
            (keys.known && !is_indexed)
                .then(|| format!("no index starts with {column}, so each probe reads all of {table}; add one"))
        }
        ProbeRule::PgCounters { .. } => {
            let at_zero = reading.iter().take(COUNTERS.len()).all(|(_, value)| value.as_deref() == Some("0"));
            at_zero.then(|| "the counters are at zero: nothing was written since they were reset".to_owned())
        }
        _ => None,
    };
    Ok(warning.into_iter().collect())
}
