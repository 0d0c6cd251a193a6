//! SQL in the shapes that Npgsql, Power BI, Grafana and Metabase send. psql stands in for all four.

use super::psql::psql;
use super::{Endpoint, output};

const FLOWS: &str = r#"
timezone: UTC
flows:
  sales:
    source: warehouse
    query: |
      SELECT * FROM (VALUES
        (1, 'a_1 50%', 1.2345::DECIMAL(12, 4), TIMESTAMP '2026-03-01 10:02:30', '{"a": {"b/c": [1.23456, "x"]}}'::JSON),
        (2, 'ab1 500', 16777217, TIMESTAMP '2026-03-11 11:00:00', NULL)
      ) t(id, "order", "Total", made, doc)
  notes: {source: warehouse, into: raw.notes, query: "SELECT 'x' AS body"}
"#;

/// In a script, each statement is followed by its rows, each after `--> `.
fn play(application: &str, script: &str) {
    let endpoint = Endpoint::of(FLOWS, "");
    endpoint.project.write("script.sql", script);
    let mut psql = endpoint.client("psql");
    let answers = output(psql.args(["-XAtq", "-f", "script.sql"]).env("PGAPPNAME", application)).exits(0);
    let expected: String =
        script.lines().filter_map(|line| Some(format!("{}\n", line.strip_prefix("--> ")?))).collect();
    assert_eq!((answers.stderr, answers.stdout), (String::new(), expected));
}

#[test]
#[cfg_attr(not(servers), ignore = "run scripts/test")]
fn npgsql_loads_its_types_and_power_bi_browses() {
    play("", include_str!("shapes/npgsql.sql"));
}

#[test]
#[cfg_attr(not(servers), ignore = "run scripts/test")]
fn grafana_lists_tables_and_draws_series() {
    play("", include_str!("shapes/grafana.sql"));
}

#[test]
#[cfg_attr(not(servers), ignore = "run scripts/test")]
fn metabase_syncs_and_asks_questions() {
    play("Metabase v0.56", include_str!("shapes/metabase.sql"));
}

#[test]
#[cfg_attr(not(servers), ignore = "run scripts/test")]
fn both_dialects_keep_their_meanings() {
    play("", include_str!("shapes/dialects.sql"));
    let endpoint = Endpoint::start();
    for (sql, words) in [
        ("SELECT format('%s %s', 1)", "too few arguments"),
        ("SELECT format('%d', 1)", "printf()"),
        ("SELECT format('%I', NULL)", "NULL as a name"),
        ("SELECT format('%1$I %1$L', 'a')", "pass it twice"),
        ("SELECT format(t, 1) FROM (VALUES ('%s')) v(t)", "a plain string"),
        ("SELECT 'nope'::regclass::oid", "does not exist"),
        ("SET SESSION AUTHORIZATION other", "can only be analyst"),
    ] {
        psql(&endpoint, &[sql]).exits(1).says(words);
    }
}
