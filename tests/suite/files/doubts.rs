//! What can be read in two ways is refused, with the key that settles it.

use super::*;

/// A name, the file, what the message says, the keys that settle it, and the table then.
type Doubt = (&'static str, &'static [u8], [&'static str; 2], &'static str, &'static str);

#[test]
fn an_ambiguous_file_names_its_cause_and_loads_with_the_key_that_it_names() {
    let cases: [Doubt; 10] = [
        (
            "order_of_day",
            b"id,v\n1,03/04/2026\n",
            ["\"03/04/2026\" in order_of_day.csv, line 2", r#"types: { v: "DATE %d/%m/%Y" }"#],
            "types: {v: DATE %d/%m/%Y}",
            "DATE = 1|2026-04-03",
        ),
        (
            "century",
            b"id,v\n1,31/12/26\n",
            ["two digits", "DATE %d/%m/%y"],
            "types: {v: DATE %d/%m/%y}",
            "DATE = 1|2026-12-31",
        ),
        (
            "comma",
            b"id,v\n1,\"1,234\"\n",
            ["\"1,234\" in comma.csv, line 2", "decimal:"],
            "decimal: '.'",
            "BIGINT = 1|1234",
        ),
        ("loss", b"id,v\n1,\"(1,200)\"\n", ["is ambiguous", "decimal:"], "decimal: '.'", "BIGINT = 1|-1200"),
        ("credit", b"id;v\n1;1.200-\n", ["is ambiguous", "decimal:"], "decimal: ','", "BIGINT = 1|-1200"),
        ("point", b"id;v\n1;1.234\n", ["is ambiguous", "decimal:"], "decimal: ','", "BIGINT = 1|1234"),
        (
            "both_marks",
            b"id;v\n1;1.5\n2;1,5\n",
            ["has a decimal point, but \"1,5\"", "VARCHAR"],
            "types: {v: VARCHAR}",
            "VARCHAR = 1|1.5; 2|1,5",
        ),
        (
            "bytes",
            b"id,v\r\n1,caf\xe9\r\n",
            ["bytes.csv: line 2: it is not UTF-8", "`encoding`"],
            "encoding: latin1",
            "VARCHAR = 1|café",
        ),
        ("wide", b"i\0d\0,\0v\0\n\x001\0,\0x\0", ["NUL", "encoding: utf-16le"], "encoding: utf-16le", "VARCHAR = 1|x"),
        (
            "heading",
            b"7,8\nid,v\n1,x\n",
            ["row 1 would be the header", "`header_row`"],
            "header_row: 2",
            "VARCHAR = 1|x",
        ),
    ];
    let unsettled = flow_for_each(cases.map(|(name, content, ..)| (name, content, "")));
    let reports = Reports::of(&unsettled, 1);
    cases.iter().for_each(|(name, _, words, ..)| reports.expect(name, "failed", words));
    unsettled.cli("check").exits(1).says("\"1,234\" in comma.csv, line 2");

    let settled = flow_for_each(cases.map(|(name, content, _, keys, _)| (name, content, keys)));
    Reports::of(&settled, 0);
    assert_eq!(contents(&settled, &cases.map(|case| case.0)), cases.map(|case| format!("id BIGINT; v {}", case.4)));
}

#[test]
fn rows_that_may_be_a_table_are_never_taken_for_its_title() {
    let cases: [(&str, &[u8], &str, u64); 5] = [
        ("remark", b"shop,sold,\nnorth,tbd,ask Ana\nsouth,5,\neast,7,\nwest,9,\n", "rows 1 and 2", 4),
        ("twins", b"shop,sold\nnorth,1\nsouth,2\n\nitem,cost\nrent,50\n", "rows 1 and 5", 4),
        ("remarks", b"name,city,\nAna,Porto,\nRui,Faro,new\nEva,Beja,5\nIvo,Faro,\n", "rows 1 and 3", 4),
        ("unnamed", b"code,name,,\nA,Ana,x,y\nB,Rui,u,v\n", "rows 1 and 2", 2),
        ("stacked", b"shop,sold,\nnorth,1,\nsouth,2,\n,,\nitem,units,price\nx,5,1\ny,6,2\n", "rows 1 and 5", 5),
    ];
    let unsettled = Reports::of(&flow_for_each(cases.map(|(name, content, ..)| (name, content, ""))), 1);
    let settled = Reports::of(&flow_for_each(cases.map(|(name, content, ..)| (name, content, "header_row: 1"))), 0);
    for (name, _, rows, count) in cases {
        unsettled.expect(name, "failed", &[rows, "`header_row`"]);
        assert_eq!(settled.0.iter().find(|report| report["flow"] == name).unwrap()["inserted"], count, "{name}");
    }
}

#[test]
fn each_file_is_read_by_its_own_evidence_and_never_by_anothers() {
    let project = inbox("file: '*.csv'");
    project.write("inbox/lisbon.csv", "day;price;units\n13/04/2026;1,5;1.000\n03/04/2026;2,125;2\n");
    project.write("inbox/ohio.csv", "day,price,units\n04/13/2026,1.5,\"1,000\"\n03/04/2026,2.125,2\n");
    project.ok("run");
    assert_eq!(
        project.rows("FROM t ORDER BY _file, price"),
        [
            "2026-04-13,1.500,1000,lisbon.csv",
            "2026-04-03,2.125,2,lisbon.csv",
            "2026-04-13,1.500,1000,ohio.csv",
            "2026-03-04,2.125,2,ohio.csv"
        ]
    );

    std::fs::remove_file(project.path("inbox/ohio.csv")).unwrap();
    project.write("inbox/other.csv", "day,price\n03/04/2026,1\n");
    project.cli("run").exits(1).says("\"03/04/2026\" in other.csv, line 2, is ambiguous");
    // A column that is not read leaves no doubt.
    set_flow(&project, "file: '*.csv', exclude: day");
    project.ok("run");
}
