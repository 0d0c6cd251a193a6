//! Workbooks as LibreOffice saves them, and in Excel's layout. `tests/data/workbooks/make.py` shows their cells.

use super::*;

const SAVED: [&str; 8] = [
    "excel-1900.xlsx",
    "excel-1904.xlsx",
    "libre-1900.xlsx",
    "libre-1904.xlsx",
    "libre-1900.xls",
    "libre-1904.xls",
    "libre-1900.ods",
    "libre-1904.ods",
];
const PLAN: &str = "Branch VARCHAR; Code VARCHAR; Day DATE; At TIMESTAMP; Units BIGINT; Unit price DECIMAL(38,2); \
    Open BOOLEAN; Note VARCHAR; note_2 VARCHAR; column_11 VARCHAR; Value DECIMAL(38,1) = \
    Lisboa|12|1999-12-31|2026-03-02 23:59:59|10|2.25|false|c|∅|∅|22.5; \
    Porto|0450|2024-02-29|2026-03-03 00:00:00|1|-0.50|true|∅|d|y|-0.5; \
    São Paulo|007|2026-03-01|2026-03-01 14:30:05|3|1.10|true|a|b|x|3.3";

fn with_workbooks(flows: &[(impl AsRef<str>, impl AsRef<str>)]) -> Project {
    let project = Project::empty();
    for name in SAVED.into_iter().chain(["excel-no-result.xlsx", "excel-zero-result.xlsx"]) {
        project.write(&format!("inbox/{name}"), workbook(name));
        project.write(&format!("inbox/~${name}"), "a lock file");
    }
    set_flows(&project, flows, "");
    project
}

#[test]
fn a_sheet_gives_the_same_table_in_each_format_and_date_system() {
    let names = SAVED.map(|file| file.replace(['-', '.'], "_"));
    let flows: Vec<_> =
        names.iter().zip(SAVED).map(|(name, file)| (name, format!("file: '*{file}', sheet: plan"))).collect();
    let project = with_workbooks(&flows);
    let reports = Reports::of(&project, 0);
    for (name, content) in names.iter().zip(contents(&project, &names.each_ref().map(String::as_str))) {
        assert_eq!(content, PLAN, "{name}");
        reports.expect(name, "success", &["row 9: left out 2 rows of totals or notes"]);
    }
}

#[test]
fn error_cells_and_formulas_without_a_result_are_no_values() {
    let project = with_workbooks(&[
        ("failing", "file: libre-1900.ods, sheet: Faults"),
        ("rejecting", "file: '*-19*', sheet: Faults, on_bad_row: reject"),
        ("as_text", "file: libre-1900.xls, sheet: Faults, types: {rate: VARCHAR}"),
        ("no_result", "file: excel-no-result.xlsx"),
        ("zero_result", "file: excel-zero-result.xlsx"),
        ("merged", "file: '*-1900.xls*', sheet: Merged"),
        ("unnamed", "file: libre-1900.xlsx"),
        ("misnamed", "file: libre-1900.xlsx, sheet: Plans"),
    ]);
    let reports = Reports::of(&project, 1);
    reports.expect("failing", "failed", &["\"#N/A\" in libre-1900.ods, row 3, is an error of the spreadsheet"]);
    reports.expect("rejecting", "partial", &["8 rows could not be carried"]);
    reports.expect("no_result", "failed", &["row 2, is a formula with no stored result"]);
    reports.expect("zero_result", "failed", &["its formulas have no stored results"]);
    reports.expect("unnamed", "success", &["the sheet Plan was read, and not Faults, Merged;"]);
    reports.expect("misnamed", "failed", &["libre-1900.xlsx", "Plan"]);
    assert_eq!(project.rows("SELECT rate FROM as_text ORDER BY id"), ["0.5", "#N/A", "1.5"]);
    assert_eq!(project.rows("SELECT branch, sum(units) FROM merged GROUP BY ALL ORDER BY 2"), ["north,9", ",12"]);
}
