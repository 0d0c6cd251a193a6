//! A browser's session. Its cookie is random, since browsers also send it to the host's other ports.

use std::sync::Arc;

use axum::http::{HeaderMap, HeaderName, header};
use hmac::{Hmac, KeyInit, Mac};
use jiff::{SignedDuration, Timestamp};
use sha2::{Digest, Sha256};

use super::tokens::{Access, random, same};
use crate::console::app::App;
use crate::console::error::ApiResult;
use crate::model::{Error, Result};
use crate::state::Session;
use crate::users::Account;

const LIFETIME: SignedDuration = SignedDuration::from_hours(30 * 24);

pub type SetCookie = [(HeaderName, String); 1];

pub async fn begin(app: &Arc<App>, account: Account) -> ApiResult<SetCookie> {
    app.blocking(move |app| {
        let cookie = random()?;
        let session = Session { seal: seal(cookie.expose(), &account)?, user: account.name };
        app.state.begin_session(&id(cookie.expose()), &session, Timestamp::now() + LIFETIME)?;
        Ok(set_cookie(&app.access, cookie.expose(), LIFETIME))
    })
    .await
}

/// Whose session the request has, unless that user's password or role has changed since.
pub async fn account(app: &Arc<App>, headers: &HeaderMap) -> ApiResult<Option<Account>> {
    let cookies = cookies(&app.access, headers);
    app.blocking(move |app| {
        for cookie in cookies {
            let Some(session) = app.state.session(&id(&cookie))? else { continue };
            let account = app.users.account(&session.user);
            if same(&seal(&cookie, &account)?, &session.seal) {
                return Ok(Some(account));
            }
            app.state.end_session(&id(&cookie))?;
        }
        Ok(None)
    })
    .await
}

pub async fn end(app: &Arc<App>, headers: &HeaderMap) -> ApiResult<SetCookie> {
    let cookies = cookies(&app.access, headers);
    app.blocking(move |app| {
        cookies.iter().try_for_each(|cookie| app.state.end_session(&id(cookie)))?;
        Ok(set_cookie(&app.access, "", SignedDuration::ZERO))
    })
    .await
}

fn id(cookie: &str) -> String {
    hex::encode(Sha256::digest(cookie))
}

fn seal(cookie: &str, Account { role, password, .. }: &Account) -> Result<String> {
    let mut mac =
        Hmac::<Sha256>::new_from_slice(cookie.as_bytes()).map_err(|error| Error::failed(error.to_string()))?;
    mac.update(serde_json::json!([role, password.expose()]).to_string().as_bytes());
    Ok(hex::encode(mac.finalize().into_bytes()))
}

fn cookie_name(access: &Access) -> String {
    format!("mirrorpond_{}", access.address.port())
}

fn cookies(access: &Access, headers: &HeaderMap) -> Vec<String> {
    let start = format!("{}=", cookie_name(access));
    let pairs = headers.get_all(header::COOKIE).iter().flat_map(|line| line.as_bytes().split(|byte| *byte == b';'));
    let values = pairs.filter_map(|pair| pair.trim_ascii().strip_prefix(start.as_bytes()));
    values.map(|value| String::from_utf8_lossy(value).into_owned()).collect()
}

fn set_cookie(access: &Access, value: &str, lifetime: SignedDuration) -> SetCookie {
    let (name, seconds, secure) = (cookie_name(access), lifetime.as_secs(), if access.tls { "; Secure" } else { "" });
    [(header::SET_COOKIE, format!("{name}={value}; Path=/; Max-Age={seconds}; HttpOnly; SameSite=Strict{secure}"))]
}
