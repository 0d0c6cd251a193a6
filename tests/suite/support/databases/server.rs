//! One server of each kind for each test process, started on first use, and poolers in front of PostgreSQL.

use std::collections::BTreeMap;
use std::net::TcpListener;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicU16, Ordering};
use std::sync::{Mutex, Once};

use super::Engine;
use crate::support::wait_until;

const NOBODY: u32 = 65534;

/// The shell outlives the tests: its stdin closes however they end, and it then clears up.
const WATCHDOG: &str = r#"
exec >log 2>&1
(sh -ec "$1"; touch ended) </dev/null &
cat >/dev/null
until [ -e ended ]; do kill -"$2" "$(cat pid)"; sleep 0.2; done
rm -rf "$PWD"
"#;

/// Starts a server on `$PORT`, from an empty folder, and writes the id of its process to `pid`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Script {
    pub text: &'static str,
    pub stop_signal: &'static str,
    pub refuses_root: bool,
}

impl Script {
    pub const POSTGRES: Self = Self { text: POSTGRES, stop_signal: "QUIT", refuses_root: true };
    pub const MARIADB: Self = Self { refuses_root: true, ..Self::new(MARIADB) };

    pub const fn new(text: &'static str) -> Self {
        Self { text, stop_signal: "KILL", refuses_root: false }
    }
}

const POSTGRES: &str = r#"
initdb -D data -U postgres -A trust -E UTF8 --locale=C --no-sync
printf 'host all postgres 127.0.0.1/32 trust\nhost all all 127.0.0.1/32 md5\n' >data/pg_hba.conf
echo $$ >pid
exec postgres -D data -p "$PORT" -h 127.0.0.1 -k '' -c fsync=off -c synchronous_commit=off -c full_page_writes=off \
  -c wal_level=minimal -c max_wal_senders=0 -c max_connections=200 -c timezone=UTC -c jit=off
"#;

const MARIADB: &str = r#"
set -- --no-defaults --datadir="$PWD/data" --tmpdir="$PWD" --innodb-log-file-size=16M --innodb-doublewrite=0 \
  --innodb-flush-log-at-trx-commit=0 --innodb-flush-method=nosync --debug-no-sync --skip-name-resolve
mariadb-install-db "$@" --auth-root-authentication-method=normal --skip-test-db
echo $$ >pid
exec mariadbd "$@" --port="$PORT" --bind-address=127.0.0.1 --socket="$PWD/socket" --character-set-server=utf8mb4 \
  --max-allowed-packet=512M
"#;

const PGBOUNCER: &str = r#"
echo '"postgres" ""' >users
cat >pgbouncer.ini <<END
[databases]
* = host=127.0.0.1 port=$SERVER_PORT
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = $PORT
unix_socket_dir =
auth_type = trust
auth_file = users
pool_mode = transaction
default_pool_size = $POOL_SIZE
server_round_robin = 1
END
echo $$ >pid
exec pgbouncer pgbouncer.ini
"#;

/// It stops when it is dropped.
pub struct Server {
    pub port: u16,
    dir: PathBuf,
    _watchdog: Child,
}

/// The server that all tests share. It may not answer yet.
pub fn shared(script: Script) -> &'static Server {
    static SERVERS: Mutex<BTreeMap<&str, &Server>> = Mutex::new(BTreeMap::new());
    SERVERS.lock().unwrap().entry(script.text).or_insert_with(|| Box::leak(Box::new(Server::start(script, &[]))))
}

/// Starts the engine's server if need be. Without one it gives 0.
pub fn port(engine: Engine) -> u16 {
    static ANSWERED: [Once; 2] = [const { Once::new() }; 2];
    let (script, answered, database) = match engine {
        Engine::Postgres => (Script::POSTGRES, &ANSWERED[0], "postgres"),
        Engine::Mariadb => (Script::MARIADB, &ANSWERED[1], "mysql"),
        Engine::Scripted(recipe) => return recipe.server.map_or(0, |script| shared(script).port),
        Engine::Sqlite | Engine::SqliteOdbc => return 0,
    };
    answered.call_once(|| shared(script).wait_for_odbc(engine, database));
    shared(script).port
}

/// A PgBouncer in transaction mode, which takes its server connections in turn.
pub fn pooler(size: u32) -> Server {
    let settings = [("SERVER_PORT", port(Engine::Postgres).to_string()), ("POOL_SIZE", size.to_string())];
    let server = Server::start(Script { refuses_root: true, ..Script::new(PGBOUNCER) }, &settings);
    server.wait_for_odbc(Engine::Postgres, "postgres");
    server
}

impl Server {
    pub fn start(script: Script, settings: &[(&str, String)]) -> Self {
        let dir = tempfile::Builder::new().prefix("mirrorpond-server-").tempdir().unwrap().keep();
        let port = free_port();
        let mut command = Command::new("sh");
        command.args(["-c", WATCHDOG, "sh", script.text, script.stop_signal]).current_dir(&dir).process_group(0);
        command.env("PORT", port.to_string()).env("PATH", search_path()).envs(settings.to_vec()).stdin(Stdio::piped());
        // SAFETY: geteuid takes nothing and cannot fail.
        if script.refuses_root && unsafe { libc::geteuid() } == 0 {
            std::os::unix::fs::chown(&dir, Some(NOBODY), Some(NOBODY)).unwrap();
            command.uid(NOBODY).gid(NOBODY);
        }
        Self { port, dir, _watchdog: command.spawn().unwrap() }
    }

    pub fn has_file(&self, name: &str) -> bool {
        self.dir.join(name).exists()
    }

    pub fn wait_for(&self, mut answers: impl FnMut() -> bool) {
        wait_until("the server answers", || {
            let log = || std::fs::read_to_string(self.dir.join("log")).unwrap_or_default();
            let advice = "scripts/test and scripts/interop install them";
            assert!(!self.has_file("ended"), "a server did not start; {advice}\n{}", log());
            answers()
        });
    }

    fn wait_for_odbc(&self, engine: Engine, database: &str) {
        self.wait_for(|| match engine.connect(self.port, database) {
            Err(error) if error.to_string().contains("Driver Manager") => {
                panic!("{error}; scripts/test installs the drivers")
            }
            // Left open, so that the driver is never unloaded under another test.
            connected => connected.map(std::mem::forget).is_ok(),
        });
    }
}

/// Debian keeps the servers' programs off a user's path.
pub fn search_path() -> std::ffi::OsString {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let postgres = glob::glob("/usr/lib/postgresql/*/bin").unwrap().flatten().max();
    let folders = postgres.into_iter().chain(std::env::split_paths(&path)).chain([PathBuf::from("/usr/sbin")]);
    std::env::join_paths(folders).unwrap()
}

/// A port below those that the system hands out, which another test could get while the server starts.
pub fn free_port() -> u16 {
    static TAKEN: AtomicU16 = AtomicU16::new(0);
    let first = 10_000 + (std::process::id() % 1000) as u16 * 20;
    let mut ports = std::iter::repeat_with(|| first + TAKEN.fetch_add(1, Ordering::Relaxed));
    ports.find(|port| TcpListener::bind(("127.0.0.1", *port)).is_ok()).unwrap()
}
