//! `each` and `override`.

use super::{SHOP, at, branches, configure, mirror, runs, status, unwell};
use crate::support::databases::{Database, Engine};

const PEOPLE: &str = "CREATE TABLE people(id INTEGER PRIMARY KEY, photo BLOB, age TEXT, gone TEXT, seq INTEGER);
    INSERT INTO people VALUES (1, x'00', '30', '', 1), (2, x'00', '40', '*', 2);";

fn columns(project: &crate::support::Project, view: &str) -> String {
    project.rows(&format!("SELECT column_name || ' ' || column_type FROM (DESCRIBE {view})")).join(", ")
}

#[test]
fn a_key_of_each_applies_where_the_table_has_its_columns() {
    let each = "deleted_when: gone = '*', load: incremental, cursor: seq, lookback: 0, exclude: [photo, text2]";
    let project = branches(&format!("{SHOP}{PEOPLE}"), &mirror(&format!("sources: north, each: {{{each}}}")));
    at(&project, "north", "ALTER TABLE sales DROP updated_at");
    project.ok("run");
    assert_eq!(
        status(&project, "", &["flow", "load", "cursor", "live"]),
        ["notes full null 1", "people incremental seq 1", "sales full null 2"]
    );
}

#[test]
fn an_override_wins_over_each_and_adds_to_its_columns() {
    let keys = "sources: north, each: {exclude: photo, types: {age: INTEGER, seq: VARCHAR}, cursor: id},
        override: {people: {exclude: gone, types: {seq: SMALLINT}, cursor: seq}, 'p*': {cursor: age, into: hr.staff}}";
    let project = branches(PEOPLE, &mirror(keys));
    project.ok("run");
    assert_eq!(status(&project, "", &["flow", "load", "cursor"]), ["people incremental seq"]);
    assert_eq!(columns(&project, "hr.staff"), "id BIGINT, age INTEGER, seq SMALLINT");
}

#[test]
fn an_excluded_column_stays_out_from_the_run_at_which_it_appears() {
    let project = branches(SHOP, &mirror("sources: north, each: {exclude: [photo, updated_at], types: {n: SMALLINT}}"));
    project.ok("run");
    at(&project, "north", "ALTER TABLE sales ADD photo BLOB; ALTER TABLE sales ADD n TEXT DEFAULT '5'");
    project.ok("run sales");
    assert_eq!(columns(&project, "sales"), "id BIGINT, total BIGINT, n SMALLINT");
    at(&project, "north", "ALTER TABLE sales DROP photo; ALTER TABLE sales DROP n");
    assert_eq!(project.ok("run sales")["mode"], "full");
}

#[test]
fn a_delete_flag_counts_from_the_run_at_which_it_appears() {
    let project = branches(SHOP, &mirror("sources: north, tables: sales, each: {deleted_when: gone = '*'}"));
    project.ok("run");
    at(&project, "north", "ALTER TABLE sales ADD gone TEXT; UPDATE sales SET gone = '*' WHERE id = 1");
    project.ok("run");
    assert_eq!(project.row("SELECT id FROM sales"), "2");
}

#[test]
fn an_override_passes_over_a_branch_that_lacks_its_column_but_not_a_misspelling() {
    let keys = |column: &str| {
        mirror(&format!("sources: [north, south], override: {{people: {{exclude: {column}, cursor: seq}}}}"))
    };
    let project = branches(PEOPLE, &keys("foto"));
    at(&project, "south", "ALTER TABLE people DROP photo; ALTER TABLE people DROP seq");
    project.cli("run").exits(1).says("did you mean photo?");
    super::configure(&project, &keys("photo"));
    assert_eq!(
        runs(&project, "run", 0),
        ["people@north incremental: read 2, inserted 2", "people@south full: read 2, inserted 2"]
    );
    assert!(!columns(&project, "people").contains("photo"));
}

#[test]
fn keys_may_name_constants_and_an_override_adds_to_those() {
    let keys = "sources: north, tables: sales, each: {constants: {shop: 7}, deleted_when: shop = 7 AND total > 10},
        override: {sales: {constants: {kind: till}, key: [shop, total]}}";
    let project = branches(SHOP, &mirror(keys));
    project.ok("run");
    assert_eq!(project.row("SELECT shop, kind, total FROM sales"), "7,till,10");
    assert_eq!(status(&project, "", &["key"]), ["[total]"]);
}

#[test]
#[cfg_attr(not(servers), ignore = "run scripts/test")]
fn a_chosen_key_that_ceases_to_be_unique_is_a_problem_until_another_is_set() {
    let table = |key: &str| {
        format!(
            "CREATE TABLE sales(id INT, shop INT, updated_at TIMESTAMP, PRIMARY KEY({key}));
             INSERT INTO sales VALUES (1, 1, '2024-05-01 08:00:00');"
        )
    };
    for engine in [Engine::Postgres, Engine::Mariadb, Engine::Sqlite] {
        let database = Database::new(engine, &table("id"));
        let project = database.empty_project();
        let set =
            |keys: &str| project.configure(&format!("sources: {{db: {{{}}}}}\n{}", database.yaml(), mirror(keys)));
        set("sources: db");
        project.ok("run");
        database.run(&format!("DROP TABLE sales; {}", table("id, shop").trim_end_matches(';')));
        project.ok("sweep");

        database.run("INSERT INTO sales VALUES (1, 2, '2024-06-01 08:00:00')");
        for command in ["sweep", "verify", "run --full"] {
            project.cli(command).exits(1).says("(id) is no longer unique").says("set key: [id, shop]");
        }
        assert_eq!(unwell(&project), ["sales failing"]);
        set("sources: db, override: {sales: {key: id}}");
        project.ok("sweep");
        set("sources: db, override: {sales: {key: [id, shop]}}");
        project.ok("run");
        assert_eq!(project.row("SELECT count(*) FROM sales"), "2");
    }
}

