//! What every handler shares.

use std::sync::Arc;

use super::auth::tokens::Access;
use super::error::ApiResult;
use crate::config::Settings;
use crate::model::{Cancel, Error, StopOnDrop};
use crate::scheduler::{Scheduler, Serving};
use crate::state::State;
use crate::users::Users;
use crate::warehouse::Warehouse;

pub type Shared = axum::extract::State<Arc<App>>;

pub struct App {
    pub scheduler: Arc<Scheduler>,
    pub warehouse: Arc<Warehouse>,
    pub state: Arc<State>,
    pub serving: Serving,
    pub users: Arc<Users>,
    pub access: Access,
}

impl App {
    pub fn new(scheduler: Arc<Scheduler>, serving: Serving, users: Arc<Users>, access: Access) -> Arc<Self> {
        let (warehouse, state) = (scheduler.runner.warehouse.clone(), scheduler.runner.state.clone());
        Arc::new(Self { scheduler, warehouse, state, serving, users, access })
    }

    /// The config as it stood when the request came, or the last good one.
    pub fn settings(&self) -> Arc<Settings> {
        self.scheduler.config.settings()
    }

    /// A request that comes right after an edit of the config must see that edit.
    pub async fn refresh(self: &Arc<Self>) -> ApiResult<()> {
        self.blocking(|app| {
            app.scheduler.refresh();
            Ok(())
        })
        .await
    }

    /// Does work that may block, away from the threads that answer requests.
    pub async fn blocking<T: Send + 'static>(
        self: &Arc<Self>,
        work: impl FnOnce(&Self) -> ApiResult<T> + Send + 'static,
    ) -> ApiResult<T> {
        let app = self.clone();
        let ended = tokio::task::spawn_blocking(move || work(&app)).await;
        ended.map_err(|error| Error::failed(format!("internal error: {error}")))?
    }

    /// The server drops a request's future when its client goes away, and that cancels `work`.
    pub async fn while_client_waits<T: Send + 'static>(
        self: &Arc<Self>,
        work: impl FnOnce(&Self, &Cancel) -> ApiResult<T> + Send + 'static,
    ) -> ApiResult<T> {
        let stop = StopOnDrop::default();
        let cancel = stop.cancel();
        self.blocking(move |app| work(app, &cancel)).await
    }
}
