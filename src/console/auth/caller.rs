//! Who sent a request: by a token, a password or a cookie.

use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;

use axum::extract::{ConnectInfo, Request};
use axum::http::{HeaderMap, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use base64::prelude::{BASE64_STANDARD, Engine};
use serde::Serialize;

use super::sessions;
use super::tokens::same;
use crate::config::Role;
use crate::console::api::API;
use crate::console::app::{App, Shared};
use crate::console::error::{ApiError, ApiResult};
use crate::console::pages;
use crate::model::Error;
use crate::model::words::excerpt;
use crate::users::{Account, COMMAND_LINE};

/// What the token goes under when it comes alone. `serve.users` cannot list it.
pub const NO_NAME: &str = "";
/// Any text can be sent as the name beside the token.
const LONGEST_NAME: usize = 200;

/// Each request that needs a login carries this as an extension.
#[derive(Clone, Serialize)]
pub struct Caller {
    pub user: String,
    pub role: Role,
}

impl From<&Account> for Caller {
    fn from(Account { name, role, .. }: &Account) -> Self {
        Self { user: if name == NO_NAME { "token".to_owned() } else { excerpt(name, LONGEST_NAME) }, role: *role }
    }
}

pub async fn identify(
    app: Shared,
    ConnectInfo(client): ConnectInfo<SocketAddr>,
    mut request: Request,
    next: Next,
) -> ApiResult<Response> {
    let is_api = request.uri().path().starts_with(API);
    app.refresh().await?;
    if let Some((account, caller)) = authenticate(&app, client.ip(), request.headers()).await? {
        request.extensions_mut().insert(caller);
        if let Some(response) = app.users.while_valid(&account, next.run(request)).await {
            return Ok(response);
        }
    }
    // Were it `Basic`, a browser would ask for a password by itself, and keep it past a log-out.
    let challenge = [(header::WWW_AUTHENTICATE, "Bearer")];
    if !is_api {
        return Ok((StatusCode::UNAUTHORIZED, challenge, pages::log_in(false)).into_response());
    }
    let error = Error::failed("the token or the password is missing or wrong")
        .hint("send `Authorization: Bearer TOKEN`, with serve.token or else the file `token` in data_dir")
        .hint("or send a user of serve.users by Basic authentication");
    Ok((challenge, ApiError { status: StatusCode::UNAUTHORIZED, error }).into_response())
}

async fn authenticate(app: &Arc<App>, client: IpAddr, headers: &HeaderMap) -> ApiResult<Option<(Account, Caller)>> {
    let account = if let Some(token) = credentials(headers, "bearer ") {
        if same(token, app.access.key.expose()) {
            let caller = Caller { user: COMMAND_LINE.to_owned(), role: Role::Admin };
            return Ok(Some((app.users.account(NO_NAME), caller)));
        }
        by_password(app, client, NO_NAME, token).await
    } else if let Some(encoded) = credentials(headers, "basic ") {
        let decoded = BASE64_STANDARD.decode(encoded).ok().and_then(|bytes| String::from_utf8(bytes).ok());
        let Some((name, password)) = decoded.as_ref().and_then(|text| text.split_once(':')) else { return Ok(None) };
        by_password(app, client, name, password).await
    } else {
        sessions::account(app, headers).await?
    };
    Ok(account.map(|account| (account.clone(), Caller::from(&account))))
}

fn credentials<'a>(headers: &'a HeaderMap, scheme: &str) -> Option<&'a str> {
    let (sent, rest) =
        str::from_utf8(headers.get(header::AUTHORIZATION)?.as_bytes()).ok()?.split_at_checked(scheme.len())?;
    sent.eq_ignore_ascii_case(scheme).then(|| rest.trim())
}

/// Spaces around a token come from pasting it. In a user's password they count.
pub(super) async fn by_password(app: &App, client: IpAddr, name: &str, offered: &str) -> Option<Account> {
    let account = app.users.account(name);
    let password = account.password.expose();
    let (offered, password) = if account.is_listed { (offered, password) } else { (offered.trim(), password.trim()) };
    let check = async { same(offered, password).then_some(()).ok_or(()) };
    app.users.try_password(&account, client, check).await.ok()?;
    Some(account)
}
