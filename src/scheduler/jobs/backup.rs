//! The step that writes a backup into a folder, and thins out the earlier ones of its schedule.

use std::fs::{self, File};
use std::io::{self, BufWriter};
use std::path::{Path, PathBuf};
use std::time::Duration;

use jiff::Timestamp;

use super::runner::AcceptedJob;
use crate::model::Result;
use crate::os::files::unless_missing;
use crate::scheduler::panics::lock;
use crate::warehouse::backup::is_backup;
use crate::warehouse::file_error;

impl AcceptedJob {
    /// Gives the new file. No old one goes before that is whole.
    pub(super) fn back_up(&self, schedule: &str, dir: &Path, keep: Option<u32>) -> Result<PathBuf> {
        let (state, _alone) = (&self.runner.state, lock(&self.runner.backing_up));
        fs::create_dir_all(dir).map_err(|error| file_error("make", dir, &error))?;
        self.thin_out(schedule, dir, None)?;
        let (name, draft) = self.new_draft(dir)?;
        let file = dir.join(&name);
        // It is noted first, so that the next step knows a draft that a kill has left.
        let written = state.note_backup(schedule, dir, &name).and_then(|()| {
            let mut out = BufWriter::new(&draft);
            self.runner.warehouse.back_up(|path| state.copy_to(path), &mut out, &self.cancel)?;
            let named = draft.sync_all().and_then(|()| fs::rename(draft_of(&file), &file));
            named.map_err(|error| file_error("write", &file, &error))
        });
        written.inspect_err(|_| drop(fs::remove_file(draft_of(&file))))?;
        self.thin_out(schedule, dir, keep).map_err(|error| error.context(format!("{name} was written")))?;
        Ok(file)
    }

    /// Under a name that no other file has or is about to have, though other projects may share the folder.
    fn new_draft(&self, dir: &Path) -> Result<(String, File)> {
        loop {
            let name = Timestamp::now().strftime("mirrorpond-%Y%m%dT%H%M%SZ.tar").to_string();
            let file = dir.join(&name);
            match File::create_new(draft_of(&file)) {
                Ok(draft) if fs::symlink_metadata(&file).is_err() => return Ok((name, draft)),
                Ok(_) => remove(&draft_of(&file))?,
                Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {}
                Err(error) => return Err(file_error("write in", dir, &error)),
            }
            self.cancel.sleep(Duration::from_millis(250))?;
        }
    }

    /// Removes the schedule's drafts, and its backups but the newest `keep`. What is no backup any more is left.
    fn thin_out(&self, schedule: &str, dir: &Path, keep: Option<u32>) -> Result<()> {
        let mut kept = 0;
        for name in self.runner.state.backups(schedule, dir)? {
            let file = dir.join(&name);
            if !is_backup(&file) {
                remove(&draft_of(&file))?;
            } else if keep.is_none_or(|keep| kept < keep) {
                kept += 1;
                continue;
            } else {
                remove(&file)?;
            }
            self.runner.state.forget_backup(dir, &name)?;
        }
        Ok(())
    }
}

fn draft_of(file: &Path) -> PathBuf {
    file.with_extension("part")
}

fn remove(file: &Path) -> Result<()> {
    unless_missing(fs::remove_file(file)).map_err(|error| file_error("remove", file, &error))
}
