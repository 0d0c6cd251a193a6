//! How `query` writes a result.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use super::{ask_duckdb, names_in};
use crate::support::{Output, Project};

/// Fails long after the first rows have gone out.
pub const FAILS_LATE: &str = "SELECT if(i < 900000, i, error('too far')) AS i FROM range(1000000) t(i)";

fn empty() -> Project {
    Project::new("timezone: America/Sao_Paulo\nflows: {}\n")
}

fn formatted(format: &str, sql: &str) -> String {
    empty().exec(&["query", "--format", format, sql]).exits(0).stdout
}

#[test]
fn csv_tells_null_from_the_empty_string() {
    let csv =
        formatted("csv", r#"SELECT NULL AS a, '' AS b, 'x,"y"' AS "c,d", 'l1' || chr(10) || 'l2' AS e, '=1' AS f"#);
    assert_eq!(csv, "a,b,\"c,d\",e,f\n,\"\",\"x,\"\"y\"\"\",\"l1\nl2\",=1\n");
}

#[test]
fn json_keeps_every_digit_and_the_order_of_columns() {
    let json = formatted(
        "json",
        "SELECT 18446744073709551615::UBIGINT AS z, 12345678901234567890.123456789 AS d, -0.5::DECIMAL(2, 2) AS half,
             'nan'::DOUBLE AS n, true AS t, '7' AS s, [1, NULL] AS l, '{\"a\": 1}'::JSON AS j, NULL AS z,
             TIMESTAMPTZ '2026-03-01 12:00:00+00' AS moment",
    );
    let row = r#"{"z":18446744073709551615,"d":12345678901234567890.123456789,"half":-0.50,"n":"nan","t":true,"s":"7","l":[1,null],"j":{"a": 1},"z_1":null,"moment":"2026-03-01 09:00:00-03"}"#;
    assert_eq!(json, format!("[\n{row}\n]\n"));
}

#[test]
fn decimal_with_no_whole_digit_keeps_its_zero_in_every_format() {
    let sql = "SELECT 0.05::DECIMAL(2, 2) AS a, [-0.5::DECIMAL(1, 1)] AS b, {'c': a} AS c";
    assert_eq!(formatted("csv", sql), "a,b,c\n0.05,[-0.5],{'c': 0.05}\n");
    assert!(formatted("json", sql).contains(r#"{"a":0.05,"b":[-0.5],"c":{"c":0.05}}"#));
    assert!(formatted("spreadsheet", sql).contains("\n0.05,"));
    assert!(formatted("table", sql).contains(" 0.05 "));

    // At every depth and with every digit, and text that only looks like one stays.
    let (bare, whole) = (format!(".{}", "12".repeat(19)), format!("0.{}", "12".repeat(19)));
    let sql = format!(
        r#"SELECT {{'a, "b': [[d, NULL], NULL], 'text': '{bare}', 'row': (-d, 1.5), 'map': MAP {{d: [d]::DECIMAL(38, 38)[1]}},
            'one': d::UNION(n DECIMAL(38, 38), "no n" DATE), 'none': NULL::STRUCT(n DECIMAL(38, 38))}} AS v,
            NULL::DECIMAL(38, 38)[] AS w
        FROM (SELECT '{whole}'::DECIMAL(38, 38) AS d)"#
    );
    let text =
        r#""{'a, ""b': [[D, NULL], NULL], 'text': T, 'row': (-D, 1.5), 'map': {D=[D]}, 'one': D, 'none': NULL}","#;
    let json = r#"{"v":{"a, \"b":[[D,null],null],"text":"T","row":[-D,1.5],"map":{"D":[D]},"one":{"n":D},"none":null},"w":null}"#;
    for (format, row) in [("csv", text), ("json", json)] {
        let row = row.replace('D', &whole).replace('T', &bare);
        assert_eq!(formatted(format, &sql).lines().nth(1), Some(row.as_str()));
    }
}

#[test]
fn no_rows_still_give_a_header_or_an_array() {
    assert_eq!(formatted("csv", "SELECT 1 AS a WHERE false"), "a\n");
    assert_eq!(empty().exec(&["--json", "query", "SELECT 1 WHERE false"]).exits(0).stdout, "[]\n");
}

#[test]
fn values_at_the_ends_of_every_type_make_valid_json() {
    let json = formatted("json", "FROM test_all_types()");
    assert_eq!(serde_json::from_str::<Vec<serde::de::IgnoredAny>>(&json).unwrap().len(), 3);
}

#[test]
fn table_shows_control_characters_instead_of_sending_them() {
    let table = formatted("table", "SELECT chr(27) || '[2J' || chr(10) AS a");
    assert!(table.contains(r"\u{1b}[2J\n") && !table.contains('\u{1b}'), "{table}");
}

#[test]
fn spreadsheet_text_never_starts_a_formula() {
    let csv = formatted("spreadsheet", r#"SELECT '=1+1' AS "@a", ' -2' AS b, -3 AS c, 'x;+4' AS d, 'a-b' AS e"#);
    assert_eq!(csv, "\u{feff}\"'@a\",\"b\",\"c\",\"d\",\"e\"\n\"'=1+1\",\"' -2\",-3,\"x;'+4\",\"a-b\"\n");
}

#[test]
fn parquet_keeps_a_sum_too_large_for_a_double() {
    let project = empty();
    project.exec(&["query", "SELECT sum(9007199254740993) AS s", "--output", "out.parquet"]).exits(0);
    let file = project.path("out.parquet");
    assert_eq!(ask_duckdb(&format!("SELECT s::VARCHAR FROM '{}'", file.display())), "9007199254740993");
}

#[test]
fn order_survives_many_batches() {
    let rows = empty().rows("SELECT i FROM range(300000) t(i) ORDER BY i DESC");
    assert!(rows.iter().map(|row| row.parse::<u32>().unwrap()).eq((0..300_000).rev()));
}

#[test]
fn late_failure_fails_and_leaves_the_old_output_file() {
    let project = empty();
    project.write("out/result", "old");
    for format in ["csv", "json", "parquet"] {
        project.exec(&["query", FAILS_LATE, "--format", format, "--output", "out/result"]).exits(1).says("too far");
    }
    assert_eq!(std::fs::read_to_string(project.path("out/result")).unwrap(), "old");
    assert_eq!(names_in(&project.path("out")), ["result"]);
}

#[test]
fn sql_may_come_from_standard_input_or_start_with_a_comment() {
    let project = empty();
    let sql = "-- the answer; really\nSELECT 42 AS n; -- done";
    project.write("q.sql", format!("\u{feff}{sql}"));
    let stdin = std::fs::File::open(project.path("q.sql")).unwrap();
    let output: Output = project.command(&["query", "--format", "csv"]).stdin(stdin).output().unwrap().into();
    assert_eq!(output.exits(0).stdout, "n\n42\n");
    assert_eq!(project.row(sql), "42");
    project.cli("query").exits(2).says("no SQL");
    project.cli("query --fromat").exits(2);
}

#[test]
fn error_points_at_the_users_own_line() {
    empty().exec(&["query", "SELECT 1,\nnope"]).exits(1).says("LINE 2: nope");
    empty()
        .exec(&["query", "/* é */\n\nSELECT 'é' a b"])
        .exits(1)
        .says("LINE 3: SELECT 'é' a b\n                     ^");
}

#[test]
fn reader_that_closes_the_pipe_ends_an_endless_query_quietly() {
    let project = empty();
    let mut command = project.command(&["query", "--format", "csv", "FROM range(1000000000000)"]);
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    assert_eq!(BufReader::new(child.stdout.take().unwrap()).lines().next().unwrap().unwrap(), "range");
    assert_eq!(Output::from(child.wait_with_output().unwrap()).exits(0).stderr, "");
}

#[test]
fn completions_offer_the_commands_and_need_no_config() {
    for shell in ["bash", "zsh", "fish", "powershell"] {
        let script = Project::empty().exec(&["completions", shell]).exits(0).says("sweep").says("past-days").stdout;
        assert!(!script.contains("worker"), "{shell}");
    }
}
