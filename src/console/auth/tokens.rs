//! The secrets that open the HTTP port.

use std::net::SocketAddr;

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use sha2::{Digest, Sha256};
use subtle::ConstantTimeEq;

use crate::config::Settings;
use crate::console::discovery::write_private;
use crate::model::{Error, Result, Secret};

pub struct Access {
    pub token: Secret,
    /// Made anew at each start, for this machine's commands.
    pub key: Secret,
    /// Stands in for a configured token in the printed link.
    link: Secret,
    token_is_configured: bool,
    /// Where this machine reaches the port.
    pub(super) url: String,
    pub(super) address: SocketAddr,
    pub(super) tls: bool,
}

impl Access {
    /// With no `serve.token`, takes the one in `data_dir`, or makes it.
    pub fn new(settings: &Settings, address: SocketAddr, url: String) -> Result<Self> {
        let token = match &settings.serve.token {
            Some(token) => token.clone(),
            None => {
                let path = settings.data_dir.join("token");
                let kept = std::fs::read_to_string(&path).unwrap_or_default();
                let token = if kept.trim().is_empty() { random()? } else { Secret::new(kept.trim()) };
                // Written even if it was there, in case a copy has loosened its permissions.
                write_private(&path, &format!("{}\n", token.expose()))?;
                token
            }
        };
        Ok(Self {
            key: random()?,
            link: hex(&Sha256::digest(format!("mirrorpond console {}", token.expose()))),
            token,
            token_is_configured: settings.serve.token.is_some(),
            url,
            address,
            tls: settings.serve.tls.is_some(),
        })
    }

    /// The link is printed, and so ends up in logs. A token from the config is kept out of it.
    pub fn login_link(&self) -> String {
        let secret = if self.token_is_configured { &self.link } else { &self.token };
        format!("{}/login?token={}", self.url, utf8_percent_encode(secret.expose(), NON_ALPHANUMERIC))
    }

    pub(super) fn admits_link(&self, offered: &str) -> bool {
        same(offered, self.token.expose().trim()) | same(offered, self.link.expose())
    }

    /// On loopback, a request for any other name comes from a site that has pointed its name here.
    /// Under TLS the certificate settles which names are right.
    pub(super) fn admits_host(&self, host: &str) -> bool {
        let host = host.to_ascii_lowercase();
        let is_number = host.trim_matches(['[', ']']).parse::<std::net::IpAddr>().is_ok();
        self.tls || !self.address.ip().is_loopback() || is_number || host == "localhost" || host.ends_with(".localhost")
    }
}

/// Compares hashes, so that the time taken tells neither the secret nor its length.
pub(super) fn same(offered: &str, secret: &str) -> bool {
    Sha256::digest(offered).as_slice().ct_eq(Sha256::digest(secret).as_slice()).into()
}

pub(super) fn random() -> Result<Secret> {
    let mut bytes = [0; 24];
    getrandom::fill(&mut bytes)
        .map_err(|error| Error::failed(format!("the system gives no random numbers: {error}")))?;
    Ok(hex(&bytes))
}

fn hex(bytes: &[u8]) -> Secret {
    Secret::new(hex::encode(bytes))
}
