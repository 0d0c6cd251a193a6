//! What stays in the lake of earlier versions, and for how long.

use super::{Lake, T, THREE_ROWS, configure, load_and_publish, site};
use crate::support::planted::{PLANTED, PLANTED_TOO};
use crate::support::wait_until;

#[test]
fn an_erased_or_masked_value_stays_for_retain_and_then_leaves_files_and_log() {
    let sql = format!(
        "CREATE TABLE t(id INTEGER PRIMARY KEY, v TEXT, card TEXT);
         INSERT INTO t VALUES (1, '{PLANTED}', '{PLANTED_TOO}'), (2, 'b', '{PLANTED_TOO}')"
    );
    let lake = Lake::new();
    let (north, south) =
        (site(&lake, "north", &sql, T), site(&lake, "south", &sql.replace("VALUES", "SELECT 0, 'x', 'x' --"), T));
    north.ok("publish");
    south.ok("publish");

    let masked = "t: {source: shop, table: t, key: id, mask: {card: last4}}";
    north.exec(&["purge", "t", "--where", "id = 1"]).exits(0);
    configure(&north, &lake.folder(), "north", masked, "retain: 30d");
    north.ok("publish");
    assert_eq!(lake.query("main/t", "SELECT id, card FROM t ORDER BY 1"), ["0,x", "2,****jdRt"]);
    let property = &lake.actions("main/t", 2, "metaData")[0]["configuration"]["delta.deletedFileRetentionDuration"];
    assert_eq!(property, "interval 2592000 seconds");
    assert_eq!(lake.query_files("main/t", &lake.files_at("main/t", 0), "SELECT count(*) FROM t"), ["2"]);
    for value in [PLANTED, PLANTED_TOO] {
        assert_eq!(lake.files_with(value).len(), 2, "the first commit and its file");
    }

    std::fs::write(lake.folder().join("main/t/_site=north/killed.parquet#1"), PLANTED).unwrap();
    configure(&north, &lake.folder(), "north", masked, "retain: 1s");
    wait_until("only live files are left", || {
        assert_eq!(north.ok("publish")["committed"], false);
        lake.paths("main/t/_site=*/*").len() == 2
    });
    assert_eq!([PLANTED, PLANTED_TOO].map(|value| lake.files_with(value)), [[""; 0]; 2]);
    assert_eq!(lake.versions("main/t"), [2]);

    south.sqlite("UPDATE t SET v = 'y'");
    assert_eq!(load_and_publish(&south)["version"], 3);
    assert_eq!(lake.rows(), ["north,2,b", "south,0,y"]);
}

#[test]
fn an_erased_value_leaves_though_its_table_fails_or_another_program_has_vacuumed_it() {
    let sql =
        format!("CREATE TABLE t(id INTEGER PRIMARY KEY, v TEXT); INSERT INTO t VALUES (1, '{PLANTED}'), (2, 'b')");
    for is_vacuumed in [false, true] {
        let lake = Lake::new();
        let north = site(&lake, "north", &sql, T);
        north.ok("publish");
        let first = lake.paths("main/t/_site=north/*").remove(0);
        north.exec(&["purge", "t", "--where", "id = 1"]).exits(0);
        north.ok("publish");
        if is_vacuumed {
            std::fs::remove_file(first).unwrap();
        } else {
            north.sqlite("ALTER TABLE t ADD _site TEXT");
            north.ok("run");
        }
        assert!(!lake.files_with(PLANTED).is_empty());
        configure(&north, &lake.folder(), "north", T, "retain: 1ms");
        north.cli("publish").exits(i32::from(!is_vacuumed));
        assert_eq!(lake.files_with(PLANTED), [""; 0]);
        assert_eq!(lake.rows(), ["north,2,b"]);
    }
}

#[test]
fn readers_start_where_the_log_goes_on_after_a_killed_or_a_slow_checkpoint() {
    let lake = Lake::new();
    let north = site(&lake, "north", THREE_ROWS, T);
    let publish = |value: &str| {
        north.sqlite(&format!("UPDATE t SET v = '{value}'"));
        load_and_publish(&north);
    };
    publish("first");
    configure(&north, &lake.folder(), "north", T, "retain: 1ms");
    let checkpoint_and_hint = |version: u64| {
        wait_until("the log begins at a checkpoint", || {
            north.ok("publish");
            lake.versions("main/t") == [version]
        });
        [format!("{version:020}.checkpoint.parquet"), "_last_checkpoint".into()].map(|name| {
            let file = lake.folder().join("main/t/_delta_log").join(name);
            (std::fs::read(&file).unwrap(), file)
        })
    };
    publish("second");
    let earlier = checkpoint_and_hint(1);
    let second_commit = lake.paths("main/t/_delta_log/*.json").remove(0);
    let second_commit = (std::fs::read(&second_commit).unwrap(), second_commit);
    ["third", "fourth"].into_iter().for_each(publish);
    let [_, (hint, hint_file)] = checkpoint_and_hint(3);
    let size = |hint: &[u8]| serde_json::from_slice::<serde_json::Value>(hint).unwrap()["size"].clone();

    // A kill before the hint is written leaves the earlier one. So does a slow site, which writes its checkpoint last.
    for (retain, left) in [("1ms", vec![&earlier[0], &earlier[1], &second_commit]), ("7d", Vec::from_iter(&earlier))] {
        left.iter().for_each(|(bytes, file)| std::fs::write(file, bytes).unwrap());
        configure(&north, &lake.folder(), "north", T, &format!("retain: {retain}"));
        assert_eq!(north.ok("publish")["committed"], false);
        assert_eq!(lake.query("main/t", "SELECT DISTINCT v FROM t"), ["fourth"]);
        assert_eq!(size(&std::fs::read(&hint_file).unwrap()), size(&hint));
    }
}

#[test]
fn a_mask_that_makes_a_number_text_waits_only_for_other_sites() {
    let sql = "CREATE TABLE t(id INTEGER PRIMARY KEY, v INTEGER); INSERT INTO t VALUES (1, 123456789)";
    let masked = "t: {source: shop, table: t, key: id, mask: {v: last4}}";
    for others in [&[][..], &["south"]] {
        let lake = Lake::new();
        let north = site(&lake, "north", sql, T);
        north.ok("publish");
        others.iter().for_each(|name| drop(site(&lake, name, sql, T).ok("publish")));
        configure(&north, &lake.folder(), "north", masked, "");
        if !others.is_empty() {
            north.cli("publish").exits(1).says("where its values are still in the clear");
        }
        north.ok(if others.is_empty() { "publish" } else { "publish --rebuild" });
        assert_eq!(lake.rows(), ["north,1,****6789"]);
    }
}
