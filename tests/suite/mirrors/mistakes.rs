//! Mistakes show, and cost no more than their own table.

use super::{SHOP, at, branches, configure, mirror, ran, status, unwell};
use crate::support::Project;
use crate::support::databases::{Database, Engine};

#[test]
fn a_mirror_that_could_suit_no_table_is_a_config_error() {
    let project = branches(SHOP, "");
    for (keys, words) in [
        ("sources: nort", "did you mean `north`?"),
        ("sources: []", "the list is empty"),
        ("sources: north, into: raw.sales", "not a schema's name"),
        ("sources: north, into: _mirrorpond", "is reserved"),
        ("sources: north, each: {curser: a}", "mirrors.erp.each: unknown key `curser`"),
        ("sources: north, each: {table: a}", "mirrors.erp.each.table: a mirror's flows read its own tables"),
        ("sources: north, each: {types: {a: DAET}}", "mirrorpond.yaml:2: mirrors.erp.each.types.a: `DAET` is not"),
        ("sources: north, override: {t: {lookback: soon}}", "mirrors.erp.override.t.lookback: `soon` is not"),
        ("sources: north, override: {t: {window: {month: 13}}}", "mirrors.erp.override.t.window"),
    ] {
        configure(&project, &mirror(keys));
        project.cli("status").exits(2).says(words);
    }
    configure(&project, &(mirror("sources: north") + "flows: {erp: {source: north, table: sales}}"));
    project.cli("status").exits(2).says("a flow has this name too");
}

#[test]
fn check_reports_what_matches_nothing() {
    let keys = "sources: [north, south], tables: [sales, notes, sails], except: '*_tmp',
        each: {deleted_when: totl < 0, exclude: [text2, updated_at], lookback: 1h}, override: {note: {key: text}}";
    let project = branches(SHOP, &(mirror(keys) + "schedules: {s: {steps: [erp, 'gold_*']}}"));
    let checked = project.cli("check").exits(0);
    checked
        .says("tables: sails matches no table\n    did you mean sales?")
        .says("except: *_tmp matches no table")
        .says("override: note matches no table")
        .says("each.deleted_when applies to no table: none has the column totl\n    did you mean total?")
        .says("each.exclude applies to no table: none has the column text2")
        .says("each.lookback applies to no table")
        .says("no flow matches gold_*")
        .says("0 errors, 7 warnings");

    let keys = "sources: [north, south], except: notes, each: {deleted_when: total < 0, lookback: 1h}";
    configure(&project, &mirror(keys));
    for branch in ["north", "south"] {
        at(&project, branch, "CREATE INDEX i ON sales(updated_at)");
    }
    project.cli("check").exits(0).says("all is well");
    configure(&project, &mirror("sources: north, tables: 'public.*'"));
    project.cli("check").exits(1).says("north has no table that the mirror takes");
    project.cli("run").exits(1).says("north has no table that the mirror takes");
}

#[test]
fn one_bad_table_fails_alone() {
    let sql = format!("{SHOP} CREATE TABLE bad__all(id INT); CREATE TABLE cards(pan TEXT PRIMARY KEY, n INT)");
    let project = branches(&sql, &mirror("sources: north, each: {exclude: pan}"));
    project.cli("run").exits(1).says("names that end in __all").says("leaves out the column pan, which `key` names");
    assert_eq!(unwell(&project), ["bad__all failing", "cards failing"]);
    assert_eq!(project.row("SELECT count(*) FROM sales"), "2");

    at(&project, "north", "DROP TABLE bad__all");
    configure(&project, &mirror("sources: north, each: {exclude: pan}, override: {cards: {key: []}}"));
    assert_eq!(ran(&project, "run", 0), "cards notes sales");
    project.cli("status --problems").exits(0);
}

