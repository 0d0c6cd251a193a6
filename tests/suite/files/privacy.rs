//! Masks, where messages and rejects would quote a file's cells.

use super::*;
use crate::support::planted::{PLANTED, PLANTED_TOO, hashed};

#[test]
fn a_masked_value_of_a_csv_file_or_a_workbook_reaches_no_file_or_message() {
    let project = Project::empty();
    project.write("inbox/people.xlsx", workbook("excel-planted.xlsx"));
    // After a good row: one with another bad value, one that is shifted, and one that is misquoted.
    let rows = format!("4,{PLANTED},1\n5,{PLANTED},x\n6,a,{PLANTED},1\n7,\"{PLANTED}\"x,1\n8,12,1\n9,13,1\n");
    project.write("inbox/people.csv", format!("id,TAX,units\n{rows}"));
    let run = |keys: &str, args: &[&str]| {
        set_flow(&project, &format!("file: 'people.*', key: id, {keys}"));
        project.add_mask_key();
        project.watched(args, "")
    };
    let masked = "mask: {tax: hash}, types: {units: BIGINT}";
    run(masked, &["run"]).exits(1).says("people.csv, line 3");
    run("mask: {tax: hash}, types: {tax: BIGINT}", &["run"]).exits(1).says("people.csv, line 2");
    let rejecting = format!("{masked}, on_bad_row: reject");
    run(&rejecting, &["run"]).says("3 rows could not be carried");
    run(&rejecting, &["check"]);
    run(&rejecting, &["verify"]).exits(1).says("people.csv, line 5");
    assert_eq!(project.rows("SELECT tax FROM t WHERE id IN (1, 4) ORDER BY id"), [PLANTED_TOO, PLANTED].map(hashed));
    project.assert_no_trace();

    // A warning quotes the one text among numbers, unless it is masked.
    let text_among_numbers = |keys: &str| {
        let project = inbox(&format!("file: people.xlsx, {keys}"));
        project.write("inbox/people.xlsx", workbook("excel-planted.xlsx"));
        project.add_mask_key();
        project.watched(&["run"], "").exits(0).says("in people.xlsx, row 2");
        project
    };
    text_among_numbers("mask: {tax: hash}").assert_no_trace();
    text_among_numbers("").assert_traces_in(&["out/printed", "data/"]);
}
