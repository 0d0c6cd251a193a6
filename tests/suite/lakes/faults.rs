//! Mistakes in the config, kills, and lakes that refuse or are damaged.

use super::{Lake, T, THREE_ROWS, configure, load_and_publish, site};
use crate::http::server::{Server, ok, reply};
use crate::support::Project;

const KEYS: &str = "access_key_id: AKIAOPENSESAME, secret_access_key: hunter2hunter2";

fn with_lake(project: &Project, keys: &str) {
    project.configure(&format!("sources: {{shop: {{sqlite: shop.db}}}}\nflows: {{{T}}}\nlakes: {{hq: {{{keys}}}}}\n"));
}

#[test]
fn a_wrong_lake_is_refused_with_its_fix_and_without_its_keys() {
    let project = Project::on_sqlite(THREE_ROWS, T);
    project.cli("publish").exits(2).says("no lake is configured");
    let bucket = |options: &str| format!("delta: 's3://b', site: a, options: {{{options}}}");
    for (keys, words) in [
        (bucket("endpoint: 'http://127.0.0.1:1'"), "a bucket needs keys"),
        (bucket(&format!("{KEYS}, endpoint: 'http://u:hunter2@127.0.0.1:1'")), "the endpoint holds a login"),
        (bucket(&format!("{KEYS}, endpoint: '127.0.0.1:1'")), "not an http or https URL"),
        (bucket(&format!("{KEYS}, endpiont: x")), "did you mean `endpoint`?"),
        ("delta: 's3://u:hunter2@b/erp', site: a".to_owned(), "more than a bucket and a prefix"),
        ("delta: 'gs://b', site: a".to_owned(), "in an S3 bucket or in a folder"),
        ("delta: lake, site: 'a/b'".to_owned(), "not a site's name"),
        (format!("delta: lake, site: a, options: {{{KEYS}}}"), "a folder has no options"),
        ("delta: lake, site: a}, twin: {delta: ./lake, site: a".to_owned(), "hq has the same `delta` and `site`"),
    ] {
        with_lake(&project, &keys);
        assert!(!project.cli("status").exits(2).says(words).text().contains("hunter2"));
    }
    with_lake(&project, "delta: lake, site: a");
    project.cli("publish qh").exits(2).says("did you mean hq?");
    project.cli("check").exits(0).says("lake hq: 1 table to").says("the first publish makes it");
    project.cli("publish").exits(1).says("there is nothing to publish yet");
}

#[test]
fn a_bucket_that_refuses_gives_the_cause_and_never_the_keys() {
    let (project, server) =
        (Project::on_sqlite(THREE_ROWS, T).with_env("MIRRORPOND_LOG", "trace"), Server::new(|_| ok("")));
    project.ok("run");
    with_lake(&project, &format!("delta: 's3://b/erp', site: a, options: {{{KEYS}, endpoint: '{}'}}", server.url));
    let both_say = |words: &str| {
        for command in ["check", "publish"] {
            let text = project.cli(command).exits(1).says(words).text() + &project.cli("runs --json").text();
            assert!(!text.contains("hunter2") && !text.contains("OPENSESAME"), "{text}");
        }
    };
    for (status, code, words) in [
        (403, "SignatureDoesNotMatch", "s3://b/erp refused the keys"),
        (404, "NoSuchBucket", "the bucket of s3://b/erp does not exist"),
        (400, "Strange", "Strange"),
    ] {
        server.answer(move |request| {
            reply(status, &[], format!("<Error><Code>{code}</Code>{}</Error>", request.headers))
        });
        both_say(words);
    }
    server.answer(|request| match request.line.split_once(' ').unwrap() {
        ("GET", path) if path.contains("list-type") => ok("<ListBucketResult/>"),
        ("GET", _) => reply(404, &[], "<Error><Code>NoSuchKey</Code></Error>"),
        ("POST", _) => ok("<DeleteResult><Deleted><Key>x</Key></Deleted></DeleteResult>"),
        _ => reply(200, &["ETag: \"1\""], ""),
    });
    both_say("ignores conditional writes");
    drop(server);
    project.cli("publish").exits(1).says("cannot reach s3://b/erp");
}

#[test]
#[cfg(feature = "failpoints")]
fn a_kill_at_any_step_leaves_the_old_rows_or_the_new_and_the_next_publish_catches_up() {
    let lake = Lake::new();
    let north = site(&lake, "north", THREE_ROWS, T);
    north.ok("publish");
    let values = || lake.query("main/t", "SELECT v, count(*) FROM t WHERE id = 1 GROUP BY v");
    let steps = [("after-lake-upload", false), ("before-lake-commit", false), ("after-lake-commit", true)];
    for (version, (step, has_committed)) in (1..).zip(steps) {
        let (old, new) = (values(), vec![format!("{step},1")]);
        north.sqlite(&format!("UPDATE t SET v = '{step}' WHERE id = 1"));
        north.ok("run");
        let killed = north.command(&["publish"]).env("MIRRORPOND_FAILPOINT", step).output().unwrap();
        assert_eq!(killed.stdout, b"");
        assert_eq!(&values(), if has_committed { &new } else { &old });
        assert_eq!(north.report("status --problems", 3)["lakes"][0]["health"], "failing");
        let line = north.ok("publish");
        assert_eq!((values(), &line["version"], &line["bytes"]), (new, &version.into(), &0.into()));
    }
}

#[test]
fn a_lost_file_is_sent_again_and_a_lost_folder_is_not_made_anew() {
    let lake = Lake::new();
    let north = site(&lake, "north", THREE_ROWS, T);
    north.ok("publish");
    let file = lake.paths("main/t/_site=north/*").remove(0);
    std::fs::write(&file, "cut short").unwrap();
    north.ok("publish");
    assert_eq!(lake.rows().len(), 3);
    std::fs::remove_file(&file).unwrap();
    north.cli("publish").exits(0).says("3 rows in the tables that changed");
    assert_eq!(lake.rows().len(), 3);

    std::fs::remove_dir_all(lake.folder()).unwrap();
    north.cli("publish").exits(1).says("mount it again");
    std::fs::create_dir(lake.folder()).unwrap();
    for command in ["check", "publish"] {
        north.cli(command).exits(1).says("mount it again");
    }
    north.cli("publish --force").exits(0).says("it is filled again");
    assert_eq!(lake.rows().len(), 3);

    let commit = lake.paths("main/t/_delta_log/*.json").remove(0);
    let text = std::fs::read_to_string(&commit).unwrap();
    std::fs::write(&commit, text.replace(r#""partitionColumns":["_site"]"#, r#""partitionColumns":[]"#)).unwrap();
    north.cli("publish --rebuild --force").exits(1).says("a Delta table that mirrorpond did not make");
    std::fs::write(&commit, "damaged").unwrap();
    north.cli("publish").exits(1).says("main/t/_delta_log").says("move the table's folder away");
    for (folder, code, words) in [(commit, 1, "a file stands where"), (lake.folder().join("a%20b"), 2, "for an escape")]
    {
        configure(&north, &folder, "north", T, "");
        north.cli("publish").exits(code).says(words);
    }
    configure(&north, &lake.folder().join("100% é#"), "north", T, "");
    assert_eq!(load_and_publish(&north)["version"], 0);
}
