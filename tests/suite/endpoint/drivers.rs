//! psycopg, JDBC, ADBC, connectorx and DuckDB's postgres extension. The checks themselves are in the programs beside this file.

use super::twins::Twins;
use super::{Endpoint, output};

const HERE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/suite/endpoint");

fn psycopg(endpoint: &Endpoint, class: &str) {
    let mut python = endpoint.client("/usr/bin/python3");
    python.env("MIRRORPOND", env!("CARGO_BIN_EXE_mirrorpond"));
    python.envs(std::env::vars().filter(|(name, _)| name.ends_with("LD_LIBRARY_PATH")));
    output(python.arg("-B").arg(format!("{HERE}/psycopg_checks.py")).arg(class)).exits(0).says("\nOK");
}

#[test]
#[cfg_attr(not(servers), ignore = "run scripts/test")]
fn psycopg_and_pandas_read_exact_values_during_loads() {
    let endpoint = Endpoint::start();
    endpoint.during_loads(|| psycopg(&endpoint, "Values"));
}

#[test]
#[cfg_attr(not(servers), ignore = "run scripts/test")]
fn psycopg_streams_cancels_and_recovers_from_errors() {
    psycopg(&Endpoint::with(", query_timeout: 1d"), "Conversation");
}

#[test]
#[cfg_attr(not(servers), ignore = "run scripts/test")]
fn jdbc_reads_metadata_and_runs_prepared_statements_during_loads() {
    let endpoint = Endpoint::start();
    let mut java = endpoint.client("java");
    java.args([
        "-cp",
        "/usr/share/java/postgresql.jar",
        "-Duser.timezone=Asia/Tokyo",
        &format!("{HERE}/JdbcChecks.java"),
    ]);
    endpoint.during_loads(|| output(&mut java)).exits(0).says("all checks passed");
}

#[test]
#[ignore = "run scripts/interop"]
fn adbc_connectorx_and_duckdb_read_what_they_read_from_postgresql() {
    let venv = std::env::var("MIRRORPOND_TEST_PG_CLIENTS").expect("scripts/interop sets MIRRORPOND_TEST_PG_CLIENTS");
    let twins = Twins::start();
    let mut python = twins.client(&format!("{venv}/bin/python"));
    output(python.arg("-B").arg(format!("{HERE}/columnar_checks.py"))).exits(0).says("\nOK");
}

#[test]
#[cfg(unix)]
#[cfg_attr(not(servers), ignore = "run scripts/test")]
fn serve_stops_under_a_client_that_reads_nothing() {
    use std::io::Read;
    use std::process::Stdio;

    let mut endpoint = Endpoint::with(", query_timeout: 1d");
    let mut psql = endpoint.client("psql");
    psql.args(["-X", "-v", "FETCH_COUNT=100", "-c", "SELECT * FROM range(1000000000000)"]);
    let mut client = psql.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    client.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();
    assert_eq!(endpoint.served.terminate(), Some(0));
    client.kill().unwrap();
    client.wait().unwrap();
}
