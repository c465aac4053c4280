//! Setting up `object_store` for an address. It makes no request.

use std::{collections::BTreeMap, ffi::OsString, fmt::Display, sync::Arc};

use base64::{Engine, prelude::BASE64_STANDARD};
use object_store::{
    ClientOptions, HeaderMap, HeaderValue, ObjectStore, RetryConfig,
    aws::{AmazonS3Builder, AmazonS3ConfigKey as Key},
    http::HttpBuilder,
    local::LocalFileSystem,
    path::Path,
};
use url::Url;

use super::{
    address::{Address, Place, is_plain},
    http_client::BodyDroppingConnector,
};
use crate::{Error, Result};

/// Set to 1, it lets a cloud machine ask its metadata service for credentials.
const INSTANCE_ROLE: &str = "VKWARM_S3_INSTANCE_ROLE";

type Variables = BTreeMap<String, String>;

/// The store of `address`, and the path in it that the address names. A bucket's settings
/// and credentials come from `environment`.
pub fn open(
    address: &Address,
    environment: &BTreeMap<OsString, OsString>,
) -> Result<(Arc<dyn ObjectStore>, Path)> {
    // This fails only if a provider has been installed already.
    #[allow(deprecated, reason = "ring has no post-quantum key exchange; bundles are signed")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    let unusable = |cause: &dyn Display| {
        Error::Settings(address.redact(format!("cannot use {address}: {cause}")))
    };
    Ok(match &address.place {
        Place::Folder(folder) => {
            let store = LocalFileSystem::new_with_prefix(folder).map_err(|it| unusable(&it))?;
            (Arc::new(store.with_fsync(true)), Path::default())
        }
        Place::Http(url) => {
            let store = http(url, address.login.as_ref()).build().map_err(|it| unusable(&it))?;
            (Arc::new(store), Path::default())
        }
        Place::S3(url) => {
            let text = |it: &OsString| it.to_str().map(String::from).filter(|it| !it.is_empty());
            let variables = environment.iter().filter_map(|(name, it)| text(name).zip(text(it)));
            let builder = s3(url, address.login.as_ref(), variables.collect());
            let store = builder.map_err(|it| unusable(&it))?.build().map_err(|it| unusable(&it))?;
            (Arc::new(store), Path::from_url_path(url.path()).map_err(|it| unusable(&it))?)
        }
    })
}

/// Turns the library's retries off. [`RetryPolicy`](super::RetryPolicy) sets the time limits and
/// retries, so that they are the same for every kind of store.
fn no_retries() -> RetryConfig {
    RetryConfig { max_retries: 0, ..RetryConfig::default() }
}

fn client(allow_http: bool) -> ClientOptions {
    let agent = HeaderValue::from_static(concat!("vkwarm/", env!("CARGO_PKG_VERSION")));
    let options = ClientOptions::new().with_timeout_disabled().with_connect_timeout_disabled();
    options.with_user_agent(agent).with_allow_http(allow_http)
}

fn http(url: &Url, login: Option<&(String, String)>) -> HttpBuilder {
    let mut headers = HeaderMap::new();
    if let Some((user, password)) = login {
        let text = format!("Basic {}", BASE64_STANDARD.encode(format!("{user}:{password}")));
        let mut value = HeaderValue::from_str(&text).expect("base64 is plain ASCII");
        value.set_sensitive(true);
        headers.insert("authorization", value);
    }
    let mut url = url.clone();
    let path = url.path().trim_end_matches('/').to_owned();
    url.set_path(&path);
    let options = client(url.scheme() == "http").with_default_headers(headers);
    let builder = HttpBuilder::new().with_url(url).with_client_options(options);
    builder.with_retry(no_retries()).with_http_connector(BodyDroppingConnector { is_s3: false })
}

