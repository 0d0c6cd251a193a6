//! A chain of three branches with 100 tables each, on real servers.

use super::{runs, unwell};
use crate::support::Project;
use crate::support::databases::{Database, Engine};

/// 100 tables, and one to leave out.
fn erp(engine: Engine, total: &str, more: &str) -> Database {
    let time = if engine == Engine::Mariadb { "DATETIME" } else { "TIMESTAMP" };
    let mut sql = format!(
        "CREATE TABLE sales(id INT PRIMARY KEY, total {total}, issued VARCHAR(8), d_e_l_e_t_ VARCHAR(1),
            updated_at {time}, photo VARCHAR(9){more});
        INSERT INTO sales(id, total, issued, d_e_l_e_t_, updated_at) VALUES (1, 10, '20260228', '', '2026-02-28 08:00:00'),
            (2, 20, '20260301', '', '2026-03-01 08:00:00'), (3, 40, '20260302', '*', '2026-03-02 08:00:00');
        CREATE TABLE sales_tmp(id INT);"
    );
    for n in 1..100 {
        sql += &format!("CREATE TABLE t{n}(id INT PRIMARY KEY); INSERT INTO t{n} VALUES ({n});");
    }
    Database::new(engine, &sql)
}

#[test]
fn three_branches_of_100_tables_are_mirrored_from_a_short_config() {
    let north = erp(Engine::Postgres, "INT", ", clerk VARCHAR(9) DEFAULT 'Ana'");
    let south = erp(Engine::Postgres, "DECIMAL(14,2)", "");
    let east = erp(Engine::Mariadb, "BIGINT", "");
    south.run("ALTER TABLE sales ALTER issued TYPE DATE USING issued::DATE");
    let config = format!(
        r#"sources:
  north: {{ {}, constants: {{ branch: north }} }}
  south: {{ {}, constants: {{ branch: south }} }}
  east: {{ {}, constants: {{ branch: east }} }}
mirrors:
  erp:
    sources: [north, south, east]
    except: ["*_tmp", "*_bak"]
    into: raw
    each:
      deleted_when: d_e_l_e_t_ = '*'
      exclude: [photo]
    override:
      sales: {{ window_column: issued, types: {{ issued: "DATE %Y%m%d" }} }}
flows:
  gold_sales: {{ source: warehouse, query: "SELECT count(*) AS sales, sum(total) AS total FROM raw.sales" }}
schedules:
  fresh: {{ every: 10m, steps: [{{ flow: erp, continue_on_error: true }}, "gold_*"] }}
  deletes: {{ cron: "0 3 * * *", steps: {{ flow: sales, mode: sweep }} }}
"#,
        north.yaml(),
        south.yaml(),
        east.yaml()
    );
    assert!(config.lines().count() <= 25);
    let project = Project::new(&config);

    project.cli("run --schedule fresh").says("erp: found 300 new tables");
    assert_eq!(unwell(&project), [""; 0]);
    assert_eq!(project.row("FROM gold_sales"), "6,90.00");
    assert_eq!(project.row("SELECT count(DISTINCT branch), sum(id) FROM raw.t99"), "3,297");
    assert_eq!(project.row("SELECT count(clerk), count(*) FROM raw.sales"), "2,6");
    assert_eq!(project.row("SELECT count(*) FROM duckdb_columns() WHERE column_name = 'photo'"), "0");

    assert_eq!(project.row("SELECT min(issued), max(issued) FROM raw.sales"), "2026-02-28,2026-03-01");
    let march = ["north", "south", "east"].map(|branch| format!("sales@{branch} window: read 2, nothing"));
    assert_eq!(runs(&project, "run erp --month 2026-03", 0), march);

    south.run("DELETE FROM sales WHERE id = 1");
    assert_eq!(runs(&project, "run --schedule deletes", 0)[1], "sales@south sweep: read 2, deleted 1");
    north.run("CREATE TABLE returns(id INT PRIMARY KEY); INSERT INTO returns VALUES (1)");
    north.run("UPDATE sales SET d_e_l_e_t_ = '*', updated_at = '2026-03-03' WHERE id = 2");
    east.run(&format!("DROP DATABASE {}", east.name));
    project.cli("run --schedule fresh").exits(3).says("erp: found 1 new table: returns@north");
    assert_eq!(project.row("FROM gold_sales"), "4,60.00");
    assert_eq!(project.row("FROM raw.returns"), "1,north");
    let unwell = unwell(&project);
    assert_eq!(unwell.len(), 100);
    assert!(unwell.iter().all(|flow| flow.ends_with("@east failing")), "{unwell:?}");
}
