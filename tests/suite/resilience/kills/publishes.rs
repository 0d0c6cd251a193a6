//! Publishes to a lake in a folder, which is read through its log.

use std::collections::BTreeSet;

use super::driver::Left::{New, Old};
use super::driver::{Killer, Story, torture};
use super::shop::{COLUMNS, Shop};
use crate::lakes::reader::Lake;
use crate::resilience::sized;
use crate::resilience::snapshot::digest;
use crate::support::{Project, wait_until};

#[derive(Clone, Copy, Debug, PartialEq)]
enum Scene {
    /// To a new lake, whose folder is not there yet.
    First,
    Changes,
    /// Changes, with so short a `retain` that all earlier files and versions go.
    Expiry,
}

use Scene::{Changes, Expiry, First};

const TABLE: &str = "main/t";

struct Publishes {
    shop: Shop,
    lake: Lake,
    /// The files of the last version, and the checksum of their rows.
    settled: (BTreeSet<String>, Vec<String>),
}

impl Publishes {
    fn new() -> Self {
        // At the full size a version has several files.
        let publishes = Self { shop: Shop::new(sized(500, 40_000)), lake: Lake::new(), settled: Default::default() };
        publishes.shop.fill("t");
        publishes.configure("7d");
        publishes.project().ok("run");
        publishes
    }

    fn configure(&self, retain: &str) {
        let lake =
            format!("lakes: {{hq: {{delta: '{}', site: north, retain: {retain}}}}}", self.lake.folder().display());
        self.shop.configure("t: {source: shop, table: t, key: id, load: incremental, cursor: u}", &lake);
    }

    #[track_caller]
    fn assert_there(&self, files: &BTreeSet<String>) {
        files.iter().for_each(|file| assert!(self.lake.folder().join(TABLE).join(file).is_file(), "{file} is gone"));
    }

    /// Like `settled`, of the present version.
    fn published(&self) -> (BTreeSet<String>, Vec<String>) {
        if self.lake.versions(TABLE).is_empty() {
            return Default::default();
        }
        let files = self.lake.files(TABLE);
        self.assert_there(&files);
        let rows = self.lake.query_files(TABLE, &files, &digest(COLUMNS));
        (files, rows)
    }
}

impl Story for Publishes {
    type Scene = Scene;

    fn project(&self) -> &Project {
        &self.shop.project
    }

    fn play(&mut self, scene: Scene, killer: &mut Killer) {
        if scene == First {
            (self.lake, self.settled) = (Lake::new(), Default::default());
        } else {
            self.shop.edit("t", 97);
            self.project().ok("run");
        }
        self.configure(if scene == Expiry { "1ms" } else { "7d" });
        let (project, (old_files, old), new) = (self.project(), &self.settled, self.shop.digest("t"));

        let wreck = killer.strikes(project, &["publish"], || true).then(|| self.published().1);
        if let Some(left) = killer.judge(wreck, old, &new) {
            assert_eq!(project.ok("publish")["committed"], left == Old);
        }
        let (files, rows) = self.published();
        assert_eq!(rows, new);
        if scene == Expiry {
            // A publish may be quicker than `retain`.
            wait_until("only the live files are left", || {
                let is_tidy = self.lake.paths("main/t/_site=north/*").len() == files.len();
                if !is_tidy {
                    assert_eq!(project.ok("publish")["committed"], false);
                }
                is_tidy
            });
        } else {
            self.assert_there(old_files);
        }
        self.settled = (files, rows);
    }
}

#[test]
#[cfg_attr(not(all(servers, feature = "failpoints")), ignore = "run scripts/test")]
fn a_kill_leaves_a_lake_its_old_rows_or_its_new_and_the_next_publish_makes_it_level() {
    let scenes = [First, Changes, Expiry, Changes, Expiry];
    let steps = [
        ("after-lake-upload", Old),
        ("before-lake-commit", Old),
        ("after-lake-commit", New),
        ("before-lake-removal", New),
    ];
    let points = steps.map(|(point, left)| [First, Changes, Expiry].map(|scene| (scene, point, left))).concat();
    let short = [(First, "before-lake-commit", Old), (Expiry, "before-lake-removal", New)];
    let (points, scenes, kills) = sized((&short[..], &[First][..], 2), (&points, &scenes, 240));
    torture("publishes", Publishes::new, points, scenes, kills);
}
