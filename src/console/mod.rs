//! The HTTP side of `serve`: the JSON API, metrics and the console's pages.

mod api;
mod app;
mod auth;
mod body;
pub mod discovery;
mod error;
mod metrics;
mod pages;

use std::collections::BTreeSet;
use std::sync::Arc;

use axum::routing::get;
use axum::{Json, Router, middleware};

pub use api::{API, ExportRequest, Tables};
pub use app::App;
use auth::routes::Routes;
pub use auth::tokens::Access;
use auth::{browsers, login};

pub fn router(app: Arc<App>) -> Router {
    routes()
        .into_router(&app)
        .layer(middleware::map_request(body::read_whole))
        .layer(middleware::from_fn(error::as_json))
        .layer(middleware::from_fn_with_state(app.clone(), browsers::own_host))
        .layer(middleware::map_response(browsers::with_safe_headers))
        .with_state(app)
}

fn routes() -> Routes {
    pages::routes()
        .nest(API, api::routes().route("/routes", get(paths)))
        .open_to_readers("/metrics", get(metrics::show))
        .open_to_anyone("/login", get(login::follow_link))
        .open_to_anyone(browsers::HEALTH, get(async || Json(serde_json::json!({"status": "ok"}))))
}

async fn paths() -> Json<BTreeSet<String>> {
    Json(routes().paths().map(str::to_owned).collect())
}
