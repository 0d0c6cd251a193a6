//! One site's rows, as they change.

use serde_json::{Value, json};

use super::{Lake, T, THREE_ROWS, configure, load_and_publish, site};
use crate::support::fill;

#[test]
fn the_lake_follows_changes_deletes_undos_drift_and_a_restore() {
    let lake = Lake::new();
    let north = site(&lake, "north", THREE_ROWS, T);
    let first = north.ok("publish");
    let facts = ["lake", "table", "status", "rows", "version"].map(|field| first[field].clone());
    assert_eq!(json!(facts), json!(["hq", "t", "success", 3, 0]));
    assert_eq!(first["bytes"], lake.paths("main/t/_site=north/*")[0].metadata().unwrap().len());
    assert_eq!(lake.rows(), ["north,1,a", "north,2,b", "north,3,c"]);
    north.cli("backup before.tar").exits(0);

    north.ok("run --full");
    north.cli("publish").exits(0).says("3 rows, nothing changed");
    assert_eq!(lake.versions("main/t"), [0]);

    north.sqlite("UPDATE t SET v = 'B' WHERE id = 2; INSERT INTO t VALUES (4, 'd'); DELETE FROM t WHERE id = 1");
    let run = north.ok("run")["run"].clone();
    north.ok("publish");
    assert_eq!(lake.rows(), ["north,2,B", "north,3,c", "north,4,d"]);
    north.ok(&format!("undo {run}"));
    north.ok("publish");
    assert_eq!(lake.rows(), ["north,1,a", "north,2,B", "north,3,c", "north,4,d"]);

    north.sqlite("ALTER TABLE t ADD seen DATETIME; UPDATE t SET seen = '2026-03-01 10:00:00'");
    assert_eq!(load_and_publish(&north)["version"], 3);
    assert_eq!(lake.columns("main/t"), ["id long", "v string", "_site string", "seen timestamp_ntz"]);
    assert_eq!(lake.actions("main/t", 3, "protocol")[0]["readerFeatures"], json!(["timestampNtz"]));
    assert_eq!(lake.query("main/t", "SELECT DISTINCT seen FROM t"), ["2026-03-01 10:00:00"]);

    north.cli("restore before.tar --force").exits(0);
    assert_eq!(north.ok("publish")["bytes"], 0, "the file of version 0 serves again");
    assert_eq!(lake.rows(), ["north,1,a", "north,2,b", "north,3,c"]);
}

#[test]
fn a_view_that_is_purged_or_no_longer_chosen_leaves_and_a_lost_one_is_held() {
    let (lake, flows) = (Lake::new(), format!("{T}, u: {{source: shop, table: t, key: id, into: 'raw.Order Lines'}}"));
    let north = site(&lake, "north", THREE_ROWS, &flows);
    north.ok("publish");
    assert_eq!(lake.files("raw/Order_Lines").len(), 1);

    configure(&north, &lake.folder(), "north", &flows, "tables: [t, 'stage.*']");
    north
        .cli("publish")
        .exits(0)
        .says("`stage.*` in the lake's `tables` matches no view")
        .says("no longer publishes: raw.Order_Lines");
    assert!(lake.files("raw/Order_Lines").is_empty());

    std::fs::remove_file(north.path("data/warehouse.duckdb")).unwrap();
    north.cli("publish").exits(3).says("the warehouse has lost this table");
    assert_eq!(lake.rows().len(), 3);
    assert_eq!(load_and_publish(&north)["committed"], false);

    north.ok("purge t --all");
    assert_eq!(north.ok("publish")["rows"], 0);
    assert!(lake.files("main/t").is_empty());
}

#[test]
fn a_shared_table_that_was_lost_is_held_until_each_of_its_flows_is_back() {
    let flow =
        |name: &str| format!("{name}: {{source: shop, table: t, key: id, into: t, constants: {{till: {name}}}}}");
    let lake = Lake::new();
    let north = site(&lake, "north", THREE_ROWS, &["a", "b"].map(flow).join(", "));
    north.ok("publish");
    std::fs::remove_file(north.path("data/warehouse.duckdb")).unwrap();
    north.ok("run a");
    north.cli("publish").exits(3).says("has lost some flows' part of this table");
    assert_eq!(lake.rows().len(), 6);
    assert_eq!(load_and_publish(&north)["committed"], false);
}

