//! A table with history, held against versions that the test keeps in PostgreSQL.

use jiff::Timestamp;

use super::driver::Left::{New, Old};
use super::driver::{Killer, Story, torture};
use super::shop::{COLUMNS, Shop};
use crate::resilience::sized;
use crate::resilience::snapshot::{digest, digest_of, open, texts};
use crate::support::Project;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Scene {
    /// The story starts again, with a table that was loaded without history.
    TurnOn,
    Incremental,
    FullLoad,
    Sweep,
    Purge,
}

use Scene::{FullLoad, Incremental, Purge, Sweep, TurnOn};

/// No key comes back in this story, so each of its versions ends just as the next begins.
const OVERLAPS_AND_GAPS: &str = "SELECT id::VARCHAR FROM t__history
    QUALIFY _valid_to <= _valid_from OR _valid_to IS DISTINCT FROM
        coalesce(lead(_valid_from) OVER (PARTITION BY id ORDER BY _valid_from), _valid_to) LIMIT 5";
const FOLLOW: &str = "
    UPDATE versions SET ended = true WHERE NOT EXISTS (SELECT FROM t WHERE (t.id, t.u) = (versions.id, versions.u));
    INSERT INTO versions SELECT id, u, v, false FROM t EXCEPT SELECT * FROM versions";

/// Checksums.
#[derive(Debug, Default, PartialEq)]
struct Rows {
    live: Vec<String>,
    /// Empty while there is no history.
    versions: Vec<String>,
}

fn digest_of_versions(table: &str, has_ended: &str) -> String {
    digest_of(
        &format!("(SELECT id::bigint * 1000000 + u AS id, v, ({has_ended})::int AS e FROM {table}) x"),
        "id, v, e",
    )
}

struct History {
    shop: Shop,
    settled: Rows,
    /// Moments between the scenes, each with the checksum that the source then had.
    past: Vec<(Timestamp, Vec<String>)>,
}

impl History {
    fn new() -> Self {
        let shop = Shop::new(sized(500, 10_000));
        shop.source.run("CREATE TABLE versions(id int, u int, v text, ended bool)");
        Self { shop, settled: Rows::default(), past: Vec::new() }
    }

    /// Gives the command's arguments.
    fn set_up(&mut self, scene: Scene) -> &'static [&'static str] {
        let shop = &mut self.shop;
        match scene {
            TurnOn => {
                let flow =
                    |on| format!("t: {{source: shop, table: t, key: id, load: incremental, cursor: u, history: {on}}}");
                shop.remove_stores();
                shop.fill("t");
                shop.source.run("TRUNCATE versions");
                shop.configure(&flow(false), "");
                shop.project.ok("run");
                (self.settled, self.past) = (Rows { live: shop.digest("t"), versions: Vec::new() }, Vec::new());
                shop.configure(&flow(true), "");
                shop.edit("t", 10);
                &["run"]
            }
            Incremental => {
                shop.edit("t", 3);
                &["run"]
            }
            FullLoad => {
                shop.edit("t", 5);
                shop.move_keys("t", 20);
                &["run", "--full"]
            }
            Sweep => {
                shop.source.run("DELETE FROM t WHERE n % 7 = 0");
                &["sweep"]
            }
            Purge => {
                shop.source.run("DELETE FROM versions WHERE ended");
                // Only the last moment stays covered.
                self.past.drain(..self.past.len() - 1);
                &["purge", "--older-than", "0s"]
            }
        }
    }

    /// Also checks all that holds whether the rows are old or new.
    fn stored(&self) -> Rows {
        let file = open(self.project()).unwrap().expect("the warehouse opens");
        let texts = |sql: &str| texts(&file, sql);
        let live = texts(&digest(COLUMNS));
        for (moment, rows) in &self.past {
            assert_eq!(texts(&digest_of(&format!("t__as_of(TIMESTAMPTZ '{moment:.6}')"), COLUMNS)), *rows, "{moment}");
        }
        if texts("SELECT view_name FROM duckdb_views() WHERE view_name = 't__history'").is_empty() {
            return Rows { live, versions: Vec::new() };
        }
        assert_eq!(texts(&digest_of("t__history WHERE _valid_to IS NULL", COLUMNS)), live, "the current versions");
        assert_eq!(texts(OVERLAPS_AND_GAPS), [""; 0], "the keys whose versions overlap or leave a gap");
        Rows { live, versions: texts(&digest_of_versions("t__history", "_valid_to IS NOT NULL")) }
    }
}

impl Story for History {
    type Scene = Scene;

    fn project(&self) -> &Project {
        &self.shop.project
    }

    fn play(&mut self, scene: Scene, killer: &mut Killer) {
        let args = self.set_up(scene);
        self.shop.source.run(FOLLOW);
        let versions = self.shop.source.rows(&digest_of_versions("versions", "ended"));
        let new = Rows { live: self.shop.digest("t"), versions };

        let wreck = killer.wreck(self.project(), args, || self.stored());
        killer.judge(wreck, &self.settled, &new);
        self.past.push((Timestamp::now(), new.live.clone()));
        assert_eq!(self.stored(), new);
        self.settled = new;
    }
}

#[test]
#[cfg_attr(not(all(servers, feature = "failpoints")), ignore = "run scripts/test")]
fn a_kill_loses_and_doubles_no_version_and_changes_no_earlier_moment() {
    let scenes = [TurnOn, Incremental, FullLoad, Sweep, Incremental, FullLoad, Purge];
    let sides = [("before-commit", Old), ("after-commit", New)];
    let points = sides.map(|(point, left)| scenes.map(|scene| (scene, point, left))).concat();
    let short = [(TurnOn, "before-commit", Old), (FullLoad, "after-commit", New)];
    let (points, scenes, kills) = sized((&short[..], &[Incremental][..], 2), (&points, &scenes, 300));
    torture("history", History::new, points, scenes, kills);
}
