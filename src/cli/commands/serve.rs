//! `mirrorpond serve`

use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr, TcpListener};
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use axum_server::Handle;
use axum_server::tls_rustls::RustlsConfig;
use jiff::Timestamp;
use rustls::ServerConfig;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use tokio::sync::Notify;
use tokio::task::JoinSet;

use crate::cli::invocation::{Exit, Invocation};
use crate::cli::output;
use crate::config::{Settings, Tls};
use crate::console::discovery::{Address, ServeLock};
use crate::console::{self, Access, App};
use crate::endpoint;
use crate::model::{Error, Result};
use crate::os::{service, signals};
use crate::scheduler::{Scheduler, Serving};
use crate::source::crypto_provider;
use crate::users::Users;

/// How long clients get to read their last answers.
const SHUTDOWN_GRACE: Duration = Duration::from_secs(1);

pub fn run(invocation: &Invocation) -> Result<Exit> {
    serve(invocation.settings()?)
}

/// Serves until Ctrl-C or SIGTERM.
pub fn serve(settings: Settings) -> Result<Exit> {
    let tls = settings.serve.tls.as_ref().map(server_config).transpose()?;
    let serve_lock = ServeLock::claim(&settings.data_dir)?;
    let (http, http_address) = listen("http", &settings.serve.http, tls.is_some())?;
    let (postgres, postgres_address) = listen("postgres", &settings.serve.postgres, tls.is_some())?;
    let url = format!("{}://{}", if tls.is_some() { "https" } else { "http" }, reachable(http_address));
    let access = Access::new(&settings, http_address, url.clone())?;
    let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(2).enable_all().build().map_err(broken)?;
    let scheduler = Scheduler::open(settings.clone())?;
    let stop = signals::cancel();

    let serving = Serving {
        pid: std::process::id(),
        http: url,
        postgres: reachable(postgres_address).to_string(),
        started_at: Timestamp::now(),
    };
    serve_lock.announce(&Address { serving: serving.clone(), config: settings.path.clone() }, &access.key)?;
    print_addresses(&settings, &serving, (!service::prints_to_log()).then(|| access.login_link()));
    scheduler.start()?;

    let (handle, closing) = (Handle::new(), Arc::new(Notify::new()));
    let mut servers = JoinSet::new();
    let users = Users::new(scheduler.clone(), access.token.clone());
    let options = endpoint::Options {
        warehouse: scheduler.runner.warehouse.clone(),
        users: users.clone(),
        tls: tls.clone(),
        query_timeout: settings.serve.query_timeout,
    };
    servers.spawn_on(endpoint::serve(postgres, options, closing.clone()), runtime.handle());
    let router = console::router(App::new(scheduler.clone(), serving, users, access));
    servers.spawn_on(serve_http(http, router, tls, handle.clone()), runtime.handle());

    let stopped = Arc::new(Notify::new());
    let waker = stopped.clone();
    let _hook = stop.on_cancel(move || waker.notify_one());
    let ended = runtime.block_on(async {
        tokio::select! {
            () = stopped.notified() => Ok(Exit::Success),
            Some(ended) = servers.join_next() => Err(match ended {
                Ok(Err(error)) => error,
                Ok(Ok(())) => broken("a port was closed"),
                Err(panic) => broken(panic),
            }),
        }
    });

    tracing::info!("stopping");
    serve_lock.withdraw();
    closing.notify_one();
    scheduler.stop();
    handle.graceful_shutdown(Some(SHUTDOWN_GRACE));
    runtime.block_on(async {
        drop(tokio::time::timeout(SHUTDOWN_GRACE, async { while servers.join_next().await.is_some() {} }).await);
    });
    runtime.shutdown_timeout(SHUTDOWN_GRACE);
    close_warehouse(scheduler);
    drop(serve_lock);
    ended
}