#[test]
fn values_arrive_exactly_in_the_widest_types() {
    let query = "SELECT 1::TINYINT id, 18446744073709551615::UBIGINT big, 0.05::DECIMAL(2,2) \"unit price\",
        99999999999999999999999999.999999999999::DECIMAL(38,12) wide, 12::HUGEINT total, 0.1::FLOAT f, '-0'::DOUBLE d,
        true b, repeat('é', 40) s, '\\x00\\xFF'::BLOB raw, DATE '0044-03-15 (BC)' born, TIME '23:59:59.999999' clock,
        TIMESTAMP '2026-03-01 10:00:00.123456' seen, TIMESTAMP_NS '2026-03-01 10:00:00.123456789' fine,
        TIMESTAMPTZ '2026-03-01 10:00:00.000001+02' paid, INTERVAL 1 MICROSECOND span, [1, NULL] list, NULL::UUID u";
    let lake = Lake::new();
    let north = site(&lake, "north", THREE_ROWS, &format!("t: {{source: warehouse, query: {}}}", json!(query)));
    north.ok("publish");
    assert_eq!(lake.query("main/t", "SELECT * EXCLUDE (_site) FROM t"), north.rows("FROM t"));
    assert_eq!(
        lake.columns("main/t").join(", "),
        "id long, big decimal(38,0), unit_price decimal(38,2), wide decimal(38,12), total decimal(38,0), f float, \
         d double, b boolean, s string, raw binary, born date, clock string, seen timestamp_ntz, fine string, \
         paid timestamp, span string, list string, u string, _site string"
    );

    let added = lake.actions("main/t", 0, "add").remove(0);
    let stats: Value = serde_json::from_str(added["stats"].as_str().unwrap()).unwrap();
    let bounds = |column: &str| json!([stats["minValues"][column], stats["maxValues"][column]]);
    assert_eq!(json!([stats["numRecords"], stats["nullCount"]["u"], stats["nullCount"]["id"]]), json!([1, 1, 0]));
    assert_eq!(bounds("unit_price"), json!([0.05, 0.05]));
    assert_eq!(bounds("paid"), json!(["2026-03-01T08:00:00.000Z", "2026-03-01T08:00:00.001Z"]));
    assert_eq!(bounds("s"), json!(["é".repeat(32), "é".repeat(31) + "ê"]));
    for unsafe_to_skip_by in ["wide", "born", "d"] {
        assert_eq!(bounds(unsafe_to_skip_by), json!([null, null]));
    }
}

#[test]
fn a_change_that_duckdb_hashes_alike_is_sent() {
    let lake = Lake::new();
    let flows = |cells: &str| format!("t: {{source: warehouse, query: \"SELECT {cells}\"}}");
    let north = site(&lake, "north", THREE_ROWS, &flows("0::DECIMAL(38,2) a, '0'::DOUBLE b"));
    north.ok("publish");
    for cells in ["(-0.01)::DECIMAL(38,2) a, '0'::DOUBLE b", "(-0.01)::DECIMAL(38,2) a, '-0'::DOUBLE b"] {
        north.ok("purge t --all");
        configure(&north, &lake.folder(), "north", &flows(cells), "");
        load_and_publish(&north);
        assert_eq!(lake.query("main/t", "SELECT a, b FROM t"), north.rows("FROM t"));
    }
}

#[test]
fn what_delta_lacks_fails_its_table_alone() {
    let flow =
        |name: &str, cells: &str| format!("{name}: {{source: warehouse, query: {}}}", json!(format!("SELECT {cells}")));
    let flows = [
        flow("endless", "DATE 'infinity' AS valid_to"),
        flow("clash", "1 AS _SITE"),
        flow("twins", "1 AS \"a b\", 2 AS a_b"),
        flow("x y", "1 AS a"),
        flow("x_y", "1 AS a"),
        T.to_owned(),
    ];
    let lake = Lake::new();
    site(&lake, "north", THREE_ROWS, &flows.join(", "))
        .cli("publish")
        .exits(1)
        .says("endless: the column valid_to holds infinity")
        .says("clash: the lake needs the name of the column _SITE")
        .says("twins: the columns a b and a_b would both be a_b")
        .says("x y: x_y would be published to main/x_y too");
    assert_eq!(lake.rows().len(), 3);
}

#[test]
fn a_change_among_the_newest_rows_sends_little_whatever_the_key() {
    let table = "CREATE TABLE t(id INTEGER PRIMARY KEY, code TEXT, token TEXT, made DATETIME, v TEXT);";
    let cells = "'SO-' || id, hex(randomblob(16)), datetime(1700000000 + 60 * id, 'unixepoch'), hex(randomblob(1000))";
    let flows = "number: {source: shop, table: t, key: id},
        text: {source: shop, table: t, key: code, columns: [code, v]},
        random: {source: shop, table: t, key: token, exclude: id},
        keyless: {source: shop, table: t, columns: [token, v]}";
    let lake = Lake::new();
    let north = site(&lake, "north", &format!("{table} {}", fill(16_000, cells)), flows);
    let publish = || north.cli("publish --json").exits(0).json_lines();
    let first = publish();
    north.sqlite("UPDATE t SET v = 'new' WHERE id = 15900");
    north.ok("run");
    for (before, after) in first.iter().zip(publish()) {
        let (name, share) =
            (after["table"].as_str().unwrap(), after["bytes"].as_f64().unwrap() / before["bytes"].as_f64().unwrap());
        assert!(share > 0.0 && share < 0.2, "{name}: {share}");
        let totals = "SELECT count(*), sum(hash(v)) FROM";
        assert_eq!(
            lake.query(&format!("main/{name}"), &format!("{totals} t")),
            north.rows(&format!("{totals} {name}"))
        );
    }

    let before = lake.files("main/number").len();
    north.sqlite("DELETE FROM t WHERE id % 40 > 0");
    north.ok("run number --force");
    publish();
    assert_eq!((before > 3, lake.files("main/number").len()), (true, 1), "small files are merged");
    assert_eq!(lake.query("main/number", "SELECT count(*), count(DISTINCT id) FROM t"), ["400,400"]);
}
