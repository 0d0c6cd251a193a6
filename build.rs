//! Lets a binary that links a prebuilt DuckDB find it at run time: beside itself, or where it was built.

use std::env;

fn main() {
    println!("cargo:rerun-if-changed=build.rs");
    // Cargo follows the files that are embedded, but would miss a new one.
    println!("cargo:rerun-if-changed=src/console/assets");
    println!("cargo:rustc-check-cfg=cfg(servers)");
    // `scripts/test` sets this once PostgreSQL and MariaDB are installed; without it the tests
    // that need them are listed as ignored.
    println!("cargo:rerun-if-env-changed=MIRRORPOND_TEST_SERVERS");
    if env::var_os("MIRRORPOND_TEST_SERVERS").is_some() {
        println!("cargo:rustc-cfg=servers");
    }

    // The limits on nested SQL count on the 8 MB of stack that Linux gives the main thread and DuckDB's.
    if env::var_os("CARGO_CFG_WINDOWS").is_some() {
        let is_msvc = env::var("CARGO_CFG_TARGET_ENV").is_ok_and(|linker| linker == "msvc");
        println!("cargo:rustc-link-arg={}{}", if is_msvc { "/STACK:" } else { "-Wl,--stack," }, 8 << 20);
    }

    if env::var_os("CARGO_FEATURE_BUNDLED").is_some() {
        return;
    }
    let origin = match env::var("CARGO_CFG_TARGET_OS").as_deref() {
        Ok("windows") => return,
        Ok("macos") => "@loader_path",
        _ => "$ORIGIN",
    };
    println!("cargo:rustc-link-arg=-Wl,-rpath,{origin}");
    println!("cargo:rerun-if-env-changed=DUCKDB_LIB_DIR");
    if let Ok(folder) = env::var("DUCKDB_LIB_DIR") {
        println!("cargo:rustc-link-arg=-Wl,-rpath,{folder}");
    }
}