fn s3(
    url: &Url,
    login: Option<&(String, String)>,
    mut variables: Variables,
) -> Result<AmazonS3Builder, String> {
    if let Some((id, secret)) = login.cloned() {
        variables.retain(|name, _| name != "AWS_SESSION_TOKEN");
        variables.insert("AWS_ACCESS_KEY_ID".into(), id);
        variables.insert("AWS_SECRET_ACCESS_KEY".into(), secret);
    }
    let mut builder = AmazonS3Builder::new().with_client_options(client(false));
    for (name, value) in variables.iter().filter(|(name, _)| name.starts_with("AWS_")) {
        let Ok(key) = name.to_ascii_lowercase().parse::<Key>() else { continue };
        if !is_usable(key, value) {
            return Err(format!("{name} is not valid"));
        }
        // Plain HTTP is allowed only when the user has named an `http://` endpoint.
        if matches!(key, Key::Endpoint | Key::S3Endpoint) && value.starts_with("http://") {
            builder = builder.with_allow_http(true);
        }
        builder = builder.with_config(key, value);
    }
    match [Key::AccessKeyId, Key::SecretAccessKey].map(|key| builder.get_config_value(&key)) {
        [Some(_), None] => return Err("the access key needs its AWS_SECRET_ACCESS_KEY".into()),
        [None, Some(_)] => return Err("the secret key needs its AWS_ACCESS_KEY_ID".into()),
        _ => {}
    }
    if !has_credentials(&builder) && variables.get(INSTANCE_ROLE).is_none_or(|it| it != "1") {
        // An empty key keeps the library from setting up a client for the cloud's metadata service,
        // which it does when it has no key at all.
        builder = builder.with_access_key_id("").with_secret_access_key("");
        builder = builder.with_skip_signature(true);
    }
    let builder = builder.with_bucket_name(url.host_str().unwrap_or_default());
    Ok(builder.with_retry(no_retries()).with_http_connector(BodyDroppingConnector { is_s3: true }))
}

/// Whether `value` is safe to give to the library, which panics on a value that does not fit in a
/// header or a URL.
fn is_usable(key: Key, value: &str) -> bool {
    let is_endpoint = |url: Url| {
        matches!(url.scheme(), "http" | "https")
            && !value.contains(['@', '?', '#', '\\', '"', '<', '>', '`', '{', '}', '^', '|'])
    };
    match key {
        Key::Region | Key::DefaultRegion => value.chars().all(is_plain),
        Key::Endpoint | Key::S3Endpoint => {
            value.chars().all(|it| it.is_ascii_graphic()) && value.parse().is_ok_and(is_endpoint)
        }
        _ => !value.contains(char::is_control),
    }
}

/// Whether the user has said where credentials come from.
fn has_credentials(builder: &AmazonS3Builder) -> bool {
    let sources: [&[Key]; 4] = [
        &[Key::AccessKeyId, Key::SecretAccessKey],
        &[Key::WebIdentityTokenFile, Key::RoleArn],
        &[Key::ContainerCredentialsRelativeUri],
        &[Key::ContainerCredentialsFullUri, Key::ContainerAuthorizationTokenFile],
    ];
    sources.iter().any(|keys| keys.iter().all(|key| builder.get_config_value(key).is_some()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn signs(variables: &[(&str, &str)]) -> Result<bool, String> {
        let variables = variables.iter().map(|&(name, value)| (name.into(), value.into()));
        let builder = s3(&"s3://bucket".parse().unwrap(), None, variables.collect())?;
        Ok(builder.get_config_value(&Key::SkipSignature).as_deref() != Some("true"))
    }

    #[test]
    fn requests_are_unsigned_unless_the_user_names_credentials() {
        assert_eq!(signs(&[]), Ok(false));
        assert_eq!(signs(&[("AWS_ROLE_ARN", "a"), ("AWS_SKIP_SIGNATURE", "false")]), Ok(false));
        assert_eq!(signs(&[("AWS_ACCESS_KEY_ID", "a"), ("AWS_SECRET_ACCESS_KEY", "b")]), Ok(true));
        assert_eq!(signs(&[(INSTANCE_ROLE, "1")]), Ok(true));
    }

    #[test]
    fn half_of_an_access_key_names_the_other() {
        let (id, secret) = ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY");
        assert!(signs(&[(id, "a")]).unwrap_err().contains(secret));
        assert!(signs(&[(secret, "a")]).unwrap_err().contains(id));
    }

    #[test]
    fn a_bad_variable_is_named_and_not_quoted() {
        for (name, value) in
            [("AWS_SESSION_TOKEN", "hush\n"), ("AWS_ENDPOINT_URL", "hush"), ("AWS_REGION", "a b")]
        {
            assert_eq!(signs(&[(name, value)]), Err(format!("{name} is not valid")));
        }
    }
}
