//! Permissions, free space, and the exchange of two folders.

use std::fs::{self, DirBuilder, File, OpenOptions};
use std::io::{self, Read, Write};
#[cfg(unix)]
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, PermissionsExt, chown};
use std::path::Path;

#[cfg(windows)]
pub use super::windows::disk::{file_number, free_bytes, only_a_holder_bars};
#[cfg(windows)]
use super::windows::permissions::keep_to_owner;

/// Whether the system itself keeps all others from reading and writing a file that DuckDB writes.
pub const LOCKS_ARE_BINDING: bool = cfg!(windows);

/// Makes a folder that only its owner may enter, unless it exists. On Windows it has the permissions of the folder
/// above, since a file that is moved out would keep any others.
pub fn create_private_dir(path: &Path) -> io::Result<()> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    builder.mode(0o700);
    builder.recursive(true).create(path)
}

/// Replaces a file, in one step, with one that only its owner can read.
pub fn write_private(path: &Path, text: &str) -> io::Result<()> {
    let create = |draft: &Path| private_options().write(true).create_new(true).open(draft);
    let mut draft = tempfile::Builder::new().make_in(path.parent().unwrap_or(path), create)?;
    #[cfg(windows)]
    keep_to_owner(draft.path())?;
    draft.write_all(text.as_bytes())?;
    draft.as_file().sync_all()?;
    Ok(draft.into_temp_path().persist(path)?)
}

/// Adds what `addition` makes of the file's content to its end. Only its owner can then read it.
pub fn append_private(path: &Path, addition: impl FnOnce(&[u8]) -> io::Result<String>) -> io::Result<()> {
    let (mut file, mut present) = (private_options().read(true).append(true).create(true).open(path)?, Vec::new());
    file.read_to_end(&mut present)?;
    let text = addition(&present)?;
    keep_to_owner(path)?;
    file.write_all(text.as_bytes())
}

/// Nobody else gets a new file open before its permissions are set.
fn private_options() -> OpenOptions {
    let mut options = File::options();
    #[cfg(unix)]
    options.mode(0o600);
    #[cfg(windows)]
    std::os::windows::fs::OpenOptionsExt::share_mode(&mut options, 0);
    options
}

#[cfg(unix)]
fn keep_to_owner(path: &Path) -> io::Result<()> {
    fs::set_permissions(path, PermissionsExt::from_mode(0o600))
}

/// Moves or copies a file into a folder that others read. On Windows only a copy gets that folder's permissions.
pub fn hand_over(from: &Path, to: &Path) -> io::Result<()> {
    if cfg!(unix) && fs::rename(from, to).is_ok() { Ok(()) } else { fs::copy(from, to).map(drop) }
}

/// Takes the outcome of a removal, which has done its job if there was nothing to remove.
pub fn unless_missing(removal: io::Result<()>) -> io::Result<()> {
    removal.or_else(|error| if error.kind() == io::ErrorKind::NotFound { Ok(()) } else { Err(error) })
}

/// Windows takes a name such as `aux.parquet` for a device's, in any folder.
pub fn names_a_device(file: &str) -> bool {
    let stem = file.split('.').next().unwrap_or_default().trim_end().to_ascii_lowercase();
    let is_port = |number: &str| number.chars().count() == 1 && number.starts_with(char::is_numeric);
    cfg!(windows)
        && (["con", "prn", "aux", "nul"].contains(&stem.as_str())
            || stem.strip_prefix("com").or(stem.strip_prefix("lpt")).is_some_and(is_port))
}

/// Here a lock never keeps a file from opening.
#[cfg(unix)]
pub fn only_a_holder_bars(_path: &Path) -> bool {
    false
}

/// Gives `to` the owner and the permissions of `from`.
pub fn copy_access(from: &Path, to: &Path) -> io::Result<()> {
    let metadata = fs::metadata(from)?;
    #[cfg(unix)]
    chown(to, Some(metadata.uid()), Some(metadata.gid()))?;
    fs::set_permissions(to, metadata.permissions())
}

/// Swaps two paths in one step, and says whether the system could.
#[cfg(target_os = "linux")]
pub fn exchange(a: &Path, b: &Path) -> bool {
    use std::ffi::CString;
    use std::os::unix::ffi::OsStrExt;

    let (Ok(a), Ok(b)) = (CString::new(a.as_os_str().as_bytes()), CString::new(b.as_os_str().as_bytes())) else {
        return false;
    };
    let here = libc::AT_FDCWD;
    // SAFETY: both pointers are to strings that end in NUL and outlive the call.
    unsafe { libc::syscall(libc::SYS_renameat2, here, a.as_ptr(), here, b.as_ptr(), libc::RENAME_EXCHANGE) == 0 }
}

#[cfg(not(target_os = "linux"))]
pub fn exchange(_a: &Path, _b: &Path) -> bool {
    false
}

/// Tells a file from one that has since taken its name.
#[cfg(unix)]
pub fn file_number(path: &Path) -> Option<u64> {
    path.metadata().ok().map(|metadata| metadata.ino())
}

/// How much more this user may write on the disk of the file at `path`.
#[cfg(unix)]
pub fn free_bytes(path: &Path) -> io::Result<u64> {
    let file = File::open(path)?;
    // SAFETY: all zeros are a valid `statvfs`, and the descriptor is open.
    let mut disk: libc::statvfs = unsafe { std::mem::zeroed() };
    // SAFETY: as above.
    if unsafe { libc::fstatvfs(std::os::fd::AsRawFd::as_raw_fd(&file), &mut disk) } != 0 {
        return Err(io::Error::last_os_error());
    }
    Ok((u128::from(disk.f_bavail) * u128::from(disk.f_frsize)).try_into().unwrap_or(u64::MAX))
}
