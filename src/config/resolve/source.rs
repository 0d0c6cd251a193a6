//! Sources, and the secrets in them.

use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use percent_encoding::percent_decode_str;

use super::origin::WAREHOUSE;
use super::{constants, values};
use crate::config::node::At;
use crate::config::written::{self, Dialect};
use crate::config::{DialectName, Http, Odbc, Settings, Source, SourceKind, connection};
use crate::model::{Redactor, Result, Secret};

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(600);
const DEFAULT_CONNECTIONS: u32 = 2;
/// Masking their values would only garble messages.
const PUBLIC_HEADERS: [&str; 4] = ["accept", "accept-language", "content-type", "user-agent"];
const SHORTEST_HEADER_SECRET: usize = 4;

pub fn source(name: &str, mut written: written::Source, at: &At<'_>, settings: &mut Settings) -> Result<Source> {
    values::name(name, at)?;
    if name.eq_ignore_ascii_case(WAREHOUSE) {
        return Err(at.error("the name `warehouse` stands for DuckDB itself", "give this source another name"));
    }
    values::at_most_one(at, &["odbc", "sqlite", "http", "files"])?;
    let timeout = values::duration(written.timeout.as_deref(), &at.key("timeout"))?.unwrap_or(DEFAULT_TIMEOUT);
    let connections = written.connections.unwrap_or(DEFAULT_CONNECTIONS) as usize;
    if connections == 0 {
        return Err(at.key("connections").error("no load could ever connect", "give 1 or more"));
    }
    written.password.iter().for_each(|password| settings.redactor.add(&password.0));
    let constants = constants::constants(&[], written.constants.take(), &at.key("constants"))?;
    let foreign = |keys: &[&str], kind: &str| {
        values::refuse(at, keys, &format!("this key does not apply to a source with `{kind}`"), "remove it")
    };
    let (kind, identity) = if let Some(connection) = written.odbc.take() {
        foreign(&["headers"], "odbc")?;
        let odbc = odbc(connection, written, at, &mut settings.redactor)?;
        let identity = format!("odbc:{}", connection::identity(odbc.connection.expose()));
        (SourceKind::Odbc(odbc), identity)
    } else if let Some(file) = written.sqlite.take() {
        foreign(&["user", "password", "dialect", "encoding", "headers"], "sqlite")?;
        // As written, so that moving the project's folder reloads nothing.
        let identity = format!("sqlite:{file}");
        (SourceKind::Sqlite(values::path(file, &at.key("sqlite"), &settings.dir)?), identity)
    } else if let Some(base) = written.http.take() {
        foreign(&["dialect", "encoding"], "http")?;
        let http = http(base, written, at, &mut settings.redactor)?;
        let identity = http.base[..url::Position::AfterPath].to_owned();
        (SourceKind::Http(http), identity)
    } else if let Some(folder) = written.files.take() {
        values::refuse(at, &["encoding"], "each flow has the encoding of its own files", "move it to the flow")?;
        foreign(&["user", "password", "dialect", "headers"], "files")?;
        let identity = format!("files:{folder}");
        (SourceKind::Files(values::path(folder, &at.key("files"), &settings.dir)?), identity)
    } else {
        return Err(at.error("the source does not say where it is", "add `odbc`, `sqlite`, `http` or `files`"));
    };
    Ok(Source { name: name.to_owned(), kind, timeout, connections, identity, constants })
}

fn odbc(connection: String, written: written::Source, at: &At<'_>, redactor: &mut Redactor) -> Result<Odbc> {
    let connection = values::line(connection, &at.key("odbc"))?;
    let attributes = connection::attributes(&connection);
    if !attributes.iter().any(|attribute| attribute.is_any(&["driver", "dsn", "filedsn"])) {
        return Err(at.key("odbc").error(
            "the connection string names neither a driver nor a DSN",
            "write it as \"DSN=erp\" or \"Driver={PostgreSQL Unicode};Server=db;Database=erp\"",
        ));
    }
    for attribute in attributes.iter().filter(|attribute| attribute.is_secret()) {
        redactor.add(&attribute.value);
        redactor.add(&attribute.value.replace('}', "}}"));
    }
    // A driver may echo the password as it was escaped.
    written.password.iter().for_each(|password| redactor.add(&password.0.replace('}', "}}")));
    written.encoding.as_ref().map(|label| values::encoding(label, &at.key("encoding"))).transpose()?;
    Ok(Odbc {
        connection: Secret::new(connection),
        user: values::optional(written.user, &at.key("user"))?,
        password: written.password.map(|password| Secret::new(password.0)),
        dialect: written.dialect.map(|dialect| match dialect {
            Dialect::Postgres | Dialect::Postgresql => DialectName::Postgres,
            Dialect::Mysql | Dialect::Mariadb => DialectName::Mysql,
            Dialect::Sqlite => DialectName::Sqlite,
            Dialect::Sqlserver | Dialect::Mssql => DialectName::SqlServer,
            Dialect::Oracle => DialectName::Oracle,
            Dialect::Firebird => DialectName::Firebird,
            Dialect::Informix => DialectName::Informix,
            Dialect::Iris => DialectName::Iris,
            Dialect::Generic => DialectName::Generic,
        }),
        encoding: written.encoding,
    })
}

fn http(base: String, written: written::Source, at: &At<'_>, redactor: &mut Redactor) -> Result<Http> {
    let mut base = values::url(base, &at.key("http"))?;
    let mut headers = Vec::new();
    for (name, value) in written.headers.unwrap_or_default() {
        let at = at.key("headers").key(&name);
        if name.is_empty() || !name.chars().all(|c| c.is_ascii_alphanumeric() || "!#$%&'*+-.^_`|~".contains(c)) {
            return Err(at.error("this is not the name of a header", "use letters, digits and hyphens"));
        }
        headers.push((name, values::line(value.0, &at)?.trim().to_owned()));
    }

    let decoded = |text: &str| percent_decode_str(text).decode_utf8_lossy().into_owned();
    let user = written.user.or_else(|| Some(decoded(base.username())).filter(|user| !user.is_empty()));
    let password = written.password.map(|password| password.0).or_else(|| base.password().map(decoded));
    if user.is_some() || password.is_some() {
        if headers.iter().any(|(name, _)| name.eq_ignore_ascii_case("authorization")) {
            return Err(at.error("a login and an Authorization header are both given", "keep one of the two"));
        }
        password.iter().for_each(|password| redactor.add(password));
        let login = format!("{}:{}", user.unwrap_or_default(), password.unwrap_or_default());
        headers.push(("Authorization".to_owned(), format!("Basic {}", BASE64_STANDARD.encode(login))));
        // Neither can fail on an http URL.
        let _ = (base.set_username(""), base.set_password(None));
    }

    let private = headers.iter().filter(|(name, _)| !PUBLIC_HEADERS.contains(&name.to_ascii_lowercase().as_str()));
    // A server that echoes `Bearer abc` may leave the scheme out.
    let secrets = private.flat_map(|(_, value)| [value.as_str(), value.split_once(' ').map_or("", |(_, rest)| rest)]);
    secrets.filter(|secret| secret.len() >= SHORTEST_HEADER_SECRET).for_each(|secret| redactor.add(secret));
    Ok(Http { base, headers: headers.into_iter().map(|(name, value)| (name, Secret::new(value))).collect() })
}
