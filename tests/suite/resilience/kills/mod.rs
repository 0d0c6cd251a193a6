//! `kill -9` at random moments and at named ones. Each story has a file, and the driver plays them all.

mod driver;
mod history;
mod loads;
mod masks;
mod migrations;
mod publishes;
mod resumed;
mod shop;
mod tally;
mod together;

use crate::support::Project;

/// Gives `to` a copy of the files in the `data_dir` of `from`, in place of its own.
fn copy_stores(from: &Project, to: &Project) {
    drop(std::fs::remove_dir_all(to.path("data")));
    std::fs::create_dir(to.path("data")).unwrap();
    for file in std::fs::read_dir(from.path("data")).unwrap().flatten().filter(|file| file.path().is_file()) {
        std::fs::copy(file.path(), to.path("data").join(file.file_name())).unwrap();
    }
}
