//! Parquet and JSON Lines, and one table from files of several formats.

use super::*;

#[test]
fn parquet_keeps_its_types_and_nested_values_become_json() {
    let project = inbox("file: 'day=1/*.parquet'");
    std::fs::create_dir_all(project.path("inbox/day=1")).unwrap();
    let select = r"SELECT 1::INTEGER AS i, 1.50::DECIMAL(9,2) AS d, 0.1::DOUBLE + 0.2 AS f, '' AS s, '007' AS code, NULL::DATE AS n,
        TIMESTAMPTZ '2026-03-01 10:00:00.000001+02' AS z, '\x00\xFF'::BLOB AS b, [{'a': 1}] AS l";
    let path = project.path("inbox/day=1/a[1].parquet");
    let copy = format!("COPY ({select}) TO '{}'", path.display());
    duckdb::Connection::open_in_memory().unwrap().execute_batch(&copy).unwrap();
    project.ok("run");
    let expected = r#"i INTEGER; d DECIMAL(9,2); f DOUBLE; s VARCHAR; code VARCHAR; n DATE; z TIMESTAMP WITH TIME ZONE; b BLOB; l JSON = 1|1.50|0.30000000000000004||007|∅|2026-03-01 08:00:00.000001+00|\x00\xFF|[{"a":1}]"#;
    assert_eq!(contents(&project, &["t"]), [expected]);
    assert_eq!(project.row("SELECT _file FROM t"), "day=1/a[1].parquet");
}

#[test]
fn columns_match_by_name_in_any_case_across_files_and_formats() {
    let project = inbox("file: '*', key: id");
    project.write("inbox/a.CSV", "Id,Amount\n1,2\n");
    project.write("inbox/b.tsv", "amount\tID\tnote\n2.5\t2\tx, y\n");
    project.write(
        "inbox/c.jsonl",
        "{\"id\": 3, \"zip\": \"12\", \"tags\": [1]}\n\n{\"ID\": 4, \"amount\": 0.25, \"zip\": null}",
    );
    project.write("inbox/.a.csv", "hidden");
    Reports::of(&project, 0).expect("t", "success", &[]);
    let expected = "Id BIGINT; Amount DECIMAL(38,2); note VARCHAR; zip VARCHAR; tags JSON = \
        1|2.00|∅|∅|∅; 2|2.50|x, y|∅|∅; 3|∅|∅|12|[1]; 4|0.25|∅|∅|∅";
    assert_eq!(contents(&project, &["t"]), [expected]);

    project.write("inbox/d.csv", "id,_FILE\n5,x\n");
    project.cli("run").exits(1).says("d.csv has a column _FILE");
}
