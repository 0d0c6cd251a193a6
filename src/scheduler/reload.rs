//! Follows the config file, its `.env` and its query files while `serve` runs.

use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::panics::{catch_panic, lock};
use crate::config::{self, Settings};
use crate::model::Error;
use crate::state::State;

/// An editor may empty a file before it writes it.
const SETTLING: Duration = Duration::from_millis(100);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ConfigStatus {
    pub path: PathBuf,
    /// Why the file as it now stands is not in use.
    pub error: Option<String>,
    /// The changed keys that take effect only on a restart.
    pub restart_needed: Vec<String>,
}

/// Whole contents, because a file's time may be too coarse to show an edit.
type Contents = Vec<Option<Vec<u8>>>;

pub struct LiveConfig {
    current: Mutex<(Arc<Settings>, ConfigStatus)>,
    seen: Mutex<Contents>,
}

impl ConfigStatus {
    pub(super) fn of(settings: &Settings) -> Self {
        Self { path: settings.path.clone(), error: None, restart_needed: Vec::new() }
    }

    pub fn warnings(&self) -> Vec<String> {
        let invalid = self.error.iter().map(|error| format!("serve goes on with the last good config: {error}"));
        let keys = Some(self.restart_needed.join(", ")).filter(|keys| !keys.is_empty());
        invalid.chain(keys.map(|keys| format!("restart serve to apply the change of {keys}"))).collect()
    }
}

impl LiveConfig {
    pub fn new(settings: Settings) -> Self {
        let (seen, status) = (Mutex::new(contents(&settings)), ConfigStatus::of(&settings));
        Self { current: Mutex::new((Arc::new(settings), status)), seen }
    }

    /// The last good config.
    pub fn settings(&self) -> Arc<Settings> {
        lock(&self.current).0.clone()
    }

    pub fn status(&self) -> ConfigStatus {
        lock(&self.current).1.clone()
    }

    /// Loads the files or the stored flows if they changed, and then calls `apply`. Other callers wait for both.
    pub fn refresh(&self, state: &State, apply: impl FnOnce()) {
        let mut seen = lock(&self.seen);
        let follows_store = self.follow(state).inspect_err(|error| tracing::warn!("{error}")).unwrap_or(false);
        if self.reload(&mut seen, state) || follows_store {
            apply();
        }
    }

    /// Takes on the stored flows, and says whether they had changed.
    pub fn follow(&self, state: &State) -> crate::model::Result<bool> {
        let running = self.settings();
        let complete = state.completed(&running)?;
        lock(&self.current).0 = complete.clone();
        Ok(!Arc::ptr_eq(&running, &complete))
    }

    fn reload(&self, seen: &mut Contents, state: &State) -> bool {
        let running = self.settings();
        let mut found = contents(&running);
        let load = || catch_panic(|| Ok(state.complete(&config::load(&running.path)?)?.into_owned()));
        let told = |error: Error| running.redactor.redact(&error.to_string());
        // The cause of an error may lie in a query file that the running config doesn't name.
        let stands = |error: String| load().is_err_and(|now| told(now) == error);
        if found == *seen && self.status().error.is_none_or(stands) {
            return false;
        }
        for _ in 0..20 {
            *seen = found;
            std::thread::sleep(SETTLING);
            found = contents(&running);
            if found == *seen {
                break;
            }
        }
        let loaded = load();
        let is_loaded = loaded.is_ok();
        match loaded {
            Ok(mut fresh) => {
                let restart_needed = keep_what_needs_a_restart(&running, &mut fresh);
                *lock(&self.current) = (Arc::new(fresh), ConfigStatus { restart_needed, ..ConfigStatus::of(&running) });
                tracing::info!("reloaded {}", running.path.display());
            }
            Err(error) => lock(&self.current).1.error = Some(told(error)),
        }
        for warning in self.status().warnings() {
            tracing::warn!("{warning}");
        }
        is_loaded
    }
}

fn contents(settings: &Settings) -> Contents {
    let own = [settings.path.clone(), settings.dir.join(".env")];
    own.iter().chain(&settings.query_files).map(|path| std::fs::read(path).ok()).collect()
}

/// Puts back the settings that the open warehouse and the ports were made with, and names those that differ.
fn keep_what_needs_a_restart(running: &Settings, fresh: &mut Settings) -> Vec<String> {
    fn keep<T: Clone + PartialEq>(key: &str, running: &T, fresh: &mut T) -> Option<String> {
        (std::mem::replace(fresh, running.clone()) != *running).then(|| key.to_owned())
    }
    let changed = [
        keep("data_dir", &running.data_dir, &mut fresh.data_dir),
        keep("timezone", &running.timezone, &mut fresh.timezone),
        keep("memory_limit", &running.memory_limit, &mut fresh.memory_limit),
        keep("serve", &running.serve, &mut fresh.serve),
    ];
    changed.into_iter().flatten().collect()
}
