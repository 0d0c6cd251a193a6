//! Errors as the API sends them: `{"error": {"kind", "message", "hints"}}`.

use axum::Json;
use axum::extract::Request;
use axum::http::{StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};

use super::api::API;
use crate::model::{Error, ErrorKind};

pub type ApiResult<T> = Result<T, ApiError>;

#[derive(Debug)]
pub struct ApiError {
    pub status: StatusCode,
    pub error: Error,
}

impl ApiError {
    /// For the error of a look-up, where wrong usage means that there is no such thing.
    pub fn not_found(error: Error) -> Self {
        if error.kind == ErrorKind::Usage { Self { status: StatusCode::NOT_FOUND, error } } else { error.into() }
    }
}

impl From<Error> for ApiError {
    fn from(error: Error) -> Self {
        let status = match error.kind {
            ErrorKind::Usage => StatusCode::BAD_REQUEST,
            ErrorKind::Held | ErrorKind::Cancelled => StatusCode::CONFLICT,
            ErrorKind::Transient => StatusCode::SERVICE_UNAVAILABLE,
            ErrorKind::Failed => StatusCode::INTERNAL_SERVER_ERROR,
        };
        Self { status, error }
    }
}

impl IntoResponse for ApiError {
    fn into_response(self) -> Response {
        (self.status, Json(serde_json::json!({"error": self.error}))).into_response()
    }
}

/// axum refuses a malformed request in plain text. This gives those refusals the API's one shape.
pub async fn as_json(request: Request, next: Next) -> Response {
    let is_api = request.uri().path().starts_with(API);
    let response = next.run(request).await;
    let is_json = response.headers().get(header::CONTENT_TYPE).is_some_and(|kind| kind == "application/json");
    if !is_api || is_json || !response.status().is_client_error() {
        return response;
    }
    let status = match response.status() {
        StatusCode::UNPROCESSABLE_ENTITY => StatusCode::BAD_REQUEST,
        status => status,
    };
    if status == StatusCode::PAYLOAD_TOO_LARGE {
        let error = Error::usage("the request's body is too large: the limit is 2 MB").hint("send less at once");
        return ApiError { status, error }.into_response();
    }
    let text = axum::body::to_bytes(response.into_body(), 1 << 16).await.unwrap_or_default();
    let message = if text.is_empty() { status.to_string() } else { String::from_utf8_lossy(&text).into_owned() };
    ApiError { status, error: Error::usage(message) }.into_response()
}
