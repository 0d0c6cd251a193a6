//! CSV files as people save them.

use super::*;

const CLEAN: &str = "id,name,code,amount,day\n1,\"Zoë, \"\"Z\"\"\",007,1234.5,2026-03-04\n2,,120,-0.25,2026-12-31\n";
const TABLE: &str = "id BIGINT; name VARCHAR; code VARCHAR; amount DECIMAL(38,2); day DATE = \
    1|Zoë, \"Z\"|007|1234.50|2026-03-04; 2|∅|120|-0.25|2026-12-31";

#[test]
fn each_usual_way_to_save_a_file_gives_the_same_table() {
    let utf16 = |bytes: fn(u16) -> [u8; 2], text: &str| text.encode_utf16().flat_map(bytes).collect::<Vec<u8>>();
    let parted = |separator| CLEAN.replace(", ", "@").replace(',', separator).replace('@', ", ");
    let european = parted(";").replace("1234.5", "1.234,5").replace("-0.25", "-0,25");
    let dated = |first, second| CLEAN.replace("2026-03-04", first).replace("2026-12-31", second).into_bytes();
    let cases: Vec<(&str, Vec<u8>, &str)> = vec![
        ("clean", CLEAN.into(), ""),
        ("windows", format!("\u{feff}{}\x1a", CLEAN.replace('\n', "\r\n")).into(), ""),
        ("mac", CLEAN.replace('\n', "\r").trim_end().into(), ""),
        ("unicode", utf16(u16::to_le_bytes, &format!("\u{feff}{}", parted("\t"))), "encoding: windows-1252"),
        ("big_endian", utf16(u16::to_be_bytes, &format!("\u{feff}{}", parted("|"))), ""),
        ("latin", CLEAN.chars().map(|c| c as u8).collect(), "encoding: windows-1252"),
        ("spaced", parted("; ").replace("; \"", ";\"").into(), ""),
        ("european", european.clone().into(), ""),
        ("declared", format!("sep=;\n{european}").into(), ""),
        ("titled", format!("Sales, by day\nPrinted:;2026-03-05\n\n{}", european.replace('\n', "\n\n")).into(), ""),
        ("padded", format!("Sales,,,,,\n,,,,,\n{},,,,,\n", CLEAN.replace('\n', ",\n")).into(), ""),
        ("given", format!("a,b,c,d,e\r\n\r\n{}", CLEAN.replace('\n', "\r\n")).into(), "header_row: 3"),
        ("grouped", CLEAN.replace("1234.5", "\"1,234.5\"").replace("-0.25", " (0.25)").into(), ""),
        ("day_first", dated("04.03.2026", "31.12.2026"), ""),
        ("month_first", dated("3/4/2026", "12/31/2026"), ""),
        ("named_month", dated("04-Mar-2026", "\"December 31, 2026\""), ""),
    ];
    let project = flow_for_each(cases.iter().map(|(name, content, keys)| (*name, &content[..], *keys)));
    let (reports, names) = (Reports::of(&project, 0), cases.iter().map(|case| case.0).collect::<Vec<_>>());
    for (name, content) in names.iter().zip(contents(&project, &names)) {
        assert_eq!(content, TABLE, "{name}");
        reports.expect(name, "success", &[]);
    }
}

