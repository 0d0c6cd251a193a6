//! Loads, changes of columns, sweeps, purges and diff loads of one table.

use super::driver::Left::{New, Old};
use super::driver::{Killer, Story, torture};
use super::shop::Shop;
use crate::resilience::sized;
use crate::resilience::snapshot::{Snapshot, WAREHOUSE, digest};
use crate::support::Project;

/// A change at the source, and the command that follows it.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
enum Scene {
    /// Neither store exists, and the table is so small that making them is most of the run.
    Creation,
    /// The warehouse file is gone, and the run log is not.
    FirstLoad,
    Incremental,
    Drift,
    FullLoad,
    Sweep,
    Purge,
    /// The flow becomes a diff load, and reads everything for the hashes.
    FirstDiff,
    Diff,
}

use Scene::{Creation, Diff, Drift, FirstDiff, FirstLoad, FullLoad, Incremental, Purge, Sweep};

/// Each scene builds on those before it.
const STORY: [Scene; 9] = [Creation, FirstLoad, Incremental, Drift, FullLoad, Sweep, Purge, FirstDiff, Diff];

struct Loads {
    shop: Shop,
    settled: Snapshot,
}

impl Loads {
    fn new(rows: u32) -> Self {
        Self { shop: Shop::new(rows), settled: Snapshot::default() }
    }

    /// Gives the command's arguments.
    fn set_up(&mut self, scene: Scene) -> &'static [&'static str] {
        let rows = if scene == Creation { 10 } else { self.shop.rows };
        let (change, command): (String, &[&str]) = match scene {
            Creation | FirstLoad => {
                drop(std::fs::remove_file(self.shop.project.path(WAREHOUSE)));
                if scene == Creation {
                    drop(std::fs::remove_dir_all(self.shop.project.path("data")));
                }
                self.settled = Snapshot::default();
                let select = format!("SELECT g id, g u, g n, md5(g::text) v FROM generate_series(1, {rows}) g");
                (format!("DROP TABLE IF EXISTS t; CREATE TABLE t AS {select}"), &["run"])
            }
            Incremental => (
                format!(
                    "UPDATE t SET v = md5(v), u = u + {rows} WHERE id % 2 = 0;
                     INSERT INTO t SELECT -id, u, n, v FROM t WHERE id % 4 = 0"
                ),
                &["run"],
            ),
            Drift => (
                format!(
                    "ALTER TABLE t ADD w text, ALTER n TYPE bigint; UPDATE t SET w = v, n = n + 5e9, u = u + 2 * {rows}"
                ),
                &["run"],
            ),
            FullLoad => {
                ("UPDATE t SET v = md5(v) WHERE id % 3 = 0; DELETE FROM t WHERE id % 11 = 0".into(), &["run", "--full"])
            }
            Sweep => ("DELETE FROM t WHERE id % 7 = 0".into(), &["sweep"]),
            Purge => (String::new(), &["purge", "--older-than", "0s"]),
            FirstDiff => ("UPDATE t SET v = md5(v) WHERE id % 13 = 0".into(), &["run"]),
            Diff => ("UPDATE t SET v = md5(v) WHERE id % 97 = 0; DELETE FROM t WHERE id % 101 = 0".into(), &["run"]),
        };
        let load = if scene < FirstDiff { "incremental" } else { "diff" };
        let flow = format!("t: {{source: shop, table: t, key: id, load: {load}, cursor: u}}");
        self.shop.configure(&flow, "");
        self.shop.source.run(&change);
        command
    }

    /// Counts the runs that were cut off. All the others must have succeeded.
    fn cut_off_runs(&self) -> u32 {
        let path = self.shop.project.path("data/state.sqlite");
        if !path.exists() {
            return 0;
        }
        let state = rusqlite::Connection::open(path).unwrap();
        let count = |test| state.query_row(&format!("SELECT count(*) FROM runs WHERE {test}"), [], |row| row.get(0));
        let cut_off = count("status = 'failed' AND message LIKE 'the process ended before%'");
        assert_eq!(cut_off, count("status <> 'success'"));
        cut_off.unwrap()
    }
}

impl Story for Loads {
    type Scene = Scene;

    fn project(&self) -> &Project {
        &self.shop.project
    }

    fn play(&mut self, scene: Scene, killer: &mut Killer) {
        let args = self.set_up(scene);
        let (project, cut_off) = (&self.shop.project, self.cut_off_runs());
        let wreck = killer.wreck(project, args, || Snapshot::of(project));
        let old = std::mem::replace(&mut self.settled, Snapshot::of(project));
        let new = &self.settled;

        let columns = if scene < Drift { "id, u, n, v" } else { "id, u, n, v, w" };
        assert_eq!(new.live, self.shop.source.rows(&digest(columns)));
        assert_eq!(new.relations, ["main.t", "main.t__all"]);
        assert_eq!(new.deleted.is_empty(), !matches!(scene, FullLoad | Sweep | Diff));
        killer.judge(wreck, &old, new);

        let is_logged = self.cut_off_runs() > cut_off;
        assert!(is_logged || matches!(killer.point, None | Some("while-migrating" | "before-swap")));
        killer.note("logged as failed", is_logged);
    }
}

#[test]
#[cfg_attr(not(servers), ignore = "run scripts/test")]
fn a_kill_at_any_moment_leaves_the_old_table_or_the_new() {
    torture("loads", || Loads::new(sized(2_000, 20_000)), &[], &STORY, sized(STORY.len(), 500));
}

#[test]
#[cfg_attr(not(servers), ignore = "run scripts/test")]
fn a_large_first_load_loses_no_row_to_a_kill() {
    torture("large first loads", || Loads::new(sized(130_000, 300_000)), &[], &[FirstLoad], sized(1, 10));
}

#[test]
#[cfg_attr(not(all(servers, feature = "failpoints")), ignore = "run scripts/test")]
fn only_the_commit_makes_a_table_new() {
    let mut stories = vec![[
        (Creation, "while-migrating"),
        (FirstLoad, "while-staging"),
        (Incremental, "while-staging"),
        (Drift, "after-commit"),
        (FullLoad, "before-commit"),
        (Sweep, "after-commit"),
        (Purge, "before-swap"),
        (FirstDiff, "after-commit"),
        (Diff, "before-commit"),
    ]];
    stories.push(stories[0].map(|(scene, point)| (scene, if scene == Drift { "after-alter" } else { point })));
    if sized(false, true) {
        stories.extend(["before-commit", "after-commit"].map(|point| STORY.map(|scene| (scene, point))));
    }
    let left = |point| if ["after-commit", "before-swap"].contains(&point) { New } else { Old };
    let points: Vec<_> = stories.into_iter().flatten().map(|(scene, point)| (scene, point, left(point))).collect();
    torture("loads at named points", || Loads::new(sized(2_000, 20_000)), &points, &[], 0);
}
