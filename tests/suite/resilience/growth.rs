//! One `serve` that runs for a long time.

use std::time::Instant;

use super::snapshot::{Snapshot, WAREHOUSE, digest};
use super::{processes, sized};
use crate::support::databases::{Database, Engine};
use crate::support::served::Served;
use crate::support::{Project, wait_until};

const GAUGES: [&str; 4] = ["file and log KiB", "memory KiB", "open handles", "threads"];
/// By how much each may rise besides a twentieth. A few large runs leave more to chance than thousands of small ones.
const LOOSE: [u64; 4] = [2_048, 32_768, 8, 8];
const TIGHT: [u64; 4] = [1_024, 4_096, 4, 2];

/// The workers count as part of the server.
fn measure(project: &Project) -> [u64; 4] {
    let size = |name: &str| project.path(name).metadata().map_or(0, |file| file.len() / 1024);
    let (mut memory, mut handles, mut threads) = (0, 0, 0);
    for process in processes(project) {
        let status = std::fs::read_to_string(format!("/proc/{process}/status")).unwrap_or_default();
        let field = |name| status.split_once(name)?.1.split_whitespace().next()?.parse::<u64>().ok();
        memory += field("RssAnon:").unwrap_or(0);
        threads += field("Threads:").unwrap_or(0);
        handles += std::fs::read_dir(format!("/proc/{process}/fd")).map_or(0, |open| open.count() as u64);
    }
    [size(WAREHOUSE) + size(&format!("{WAREHOUSE}.wal")), memory, handles, threads]
}

/// Changes every row before each run, and compares the last quarter of the runs with the first two.
fn levels_off(load: &str, rows: u32, runs: usize) {
    let database = Database::new(
        Engine::Postgres,
        &format!(
            "CREATE TABLE turn AS SELECT 1 u;
             CREATE VIEW t AS SELECT g id, md5(g || ' ' || u) v, u FROM generate_series(1, {rows}) g, turn"
        ),
    );
    let config = database.config(&format!("t: {{source: shop, table: t, key: id, load: {load}}}"));
    let probe = "{source: shop, rule: max, table: turn, column: u, every: 50ms}";
    let project = Project::new(&format!("{config}schedules: {{live: {{probe: {probe}, steps: t}}}}"));
    let (source, mut served) = (database.session(), Served::start(&project));
    let (mut samples, started) = (Vec::new(), Instant::now());
    for turn in 1..=runs {
        source.run(&format!("UPDATE turn SET u = {turn}"));
        let mut run = serde_json::Value::Null;
        wait_until("the probe's run has ended", || {
            run = served.get("/runs?limit=1")[0].clone();
            run["run"].as_u64() >= Some(turn as u64) && run["status"] != "running"
        });
        assert!(run["status"] == "success" && run[if turn == 1 { "inserted" } else { "updated" }] == rows, "{run}");
        samples.push(measure(&project));
    }
    assert_eq!(served.terminate(), Some(0));
    assert_eq!(Snapshot::of(&project).live, source.rows(&digest("id, v, u")));

    println!("{runs} probe-fired runs of {rows} rows, load: {load}, in {:.0?}", started.elapsed());
    let mut rising = Vec::new();
    let slack = if runs < 1_000 { LOOSE } else { TIGHT };
    for (at, gauge) in GAUGES.into_iter().enumerate() {
        let middle_and_peak = |quarter: &mut [[u64; 4]]| {
            quarter.sort_by_key(|sample| sample[at]);
            (quarter[quarter.len() / 2][at], quarter[quarter.len() - 1][at])
        };
        let (medians, peaks): (Vec<u64>, Vec<u64>) = samples.chunks_mut(runs / 4).map(middle_and_peak).unzip();
        println!("  {gauge} in each quarter: medians {medians:?}, peaks {peaks:?}");
        // The files swing with each checkpoint, so their median depends on where a quarter begins.
        let levels = if gauge.starts_with("file") { peaks } else { medians };
        if levels[3] > levels[0].max(levels[1]) * 21 / 20 + slack[at] {
            rising.push(gauge);
        }
    }
    assert!(rising.is_empty(), "still rising: {rising:?}");
}

#[test]
#[cfg_attr(not(servers), ignore = "run scripts/test")]
fn repeated_upserts_level_off() {
    // Small writes fill the log to 16 MiB before it is folded in, which takes dozens of runs.
    // The short form writes enough for a checkpoint after each.
    levels_off("incremental, cursor: u", sized(12_000, 3_000), sized(12, 2_000));
}

#[test]
#[cfg_attr(not(servers), ignore = "run scripts/test")]
fn repeated_full_loads_level_off() {
    levels_off("full", sized(30_000, 400_000), sized(8, 60));
}

#[test]
fn a_run_starts_without_duckdbs_notes_of_freed_blocks() {
    let litter = "WITH RECURSIVE r(n) AS (SELECT 1 UNION SELECT n + 1 FROM r WHERE n < 10000) FROM r";
    let after = "SELECT sum(dead_nodes) < 1000 few, current_setting('memory_limit') most, (SELECT sum(n) FROM litter) total \
                 FROM duckdb_eviction_queues()";
    let project = Project::new(&format!(
        "memory_limit: 512MiB\nflows: {{litter: {{source: warehouse, query: {litter:?}}}, after: {{source: warehouse, query: {after:?}}}}}"
    ));
    project.cli("run -vv").exits(0).says("draining");
    assert_eq!(project.row("FROM after"), "true,512.0 MiB,50005000");
}
