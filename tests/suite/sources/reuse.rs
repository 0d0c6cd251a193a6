//! Connections that go from flow to flow, and those that must not.

use std::io::{BufRead, BufReader, Lines};
use std::process::{Child, ChildStdout, Stdio};

use serde_json::{Value, json};

use super::children;
use super::faults::is_running;
use crate::support::databases::{Database, Engine, Relay};
use crate::support::served::{FREE_PORTS, Served, signal};
use crate::support::{Project, wait_until};

const SERVERS: [Engine; 2] = [Engine::Postgres, Engine::Mariadb];
const TABLES: &str = "CREATE TABLE a (id int PRIMARY KEY); CREATE TABLE b (id int PRIMARY KEY);
                      INSERT INTO a VALUES (1); INSERT INTO b VALUES (1), (2)";

/// A project whose flows run one after the other, and a relay that counts its logins.
fn counted(database: &Database, settings: &str, rest: &str) -> (Relay, Project) {
    let (relay, source) = database.relayed();
    (relay, Project::new(&format!("sources: {{shop: {{{source}, connections: 1, {settings}}}}}\n{rest}")))
}

/// The server's numbers for the other sessions in this database that meet `condition`.
fn sessions(database: &Database, condition: &str) -> Vec<String> {
    database.rows(&match database.engine {
        Engine::Postgres => format!(
            "SELECT pid FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()
             AND backend_type = 'client backend' AND {condition}"
        ),
        _ => format!(
            "SELECT id FROM information_schema.processlist WHERE db = DATABASE() AND id <> CONNECTION_ID() AND {condition}"
        ),
    })
}

/// A job that has loaded `a`, and loads `b` once the gate opens. Its connection to `shop` is idle meanwhile.
struct Paused {
    run: Child,
    reports: Lines<BufReader<ChildStdout>>,
    gate: rusqlite::Connection,
    _project: Project,
}

impl Paused {
    fn on(source: &str) -> Self {
        let project = Project::new(&format!(
            "sources: {{shop: {{{source}}}, gate: {{sqlite: gate.db}}}}
flows: {{a: {{source: shop, table: a}}, gate: {{source: gate, table: t}}, b: {{source: shop, table: b}}}}
schedules: {{s: {{every: 1h, steps: [a, gate, b]}}}}"
        ));
        let gate = rusqlite::Connection::open(project.path("gate.db")).unwrap();
        gate.execute_batch("CREATE TABLE t AS SELECT 1 n; BEGIN EXCLUSIVE").unwrap();
        let mut run = project.command(&["run", "--schedule", "s", "--json"]).stdout(Stdio::piped()).spawn().unwrap();
        let mut reports = BufReader::new(run.stdout.take().unwrap()).lines();
        assert!(reports.next().unwrap().unwrap().contains("success"));
        Self { run, reports, gate, _project: project }
    }

    fn open_gate(&self) {
        self.gate.execute_batch("COMMIT").unwrap();
    }

    #[track_caller]
    fn reads_quietly(mut self, rows: u64) {
        let b: Value = serde_json::from_str(&self.reports.nth(1).unwrap().unwrap()).unwrap();
        assert_eq!([&b["flow"], &b["read"], &b["warnings"]], [&json!("b"), &json!(rows), &json!([])], "{b}");
        assert!(self.run.wait().unwrap().success());
    }
}

#[test]
#[cfg_attr(not(servers), ignore = "run scripts/test")]
fn the_flows_of_a_command_share_a_login() {
    for engine in SERVERS {
        let tables = (0..4).map(|n| format!("CREATE TABLE m{n} (id int PRIMARY KEY); INSERT INTO m{n} VALUES (1);"));
        let database = Database::new(engine, &(tables.collect::<String>() + TABLES));
        let (relay, project) = counted(
            &database,
            "",
            "mirrors: {erp: {sources: [shop], tables: 'm*'}}
flows:
  a: {source: shop, table: a, key: id, where: 'coalesce(id, 0) IN (1, 2)'}
  b: {source: shop, key: id, load: incremental, cursor: id, query: 'SELECT id FROM b WHERE id >= {LastDataPoint}'}",
        );
        // `check` has one for the mirror, and one for the catalog.
        for (command, logins) in [("run", 1), ("sweep", 1), ("check", 3)] {
            let before = relay.connections();
            assert!(project.cli(&format!("{command} --json")).exits(0).json_lines().len() >= 6);
            assert_eq!(relay.connections() - before, logins, "{engine:?} {command}");
        }
    }
}

