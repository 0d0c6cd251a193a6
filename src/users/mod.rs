//! Who may log in, for both ports of `serve`.

mod throttle;

use std::net::IpAddr;
use std::sync::Arc;
use std::task::Poll;
use std::time::Duration;

use crate::config::{Role, User};
use crate::model::Secret;
use crate::scheduler::Scheduler;
use throttle::Throttle;

/// Who started a run, if it was a command of this machine.
pub const COMMAND_LINE: &str = "command line";
/// How soon a session that is doing nothing is found to be revoked.
const REVOCATION_POLL: Duration = Duration::from_millis(500);
/// No pace of guessing finds a password this long, such as the random token.
const UNGUESSABLE_LENGTH: usize = 32;

pub struct Users {
    scheduler: Arc<Scheduler>,
    token: Secret,
    throttle: Throttle,
}

/// What a name stood for at one moment.
#[derive(Clone, PartialEq, Eq)]
pub struct Account {
    pub name: String,
    pub role: Role,
    pub password: Secret,
    /// If not, the password is the token.
    pub is_listed: bool,
}

impl Users {
    pub fn new(scheduler: Arc<Scheduler>, token: Secret) -> Arc<Self> {
        Arc::new(Self { scheduler, token, throttle: Throttle::new() })
    }

    /// Takes on an edit of the config that `serve` has not noticed yet. It blocks.
    pub fn refresh(&self) {
        self.scheduler.refresh();
    }

    pub fn account(&self, name: &str) -> Account {
        let listed = self.scheduler.config.settings().users.get(name).cloned();
        let is_listed = listed.is_some();
        let User { password, role } =
            listed.unwrap_or_else(|| User { password: self.token.clone(), role: Role::Admin });
        Account { name: name.to_owned(), role, password, is_listed }
    }

    /// Runs `check`, which fails on a wrong password, no sooner than the wrong ones before it allow.
    pub async fn try_password<E>(
        &self,
        account: &Account,
        client: IpAddr,
        check: impl Future<Output = Result<(), E>>,
    ) -> Result<(), E> {
        let turn = self.throttle.turn(client, account.is_listed.then_some(&account.name));
        if account.password.expose().len() >= UNGUESSABLE_LENGTH {
            let verdict = check.await;
            if verdict.is_err() {
                turn.await.note_wrong();
            }
            return verdict;
        }
        // The right one waits too. Else a guesser would know a wrong one by the silence, and not wait.
        let turn = turn.await;
        check.await.inspect_err(|_| turn.note_wrong())
    }

    /// Does `work` until the config gives the name another password or role, or none. That is looked
    /// at before each step of `work`, so no request that comes after a reload is served.
    pub async fn while_valid<T>(&self, account: &Account, work: impl Future<Output = T>) -> Option<T> {
        let (mut work, mut timer) = (std::pin::pin!(work), tokio::time::interval(REVOCATION_POLL));
        std::future::poll_fn(|context| {
            while timer.poll_tick(context).is_ready() {}
            if self.account(&account.name) == *account {
                work.as_mut().poll(context).map(Some)
            } else {
                Poll::Ready(None)
            }
        })
        .await
    }
}
