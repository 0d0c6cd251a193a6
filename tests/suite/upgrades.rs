//! What a released binary stored opens whole. `tests/data/pin-release` says what the stores hold.

use serde_json::{Value, json};

use crate::support::served::Served;
use crate::support::{Project, changes, wait_until};

/// The project's folder as the release left it.
pub fn unpacked() -> Project {
    let (project, archive) = (Project::empty(), include_bytes!("../data/format-1.tar.gz"));
    tar::Archive::new(flate2::read::GzDecoder::new(&archive[..])).unpack(project.dir()).unwrap();
    project
}

/// That folder, and the same with its stores restored from its backup.
pub fn released() -> [Project; 2] {
    let [kept, restored] = [unpacked(), unpacked()];
    std::fs::remove_dir_all(restored.path("data")).unwrap();
    restored.ok("restore backup.tar");
    [kept, restored]
}

#[test]
fn every_row_is_there_with_its_soft_deletes_and_rejects() {
    for project in released() {
        let rows = |sql: &str| project.rows(&format!("{sql} ORDER BY ALL")).join(" ");
        assert_eq!(rows("FROM products"), "1,tea,5 2,café,7");
        assert_eq!(rows("SELECT coalesce(text, 'null') FROM notes"), "null twice twice");
        assert_eq!(rows("FROM visits"), "1,home 2,cart 3,home");
        assert_eq!(rows("SELECT id, total FROM raw.orders"), "1,10.50 4,40.25");
        assert_eq!(rows("SELECT id, total FROM order_totals"), "1,10.50 4,40.25");
        assert_eq!(rows("FROM customers"), "1,Ana 3,Cy 4,Di");
        assert_eq!(rows("FROM payments"), "1,5");
        let deleted = |table| rows(&format!("SELECT id, _deleted_why FROM {table}__all WHERE _deleted_at IS NOT NULL"));
        assert_eq!(
            ["products", "raw.orders", "customers", "payments"].map(deleted),
            ["4,absent", "2,absent 3,logical", "2,event", "2,event"]
        );
        assert_eq!(rows("SELECT flow, column_name, value FROM _mirrorpond.rejects"), "products,stock,many");
    }
}

#[test]
fn each_flow_goes_on_from_where_it_was() {
    for project in released() {
        let reports = project.cli("run --json").exits(3).json_lines();
        let line = |run: &Value| format!("{} {} read {}, {}", run["flow"], run["mode"], run["read"], changes(run));
        let mut lines: Vec<String> = reports.iter().map(|run| line(run).replace('"', "")).collect();
        lines.sort();
        assert_eq!(
            lines,
            [
                "customers changes read 2, nothing",
                "notes full read 3, nothing",
                "order_totals incremental read 1, nothing",
                "orders incremental read 1, nothing",
                "payments changes read 0, nothing",
                "products full read 3, nothing",
                "visits incremental read 1, nothing",
            ]
        );
        assert!(reports.iter().all(|run| !run["message"].to_string().contains("again")), "{reports:?}");
    }
}

#[test]
fn stored_positions_and_tombstones_still_stop_late_events() {
    for project in released() {
        let insert = |position: u32, id: u32| {
            let pos = format!("{position:020}");
            json!({"table": "SHOP.PAYMENTS", "op_type": "I", "pos": pos, "after": {"id": id, "amount": 1}}).to_string()
        };
        project.write("trail/002.jsonl", [insert(25, 2), insert(35, 9), insert(50, 3), String::new()].join("\n"));
        assert_eq!(changes(&project.ok("run payments")), "inserted 1");
        assert_eq!(project.rows("SELECT id FROM payments ORDER BY id"), ["1", "3"]);
    }
}

#[test]
fn a_feed_still_knows_its_table() {
    let [project, _] = released();
    let event = json!({"table": "SOUTH.PAYMENTS", "op_type": "D", "pos": "50", "before": {"id": 1}});
    project.write("trail/002.jsonl", event.to_string());
    project.cli("run payments").exits(1).says("SHOP.PAYMENTS and SOUTH.PAYMENTS");
}

