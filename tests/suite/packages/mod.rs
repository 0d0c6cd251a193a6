//! The packages for Linux, made from the binary under test.

use std::io::Write;
use std::process::Command;

use crate::manual::page::{Page, root};
use crate::support::{Output, Project};

const PROGRAM: &str = env!("CARGO_BIN_EXE_mirrorpond");
/// The exit code of `sandbox.sh` on a machine that can't have one.
const NO_SANDBOX: i32 = 77;

fn run(command: &mut Command) -> Output {
    command.current_dir(root()).output().unwrap().into()
}

fn duckdb_library() -> String {
    let linked = run(Command::new("ldd").arg(PROGRAM)).exits(0).stdout;
    let line = linked.lines().find_map(|line| line.trim().strip_prefix("libduckdb.so => ")).unwrap();
    line.rsplit_once(" (").unwrap().0.to_owned()
}

/// One test, since packing is most of its cost.
#[test]
#[cfg_attr(not(servers), ignore = "run scripts/test")]
fn the_packages_run_by_themselves_and_leave_the_data_alone() {
    let dist = Project::empty();
    let mut pack = Command::new(root().join("packaging/pack"));
    run(pack.args(["linux", PROGRAM, &duckdb_library()]).arg(dist.dir()).env("MIRRORPOND_PACK_QUICKLY", "1")).exits(0);

    let name = format!("mirrorpond-{}-linux-{}.tar.gz", env!("CARGO_PKG_VERSION"), std::env::consts::ARCH);
    run(Command::new(root().join("packaging/try")).arg(dist.path(&name))).exits(0).says("the demo runs");

    let tutorial = Page::read("docs/tutorial.md");
    let lines = tutorial.blocks.iter().flat_map(|block| block.text.lines());
    let as_root: Vec<&str> = lines.filter(|line| line.starts_with("sudo ")).collect();
    let [install, start_service] = as_root[..] else { panic!("deb.sh should run each of {as_root:?}") };
    dist.write("deb.sh", include_str!("deb.sh"));
    let mut sandbox = Command::new(root().join("tests/suite/packages/sandbox.sh"));
    let lived = run(sandbox.arg(dist.dir()).args(["bash", "deb.sh", install, start_service]));
    if lived.code == Some(NO_SANDBOX) {
        // Unlike eprintln!, this shows when the test passes.
        let notice = format!("skipped installing the .deb: {}", lived.stderr);
        return std::io::stderr().write_all(notice.as_bytes()).unwrap();
    }
    lived.exits(0).says("the data outlived the package");
}
