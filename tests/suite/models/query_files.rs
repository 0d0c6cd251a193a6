//! `query_file`

use super::{configure, shop};
use crate::support::databases::{Database, Engine};
use crate::support::served::Served;

const BIG: &str = "big: {source: warehouse, query_file: models/big.sql, key: id, load: incremental, cursor: id},";

#[test]
fn a_model_runs_after_what_it_reads_and_an_edit_is_a_change_of_the_flow() {
    let project = shop(BIG, "");
    project.cli("run").exits(2).says("flows.big.query_file: cannot read");
    project.write("models/big.sql", "\u{feff}-- Large orders\r\nFROM orders\r\nWHERE total > 15;\r\n");
    let config = project.path("mirrorpond.yaml");
    let mut elsewhere = project.command(&["run", "--config", config.to_str().unwrap()]);
    assert!(elsewhere.current_dir(project.path("models")).output().unwrap().status.success());
    assert_eq!(project.rows("SELECT id FROM big"), ["2"]);

    let served = Served::start(&project);
    assert_eq!(project.ok("run big")["mode"], "incremental");
    project.write("models/big.sql", "FROM orders WHERE total > 5");
    assert_eq!(project.ok("run big")["mode"], "full");
    assert_eq!(project.rows("SELECT id FROM big ORDER BY id"), ["1", "2"]);

    configure(&project, &format!("{BIG} late: {{source: warehouse, query_file: late.sql}},"), "");
    assert!(served.get("/status")["config"]["error"].as_str().unwrap().contains("late.sql"));
    project.write("late.sql", "SELECT 7 AS n");
    project.ok("run late");
    assert_eq!(project.row("FROM late"), "7");

    let (status, refusal) = served.api("PUT", "/flows/x", r#"{"source": "shop", "query_file": "late.sql"}"#);
    assert!(status == 400 && refusal[0].to_string().contains("reads no file"), "{refusal:?}");
}

#[test]
fn an_error_gives_the_file_and_the_line() {
    let project = shop("m: {source: warehouse, query_file: m.sql},", "");
    project.write("m.sql", "SELECT 1");
    project.ok("run orders");
    for (third_line, code) in [("  totl", 1), ("  total total total", 1), ("  ('x' || id)::INT", 1), ("  {Nope}", 2)] {
        project.write("m.sql", format!("-- A model\n\nSELECT id,\n{third_line}\nFROM orders\n"));
        project.cli("run m").exits(code).says("m.sql:4: ");
    }
    project.write("m.sql", "SELECT id\nFROM ordres");
    project.cli("check").exits(1).says("m.sql:2: ").says("2 | FROM ordres");

    for engine in [Engine::Sqlite, Engine::Postgres, Engine::Mariadb] {
        let database = Database::new(engine, "CREATE TABLE t(id INT)");
        let project = database.project("m: {source: shop, query_file: m.sql}");
        project.write("m.sql", "SELECT id,\n  totl\nFROM t");
        project.cli("run").exits(1).says("m.sql:2: ");
    }
}
