//! A request to stop, shared between threads.

use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError, Weak};
use std::time::Duration;

use super::{Error, Result};

type Action = dyn Fn() + Send + Sync;

#[derive(Clone, Default)]
pub struct Cancel(Arc<(Mutex<State>, Condvar)>);

#[derive(Default)]
struct State {
    cancelled: bool,
    hooks: Vec<Weak<Action>>,
}

/// Keeps an action of [`Cancel::on_cancel`] registered until it is dropped.
#[must_use]
pub struct CancelHook {
    _action: Arc<Action>,
}

impl Cancel {
    fn state(&self) -> MutexGuard<'_, State> {
        self.0.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn cancel(&self) {
        let hooks = {
            let mut state = self.state();
            state.cancelled = true;
            state.hooks.clone()
        };
        self.0.1.notify_all();
        hooks.iter().filter_map(Weak::upgrade).for_each(|action| action());
    }

    pub fn is_cancelled(&self) -> bool {
        self.state().cancelled
    }

    pub fn check(&self) -> Result<()> {
        if self.is_cancelled() { Err(Error::cancelled()) } else { Ok(()) }
    }

    /// Sleeps, but wakes with an error as soon as a stop is requested.
    pub fn sleep(&self, duration: Duration) -> Result<()> {
        drop(self.0.1.wait_timeout_while(self.state(), duration, |state| !state.cancelled));
        self.check()
    }

    /// Runs `action` on a stop, or now if one was already requested. It is for work that blocks
    /// and cannot poll, such as a DuckDB statement.
    pub fn on_cancel(&self, action: impl Fn() + Send + Sync + 'static) -> CancelHook {
        let action: Arc<Action> = Arc::new(action);
        let cancelled = {
            let mut state = self.state();
            state.hooks.retain(|hook| hook.strong_count() > 0);
            state.hooks.push(Arc::downgrade(&action));
            state.cancelled
        };
        if cancelled {
            action();
        }
        CancelHook { _action: action }
    }

    /// Makes a stop of this one stop `other` too, but not the other way round.
    pub fn pass_on_to(&self, other: &Self) -> CancelHook {
        let other = other.clone();
        self.on_cancel(move || other.cancel())
    }
}

/// Ties work on another thread to whoever waits for it.
#[derive(Default)]
pub struct StopOnDrop(Cancel);

impl StopOnDrop {
    pub fn cancel(&self) -> Cancel {
        self.0.clone()
    }
}

impl Drop for StopOnDrop {
    fn drop(&mut self) {
        self.0.cancel();
    }
}
