//! From the config as written to settings that make sense.

mod changes;
mod columns;
mod constants;
mod files;
mod flow;
mod lake;
mod masks;
mod order;
mod origin;
mod probe;
mod query_file;
mod request;
mod schedule;
mod source;
mod step;
mod users;
pub mod values;
mod variables;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use indexmap::IndexMap;
use jiff::tz::TimeZone;

pub use flow::{destination, flow};
pub use masks::disagreements;
pub use order::{check_name, cycle_error, sort};
pub use schedule::schedule;

use super::node::At;
use super::{NoticeFormat, Notify, Serve, Settings, Tls, mirror, units, written};
use crate::model::{MaskKey, Redactor, Result, Secret, words};

const DEFAULT_MEMORY: u64 = 1_000_000_000;
const DEFAULT_QUERY_TIMEOUT: Duration = Duration::from_secs(300);

pub fn settings(written: written::Config, at: &At<'_>, path: PathBuf) -> Result<Settings> {
    let dir = path.parent().unwrap_or(&path).to_owned();
    let mut redactor = Redactor::default();
    let memory_limit = written.memory_limit.map_or(Some(DEFAULT_MEMORY), |text| units::bytes(&text));
    let mut written_serve = written.serve.unwrap_or_default();
    let written_users = written_serve.users.take().unwrap_or_default();
    let mask_key = written.mask_key.map(|key| values::line(key.0, &at.key("mask_key"))).transpose()?;
    mask_key.iter().for_each(|key| redactor.add(key));
    let mut settings = Settings {
        data_dir: data_dir(written.data_dir, &at.key("data_dir"), &dir)?,
        timezone: timezone(written.timezone, &at.key("timezone"))?,
        memory_limit: memory_limit.ok_or_else(|| {
            at.key("memory_limit").is_not("a size", "write a number and a unit, such as 512MB or 2GB")
        })?,
        mask_key: mask_key.as_deref().map(MaskKey::new),
        sources: IndexMap::new(),
        flows: IndexMap::new(),
        file_flows: Arc::default(),
        mirrors: Arc::default(),
        stored: Arc::default(),
        checks: checks(written.checks, &at.key("checks"))?,
        query_files: Vec::new(),
        lakes: IndexMap::new(),
        schedules: IndexMap::new(),
        serve: serve(written_serve, &at.key("serve"), &dir, &mut redactor)?,
        users: IndexMap::new(),
        notify: written.notify.map(|written| notify(written, &at.key("notify"), &dir, &mut redactor)).transpose()?,
        redactor,
        path,
        dir,
    };
    settings.users = users::users(written_users, &at.key("serve").key("users"), &mut settings)?;
    for (name, written) in written.sources {
        let source = source::source(&name, written, &at.key("sources").key(&name), &mut settings)?;
        settings.sources.insert(name, source);
    }
    for (name, written) in written.flows {
        let flow = flow::flow(&name, written, &at.key("flows").key(&name), &mut settings)?;
        settings.flows.insert(name, flow);
    }
    settings.file_flows = Arc::new(settings.flows.clone());
    order::arrange(&mut settings.flows, &at.key("flows"))?;
    if let Some((flow, error)) = disagreements(&settings).pop() {
        return Err(at.key("flows").key(&flow).locate(error));
    }
    let mut mirrors = IndexMap::new();
    for (name, written) in written.mirrors {
        let mirror = mirror::resolve(&name, written, &at.key("mirrors").key(&name), &mut settings)?;
        mirrors.insert(name, mirror);
    }
    if !mirrors.is_empty() {
        settings.mirrors = Arc::new(mirrors);
        settings.join_stored()?;
    }
    for (name, written) in written.lakes {
        let lake = lake::lake(&name, written, &at.key("lakes").key(&name), &mut settings)?;
        settings.lakes.insert(name, lake);
    }
    for (name, written) in written.schedules {
        let schedule = schedule(&name, written, &at.key("schedules").key(&name), &settings)?;
        settings.schedules.insert(name, schedule);
    }
    Ok(settings)
}

fn checks(written: IndexMap<String, String>, at: &At<'_>) -> Result<IndexMap<String, String>> {
    for (name, sql) in &written {
        values::name(name, &at.key(name))?;
        values::warehouse_sql(Some(sql.clone()), &at.key(name))?;
    }
    Ok(written)
}

