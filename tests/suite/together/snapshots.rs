//! Orders and their lines show one moment, on real databases that are written meanwhile.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::{GATE, interrupted};
use crate::conformance::databases::firebird::DIALECT_3;
use crate::support::databases::{Database, Engine};
use crate::support::{Project, wait_until};

const TABLES: &str = "CREATE TABLE orders(id INT PRIMARY KEY, total INT, version INT);
    CREATE TABLE items(id INT PRIMARY KEY, total INT, version INT)";
const TOTALS: &str = "SELECT (SELECT sum(total) FROM orders), (SELECT sum(total) FROM items)";

/// Adds an order with its line, and changes the first of each.
fn sale(id: u32) -> String {
    let of = |table| {
        format!(
            "INSERT INTO {table} VALUES ({id}, 10, {id}); UPDATE {table} SET total = total + 1, version = {id} WHERE id = 1;"
        )
    };
    of("orders") + &of("items")
}

fn flows(load: &str) -> String {
    let keys = format!("source: shop, key: id, {load}");
    format!("orders: {{table: orders, {keys}}}, items: {{table: items, {keys}, {GATE}}}")
}

fn shop(engine: Engine) -> Database {
    let wal = if matches!(engine, Engine::Sqlite | Engine::SqliteOdbc) { "PRAGMA journal_mode = WAL;" } else { "" };
    Database::new(engine, &format!("{wal}{TABLES};{}", sale(1)))
}

#[test]
fn a_sale_between_two_reads_parts_them_unless_they_run_together() {
    for engine in Engine::ALL {
        let database = shop(engine);
        let project = database.project(&flows("load: incremental, cursor: version"));
        let during = |line, id| {
            let output = interrupted(&project, line, || database.run(&sale(id))).exits(0);
            assert!(!output.text().contains("warning"), "{engine:?}: {}", output.text());
            project.row(TOTALS)
        };
        assert_eq!(during("run --together", 2), "11,11", "{engine:?}: a first load");
        assert_eq!(during("run --together orders items", 3), "22,22", "{engine:?}: an incremental one");

        // With one connection, the flows take turns.
        project.configure(&database.config(&flows("load: full")).replace("shop: {", "shop: {connections: 1, "));
        assert_eq!(during("run", 4), "33,44", "{engine:?}: without together");
        assert_eq!(during("run --together", 5), "44,44", "{engine:?}: a full one");

        let schedules = "schedules: {s: {steps: {together: '*', mode: verify, repair: true}}}";
        project.configure(&(database.config(&flows("load: full")) + schedules));
        assert_eq!(during("run --schedule s", 6), "55,55", "{engine:?}: a repair");
    }
}

#[test]
fn diff_loads_stay_in_step_beside_a_busy_writer() {
    for engine in [Engine::Postgres, Engine::Mariadb, Engine::Sqlite] {
        let database = shop(engine);
        let many = (1000..4000).map(|id| format!("({id}, 0, 0)")).collect::<Vec<_>>().join(",");
        database.run(&format!("INSERT INTO orders VALUES {many}; INSERT INTO items VALUES {many}"));
        let (project, is_done) = (database.project(&flows("load: diff")), AtomicBool::new(false));
        project.ok("run --together");
        let newest = || database.rows("SELECT max(version) FROM orders");
        let (totals, outputs): (Vec<_>, Vec<_>) = std::thread::scope(|scope| {
            scope.spawn(|| {
                let session = database.session();
                for id in (4000..).take_while(|_| !is_done.load(Relaxed)) {
                    session.run(&format!("BEGIN; {} COMMIT", sale(id)));
                    std::thread::sleep(std::time::Duration::from_millis(100));
                }
            });
            let round = |_| {
                let output = interrupted(&project, "run --together --json", || {
                    let before = newest();
                    wait_until("a sale is made", || newest() != before);
                });
                (project.exec(&["query", "--format", "csv", TOTALS]).stdout, output)
            };
            let rounds = (0..2).map(round).unzip();
            is_done.store(true, Relaxed);
            rounds
        });
        for (totals, output) in totals.iter().zip(outputs) {
            let is_narrow = |run: &serde_json::Value| run["read"].as_u64() < Some(3000) || engine == Engine::Sqlite;
            assert!(output.exits(0).json_lines().iter().all(is_narrow), "{engine:?}");
            let (orders, items) = totals.lines().last().unwrap().split_once(',').unwrap();
            assert_eq!(orders, items, "{engine:?}");
        }
        assert_ne!(totals[0], totals[1]);
    }
}

