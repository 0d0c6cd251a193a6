//! `mirrorpond demo`

mod shop;

use std::path::{Path, PathBuf};
use std::time::Duration;

use super::{job, serve};
use crate::cli::invocation::{Exit, Invocation};
use crate::cli::output;
use crate::config::{self, Role, Settings};
use crate::model::words::{count, number, shell_word};
use crate::model::{Error, Result, require_local};
use crate::os::signals;
use crate::scheduler::Job;
use crate::state::{Overwrite, State};
use crate::warehouse::query::{Format, Query};
use crate::warehouse::{Access, Warehouse};
use shop::Shop;

const CONFIG: &str = include_str!("mirrorpond.yaml");
/// The console's dashboard: each query's name, chart and SQL.
const DASHBOARD: [(&str, &str, &str); 3] = [
    (
        "Orders",
        "table",
        "SELECT count(*) - count(_deleted_at) AS live, count(_deleted_at) AS cancelled FROM orders__all",
    ),
    ("Sales by day", "line", "SELECT day, total FROM sales_by_day ORDER BY day"),
    (
        "Sales by category",
        "bar",
        "SELECT category, sum(total) AS total\nFROM orders JOIN products ON products.id = product_id\nGROUP BY category\nORDER BY total DESC",
    ),
];
const HARBOUR: &str = "harbour.db";
const CANCELLED: u32 = 3;
const TRADE_EVERY: Duration = Duration::from_secs(2);

#[derive(clap::Args)]
pub struct Args {
    /// Where to make the sample project
    #[arg(default_value = "mirrorpond-demo")]
    dir: PathBuf,
    /// Then serve it, while the shop keeps selling and cancelling
    #[arg(long)]
    serve: bool,
}

pub fn run(args: Args, invocation: &Invocation) -> Result<Exit> {
    require_local(&args.dir)?;
    let mut shop = set_up(&args.dir)?;
    // An earlier release's demo had no branch.
    let harbour = Shop::reopen(&args.dir.join(HARBOUR));
    let settings = config::load(&args.dir.join("mirrorpond.yaml"))?;
    fill_dashboard(&State::open(&settings)?)?;
    let story = Story { settings: &settings, harbour, json: invocation.json };
    story.tell(&mut shop)?;
    if !args.serve {
        story.say(format!("\n{} is now an ordinary project. Try:", args.dir.display()));
        story.say(format!("  cd {}", shell_word(&args.dir.to_string_lossy())));
        story.say("  mirrorpond status");
        story.say("  mirrorpond query \"FROM sales_by_day ORDER BY day DESC LIMIT 7\"");
        story.say("  mirrorpond demo . --serve");
        return Ok(Exit::Success);
    }

    story.say("\nThe shop now keeps selling and cancelling. Open the link below to watch the probe and the sweep.\n");
    let cancel = signals::cancel();
    std::thread::spawn(move || {
        while cancel.sleep(TRADE_EVERY).is_ok() {
            if let Err(error) = shop.trade() {
                tracing::warn!("{error}");
            }
        }
    });
    serve::serve(settings)
}

/// Makes the project, or takes up the one that an earlier demo left.
fn set_up(dir: &Path) -> Result<Shop> {
    let failed = |error: std::io::Error| Error::failed(format!("cannot set up {}: {error}", dir.display()));
    let (file, config) = (dir.join("shop.db"), dir.join("mirrorpond.yaml"));
    if config.exists()
        && let Some(shop) = Shop::reopen(&file)
    {
        return Ok(shop);
    }
    if let Some(taken) = [&file, &config, &dir.join(HARBOUR), &dir.join("data")].into_iter().find(|path| path.exists())
    {
        return Err(Error::usage(format!("{} already exists, and is not the demo's", taken.display()))
            .hint("name a new folder: mirrorpond demo DIR"));
    }
    std::fs::create_dir_all(dir).map_err(failed)?;
    Shop::create(&dir.join(HARBOUR), 1..=800)?;
    let shop = Shop::create(&file, 801..=2_400)?;
    std::fs::write(config, CONFIG).map_err(failed)?;
    Ok(shop)
}

