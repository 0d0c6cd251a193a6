//! What the registry of Windows knows of drivers and DSNs. It keeps those of 32 and of 64 bits apart.

use windows_registry::{CURRENT_USER, Key, LOCAL_MACHINE};

use super::protocol::DriverChoice;
use crate::model::Error;

const SOURCES: &str = r"SOFTWARE\ODBC\ODBC.INI";
const DRIVERS: &str = r"SOFTWARE\ODBC\ODBCINST.INI";

/// An error if the DSN or the driver is there only for 32-bit programs. Windows mostly says that it was not found.
pub fn only_for_32_bits(route: &DriverChoice) -> Option<Error> {
    let what = match (&route.data_source, &route.driver) {
        (_, Some(driver)) => is_32_bit_only(DRIVERS, driver).then(|| format!("the driver {driver}")),
        (Some(name), None) => is_32_bit_source(name).then(|| format!("the DSN {name}")),
        (None, None) => None,
    }?;
    Some(
        Error::failed(format!("{what} is 32-bit, and a 64-bit program such as mirrorpond cannot use it"))
            .hint(r"install the 64-bit driver, and make the DSN in C:\Windows\System32\odbcad32.exe, not in SysWOW64's")
            .hint(
                "if the maker has none, have a 32-bit program export the tables, and mirror that folder with `files`",
            ),
    )
}

fn is_32_bit_source(name: &str) -> bool {
    // A user's own DSN comes first. Programs of both sizes see it, so only its driver tells.
    match CURRENT_USER.open(format!(r"{SOURCES}\ODBC Data Sources")).and_then(|listed| listed.get_string(name)) {
        Ok(driver) => is_32_bit_only(DRIVERS, &driver),
        Err(_) => is_32_bit_only(SOURCES, name),
    }
}

fn is_32_bit_only(list: &str, name: &str) -> bool {
    let path = format!(r"{list}\{name}");
    let has_driver = |key: Key| key.get_value("Driver").is_ok();
    !LOCAL_MACHINE.open(&path).is_ok_and(has_driver)
        && LOCAL_MACHINE.options().read().wow64_32().open(&path).is_ok_and(has_driver)
}
