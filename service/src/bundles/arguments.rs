//! Reading URLs and keys that the user has typed. An error never quotes them.

use std::{ffi::OsStr, path::Path};

use vkwarm_bundle::{Address, KeyError, PublicKey};
use vkwarm_store::{Cache, user_file};

use crate::error::{Error, Result};

/// The name that a cache's bundles are signed for.
pub fn app_of(cache: &Cache) -> Result<&str> {
    let advice = "a bundle is signed for one app: name it with --app, beside --cache";
    cache.app.as_deref().ok_or(Error::Usage(advice.into()))
}

/// Reads an argument that may hold a secret. Clap would quote it in its error.
pub fn parse<T: std::str::FromStr<Err: ToString>>(text: &str) -> Result<T> {
    text.parse().map_err(|error: T::Err| Error::Usage(error.to_string()))
}

/// Reads an argument that is a URL, or a folder whose path need not be UTF-8.
pub fn address(argument: &OsStr) -> Result<Address> {
    Address::from_argument(argument).map_err(|error| Error::Usage(error.to_string()))
}

/// Reads an argument that is a public key, or the name of a file that holds one.
pub fn public_key(argument: &OsStr) -> Result<PublicKey> {
    parse(&argument.to_string_lossy()).or_else(|error| {
        match user_file::read_text(Path::new(argument)) {
            Ok(text) => parse(&text),
            Err(_) => Err(error),
        }
    })
}

/// As [`public_key`], for a key that is about to be trusted. One that no secret key can have is
/// mistyped, and is refused.
pub fn key_to_trust(argument: &OsStr) -> Result<PublicKey> {
    let mistyped = || Error::Usage(KeyError::NotPublic.to_string());
    Some(public_key(argument)?).filter(PublicKey::is_possible).ok_or_else(mistyped)
}
