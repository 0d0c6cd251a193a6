//! Several sites in one table.

use std::process::Stdio;

use super::{Lake, T, THREE_ROWS, configure, load_and_publish, site};
use crate::support::{Output, Project};

fn publish_at_once(sites: &[Project]) {
    let start = |site: &Project| site.command(&["publish"]).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn();
    for publish in sites.iter().map(start).collect::<Vec<_>>() {
        Output::from(publish.unwrap().wait_with_output().unwrap()).exits(0);
    }
}

#[test]
fn sites_that_commit_at_once_all_land_and_leave_a_checkpoint() {
    let lake = Lake::new();
    let sites: Vec<Project> = (0..6).map(|n| site(&lake, &format!("s{n}"), THREE_ROWS, T)).collect();
    publish_at_once(&sites);
    for (n, site) in sites.iter().enumerate() {
        site.sqlite(&format!("INSERT INTO t VALUES ({}, 'x')", 10 + n));
        site.ok("run");
    }
    publish_at_once(&sites);
    assert_eq!(lake.versions("main/t"), Vec::from_iter(0..12));
    assert_eq!(lake.paths("main/t/_delta_log/*.checkpoint.parquet").len(), 1);
    let expected: Vec<String> = (0..6).map(|n| format!("s{n},4,{}", 16 + n)).collect();
    assert_eq!(lake.query("main/t", "SELECT _site, count(*), sum(id) FROM t GROUP BY 1 ORDER BY 1"), expected);
}

#[test]
fn sites_that_shorten_the_log_at_once_all_succeed() {
    let lake = Lake::new();
    let sites: Vec<Project> = (0..8).map(|n| site(&lake, &format!("s{n}"), THREE_ROWS, T)).collect();
    for round in 1..=6 {
        for (n, site) in sites.iter().enumerate() {
            configure(site, &lake.folder(), &format!("s{n}"), T, "retain: 1ms");
            site.sqlite(&format!("UPDATE t SET v = '{round}'"));
            site.ok("run");
        }
        publish_at_once(&sites);
        assert_eq!(lake.query("main/t", "SELECT v, count(*) FROM t GROUP BY 1"), [format!("{round},24")]);
    }
}

#[cfg(all(target_os = "linux", feature = "failpoints"))]
#[test]
fn a_site_that_stalls_while_its_version_is_cleared_away_commits_again_and_leaves_no_stray_commit() {
    use crate::support::served::signal;
    use crate::support::wait_until;

    let lake = Lake::new();
    let [north, south] = ["north", "south"].map(|name| site(&lake, name, THREE_ROWS, T));
    north.ok("publish");
    north.sqlite("UPDATE t SET v = 'late'");
    north.ok("run");
    let mut publish = north.command(&["publish"]);
    publish.env("MIRRORPOND_FAILPOINT", "stop-before-lake-commit").stdout(Stdio::piped()).stderr(Stdio::piped());
    let stalled = publish.spawn().unwrap();
    let state = || std::fs::read_to_string(format!("/proc/{}/status", stalled.id())).unwrap();
    wait_until("north has stopped", || state().contains("State:\tT"));

    configure(&south, &lake.folder(), "south", T, "retain: 1ms");
    south.ok("publish");
    south.sqlite("UPDATE t SET v = 'quick'");
    wait_until("the log begins at 2", || load_and_publish(&south)["version"] == 2 && lake.versions("main/t") == [2]);
    signal(&stalled, libc::SIGCONT);
    Output::from(stalled.wait_with_output().unwrap()).exits(0);
    assert_eq!(lake.versions("main/t"), [2, 3]);
    assert_eq!(lake.query("main/t", "SELECT v, count(*) FROM t GROUP BY 1 ORDER BY 1"), ["late,3", "quick,3"]);
}

