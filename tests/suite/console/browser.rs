//! Headless Chromium, driven through chromedriver. Controls are found by their labels, as a user finds them.

use std::fs::File;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use tempfile::TempDir;
use ureq::http::Request;

use crate::support::wait_until;

pub const ENTER: &str = "\u{e007}";
const TAB: &str = "\u{e004}";
pub const ESCAPE: &str = "\u{e00c}";
pub const CONTROL: &str = "\u{e009}";
const RELEASE: &str = "\u{e000}";

const FLAGS: [&str; 9] = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-dev-shm-usage",
    "--window-size=1280,1200",
];
/// Looks in the open dialog, if there is one. Of several controls with one label, gives the last.
const FIND: &str = "const [selector, label] = arguments;
    const scope = document.querySelector('dialog[open]') ?? document;
    const labelOf = (e) => e.ariaLabel ?? (e.querySelector('strong') ?? e).textContent.trim();
    return [...scope.querySelectorAll(selector)].findLast((e) => labelOf(e) === label) ?? null;";

/// Closes the browser and its driver when it is dropped.
pub struct Browser {
    driver: Child,
    /// The driver's URL, and then the session's.
    url: String,
    dir: TempDir,
}

fn on_path(names: &[&str]) -> PathBuf {
    let folders: Vec<PathBuf> = std::env::split_paths(&std::env::var_os("PATH").unwrap()).collect();
    let mut candidates = names.iter().flat_map(|name| folders.iter().map(move |folder| folder.join(name)));
    candidates.find(|path| path.is_file()).unwrap_or_else(|| panic!("{} is not on PATH; run scripts/test", names[0]))
}

fn is_root() -> bool {
    #[cfg(unix)]
    // SAFETY: `geteuid` takes nothing and cannot fail.
    return unsafe { libc::geteuid() } == 0;
    #[cfg(not(unix))]
    false
}

impl Browser {
    pub fn start() -> Self {
        let dir = TempDir::new().unwrap();
        let log = dir.path().join("driver.log");
        let mut command = Command::new(on_path(&["chromedriver"]));
        command.arg("--port=0").stdin(Stdio::null()).stdout(File::create(&log).unwrap()).stderr(Stdio::null());
        let mut browser = Self { driver: command.spawn().unwrap(), url: String::new(), dir };
        wait_until("chromedriver listens", || {
            let said = std::fs::read_to_string(&log).unwrap();
            assert!(browser.driver.try_wait().unwrap().is_none(), "chromedriver ended:\n{said}");
            let port = said.split_once("successfully on port ").and_then(|(_, rest)| rest.split_once('.'));
            port.inspect(|(port, _)| browser.url = format!("http://127.0.0.1:{port}/session")).is_some()
        });
        let mut args = FLAGS.map(str::to_owned).to_vec();
        args.push(format!("--user-data-dir={}", browser.dir.path().join("profile").display()));
        args.extend(is_root().then(|| "--no-sandbox".to_owned()));
        let options = json!({
            "binary": on_path(&["chromium", "chromium-browser", "google-chrome"]),
            "args": args,
            "prefs": {"download.default_directory": browser.dir.path()},
        });
        let wanted = json!({"goog:chromeOptions": options, "goog:loggingPrefs": {"browser": "SEVERE"}});
        let session = browser.post("", &json!({"capabilities": {"alwaysMatch": wanted}})).unwrap();
        browser.url = format!("{}/{}", browser.url, session["sessionId"].as_str().unwrap());
        browser
    }

    fn send(&self, method: &str, path: &str, body: &Value) -> Result<Value, String> {
        let agent = ureq::Agent::config_builder().http_status_as_error(false).proxy(None).build().new_agent();
        let request = Request::builder().method(method).uri(format!("{}{path}", self.url));
        let mut response = agent.run(request.body(body.to_string()).unwrap()).map_err(|error| error.to_string())?;
        let answer: Value = serde_json::from_reader(response.body_mut().as_reader()).map_err(|e| e.to_string())?;
        if response.status().is_success() {
            Ok(answer["value"].clone())
        } else {
            Err(answer["value"]["message"].to_string())
        }
    }

    fn post(&self, path: &str, body: &Value) -> Result<Value, String> {
        self.send("POST", path, body)
    }

    pub fn open(&self, url: &str) {
        self.post("/url", &json!({"url": url})).unwrap();
    }

    pub fn reload(&self) {
        self.post("/refresh", &json!({})).unwrap();
    }

    pub fn back(&self) {
        self.post("/back", &json!({})).unwrap();
    }

    /// A window cannot be as narrow as a phone, so this sets the size of the page itself.
    pub fn resize(&self, width: u32) {
        let size = json!({"width": width, "height": 1200, "deviceScaleFactor": 1, "mobile": false});
        self.post("/goog/cdp/execute", &json!({"cmd": "Emulation.setDeviceMetricsOverride", "params": size})).unwrap();
    }

