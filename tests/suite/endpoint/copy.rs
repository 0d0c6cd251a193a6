//! `COPY (query) TO STDOUT`, through psql.

use super::psql::psql;
use super::twins::Twins;
use super::{Endpoint, output};

#[test]
#[cfg_attr(not(servers), ignore = "run scripts/test")]
fn copy_writes_every_type_byte_for_byte_as_postgresql_does() {
    let twins = Twins::start();
    let all = "SELECT * FROM main.kinds ORDER BY id";
    let cases = [
        (all, ""),
        (all, "(FORMAT binary)"),
        (all, "WITH BINARY"),
        (all, "CSV HEADER"),
        (all, "WITH (FORMAT text, HEADER true, DELIMITER '|', NULL 'none', ENCODING 'UTF8')"),
        (all, r"(format 'csv', delimiter E'\t', null '\N', quote '''', escape '\', force_quote (id, words))"),
        (all, "(FORMAT CSV, HEADER off, FORCE_QUOTE *, QUOTE '~')"),
        (all, "WITH DELIMITER AS ';' NULL AS '0' CSV FORCE QUOTE flag, \"day\" HEADER"),
        ("SELECT words AS \"a,\"\"b\" FROM main.kinds ORDER BY id", "CSV HEADER"),
        ("SELECT id FROM main.kinds WHERE false", "(FORMAT binary)"),
        ("SELECT id FROM main.kinds WHERE false", "CSV HEADER"),
    ];
    let written = |server: &str, database: &str| {
        let mut psql = twins.client("psql");
        psql.args(["-X", "-v", "ON_ERROR_STOP=1", database]);
        for (at, (query, options)) in cases.iter().enumerate() {
            psql.args(["-c", &format!("\\copy ({query}) TO {server}{at} {options}")]);
        }
        output(&mut psql).exits(0).stdout
    };
    let tags = written("ours", "warehouse");
    assert_eq!(tags, "COPY 6\n".repeat(9) + &"COPY 0\n".repeat(2));
    assert_eq!(written("theirs", &twins.postgres_url()), tags);
    let file = |name: String| std::fs::read(twins.endpoint.project.path(&name)).unwrap().escape_ascii().to_string();
    for (at, case) in cases.iter().enumerate() {
        assert_eq!(file(format!("ours{at}")), file(format!("theirs{at}")), "{case:?}");
    }

    let types = "SELECT oid, typname, typtype, typlen, typinput, typoutput, typreceive, typsend FROM pg_type";
    let known = output(twins.client("psql").args(["-XAt", &twins.postgres_url(), "-c", types])).exits(0).stdout;
    let listed = psql(&twins.endpoint, &[types]).exits(0).says("int4recv").stdout;
    assert_eq!(listed.lines().find(|line| !known.lines().any(|known| known == *line)), None);
}

#[test]
#[cfg_attr(not(servers), ignore = "run scripts/test")]
fn no_other_copy_gets_through_and_a_failed_one_is_no_success() {
    let endpoint = Endpoint::start();
    let refuses = |words: &str, statements: &[&str]| {
        for sql in statements {
            assert_eq!(psql(&endpoint, &[sql]).exits(1).says(words).stdout, "", "{sql}");
        }
    };
    refuses(
        "the warehouse is read-only",
        &[
            "COPY",
            "COPY orders TO STDOUT",
            "COPY orders__all FROM STDIN",
            "COPY FROM DATABASE warehouse TO other",
            "COPY (SELECT 1) TO 'out.csv'",
            "COPY (SELECT 1) TO 'stdout'",
            "COPY (SELECT 1) TO PROGRAM 'touch out.csv'",
            "COPY (SELECT 1) FROM STDIN",
            "COPY (DELETE FROM orders__all RETURNING id) TO STDOUT",
            "COPY (COPY (SELECT 1) TO 'out.csv') TO STDOUT",
            "COPY (FROM checkpoint()) TO STDOUT",
            "DECLARE c CURSOR FOR COPY (SELECT 1) TO STDOUT",
            "EXPLAIN ANALYZE COPY (SELECT 1) TO 'out.csv'",
        ],
    );
    refuses("Permission Error", &["COPY (FROM read_text('data/token')) TO STDOUT"]);
    refuses("no SQL", &["COPY () TO STDOUT"]);
    for (options, words) in [
        ("(FORMAT parquet)", "no format parquet"),
        ("(FREEZE)", "no option freeze"),
        ("TO 'out.csv'", "no option to"),
        ("()", "write the options"),
        ("CSV BINARY", "given twice"),
        ("(DELIMITER)", "needs one value"),
        (r"(DELIMITER '\t')", "one ASCII character"),
        ("(DELIMITER 'n')", "a small letter"),
        ("(FORMAT csv, NULL 'a,b')", "cannot hold its delimiter"),
        ("(QUOTE '~')", "needs FORMAT csv"),
        ("BINARY HEADER", "has no header"),
        ("CSV FORCE QUOTE", "a list of columns"),
        ("CSV FORCE QUOTE nope", "nope, which is no column"),
        ("(ENCODING 'LATIN1')", "only be UTF8"),
    ] {
        refuses(words, &[&format!("COPY (SELECT 1) TO STDOUT {options}")]);
    }
    assert!(!endpoint.project.path("out.csv").exists());
    assert_eq!(endpoint.project.row("SELECT count(*) FROM orders"), "2");

    let failing =
        r"\copy (SELECT if(i < 2000000, i, error('too far')) FROM range(3000000) t(i) WHERE i % 10 = 0) TO cut BINARY";
    assert_eq!(psql(&endpoint, &[failing, "SELECT 'next'"]).says("too far").stdout, "next\n");
    assert!(!std::fs::read(endpoint.project.path("cut")).unwrap().ends_with(b"\xff\xff"));
}