pub fn data_dir(written: Option<String>, at: &At<'_>, dir: &Path) -> Result<PathBuf> {
    values::path(written.unwrap_or_else(|| "data".to_owned()), at, dir)
}

fn timezone(written: Option<String>, at: &At<'_>) -> Result<TimeZone> {
    let Some(name) = written else { return Ok(TimeZone::system()) };
    TimeZone::get(name.trim()).ok().filter(|zone| !zone.is_unknown()).ok_or_else(|| {
        let known: Vec<String> = jiff::tz::db().available().map(|name| name.to_string()).collect();
        let fix = match words::closest(&name, &known.iter().map(String::as_str).collect::<Vec<_>>()) {
            Some(close) if !name.contains(['+', '-']) => format!("did you mean `{close}`?"),
            _ if known.is_empty() => "this machine has no time zone database: install tzdata".to_owned(),
            _ => "give its IANA name, such as Europe/Lisbon or UTC".to_owned(),
        };
        at.is_not("a time zone", fix)
    })
}

fn serve(written: written::Serve, at: &At<'_>, dir: &Path, redactor: &mut Redactor) -> Result<Serve> {
    let http = address(written.http, &at.key("http"), 7420)?;
    let postgres = address(written.postgres, &at.key("postgres"), 7432)?;
    if http == postgres && !http.ends_with(":0") {
        return Err(at.error("`http` and `postgres` have the same address", "give each a port of its own"));
    }
    let token = written.token.map(|token| values::line(token.0, &at.key("token"))).transpose()?;
    token.iter().for_each(|token| redactor.add(token));
    let allow_paths = values::names(written.allow_paths, &at.key("allow_paths"))?.into_iter().enumerate();
    let tls = |tls: written::Tls| -> Result<Tls> {
        let at = at.key("tls");
        Ok(Tls {
            cert: values::path(tls.cert, &at.key("cert"), dir)?,
            key: values::path(tls.key, &at.key("key"), dir)?,
        })
    };
    Ok(Serve {
        http,
        postgres,
        token: token.map(Secret::new),
        allow_paths: allow_paths
            .map(|(index, path)| values::path(path, &at.key("allow_paths").item(index), dir))
            .collect::<Result<_>>()?,
        tls: written.tls.map(tls).transpose()?,
        query_timeout: values::duration(written.query_timeout.as_deref(), &at.key("query_timeout"))?
            .unwrap_or(DEFAULT_QUERY_TIMEOUT),
    })
}

/// A port alone is on loopback.
fn address(written: Option<written::Loose>, at: &At<'_>, default: u16) -> Result<String> {
    let text = written.map_or_else(|| default.to_string(), |text| text.0);
    let (host, port) = text.trim().rsplit_once(':').unwrap_or(("127.0.0.1", text.trim()));
    match (url::Host::parse(host), port.parse::<u16>()) {
        (Ok(_), Ok(port)) => Ok(format!("{host}:{port}")),
        _ => Err(at.is_not("an address", format!("write a host and a port, such as 127.0.0.1:{default}"))),
    }
}

fn notify(written: written::Notify, at: &At<'_>, dir: &Path, redactor: &mut Redactor) -> Result<Notify> {
    if written.webhook.is_none() && written.command.is_none() && written.heartbeat.is_none() {
        return Err(at.error("there is nobody to notify", "add `webhook` or `command`, or remove `notify`"));
    }
    if written.webhook.is_none() {
        values::refuse(at, &["format"], "only a webhook has a format", "add `webhook`, or remove `format`")?;
    }
    let mut secret_url = |written: Option<String>, key: &str| -> Result<Option<Secret>> {
        written.iter().for_each(|url| redactor.add(url));
        let url = written.map(|url| values::url(url, &at.key(key))).transpose()?;
        url.iter().for_each(|url| redactor.add(url.as_str()));
        Ok(url.map(Secret::new))
    };
    Ok(Notify {
        webhook: secret_url(written.webhook, "webhook")?,
        command: written.command.map(|command| values::command(command, &at.key("command"), dir)).transpose()?,
        format: written.format.unwrap_or(NoticeFormat::Json),
        heartbeat: secret_url(written.heartbeat, "heartbeat")?,
    })
}