#[test]
fn sites_differ_in_width_and_columns_but_another_type_needs_a_rebuild() {
    let flows =
        |cells: &str| format!("t: {{source: warehouse, query: \"SELECT {cells}\"}}, u: {{source: shop, table: t}}");
    let lake = Lake::new();
    let north = site(&lake, "north", THREE_ROWS, &flows("1::SMALLINT id, 1.25::DECIMAL(9,2) v"));
    let south = site(&lake, "south", THREE_ROWS, &flows("2::BIGINT ID, 2.5::DECIMAL(20,1) V, 'x' extra"));
    let west = site(&lake, "west", THREE_ROWS, &flows("3 id, 3.125::DECIMAL(9,3) v"));
    north.ok("publish");
    south.ok("publish");
    assert_eq!(lake.query("main/t", "SELECT id, v, extra FROM t ORDER BY 1"), ["1,1.25,", "2,2.50,x"]);

    west.cli("publish").exits(1).says("t: the column v is DECIMAL(38,3) here, and DECIMAL(38,2) in the lake");
    assert_eq!(lake.rows().len(), 2);
    west.ok("publish --rebuild");
    assert_eq!(lake.rows(), ["west,3,3.125"]);
    assert_eq!(lake.files("main/u").len(), 3, "a table that fits is left alone");
    north.ok("publish");
    south.cli("publish --rebuild").exits(0).says("no table was started again");
    assert_eq!(lake.rows(), ["north,1,1.250", "south,2,2.500", "west,3,3.125"]);
    assert_eq!(lake.columns("main/t"), ["id long", "v decimal(38,3)", "_site string", "extra string"]);
}

#[test]
fn a_second_warehouse_of_one_name_is_held_until_it_is_forced() {
    let lake = Lake::new();
    let first = site(&lake, "north", THREE_ROWS, T);
    let second = site(&lake, "north", &format!("{THREE_ROWS} DELETE FROM t WHERE id > 1"), T);
    first.ok("publish");
    assert_eq!(second.report("publish", 3)["status"], "held");
    second.cli("check").exits(1).says("another warehouse publishes to");
    assert_eq!(second.report("status --problems", 3)["lakes"][0]["remedy"]["forceable"], true);
    assert_eq!(lake.rows().len(), 3);

    second.ok("publish --force");
    assert_eq!(lake.rows(), ["north,1,a"]);
    second.ok("status --problems");
    first.cli("publish").exits(3).says("mirrorpond publish hq --force");
}

#[test]
fn of_a_warehouse_and_its_copy_only_one_goes_on() {
    let lake = Lake::new();
    let (original, copy) = (site(&lake, "north", THREE_ROWS, T), Project::empty());
    original.ok("publish");
    for file in ["shop.db", "data/warehouse.duckdb", "data/state.sqlite"] {
        copy.write(file, std::fs::read(original.path(file)).unwrap());
    }
    configure(&copy, &lake.folder(), "north", T, "");
    copy.sqlite("UPDATE t SET v = 'moved'");
    load_and_publish(&copy);
    original.cli("publish").exits(3).says("another copy of this warehouse");
    assert_eq!(lake.query("main/t", "SELECT DISTINCT v FROM t"), ["moved"]);

    configure(&original, &lake.folder(), "south", T, "");
    assert!(!original.cli("publish").exits(0).text().contains("warning"), "north is the copy's now");
}

#[test]
fn a_renamed_site_is_partial_until_it_retires_its_old_rows() {
    let lake = Lake::new();
    let shop = site(&lake, "north", THREE_ROWS, T);
    shop.ok("publish");
    configure(&shop, &lake.folder(), "porto", T, "");
    for (command, code) in [("check", 0), ("publish", 3), ("status --problems", 3)] {
        shop.cli(command).exits(code).says("add a lake with `site: north` and `tables: none`");
    }
    let retired = format!("}}, old: {{delta: '{}', site: north, tables: none", lake.folder().display());
    configure(&shop, &lake.folder(), "porto", T, &retired);
    assert!(!shop.cli("publish").exits(0).text().contains("twice"));
    assert_eq!(lake.query("main/t", "SELECT _site, count(*) FROM t GROUP BY 1"), ["porto,3"]);
}
