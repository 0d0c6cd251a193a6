//! The cryptography behind every TLS connection, and whom it trusts.

use std::sync::Arc;

use rustls::crypto::CryptoProvider;
use ureq::tls::{PemItem, RootCerts, TlsConfig};

use crate::model::{Error, Result};

pub fn crypto_provider() -> Arc<CryptoProvider> {
    Arc::new(rustls::crypto::aws_lc_rs::default_provider())
}

pub fn verifying_tls() -> Result<TlsConfig> {
    Ok(TlsConfig::builder()
        .root_certs(root_certificates()?)
        .unversioned_rustls_crypto_provider(crypto_provider())
        .build())
}

/// Mozilla's, unless `SSL_CERT_FILE` names others, as it does for OpenSSL.
fn root_certificates() -> Result<RootCerts> {
    let Some(file) = std::env::var_os("SSL_CERT_FILE").filter(|file| !file.is_empty()) else {
        return Ok(RootCerts::WebPki);
    };
    let pem = std::fs::read(&file).map_err(|error| {
        Error::failed(format!("cannot read {}: {error}", file.display())).hint("correct or unset SSL_CERT_FILE")
    })?;
    let certificates = ureq::tls::parse_pem(&pem).filter_map(|item| match item {
        Ok(PemItem::Certificate(certificate)) => Some(certificate),
        _ => None,
    });
    Ok(RootCerts::new_with_certs(&certificates.collect::<Vec<_>>()))
}
