//! Connections that wait for their next use, and when they are closed.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use std::time::{Duration, Instant};

use super::member::Member;
use crate::config::Source;
use crate::model::{Cancel, Result};

const SWEEP_EVERY: Duration = Duration::from_millis(250);

/// It opens a connection only if the source has no idle one. So whoever limits the leases limits the logins.
#[derive(Clone)]
pub struct Pool(Arc<Mutex<State>>);

/// How long connections are kept.
#[derive(Clone, Copy)]
pub struct Terms {
    pub longest_idle: Duration,
    /// What was learned at login, such as the server's settings for the user, is never older than this at a loan.
    pub oldest: Duration,
}

struct State {
    terms: Terms,
    /// Each with the time of its return, the latest last. They are closed under the lock, so that none
    /// is still open when its successor logs in.
    idle: Vec<(Member, Instant)>,
    /// Only connections that were opened since the last [`Pool::retire`] have this.
    generation: u64,
    is_swept: bool,
}

impl Pool {
    pub fn new(terms: Terms) -> Self {
        Self(Arc::new(Mutex::new(State { terms, idle: Vec::new(), generation: 0, is_swept: false })))
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// An idle connection that proves to be as it was at login, or else a new one.
    pub(super) fn take(&self, source: &Source, cancel: &Cancel) -> Result<Member> {
        cancel.check()?;
        let (idle, generation) = {
            let mut state = self.state();
            state.close_overdue();
            state.idle.retain(|(member, _)| member.source.name != source.name || member.source == *source);
            let latest = state.idle.iter().rposition(|(member, _)| member.source.name == source.name);
            (latest.map(|at| state.idle.remove(at).0), state.generation)
        };
        idle.and_then(|member| member.woken(cancel)).map_or_else(|| Member::open(source, generation, cancel), Ok)
    }

    /// No connection that is open now will be lent again.
    pub fn retire(&self) {
        let mut state = self.state();
        state.generation += 1;
        state.idle.clear();
    }

    pub(super) fn take_back(&self, member: Member) {
        let mut state = self.state();
        let others = state.idle.iter().filter(|(other, _)| other.source.name == member.source.name).count();
        if member.generation != state.generation || others >= member.source.connections {
            return drop(member);
        }
        if !state.is_swept {
            let pool = Arc::downgrade(&self.0);
            state.is_swept = std::thread::Builder::new().name("pool".into()).spawn(move || sweep(&pool)).is_ok();
        }
        if state.is_swept {
            state.idle.push((member, Instant::now()));
        }
    }
}

impl State {
    fn close_overdue(&mut self) {
        let Terms { longest_idle, oldest } = self.terms;
        self.idle.retain(|(member, returned)| returned.elapsed() < longest_idle && member.opened.elapsed() < oldest);
    }
}

/// Ends when no connection is idle.
fn sweep(pool: &Weak<Mutex<State>>) {
    loop {
        std::thread::sleep(SWEEP_EVERY);
        let Some(pool) = pool.upgrade().map(Pool) else { return };
        let mut state = pool.state();
        state.close_overdue();
        state.is_swept = !state.idle.is_empty();
        if !state.is_swept {
            return;
        }
    }
}
