//! The files in `data_dir` through which other commands find a running `serve`.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use crate::model::{Error, Result, Secret};
use crate::os::files;
use crate::scheduler::Serving;
use crate::state::Lock;

const LOCK: &str = "serve.lock";
const ADDRESS: &str = "serve.json";
const KEY: &str = "serve.key";
/// Longer than `serve` waits for the warehouse.
const STARTING_PATIENCE: Duration = Duration::from_secs(90);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Address {
    #[serde(flatten)]
    pub serving: Serving,
    pub config: PathBuf,
}

/// Being the one `serve` of a `data_dir`. The files count only while the lock is held, so those
/// that a crash leaves behind mislead nobody.
pub struct ServeLock {
    data_dir: PathBuf,
    _lock: Lock,
}

impl ServeLock {
    pub fn claim(data_dir: &Path) -> Result<Self> {
        std::fs::create_dir_all(data_dir).map_err(|error| unwritable(data_dir, &error))?;
        let Some(lock) = Lock::take(&data_dir.join(LOCK))? else {
            let error = Error::failed(format!("serve is already running on {}", data_dir.display()));
            return Err(match read_address(data_dir) {
                Some(Address { serving, .. }) => {
                    error.hint(format!("it is process {}, at {}", serving.pid, serving.http))
                }
                None => error,
            }
            .hint("other commands go through it by themselves; stop it before you start another"));
        };
        let claimed = Self { data_dir: data_dir.to_owned(), _lock: lock };
        claimed.withdraw();
        Ok(claimed)
    }

    /// `key` lets the owner's commands in even while the config, with its token, is invalid or changed.
    pub fn announce(&self, address: &Address, key: &Secret) -> Result<()> {
        write_private(&self.data_dir.join(KEY), key.expose())?;
        let path = self.data_dir.join(ADDRESS);
        std::fs::write(&path, format!("{:#}\n", serde_json::json!(address))).map_err(|error| unwritable(&path, &error))
    }

    /// From now on commands wait for the lock to be freed, and then work by themselves.
    pub fn withdraw(&self) {
        for name in [ADDRESS, KEY] {
            drop(std::fs::remove_file(self.data_dir.join(name)));
        }
    }
}

impl Drop for ServeLock {
    fn drop(&mut self) {
        self.withdraw();
    }
}

/// The address of the `serve` on `data_dir`, and its key if this user may read it. Waits for one
/// that is starting or stopping.
pub fn find(data_dir: &Path) -> Result<Option<(Address, Option<Secret>)>> {
    let began = Instant::now();
    while Lock::is_held(&data_dir.join(LOCK))? {
        if let Some(address) = read_address(data_dir) {
            return Ok(Some((address, std::fs::read_to_string(data_dir.join(KEY)).ok().map(Secret::new))));
        }
        if began.elapsed() > STARTING_PATIENCE {
            return Err(Error::failed(format!(
                "serve runs on {}, but has not said where it listens",
                data_dir.display()
            ))
            .hint("see its log, or restart it"));
        }
        std::thread::sleep(Duration::from_millis(50));
    }
    Ok(None)
}

fn read_address(data_dir: &Path) -> Option<Address> {
    serde_json::from_slice(&std::fs::read(data_dir.join(ADDRESS)).ok()?).ok()
}

pub(super) fn write_private(path: &Path, text: &str) -> Result<()> {
    files::write_private(path, text).map_err(|error| unwritable(path, &error))
}

fn unwritable(path: &Path, error: &std::io::Error) -> Error {
    Error::failed(format!("cannot write {}: {error}", path.display()))
        .hint("this user must be allowed to write in data_dir")
}
