//! The stores of release 0.1.0, while this version first opens them.

use super::copy_stores;
use super::driver::Left::Old;
use super::driver::{Killer, Story, torture};
use crate::resilience::sized;
use crate::resilience::snapshot::{open, texts};
use crate::support::Project;
use crate::support::databases::Session;
use crate::upgrades::unpacked;

#[derive(Clone, Copy, Debug)]
struct Status;

/// Each gives a statement for every table of its store, which lists the rows in the columns that it has now.
const LISTINGS: [&str; 2] = [
    "SELECT format('SELECT row({})::VARCHAR FROM {}.{} ORDER BY 1', string_agg('\"' || column_name || '\"', ', '),
        schema_name, table_name)
     FROM duckdb_columns() WHERE NOT internal AND table_name <> 'format' GROUP BY schema_name, table_name",
    "SELECT format('SELECT %s FROM %s ORDER BY 1', group_concat('\"' || c.name || '\"', ', '), t.name)
     FROM sqlite_schema t, pragma_table_info(t.name) c WHERE t.type = 'table' GROUP BY t.name",
];
const FORMATS: [&str; 2] = ["SELECT version::VARCHAR FROM _mirrorpond.format", "PRAGMA user_version"];
const DEFINITIONS: [&str; 2] =
    ["SELECT sql FROM duckdb_tables() ORDER BY 1", "SELECT sql FROM sqlite_schema ORDER BY 1"];

/// The warehouse and the state, or an answer of each.
type Both = [Vec<String>; 2];

struct Stores {
    warehouse: duckdb::Connection,
    state: Session,
    _copy: Project,
}

impl Stores {
    /// Opens a copy, since SQLite repairs what it opens.
    fn of(project: &Project) -> Self {
        let copy = Project::empty();
        copy_stores(project, &copy);
        let state = Session::Sqlite(rusqlite::Connection::open(copy.path("data/state.sqlite")).unwrap());
        assert_eq!(state.rows("PRAGMA integrity_check"), ["ok"]);
        Self { warehouse: open(&copy).unwrap().expect("the warehouse opens"), state, _copy: copy }
    }

    fn ask(&self, [of_warehouse, of_state]: [&str; 2]) -> Both {
        [texts(&self.warehouse, of_warehouse), self.state.rows(of_state)]
    }

    fn rows(&self, [of_warehouse, of_state]: &Both) -> Both {
        let rows = of_warehouse.iter().flat_map(|sql| texts(&self.warehouse, sql)).collect();
        [rows, of_state.iter().flat_map(|sql| self.state.rows(sql)).collect()]
    }
}

struct Migrations {
    project: Project,
    released: Project,
    /// Of what the release stored.
    listings: Both,
    rows: Both,
    old_formats: Both,
    /// What an upgrade with no kill leaves.
    new_formats: Both,
    definitions: Both,
}

impl Migrations {
    fn new() -> Self {
        let (project, released) = (unpacked(), Project::empty());
        copy_stores(&project, &released);
        project.ok("status");
        let (old, new) = (Stores::of(&released), Stores::of(&project));
        let listings = old.ask(LISTINGS);
        let (rows, old_formats) = (old.rows(&listings), old.ask(FORMATS));
        let (new_formats, definitions) = (new.ask(FORMATS), new.ask(DEFINITIONS));
        assert!((0..2).all(|store| !rows[store].is_empty() && old_formats[store] != new_formats[store]));
        Self { project, released, listings, rows, old_formats, new_formats, definitions }
    }

    /// Checks that they have every row of the release.
    fn whole_stores(&self) -> Stores {
        let stores = Stores::of(&self.project);
        assert_eq!(stores.rows(&self.listings), self.rows);
        stores
    }
}

impl Story for Migrations {
    type Scene = Status;

    fn project(&self) -> &Project {
        &self.project
    }

    fn play(&mut self, _: Status, killer: &mut Killer) {
        copy_stores(&self.released, &self.project);
        if killer.strikes(&self.project, &["status"], || true) {
            // Each store, and each format of the warehouse, commits by itself. Short of the last, they count as old.
            let formats = self.whole_stores().ask(FORMATS);
            killer.judge(Some(formats == self.new_formats), &false, &true);
            killer.note("old but part of the way", formats != self.old_formats && formats != self.new_formats);
        }
        let unwell = self.project.report("status --problems", 3)["flows"].take();
        let line = |flow: &serde_json::Value| format!("{} {}", flow["flow"], flow["health"]).replace('"', "");
        assert_eq!(unwell.as_array().unwrap().iter().map(line).collect::<Vec<_>>(), ["products partial"]);
        let stores = self.whole_stores();
        assert_eq!((&stores.ask(FORMATS), &stores.ask(DEFINITIONS)), (&self.new_formats, &self.definitions));
    }
}

#[test]
fn a_kill_during_an_upgrade_loses_nothing_and_the_next_command_ends_it() {
    torture("migrations", Migrations::new, &[(Status, "while-migrating", Old)], &[Status], sized(3, 200));
}
