//! Files that cannot be trusted fail the run, and delete nothing.

use std::io::Write;
use std::sync::atomic::{AtomicBool, Ordering};

use super::*;

#[test]
fn a_damaged_or_locked_file_is_named_and_the_table_stays_as_it_was() {
    let half = |name| workbook(name)[..workbook(name).len() / 2].to_vec();
    // Sets a field of the last entry in the archive's directory.
    let patched = |field: usize, value: u32| {
        let mut bytes = workbook("excel-1900.xlsx");
        let at = bytes.windows(4).rposition(|bytes| bytes == b"PK\x01\x02").unwrap() + field;
        bytes[at..at + 4].copy_from_slice(&value.to_le_bytes());
        bytes
    };
    let mut cases = vec![
        ("checksum.xlsx", patched(16, 7), "it is damaged"),
        ("huge.xlsx", patched(24, 1 << 30), "it unpacks to more than 1 GB"),
        ("larger_than_it_says.xlsx", patched(24, 10), "it is damaged"),
        ("cut.csv", b"id,name,city\n1,a,b\n2,c".to_vec(), "it is cut short: line 3"),
        ("open.csv", b"id,name\n1,a\n2,\"b\n".to_vec(), "line 3: a quote is not closed"),
        ("swallowed.csv", b"id,name\n1,\"a\n2,\"b\"\n".to_vec(), "line 2: a quote is not closed"),
        ("cut.jsonl", b"{\"id\": 1}\n{\"id\": ".to_vec(), "line 2: its JSON is not whole"),
        ("cut.parquet", b"PAR1\x15\x00\x15".to_vec(), "cannot read it as Parquet"),
        ("wide.csv", "a,".repeat(5000).into(), "there are more than 4,096 columns"),
        ("long.jsonl", vec![b' '; 33 << 20], "line 1: the row is longer than 32 MB"),
    ];
    for name in ["libre-1900.xlsx", "libre-1900.xls", "libre-1900.ods"] {
        cases.push((name, half(name), "cannot read it as a workbook"));
    }
    for name in ["locked.xlsx", "locked.xls", "locked.ods"] {
        cases.push((name, workbook(name), "it is protected by a password"));
    }
    let project = Project::empty();
    let flows: Vec<_> = (0..cases.len()).map(|at| (format!("t{at}"), format!("file: '{at}/*'"))).collect();
    set_flows(&project, &flows, "");
    (0..cases.len()).for_each(|at| project.write(&format!("inbox/{at}/good.csv"), "id\n1\n"));
    Reports::of(&project, 0);

    for (at, (name, content, _)) in cases.iter().enumerate() {
        project.write(&format!("inbox/{at}/good.csv"), "id\n2\n");
        project.write(&format!("inbox/{at}/{name}"), content);
    }
    let reports = Reports::of(&project, 1);
    for (at, (name, _, cause)) in cases.iter().enumerate() {
        reports.expect(&format!("t{at}"), "failed", &[&format!("{at}/{name}: {cause}")]);
    }
    let all = flows.iter().map(|(name, _)| format!("FROM {name}")).collect::<Vec<_>>().join(" UNION ALL ");
    assert_eq!(project.row(&format!("SELECT count(*), max(id) FROM ({all})")), format!("{},1", cases.len()));
}

#[test]
fn a_file_that_is_still_being_written_fails_the_run() {
    let project = inbox("file: a.csv");
    project.write("inbox/a.csv", format!("id\n{}", "1\n".repeat(500_000)));
    let mut file = std::fs::OpenOptions::new().append(true).open(project.path("inbox/a.csv")).unwrap();
    let has_ended = AtomicBool::new(false);
    let output = std::thread::scope(|scope| {
        scope.spawn(|| {
            while !has_ended.load(Ordering::Relaxed) {
                file.write_all(b"2\n").unwrap();
            }
        });
        let output = project.cli("run");
        has_ended.store(true, Ordering::Relaxed);
        output
    });
    output.exits(1).says("a.csv changed while it was read");
}

#[test]
fn no_file_is_an_error_and_a_short_one_meets_the_guards() {
    let project = inbox("file: 'a*', key: id");
    project.cli("check").exits(1).says("cannot open the folder");
    project.write("inbox/a.csv.part", "id\n1\n");
    project.cli("run").exits(1).says("no file matches a*").says("passed over a.csv.part");

    let rows = |count: u32| format!("id,n\n{}", (0..count).map(|id| format!("{id},1\n")).collect::<String>());
    project.write("inbox/a.csv", rows(400));
    project.ok("run");
    for (content, why) in [(rows(200), "200 of 400 rows"), (rows(0), "gave no rows"), (String::new(), "gave no rows")] {
        project.write("inbox/a.csv", content);
        Reports::of(&project, 3).expect("t", "held", &[why]);
    }
    project.write("inbox/a.csv", rows(400));
    project.write("inbox/a2.csv", "number,n\n7,1\n");
    project.cli("run").exits(1).says("a2.csv has no column id, which is part of the key");
    assert_eq!(project.row("SELECT count(*) FROM t"), "400");
}

#[test]
fn keys_that_make_no_sense_for_files_are_refused() {
    let project = Project::empty();
    for (keys, words) in [
        ("key: id", "needs `file`"),
        ("file: ../a.csv", "leads out of the source's folder"),
        ("file: /a.csv", "leads out of the source's folder"),
        ("file: a.csv, where: a > 1", "runs no SQL"),
        ("file: a.csv, header_row: 0", "rows count from 1"),
        ("file: a.csv, encoding: klingon", "a known encoding"),
    ] {
        set_flow(&project, keys);
        project.cli("run").exits(2).says(words);
    }
    project.set_flows("t: {source: shop, table: t, sheet: Plan}");
    project.cli("run").exits(2).says("this key is for a flow from a folder");
}
