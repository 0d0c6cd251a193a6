//! Access control lists.

use std::io;
use std::path::Path;
use std::ptr::null_mut;

use windows_sys::Win32::Foundation::{ERROR_INVALID_FUNCTION, ERROR_NOT_SUPPORTED, LocalFree};
use windows_sys::Win32::Security::Authorization::{
    ConvertSidToStringSidW, ConvertStringSecurityDescriptorToSecurityDescriptorW, SDDL_REVISION_1,
};
use windows_sys::Win32::Security::{
    DACL_SECURITY_INFORMATION, GetTokenInformation, PROTECTED_DACL_SECURITY_INFORMATION, SetFileSecurityW, TOKEN_USER,
    TokenUser,
};

use super::{checked, wide};

/// Lets only this user open the file, and the system and administrators, who stand for root.
pub fn keep_to_owner(path: &Path) -> io::Result<()> {
    // `P` keeps the folder's own entries out.
    let entries = wide(format!("D:P(A;;FA;;;{})(A;;FA;;;SY)(A;;FA;;;BA)", current_user()?));
    let (path, mut descriptor) = (wide(path.canonicalize()?), null_mut());
    let part = DACL_SECURITY_INFORMATION | PROTECTED_DACL_SECURITY_INFORMATION;
    // SAFETY: both texts end in NUL, and the descriptor is freed after its one use.
    let set = unsafe {
        let (entries, out) = (entries.as_ptr(), &raw mut descriptor);
        checked(ConvertStringSecurityDescriptorToSecurityDescriptorW(entries, SDDL_REVISION_1, out, null_mut()))?;
        let set = checked(SetFileSecurityW(path.as_ptr(), part, descriptor));
        LocalFree(descriptor);
        set
    };
    match set.as_ref().err().and_then(io::Error::raw_os_error).map(i32::cast_unsigned) {
        // FAT has no permissions, on Linux either.
        Some(ERROR_INVALID_FUNCTION | ERROR_NOT_SUPPORTED) => Ok(()),
        _ => set,
    }
}

/// As text, such as `S-1-5-21-…`.
fn current_user() -> io::Result<String> {
    /// What `GetCurrentProcessToken` gives, which only C's headers have.
    const OWN_TOKEN: isize = -4;
    let (mut answer, mut length, mut text) = ([0_usize; 32], 0, null_mut());
    let room = size_of_val(&answer) as u32;
    // SAFETY: the buffer is aligned for a `TOKEN_USER`, and has room for the longest id behind it. The text ends in
    // NUL, and is copied before it is freed.
    unsafe {
        checked(GetTokenInformation(OWN_TOKEN as _, TokenUser, answer.as_mut_ptr().cast(), room, &raw mut length))?;
        checked(ConvertSidToStringSidW((*answer.as_ptr().cast::<TOKEN_USER>()).User.Sid, &raw mut text))?;
        let units: Vec<u16> = (0..).map(|at| *text.add(at)).take_while(|unit| *unit != 0).collect();
        LocalFree(text.cast());
        Ok(String::from_utf16_lossy(&units))
    }
}
