//! Readers and admins, on both ports.

mod guessing;
mod rights;
mod sessions;

use std::process::Command;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use crate::support::served::Served;
use crate::support::{Output, Project};

/// A name and its password.
type Login<'a> = (&'a str, &'a str);

const BI: Login = ("bi", "pé:ssword 1");
const BOSS: Login = ("boss", "boss-password");
const USERS: &str = "bi: {password: 'pé:ssword 1', role: reader}, boss: {password: boss-password, role: admin}";
const SHOP: &str = "sources: {shop: {sqlite: shop.db}}\nflows: {t: {source: shop, table: t, key: id, into: raw.t}}";
const JSON: (&str, &str) = ("content-type", "application/json");

/// `top` is the config but for `serve`.
fn configure(project: &Project, top: &str, users: &str) {
    project.configure(&format!(
        "{top}\nserve: {{http: '127.0.0.1:0', postgres: '127.0.0.1:0', allow_paths: [.], users: {{{users}}}}}\n"
    ));
}

fn shop() -> Project {
    let project = Project::empty();
    project.sqlite("CREATE TABLE t(id INTEGER PRIMARY KEY); INSERT INTO t VALUES (7)");
    configure(&project, SHOP, USERS);
    project.ok("run");
    project
}

/// Sends a request such as `GET /metrics`, and gives the status and the answer.
fn send(served: &Served, (user, password): Login, request: &str, body: &str) -> (u16, String) {
    let (method, path) = request.split_once(' ').unwrap();
    let basic = format!("Basic {}", BASE64_STANDARD.encode(format!("{user}:{password}")));
    let response = served.request(method, path, &[("authorization", &basic), JSON], body);
    (response.status().as_u16(), response.into_body())
}

fn query(served: &Served, login: Login, sql: &str) -> (u16, String) {
    send(served, login, "POST /api/v1/query", &json!({"sql": sql, "format": "csv"}).to_string())
}

fn psql(served: &Served, (user, password): Login) -> Command {
    let (host, port) = served.postgres.rsplit_once(':').unwrap();
    let mut command = Command::new("psql");
    command.env_clear().env("PATH", std::env::var_os("PATH").unwrap()).env("LC_ALL", "C.UTF-8");
    command.env("PGPASSWORD", password).args(["-XAtq", "-h", host, "-p", port, "-U", user, "warehouse"]);
    command
}

fn psql_query(served: &Served, login: Login, sql: &str) -> Output {
    psql(served, login).args(["-c", sql]).output().expect("scripts/test installs psql").into()
}

#[test]
fn a_name_has_its_own_password_or_else_the_token_and_runs_record_it() {
    let project = shop();
    let served = Served::start(&project);
    let (token, pasted) = (served.token.as_str(), format!(" {} \n", served.token));
    let me = |login| send(&served, login, "GET /api/v1/me", "");
    assert_eq!(me(BI), (200, r#"{"user":"bi","role":"reader"}"#.into()));
    assert_eq!(me(BOSS), (200, r#"{"user":"boss","role":"admin"}"#.into()));
    assert_eq!(me(("ops", &pasted)), (200, r#"{"user":"ops","role":"admin"}"#.into()));
    assert_eq!(served.request("GET", &format!("/login?token=+{token}%0A"), &[], "").status(), 303);
    for wrong in [("bi", token), ("bi", BOSS.1), ("bi", ""), ("BI", BI.1), ("", BI.1), ("boss", " boss-password")] {
        assert_eq!(me(wrong).0, 401, "{wrong:?}");
    }

    let job = r#"{"command": "run"}"#;
    assert_eq!(send(&served, BOSS, "POST /api/v1/jobs", job).0, 200);
    assert_eq!(served.api("POST", "/jobs", job).0, 200);
    project.ok("run");
    served.api("PUT", "/schedules/hourly", r#"{"every": "1h", "steps": "t"}"#);
    crate::support::wait_until("the timer has run", || served.get("/runs")[4].is_object());
    let starters: Value = project.cli("runs --json").json_lines().iter().map(|run| run["started_by"].clone()).collect();
    assert_eq!(starters, json!([null, "command line", "token", "boss", "command line"]));
    project.cli("runs").says("boss");
    project.cli("runs 2").says("by        boss");
}

#[test]
fn mistakes_in_the_users_are_refused_without_showing_a_password() {
    for (users, words) in [
        ("bi: {role: reader}", "password"),
        ("bi: {password: ' '}", "is empty"),
        ("bi: {password: hidden-1, role: owner}", "reader"),
        ("'a:b': {password: hidden-1}", "colon"),
        ("bi: {password: hidden-token}", "could log in as an admin"),
        ("bi: hidden-1", "serve.users.bi"),
    ] {
        let project = Project::new(&format!("serve: {{token: hidden-token, users: {{{users}}}}}"));
        let said = project.cli("status").exits(2).says(words).text();
        assert!(!said.contains("hidden"), "{said}");
    }
}
