//! Where a result goes: standard output, or a file that appears only once it is whole.

use std::fs::{self, File};
use std::io::{self, BufWriter, Read, Write};
use std::path::{Path, PathBuf};

use crate::config::{self, Settings, SourceKind};
use crate::model::{Error, Result, require_local};
use crate::os::signals;

pub struct Destination(Option<PathBuf>);

impl Destination {
    pub fn new(config: &Path, file: Option<PathBuf>) -> Result<Self> {
        let Some(file) = file else { return Ok(Self(None)) };
        require_local(&file)?;
        if file.is_dir() {
            return Err(Error::failed(format!("{} is a folder", file.display())).hint("give the name of a file"));
        }
        // Writing through a link keeps the link.
        let Ok(target) = file.canonicalize() else { return Ok(Self(Some(file))) };
        if config::load(config).is_ok_and(|settings| is_needed(&settings, &target)) {
            return Err(Error::usage(format!("{} is a source or one of mirrorpond's own files", file.display()))
                .hint("choose another name"));
        }
        Ok(Self(Some(target)))
    }

    pub fn deliver(&self, produce: impl FnOnce(&mut (dyn Write + Send)) -> Result<()>) -> Result<()> {
        if let Some(file) = &self.0 {
            return replace(file, produce);
        }
        let mut stdout = Stdout { is_closed: false };
        let result = produce(&mut stdout);
        // A reader such as `head` has all that it wants.
        if stdout.is_closed { Ok(()) } else { result }
    }

    /// Delivers what `serve` sends.
    pub fn copy(&self, mut reply: impl Read) -> Result<()> {
        let cancel = signals::cancel();
        self.deliver(|out| {
            let mut pass_on =
                || io::copy(&mut reply.by_ref().take(1 << 20), out).and_then(|bytes| out.flush().map(|()| bytes));
            while pass_on().map_err(|error| Error::failed(format!("cannot write the result from serve: {error}")))? > 0
            {
                cancel.check()?;
            }
            Ok(())
        })
    }
}

/// Whether the project needs the file at this canonical path.
fn is_needed(settings: &Settings, target: &Path) -> bool {
    let sources = settings.sources.values().filter_map(|source| match &source.kind {
        SourceKind::Sqlite(file) => Some(file.clone()),
        _ => None,
    });
    let tls = settings.serve.tls.iter().flat_map(|tls| [tls.cert.clone(), tls.key.clone()]);
    let own = [settings.warehouse_path(), settings.state_path(), settings.path.clone(), settings.dir.join(".env")];
    let of_serve = ["token", "serve.json", "serve.key"].map(|name| settings.data_dir.join(name));
    sources.chain(tls).chain(own).chain(of_serve).any(|file| file.canonicalize().is_ok_and(|file| file == target))
}

fn replace(file: &Path, produce: impl FnOnce(&mut (dyn Write + Send)) -> Result<()>) -> Result<()> {
    let failed = |error: io::Error| Error::failed(format!("cannot write {}: {error}", file.display()));
    let existing = fs::metadata(file).ok();
    if existing.as_ref().is_some_and(|existing| !existing.is_file()) {
        // A device or a pipe cannot be replaced.
        return produce(&mut File::options().write(true).open(file).map_err(failed)?);
    }
    let folder = file.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let draft = tempfile::Builder::new()
        .prefix(".mirrorpond-")
        .make_in(folder, |draft| File::create_new(draft))
        .map_err(failed)?;
    if let Some(existing) = existing {
        draft.as_file().set_permissions(existing.permissions()).map_err(failed)?;
    }
    let mut writer = BufWriter::new(draft);
    produce(&mut writer)?;
    let draft = writer.into_inner().map_err(|error| failed(error.into_error()))?;
    draft.as_file().sync_all().map_err(failed)?;
    draft.persist(file).map(drop).map_err(|error| failed(error.error))
}

struct Stdout {
    is_closed: bool,
}

impl Stdout {
    fn note<T>(&mut self, result: io::Result<T>) -> io::Result<T> {
        result.inspect_err(|error| self.is_closed |= error.kind() == io::ErrorKind::BrokenPipe)
    }
}

impl Write for Stdout {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.note(io::stdout().write(bytes))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.note(io::stdout().flush())
    }
}
