//! A file flow behaves as a table's does.

use super::*;
use crate::support::changes;

#[test]
fn edits_arrive_and_a_file_that_is_gone_takes_its_rows_unless_the_flow_appends() {
    let project = Project::empty();
    let flows = [
        ("keyed", "file: 'till-*.csv', key: id, columns: [id, sold]"),
        ("keyless", "file: 'till-*.csv'"),
        ("kept", "file: 'till-*.csv', write: append"),
        ("rising", "file: 'till-*.csv', key: id, load: incremental, cursor: id"),
    ];
    set_flows(&project, &flows, "");
    project.write("inbox/till-1.csv", "id,sold\n1,10\n2,20\n");
    project.write("inbox/till-2.csv", "id,sold\n3,30\n");
    project.cli("check").exits(0).says("3 columns, key id");
    Reports::of(&project, 0);
    assert!(Reports::of(&project, 0).0.iter().all(|report| changes(report) == "nothing"));

    std::fs::remove_file(project.path("inbox/till-1.csv")).unwrap();
    project.write("inbox/till-3.csv", "id,sold\n4,0.5\n");
    let (reports, gone) = (Reports::of(&project, 0), ["the file till-1.csv is gone"]);
    reports.expect("keyed", "success", &gone);
    reports.expect("keyless", "success", &gone);
    reports.expect("kept", "success", &[]);
    project.cli("verify kept").exits(0).says("keeps the rows that no file has any more");
    project.ok("verify kept --repair");
    for (flow, rows) in [("keyed", "2,30.5"), ("keyless", "2,30.5"), ("kept", "4,60.5"), ("rising", "4,60.5")] {
        assert_eq!(project.row(&format!("SELECT count(*), sum(sold) FROM {flow}")), rows, "{flow}");
    }
    let swept = project.ok("sweep rising");
    assert_eq!((changes(&swept), swept["warnings"][0].as_str().unwrap().contains(gone[0])), ("deleted 2".into(), true));
    Reports::of(&project, 0).expect("keyed", "success", &[]);

    project.write("inbox/till-2.csv", "id,sold\n3,31\n");
    project.cli("verify keyed").exits(3).says("1 different");
    project.ok("verify keyed --repair");
    assert_eq!(project.rows("FROM keyed ORDER BY id"), ["3,31.0,till-2.csv", "4,0.5,till-3.csv"]);
}

#[test]
fn a_column_keeps_its_type_and_what_does_not_fit_is_a_bad_row_with_its_line() {
    let project = inbox("file: a.csv, key: id");
    project.write("inbox/a.csv", "id,code,units,note\n1,007,1,\n2,008,2,\n3,009,3,\n");
    project.ok("run");

    project
        .write("inbox/a.csv", "id,code,units,note,new\n1,1.50,n/a,5,x\n2,12,007,5,x\n3,13,3,5,x,y\n4,1.50,4.5,6,x\n");
    project
        .cli("run")
        .exits(1)
        .says("column units, the row with id = 1: the value \"n/a\" in a.csv, line 2, is not a number");
    set_flow(&project, "file: a.csv, key: id, on_bad_row: reject");
    assert_eq!(project.report("run", 3)["rejected"], 3);
    let rejects = project.rows("FROM _mirrorpond.rejects").concat();
    assert!(
        rejects.contains("line 3, is a code") && rejects.contains("line 4, stands in a line with more fields"),
        "{rejects}"
    );
    let expected = "id BIGINT; code VARCHAR; units DECIMAL(38,1); note BIGINT; new VARCHAR = \
        1|007|1.0|∅|∅; 2|008|2.0|∅|∅; 3|009|3.0|∅|∅; 4|1.50|4.5|6|x";
    assert_eq!(contents(&project, &["t"]), [expected]);

    project.write("inbox/a.csv", "id,code,units,note,new\n1,1,007,5,x\n");
    set_flow(&project, "file: a.csv, key: id, types: {units: INTEGER, note: VARCHAR}");
    project.cli("run").exits(1).says("the stored value 4.5 would not survive");
    set_flow(&project, "file: a.csv, key: id, types: {units: DOUBLE, note: VARCHAR}");
    project.ok("run");
    assert_eq!(project.row("SELECT code, units FROM t"), "1,7.0");
}
