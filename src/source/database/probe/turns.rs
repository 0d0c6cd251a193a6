//! A source's probes take turns on one connection.

use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError, Weak};
use std::time::{Duration, Instant};

use crate::config::Source;
use crate::model::{Cancel, Result};
use crate::source::database::connection::Connection;
use crate::source::database::pool::{Pool, Terms};

/// How long probes wait behind a slow one before one of them opens another connection.
const PATIENCE: Duration = Duration::from_millis(750);
const CHECK_EVERY: Duration = Duration::from_millis(50);
/// A probe that asks less often than each minute or so holds no login in between.
const TERMS: Terms = Terms { longest_idle: Duration::from_secs(90), oldest: Duration::MAX };

pub struct Turns {
    source: Source,
    pool: Pool,
    state: Mutex<State>,
    ended: Condvar,
}

struct State {
    running: usize,
    /// The last turn to end has left its connection, and no other has begun since.
    has_spare: bool,
    /// When a turn last began.
    moved: Instant,
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Turns {
    /// They last as long as any of the source's probes.
    pub fn of(source: &Source) -> Arc<Self> {
        static ALL: Mutex<Vec<Weak<Turns>>> = Mutex::new(Vec::new());
        let (mut all, source) = (locked(&ALL), Source { connections: 1, ..source.clone() });
        all.retain(|turns| turns.strong_count() > 0);
        all.iter().filter_map(Weak::upgrade).find(|turns| turns.source == source).unwrap_or_else(|| {
            let state = Mutex::new(State { running: 0, has_spare: false, moved: Instant::now() });
            let turns = Arc::new(Self { source, pool: Pool::new(TERMS), state, ended: Condvar::new() });
            all.push(Arc::downgrade(&turns));
            turns
        })
    }

    pub fn take<T>(&self, cancel: &Cancel, work: impl FnOnce(&mut Connection) -> Result<T>) -> Result<T> {
        self.wait(cancel)?;
        let result = self.pool.lend(&self.source, cancel).and_then(|mut lease| work(&mut lease));
        let mut state = locked(&self.state);
        (state.running, state.has_spare) = (state.running - 1, true);
        self.ended.notify_one();
        result
    }

    fn wait(&self, cancel: &Cancel) -> Result<()> {
        let mut state = locked(&self.state);
        while state.running > 0 && !state.has_spare && state.moved.elapsed() < PATIENCE {
            cancel.check()?;
            state = self.ended.wait_timeout(state, CHECK_EVERY).unwrap_or_else(PoisonError::into_inner).0;
        }
        *state = State { running: state.running + 1, has_spare: false, moved: Instant::now() };
        Ok(())
    }
}
