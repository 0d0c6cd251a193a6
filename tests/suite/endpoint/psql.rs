//! psql, which speaks the simple protocol.

use super::{Endpoint, output};
use crate::support::Output;

pub fn psql(endpoint: &Endpoint, commands: &[&str]) -> Output {
    output(endpoint.client("psql").arg("-XAtq").args(commands.iter().flat_map(|command| ["-c", command])))
}

#[test]
#[cfg_attr(not(servers), ignore = "run scripts/test")]
fn psql_lists_and_describes_the_views_during_loads() {
    let endpoint = Endpoint::start();
    let shown = |command| psql(&endpoint, &[command]).exits(0).stdout;
    endpoint.during_loads(|| {
        assert_eq!(shown(r"\d"), "main|orders|view|analyst\nraw|ledger|view|analyst\n");
        assert_eq!(shown(r"\dv raw.*"), "raw|ledger|view|analyst\n");
        assert_eq!(shown(r"\dn"), "main|analyst\nraw|analyst\n");
        assert_eq!(shown(r"\d raw.ledger"), "id|bigint|||\namount|bigint|||\n");
        assert!(shown(r"\d+ orders").contains("total|numeric(10,2)|"));
        assert_eq!(shown("SELECT table_name FROM information_schema.tables ORDER BY 1"), "ledger\norders\n");
        assert_eq!(shown("SELECT count(*), sum(amount) FROM raw.ledger"), "10000|0\n");
        for command in [r"\l", r"\dt", r"\di", r"\du", r"\df", r"\dv+"] {
            assert!(!shown(command).contains("__all"), "{command}");
        }
    });
}

#[test]
#[cfg_attr(not(servers), ignore = "run scripts/test")]
fn values_are_spelled_as_postgresql_spells_them() {
    let sql = r#"SELECT true, '\x00\xFF'::BLOB, 'inf'::DOUBLE, DATE '0200-06-01 (BC)', INTERVAL 14 MONTH,
        ['a b', NULL, '', '"'], {'a': 1}, 0.5::DECIMAL(2, 2), TIMESTAMPTZ '2026-03-01 12:00:00+00',
        {'a': 0.5::DECIMAL(16, 16)}, [0.5::DECIMAL(2, 2)]"#;
    let row = r#"t|\x00ff|Infinity|0200-06-01 BC|1 year 2 mons|{"a b",NULL,"","\""}|{"a":1}|0.50|2026-03-01 09:00:00-03|{"a":0.5000000000000000}|{0.50}"#;
    assert_eq!(psql(&Endpoint::start(), &[sql]).exits(0).stdout.trim_end(), row);
}

#[test]
#[cfg_attr(not(servers), ignore = "run scripts/test")]
fn login_needs_the_token_and_the_right_database() {
    let endpoint = Endpoint::start();
    let login = |variable, value| output(endpoint.client("psql").args(["-Xwc", "SELECT 1"]).env(variable, value));
    login("PGPASSWORD", "guess").exits(2).says("password authentication failed");
    login("PGPASSWORD", "").exits(2).says("no password supplied");
    login("PGDATABASE", "postgres").exits(2).says("the only one is \"warehouse\"");
    login("PGUSER", "anyone").exits(0);
}

#[test]
#[cfg_attr(not(servers), ignore = "run scripts/test")]
fn with_a_certificate_only_tls_gets_in() {
    let keys = crate::support::Project::empty();
    let request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=localhost -keyout k -out c";
    output(std::process::Command::new("openssl").args(request.split(' ')).current_dir(keys.dir())).exits(0);
    let endpoint = Endpoint::with(&format!(", tls: {{cert: {:?}, key: {:?}}}", keys.path("c"), keys.path("k")));
    let login = |mode| output(endpoint.client("psql").args(["-Xc", "SELECT 1"]).env("PGSSLMODE", mode));
    login("require").exits(0);
    login("disable").exits(2).says("needs TLS");
}

#[test]
#[cfg_attr(not(servers), ignore = "run scripts/test")]
fn writes_are_refused_whatever_the_session_says() {
    let endpoint = Endpoint::start();
    for sql in [
        "BEGIN READ WRITE; DELETE FROM orders__all",
        "SET default_transaction_read_only = off; COMMIT; CREATE TABLE x (a INT)",
        "COPY orders TO 'x.csv'",
        "SET memory_limit = '1MB'",
        "SET GLOBAL TimeZone = 'UTC'",
        "DECLARE c CURSOR FOR DELETE FROM orders__all",
        "FROM pg_catalog.checkpoint()",
    ] {
        psql(&endpoint, &[sql]).exits(1).says("the warehouse is read-only");
    }
    psql(&endpoint, &["FROM read_text('data/token')"]).exits(1).says("Permission Error");
    assert_eq!(endpoint.project.row("SELECT count(*) FROM orders"), "2");
}

#[test]
#[cfg_attr(not(servers), ignore = "run scripts/test")]
fn settings_belong_to_one_session() {
    let endpoint = Endpoint::start();
    let noon = "SELECT TIMESTAMPTZ '2026-03-01 12:00:00+00'";
    let commands =
        ["SET TIME ZONE 'Asia/Tokyo'", noon, "SET search_path TO public, raw", "SELECT count(*) FROM ledger"];
    assert_eq!(psql(&endpoint, &commands).exits(0).stdout, "2026-03-01 21:00:00+09\n10000\n");
    assert_eq!(psql(&endpoint, &[noon, "SHOW search_path"]).exits(0).stdout, "2026-03-01 09:00:00-03\nmain\n");
    psql(&endpoint, &["SET timezone = 'Mars/Base'"]).exits(1).says("not known");
}
