//! What all connections share.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use pgwire::api::RandomPidSecretKeyGenerator;
use pgwire::api::auth::sasl::scram::{SCRAM_ITERATIONS, gen_salted_password};
use pgwire::api::auth::{self, AuthSource, LoginInfo};
use pgwire::error::PgWireResult;
use pgwire::messages::startup::SecretKey;
use tokio::sync::{Notify, mpsc};

use crate::model::Secret;
use crate::users::Users;
use crate::warehouse::Warehouse;

pub struct Options {
    pub warehouse: Arc<Warehouse>,
    pub users: Arc<Users>,
    pub tls: Option<Arc<rustls::ServerConfig>>,
    pub query_timeout: Duration,
}

pub struct Server {
    pub options: Options,
    pub keys: Arc<RandomPidSecretKeyGenerator>,
    /// By process id: the key that a cancel request must show, and whom it wakes.
    pub sessions: Mutex<HashMap<i32, (SecretKey, Arc<Notify>)>>,
    /// Last, so that it closes only once the warehouse has been let go.
    pub _alive: mpsc::Sender<()>,
}

impl Server {
    pub fn sessions(&self) -> MutexGuard<'_, HashMap<i32, (SecretKey, Arc<Notify>)>> {
        self.sessions.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// A user's password, salted for SCRAM.
pub struct Password(auth::Password);

impl Password {
    pub fn new(password: &Secret) -> Result<Self, getrandom::Error> {
        let mut salt = vec![0; 16];
        getrandom::fill(&mut salt)?;
        let salted = gen_salted_password(password.expose(), &salt, SCRAM_ITERATIONS);
        Ok(Self(auth::Password::new(Some(salt), salted)))
    }
}

impl std::fmt::Debug for Password {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Password")
    }
}

#[async_trait::async_trait]
impl AuthSource for Password {
    async fn get_password(&self, _login: &LoginInfo) -> PgWireResult<auth::Password> {
        Ok(self.0.clone())
    }
}