#[test]
#[cfg_attr(not(servers), ignore = "run scripts/test")]
fn an_idle_connection_holds_nothing_and_its_loss_goes_unnoticed() {
    for engine in SERVERS {
        let database = Database::new(engine, TABLES);
        let (in_transaction, kill) = match engine {
            Engine::Postgres => {
                ("(state <> 'idle' OR pid IN (SELECT pid FROM pg_locks))", "SELECT pg_terminate_backend")
            }
            _ => ("id IN (SELECT trx_mysql_thread_id FROM information_schema.innodb_trx)", "KILL "),
        };
        let (relay, source) = database.relayed();
        let paused = Paused::on(&source);
        assert_eq!(sessions(&database, in_transaction), [""; 0]);
        database.run("INSERT INTO b VALUES (3)");
        paused.open_gate();
        paused.reads_quietly(3);

        let paused = Paused::on(&source);
        sessions(&database, "true").iter().for_each(|id| database.run(&format!("{kill}({id})")));
        paused.open_gate();
        paused.reads_quietly(3);

        // As behind a firewall that has forgotten the link.
        let (paused, before) = (Paused::on(&source), relay.connections());
        relay.go_silent_after(0);
        paused.open_gate();
        wait_until("the flow logs in anew", || relay.connections() > before);
        relay.resume();
        paused.reads_quietly(3);
    }
}

#[test]
#[cfg_attr(not(servers), ignore = "run scripts/test")]
fn an_idle_worker_may_die_and_ends_soon_or_with_its_parent() {
    let database = Database::new(Engine::Postgres, TABLES);
    let paused = Paused::on(&database.yaml());
    for worker in children(paused.run.id()) {
        // SAFETY: `kill` touches no memory, and the worker lives until its parent reaps it.
        unsafe { libc::kill(worker.cast_signed(), libc::SIGKILL) };
    }
    paused.open_gate();
    paused.reads_quietly(2);

    let paused = Paused::on(&database.yaml());
    wait_until("the idle login ends", || sessions(&database, "true").is_empty());
    paused.open_gate();
    paused.reads_quietly(2);

    let mut paused = Paused::on(&database.yaml());
    let workers = children(paused.run.id());
    signal(&paused.run, libc::SIGKILL);
    paused.run.wait().unwrap();
    wait_until("the worker is gone", || !workers.iter().copied().any(is_running));
}

#[test]
#[cfg_attr(not(servers), ignore = "run scripts/test")]
fn what_a_flow_leaves_in_its_session_does_not_reach_the_next() {
    let database = Database::new(
        Engine::Postgres,
        &format!(
            "{TABLES}; CREATE VIEW sets AS SELECT set_config('search_path', 'nowhere', false) s;
             CREATE VIEW locks AS SELECT count(*) n FROM pg_locks WHERE locktype = 'advisory' AND pid = pg_backend_pid()"
        ),
    );
    let flows = "flows: {locking: {source: shop, query: 'SELECT pg_try_advisory_lock(7) l'},
        locks: {source: shop, table: locks}, sets: {source: shop, table: sets}, b: {source: shop, table: b}}";
    let (relay, project) = counted(&database, "", flows);
    assert_eq!(project.ok("run")["read"], 2);
    assert_eq!((project.row("FROM locks"), relay.connections()), ("0".into(), 2));

    let database = Database::new(Engine::Mariadb, TABLES);
    // The quotes keep the body from being cut at its semicolons.
    database.run("CREATE FUNCTION f() RETURNS int /* ' */ BEGIN SET sql_select_limit = 1; RETURN 1; /* ' */ END");
    database.run("CREATE VIEW sets AS SELECT f() n");
    let flows = "flows: {sets: {source: shop, table: sets}, b: {source: shop, table: b},
        assigns: {source: shop, query: 'SELECT @n := 5 AS n'}, reads: {source: shop, query: 'SELECT @n IS NULL AS n'}}";
    let (relay, project) = counted(&database, "", flows);
    project.ok("run");
    assert_eq!((project.row("SELECT count(*), min(n) FROM b, \"reads\""), relay.connections()), ("2,1".into(), 3));
}

