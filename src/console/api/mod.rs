//! The JSON API. `docs/api.md` describes each route.

mod checks;
mod data;
mod flows;
mod jobs;
mod queries;
mod rows;
mod schedules;
mod status;

use axum::routing::{delete, get, post, put};

pub use data::{ExportRequest, Tables};

use super::auth::login;
use super::auth::routes::Routes;

pub const API: &str = "/api/v1";

pub fn routes() -> Routes {
    Routes::default()
        .open_to_anyone("/login", post(login::log_in))
        .open_to_readers("/logout", post(login::log_out))
        .open_to_readers("/me", get(login::me))
        .open_to_readers("/status", get(status::overview))
        .route("/sources", get(status::sources))
        .route("/sources/{name}", get(status::source))
        .route("/sources/{name}/tables", get(flows::tables))
        .route("/sources/{name}/tables/{table}", get(flows::suggestion))
        .route("/previews", post(flows::preview))
        .route("/flows", get(flows::list).post(flows::add))
        .route("/flows/{name}", get(flows::one).put(flows::replace).delete(flows::remove))
        .open_to_readers("/flows/{name}/columns", get(rows::columns))
        .open_to_readers("/flows/{name}/rows", get(rows::live))
        .open_to_readers("/flows/{name}/deleted", get(rows::deleted))
        .open_to_readers("/flows/{name}/history", get(rows::history))
        .route("/check", post(status::check))
        .open_to_readers("/runs", get(status::runs))
        .open_to_readers("/runs/{run}", get(status::run))
        .open_to_readers("/jobs", get(jobs::list))
        .route("/jobs", post(jobs::start))
        .route("/jobs/{job}", delete(jobs::cancel))
        .open_to_readers("/schedules", get(schedules::list))
        .route("/schedules", post(schedules::add))
        .route("/schedules/{name}", put(schedules::replace).delete(schedules::remove))
        .route("/schedules/{name}/pause", post(schedules::pause))
        .route("/schedules/{name}/resume", post(schedules::resume))
        .open_to_readers("/checks", get(checks::list))
        .open_to_readers("/checks/{name}/rows", get(checks::rows))
        .route("/checks/{name}/test", post(checks::test))
        .route("/probes/test", post(schedules::test_probe))
        .open_to_readers("/saved-queries", get(queries::list))
        .route("/saved-queries/{name}", put(queries::save).patch(queries::relocate).delete(queries::remove))
        .open_to_readers("/query", post(data::query))
        .open_to_readers("/tables", get(data::tables))
        .route("/export", post(data::export))
        .route("/backup", post(data::backup))
}
