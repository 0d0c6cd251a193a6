//! Tells a webhook or a command when something goes wrong and when it is well again, once each.

use std::collections::HashSet;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use serde_json::Value;

use super::notice::Notice;
use super::webhook::{TIME_LIMIT, post};
use crate::config::Settings;
use crate::model::{Cancel, Error, Result};
use crate::os::run_command;
use crate::scheduler::panics::lock;
use crate::state::{Alert, State};

const RETRY_AFTER: Duration = Duration::from_secs(60);
/// How many undelivered changes of one subject are kept.
const BACKLOG: usize = 4;

struct Delivery {
    settings: Arc<Settings>,
    notice: Notice,
    was_tried: bool,
}

/// Delivers on a thread of its own, so that a slow webhook delays no run.
pub struct Notifier {
    /// The receiver hangs up when the thread has ended.
    line: Mutex<Option<(Sender<Delivery>, Receiver<()>)>>,
}

impl Notifier {
    pub fn start(state: Arc<State>) -> Self {
        let ((sender, deliveries), (alive, ended)) = (mpsc::channel(), mpsc::channel());
        std::thread::spawn(move || {
            deliver_all(&deliveries, &state);
            drop((state, alive));
        });
        Self { line: Mutex::new(Some((sender, ended))) }
    }

    pub fn send(&self, settings: &Arc<Settings>, notice: Notice) {
        if let Some((sender, _)) = lock(&self.line).as_ref().filter(|_| settings.notify.is_some()) {
            drop(sender.send(Delivery { settings: settings.clone(), notice, was_tried: false }));
        }
    }

    /// What is not delivered by then is not recorded either, so the subject's next run tells of it.
    pub fn close(&self, patience: Duration) {
        let ended = lock(&self.line).take().map(|(_, ended)| ended);
        if ended.is_some_and(|ended| ended.recv_timeout(patience) == Err(RecvTimeoutError::Timeout)) {
            tracing::warn!("notify had not finished when it was time to stop");
        }
    }
}

impl Drop for Notifier {
    fn drop(&mut self) {
        self.close(TIME_LIMIT * 3);
    }
}

fn deliver_all(deliveries: &Receiver<Delivery>, state: &State) {
    let mut pending: Vec<Delivery> = Vec::new();
    let mut retry_at = Instant::now();
    loop {
        let wait = if pending.is_empty() { Duration::MAX } else { retry_at.saturating_duration_since(Instant::now()) };
        let mut news = false;
        match deliveries.recv_timeout(wait) {
            Ok(first) => {
                for delivery in std::iter::once(first).chain(deliveries.try_iter()) {
                    news |= enqueue(&mut pending, delivery, state);
                }
            }
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => return,
        }
        if !news && Instant::now() < retry_at {
            continue;
        }
        deliver_pending(&mut pending, state);
        retry_at = Instant::now() + RETRY_AFTER;
    }
}

/// A refused notice holds up only those of its own subject. Retries end at the first that fails, since the receiver may
/// be down, and that one goes to the back.
fn deliver_pending(pending: &mut Vec<Delivery>, state: &State) {
    let (mut held_up, mut refused_again) = (HashSet::new(), None);
    pending.retain_mut(|Delivery { settings, notice, was_tried }| {
        let waits = held_up.contains(&notice.subject) || *was_tried && refused_again.is_some();
        if !waits {
            let Err(error) = deliver(settings, notice, state) else { return false };
            tracing::warn!("notify could not tell of the {}: {error}", notice.subject);
            if std::mem::replace(was_tried, true) {
                refused_again = Some(notice.subject.clone());
            }
        }
        held_up.insert(notice.subject.clone());
        true
    });
    pending.sort_by_key(|delivery| refused_again.as_ref() == Some(&delivery.notice.subject));
}

/// Says whether there is reason to try a delivery now.
fn enqueue(pending: &mut Vec<Delivery>, delivery: Delivery, state: &State) -> bool {
    let Delivery { settings, notice, .. } = &delivery;
    // What still waits goes to the latest address, in case the old one was the trouble.
    let readdressed = pending.iter().any(|old| old.settings.notify != settings.notify);
    pending.iter_mut().for_each(|old| old.settings = settings.clone());
    let places: Vec<usize> =
        (0..pending.len()).filter(|place| pending[*place].notice.subject == notice.subject).collect();
    let last =
        places.last().map(|place| pending[*place].notice.status).or_else(|| state.last_alert(&notice.subject).ok());
    if last == Some(notice.status) {
        return readdressed;
    }
    if places.len() >= BACKLOG {
        pending.remove(places[0]);
    }
    pending.push(delivery);
    true
}

fn deliver(settings: &Settings, notice: &Notice, state: &State) -> Result<()> {
    let previous = state.last_alert(&notice.subject).unwrap_or(Alert::WELL);
    let Some(notify) = settings.notify.as_ref().filter(|_| previous != notice.status) else { return Ok(()) };
    let payload = notice.payload(previous);
    let posted = notify.webhook.as_ref().map(|url| post(url, notify.format, &payload));
    let ran = notify.command.as_ref().map(|command| run(command, settings, &payload));
    match (posted, ran) {
        (Some(Err(error)), None | Some(Err(_))) | (None, Some(Err(error))) => return Err(error),
        // Trying again would repeat it to the one that did get it.
        (Some(Err(error)), _) | (_, Some(Err(error))) => tracing::warn!("notify: {error}"),
        (None, None) => return Ok(()),
        _ => {}
    }
    if let Err(error) = state.record_alert(&notice.subject, notice.status) {
        tracing::warn!("notify may tell of the {} again: {error}", notice.subject);
    }
    Ok(())
}

fn run(command: &[String], settings: &Settings, payload: &Value) -> Result<()> {
    let text = |name: &str| payload[name].as_str().unwrap_or_default().replace('\0', "");
    let (text, event, subject) = (text("text"), text("event"), text("subject"));
    let variables = [("MIRRORPOND_TEXT", &*text), ("MIRRORPOND_EVENT", &event), ("MIRRORPOND_SUBJECT", &subject)];
    run_command(command, &settings.dir, format!("{payload}\n").as_bytes(), &variables, TIME_LIMIT, &Cancel::default())
        .map(drop)
        .map_err(|error| Error::failed(settings.redactor.redact(&error.to_string())))
}
