//! Talks to the `serve` that owns the warehouse.

use std::fmt::Display;
use std::io::{self, BufReader, Cursor, Read};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::Duration;

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use ureq::http::{Method, Request};
use ureq::tls::TlsConfig;

use crate::console::API;
use crate::console::discovery::{self, Address};
use crate::model::{Error, Result, Secret};
use crate::source::crypto_provider;

/// A job or a query may take any time. So whenever nothing has come for this long, `serve` is asked if it lives.
const QUIET: Duration = Duration::from_secs(2);
const PING_TIME_LIMIT: Duration = Duration::from_secs(3);
const PINGS: usize = 3;
const CHUNK_BYTES: usize = 1 << 16;

#[derive(Clone)]
pub struct Remote {
    agent: ureq::Agent,
    address: Address,
    token: Secret,
    /// The one that the command was given.
    config: PathBuf,
}

/// A response's body, as it arrives.
pub type Reply = BufReader<Body>;

/// A read fails, with an [`Error`] inside, once `serve` has stopped answering.
pub struct Body {
    remote: Remote,
    chunks: Receiver<io::Result<Vec<u8>>>,
    chunk: Cursor<Vec<u8>>,
}

#[derive(Deserialize)]
struct ErrorBody {
    error: Error,
}

impl Remote {
    pub fn find(config: &Path, data_dir: &Path, token: Option<&Secret>) -> Result<Option<Self>> {
        let Some((address, key)) = discovery::find(data_dir)? else { return Ok(None) };
        let token = key.or_else(|| token.cloned()).ok_or_else(|| {
            Error::failed(format!("serve runs on {}, and this user may not read its token", data_dir.display())).hint(
                format!(
                    "run the command as {}, or set serve.token in the config",
                    if cfg!(windows) { "administrator" } else { "the user who runs serve" }
                ),
            )
        })?;
        // The certificate is for the machine's public name. This address needs no proof: it is a port
        // of this machine, bound by the process that holds the lock in data_dir.
        let provider = crypto_provider();
        let tls = TlsConfig::builder().unversioned_rustls_crypto_provider(provider).disable_verification(true).build();
        let agent = ureq::Agent::config_builder().http_status_as_error(false).max_redirects(0).proxy(None);
        let agent = agent.tls_config(tls).timeout_connect(Some(Duration::from_secs(30))).build().new_agent();
        Ok(Some(Self { agent, address, token, config: config.to_owned() }))
    }

    /// Fails if `serve` would run the flows of another file that shares this `data_dir`.
    pub fn require_own_config(&self) -> Result<()> {
        let served = &self.address.config;
        if self.config.canonicalize().is_ok_and(|own| served.canonicalize().is_ok_and(|served| served == own)) {
            return Ok(());
        }
        Err(Error::usage(format!("serve holds this data_dir with another config, {}", served.display()))
            .hint("use that config, stop serve, or give this one a data_dir of its own"))
    }

    /// `path` is relative to the API's root, as in `/status`.
    pub fn get<T: DeserializeOwned>(&self, path: &str) -> Result<T> {
        json(self.send(Method::GET, path, None)?)
    }

    pub fn post(&self, path: &str, body: &impl Serialize) -> Result<Reply> {
        let unsendable = |error| Error::usage(format!("this cannot be sent to serve: {error}"));
        self.send(Method::POST, path, Some(serde_json::to_string(body).map_err(unsendable)?))
    }

    pub fn send(&self, method: Method, path: &str, body: Option<String>) -> Result<Reply> {
        // A suspended serve would carry the request out when it wakes, long after the command has failed.
        if method != Method::GET {
            self.require_life()?;
        }
        let request = Request::builder()
            .method(method)
            .uri(format!("{}{API}{path}", self.address.serving.http))
            .header("authorization", format!("Bearer {}", self.token.expose()))
            .header("content-type", "application/json");
        let (agent, (head, heads), (sender, chunks)) = (self.agent.clone(), mpsc::channel(), mpsc::sync_channel(2));
        // Nothing interrupts a blocked socket, so a thread of its own waits on it.
        std::thread::spawn(move || {
            let response = match body {
                Some(body) => request.body(body).map(|request| agent.run(request)),
                None => request.body(()).map(|request| agent.run(request)),
            };
            let response = match response.map_err(ureq::Error::from).flatten() {
                Ok(response) => response,
                Err(error) => return drop(head.send(Err(error))),
            };
            drop(head.send(Ok(response.status())));
            let (mut reader, mut buffer) = (response.into_body().into_reader(), vec![0; CHUNK_BYTES]);
            loop {
                let chunk = reader.read(&mut buffer).map(|length| buffer[..length].to_vec());
                let goes_on = chunk.as_ref().is_ok_and(|chunk| !chunk.is_empty());
                if sender.send(chunk).is_err() || !goes_on {
                    return;
                }
            }
        });
        let status = self.wait_for(&heads)?.ok_or_else(|| bad_response("there was none"))?;
        let status = status.map_err(|error| self.silence(&error))?;
        let reply = BufReader::new(Body { remote: self.clone(), chunks, chunk: Cursor::default() });
        if status.is_success() {
            return Ok(reply);
        }
        Err(json::<ErrorBody>(reply).map_or_else(|_| bad_response(status), |refusal| refusal.error))
    }

    /// Waits for as long as `serve` lives. `None` if nothing more will come.
    fn wait_for<T>(&self, messages: &Receiver<T>) -> Result<Option<T>> {
        loop {
            match messages.recv_timeout(QUIET) {
                Err(RecvTimeoutError::Timeout) => {
                    if let Err(silence) = self.require_life() {
                        return messages.try_recv().map(Some).map_err(|_| silence);
                    }
                }
                received => return Ok(received.ok()),
            }
        }
    }

    fn require_life(&self) -> Result<()> {
        let url = format!("{}/healthz", self.address.serving.http);
        let ping = || {
            let request = self.agent.get(&url).config().timeout_global(Some(PING_TIME_LIMIT)).build();
            request.call()?.into_body().read_to_vec().map(drop)
        };
        (1..PINGS).fold(ping(), |answer, _| answer.or_else(|_| ping())).map_err(|error| self.silence(&error))
    }

    fn silence(&self, error: &ureq::Error) -> Error {
        let serving = &self.address.serving;
        let why = match error {
            ureq::Error::Timeout(_) => "it may be suspended, or the machine overloaded".to_owned(),
            error => error.to_string(),
        };
        Error::failed(format!("serve (process {}) does not answer at {}: {why}", serving.pid, serving.http))
            .hint("see its log, or restart it")
    }
}

impl Read for Body {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.chunk.position() == self.chunk.get_ref().len() as u64 {
            let chunk = self.remote.wait_for(&self.chunks).map_err(io::Error::other)?;
            self.chunk = Cursor::new(chunk.transpose()?.unwrap_or_default());
        }
        self.chunk.read(buffer)
    }
}

pub fn json<T: DeserializeOwned>(reply: Reply) -> Result<T> {
    serde_json::from_reader(reply).map_err(|error| io::Error::from(error).downcast().unwrap_or_else(bad_response))
}

/// A user's text as one segment of a path, or one value of a query string.
pub fn escaped(text: &str) -> impl Display {
    utf8_percent_encode(text, NON_ALPHANUMERIC)
}

pub fn bad_response(problem: impl Display) -> Error {
    Error::failed(format!("serve's answer was not understood: {problem}"))
        .hint("if mirrorpond was upgraded while serve ran, restart serve")
}
