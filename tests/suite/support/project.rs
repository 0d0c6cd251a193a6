//! A scratch folder with a config, and the binary run inside it.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::Value;
use tempfile::TempDir;

pub struct Project {
    dir: TempDir,
    env: Vec<(String, String)>,
}

#[derive(Debug)]
pub struct Output {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Project {
    pub fn empty() -> Self {
        Self::named(".tmp")
    }

    /// An empty project, in a folder whose name starts so.
    pub fn named(start: &str) -> Self {
        Self { dir: TempDir::with_prefix(start).unwrap(), env: Vec::new() }
    }

    /// Sets a variable for every command.
    pub fn with_env(mut self, name: &str, value: &str) -> Self {
        self.env.push((name.to_owned(), value.to_owned()));
        self
    }

    pub fn new(config: &str) -> Self {
        let project = Self::empty();
        project.configure(config);
        project
    }

    /// A project whose source `shop` is a SQLite file made by `sql`. `flows` is the inside of a
    /// YAML flow mapping, such as `t: {source: shop, table: t}`.
    pub fn on_sqlite(sql: &str, flows: &str) -> Self {
        let project = Self::empty();
        project.sqlite(sql);
        project.set_flows(flows);
        project
    }

    /// Rewrites the config of a project made by [`Project::on_sqlite`].
    pub fn set_flows(&self, flows: &str) {
        self.configure(&format!("timezone: UTC\nsources: {{shop: {{sqlite: shop.db}}}}\nflows: {{{flows}}}\n"));
    }

    /// Runs SQL on `shop.db`.
    pub fn sqlite(&self, sql: &str) {
        rusqlite::Connection::open(self.path("shop.db")).unwrap().execute_batch(sql).unwrap();
    }

    pub fn dir(&self) -> &Path {
        self.dir.path()
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.dir().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        let path = self.path(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, content).unwrap();
    }

    pub fn configure(&self, config: &str) {
        self.write("mirrorpond.yaml", config);
    }

    /// Lets queries read the folder `files`.
    pub fn allow_reading(&self) {
        std::fs::create_dir_all(self.path("files")).unwrap();
        let config = std::fs::read_to_string(self.path("mirrorpond.yaml")).unwrap();
        self.configure(&format!("{config}\nserve: {{allow_paths: [files]}}\n"));
    }

    /// Runs under Wine if `MIRRORPOND_TEST_WINDOWS` names a build for Windows.
    pub fn command(&self, args: &[&str]) -> Command {
        let for_windows = std::env::var_os("MIRRORPOND_TEST_WINDOWS");
        let mut command = Command::new(if for_windows.is_some() { "wine" } else { env!("CARGO_BIN_EXE_mirrorpond") });
        command.args(for_windows).args(args).envs(self.env.clone()).current_dir(self.dir()).stdin(Stdio::null());
        command
    }

    /// Runs the binary with these arguments.
    pub fn exec(&self, args: &[&str]) -> Output {
        self.command(args).output().unwrap().into()
    }

    /// Runs a command line whose arguments hold no spaces.
    pub fn cli(&self, line: &str) -> Output {
        self.exec(&line.split_whitespace().collect::<Vec<_>>())
    }

    /// Runs a command line with `--json`, expects this exit code, and gives the last report.
    #[track_caller]
    pub fn report(&self, line: &str, code: i32) -> Value {
        self.cli(&format!("{line} --json")).exits(code).json_lines().pop().expect("a line of JSON")
    }

    /// Like [`Project::report`], for a command that must succeed.
    #[track_caller]
    pub fn ok(&self, line: &str) -> Value {
        self.report(line, 0)
    }

    /// The rows of a warehouse query, each as a line of CSV.
    #[track_caller]
    pub fn rows(&self, sql: &str) -> Vec<String> {
        let output = self.exec(&["query", "--format", "csv", sql]).exits(0);
        output.stdout.lines().skip(1).map(str::to_owned).collect()
    }

    /// A row whose hash misses a change may still be fetched with its neighbours, so only these show such a miss.
    pub fn row_hashes(&self) -> std::collections::BTreeSet<String> {
        self.rows("SELECT flow, key, hash FROM _mirrorpond.row_hashes").into_iter().collect()
    }

    /// The only row of a warehouse query.
    #[track_caller]
    pub fn row(&self, sql: &str) -> String {
        let mut rows = self.rows(sql);
        assert_eq!(rows.len(), 1, "{sql} gave {rows:?}");
        rows.remove(0)
    }
}

impl From<std::process::Output> for Output {
    fn from(output: std::process::Output) -> Self {
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Self { code: output.status.code(), stdout: text(&output.stdout), stderr: text(&output.stderr) }
    }
}

impl Output {
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "{}", self.text());
        self
    }

    /// Asserts that stdout or stderr holds `words`.
    #[track_caller]
    pub fn says(self, words: &str) -> Self {
        assert!(self.text().contains(words), "expected {words:?} in:\n{}", self.text());
        self
    }

    pub fn text(&self) -> String {
        format!("{}{}", self.stdout, self.stderr)
    }

    #[track_caller]
    pub fn json_lines(&self) -> Vec<Value> {
        self.stdout.lines().map(|line| serde_json::from_str(line).expect(line)).collect()
    }
}

/// Polls until `ready`. The deadline only ends a test that would hang.
#[track_caller]
pub fn wait_until(what: &str, mut ready: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(180);
    while !ready() {
        assert!(Instant::now() < deadline, "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(50));
    }
}

/// What a run's report says it changed: `inserted 1, deleted 2`, or `nothing`.
pub fn changes(report: &Value) -> String {
    let counted = ["inserted", "updated", "deleted", "restored"].into_iter().filter(|count| report[count] != 0);
    let counts: Vec<String> = counted.map(|count| format!("{count} {}", report[count])).collect();
    if counts.is_empty() { "nothing".to_owned() } else { counts.join(", ") }
}

/// SQLite's way to fill `t(id, …)` with ids 1 to `rows`. `cells` are the other columns, over `id`.
pub fn fill(rows: u32, cells: &str) -> String {
    format!(
        "WITH RECURSIVE n(id) AS (SELECT 1 UNION ALL SELECT id + 1 FROM n WHERE id < {rows}) INSERT INTO t SELECT id, {cells} FROM n;"
    )
}
