//! Logging in and out, and what ends a session.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use super::*;

/// Gives the cookie's value.
fn log_in(served: &Served, (user, password): Login) -> String {
    let body = json!({"user": user, "password": password}).to_string();
    let response = served.request("POST", "/api/v1/login", &[JSON], &body);
    assert_eq!(response.status(), 200, "{}", response.body());
    response.headers()["set-cookie"].to_str().unwrap().split(['=', ';']).nth(1).unwrap().to_owned()
}

fn with_cookie(served: &Served, cookie: &str, method: &str, path: &str) -> u16 {
    let cookie = format!("theme=dark; mirrorpond_{}={cookie}", served.http.rsplit_once(':').unwrap().1);
    served.request(method, &format!("/api/v1{path}"), &[("cookie", &cookie), JSON], "").status().as_u16()
}

#[test]
fn a_session_outlasts_a_restart_but_not_a_log_out_or_a_change_of_its_user() {
    let project = shop();
    let served = Served::start(&project);
    let (wrong, right) = (json!({"user": "bi", "password": "x"}), json!({"user": "bi", "password": BI.1}));
    assert_eq!(served.request("POST", "/api/v1/login", &[JSON], &wrong.to_string()).status(), 401);
    let foreign = [JSON, ("sec-fetch-site", "cross-site")];
    assert_eq!(served.request("POST", "/api/v1/login", &foreign, &right.to_string()).status(), 403);
    let cookies = [BI, BI, BOSS, ("ops", &served.token), ("", &served.token)].map(|login| log_in(&served, login));
    drop(served);

    let served = Served::start(&project);
    let statuses = || cookies.each_ref().map(|cookie| with_cookie(&served, cookie, "GET", "/sources"));
    assert_eq!(statuses(), [403, 403, 200, 200, 200]);
    assert_eq!(with_cookie(&served, &cookies[0], "POST", "/logout"), 204);
    assert_eq!(statuses(), [401, 403, 200, 200, 200]);
    configure(&project, SHOP, &USERS.replace("role: admin", "role: reader"));
    assert_eq!(statuses(), [401, 403, 401, 200, 200]);
    // The name of a removed reader is the token's now, and the token no longer opens a listed one.
    configure(&project, SHOP, "boss: {password: boss-password, role: admin}, ops: {password: other, role: admin}");
    assert_eq!(statuses(), [401, 401, 401, 401, 200]);
    assert_eq!(served.get("/status")["config"]["restart_needed"], json!([]));
}

#[test]
#[cfg_attr(not(servers), ignore = "run scripts/test")]
fn a_reload_ends_the_postgres_sessions_of_the_users_that_it_changes() {
    let project = shop();
    let users =
        "same: {password: pw-1}, gone: {password: pw-1}, reset: {password: pw-1}, low: {password: pw-1, role: admin}";
    configure(&project, SHOP, users);
    let served = Served::start(&project);
    let mut sessions = ["same", "gone", "reset", "low"].map(|user| {
        let mut command = psql(&served, (user, "pw-1"));
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap()
    });
    let mut answers = || {
        sessions.each_mut().map(|session| {
            writeln!(session.stdin.as_mut().unwrap(), "FROM raw.t;").unwrap();
            BufReader::new(session.stdout.as_mut().unwrap()).lines().next().is_some()
        })
    };
    assert_eq!(answers(), [true; 4]);
    configure(&project, SHOP, "same: {password: pw-1}, reset: {password: pw-2}, low: {password: pw-1}");
    psql_query(&served, ("reset", "pw-2"), "SELECT 1").exits(0);
    assert_eq!(answers(), [true, false, false, false]);
    for mut session in sessions {
        session.wait().unwrap();
    }
}
