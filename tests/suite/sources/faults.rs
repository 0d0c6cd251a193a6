//! Links that go silent or break, drivers that crash, and parents that die.

use std::process::{Child, Stdio};

use super::{children, project_with};
use crate::support::databases::{Database, Engine, Relay};
use crate::support::served::signal;
use crate::support::{Output, Project, wait_until};

const FLOW: &str = "t: {source: shop, table: t, key: id}";

fn many_rows(engine: Engine) -> Database {
    let rows = if engine == Engine::Postgres { "generate_series(1, 20000) seq" } else { "seq_1_to_20000" };
    Database::new(engine, &format!("CREATE VIEW t AS SELECT seq id, md5(concat(seq)) s FROM {rows}"))
}

/// A run whose link has gone silent in mid-read, and the id of its worker.
struct Stuck {
    project: Project,
    relay: Relay,
    run: Child,
    worker: u32,
}

fn stuck(database: &Database) -> Stuck {
    let (relay, source) = database.relayed();
    let project = Project::new(&format!("sources: {{shop: {{{source}}}}}\nflows: {{{FLOW}}}"));
    relay.go_silent_after(100_000);
    let run = project.command(&["run"]).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    wait_until("the link is silent", || relay.is_silent());
    Stuck { worker: children(run.id())[0], project, relay, run }
}

pub fn is_running(process: u32) -> bool {
    std::fs::read_to_string(format!("/proc/{process}/stat")).is_ok_and(|stat| !stat.contains(") Z "))
}

fn ended(run: Child) -> Output {
    run.wait_with_output().unwrap().into()
}

#[test]
#[cfg_attr(not(servers), ignore = "run scripts/test")]
fn rows_that_trickle_count_as_progress() {
    let database = Database::new(
        Engine::Postgres,
        "CREATE VIEW t AS SELECT g id, pg_sleep(0.1)::text z FROM generate_series(1, 70) g",
    );
    assert_eq!(project_with(&database, "timeout: 5s", FLOW).ok("run")["read"], 70);
}

#[test]
#[cfg_attr(not(servers), ignore = "run scripts/test")]
fn a_link_cut_in_mid_read_is_tried_again() {
    for engine in [Engine::Postgres, Engine::Mariadb] {
        let Stuck { project, relay, run, .. } = stuck(&many_rows(engine));
        relay.cut();
        relay.resume();
        ended(run).exits(0).says("transient fault");
        assert_eq!(project.row("SELECT count(*) FROM t"), "20000");
    }
}

#[test]
#[cfg_attr(not(servers), ignore = "run scripts/test")]
fn an_error_in_a_late_row_is_not_taken_for_the_end() {
    let view = |bad| {
        format!("CREATE OR REPLACE VIEW t AS SELECT g + 0 * (1 / (g - {bad})) id FROM generate_series(1, 30000) g")
    };
    let database = Database::new(Engine::Postgres, &view(0));
    let project = database.project(FLOW);
    project.ok("run");
    database.run(&view(29_990));
    project.cli("run").exits(1).says("division by zero");
    project.cli("sweep").exits(1).says("division by zero");
    assert_eq!(project.row("SELECT count(*) FROM t"), "30000");
}

#[test]
#[cfg_attr(not(servers), ignore = "run scripts/test")]
fn a_crashed_driver_costs_one_run() {
    let stuck = stuck(&many_rows(Engine::Postgres));
    // SAFETY: `kill` touches no memory, and the worker lives until its parent reaps it.
    unsafe { libc::kill(stuck.worker.cast_signed(), libc::SIGKILL) };
    ended(stuck.run).exits(1).says("the ODBC driver crashed");
}

#[test]
#[cfg_attr(not(servers), ignore = "run scripts/test")]
fn a_hung_worker_ends_with_its_parent() {
    let database = many_rows(Engine::Postgres);
    for (sent, code) in [(libc::SIGINT, Some(1)), (libc::SIGKILL, None)] {
        let stuck = stuck(&database);
        signal(&stuck.run, sent);
        assert_eq!(ended(stuck.run).code, code);
        wait_until("the worker is gone", || !is_running(stuck.worker));
    }
}

#[test]
#[cfg_attr(not(servers), ignore = "run scripts/test")]
fn a_worker_starts_after_the_program_was_replaced() {
    let database = many_rows(Engine::Postgres);
    // The hook runs before the connection is made. The link lies beside the binary to find its library.
    let built = std::path::Path::new(env!("CARGO_BIN_EXE_mirrorpond"));
    let link = built.with_file_name(format!("replaced-{}", std::process::id()));
    std::fs::hard_link(built, &link).unwrap();
    let project = database.project(&format!(
        "t: {{source: shop, table: t, configure: [sh, -c, 'rm \"$0\" && echo {{}}', {:?}]}}",
        link.display().to_string()
    ));
    Output::from(std::process::Command::new(&link).arg("run").current_dir(project.dir()).output().unwrap()).exits(0);
    assert!(!link.exists());
}
