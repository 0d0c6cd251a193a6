//! Drives, backslashes, spaces and accents.

use super::{T, as_on_windows, shop};
use crate::support::{Project, changes};

#[test]
#[ignore = "run scripts/windows"]
fn every_path_of_the_config_takes_a_drive_and_backslashes() {
    let project = shop();
    let root = as_on_windows(project.dir());
    project.write("Caixa [1]/março/até 3.csv", "id,v\n1,é\n");
    project.write("trail ü/1.jsonl", r#"{"op":"c","after":{"id":1,"v":"x"},"source":{"lsn":1}}"#.to_owned() + "\n");
    project.write("modèles/total.sql", "SELECT count(*) AS n FROM t");
    project.configure(&format!(
        r"data_dir: '{root}\Dados do armazém'
sources: {{shop: {{sqlite: '{root}\shop.db'}}, drop: {{files: '{root}\Caixa [1]\'}}}}
flows:
  {T}
  tills: {{source: drop, file: 'março\*.csv'}}
  fed: {{key: id, load: changes, changes: {{files: '{root}\trail ü\*.jsonl', format: debezium}}}}
  total: {{source: warehouse, query_file: 'modèles\total.sql'}}
lakes: {{hq: {{delta: '{root}\Lago ñ', site: north, tables: t}}}}
serve: {{allow_paths: ['{root}\Saída à tarde']}}
"
    ));
    let elsewhere = Project::empty();
    let config = format!(r"{root}\mirrorpond.yaml");
    let run = |args: &[&str]| elsewhere.exec(&[args, &["--config", &config]].concat()).exits(0);
    run(&["run"]);
    assert!(project.path("Dados do armazém/warehouse.duckdb").exists());
    assert_eq!(project.row("SELECT tills.v, _file, fed.v, n FROM tills, fed, total"), "é,março/até 3.csv,x,2");

    run(&["export", &format!(r"{root}\Saída à tarde")]);
    let exported = format!(r"SELECT v FROM '{root}\Saída à tarde\t.parquet' ORDER BY id");
    assert_eq!(project.rows(&exported), ["São", "b"]);
    project.exec(&["query", &format!(r"FROM read_text('{root}\Saída à tarde\..\mirrorpond.yaml')")]).exits(1);

    assert_eq!(project.ok("publish")["rows"], 2);
    assert!(project.path("Lago ñ/main/t/_delta_log").is_dir());
}

#[test]
#[ignore = "run scripts/windows"]
fn a_backup_is_restored_over_later_data() {
    let project = shop();
    project.ok("run");
    std::fs::create_dir(project.path("Cópias de segurança")).unwrap();
    let backup = r"Cópias de segurança\março 1.tar";
    project.exec(&["backup", backup]).exits(0);
    project.sqlite("INSERT INTO t VALUES (3, 'c')");
    project.ok("run");

    // The hint is for cmd and PowerShell alike.
    project.exec(&["restore", backup]).exits(1).says(&format!("mirrorpond restore \"{backup}\" --force"));
    project.exec(&["restore", backup, "--force"]).exits(0);
    assert_eq!(project.rows("SELECT v FROM t ORDER BY id"), ["São", "b"]);
    assert_eq!(changes(&project.ok("run")), "inserted 1");
}

#[test]
#[ignore = "run scripts/windows"]
fn a_table_with_the_name_of_a_device_is_exported() {
    let project = shop();
    project.set_flows(&["aux", "COM1", "comet"].map(|name| format!("{name}: {{source: shop, table: t}}")).join(", "));
    project.ok("run");
    project.ok("export out");
    for file in ["%61ux", "%43OM1", "comet"] {
        assert!(project.path(&format!("out/{file}.parquet")).is_file(), "{file}");
    }
    project.cli("backup out").exits(1).says("out is a folder");
}

#[test]
#[ignore = "run scripts/windows"]
fn init_writes_a_path_that_loads() {
    let (source, project) = (shop(), Project::empty());
    std::fs::create_dir(source.path("new")).unwrap();
    std::fs::rename(source.path("shop.db"), source.path("new/tills.db")).unwrap();
    project.exec(&["init", "--sqlite", &as_on_windows(&source.path("new/tills.db"))]).exits(0);
    assert_eq!(changes(&project.ok("run")), "inserted 2");
}

#[test]
#[ignore = "run scripts/windows"]
fn the_demo_runs_in_a_folder_with_an_odd_name() {
    shop().exec(&["demo", r"Área de trabalho\demo 1"]).exits(0).says(r#"cd "Área de trabalho\demo 1""#);
}
