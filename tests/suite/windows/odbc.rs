//! Workers and drivers. Wine passes ODBC's calls on to unixODBC, so the drivers are those of Linux.

use std::process::Stdio;

use super::{processes, wine};
use crate::support::databases::{Database, Engine};
use crate::support::{Project, changes, wait_until};

#[test]
#[ignore = "run scripts/windows"]
fn a_kill_in_mid_load_keeps_the_old_rows_and_ends_a_worker_that_hangs() {
    let rows = "CREATE TABLE t AS SELECT id, md5(id::text) v FROM generate_series(1, 30000) id";
    let database = Database::new(Engine::Postgres, rows);
    let (relay, source) = database.relayed();
    let project =
        Project::new(&format!("sources: {{shop: {{{source}}}}}\nflows: {{t: {{source: shop, table: t, key: id}}}}"));
    project.ok("run");
    database.run("UPDATE t SET v = 'new ' || v; DELETE FROM t WHERE id = 7");
    let held = || project.row("SELECT count(*), count(*) FILTER (v LIKE 'new%') FROM t");

    relay.go_silent_after(800_000);
    let mut run = project.command(&["run"]).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    wait_until("the read stands still", || relay.is_silent());
    assert!(processes(&project).len() > 1);
    run.kill().and_then(|()| run.wait()).unwrap();
    wait_until("no worker is left", || processes(&project).is_empty());
    assert_eq!(held(), "30000,0");

    relay.resume();
    assert_eq!(changes(&project.ok("run")), "updated 29999, deleted 1");
    assert_eq!(held(), "29999,29999");
    project.cli("runs").exits(0).says("the process ended before");
}

fn register(key: &str, name: &str, value: &str) {
    wine(&["reg", "add", key, "/v", name, "/d", value, "/f"]).exits(0);
}

#[test]
#[ignore = "run scripts/windows"]
fn what_only_32_bit_programs_can_use_is_named_so() {
    let (of_32, of_64) = (r"HKLM\Software\Wow6432Node\ODBC", r"HKLM\Software\ODBC");
    for entry in [r"ODBC.INI\old", r"ODBC.INI\both", r"ODBCINST.INI\Old ERP", r"ODBCINST.INI\Both"] {
        register(&format!(r"{of_32}\{entry}"), "Driver", r"C:\Windows\SysWOW64\erp.dll");
    }
    for entry in [r"ODBC.INI\both", r"ODBCINST.INI\Both"] {
        register(&format!(r"{of_64}\{entry}"), "Driver", r"C:\Windows\System32\erp.dll");
    }
    register(r"HKCU\Software\ODBC\ODBC.INI\ODBC Data Sources", "mine", "Old ERP");
    register(r"HKCU\Software\ODBC\ODBC.INI\ODBC Data Sources", "new", "Both");
    let refusal = |address: &str| {
        let config = format!("sources: {{erp: {{odbc: '{address}'}}}}\nflows: {{t: {{source: erp, table: t}}}}");
        Project::new(&config).cli("run").exits(1)
    };
    refusal("DSN=OLD").says("the DSN OLD is 32-bit").says(r"System32\odbcad32.exe");
    refusal("DSN=mine").says("the DSN mine is 32-bit");
    refusal("Driver={Old ERP}").says("the driver Old ERP is 32-bit");
    // unixODBC knows none of these either.
    for address in ["DSN=both", "DSN=new", "DSN=nowhere", "Driver=Both"] {
        assert!(!refusal(address).says("was not found").text().contains("32-bit"), "{address}");
    }
}
