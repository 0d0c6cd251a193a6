//! The console's pages, embedded in the binary. `assets/` holds them as the browser gets them.

use axum::http::header;
use axum::response::{Html, IntoResponse};
use axum::routing::get;

use super::auth::routes::Routes;

/// Only the console's own files load, and no script can turn a string into markup.
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; \
    form-action 'none'; base-uri 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'";
/// The other assets need a login, so this page carries its styles. It shows no data.
const LOG_IN_POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'unsafe-inline'; img-src data:; \
    connect-src 'self'; form-action 'none'; base-uri 'none'; frame-ancestors 'none'";
const LOG_IN_SCRIPT: &str = "log-in.js";

#[derive(rust_embed::Embed)]
#[folder = "src/console/assets"]
struct Assets;

pub fn routes() -> Routes {
    let index = ([(header::CONTENT_SECURITY_POLICY, POLICY)], Html(include_str!("assets/index.html")));
    let served = Assets::iter().filter_map(|path| Some((media_type(&path)?, Assets::get(&path)?.data, path)));
    served.fold(Routes::default().open_to_readers("/", get(index)), |routes, (media_type, bytes, path)| {
        let (route, asset) = (format!("/assets/{path}"), get(([(header::CONTENT_TYPE, media_type)], bytes)));
        if path == LOG_IN_SCRIPT { routes.open_to_anyone(&route, asset) } else { routes.open_to_readers(&route, asset) }
    })
}

/// What a browser gets in place of the console until it has logged in.
pub fn log_in(after_wrong_token: bool) -> impl IntoResponse {
    let styles = concat!(include_str!("assets/styles/base.css"), include_str!("assets/styles/widgets.css"));
    let page = include_str!("assets/log-in.html")
        .replace(" hidden>", if after_wrong_token { ">" } else { " hidden>" })
        .replace("/*STYLES*/", styles)
        .replace("<!--ICON-->", include_str!("assets/icon.svg"));
    ([(header::CONTENT_SECURITY_POLICY, LOG_IN_POLICY)], Html(page))
}

/// `None` keeps a file out of `/assets`: each page needs its own policy, and the types are for `tsc`.
fn media_type(path: &str) -> Option<&'static str> {
    match path.rsplit_once('.')?.1 {
        "css" => Some("text/css; charset=utf-8"),
        "svg" => Some("image/svg+xml"),
        "js" => Some("text/javascript; charset=utf-8"),
        _ => None,
    }
}
