//! Eight sites on a real S3 server, read by Trino and by `deltalake`.

use std::process::{Command, Stdio};
use std::time::Duration;

use serde_json::json;

use super::servers::{KEY, SECRET, Trino, s3};
use crate::support::databases::Relay;
use crate::support::{Output, Project, fill, wait_until};

const ROUNDS: u32 = 5;
const EDGES: &str = "SELECT '-9223372036854775808'::BIGINT id, 18446744073709551615::UBIGINT big,
    0.05::DECIMAL(2,2) \"unit price\", 99999999999999999999999999.999999999999::DECIMAL(38,12) wide, '5e-324'::DOUBLE d,
    true b, repeat('é', 40) || '🦆' s, '\\x00\\xFF'::BLOB raw, DATE '0001-01-01' born, TIME '23:59:59.999999' clock,
    TIMESTAMP '1582-10-10 10:00:00.123456' seen, TIMESTAMP_NS '2026-03-01 10:00:00.123456789' fine,
    TIMESTAMPTZ '2026-03-01 10:00:00.001001+02' paid, NULL::DATE AS nothing";
/// Trino 434 reads a time with a zone to the millisecond.
const EDGES_IN_TRINO: [&str; 14] = [
    "id = -9223372036854775808",
    "big = DECIMAL '18446744073709551615'",
    "unit_price = 0.05",
    "wide = DECIMAL '99999999999999999999999999.999999999999'",
    "d = 5e-324",
    "b",
    "s = lpad('🦆', 41, 'é')",
    "raw = X'00FF'",
    "born = DATE '0001-01-01'",
    "clock = '23:59:59.999999'",
    "seen = TIMESTAMP '1582-10-10 10:00:00.123456'",
    "fine = '2026-03-01 10:00:00.123456789'",
    "paid = TIMESTAMP '2026-03-01 08:00:00.001 UTC'",
    "nothing IS NULL",
];

struct Site {
    name: String,
    project: Project,
    link: Relay,
}

impl Site {
    fn new(number: u32, port: u16) -> Self {
        // The first site's rows make several files, of which the largest is sent in parts.
        let (rows, note) = if number == 0 { (24_000, "hex(randomblob(500))") } else { (300, "'x'") };
        let project = Project::empty().with_env("SECRET", SECRET);
        project.sqlite(&format!(
            "CREATE TABLE t(id INTEGER PRIMARY KEY, n INTEGER, note TEXT); {}",
            fill(rows, &format!("{number}, {note}"))
        ));
        let site = Self { name: format!("s{number}"), project, link: Relay::to(port) };
        site.configure("lake", "${SECRET}", "7d");
        site
    }

    fn configure(&self, bucket: &str, secret: &str, retain: &str) {
        let endpoint = format!("http://127.0.0.1:{}", self.link.port);
        let options = json!({ "endpoint": endpoint, "access_key_id": KEY, "secret_access_key": secret });
        let config = json!({
            "sources": { "shop": { "sqlite": "shop.db" } },
            "flows": { "t": { "source": "shop", "table": "t", "key": "id" }, "edges": { "source": "warehouse", "query": EDGES } },
            "lakes": { "hq": { "delta": format!("s3://{bucket}/erp"), "site": self.name, "options": options, "retain": retain } },
        });
        self.project.configure(&config.to_string());
    }

    /// Changes the source, and publishes into a kill or a cut link once the server has sent `bytes`.
    fn stumble(&self, round: u32, bytes: u64) {
        self.project.sqlite(&format!(
            "UPDATE t SET n = n + {round} WHERE id % 7 = {round}; DELETE FROM t WHERE id % 50 = {round};
             INSERT INTO t(id, n, note) SELECT max(id) + 1, {round}, 'new' FROM t"
        ));
        self.project.ok("run");
        self.link.go_silent_after(bytes);
        let mut publish =
            self.project.command(&["publish"]).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        wait_until("the link is silent", || self.link.is_silent() || publish.try_wait().unwrap().is_some());
        if round.is_multiple_of(2) {
            publish.kill().unwrap();
        }
        self.link.cut();
        self.link.resume();
        publish.wait().unwrap();
    }

    fn totals(&self) -> String {
        format!("{},{}", self.name, self.project.row("SELECT count(*), sum(id), sum(n) FROM t"))
    }
}

#[test]
#[ignore = "run scripts/interop"]
fn eight_sites_publish_through_kills_and_cut_links_and_trino_and_deltalake_agree_with_each() {
    let s3 = s3();
    let trino = Trino::start(&s3);
    let sites: Vec<Site> = (0..8).map(|number| Site::new(number, s3.port)).collect();
    let all_at_once = |work: &(dyn Fn(u64, &Site) + Sync)| {
        std::thread::scope(|scope| {
            (0..).zip(&sites).for_each(|(number, site)| drop(scope.spawn(move || work(number, site))))
        });
    };
    let both_agree = || {
        let totals: Vec<String> = sites.iter().map(Site::totals).collect();
        assert_eq!(
            trino.rows("SELECT _site, count(*), sum(id), sum(n) FROM delta.erp.t GROUP BY 1 ORDER BY 1"),
            totals
        );
        let mut python = Command::new(std::env::var("MIRRORPOND_TEST_DELTALAKE").unwrap() + "/bin/python");
        python.arg("-B").arg(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/suite/lakes/delta_checks.py"));
        python.args([&format!("http://127.0.0.1:{}", s3.port), KEY, SECRET]).env("AWS_EC2_METADATA_DISABLED", "true");
        assert_eq!(Vec::from_iter(Output::from(python.output().unwrap()).exits(0).stdout.lines()), totals);
    };

    all_at_once(&|number, site| {
        (1..=ROUNDS).for_each(|round| site.stumble(round, 500 + 1_500 * number * u64::from(round)));
        site.project.ok("publish");
    });
    trino.register(&["t", "edges"]);
    both_agree();

    // Once the log begins with a checkpoint, the statistics are read from there.
    sites[1].project.sqlite("ALTER TABLE t ADD seen DATETIME; UPDATE t SET seen = '2026-03-01 10:00:00', n = 0");
    all_at_once(&|_, site| {
        site.configure("lake", "${SECRET}", "1s");
        site.stumble(ROUNDS + 1, 20_000);
        site.project.ok("publish");
    });
    std::thread::sleep(Duration::from_secs(2));
    sites[1].project.ok("publish");
    both_agree();
    assert_eq!(
        trino.rows("SELECT DISTINCT _site FROM delta.erp.t WHERE seen = TIMESTAMP '2026-03-01 10:00:00'"),
        ["s1"]
    );
    assert_ne!(trino.rows("SELECT min(version) FROM delta.erp.\"t$history\""), ["0"]);
    for test in EDGES_IN_TRINO {
        assert_eq!(trino.rows(&format!("SELECT count(*) FROM delta.erp.edges WHERE {test}")), ["8"], "{test}");
    }

    let site = &sites[2];
    site.project.cli("check").exits(0).says("2 tables to s3://lake/erp");
    site.configure("lake", "not-the-secret", "7d");
    site.project.cli("check").exits(1).says("refused the keys");
    site.configure("nowhere", "${SECRET}", "7d");
    site.project.cli("publish").exits(1).says("the bucket of s3://nowhere/erp does not exist");
}
