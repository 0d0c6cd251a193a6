//! One table of every type, both behind the endpoint and in PostgreSQL itself, whose answers are the right ones.

use std::process::Command;

use super::Endpoint;
use crate::support::databases::{Database, Engine};

/// Name, our type, PostgreSQL's, and the values of rows 1 to 5. Row 6 is all NULL. Rows 4 and 5 have the
/// extremes, which not every client can hold. Where the spellings differ, ours is before `=>`.
const COLUMNS: &[(&str, &str, &str, [&str; 5])] = &[
    ("flag", "BOOLEAN", "bool", ["true", "false", "true", "false", "true"]),
    ("i8", "TINYINT", "int2", ["0", "-128", "127", "1", "-1"]),
    ("i16", "SMALLINT", "int2", ["0", "-32768", "32767", "1", "-1"]),
    ("i32", "INTEGER", "int4", ["0", "-2147483648", "2147483647", "1", "-1"]),
    ("i64", "BIGINT", "int8", ["0", "-9223372036854775808", "9223372036854775807", "1", "-1"]),
    ("u8", "UTINYINT", "int2", ["0", "1", "255", "2", "3"]),
    ("u16", "USMALLINT", "int4", ["0", "1", "65535", "2", "3"]),
    ("u32", "UINTEGER", "int8", ["0", "1", "4294967295", "2", "3"]),
    ("u64", "UBIGINT", "numeric(20,0)", ["0", "10000", "18446744073709551615", "100000001", "3"]),
    ("f32", "FLOAT", "float4", ["0.1", "-3.4028235e+38", "1e-45", "-Infinity", "NaN"]),
    ("f64", "DOUBLE", "float8", ["0.1", "-1.7976931348623157e+308", "5e-324", "Infinity", "NaN"]),
    ("price", "DECIMAL(10,2)", "numeric(10,2)", ["0", "-0.07", "99999999.99", "10000", "-10000.01"]),
    ("tiny", "DECIMAL(9,9)", "numeric(9,9)", ["0", "-0.000000001", "0.999999999", "0.00001", "0.1"]),
    ("wide", "DECIMAL(38,10)", "numeric(38,10)", ["0", "-1.0000000001", "100000000.5", WIDEST, "-0.0001"]),
    ("words", "VARCHAR", "text", ["", "Zoë's \"🦆\", a;b|c", "a\tb\nc\r\\d\u{8}\u{b}\u{c}", "\\N", "\\."]),
    ("bytes", "BLOB", "bytea", ["", r"\x00\xFF\x0A=>\x00ff0a", r"\x5C=>\x5c", "abc", r"\x00"]),
    ("day", "DATE", "date", ["2026-03-01", "0001-01-01", "9999-12-31", "0200-06-01 (BC)=>0200-06-01 BC", "infinity"]),
    ("clock", "TIME", "time", ["10:00:00.5", "00:00:00", "23:59:59.999999", "24:00:00", "12:00:00"]),
    ("stamp", "TIMESTAMP", "timestamp", ["2026-03-01 10:00:00", BEFORE_1970, LATE, "-infinity", "9999-12-31 23:59:59"]),
    ("instant", "TIMESTAMPTZ", "timestamptz", ["2026-03-01 10:00:00+09", BEFORE_1970, LATE, "infinity", "0001-01-02"]),
    ("nanos", "TIMESTAMP_NS", "timestamp", [ROUNDED_DOWN, ROUNDED_UP, LATE, "1678-01-01", BEFORE_1970]),
    ("uid", "UUID", "uuid", [UUIDS[0], UUIDS[1], UUIDS[2], UUIDS[0], UUIDS[1]]),
    ("doc", "JSON", "json", [r#"{"a": [1, "x\n"]}"#, "null", r#""é""#, "0.12345678901234567890123", "{}"]),
    // Only transforms make these.
    ("span", "INTERVAL", "interval", ["1 day", "14 months 3 days 1 microsecond", "-1 hour", "0 days", "100 hours"]),
    ("list", "INTEGER[]", "int4[]", ["[1]=>{1}", "[]=>{}", "[1, NULL]=>{1,NULL}", "[-1]=>{-1}", "[0]=>{0}"]),
    ("tags", "VARCHAR[]", "text[]", ["[a]=>{a}", "['a b', '']=>{a b,\"\"}", "[]=>{}", "[b]=>{b}", "[c]=>{c}"]),
    ("mood", "ENUM('sad', 'glad')", "text", ["sad", "glad", "sad", "glad", "sad"]),
    ("pair", "STRUCT(a INTEGER)", "json", [r#"{a: 1}=>{"a":1}"#, r#"{a: 2}=>{"a":2}"#, NO_A, NO_A, NO_A]),
];
const WIDEST: &str = "-9999999999999999999999999999.9999999999";
const BEFORE_1970: &str = "1969-12-31 23:59:59.000001";
const LATE: &str = "2261-12-31 23:59:59.999999";
const ROUNDED_DOWN: &str = "2026-03-01 10:00:00.1234561";
const ROUNDED_UP: &str = "2026-03-01 10:00:00.0000009";
const NO_A: &str = r#"{a: NULL}=>{"a":null}"#;
const UUIDS: [&str; 3] = [
    "00000000-0000-0000-0000-000000000000",
    "ffffffff-ffff-ffff-ffff-ffffffffffff",
    "80000000-0000-4000-8000-000000000001",
];

pub struct Twins {
    pub endpoint: Endpoint,
    postgres: Database,
}

impl Twins {
    /// Both have `main.kinds`. The endpoint also has the 300,000 rows of `many`.
    pub fn start() -> Self {
        let flows = serde_json::json!({
            "kinds": {"source": "warehouse", "key": "id", "query": kinds(true)},
            "many": {"source": "warehouse", "query": "SELECT i AS id FROM range(300000) t(i)"},
        });
        let table = format!("SET timezone = 'UTC'; CREATE SCHEMA main; CREATE TABLE main.kinds AS {}", kinds(false));
        let postgres = Database::new(Engine::Postgres, "SELECT 1");
        postgres.psql(&table);
        Self { endpoint: Endpoint::of(&format!("timezone: UTC\nflows: {flows}\n"), ""), postgres }
    }

    pub fn postgres_url(&self) -> String {
        let address = self.postgres.address();
        let port = address.split(';').find_map(|part| part.strip_prefix("Port=")).unwrap();
        format!("postgresql://postgres@127.0.0.1:{port}/{}", self.postgres.name)
    }

    /// A program that finds the endpoint at `$OURS` and PostgreSQL at `$THEIRS`.
    pub fn client(&self, program: &str) -> Command {
        let (token, port) = (&self.endpoint.served.token, self.endpoint.port());
        let mut command = self.endpoint.client(program);
        command.env("OURS", format!("postgresql://analyst:{token}@127.0.0.1:{port}/warehouse"));
        command.env("THEIRS", self.postgres_url()).env("PGTZ", "UTC");
        command
    }
}

fn kinds(is_ours: bool) -> String {
    let row = |row: usize| {
        let cells = COLUMNS.iter().map(|(name, ours, theirs, values)| {
            let value = values.get(row).map_or("NULL".to_owned(), |value| {
                let spellings = value.split_once("=>").unwrap_or((value, value));
                format!("'{}'", if is_ours { spellings.0 } else { spellings.1 }.replace('\'', "''"))
            });
            format!("CAST({value} AS {}) AS {name}", if is_ours { ours } else { theirs })
        });
        format!("SELECT {} AS id, {}", row + 1, cells.collect::<Vec<_>>().join(", "))
    };
    (0..6).map(row).collect::<Vec<_>>().join(" UNION ALL ")
}
