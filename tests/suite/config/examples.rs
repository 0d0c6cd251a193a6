use std::path::{Path, PathBuf};

use super::load;
use crate::support::Project;

fn example(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("config").join(name)
}

fn project_of(path: &Path) -> Project {
    let project = Project::new(&std::fs::read_to_string(path).unwrap());
    let secrets =
        ["ERP_PASSWORD", "SHOP_PASSWORD", "CRM_TOKEN", "LAKE_KEY", "LAKE_SECRET"].map(|name| format!("{name}=a1b2\n"));
    project.write(".env", secrets.concat() + "SITE=north\nALERT_URL=http://localhost/alert\n");
    project
}

#[test]
fn every_example_is_valid() {
    let files = std::fs::read_dir(example("")).unwrap().map(|entry| entry.unwrap().path());
    let examples: Vec<PathBuf> = files.filter(|path| path.extension().is_some_and(|kind| kind == "yaml")).collect();
    assert!(examples.len() >= 7);
    for path in examples {
        load(&project_of(&path)).exits(0);
    }
}

#[test]
#[cfg(unix)]
fn the_configure_example_mirrors_open_months_and_keeps_closed_ones() {
    let project = project_of(&example("configure.yaml"));
    project.write("open-months.sh", std::fs::read(example("open-months.sh")).unwrap());
    let books = rusqlite::Connection::open(project.path("books.db")).unwrap();
    let entries = "CREATE TABLE entries(id INTEGER, booked_on TEXT);
        INSERT INTO entries VALUES (1, '2001-01-01'), (2, date('now', '+2 days')), (3, date('now', '+2 days'))";
    books.execute_batch(entries).unwrap();
    // A run long ago, when the first entry's month was still open.
    let script = std::fs::read(project.path("open-months.sh")).unwrap();
    project.write("open-months.sh", r#"echo '{"FirstOpenDay": "2001-01-01"}'"#);
    project.ok("run");

    project.write("open-months.sh", script);
    books.execute_batch("DELETE FROM entries WHERE id = 2").unwrap();
    project.ok("run");
    assert_eq!(project.rows("SELECT id, _deleted_why FROM entries__all ORDER BY id"), ["1,", "2,predicate", "3,"]);
}

#[test]
fn the_systemd_unit_starts_a_command_that_exists() {
    let unit = std::fs::read_to_string(example("mirrorpond.service")).unwrap();
    let command = unit.lines().find_map(|line| line.strip_prefix("ExecStart=/usr/local/bin/mirrorpond ")).unwrap();
    Project::empty().cli(command).exits(2).says("there is no config file");
}

#[test]
fn the_manual_names_every_key() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let read = |name: &str| std::fs::read_to_string(root.join(name)).unwrap();
    let manual = read("docs/config.md") + &read("docs/http.md");
    let words: Vec<&str> =
        manual.split('`').skip(1).step_by(2).flat_map(|code| code.split([' ', '.', ',', ':'])).collect();
    let schema: serde_json::Value = serde_json::from_str(&read("schema/config.schema.json")).unwrap();
    let sections = schema["definitions"].as_object().unwrap().values().chain([&schema]);
    for key in sections.filter_map(|section| section["properties"].as_object()).flat_map(|keys| keys.keys()) {
        assert!(words.contains(&key.as_str()), "the manual lacks `{key}`");
    }
}