#[test]
fn on_postgres_helpers_look_ups_and_the_watermark_keep_to_the_snapshot() {
    let database = Database::new(
        Engine::Postgres,
        "CREATE TABLE picky(day DATE); INSERT INTO picky VALUES ('2026-03-01');
        CREATE TABLE big(id INT PRIMARY KEY, pad CHAR(400) DEFAULT '') WITH (fillfactor = 10);
        INSERT INTO big SELECT generate_series(1, 5000);
        CREATE TABLE dated(id INT PRIMARY KEY, day DATE, note TEXT);
        INSERT INTO dated VALUES (1, '2026-03-01', 'a'), (2, '2026-03-02', 'b');
        CREATE TABLE stamped(id INT PRIMARY KEY, at TIMESTAMPTZ)",
    );
    let (relay, source) = database.relayed();
    // The server refuses the first try at describing `picky`, which would abort the snapshot's transaction.
    let project = Project::new(&format!(
        "timezone: UTC\nsources: {{shop: {{{source}}}}}\nflows:
  picky: {{source: shop, query: \"SELECT day FROM picky WHERE day >= date_trunc('day', {{StartDate}})\", load: window,
    window_column: day, window: {{month: 2026-03}}, {GATE}}}
  big: {{source: shop, table: big, key: id}}
  dated: {{source: shop, table: dated, key: id, load: window, window_column: day, window: {{month: 2026-03}}}}
  stamped: {{source: shop, table: stamped, key: id, load: incremental, cursor: at}}"
    ));
    project.ok("run dated");
    database.run("UPDATE dated SET day = '2026-04-01' WHERE id = 2");
    database.run("INSERT INTO stamped VALUES (1, '2026-03-01'), (2, now() + interval '2 s')");
    let (mut reached, connections) = (String::new(), relay.connections());
    let output = interrupted(&project, "run --together", || {
        reached = database.psql("SELECT now()");
        // Autovacuum may hold a lock too.
        let locked = "SELECT count(*) FROM pg_locks JOIN pg_stat_activity USING (pid) WHERE relation = 'big'::regclass \
            AND datname = current_database() AND backend_type = 'client backend'";
        assert_eq!(database.psql(locked), "1", "a TRUNCATE would empty the table under the snapshot");
        database.run("DELETE FROM big WHERE id % 2 = 0; UPDATE dated SET note = 'later'");
        wait_until("the row is no longer ahead", || database.psql("SELECT max(at) < now() FROM stamped") == "t");
    });
    output.exits(0);
    assert_eq!((project.row("SELECT count(*) FROM big").as_str(), relay.connections() - connections), ("5000", 2));
    assert_eq!(project.rows("FROM dated ORDER BY id"), ["1,2026-03-01,a", "2,2026-04-01,b"]);
    let mark = project.ok("status stamped")["flows"][0]["mark"].take();
    assert_eq!(database.psql(&format!("SELECT '{}' <= '{reached}'::timestamptz", mark.as_str().unwrap())), "t");

    let output = interrupted(&project, "run --together picky big --force", || relay.cut());
    output.exits(0).says("tried again after a transient fault");
    assert_eq!(project.row("SELECT count(*) FROM big"), "2500");
}

#[test]
fn one_server_connection_of_a_pooler_is_enough() {
    let database = shop(Engine::Postgres);
    let pooled = database.pooled(1);
    let project = pooled.project(&flows("load: full"));
    interrupted(&project, "run --together", || database.run(&sale(2))).exits(0);
    assert_eq!(project.row(TOTALS), "11,11");
    assert_eq!(pooled.psql("SHOW transaction_isolation"), "read committed");
}

#[test]
fn on_mariadb_a_truncated_table_starts_the_group_again_and_a_lacking_snapshot_is_told() {
    let database = shop(Engine::Mariadb);
    let project = database.project(&flows("load: full"));
    let refill = || database.run(&format!("TRUNCATE items; DELETE FROM orders; {}{}", sale(1), sale(2)));
    interrupted(&project, "run --together", refill).exits(0).says("tried again");
    assert_eq!(project.row(TOTALS), "22,22");

    database.run("ALTER TABLE items ENGINE = MyISAM");
    project.cli("run --together").exits(0).says("shop has no snapshot of items, so the flows commit together but");
    project.configure(&database.config(&flows("load: full")).replace("shop: {", "shop: {dialect: generic, "));
    project.cli("run --together").exits(0).says("shop has no snapshot, so");
}

#[test]
#[ignore = "set MIRRORPOND_TEST_FIREBIRD_DRIVER for scripts/test"]
fn firebird_has_a_snapshot_too() {
    let database = DIALECT_3.database(&format!("{TABLES}; COMMIT; {} COMMIT", sale(1)));
    let project = database.project(&flows("load: full"));
    interrupted(&project, "run --together", || database.run(&format!("{} COMMIT", sale(2)))).exits(0);
    assert_eq!(project.row(TOTALS), "11,11");
    project.ok("run --together");
    assert_eq!(project.row(TOTALS), "22,22");
}
