//! A group of an incremental load, a full load and a diff load.

use super::driver::Left::{New, Old};
use super::driver::{Killer, Story, torture};
use super::shop::{COLUMNS, Shop};
use crate::resilience::sized;
use crate::resilience::snapshot::{Snapshot, digest_of};
use crate::support::Project;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Scene {
    FirstLoad,
    Changes,
    /// Each table gains a column, and has another widened.
    Drift,
}

use Scene::{Changes, Drift, FirstLoad};

const TABLES: [&str; 3] = ["a", "b", "c"];
const FLOWS: &str = "a: {source: shop, table: a, key: id, load: incremental, cursor: u},
    b: {source: shop, table: b, key: id, into: raw.b}, c: {source: shop, table: c, key: id, load: diff}";

struct Together {
    shop: Shop,
    columns: String,
    settled: [Snapshot; 3],
}

impl Together {
    fn new() -> Self {
        let shop = Shop::new(sized(500, 5_000));
        shop.configure(FLOWS, "");
        Self { shop, columns: String::new(), settled: Default::default() }
    }

    fn set_up(&mut self, scene: Scene) {
        match scene {
            FirstLoad => {
                self.shop.remove_stores();
                TABLES.iter().for_each(|table| self.shop.fill(table));
                (self.columns, self.settled) = (COLUMNS.into(), Default::default());
            }
            Changes => {
                TABLES.iter().for_each(|table| self.shop.edit(table, 20));
                // An incremental load sees no delete.
                TABLES[1..].iter().for_each(|table| self.shop.move_keys(table, 20));
            }
            Drift => {
                for table in TABLES {
                    self.shop.source.run(&format!("ALTER TABLE {table} ADD w int DEFAULT 7, ALTER n TYPE bigint"));
                    self.shop.edit(table, 1);
                }
                self.columns += ", w";
            }
        }
    }
}

impl Story for Together {
    type Scene = Scene;

    fn project(&self) -> &Project {
        &self.shop.project
    }

    fn play(&mut self, scene: Scene, killer: &mut Killer) {
        self.set_up(scene);
        let project = &self.shop.project;
        let look = || Snapshot::of_each(project, ["a", "raw.b", "c"]);
        let wreck = killer.wreck(project, &["run", "--together", "a", "b", "c"], look);
        let old = std::mem::replace(&mut self.settled, look());
        for (table, new) in TABLES.iter().zip(&self.settled) {
            assert_eq!(new.live, self.shop.source.rows(&digest_of(table, &self.columns)), "{table}");
            assert_eq!(new.relations, ["main.a", "main.a__all", "main.c", "main.c__all", "raw.b", "raw.b__all"]);
        }
        killer.judge(wreck, &old, &self.settled);
    }
}

#[test]
#[cfg_attr(not(all(servers, feature = "failpoints")), ignore = "run scripts/test")]
fn a_kill_leaves_every_table_of_a_group_old_or_every_one_new() {
    let points = [
        (FirstLoad, "before-commit", Old),
        (Changes, "between-members", Old),
        (Changes, "before-commit", Old),
        (Changes, "after-commit", New),
        (Drift, "after-alter", Old),
        (FirstLoad, "after-commit", New),
        (Drift, "between-members", Old),
    ];
    let scenes = [FirstLoad, Changes, Drift, Changes];
    let (points, scenes, kills) = sized((&points[..1], &scenes[1..2], 3), (&points, &scenes, 300));
    torture("groups", Together::new, points, scenes, kills);
}