#[test]
fn totals_and_notes_under_a_table_are_left_out_with_a_warning_and_their_look_alikes_are_not() {
    let table = |last: &str| format!("shop,city,sold\nnorth,Porto,10.5\nsouth,Faro,20\n{last}").into_bytes();
    let cases = [
        ("total", "Total,,30.5\n\nSource: the tills", "line 4: left out 2 rows", 2),
        ("unlabelled", ",,30.50\n", "line 4: left out 1 row", 2),
        ("footnote", "* net of tax\n", "line 4: left out 1 row", 2),
        ("subtotal", "North Total,,10.5\neast,Beja,1\n", "line 4: the row looks like a total", 4),
        ("joined", "shop,city,sold\neast,Beja,1\n", "line 4: the header comes again", 3),
        ("averaged", "Total,all,30.5\nAverage,all,15.25\n", "line 4: the row looks like a total", 4),
        ("pivot", "Gesamtergebnis,,30.5\n", "line 4: left out 1 row", 2),
        ("brand", "Total,Faro,7\nTotal,Beja,8\neast,Beja,1\n", "", 5),
        ("company", "Total Wine,Faro,7\n", "", 3),
        ("sparse", ",,7\n", "", 3),
        ("summing", "east,Beja,30.5\n", "", 3),
        ("gappy", "east,,\nwest,Beja,1\n,,31.5\n", "line 6: left out 1 row", 4),
        ("signed", ",,30.5\n\nPrepared by,Ana,\n", "line 4: the row looks like a total", 4),
        ("worded", "east,Beja,1\nAll shops,all,31.5\n", "line 5: the row looks like a total", 4),
        ("large", "east,Beja,1\nAll shops,all,31\n", "", 4),
        ("midway", "east,Beja,1\nwest,Beja,31.5\nhill,Beja,2\n", "", 5),
        ("ledger", "east,Beja,-30.5\nwest,Beja,500\nhill,Beja,500\n", "", 5),
        ("pending", "\neast,Beja,tbd\nwest,Beja,2\n", "sold is text because of", 4),
        ("grouped", "\neast,Beja,1\nwest,Beja,2\n", "", 4),
        ("paged", "\nshop,city,sold\neast,Beja,1\n", "line 5: the header comes again", 3),
    ];
    let files = cases.map(|(name, last, ..)| (name, table(last)));
    let project = flow_for_each(files.iter().map(|(name, content)| (*name, &content[..], "")));
    let reports = Reports::of(&project, 0);
    for (name, _, warning, rows) in cases {
        reports.expect(name, "success", &Vec::from_iter(Some(warning).filter(|warning| !warning.is_empty())));
        assert_eq!(reports.0.iter().find(|report| report["flow"] == name).unwrap()["inserted"], rows, "{name}");
    }
    assert_eq!(project.row("SELECT sum(sold) FROM total"), "30.5");
}

#[test]
fn every_value_has_a_say_in_its_columns_type_however_late_it_comes() {
    let project = inbox("file: big.csv");
    let rows: String = (0..30_000).map(|id| format!("{id},1,1,1,01/02/2026\n")).collect();
    project.write("inbox/big.csv", format!("id,price,code,count,day\n{rows}30000,0.1255,0042,n/a,01/13/2026\n"));
    Reports::of(&project, 0).expect("t", "success", &["count is text because of \"n/a\" in big.csv, line 30002"]);
    let ends = project.rows("SELECT price, code, count, day FROM t WHERE id IN (0, 30000) ORDER BY id");
    assert_eq!(ends, ["1.0000,1,1,2026-01-02", "0.1255,0042,n/a,2026-01-13"]);
}

#[test]
fn codes_and_odd_tables_arrive_as_they_are() {
    let cases: [(&str, &[u8], &str); 10] = [
        (
            "codes",
            b"card,invoice,part,phone\n4111111111111111111,35260312345678000190550010,12E3,+5511987654321\n",
            "card BIGINT; invoice VARCHAR; part VARCHAR; phone VARCHAR = \
             4111111111111111111|35260312345678000190550010|12E3|+5511987654321",
        ),
        ("prices", b"price\n1,5\n2\n2,25\n", "price DECIMAL(38,2) = 1.50; 2.00; 2.25"),
        ("weights", b"id,kg\n1,1.234\n", "id BIGINT; kg DECIMAL(38,3) = 1|1.234"),
        ("years", b"shop,2025,2026\nx,1,2\n", "shop VARCHAR; 2025 BIGINT; 2026 BIGINT = x|1|2"),
        ("headings", b",a,A\n0,\"x\r\ny\",5\"\n", "column_1 BIGINT; a VARCHAR; A_2 VARCHAR = 0|x\r\ny|5\""),
        ("indexed", b",name\nx,Ana\ny,Rui\n", "column_1 VARCHAR; name VARCHAR = x|Ana; y|Rui"),
        ("counted", b",v\n0,1.5\n1,2.5\n", "column_1 BIGINT; v DECIMAL(38,1) = 0|1.5; 1|2.5"),
        ("losses", b"id,v\n1,\"(1,200)\"\n2,\"2,000,000\"\n", "id BIGINT; v BIGINT = 1|-1200; 2|2000000"),
        (
            "described",
            b"Report,Sales\nBy,Ana\nid,a,b\n1,x,y\n2,x,y\n",
            "id BIGINT; a VARCHAR; b VARCHAR = 1|x|y; 2|x|y",
        ),
        ("words", b"word\none\ntwo; three\nfour\n", "word VARCHAR = four; one; two; three"),
    ];
    let project = flow_for_each(cases.map(|(name, content, _)| (name, content, "")));
    let reports = Reports::of(&project, 0);
    assert_eq!(contents(&project, &cases.map(|case| case.0)), cases.map(|case| case.2));
    cases.iter().for_each(|(name, ..)| reports.expect(name, "success", &[]));
}
