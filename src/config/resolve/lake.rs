//! `lakes`.

use std::time::Duration;

use delta_kernel::object_store::ClientConfigKey;
use delta_kernel::object_store::aws::AmazonS3ConfigKey as Key;
use indexmap::IndexMap;
use url::Url;

use super::values;
use crate::config::node::{At, suggest};
use crate::config::written::{self, Loose};
use crate::config::{Glob, Lake, LakeAddress, Settings};
use crate::model::{Redactor, Result, Secret, require_local};

const DEFAULT_RETAIN: Duration = Duration::from_hours(7 * 24);
const MOST_SITE_CHARS: usize = 64;
const USUAL_OPTIONS: [&str; 7] =
    ["access_key_id", "secret_access_key", "region", "endpoint", "token", "timeout", "virtual_hosted_style_request"];

pub fn lake(name: &str, written: written::Lake, at: &At<'_>, settings: &mut Settings) -> Result<Lake> {
    values::name(name, at)?;
    let (delta, delta_at) = (values::line(written.delta, &at.key("delta"))?, at.key("delta"));
    let address = if require_local(delta.as_ref()).is_ok() {
        values::refuse(at, &["options"], "a folder has no options", "remove them, or write `delta` as s3://bucket")?;
        LakeAddress::Folder(values::path(delta, &delta_at, &settings.dir)?)
    } else {
        let url = bucket_url(&delta, &delta_at)?;
        LakeAddress::Bucket { url, options: options(written.options.unwrap_or_default(), at, &mut settings.redactor)? }
    };
    let site = site(written.site, &at.key("site"))?;
    if let Some(twin) = settings.lakes.values().find(|other| other.address == address && other.site == site) {
        let cause = format!("{} has the same `delta` and `site`, so each would take the other's rows away", twin.name);
        return Err(at.error(cause, "list the tables of both under one of them"));
    }
    let tables = values::names(written.tables, &at.key("tables"))?;
    if tables.is_empty() {
        values::refuse(at, &["tables"], "the list is empty", "name some tables, or remove the key to publish all")?;
    }
    Ok(Lake {
        name: name.to_owned(),
        address,
        site,
        tables: tables.iter().map(|text| Glob::new(text)).collect(),
        retain: values::duration(written.retain.as_deref(), &at.key("retain"))?.unwrap_or(DEFAULT_RETAIN),
    })
}

/// It names a folder and a file on any system.
fn site(written: Loose, at: &At<'_>) -> Result<String> {
    let site = values::text(written.0, at)?.trim().to_owned();
    let is_plain = |c: char| c.is_ascii_alphanumeric() || c == '_' || c == '-';
    if site.len() > MOST_SITE_CHARS || !site.chars().all(is_plain) {
        let fix = format!("use up to {MOST_SITE_CHARS} of the letters a to z, digits, `-` and `_`, as in sao-paulo");
        return Err(at.is_not("a site's name", fix));
    }
    Ok(site)
}

/// It is never shown, since it may hold a key.
fn bucket_url(text: &str, at: &At<'_>) -> Result<Url> {
    let url = Url::parse(&format!("{}/", text.trim().trim_end_matches('/'))).ok();
    let Some(url) = url.filter(|url| url.scheme() == "s3" && url.has_host()) else {
        let fix = "write s3://bucket/prefix, with the server under `options.endpoint`, or the path of a folder";
        return Err(at.error("a lake is in an S3 bucket or in a folder", fix));
    };
    if has_login(&url) || url.port().is_some() || url.query().is_some() || url.fragment().is_some() {
        let fix = "write s3://bucket/prefix, and give the keys and the `endpoint` under `options`";
        return Err(at.error("the address holds more than a bucket and a prefix", fix));
    }
    Ok(url)
}

fn has_login(url: &Url) -> bool {
    !url.username().is_empty() || url.password().is_some()
}

fn options(written: IndexMap<String, Loose>, lake: &At<'_>, redactor: &mut Redactor) -> Result<Vec<(Key, Secret)>> {
    let mut options = Vec::new();
    for (name, value) in written {
        let at = lake.key("options").key(&name);
        let Ok(key) = name.to_ascii_lowercase().parse::<Key>() else {
            return Err(at.error(format!("`{name}` is not an option of S3"), suggest(&name, &USUAL_OPTIONS)));
        };
        let value = values::line(value.0, &at)?.trim().to_owned();
        match key {
            Key::AccessKeyId
            | Key::SecretAccessKey
            | Key::Token
            | Key::Client(ClientConfigKey::ProxyUrl)
            | Key::Encryption(_) => redactor.add(&value),
            Key::Endpoint | Key::S3Endpoint => {
                let url = values::url(value.clone(), &at)?;
                if has_login(&url) {
                    return Err(at.error("the endpoint holds a login", "give `access_key_id` and `secret_access_key`"));
                }
                if url.scheme() == "http" {
                    options.insert(0, (Key::Client(ClientConfigKey::AllowHttp), Secret::new("true")));
                }
            }
            Key::Bucket => return Err(at.error("`delta` names the bucket", "remove this option")),
            _ => {}
        }
        options.push((key, Secret::new(value)));
    }
    // Without keys, the library would ask a cloud's metadata address for some.
    let has = |wanted: Key| options.iter().any(|(key, _)| *key == wanted);
    if !(has(Key::AccessKeyId) && has(Key::SecretAccessKey)) {
        return Err(lake.error(
            "a bucket needs keys, and they are looked for nowhere but here",
            r#"add `options: { access_key_id: "${KEY}", secret_access_key: "${SECRET}" }`"#,
        ));
    }
    Ok(options)
}
