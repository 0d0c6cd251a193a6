use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use serde_json::json;

use super::server::{Server, ok, reply};
use super::{ids, project, project_with};
use crate::support::{Output, Project};

#[test]
fn credentials_stay_on_the_sources_origin() {
    let other =
        Server::new(|request| ok(json!({"data": [{"id": request.line.len()}], "next": request.parameter("back")})));
    let other_url = other.url.clone();
    let own = Server::new(move |request| {
        let host = request.headers.lines().find_map(|header| header.strip_prefix("host: ")).unwrap();
        match request.parameter("step").as_deref() {
            None => ok(json!({"data": [], "next": format!("{other_url}/a?back=http://{host}/v1%3Fstep%3D2")})),
            Some("2") => reply(302, &["Location: /v1?step=3"], ""),
            _ => reply(307, &[&format!("Location: {other_url}/b")], ""),
        }
    });
    let project = Project::new(&format!(
        "sources: {{api: {{http: '{}/v1?key=hunter1', headers: {{X-Key: hunter2}}, user: me, password: pw}}}}
flows: {{t: {{source: api, request: {{rows: /data, next: /next}}}}}}",
        own.url
    ));
    assert_eq!(project.ok("run")["read"], 2);
    let (own, other) = (own.requests(), other.requests());
    assert_eq!((own.len(), other.len()), (3, 2));
    for request in own {
        assert_eq!(request.parameter("key").unwrap(), "hunter1");
        assert!(
            request.headers.contains("x-key: hunter2") && request.headers.contains("authorization: basic bwu6chc=")
        );
    }
    for request in other {
        let sent = request.line + &request.headers;
        assert!(!sent.contains("hunter") && !sent.contains("authorization"), "{sent}");
    }
}

#[test]
fn a_body_does_not_follow_a_redirect_to_another_origin() {
    let other = Server::new(|_| ok("[]"));
    let location = format!("Location: {}", other.url);
    let own = Server::new(move |_| reply(307, &[&location], ""));
    project(&own, "request: {body: {key: hunter2}}").cli("run").exits(1).says("body is not sent");
    assert!(other.requests().is_empty());
}

#[test]
fn what_a_server_echoes_reaches_neither_the_error_nor_the_run_log() {
    let server = Server::new(|request| reply(401, &[], format!("refused {} hunter1 hunter2", request.line)));
    let project = project_with(&server, "headers: {Authorization: Bearer hunter2}", "request: {query: {key: hunter1}}");
    let text =
        project.cli("run").exits(1).says("401 Unauthorized").text() + &project.cli("runs --json").says("401").text();
    assert!(!text.contains("hunter") && !text.contains("key="), "{text}");
}

#[test]
#[cfg_attr(not(servers), ignore = "run scripts/test")]
fn https_needs_a_trusted_certificate_and_never_falls_back_to_http() {
    let keys = Project::empty();
    let arguments = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key.pem -out cert.pem \
        -subj /CN=test -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=critical,CA:FALSE";
    let made =
        std::process::Command::new("openssl").args(arguments.split_whitespace()).current_dir(keys.dir()).output();
    Output::from(made.unwrap()).exits(0);
    let provider = std::sync::Arc::new(rustls::crypto::aws_lc_rs::default_provider());
    let builder = rustls::ServerConfig::builder_with_provider(provider).with_safe_default_protocol_versions().unwrap();
    let tls = builder.with_no_client_auth().with_single_cert(
        vec![CertificateDer::from_pem_file(keys.path("cert.pem")).unwrap()],
        PrivateKeyDer::from_pem_file(keys.path("key.pem")).unwrap(),
    );
    let server = Server::with_tls(tls.unwrap(), |_| ok(r#"[{"id": 1}]"#));
    let project = project(&server, "request: {}");
    project.cli("run").exits(1).says("SSL_CERT_FILE");
    assert!(server.requests().is_empty());

    let trusting =
        || Output::from(project.command(&["run"]).env("SSL_CERT_FILE", keys.path("cert.pem")).output().unwrap());
    trusting().exits(0);
    assert_eq!(ids(&project), "1");

    let failing = "sources: {shop: {sqlite: missing.db}}\nflows: {t: {source: shop, table: t}}";
    let notifying = Project::new(&format!("{failing}\nnotify: {{webhook: '{}'}}", server.url));
    notifying.cli("run").exits(1).says("the webhook could not be reached");
    let output = notifying.command(&["run"]).env("SSL_CERT_FILE", keys.path("cert.pem")).output().unwrap();
    assert!(!Output::from(output).exits(1).text().contains("webhook"));

    let plain = Server::new(|_| ok("[]"));
    let location = format!("Location: {}", plain.url);
    server.answer(move |_| reply(302, &[&location], ""));
    trusting().exits(1).says("not encrypted");
}