/// Were the last owner another thread, the process could end in the middle of DuckDB's checkpoint.
fn close_warehouse(scheduler: Arc<Scheduler>) {
    let (warehouse, began) = (scheduler.runner.warehouse.clone(), Instant::now());
    drop(scheduler);
    while Arc::strong_count(&warehouse) > 1 && began.elapsed() < SHUTDOWN_GRACE {
        std::thread::sleep(Duration::from_millis(10));
    }
}

async fn serve_http(
    listener: TcpListener,
    router: axum::Router,
    tls: Option<Arc<ServerConfig>>,
    handle: Handle<SocketAddr>,
) -> Result<()> {
    let service = router.into_make_service_with_connect_info::<SocketAddr>();
    let served = match tls {
        Some(tls) => {
            let server = axum_server::from_tcp_rustls(listener, RustlsConfig::from_config(tls)).map_err(broken)?;
            server.handle(handle).serve(service).await
        }
        None => axum_server::from_tcp(listener).map_err(broken)?.handle(handle).serve(service).await,
    };
    served.map_err(broken)
}

/// The link holds the token, so a log gets none.
pub(super) fn print_addresses(settings: &Settings, serving: &Serving, login_link: Option<String>) {
    let token = match settings.serve.token {
        Some(_) => "serve.token".to_owned(),
        None => format!("the token in {}", settings.data_dir.join("token").display()),
    };
    let names = if settings.users.is_empty() { "any user" } else { "any user that serve.users does not list" };
    output::line(format_args!(
        "Console     {}\nPostgreSQL  {}, database warehouse, {names}; the password is {token}",
        login_link.unwrap_or_else(|| format!("{}; log in with {token}", serving.http)),
        serving.postgres
    ));
}

fn listen(key: &str, address: &str, encrypted: bool) -> Result<(TcpListener, SocketAddr)> {
    let bind = || {
        let listener = TcpListener::bind(address)?;
        listener.set_nonblocking(true)?;
        listener.local_addr().map(|bound| (listener, bound))
    };
    let (listener, bound) = bind().map_err(|error| {
        Error::failed(format!("cannot listen on {address}: {error}")).hint(format!(
            "choose another address in the config, such as `serve: {{ {key}: \"127.0.0.1:0\" }}` for any free port"
        ))
    })?;
    if !encrypted && !bound.ip().is_loopback() {
        tracing::warn!(
            "serve.{key} listens on {bound} without serve.tls, so its traffic crosses the network unencrypted"
        );
    }
    Ok((listener, bound))
}

/// Where this machine's own clients reach a listener.
fn reachable(mut address: SocketAddr) -> SocketAddr {
    if address.ip().is_unspecified() {
        address.set_ip(if address.is_ipv4() { Ipv4Addr::LOCALHOST.into() } else { Ipv6Addr::LOCALHOST.into() });
    }
    address
}

fn server_config(tls: &Tls) -> Result<Arc<ServerConfig>> {
    let unreadable = |key: &str, path: &Path, problem: &dyn std::fmt::Display| {
        Error::usage(format!("cannot use serve.tls.{key}, {}: {problem}", path.display())).hint(
            "cert is a PEM file of the certificate and its chain; key is a PEM file of its key, with no passphrase",
        )
    };
    let chain = (CertificateDer::pem_file_iter(&tls.cert).and_then(Iterator::collect::<Result<Vec<_>, _>>))
        .map_err(|error| unreadable("cert", &tls.cert, &error))?;
    // The parser's own message may quote a line of the key.
    let key = std::fs::read(&tls.key).map_err(|error| unreadable("key", &tls.key, &error))?;
    let key =
        PrivateKeyDer::from_pem_slice(&key).map_err(|_| unreadable("key", &tls.key, &"it holds no private key"))?;
    ServerConfig::builder_with_provider(crypto_provider())
        .with_safe_default_protocol_versions()
        .and_then(|builder| builder.with_no_client_auth().with_single_cert(chain, key))
        .map(Arc::new)
        .map_err(|error| unreadable("cert", &tls.cert, &error))
}

fn broken(problem: impl std::fmt::Display) -> Error {
    Error::failed(format!("serve cannot go on: {problem}"))
}