#[test]
fn health_comes_from_the_runs_that_were_logged() {
    let unwell = |project: &Project| {
        let flows = project.report("status --problems", 3)["flows"].take();
        let line = |flow: &Value| format!("{} {} {}", flow["flow"], flow["health"], flow["problems"][0]["mode"]);
        flows.as_array().unwrap().iter().map(|flow| line(flow).replace('"', "")).collect::<Vec<_>>()
    };
    let [kept, restored] = released();
    assert_eq!(unwell(&restored), ["products partial full"]);

    // Copies of the one sweep, as that release would have logged them.
    let state = rusqlite::Connection::open(kept.path("data/state.sqlite")).unwrap();
    for (flow, status, message) in [
        ("orders", "held", "sweep of orders would soft-delete 2 of 2 rows"),
        ("notes", "failed", "notes has no key, so it cannot be swept"),
        ("customers", "failed", "stopped on request; nothing was changed"),
    ] {
        let sql = "INSERT INTO runs (flow, mode, status, dry_run, reason, job, started_at, message)
            SELECT ?, mode, ?, 0, reason, job, started_at, ? FROM runs WHERE mode = 'sweep' LIMIT 1";
        state.execute(sql, [flow, status, message]).unwrap();
    }
    assert_eq!(kept.ok("runs --limit 1")["cancelled"], true);
    kept.cli("run").exits(3);
    assert_eq!(unwell(&kept), ["products partial full", "orders held sweep"]);
}

#[test]
fn a_logged_sweep_can_still_be_undone() {
    for project in released() {
        let runs = project.cli("runs --flow orders --json").exits(0).json_lines();
        let sweep = runs.iter().find(|run| run["mode"] == "sweep").unwrap();
        assert_eq!(changes(&project.ok(&format!("undo {}", sweep["run"]))), "restored 1");
        assert_eq!(project.rows("SELECT id FROM raw.orders ORDER BY id"), ["1", "2", "4"]);
    }
}

#[test]
fn history_can_be_turned_on() {
    for project in released() {
        let config = std::fs::read_to_string(project.path("mirrorpond.yaml")).unwrap();
        project.configure(&config.replace("into: raw.orders", "into: raw.orders\n    history: true"));
        project.ok("run orders");
        project.sqlite("UPDATE orders SET total = 11, updated_at = '2024-06-01 08:00:00' WHERE id = 1");
        project.ok("run orders");
        let first = "raw.orders__as_of((SELECT min(_valid_from) FROM raw.orders__history))";
        assert_eq!(project.rows(&format!("SELECT id, total FROM {first} ORDER BY id")), ["1,10.50", "4,40.25"]);
        assert_eq!(project.row("SELECT total FROM raw.orders__as_of(now()) WHERE id = 1"), "11.00");
    }
}

#[test]
fn schedules_probe_readings_and_saved_queries_are_there() {
    for project in released() {
        let schedules = project.cli("schedule list --json").exits(0).json_lines();
        let [fresh, nightly] = &schedules[..] else { panic!("{schedules:?}") };
        assert_eq!(fresh["probe"]["value"], "COUNT(*) = 3, MAX(updated_at) = 2024-05-04 08:00:00");
        assert_eq!((&nightly["name"], &nightly["paused"]), (&json!("nightly"), &json!(true)));
        assert_eq!(project.ok("run --schedule nightly")["mode"], "sweep");

        let served = Served::start(&project);
        let saved = served.get("/saved-queries")[0].take();
        assert_eq!((&saved["name"], &saved["chart"]["kind"]), (&json!("Takings"), &json!("number")));
        assert_eq!(project.row(saved["sql"].as_str().unwrap()), "50.75");
        project.sqlite("INSERT INTO orders VALUES (5, 1, 'A', '2024-05-05 08:00:00')");
        wait_until("the probe fires", || project.row("SELECT count(*) FROM raw.orders") == "3");
    }
}
