//! The routes that log in and out.

use std::net::SocketAddr;

use axum::extract::{ConnectInfo, Query};
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Redirect, Response};
use axum::{Extension, Json};
use serde::Deserialize;

use super::caller::{Caller, NO_NAME, by_password};
use super::sessions;
use crate::console::app::Shared;
use crate::console::error::{ApiError, ApiResult};
use crate::console::pages;
use crate::model::{Error, Secret};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Credentials {
    #[serde(default)]
    user: String,
    password: Secret,
}

#[derive(Deserialize)]
pub struct Link {
    #[serde(default)]
    token: String,
}

pub async fn log_in(
    app: Shared,
    ConnectInfo(client): ConnectInfo<SocketAddr>,
    Json(Credentials { user, password }): Json<Credentials>,
) -> ApiResult<Response> {
    app.refresh().await?;
    let Some(account) = by_password(&app, client.ip(), &user, password.expose()).await else {
        let error = Error::failed("the name or the password is wrong")
            .hint("a user of serve.users has its own password; for any other name it is the token");
        return Err(ApiError { status: StatusCode::UNAUTHORIZED, error });
    };
    let caller = Caller::from(&account);
    Ok((sessions::begin(&app, account).await?, Json(caller)).into_response())
}

/// The link that `serve` prints.
pub async fn follow_link(
    app: Shared,
    ConnectInfo(client): ConnectInfo<SocketAddr>,
    Query(Link { token }): Query<Link>,
) -> ApiResult<Response> {
    let (account, token) = (app.users.account(NO_NAME), token.trim());
    let check = async { app.access.admits_link(token).then_some(()).ok_or(()) };
    if app.users.try_password(&account, client.ip(), check).await.is_err() {
        return Ok((StatusCode::UNAUTHORIZED, pages::log_in(true)).into_response());
    }
    Ok((sessions::begin(&app, account).await?, Redirect::to("/")).into_response())
}

pub async fn log_out(app: Shared, headers: HeaderMap) -> ApiResult<Response> {
    Ok((StatusCode::NO_CONTENT, sessions::end(&app, &headers).await?).into_response())
}

pub async fn me(Extension(caller): Extension<Caller>) -> Json<Caller> {
    Json(caller)
}
