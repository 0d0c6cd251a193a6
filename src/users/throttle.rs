//! Slows the guessing of passwords.
//!
//! The tries of one client at one password stand in one queue, whichever port they come by, and a
//! wrong one holds up the next. Nobody is ever refused for it.

use std::hash::{BuildHasher, RandomState};
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};
use std::time::Duration;

use tokio::sync::{Mutex, MutexGuard};
use tokio::time::Instant;

/// Clients are spread over a fixed number, so that no flood of names or addresses takes memory.
const QUEUES: usize = 1024;
/// So many slips of the finger cost nothing.
const FREE_TRIES: u32 = 5;
const FIRST_PAUSE: Duration = Duration::from_millis(50);
const LONGEST_PAUSE: Duration = Duration::from_millis(500);
const FORGOTTEN_AFTER: Duration = Duration::from_secs(600);

pub struct Throttle {
    queues: Vec<Mutex<WrongTries>>,
    hasher: RandomState,
}

struct WrongTries {
    count: u32,
    latest: Instant,
}

/// The head of a queue, until it is dropped.
pub struct Turn<'a> {
    wrong: MutexGuard<'a, WrongTries>,
    client: IpAddr,
}

impl Throttle {
    pub fn new() -> Self {
        let queues = (0..QUEUES).map(|_| Mutex::new(WrongTries { count: 0, latest: Instant::now() }));
        Self { queues: queues.collect(), hasher: RandomState::new() }
    }

    /// `user` is `None` for the token, under whatever name it is tried.
    pub async fn turn(&self, client: IpAddr, user: Option<&str>) -> Turn<'_> {
        let place = self.hasher.hash_one((machine(client), user)) as usize % QUEUES;
        let mut wrong = self.queues[place].lock().await;
        if wrong.latest.elapsed() > FORGOTTEN_AFTER {
            wrong.count = 0;
        }
        if let Some(doublings) = wrong.count.checked_sub(FREE_TRIES) {
            let pause = FIRST_PAUSE.saturating_mul(2u32.saturating_pow(doublings)).min(LONGEST_PAUSE);
            tokio::time::sleep_until(wrong.latest + pause).await;
        }
        Turn { wrong, client }
    }
}

impl Turn<'_> {
    pub fn note_wrong(mut self) {
        *self.wrong = WrongTries { count: self.wrong.count.saturating_add(1), latest: Instant::now() };
        if self.wrong.count == FREE_TRIES {
            tracing::warn!("{FREE_TRIES} wrong passwords came from {}, so its tries are slowed", self.client);
        }
    }
}

/// One machine has all of loopback, and commonly a whole /64.
fn machine(address: IpAddr) -> IpAddr {
    match address.to_canonical() {
        address if address.is_loopback() => Ipv4Addr::LOCALHOST.into(),
        IpAddr::V6(address) => Ipv6Addr::from_bits(address.to_bits() >> 64 << 64).into(),
        address => address,
    }
}
