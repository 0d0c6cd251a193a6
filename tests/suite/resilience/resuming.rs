//! A read of everything that is cut off, and the attempt that goes on from there.

use std::process::{Child, Stdio};

use serde_json::Value;

use crate::conformance::databases::mysql;
use crate::support::databases::{Database, Engine, Relay};
use crate::support::{Output, Project, changes, wait_until};

const ROWS: u32 = 50_000;
const RESUMED: &str = "went on from";
/// Updates, deletes, inserts, a changed key, and edits that a lax hash would miss, all over the table.
const EDITS: &str = "UPDATE t SET v = 'new', u = u + 100000 WHERE n % 997 = 1;
    UPDATE t SET v = upper(v), u = u + 100000 WHERE n % 9973 = 2;
    UPDATE t SET note = '', u = u + 100000 WHERE n % 9973 = 3 AND note IS NULL;
    UPDATE t SET id = concat('moved', n), n = -n, u = u + 100000 WHERE n % 9973 = 4;
    DELETE FROM t WHERE n % 1009 = 5;
    INSERT INTO t(id, n, u, price, day, v) VALUES ('late', 0, 200000, 1.25, '2024-03-01', 'late')";

struct Link {
    database: Database,
    relay: Relay,
    source: String,
    project: Project,
    /// About what a whole load takes from the server.
    bytes: u64,
}

impl Link {
    fn new(engine: Engine, flow: &str) -> Self {
        let digits = format!("({})", (0..10).map(|d| format!("SELECT {d} d")).collect::<Vec<_>>().join(" UNION "));
        // MariaDB's driver gives no row of a page before it has all of it, so that table needs several.
        let (rows, repeats) = match engine {
            Engine::Postgres => (format!("generate_series(1, {ROWS}) seq"), 5),
            _ => (
                format!(
                    "(SELECT 1 + a.d + 10 * b.d + 100 * c.d + 1000 * e.d + 10000 * f.d AS seq FROM {digits} a, \
                {digits} b, {digits} c, {digits} e, {digits} f HAVING seq <= {ROWS}) numbers"
                ),
                40,
            ),
        };
        // MySQL 9.6 has no MD5.
        let [id, value] = ["concat(seq)", "concat(seq, 'v')"].map(|text| match engine {
            Engine::Postgres => format!("md5({text})"),
            _ => format!("left(sha2({text}, 256), 32)"),
        });
        let database = Database::new(
            engine,
            &format!(
                "CREATE TABLE t(id varchar(40) PRIMARY KEY, n int, u int, price decimal(9, 2), day date, note text, v text);
                 INSERT INTO t SELECT {id}, seq, seq, seq / 4.0, DATE '2024-02-29',
                    CASE WHEN seq % 2 = 0 THEN 'a|b' END, repeat({value}, {repeats}) FROM {rows}"
            ),
        );
        let ((relay, source), project) = (database.relayed(), database.empty_project());
        let link = Self { database, relay, source, project, bytes: u64::from(ROWS) * (80 + 32 * repeats) };
        link.configure(flow);
        link
    }

    fn configure(&self, flow: &str) {
        self.project.configure(&format!(
            "timezone: UTC\nsources: {{shop: {{{}}}}}\nflows: {{t: {{source: shop, {flow}}}}}",
            self.source
        ));
    }

    /// Starts a command, and gives it back once the link has gone silent at this share of the table.
    fn stall(&self, line: &str, percent: u64) -> Child {
        self.relay.go_silent_after(self.bytes * percent / 100);
        let mut command = self.project.command(&line.split(' ').chain(["--json"]).collect::<Vec<_>>());
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        wait_until("the link is silent", || self.relay.is_silent() || child.try_wait().unwrap().is_some());
        assert!(self.relay.is_silent(), "{:?}", child.wait_with_output());
        child
    }

    fn spooled(&self) -> u64 {
        let files = std::fs::read_dir(self.project.path("data/spool")).into_iter().flatten().flatten();
        files.filter_map(|file| file.metadata().ok()).map(|file| file.len()).sum()
    }

    /// The spool's bytes, less a frame that is being written, which a kill would lose.
    fn in_whole_frames(&self) -> u64 {
        let file = std::fs::read_dir(self.project.path("data/spool")).into_iter().flatten().flatten().next();
        let bytes = file.and_then(|file| std::fs::read(file.path()).ok()).unwrap_or_default();
        let next = |at: &usize| Some(at + 12 + u64::from_le_bytes(*bytes.get(*at..)?.first_chunk()?) as usize);
        std::iter::successors(Some(0), next).take_while(|end| *end <= bytes.len()).last().unwrap_or(0) as u64
    }

