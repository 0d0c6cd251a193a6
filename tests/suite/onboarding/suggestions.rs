//! The loads and delete flags that `init` suggests, as flows and as a mirror.

use serde_json::{Value, json};

use crate::support::databases::{Database, Engine};
use crate::support::{Project, changes};

fn erp(engine: Engine) -> Database {
    let time = if engine == Engine::Mariadb { "DATETIME" } else { "TIMESTAMP" };
    let bit = if engine == Engine::Mariadb { "BIT(1)" } else { "BOOLEAN" };
    let digits = "SELECT 0 AS n UNION SELECT 1 UNION SELECT 2 UNION SELECT 3 UNION SELECT 4 UNION SELECT 5 UNION SELECT 6 UNION SELECT 7";
    let sql = format!(
        "CREATE TABLE sc5(id INT PRIMARY KEY, d_e_l_e_t_ VARCHAR(1), s_t_a_m_p_ {time});
         INSERT INTO sc5 VALUES (1, ' ', '2026-03-01 08:00:00'), (2, '*', NULL);
         CREATE TABLE clientes(id INT PRIMARY KEY, excluido CHAR(1), ult_alt DATE);
         INSERT INTO clientes VALUES (1, 'N', '2026-03-01'), (2, 'S', '2026-03-01');
         CREATE TABLE users(id INT PRIMARY KEY, is_deleted BOOLEAN, price_updated_at {time});
         INSERT INTO users VALUES (1, NULL, NULL), (2, TRUE, NULL);
         CREATE TABLE posts(id INT PRIMARY KEY, deleted_at {time}); INSERT INTO posts VALUES (1, NULL), (2, '2026-03-01');
         CREATE TABLE tasks(id INT PRIMARY KEY, deleted INT); INSERT INTO tasks VALUES (1, 0), (2, 1);
         CREATE TABLE cleanups(id INT PRIMARY KEY, deleted INT); INSERT INTO cleanups VALUES (1, 0), (2, 40);
         CREATE TABLE bin(id INT PRIMARY KEY, deleted_at {time}); INSERT INTO bin VALUES (1, '2026-03-01');
         CREATE TABLE notas(id INT PRIMARY KEY, data_exclusao DATE);
         INSERT INTO notas VALUES (1, NULL), (2, '2026-03-01'), (3, '1900-01-01');
         CREATE TABLE bajas(id INT PRIMARY KEY, fecha_borrado {time});
         INSERT INTO bajas VALUES (1, '9999-12-31 00:00:00'), (2, '2026-03-01 08:00:00');
         CREATE TABLE lotes(id INT PRIMARY KEY, borrado VARCHAR(2)); INSERT INTO lotes VALUES (1, 'no'), (2, 'sí');
         CREATE TABLE itens(id INT PRIMARY KEY, deletado {bit}); INSERT INTO itens VALUES (1, FALSE), (2, TRUE);
         CREATE TABLE stock(id INT PRIMARY KEY, qty INT);
         CREATE TABLE digits AS {digits};
         INSERT INTO stock SELECT a.n + 8 * b.n + 64 * c.n + 512 * d.n + 4096 * e.n, 0
             FROM digits a, digits b, digits c, digits d, digits e WHERE e.n < 5;
         DROP TABLE digits"
    );
    Database::new(engine, &sql)
}

fn loads(project: &Project) -> String {
    let load = |flow: &Value| format!("{} {}", flow["flow"], flow["load"]).replace('"', "");
    let mut loads: Vec<String> = project.ok("status")["flows"].as_array().unwrap().iter().map(load).collect();
    loads.retain(|load| !load.ends_with("full"));
    loads.sort();
    loads.join(", ")
}

#[test]
#[cfg_attr(not(servers), ignore = "run scripts/test")]
fn change_columns_delete_flags_and_large_tables_are_known_and_look_alikes_are_not() {
    for engine in [Engine::Postgres, Engine::Mariadb, Engine::Sqlite] {
        let database = erp(engine);
        for (n, shape) in [&[][..], &["--mirror"]].into_iter().enumerate() {
            let (project, (key, source)) = (database.empty_project(), database.source());
            project.exec(&[&["init", &format!("--{key}"), &source], shape].concat()).exits(0).says("deleted_when");
            project.cli("run").exits(0);
            let diff = if engine == Engine::Sqlite { "" } else { ", stock diff" };
            assert_eq!(loads(&project), format!("clientes incremental, sc5 incremental{diff}"), "{engine:?}");
            let ids = |table: &str| project.row(&format!("SELECT string_agg(id, '+' ORDER BY id) FROM {table}"));
            assert_eq!(["sc5", "clientes", "users", "posts", "tasks"].map(ids), ["1"; 5], "{engine:?} {shape:?}");
            assert_eq!(["cleanups", "bin"].map(ids), ["1+2", "1"]);
            assert_eq!(["notas", "bajas", "lotes", "itens"].map(ids), ["1+3", "1", "1", "1"], "{engine:?}");

            database.run(&format!("UPDATE stock SET qty = 1 WHERE id = {n}"));
            assert_eq!(changes(&project.ok("run stock")), "updated 1");
            project.cli("run --schedule nightly").exits(0);
        }
    }
}

#[test]
#[cfg_attr(not(servers), ignore = "run scripts/test")]
fn a_mirror_gives_tables_of_one_name_their_own_views_and_takes_later_tables() {
    let database = Database::new(
        Engine::Postgres,
        "CREATE SCHEMA north; CREATE TABLE north.t AS SELECT 1 id; CREATE TABLE t AS SELECT 2 id;
         CREATE TABLE north.\"U\" AS SELECT 3 id; CREATE TABLE north.u AS SELECT 4 id;
         CREATE TABLE \"v__all\" AS SELECT 5 id; CREATE TABLE \"[${z}]\" AS SELECT 6 id, 0 deleted",
    );
    database.run(&format!("CREATE TABLE {} AS SELECT 7 id", database.name));
    let project = Project::empty();
    let written = project.exec(&["init", "--json", "--mirror", "--odbc", &database.odbc()]).exits(0).json_lines();
    assert_eq!(written[0]["mirror"], json!(format!("{}_mirror", database.name)));

    database.run("CREATE TABLE later AS SELECT 8 id");
    project.cli("run --schedule nightly").exits(0);
    let sql = "SELECT a.id, b.id, c.id + d.id, v.id, later.id FROM north_t a, public_t b, north_u c, north_u_2 d, v__all_2 v, later";
    assert_eq!(project.row(sql), "1,2,7,5,8");
    assert_eq!(project.row("FROM \"[${z}]\""), "6,0");
}
