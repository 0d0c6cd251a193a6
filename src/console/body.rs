//! Reading each request to its end before it is answered.

use axum::body::Bytes;
use axum::extract::rejection::BytesRejection;
use axum::extract::{FromRequest, Request};

/// A connection is closed after a request whose body nobody read. With bytes unread that resets it, and the client loses
/// the end of its answer.
pub async fn read_whole(request: Request) -> Result<Request, BytesRejection> {
    let (head, body) = request.into_parts();
    let bytes = Bytes::from_request(Request::new(body), &()).await?;
    Ok(Request::from_parts(head, bytes.into()))
}
