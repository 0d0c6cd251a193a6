//! A disk that fills up, and then has room again.

use std::fs::File;
use std::process::Command;

use super::snapshot::{Snapshot, assert_no_scratch};
use super::{Dice, alone, processes, sized};
use crate::support::served::Served;
use crate::support::{Output, Project, fill};

const ROWS: u32 = 20_000;
const OWN_MOUNTS: [&str; 3] = ["unshare", "--map-root-user", "--mount"];
const MOUNT: [&str; 6] = ["mount", "-t", "tmpfs", "-o", "size=48m", "tmpfs"];

/// A project whose `data_dir` is a small file system. Where no such thing may be mounted, a limit on
/// the size of files stands in.
struct Cramped {
    project: Project,
    mounted: bool,
}

fn on_a_small_disk(test: impl FnOnce(&Cramped)) {
    let project = Project::on_sqlite(
        &format!("CREATE TABLE t(id INTEGER PRIMARY KEY, u INTEGER, v TEXT); {}", fill(ROWS, "0, hex(randomblob(32))")),
        "t: {source: shop, table: t, key: id, load: incremental, cursor: u}",
    );
    let data = project.path("data");
    std::fs::create_dir(&data).unwrap();
    let trial = Command::new("env").args(OWN_MOUNTS).args(MOUNT).arg(&data).output().unwrap();
    let mounted = trial.status.success();
    // With the signal ignored, a write past the limit fails as one to a full disk does.
    alone(if mounted { &OWN_MOUNTS } else { &["--ignore-signal=XFSZ"] }, || {
        if mounted {
            Output::from(Command::new("env").args(MOUNT).arg(&data).output().unwrap()).exits(0);
        }
        test(&Cramped { project, mounted });
    });
}

impl Cramped {
    fn run_with(&self, room: u64) -> Output {
        self.cli_with("run", room)
    }

    /// Runs a command with only `room` bytes to spare.
    fn cli_with(&self, line: &str, room: u64) -> Output {
        let filler = self.project.path("data/filler");
        if self.mounted {
            let mut file = File::create(&filler).unwrap();
            std::io::copy(&mut std::io::repeat(0), &mut file).unwrap_err();
            file.set_len(file.metadata().unwrap().len().saturating_sub(room)).unwrap();
        } else {
            self.limit_files(room);
        }
        let output = self.project.cli(line);
        if self.mounted {
            std::fs::remove_file(filler).unwrap();
        } else {
            self.limit_files(libc::RLIM_INFINITY);
        }
        if output.code != Some(0) {
            let text = output.text();
            let causes: &[&str] = if self.mounted { &["free some"] } else { &["File too large", "disk I/O error"] };
            assert!(output.code == Some(1) && causes.iter().any(|cause| text.contains(cause)), "{room}: {output:?}");
        }
        output
    }

    fn limit_files(&self, bytes: u64) {
        let limit = libc::rlimit { rlim_cur: bytes, rlim_max: libc::RLIM_INFINITY };
        for process in processes(&self.project).into_iter().chain([0]) {
            // SAFETY: `limit` outlives the call, and the old limit is not asked for.
            assert_eq!(unsafe { libc::prlimit(process, libc::RLIMIT_FSIZE, &limit, std::ptr::null_mut()) }, 0);
        }
    }

    /// Changes every row, loads on a full disk and then with room, and repeats that with other amounts.
    fn fill_and_free(&self) {
        let state = || self.project.row("SELECT count(*), min(u), max(u), count(DISTINCT v) FROM t");
        let whole = |turn: usize| format!("{ROWS},{turn},{turn},{ROWS}");
        let mut dice = Dice::new(3);
        let random = (0..sized(0, 20)).map(|_| (dice.fraction() * 5e6) as u64);
        let rooms: Vec<u64> = [0, 400_000].into_iter().chain(random).collect();
        let mut failures = 0;
        for (old, &room) in rooms.iter().enumerate() {
            self.project.sqlite("UPDATE t SET u = u + 1, v = hex(randomblob(32))");
            let failed = self.run_with(room).code != Some(0);
            let left = state();
            assert!(left == whole(old + 1) || (failed && left == whole(old)), "{left} with room for {room}");
            self.project.ok("run");
            assert_eq!(state(), whole(old + 1));
            failures += usize::from(failed);
        }
        assert!(failures >= 2);
        let disk = if self.mounted { "a full tmpfs" } else { "a file size limit" };
        eprintln!("{failures} of {} loads failed on {disk}, and the next load caught up", rooms.len());
    }
}

impl Drop for Cramped {
    fn drop(&mut self) {
        if self.mounted {
            drop(Command::new("umount").arg("--lazy").arg(self.project.path("data")).status());
        }
    }
}

#[test]
fn a_full_disk_fails_a_run_and_the_next_catches_up() {
    on_a_small_disk(|disk| {
        // The stores themselves are cut short, at one size after another.
        for room in (0..200_000).step_by(sized(70_000, 4_096)) {
            std::fs::read_dir(disk.project.path("data")).unwrap().for_each(|file| {
                std::fs::remove_file(file.unwrap().path()).unwrap();
            });
            disk.run_with(room).exits(1);
            assert_eq!(Snapshot::of(&disk.project), Snapshot::default());
        }
        disk.project.ok("run");
        disk.fill_and_free();
        assert_no_scratch(&disk.project);
    });
}

#[test]
fn serve_outlives_a_full_disk() {
    on_a_small_disk(|disk| {
        let mut served = Served::start(&disk.project);
        disk.project.ok("run");
        disk.fill_and_free();
        let runs = served.get("/runs");
        assert!(runs.as_array().unwrap().iter().all(|run| run["status"] != "running"), "{runs}");
        assert_eq!(served.terminate(), Some(0));
        assert_no_scratch(&disk.project);
    });
}

#[test]
fn the_end_of_a_run_is_logged_once_there_is_room() {
    let project = Project::on_sqlite("CREATE TABLE t AS SELECT 1 id", "t: {source: shop, table: t}");
    let served = Served::start(&project);
    let state = rusqlite::Connection::open(project.path("data/state.sqlite")).unwrap();
    state.execute_batch("CREATE TRIGGER no_room BEFORE UPDATE ON runs BEGIN SELECT RAISE(ABORT, 'full'); END").unwrap();
    project.cli("run").exits(0).says("the run log was not written");
    state.execute_batch("DROP TRIGGER no_room").unwrap();
    project.ok("run");
    let first = &served.get("/runs")[1];
    assert!(first["status"] == "success" && first["inserted"] == 1, "{first}");
}

#[test]
fn a_full_lake_fails_a_publish_and_the_next_catches_up() {
    on_a_small_disk(|disk| {
        let config = std::fs::read_to_string(disk.project.path("mirrorpond.yaml")).unwrap();
        disk.project.configure(&format!("{config}data_dir: roomy\nlakes: {{hq: {{delta: data/lake, site: a}}}}\n"));
        disk.project.ok("run");
        for room in [0, 100_000] {
            disk.cli_with("publish", room).exits(1);
        }
        let line = disk.project.ok("publish");
        assert_eq!((&line["rows"], &line["version"]), (&ROWS.into(), &0.into()));
    });
}