    /// Kills a command when most of the table has come.
    fn kill(&self, line: &str) {
        let mut child = self.stall(line, 85);
        wait_until("half of the rows are kept", || self.in_whole_frames() > self.bytes / 2);
        child.kill().and_then(|()| child.wait()).unwrap();
        self.mend();
    }

    fn mend(&self) {
        self.relay.cut();
        self.relay.resume();
    }

    /// Gives the last report, and the share of the table that has come since `before`.
    fn ending(&self, output: Output, before: u64) -> (Value, u64) {
        (output.exits(0).json_lines().pop().unwrap(), (self.relay.received() - before) * 100 / self.bytes)
    }

    fn run(&self, line: &str) -> (Value, u64) {
        let before = self.relay.received();
        self.ending(self.project.cli(&format!("{line} --json")), before)
    }

    #[track_caller]
    fn assert_level(&self) {
        let sql = "SELECT concat(id, ' ', n, ' ', u, ' ', coalesce(note, 'null'), ' ', length(v), left(v, 32), right(v, 32)), \
                   price, day FROM t ORDER BY n";
        let ours = self.project.rows(sql);
        let theirs: Vec<String> = self.database.rows(sql).iter().map(|row| row.replace('\t', ",")).collect();
        assert_eq!(ours.iter().zip(&theirs).find(|(ours, theirs)| ours != theirs), None);
        assert_eq!((ours.len(), self.spooled()), (theirs.len(), 0));
    }
}

pub fn has_resumed(report: &Value) -> bool {
    report["message"].as_str().is_some_and(|message| message.contains(RESUMED))
}

#[test]
#[cfg_attr(not(servers), ignore = "run scripts/test")]
fn the_retry_after_a_cut_link_reads_only_the_rest_and_what_changed() {
    for (engine, flow) in [
        (Engine::Postgres, "table: t, key: id"),
        (Engine::Postgres, "query: 'SELECT * FROM t', key: [day, id, n], load: incremental, cursor: u"),
        (Engine::Postgres, "table: t, where: 'u > -1', key: n, load: diff"),
        (Engine::Mariadb, "table: t, key: [id, day]"),
    ] {
        cut_and_retry(engine, flow);
    }
}

#[test]
#[ignore = "run scripts/interop"]
fn a_load_from_mysql_resumes() {
    for recipe in [&mysql::V5_7, &mysql::V9] {
        cut_and_retry(Engine::Scripted(recipe), "table: t, key: id");
    }
}

fn cut_and_retry(engine: Engine, flow: &str) {
    let link = Link::new(engine, flow);
    let child = link.stall("run", 80);
    link.database.run(EDITS);
    let before = link.relay.received();
    link.mend();

    let (report, share) = link.ending(child.wait_with_output().unwrap().into(), before);
    assert!(has_resumed(&report) && share < 60, "{flow}: {share}% {report}");
    link.assert_level();
    assert_eq!(link.project.row("SELECT count(*) FROM t__all"), report["inserted"].to_string());
    assert_eq!(changes(&link.project.ok("run")), "nothing", "{flow}");
}

#[test]
#[cfg_attr(not(servers), ignore = "run scripts/test")]
fn nobody_sees_the_rows_of_a_killed_load_and_a_later_run_goes_on_from_them() {
    let link = Link::new(Engine::Postgres, "table: t, key: id");
    link.kill("run");
    assert_eq!(link.project.rows("SELECT table_name FROM duckdb_tables() WHERE schema_name <> '_mirrorpond'"), [""; 0]);
    link.project.cli("backup all.tar").exits(0);
    assert!(link.project.path("all.tar").metadata().unwrap().len() < link.spooled() / 2);
    link.database.run(EDITS);
    let (report, share) = link.run("run");
    assert!(has_resumed(&report) && share < 60, "{share}% {report}");
    link.assert_level();

    link.database.run("UPDATE t SET u = -u WHERE n = 6");
    link.kill("run --full");
    assert_eq!(link.project.row("SELECT u FROM t WHERE n = 6"), "6");
    link.database.run("DELETE FROM t WHERE n IN (7, 8); UPDATE t SET v = 'newer' WHERE n = 9");
    let (report, share) = link.run("run --full");
    assert!(has_resumed(&report) && share < 60, "{share}% {report}");
    assert_eq!(changes(&report), "updated 2, deleted 2");
    link.assert_level();
}

#[test]
#[cfg_attr(not(servers), ignore = "run scripts/test")]
fn a_link_that_never_lasts_for_the_whole_table_still_loads_it() {
    let link = Link::new(Engine::Postgres, "table: t, key: id");
    let child = link.stall("run", 45);
    link.relay.cut();
    link.relay.go_silent_after(link.bytes * 45 / 100);
    wait_until("the link is silent again", || link.relay.is_silent());
    link.database.run(EDITS);
    let before = link.relay.received();
    link.mend();

    let (report, share) = link.ending(child.wait_with_output().unwrap().into(), before);
    assert!(has_resumed(&report) && share < 55, "{share}% {report}");
    link.assert_level();
}