#[test]
fn an_adopted_key_may_repeat_as_it_did() {
    let flows = "flows: {sales: {source: north, table: sales, key: total, load: incremental, cursor: updated_at}}";
    let project = branches(&format!("{SHOP} UPDATE sales SET total = 1"), flows);
    project.ok("run");
    configure(&project, &mirror("sources: north, tables: sales"));
    project.ok("run");
    project.ok("sweep");
    assert_eq!(project.row("SELECT id FROM sales"), "2");
}

#[test]
fn a_table_that_loses_a_column_of_its_setting_fails_until_an_override_settles_it() {
    let tables =
        "CREATE TABLE a(co INT, id INT, del TEXT, tax TEXT); INSERT INTO a VALUES (1, 1, '', 'x'), (2, 2, '*', 'y');
        CREATE TABLE b AS SELECT * FROM a; CREATE TABLE plain(n INT, spare INT); INSERT INTO plain VALUES (1, 1);";
    for (key, setting, column, mended) in [
        ("key", "[co, id]", "co", "[new, id]"),
        ("where", "co = 1", "co", "new = 1"),
        ("deleted_when", "del = '*'", "del", "new = '*'"),
        ("columns", "[id, del]", "del", "[id, new]"),
    ] {
        let config = |more: &str| mirror(&format!("sources: north, each: {{{key}: {setting}}}, override: {{{more}}}"));
        let project = branches(tables, &config(""));
        project.ok("run");
        let ids = || project.rows("SELECT id FROM a ORDER BY 1");
        let before = ids();
        at(&project, "north", &format!("ALTER TABLE a RENAME {column} TO new; ALTER TABLE plain DROP spare"));
        for command in ["run", "run", "check"] {
            project.cli(command).exits(1).says(&format!("has lost the column {column}, which its `{key}` names"));
        }
        assert_eq!((unwell(&project), ids()), (vec!["a failing".to_owned()], before.clone()));

        configure(&project, &config(&format!("a: {{{key}: {mended}}}")));
        project.ok("run");
        assert_eq!(ids(), before);
        configure(&project, &config(&format!("a: {{{key}: null}}, b: {{{key}: null}}")));
        project.ok("run");
        assert_eq!(project.row("SELECT count(a.tax), count(b.tax) FROM a JOIN b USING (id)"), "2,2");
    }
}

#[test]
fn the_hint_frees_a_table_of_a_lost_key_or_cursor_that_the_mirror_would_choose_too() {
    for (key, column) in [("key", "id"), ("cursor", "updated_at")] {
        let config = |more: &str| mirror(&format!("sources: north, each: {{{key}: {column}}}, override: {{{more}}}"));
        let project = branches(SHOP, &config(""));
        project.cli("run").exits(0);
        at(&project, "north", &format!("ALTER TABLE sales RENAME {column} TO new"));
        project.cli("run").exits(1).says(&format!("`{key}: []` to do without"));
        configure(&project, &config(&format!("sales: {{{key}: []}}")));
        project.cli("run").exits(0);
        assert_eq!(project.row("SELECT count(new) FROM sales"), "2");
    }
}

#[test]
fn a_column_that_comes_back_or_was_lost_before_its_setting_is_no_problem() {
    let project = branches(&format!("{PEOPLE} CREATE TABLE pets AS SELECT * FROM people"), "");
    configure(&project, &mirror("sources: north, each: {where: seq > 0}"));
    project.ok("run");
    at(&project, "north", "ALTER TABLE pets DROP gone; ALTER TABLE people RENAME seq TO n");
    project.cli("run").exits(1);
    at(&project, "north", "ALTER TABLE people RENAME n TO seq");
    configure(&project, &mirror("sources: north, each: {where: seq > 0, deleted_when: gone = '*'}"));
    project.ok("run");
    assert_eq!(project.row("SELECT (SELECT count(*) FROM people), (SELECT count(*) FROM pets)"), "1,2");
}

#[test]
fn a_mask_reaches_the_stored_values_of_a_column_that_is_excluded_with_it() {
    let project = branches(&format!("{PEOPLE} UPDATE people SET age = '123456'"), &mirror("sources: [north, south]"));
    project.ok("run");
    for exclude in ["exclude: age}", "}, override: {'people@south': {exclude: age}}"] {
        configure(&project, &mirror(&format!("sources: [north, south], each: {{mask: {{age: last4}}, {exclude}")));
        project.ok("run");
        assert_eq!(project.rows("SELECT DISTINCT age FROM people WHERE age IS NOT NULL"), ["****3456"]);
    }
}
