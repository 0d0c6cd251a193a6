//! Reads of everything that are killed once they have a spool, while the source changes between the attempts.

use super::driver::Left::{New, Old};
use super::driver::{Killer, Story, torture};
use super::shop::Shop;
use crate::resilience::resuming::has_resumed;
use crate::resilience::sized;
use crate::resilience::snapshot::Snapshot;
use crate::support::Project;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Load {
    /// The spool has the source's hashes too.
    FirstDiff,
    First,
    /// Over the rows of the scene before.
    Full,
}

#[derive(Clone, Copy, Debug)]
enum Killed {
    Once = 1,
    Twice = 2,
}

use Killed::{Once, Twice};
use Load::{First, FirstDiff, Full};

const RESUMED: &str = "next runs resumed";

struct Resumed(Shop);

impl Resumed {
    fn new() -> Self {
        // The full size is three batches, so that a spool may have only some of the rows.
        let shop = Shop::new(sized(5_000, 36_000));
        shop.fill("t");
        Self(shop)
    }

    fn change(&mut self) {
        self.0.edit("t", 997);
        self.0.move_keys("t", 1009);
    }

    fn has_spool(&self) -> bool {
        std::fs::read_dir(self.project().path("data/spool")).is_ok_and(|mut files| files.next().is_some())
    }

    /// The relations and the live rows.
    fn stored(&self) -> [Vec<String>; 2] {
        let Snapshot { relations, live, .. } = Snapshot::of(self.project());
        [relations, live]
    }

    fn wanted(&self) -> [Vec<String>; 2] {
        [vec!["main.t".into(), "main.t__all".into()], self.0.digest("t")]
    }
}

impl Story for Resumed {
    type Scene = (Load, Killed);

    fn project(&self) -> &Project {
        &self.0.project
    }

    fn play(&mut self, (load, killed): Self::Scene, killer: &mut Killer) {
        let kind = if load == FirstDiff { "diff" } else { "full" };
        self.0.configure(&format!("t: {{source: shop, table: t, key: id, load: {kind}}}"), "");
        let old = if load == Full { self.wanted() } else { Default::default() };
        if load != Full {
            self.0.remove_stores();
        }
        self.change();
        let mut is_cut_off = false;
        for _ in 0..killed as u8 {
            is_cut_off = killer.strikes(self.project(), &["run"], || self.has_spool());
            if !is_cut_off {
                break;
            }
            let left = killer.judge(Some(self.stored()), &old, &self.wanted());
            killer.note("left a spool", self.has_spool());
            self.change();
            if left == Some(New) || !self.has_spool() {
                break;
            }
        }
        if is_cut_off {
            killer.note(RESUMED, has_resumed(&self.project().ok("run")));
        }
        assert_eq!(self.stored(), self.wanted());
        assert!(!self.has_spool());
    }
}

#[test]
#[cfg_attr(not(servers), ignore = "run scripts/test")]
fn a_load_that_goes_on_after_kills_ends_equal_to_a_source_that_changed_meanwhile() {
    let points = [
        ((First, Twice), "while-staging", Old),
        ((Full, Twice), "while-staging", Old),
        ((Full, Once), "before-commit", Old),
        ((FirstDiff, Twice), "while-staging", Old),
        ((FirstDiff, Once), "after-commit", New),
    ];
    let scenes = [(First, Twice), (Full, Once), (FirstDiff, Twice), (First, Once), (Full, Twice)];
    let (points, scenes, kills) = sized((&points[..1], &scenes[..1], 2), (&points, &scenes, 200));
    let tally = torture("resumed loads", Resumed::new, points, scenes, kills);
    assert!(sized(true, tally.of(RESUMED) > 0), "{tally}");
}
