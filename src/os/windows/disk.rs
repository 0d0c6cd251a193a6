//! What Windows knows of a file and its disk.

use std::fs::File;
use std::io;
use std::os::windows::fs::OpenOptionsExt;
use std::os::windows::io::AsRawHandle;
use std::path::Path;
use std::ptr::null_mut;

use windows_sys::Win32::Foundation::ERROR_SHARING_VIOLATION;
use windows_sys::Win32::Storage::FileSystem::{
    BY_HANDLE_FILE_INFORMATION, GetDiskFreeSpaceExW, GetFileInformationByHandle,
};

use super::{checked, wide};

pub fn file_number(path: &Path) -> Option<u64> {
    // Asking for no access gets past a writer that shares nothing.
    let file = File::options().access_mode(0).open(path).ok()?;
    let mut about = BY_HANDLE_FILE_INFORMATION::default();
    // SAFETY: the handle is open, and the pointer is to a local.
    checked(unsafe { GetFileInformationByHandle(file.as_raw_handle(), &raw mut about) }).ok()?;
    Some(u64::from(about.nFileIndexHigh) << 32 | u64::from(about.nFileIndexLow))
}

pub fn free_bytes(path: &Path) -> io::Result<u64> {
    // A share's name counts only with a closing backslash.
    let (folder, mut free) = (wide(path.parent().unwrap_or(path).join("")), 0);
    // SAFETY: the name ends in NUL, and the figures that are not wanted may be null.
    checked(unsafe { GetDiskFreeSpaceExW(folder.as_ptr(), &raw mut free, null_mut(), null_mut()) })?;
    Ok(free)
}

/// For a file that did not open: whether nothing but another process can have been in the way.
pub fn only_a_holder_bars(path: &Path) -> bool {
    let refusal = File::options().read(true).write(true).open(path).err();
    refusal.is_none_or(|error| error.raw_os_error() == Some(ERROR_SHARING_VIOLATION.cast_signed()))
}
