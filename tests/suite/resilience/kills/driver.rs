//! Playing a story over and over, with kills in it.

use std::collections::BTreeMap;
use std::fmt::Debug;
use std::os::unix::process::ExitStatusExt;
use std::process::Stdio;
use std::time::{Duration, Instant};

use super::tally::{NEW, OLD, Tally};
use crate::resilience::snapshot::assert_no_scratch;
use crate::resilience::{Dice, processes, sized};
use crate::support::{Output, Project, wait_until};

const POLL: Duration = Duration::from_millis(2);
/// A killed command does not tell its length. Without this growth, one quick run would shield the ends of all later ones.
const GROWTH: f64 = 1.02;

pub trait Story {
    type Scene: Copy + Debug + Sync;

    fn project(&self) -> &Project;

    /// Sets the scene, has its command killed, brings the work to its end, and checks what each left.
    fn play(&mut self, scene: Self::Scene, killer: &mut Killer);
}

/// What a kill left.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Left {
    Old,
    New,
}

/// A scene, the failpoint at which it is killed, and what that must leave.
pub type Point<Scene> = (Scene, &'static str, Left);

pub struct Killer {
    /// Without one, the moment is random.
    pub point: Option<&'static str>,
    dice: Dice,
    scene: String,
    /// Of each attempt at the present scene.
    delays: Vec<Option<Duration>>,
    /// How long the first attempt at each scene last took, and the second.
    lengths: BTreeMap<(String, usize), Duration>,
    tally: Tally,
}

impl Killer {
    fn new(lane: usize) -> Self {
        let (scene, delays, lengths, tally) = Default::default();
        Self { point: None, dice: Dice::new(lane as u64), scene, delays, lengths, tally }
    }

    /// Runs a command, and says whether the kill came in time. The clock starts once `cue` holds.
    pub fn strikes(&mut self, project: &Project, args: &[&str], cue: impl Fn() -> bool) -> bool {
        let attempt = (self.scene.clone(), self.delays.len());
        let length = self.lengths.get(&attempt).copied().filter(|_| self.point.is_none());
        let delay = length.map(|length| length.mul_f64(self.dice.fraction()));
        self.delays.push(delay);

        let mut command = project.command(args);
        command.envs(self.point.map(|point| ("MIRRORPOND_FAILPOINT", point)));
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        while !cue() && child.try_wait().unwrap().is_none() {
            std::thread::sleep(POLL);
        }
        let started = Instant::now();
        if let Some(delay) = delay {
            while started.elapsed() < delay && child.try_wait().unwrap().is_none() {
                std::thread::sleep(POLL.min(delay.saturating_sub(started.elapsed())));
            }
            child.kill().unwrap();
        }
        let output = child.wait_with_output().unwrap();
        let has_landed = output.status.signal() == Some(libc::SIGKILL);
        if has_landed {
            self.lengths.extend(length.map(|length| (attempt, length.mul_f64(GROWTH))));
        } else {
            Output::from(output).exits(0);
            assert_eq!(self.point, None, "the command never came to the failpoint");
            self.lengths.insert(attempt, started.elapsed());
            self.note("too late", delay.is_some());
        }
        has_landed
    }

    /// Has a command killed, and runs it again to its end. Gives what `look` saw in between, if the kill came in time.
    pub fn wreck<T>(&mut self, project: &Project, args: &[&str], look: impl FnOnce() -> T) -> Option<T> {
        self.strikes(project, args, || true).then(look).inspect(|_| drop(project.exec(args).exits(0)))
    }

    /// Counts a kill, which must have left all as it was or all as it was to be.
    #[track_caller]
    pub fn judge<T: Debug + PartialEq>(&mut self, wreck: Option<T>, old: &T, new: &T) -> Option<Left> {
        assert_ne!(old, new, "the scene changes nothing");
        let wreck = wreck?;
        assert!(wreck == *old || wreck == *new, "{wreck:?} is neither {old:?} nor {new:?}");
        self.note(if wreck == *old { OLD } else { NEW }, true);
        Some(if wreck == *old { Left::Old } else { Left::New })
    }

    pub fn note(&mut self, what: &'static str, has_happened: bool) {
        self.tally.add(what, usize::from(has_happened));
    }

    fn play<S: Story>(&mut self, story: &mut S, scene: S::Scene, point: Option<&'static str>) -> (String, Tally) {
        (self.scene, self.point, self.delays) = (format!("{scene:?}"), point, Vec::new());
        story.play(scene, self);
        assert_no_scratch(story.project());
        wait_until("no worker is left", || processes(story.project()).is_empty());
        (self.scene.clone(), std::mem::take(&mut self.tally))
    }
}

impl Drop for Killer {
    fn drop(&mut self) {
        if std::thread::panicking() {
            let moment = self.point.map_or(format!("after {:?}", self.delays), |point| format!("at {point}"));
            eprintln!("that was in {}, killed {moment}", self.scene);
        }
    }
}

/// Kills a story at `points`, in a build that has them. Then repeats `scenes` until `kills` more have landed, each
/// within the time that its scene last took. Prints the figures, and gives their sum.
pub fn torture<S: Story>(
    name: &str,
    begin: impl Fn() -> S + Sync,
    points: &[Point<S::Scene>],
    scenes: &[S::Scene],
    kills: usize,
) -> Tally {
    let lanes = sized(1, 2);
    let lane = |lane| {
        let (mut story, mut killer, mut played) = (begin(), Killer::new(lane), Vec::new());
        for &(scene, point, left) in points.iter().filter(|_| lane == 0 && cfg!(feature = "failpoints")) {
            let (scene, tally) = killer.play(&mut story, scene, Some(point));
            let wanted = tally.of(if left == Left::Old { OLD } else { NEW });
            assert!(wanted > 0 && wanted == tally.landed(), "{tally}, and all should be {left:?}");
            played.push((scene, tally));
        }
        let (mut scenes, mut landed) = (scenes.iter().cycle(), 0);
        while landed < kills.div_ceil(lanes) {
            let (scene, tally) = killer.play(&mut story, *scenes.next().unwrap(), None);
            landed += tally.landed();
            played.push((scene, tally));
        }
        played
    };
    let played: Vec<_> = std::thread::scope(|scope| {
        let threads: Vec<_> = (0..lanes).map(|number| scope.spawn(move || lane(number))).collect();
        threads
            .into_iter()
            .flat_map(|thread| thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
            .collect()
    });

    let (mut all, mut by_scene) = (Tally::default(), BTreeMap::<String, Tally>::new());
    for (scene, tally) in played {
        all.take_in(&tally);
        by_scene.entry(scene).or_default().take_in(&tally);
    }
    // scripts/torture adds up the lines that start so.
    println!("\nstory of {name}: {all}");
    by_scene.iter().for_each(|(scene, tally)| println!("  {scene}: {tally}"));
    all
}