    /// The texts that reach past the side of their card or of the window.
    pub fn overflowing(&self) -> Value {
        self.eval(
            "[...document.querySelectorAll('main :is(h1, h2, p, dd, td, text, button)')].filter((e) => {
                const [own, card] = [e, e.closest('.card') ?? document.body].map((x) => x.getBoundingClientRect());
                const limit = Math.min(card.right, innerWidth);
                const isCut = e instanceof HTMLElement && e.scrollWidth > own.width + 2;
                return own.width && (own.left < card.left || own.right > limit || isCut);
            }).map((e) => e.textContent).join()",
        )
    }

    pub fn forget_login(&self) {
        self.send("DELETE", "/cookie", &json!({})).unwrap();
    }

    /// The value of a JavaScript expression, awaited.
    #[track_caller]
    pub fn eval(&self, expression: &str) -> Value {
        self.post("/execute/sync", &json!({"script": format!("return {expression}"), "args": []})).unwrap()
    }

    /// Like `wait_until`, but a failure tells what the page showed.
    #[track_caller]
    fn retry(&self, mut attempt: impl FnMut() -> Result<(), String>) {
        let deadline = Instant::now() + Duration::from_secs(90);
        while let Err(error) = attempt() {
            assert!(Instant::now() < deadline, "{error}\nthe page shows:\n{}", self.eval("document.body.innerText"));
            std::thread::sleep(Duration::from_millis(100));
        }
    }

    /// Waits until an element that matches `selector` shows `words`. Any white space counts as one space.
    #[track_caller]
    pub fn sees(&self, selector: &str, words: &str) {
        let script = "return [...document.querySelectorAll(arguments[0])]
            .some((e) => (e.innerText ?? e.textContent).replace(/\\s+/g, ' ').includes(arguments[1]))";
        self.retry(|| match self.post("/execute/sync", &json!({"script": script, "args": [selector, words]}))? {
            Value::Bool(true) => Ok(()),
            _ => Err(format!("no {selector} shows {words:?}")),
        });
    }

    #[track_caller]
    pub fn count(&self, selector: &str) -> u64 {
        self.eval(&format!("document.querySelectorAll({}).length", json!(selector))).as_u64().unwrap()
    }

    #[track_caller]
    fn act(&self, selector: &str, label: &str, action: &str, body: &Value) {
        self.retry(|| {
            let found = self.post("/execute/sync", &json!({"script": FIND, "args": [selector, label]}))?;
            let id = found.as_object().and_then(|element| element.values().next()?.as_str());
            let id = id.ok_or_else(|| format!("no {selector} is labelled {label:?}"))?;
            self.post(&format!("/element/{id}/{action}"), body).map(drop)
        });
    }

    #[track_caller]
    pub fn click(&self, label: &str) {
        self.act("a, button, label, option", label, "click", &json!({}));
    }

    /// Submits the dialog, and waits until it has closed.
    #[track_caller]
    pub fn submit(&self, label: &str) {
        self.click(label);
        self.sees_no_dialog();
    }

    /// Waits until neither the page nor its address has one.
    #[track_caller]
    pub fn sees_no_dialog(&self) {
        let is_open = "Boolean(document.querySelector('dialog')) || /[?&](edit|new)=/.test(location.hash)";
        self.retry(|| if self.eval(is_open) == false { Ok(()) } else { Err("the dialog stays open".into()) });
    }

    /// Types over what the field holds.
    #[track_caller]
    pub fn fill(&self, label: &str, text: &str) {
        self.type_into(label, &format!("{CONTROL}a{RELEASE}{text}"));
    }

    #[track_caller]
    pub fn type_into(&self, label: &str, keys: &str) {
        self.act("input, textarea", label, "value", &json!({"text": keys}));
    }

    /// Presses and releases each key, wherever the focus is.
    pub fn press(&self, keys: &str) {
        let strokes = keys.chars().flat_map(|key| ["keyDown", "keyUp"].map(|kind| json!({"type": kind, "value": key})));
        let keyboard = json!({"type": "key", "id": "keyboard", "actions": strokes.collect::<Vec<_>>()});
        self.post("/actions", &json!({"actions": [keyboard]})).unwrap();
    }

    #[track_caller]
    pub fn tab_to(&self, label: &str) {
        let reached = (0..60).any(|_| {
            self.press(TAB);
            self.focus() == label
        });
        assert!(reached, "Tab never reaches {label}");
    }

    /// The label of the control that has the focus.
    pub fn focus(&self) -> Value {
        self.eval("document.activeElement.ariaLabel ?? document.activeElement.textContent")
    }

    #[track_caller]
    pub fn downloaded(&self, name: &str) -> String {
        let path = self.dir.path().join(name);
        wait_until("the download ends", || path.metadata().is_ok_and(|file| file.len() > 0));
        std::fs::read_to_string(path).unwrap()
    }

    /// What scripts threw and the security policy blocked since the last call. A refused request is no fault.
    pub fn faults(&self) -> String {
        let log = self.post("/se/log", &json!({"type": "browser"})).unwrap();
        log.as_array().unwrap().iter().filter(|entry| entry["source"] != "network").map(Value::to_string).collect()
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        drop(self.send("DELETE", "", &json!({})));
        drop(self.driver.kill());
        drop(self.driver.wait());
    }
}
