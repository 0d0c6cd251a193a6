//! Logging in, the frame around the pages, and what other sites' pages can do.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;

use serde_json::json;

use super::browser::{Browser, ENTER};
use super::{console, shop};
use crate::support::served::Served;

/// Serves `page` on another port of this host, which cookies take for the same site. Gives its URL.
fn other_site(page: String) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    let head =
        format!("HTTP/1.1 200 OK\r\ncontent-type: text/html\r\nconnection: close\r\ncontent-length: {}", page.len());
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let answer = format!("{head}\r\n\r\n{page}");
            // A browser may open a connection and never use it.
            std::thread::spawn(move || {
                BufReader::new(&stream).lines().map_while(Result::ok).find(String::is_empty);
                drop(stream.write_all(answer.as_bytes()));
            });
        }
    });
    url
}

#[test]
#[cfg_attr(not(servers), ignore = "run scripts/test")]
fn another_sites_page_cannot_drive_the_api() {
    let project = shop();
    let (served, browser) = console(&project);
    assert_eq!(served.api("PUT", "/schedules/manual", r#"{"steps": ["orders"]}"#).0, 200);
    let http = &served.http;
    let pause = format!("{http}/api/v1/schedules/manual/pause");
    let page = format!(
        "<form method=post action='{pause}'><button>Win a prize</button></form><iframe src='{http}/'></iframe>"
    );
    browser.open(&other_site(page));

    let attempt = |url: &str, options: &str| {
        browser.eval(&format!(
            "fetch('{url}', {{credentials: 'include', {options}}}).then((r) => r.status, () => 'blocked')"
        ))
    };
    let job = "method: 'POST', headers: {'content-type': 'application/json'}, body: JSON.stringify({command: 'run'})";
    assert_eq!(attempt(&format!("{http}/api/v1/status"), ""), "blocked");
    assert_eq!(attempt(&format!("{http}/api/v1/jobs"), job), "blocked");
    // These two do reach the server, with the cookie.
    assert_eq!(attempt(&format!("{http}/api/v1/jobs"), &format!("mode: 'no-cors', {job}")), 0);
    assert_eq!(attempt(&pause, "mode: 'no-cors', method: 'POST'"), 0);
    assert!(browser.faults().contains("frame-ancestors"), "the console must refuse to be framed");
    browser.click("Win a prize");
    browser.sees("body", "another site's page may not use this API");
    assert_eq!(served.get("/runs"), json!([]));
    assert_eq!(served.get("/schedules")[0]["paused"], false);

    browser.open(http);
    assert_eq!(attempt(&pause, "method: 'POST'"), 200, "the same request works from the console");
}

#[test]
#[cfg_attr(not(servers), ignore = "run scripts/test")]
fn the_frame_keeps_its_theme_fits_a_narrow_window_and_tells_of_trouble() {
    let project = shop();
    project.ok("run");
    let (served, browser) = (Served::start(&project), Browser::start());
    browser.open(&format!("{}/login?token=guess", served.http));
    browser.sees("[role=alert]:not([hidden])", "That token is wrong");
    browser.fill("Password or token", &format!("{} {ENTER}", served.token));
    browser.sees("main", "Live rows 12");

    let background = || browser.eval("getComputedStyle(document.body).backgroundColor");
    browser.click("Light");
    let light = background();
    browser.click("Dark");
    browser.open(&served.http);
    assert_ne!(background(), light);

    browser.resize(400);
    let pages = [("Schedules", "No schedules"), ("Runs", "manual"), ("SQL", "orders"), ("Flows", "Live rows")];
    for (page, words) in pages {
        browser.click(page);
        browser.sees("main", words);
        assert_eq!(browser.eval("document.body.scrollWidth > innerWidth"), false, "{page} overflows");
    }
    let markup = browser.eval("(async () => (document.body.innerHTML = '<b>'))().catch(() => 'refused')");
    assert_eq!(markup, "refused");

    project.configure("flows: [");
    browser.sees("#alerts", "The config is invalid");
    browser.forget_login();
    browser.sees("#alerts", "You are logged out");
    drop(served);
    browser.sees("#alerts", "mirrorpond does not answer");
}