fn fill_dashboard(state: &State) -> Result<()> {
    if state.saved_queries()?.is_empty() {
        for (name, chart, sql) in DASHBOARD {
            state.save_query(name, sql, &serde_json::json!({ "kind": chart }), None, &Overwrite::Anything(true))?;
        }
    }
    Ok(())
}

struct Story<'a> {
    settings: &'a Settings,
    harbour: Option<Shop>,
    json: bool,
}

impl Story<'_> {
    fn tell(&self, shop: &mut Shop) -> Result<()> {
        let load =
            Job::Run { flows: Vec::new(), full: false, period: None, force: false, dry_run: false, together: false };
        let sweep = Job::Sweep { flows: vec!["orders".to_owned()], force: false, dry_run: false };

        self.say("1. A small shop and its branch keep their orders in a database each. Load both into the warehouse.");
        self.command("run", &load)?;
        self.compare(shop)?;

        let cancelled = shop.cancel_largest(CANCELLED)?;
        let ids: Vec<String> = cancelled.iter().map(i64::to_string).collect();
        self.say(format!(
            "\n2. The shop cancels its largest orders ({}) by deleting them. Load again.",
            ids.join(", ")
        ));
        self.command("run", &load)?;
        self.compare(shop)?;
        self.say("   The run is green, but an incremental load never sees a deleted row.");

        self.say("\n3. A sweep asks each database which keys still exist, and soft-deletes the rest.");
        self.command("sweep orders", &sweep)?;
        self.compare(shop)?;

        self.say("\n4. The totals built on the orders follow at their next run.");
        self.command("run", &load)?;

        let sql = format!(
            "SELECT id, total, _deleted_why, _deleted_run FROM orders__all WHERE id IN ({}) ORDER BY id",
            ids.join(", ")
        );
        self.say("\n5. Nothing was destroyed. The view hides the soft-deleted rows, and `undo` can restore them.");
        self.say(format!("\n$ mirrorpond query \"{sql}\""));
        self.say(self.query(&sql, Format::Table)?.trim_end());
        Ok(())
    }

    /// With `--json`, stdout carries the runs alone.
    fn say(&self, text: impl std::fmt::Display) {
        if self.json { output::note(text) } else { output::line(text) }
    }

    fn command(&self, line: &str, job: &Job) -> Result<()> {
        self.say(format!("\n$ mirrorpond {line}"));
        match job::printed(self.settings.clone(), job, self.json)? {
            Exit::Success => Ok(()),
            _ => Err(Error::failed("the demo stopped, since that run did not succeed")),
        }
    }

    fn query(&self, sql: &str, format: Format) -> Result<String> {
        let mut printed = Vec::new();
        let query = Query { sql, cancel: &signals::cancel(), time_limit: None, setup: None, role: Role::Admin };
        Warehouse::open(self.settings, Access::Read)?.write_result(query, format, &mut printed)?;
        Ok(String::from_utf8_lossy(&printed).into_owned())
    }

    fn compare(&self, shop: &Shop) -> Result<()> {
        let csv = self.query("SELECT count(*), (coalesce(sum(total), 0) * 100)::BIGINT FROM orders", Format::Csv)?;
        let cells = csv.lines().nth(1).and_then(|line| line.split_once(','));
        let mirrored = cells.and_then(|(orders, cents)| Some((orders.parse().ok()?, cents.parse().ok()?)));
        let mirrored = mirrored.ok_or_else(|| Error::failed(format!("cannot read the totals from {csv}")))?;
        let (own, branch) = (shop.totals()?, self.harbour.as_ref().map_or(Ok((0, 0)), Shop::totals)?);
        let actual = (own.0 + branch.0, own.1 + branch.1);
        let words = |(orders, cents): (u64, u64)| {
            format!("{}, {}.{:02}", count(orders, "order"), number(cents / 100), cents % 100)
        };
        self.say(format!("\n   shops:      {}", words(actual)));
        self.say(format!(
            "   warehouse:  {}   {}",
            words(mirrored),
            if mirrored == actual { "right" } else { "WRONG" }
        ));
        Ok(())
    }
}
