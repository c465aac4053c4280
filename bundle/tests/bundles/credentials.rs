//! How the answers of a made-up S3 server on loopback are told apart.

use std::{
    io::{BufRead, BufReader, Write},
    net::{Ipv4Addr, TcpListener},
    thread,
};

use vkwarm_bundle::{Error, Offer, PullOptions, Remote};

use crate::support::{Build, PATIENCE, Until, World, stamp};

/// Starts a server that gives each request the status and body that `answer` has for its first line,
/// and returns its URL.
fn serve(answer: impl Fn(&str) -> (u16, String) + Send + 'static) -> String {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let lines = BufReader::new(&stream).lines().map_while(Result::ok);
            let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
            let (status, body) = answer(head.first().map_or("", String::as_str));
            let headers = format!("content-length: {}\r\nconnection: close", body.len());
            let _ = write!(stream, "HTTP/1.1 {status} Error\r\n{headers}\r\n\r\n{body}");
        }
    });
    url
}

fn error_page(code: &str, message: &str) -> String {
    format!("<Error><Code>{code}</Code><Message>{message}</Message><Token-0>hush</Token-0></Error>")
}

const SESSION: [(&str, &str); 3] =
    [("AWS_ACCESS_KEY_ID", "id"), ("AWS_SECRET_ACCESS_KEY", "hush"), ("AWS_SESSION_TOKEN", "hush")];

fn failure_of_pull(endpoint: &str, variables: &[(&str, &str)]) -> Error {
    let variables = variables.iter().copied().chain([("AWS_ENDPOINT_URL", endpoint)]);
    let environment = variables.map(|(name, value)| (name.into(), value.into())).collect();
    let (address, until) = ("s3://bucket".parse().unwrap(), Until(u64::MAX));
    let remote = Remote::for_reading(&address, &environment, "game", PATIENCE, &until).unwrap();
    let stamp = &stamp(1).stamp;
    let options = PullOptions { stamp, trusted: &[], allow_older: false, restore: true };
    Offer::find(&remote, options).err().unwrap()
}

#[test]
fn an_expired_or_wrong_credential_is_a_denial_and_other_errors_are_outages() {
    for (status, code, message, is_denial) in [
        (400, "ExpiredToken", "", true),
        (400, "InvalidToken", "", true),
        (400, "TokenRefreshRequired", "", true),
        (400, "AuthorizationHeaderMalformed", "the Credential is mal-formed", true),
        (403, "SignatureDoesNotMatch", "", true),
        (400, "AuthorizationHeaderMalformed", "the region is wrong", false),
        (400, "RequestTimeout", "", false),
        (503, "SlowDown", "", false),
    ] {
        let error = failure_of_pull(&serve(move |_| (status, error_page(code, message))), &SESSION);
        match error {
            Error::Denied { .. } => assert!(is_denial, "{code}"),
            Error::Outage { .. } => assert!(!is_denial, "{code}: {error}"),
            _ => panic!("{code}: {error}"),
        }
        assert!(!error.to_string().contains("hush"));
    }
}

#[test]
fn a_source_of_credentials_that_refuses_is_a_denial() {
    let token = tempfile::NamedTempFile::new().unwrap();
    let source = serve(|_| (403, String::new()));
    let variables = [
        ("AWS_CONTAINER_CREDENTIALS_FULL_URI", source.as_str()),
        ("AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE", token.path().to_str().unwrap()),
    ];
    let error = failure_of_pull(&serve(|_| (500, String::new())), &variables);
    assert!(matches!(error, Error::Denied { .. }), "{error}");
}

#[test]
fn a_token_that_expires_during_a_push_is_a_denial() {
    let endpoint =
        serve(|request| (if request.starts_with("GET") { 404 } else { 400 }, String::new()));
    let variables = SESSION.into_iter().chain([("AWS_ENDPOINT_URL", endpoint.as_str())]);
    let mut world = World::new();
    world.address = "s3://bucket".parse().unwrap();
    world.environment = variables.map(|(name, value)| (name.into(), value.into())).collect();
    let error = world.push(&Build::of(0..2)).unwrap_err();
    assert!(matches!(error, Error::Denied { .. }), "{error}");
}
