//! A link that stops carrying bytes in mid-read, and is never closed.

use crate::support::databases::{Database, Engine};
use crate::support::{Project, changes};

#[test]
#[cfg_attr(not(servers), ignore = "run scripts/test")]
fn a_silent_link_fails_the_run_at_the_timeout_and_the_next_catches_up() {
    for (engine, ids) in [(Engine::Postgres, "generate_series(1, 20000) seq"), (Engine::Mariadb, "seq_1_to_20000")] {
        let database =
            Database::new(engine, &format!("CREATE TABLE t AS SELECT seq id, md5(concat(seq)) s FROM {ids}"));
        let (relay, source) = database.relayed();
        let config = |timeout| {
            format!(
                "sources: {{shop: {{{source}, timeout: {timeout}}}}}\nflows: {{t: {{source: shop, table: t, key: id}}}}"
            )
        };
        let project = Project::new(&config("10m"));
        project.ok("run");
        database.run("DELETE FROM t WHERE id = 7");

        relay.go_silent_after(100_000);
        project.configure(&config("2s"));
        project.cli("run").exits(1).says("no progress for 2s");
        assert_eq!(project.row("SELECT count(*) FROM t"), "20000");

        relay.resume();
        project.configure(&config("10m"));
        assert_eq!(changes(&project.ok("run")), "deleted 1");
    }
}
