//! Keeps other sites' pages from using a browser's login.

use axum::extract::Request;
use axum::http::uri::Authority;
use axum::http::{HeaderValue, StatusCode, header};
use axum::middleware::Next;
use axum::response::Response;

use crate::console::api::API;
use crate::console::app::Shared;
use crate::console::error::{ApiError, ApiResult};
use crate::model::Error;

/// It tells nothing, so it answers to any name.
pub const HEALTH: &str = "/healthz";

const SAFE_HEADERS: [(header::HeaderName, &str); 5] = [
    (
        header::CONTENT_SECURITY_POLICY,
        "default-src 'self'; img-src 'self' data:; style-src 'self' 'unsafe-inline'; base-uri 'none'; frame-ancestors 'none'",
    ),
    (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
    (header::X_FRAME_OPTIONS, "DENY"),
    (header::REFERRER_POLICY, "same-origin"),
    (header::CACHE_CONTROL, "no-store"),
];

fn text<'a>(request: &'a Request, name: &str) -> Option<&'a str> {
    request.headers().get(name).map(|value| value.to_str().unwrap_or_default())
}

/// HTTP/2 carries it in the URI.
fn authority(request: &Request) -> Option<Authority> {
    request.uri().authority().cloned().or_else(|| text(request, "host")?.parse().ok())
}

fn forbidden(error: Error) -> ApiError {
    ApiError { status: StatusCode::FORBIDDEN, error }
}

pub async fn own_host(app: Shared, request: Request, next: Next) -> ApiResult<Response> {
    match authority(&request) {
        Some(authority) if !app.access.admits_host(authority.host()) && request.uri().path() != HEALTH => {
            Err(forbidden(
                Error::usage(format!("this server does not answer to the name {}", authority.host()))
                    .hint(format!("use {}; a proxy must send that address as Host", app.access.url)),
            ))
        }
        _ => Ok(next.run(request).await),
    }
}

/// SameSite alone is not enough: to a cookie, another port of this host is the same site.
pub async fn same_origin(request: Request, next: Next) -> ApiResult<Response> {
    let is_own = match (text(&request, "sec-fetch-site"), text(&request, "origin")) {
        (Some(site), _) => matches!(site, "same-origin" | "none"),
        (None, Some(origin)) => (origin.split_once("://").zip(authority(&request)))
            .is_some_and(|((_, origin), own)| origin.eq_ignore_ascii_case(own.as_str())),
        // No form can send a token or JSON, and no other site's script may without asking first.
        (None, None) => {
            request.method().is_safe()
                || text(&request, "authorization").is_some()
                || text(&request, "content-type").is_some_and(|kind| kind.starts_with("application/json"))
        }
    };
    if is_own || !request.uri().path().starts_with(API) {
        Ok(next.run(request).await)
    } else {
        Err(forbidden(Error::usage("another site's page may not use this API")))
    }
}

/// A handler's own value of a header stands.
pub async fn with_safe_headers(mut response: Response) -> Response {
    for (name, value) in SAFE_HEADERS {
        response.headers_mut().entry(name).or_insert(HeaderValue::from_static(value));
    }
    response
}
