//! A new mask and an erasure, each of rows that are live, soft-deleted and in the history.

use super::copy_stores;
use super::driver::Left::{New, Old};
use super::driver::{Killer, Story, torture};
use super::shop::Shop;
use crate::resilience::sized;
use crate::resilience::snapshot::{digest_of, open, texts};
use crate::support::Project;
use crate::support::planted::{MASK_KEY, PLANTED};

#[derive(Clone, Copy, Debug, PartialEq)]
enum Scene {
    Mask,
    Erasure,
}

use Scene::{Erasure, Mask};

const CLEAR: &str = "id, tax, v";

/// The checksums of `t`, `t__all` and `t__history`.
type Rows = [Vec<String>; 3];

struct Masks {
    shop: Shop,
    /// Each scene starts from these stores.
    unmasked: Project,
}

impl Masks {
    fn new() -> Self {
        let masks = Self { shop: Shop::new(sized(500, 10_000)), unmasked: Project::empty() };
        let Shop { project, source, .. } = &masks.shop;
        masks.shop.fill("t");
        // A column of few values is stored as a dictionary, in which a search finds them.
        source.run(&format!(
            "CREATE EXTENSION pgcrypto; ALTER TABLE t ADD tax text;
             UPDATE t SET tax = CASE n % 10 WHEN 0 THEN '{PLANTED}' WHEN 1 THEN NULL ELSE (n % 10)::text END;
             CREATE TABLE loaded AS TABLE t"
        ));
        masks.configure("types: {tax: INTEGER}");
        project.cli("run").exits(1).says(PLANTED);
        masks.configure("");
        project.ok("run");
        source.run("DELETE FROM t WHERE n % 7 = 0");
        project.ok("sweep");
        project.assert_traces_in(&["data/warehouse.duckdb", "data/state.sqlite"]);
        copy_stores(project, &masks.unmasked);
        masks
    }

    fn configure(&self, keys: &str) {
        let flow =
            format!("t: {{source: shop, table: t, key: id, load: incremental, cursor: n, history: true, {keys}}}");
        self.shop.configure(&flow, &format!("mask_key: {MASK_KEY}"));
    }

    fn stored(&self) -> Rows {
        let file = open(self.project()).unwrap().expect("the warehouse opens");
        ["t", "t__all", "t__history"].map(|rows| texts(&file, &digest_of(rows, CLEAR)))
    }

    /// As PostgreSQL works them out.
    fn wanted(&self, columns: &str, condition: &str) -> Rows {
        let digest = |table| self.shop.source.rows(&digest_of(&format!("{table} WHERE {condition}"), columns));
        let all = digest("loaded");
        [digest("t"), all.clone(), all]
    }
}

impl Story for Masks {
    type Scene = Scene;

    fn project(&self) -> &Project {
        &self.shop.project
    }

    fn play(&mut self, scene: Scene, killer: &mut Killer) {
        let (project, condition) = (self.project(), format!("tax = '{PLANTED}'"));
        copy_stores(&self.unmasked, project);
        let (args, new): (&[&str], _) = if scene == Mask {
            self.configure("mask: {tax: hash, v: last4}");
            let masked = format!("id, encode(hmac(tax, '{MASK_KEY}', 'sha256'), 'hex'), '****' || right(v, 4)");
            (&["run"], self.wanted(&masked, "true"))
        } else {
            self.configure("");
            (&["purge", "t", "--where", &condition], self.wanted(CLEAR, &format!("({condition}) IS NOT TRUE")))
        };
        let wreck = killer.strikes(project, args, || true).then(|| self.stored());
        match killer.judge(wreck, &self.wanted(CLEAR, "true"), &new) {
            Some(Old) => drop(project.exec(args).exits(0)),
            // Any job must end the work, and one that reads everything must bring nothing back.
            Some(New) => {
                let has_traces = !project.files_with(&[PLANTED]).is_empty();
                assert!(!has_traces || project.path("data/remnants").exists());
                killer.note("new with the files not yet rewritten", has_traces);
                project.ok(if scene == Mask { "run" } else { "run --full" });
            }
            None => {}
        }
        assert_eq!(self.stored(), new);
        project.assert_no_trace();
        assert!(!project.path("data/remnants").exists());
    }
}

#[test]
#[cfg_attr(not(servers), ignore = "run scripts/test")]
fn a_kill_leaves_all_masked_or_erased_or_nothing_and_the_next_run_leaves_no_trace() {
    let scenes = [Erasure, Mask];
    let steps = [("after-commit", New), ("before-commit", Old), ("before-swap", New)];
    let points = steps.map(|(point, left)| scenes.map(|scene| (scene, point, left))).concat();
    torture("masks and erasures", Masks::new, sized(&points[..1], &points), &scenes, sized(2, 320));
}