#[test]
#[cfg_attr(not(servers), ignore = "run scripts/test")]
fn a_read_that_failed_or_hung_costs_its_connection_and_no_other_flow() {
    for engine in SERVERS {
        let (sleep, two_rows) = (if engine == Engine::Postgres { "pg_sleep" } else { "sleep" }, "(SELECT id FROM b)");
        let views =
            format!("CREATE VIEW fails AS SELECT {two_rows} n; CREATE VIEW hangs AS SELECT concat({sleep}(60), 'z') z");
        let database = Database::new(engine, &format!("{TABLES}; {views}"));
        let flows = ["fails", "a", "hangs", "b"].map(|name| format!("{name}: {{source: shop, table: {name}}}"));
        let (relay, project) = counted(&database, "timeout: 2s", &format!("flows: {{{}}}", flows.join(", ")));
        let reports = project.cli("run --json").exits(1).json_lines();
        let statuses: Vec<_> = reports.iter().map(|report| &report["status"]).collect();
        assert_eq!(statuses, ["failed", "success", "failed", "success"]);
        assert_eq!(relay.connections(), 3, "{engine:?}");
    }
}

#[test]
#[cfg_attr(not(servers), ignore = "run scripts/test")]
fn each_job_of_serve_logs_in_with_the_settings_of_its_time() {
    let database = Database::new(Engine::Postgres, TABLES);
    let user = format!("reader_{}", database.name);
    database.run(&format!(
        "CREATE ROLE {user} LOGIN PASSWORD 'old' IN ROLE pg_read_all_data;
         CREATE SCHEMA other; CREATE TABLE other.b AS SELECT generate_series(1, 5) id;
         CREATE VIEW hangs AS SELECT pg_sleep(600)::text z"
    ));
    let config = |password: &str| {
        let source = format!("odbc: {:?}, user: {user}, password: {password}", database.address());
        let flows = "hangs: {source: shop, table: hangs}, b: {source: shop, table: b}";
        format!("sources: {{shop: {{{source}}}}}\nflows: {{{flows}}}\n{FREE_PORTS}")
    };
    let project = Project::new(&config("old"));
    let served = Served::start(&project);
    let mut stopped = project.command(&["run", "hangs"]).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    wait_until("the read hangs", || !sessions(&database, "wait_event = 'PgSleep'").is_empty());
    signal(&stopped, libc::SIGINT);
    stopped.wait().unwrap();
    wait_until("the job ends", || served.get("/jobs") == json!([]));
    assert_eq!(project.ok("run b")["read"], 2);

    database.run(&format!("ALTER ROLE {user} SET search_path = other"));
    assert_eq!(project.ok("run b")["read"], 5);
    database.run(&format!("ALTER ROLE {user} PASSWORD 'new'"));
    project.cli("run b").exits(1).says("password authentication failed");
    project.configure(&config("new"));
    project.ok("run b");
    wait_until("serve holds no login", || sessions(&database, "true").is_empty());
}

#[test]
fn a_sqlite_file_that_is_copied_over_between_flows_is_read_anew() {
    let make = |ids| Database::new(Engine::Sqlite, &format!("CREATE TABLE a AS SELECT 1 id; CREATE VIEW b AS {ids}"));
    let (old, new) = (make("SELECT 1 id"), make("SELECT 1 id UNION SELECT 2"));
    let paused = Paused::on(&old.yaml());
    std::fs::copy(new.file(), old.file()).unwrap();
    paused.open_gate();
    paused.reads_quietly(2);
}
