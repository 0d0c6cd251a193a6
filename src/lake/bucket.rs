//! The client of an S3 bucket.

use std::time::Duration;

use delta_kernel::object_store::aws::{AmazonS3, AmazonS3Builder, AmazonS3ConfigKey};
use delta_kernel::object_store::client::{
    HttpClient, HttpConnector, HttpError, HttpErrorKind, HttpRequest, HttpResponse, HttpService, ReqwestConnector,
};
use delta_kernel::object_store::{self, ClientOptions, RetryConfig};
use tokio::sync::watch;
use url::Url;

use crate::model::{Error, Secret};

/// For one request. A part of a file goes through in it at 350 kbit/s.
const TIMEOUT: Duration = Duration::from_secs(120);
const CONNECT_TIMEOUT: Duration = Duration::from_secs(15);
const RETRIES: usize = 4;

/// Its requests end at once when `stop` turns true.
pub fn client(
    url: &Url,
    options: &[(AmazonS3ConfigKey, Secret)],
    stop: watch::Receiver<bool>,
) -> object_store::Result<AmazonS3> {
    let builder = AmazonS3Builder::new()
        .with_bucket_name(url.host_str().unwrap_or_default())
        .with_client_options(ClientOptions::new().with_timeout(TIMEOUT).with_connect_timeout(CONNECT_TIMEOUT))
        .with_retry(RetryConfig { max_retries: RETRIES, retry_timeout: TIMEOUT, ..RetryConfig::default() })
        .with_http_connector(Connector(stop));
    options.iter().fold(builder, |builder, (key, value)| builder.with_config(*key, value.expose())).build()
}

#[derive(Debug)]
struct Connector(watch::Receiver<bool>);

#[derive(Debug)]
struct Stoppable(HttpClient, watch::Receiver<bool>);

impl HttpConnector for Connector {
    fn connect(&self, options: &ClientOptions) -> object_store::Result<HttpClient> {
        Ok(HttpClient::new(Stoppable(ReqwestConnector::default().connect(options)?, self.0.clone())))
    }
}

#[async_trait::async_trait]
impl HttpService for Stoppable {
    async fn call(&self, request: HttpRequest) -> Result<HttpResponse, HttpError> {
        let mut stop = self.1.clone();
        tokio::select! {
            biased;
            _ = stop.wait_for(|is_stopped| *is_stopped) => Err(HttpError::new(HttpErrorKind::Unknown, Error::cancelled())),
            response = self.0.execute(request) => response,
        }
    }
}