#[test]
fn tables_whose_names_collide_are_an_error_that_names_both() {
    let table = |name: &str| format!("CREATE TABLE {name}(id int PRIMARY KEY); INSERT INTO {name} VALUES (1);");
    let sql = format!("CREATE SCHEMA old; {}", ["a", "old.a", "b"].map(table).concat());
    let database = Database::new(Engine::Postgres, &sql);
    let config =
        |keys: &str| format!("sources: {{db: {{{}}}}}\n{}", database.yaml(), mirror(&format!("sources: db, {keys}")));
    let project = Project::new(&config(""));
    let both = "public.a of db and old.a of db would both load into a";
    project.cli("check").exits(1).says(both);
    project.cli("run").exits(1).says(both);
    assert_eq!(unwell(&project), ["old.a failing", "public.a failing"]);

    // A table that is loaded already goes on.
    database.run(&table("\"B\""));
    project.configure(&config("except: 'old.*'"));
    project.cli("run").exits(1).says("public.B of db and public.b of db would both load into B");
    assert_eq!(status(&project, "", &["flow", "health"]), ["a ok", "b ok", "public.B failing"]);

    project.configure(&config("override: {old.a: {into: old_a}, public.B: {into: big_b}}"));
    assert_eq!(ran(&project, "run", 0), "old.a a b public.B");
    assert_eq!(status(&project, "", &["table", "live"]), ["old_a 1", "a 1", "b 1", "big_b 1"]);
}

#[test]
fn a_mirror_shares_no_table_with_another_mirror_or_a_transform() {
    let project = branches(
        SHOP,
        "mirrors: {erp: {sources: north}, crm: {sources: south, tables: sales}}
flows: {notes: {source: warehouse, query: SELECT 1 AS n}}",
    );
    let output = project.cli("run").exits(1).says("sales of north and sales of south would both load into sales");
    output.says("notes of north and the flow notes would both load into notes");

    configure(&project, "mirrors: {erp: {sources: north, into: erp}, crm: {sources: south, tables: sales, into: crm}}");
    assert_eq!(ran(&project, "run", 0), "notes sales sales@south");
}

#[test]
fn advice_on_a_mirrors_flow_names_the_mirror() {
    let project = branches(SHOP, &mirror("sources: [north, south]"));
    project.cli("check").exits(0).says("{ flow: erp, mode: sweep }");
    project.ok("run");
    at(&project, "north", "ALTER TABLE sales DROP updated_at");
    at(&project, "south", "DROP TABLE notes; CREATE TABLE notes(text BLOB); INSERT INTO notes VALUES (x'ff')");
    let failed = project.cli("run").exits(1);
    failed.says("takes `cursor` from `each` or `override` in mirrors.erp").says("takes `types` from `each`");
}

#[test]
fn check_tells_of_a_view_that_a_flow_has_taken_a_table_from() {
    let erp = mirror("sources: [north, south]");
    let project = branches(SHOP, &erp);
    project.ok("run");
    let warning = "sales no longer follows sales of north";
    configure(&project, &format!("{erp}flows: {{big: {{source: north, table: sales, where: total > 10}}}}"));
    project.cli("check").exits(0).says(warning);
    for keys in ["query: SELECT * FROM sales", "table: sales, into: sales, renamed_from: sales@north"] {
        configure(&project, &format!("{erp}flows: {{big: {{source: north, {keys}}}}}"));
        assert!(!project.cli("check").exits(0).text().contains(warning), "{keys}");
    }
}

#[test]
#[cfg_attr(not(servers), ignore = "run scripts/test")]
fn a_table_that_moves_to_another_schema_is_not_held_twice() {
    let database = Database::new(Engine::Postgres, "CREATE TABLE a(id INT PRIMARY KEY); INSERT INTO a VALUES (1)");
    let project = Project::empty();
    let set = |keys: &str| project.configure(&format!("sources: {{db: {{{}}}}}\n{}", database.yaml(), mirror(keys)));
    set("sources: db");
    project.ok("run");
    database.run("CREATE SCHEMA new; ALTER TABLE a SET SCHEMA new; INSERT INTO new.a VALUES (2)");
    project.cli("run").exits(1).says("add public.a to `except`");
    set("sources: db, except: public.a");
    project.cli("run").exits(1).says("mirrorpond purge a --all --table a");
    project.ok("purge a --all --table a");
    project.ok("run");
    assert_eq!(project.rows("FROM a ORDER BY id"), ["1", "2"]);
}