#[test]
#[cfg_attr(not(servers), ignore = "run scripts/test")]
fn only_an_unchanged_flow_that_reads_everything_uses_the_kept_rows() {
    let flow = "table: t, key: id, load: incremental, cursor: u";
    let link = Link::new(Engine::Postgres, flow);
    link.kill("run");
    link.project.cli("purge t --all").exits(0);
    assert_eq!(link.spooled(), 0);

    link.kill("run");
    link.configure(&format!("{flow}, where: 'n <> 1'"));
    assert!(!has_resumed(&link.run("run").0));
    link.database.run("DELETE FROM t WHERE n = 1");
    link.assert_level();

    link.kill("run --full");
    let kept = link.spooled();
    for line in ["run", "run --full --dry-run", "verify"] {
        assert!(!link.project.cli(line).text().contains(RESUMED), "{line}");
        assert_eq!(link.spooled(), kept, "{line}");
    }
    assert!(has_resumed(&link.run("run --full").0));

    // Without a key, nothing could vouch for a kept row.
    link.configure("table: t, into: keyless");
    let mut child = link.stall("run", 95);
    child.kill().and_then(|()| child.wait()).unwrap();
    assert_eq!(link.spooled(), 0);
}

#[test]
#[cfg_attr(not(servers), ignore = "run scripts/test")]
fn a_damaged_spool_or_a_table_that_changed_whole_still_ends_level() {
    let link = Link::new(Engine::Postgres, "table: t, key: id");
    link.kill("run");
    let path = std::fs::read_dir(link.project.path("data/spool")).unwrap().next().unwrap().unwrap().path();
    let mut bytes = std::fs::read(&path).unwrap();
    let late = bytes.len() - 1000;
    bytes[late..].fill(0xFF);
    std::fs::write(path, bytes).unwrap();
    assert!(has_resumed(&link.run("run").0));
    link.assert_level();

    link.kill("run");
    link.database.run("UPDATE t SET u = -u");
    let (report, _) = link.run("run");
    assert!(!has_resumed(&report), "{report}");
    link.assert_level();
}

#[test]
#[cfg_attr(not(servers), ignore = "run scripts/test")]
fn attempts_that_get_no_further_end_in_a_whole_load() {
    let link = Link::new(Engine::Postgres, "table: t, key: id");
    link.kill("run");
    for _ in 0..3 {
        let mut child = link.stall("run", 1);
        child.kill().and_then(|()| child.wait()).unwrap();
        link.mend();
    }
    let (report, _) = link.run("run");
    assert!(report["warnings"].to_string().contains("3 attempts got no further"), "{report}");
    link.assert_level();
}

#[test]
#[cfg_attr(not(servers), ignore = "run scripts/test")]
fn kept_rows_of_any_type_end_as_a_whole_load_gives_them() {
    let flow = "table: t, key: id, on_bad_row: reject";
    let mut link = Link::new(Engine::Postgres, flow);
    link.database.run(
        r"ALTER TABLE t ADD bare numeric, ADD f4 real, ADD f8 float8, ADD ok bool, ADD at timestamp(3),
            ADD instant timestamptz, ADD hour time, ADD id2 uuid, ADD raw bytea, ADD doc jsonb, ADD code char(5),
            ADD tags int[];
          UPDATE t SET bare = CASE n WHEN 10 THEN 0.12345 WHEN 20 THEN 'NaN' WHEN 30 THEN 'NaN' ELSE n * 1.50 END,
            f4 = n / 7.0, f8 = n / 4.0, ok = n % 3 = 0, at = TIMESTAMP '2024-01-01' + n * INTERVAL '0.1 s',
            instant = TIMESTAMPTZ '2024-01-01 00:00+02' + n * INTERVAL '0.5 s', hour = TIME '10:00' + n * INTERVAL '0.5 s',
            id2 = id::uuid, raw = '\x00ff', doc = jsonb_build_object('n', n), code = 'é', tags = ARRAY[n]",
    );
    link.bytes += link.bytes / 2;
    link.kill("run");
    link.database.run("UPDATE t SET bare = NULL WHERE n = 30");
    let report = link.project.report("run", 3);
    assert!(has_resumed(&report) && report["rejected"] == 1, "{report}");

    let whole = link.database.project(&format!("t: {{source: shop, {flow}}}"));
    whole.report("run", 3);
    for sql in ["DESCRIBE t", "SELECT count(*), sum(hash(t)) FROM t", "SELECT key, reason FROM _mirrorpond.rejects"] {
        assert_eq!(link.project.rows(sql), whole.rows(sql), "{sql}");
    }
}
