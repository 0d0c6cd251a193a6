//! From a flow for each table to a mirror, with no second load.

use super::{SHOP, at, branches, configure, mirror, runs, status};
use crate::support::changes;
use crate::support::databases::{Database, Engine};
use crate::upgrades::released;

#[test]
fn the_released_store_moves_into_a_mirror() {
    for project in released() {
        let sweep =
            project.cli("runs --flow orders --json").json_lines().into_iter().find(|run| run["mode"] == "sweep");
        std::fs::copy(project.path("shop.db"), project.path("annex.db")).unwrap();
        project.configure(
            "timezone: UTC
sources: {annex: {sqlite: annex.db}, shop: {sqlite: shop.db}}
mirrors:
  erp:
    sources: [annex, shop]
    except: customers*
    each: {renamed_from: '{table}', deleted_when: status = 'X', types: {stock: INTEGER}, on_bad_row: reject}
    override: {orders: {into: raw.orders}}",
        );
        assert_eq!(
            runs(&project, "run *@shop", 3),
            [
                "notes@shop full: read 3, nothing",
                "orders@shop incremental: read 1, nothing",
                "products@shop full: read 3, nothing",
                "visits@shop incremental: read 1, nothing",
            ]
        );
        assert_eq!(status(&project, "visits@shop", &["key", "load", "cursor", "mark"]), ["[] incremental seq 3"]);
        assert_eq!(project.row("SELECT flow FROM _mirrorpond.rejects"), "products@shop");
        assert_eq!(changes(&project.ok(&format!("undo {}", sweep.unwrap()["run"]))), "restored 1");
        assert_eq!(runs(&project, "run visits@annex", 0), ["visits@annex full: read 3, inserted 3"]);
    }
}

#[test]
fn branches_keep_their_keys_loads_and_cursors_though_one_is_down() {
    let flow = |branch: &str| {
        format!(
            "sales_{branch}: {{source: {branch}, table: sales, into: sales, key: total, load: incremental, cursor: id}}"
        )
    };
    let project = branches(SHOP, &format!("flows: {{{}, {}}}", flow("north"), flow("south")));
    project.ok("run");
    let keys = "sources: [north, south], tables: sales, each: {renamed_from: '{table}_{source}'}";
    configure(&project, &mirror(keys));
    std::fs::rename(project.path("north.db"), project.path("away.db")).unwrap();
    assert_eq!(runs(&project, "run", 1), ["sales@south incremental: read 1, nothing", "erp@north failed"]);
    let waiting = project.cli("status").says("the rows of sales_north in sales may yet be adopted by erp");
    assert!(!waiting.text().contains("purge"));
    std::fs::rename(project.path("away.db"), project.path("north.db")).unwrap();
    assert_eq!(runs(&project, "run", 0)[0], "sales@north incremental: read 1, nothing");
    assert_eq!(status(&project, "", &["flow", "key", "cursor"]), ["sales@north [total] id", "sales@south [total] id"]);

    configure(&project, &mirror("sources: [north, south], tables: sales, each: {cursor: updated_at}"));
    project.ok("run");
    assert_eq!(status(&project, "sales@north", &["key", "cursor"]), ["[total] updated_at"]);
}

#[test]
fn a_flow_that_the_mirror_changes_keeps_its_cursor_and_how_it_writes() {
    let old = "flows: {log: {source: north, table: sales, key: id, load: incremental, cursor: total, write: append}}";
    let project = branches(SHOP, old);
    project.ok("run");
    at(&project, "north", "DELETE FROM sales WHERE id = 1");
    configure(&project, &mirror("sources: north, tables: sales, each: {renamed_from: log, exclude: updated_at}"));
    project.ok("run");
    assert_eq!(status(&project, "", &["flow", "cursor", "write", "live"]), ["sales total append 2"]);
}

#[test]
fn a_table_that_was_named_without_its_schema_moves_to_the_mirrors_schema_unread() {
    let database = Database::new(Engine::Postgres, SHOP);
    let project = database.project("sales: {source: shop, table: sales, key: id, load: incremental, cursor: id}");
    project.ok("run");
    project.configure(&(database.config("") + &mirror("sources: shop, into: raw, each: {renamed_from: '{table}'}")));
    assert_eq!(runs(&project, "run", 0)[1], "sales incremental: read 1, nothing");
    assert_eq!(runs(&project, "run", 0)[1], "sales incremental: read 1, nothing");
    assert_eq!(status(&project, "sales", &["table", "live"]), ["raw.sales 2"]);
}

#[test]
fn a_cursor_of_two_columns_that_is_carried_over_keeps_its_watermark() {
    let old = "flows: {sales: {source: north, table: SALES, key: id, load: incremental, cursor: [total, id]}}";
    let project = branches(SHOP, old);
    project.ok("run");
    configure(&project, &mirror("sources: north, tables: sales, each: {cursor: [total, id]}"));
    assert_eq!(runs(&project, "run", 0), ["sales incremental: read 1, nothing"]);
}

#[test]
fn a_mask_that_is_forgotten_in_a_move_holds_the_run_and_a_forgotten_history_is_told() {
    let own = |keys: &str| format!("flows: {{sales: {{source: north, table: sales, key: id, {keys}}}}}");
    let mirrored = |keys: &str| mirror(&format!("sources: north, tables: sales, each: {{{keys}}}"));
    let project = branches(SHOP, &own("history: true, mask: {total: last4}"));
    let totals = || project.rows("SELECT DISTINCT total FROM sales ORDER BY 1");
    project.ok("run");

    configure(&project, &mirror("sources: [north, south], tables: sales"));
    let held = project.cli("run").exits(3).says("mirrors.erp");
    held.says("sales@north has no mask for total").says("sales@south has no mask for total");
    configure(&project, &mirrored("mask: {total: last4}"));
    project.cli("run").exits(0).says("the history of sales ends with this run");
    assert!(!project.cli("run").exits(0).text().contains("warning"));

    configure(&project, &own("load: full"));
    project.cli("run").exits(3).says("mirrorpond run sales --force");
    assert_eq!(totals(), ["****"]);
    project.cli("run --force").exits(0).says("clear values are stored from now on");
    assert_eq!(totals(), ["10", "20"]);

    configure(&project, &own("mask: {total: last4}"));
    project.ok("run");
    configure(&project, &mirrored("exclude: total"));
    project.ok("run");
}

#[test]
fn a_dry_run_before_the_move_raises_no_alarm() {
    let project = branches(SHOP, "flows: {old_sales: {source: north, table: sales, key: id, into: sales}}");
    project.ok("run");
    configure(&project, &mirror("sources: north, tables: sales, each: {renamed_from: 'old_{table}'}"));
    project.ok("run --dry-run");
    let text = project.cli("run").exits(0).says("adopted the rows of old_sales").text();
    assert!(!text.contains("the warehouse lacks"), "{text}");
}
