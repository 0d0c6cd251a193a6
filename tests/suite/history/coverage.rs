//! Which moments a history covers.

use super::*;

#[test]
fn it_covers_the_times_when_it_was_on() {
    let off = "t: {source: shop, table: t, key: id}";
    let mut d = Diary::new(Project::on_sqlite(TABLE, off));
    d.ok("run");
    let before = now();
    d.set_flows(&flow(""));
    d.step("run", "id, v");
    d.set_flows(off);
    d.sqlite("UPDATE t SET v = 'c' WHERE id = 1");
    d.ok("run");
    assert_eq!(versions(&d), "(1a) (2b)");
    d.sqlite("UPDATE t SET v = 'd' WHERE id = 1; ALTER TABLE t ADD n INTEGER");
    d.ok("run");
    let between = now();
    d.set_flows(&flow(""));
    d.step("sweep", "id, v, n");
    assert_eq!(versions(&d), "(1a) 1d (2b) 2b");
    d.check("t");
    for moment in [&before, &between, "NULL"] {
        assert_uncovered(&d, moment);
    }
    d.exec(&["query", "FROM t__as_of('2020-01-01')"])
        .says("2020-01-01 00:00:00+00; it covers from 20")
        .says(", and from 20");
}

#[test]
fn an_empty_table_is_empty_only_where_it_is_covered() {
    let p = Project::on_sqlite("CREATE TABLE t(id INTEGER, moment TEXT)", &flow(""));
    let before = now();
    p.ok("run");
    assert_eq!(p.row("SELECT count(moment) FROM t__as_of(now())"), "0");
    assert_uncovered(&p, &before);
}

#[test]
fn a_purge_uncovers_the_moments_whose_versions_it_drops() {
    let p = Project::on_sqlite(TABLE, &flow(""));
    p.ok("run");
    let first = now();
    p.sqlite("UPDATE t SET v = 'c' WHERE id = 1");
    p.ok("run");
    let second = now();
    p.ok("purge --older-than 1h");
    assert_eq!(p.row(&format!("SELECT v FROM t__as_of({first}) WHERE id = 1")), "a");
    p.cli("purge --older-than 0s").exits(0).says("history keeps no version that ended before then");
    assert_eq!(versions(&p), "1c 2b");
    assert_uncovered(&p, &first);
    assert_eq!(p.row(&format!("SELECT count(*) FROM t__as_of({second})")), "2");

    p.ok("purge t --all");
    p.exec(&["query", &format!("FROM t__as_of({second})")]).exits(1).says("t__as_of does not exist");
    assert_eq!(p.row("SELECT count(*) FROM duckdb_tables() WHERE table_name LIKE '% of %'"), "0");
    p.ok("run");
    assert_eq!(versions(&p), "1c 2b");
    assert_uncovered(&p, &second);
}

#[test]
fn flows_that_share_a_table_share_its_history() {
    let flows = |t: bool, u: bool| {
        let keys = "source: shop, table: t, key: id, into: t";
        format!("t: {{{keys}, where: id = 1, history: {t}}}, u: {{{keys}, where: id > 1, history: {u}}}")
    };
    let mut d = Diary::new(Project::on_sqlite(TABLE, &flows(false, false)));
    d.ok("run");
    d.set_flows(&flows(true, false));
    d.cli("run").exits(2).says("differ in `history`");
    d.set_flows(&flows(true, true));
    d.step("run t", "id, v");
    d.sqlite("UPDATE t SET v = v || v");
    d.step("run u", "id, v");
    d.step("run t", "id, v");
    d.check("t");

    // Without the rows of `u`, no earlier moment would be as the view showed it.
    d.ok("purge u --all");
    assert_eq!(versions(&d), "(1a) 1aa");
    assert_uncovered(&d, &d.notes[2].0);
    assert_eq!(d.rows("FROM t__as_of(now())"), ["1,aa"]);
}
