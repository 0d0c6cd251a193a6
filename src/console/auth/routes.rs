//! The table of routes, each with whom it is open to. The router is made from nothing else.

use std::sync::Arc;

use axum::extract::Request;
use axum::http::{StatusCode, Uri};
use axum::middleware::{self, Next};
use axum::response::Response;
use axum::routing::MethodRouter;
use axum::{Extension, Router};

use super::browsers::same_origin;
use super::caller::{Caller, identify};
use crate::config::Role;
use crate::console::app::App;
use crate::console::error::{ApiError, ApiResult};
use crate::model::Error;

type Handlers = MethodRouter<Arc<App>>;

enum Audience {
    Admins,
    Readers,
    Anyone,
}

#[derive(Default)]
pub struct Routes(Vec<(String, Audience, Handlers)>);

impl Routes {
    /// For admins alone.
    pub fn route(self, path: &str, handlers: Handlers) -> Self {
        self.with(path, Audience::Admins, handlers)
    }

    /// For what changes nothing, asks no source and shows no secret.
    pub fn open_to_readers(self, path: &str, handlers: Handlers) -> Self {
        self.with(path, Audience::Readers, handlers)
    }

    pub fn open_to_anyone(self, path: &str, handlers: Handlers) -> Self {
        self.with(path, Audience::Anyone, handlers)
    }

    fn with(mut self, path: &str, audience: Audience, handlers: Handlers) -> Self {
        self.0.push((path.to_owned(), audience, handlers));
        self
    }

    pub fn nest(self, prefix: &str, inner: Self) -> Self {
        (inner.0.into_iter())
            .fold(self, |all, (path, audience, handlers)| all.with(&format!("{prefix}{path}"), audience, handlers))
    }

    pub fn paths(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(|(path, ..)| path.as_str())
    }

    pub fn into_router(self, app: &Arc<App>) -> Router<Arc<App>> {
        let (mut open, mut closed) = (Router::new(), Router::new().fallback(no_such_route));
        for (path, audience, handlers) in self.0 {
            match audience {
                Audience::Admins => {
                    closed = closed.route(&path, handlers.route_layer(middleware::from_fn(admins_only)))
                }
                Audience::Readers => closed = closed.route(&path, handlers),
                Audience::Anyone => open = open.route(&path, handlers),
            }
        }
        closed
            .layer(middleware::from_fn(same_origin))
            .layer(middleware::from_fn_with_state(app.clone(), identify))
            .merge(open.route_layer(middleware::from_fn(same_origin)))
    }
}

async fn admins_only(Extension(caller): Extension<Caller>, request: Request, next: Next) -> ApiResult<Response> {
    if caller.role == Role::Admin {
        return Ok(next.run(request).await);
    }
    let error = Error::usage(format!("{} is a reader, and only an admin may do this", caller.user))
        .hint("log in as an admin, or give this user `role: admin` in serve.users");
    Err(ApiError { status: StatusCode::FORBIDDEN, error })
}

async fn no_such_route(uri: Uri) -> ApiError {
    ApiError::not_found(Error::usage(format!("there is no route {}", uri.path())))
}
