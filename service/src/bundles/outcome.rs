//! How a push or a pull ended, as the `outcome` field of its JSON.

use serde::Serialize;
use vkwarm_bundle as bundle;

use crate::error::Error;

/// How a push or a pull ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Outcome {
    Pushed,
    Pulled,
    /// The destination already had everything, so nothing was transferred.
    Current,
    /// No bundle is for this stamp, and the cache has the seed.
    Seed,
    /// There is neither a bundle nor a seed.
    NoBundle,
    Outage,
    Denied,
    Refused,
    /// The stamp has pending pipelines, and nothing was pushed.
    Incomplete,
    Interrupted,
}

/// The report of a transfer that did not happen.
#[derive(Serialize)]
pub struct Failure {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub outcome: Option<Outcome>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pending: Option<u64>,
    error: String,
}

impl Failure {
    /// The report for a transfer that `error` ended.
    pub fn of(error: &Error) -> Self {
        let outcome = match error {
            Error::Bundle(bundle::Error::NoBundle { .. }) => Some(Outcome::NoBundle),
            Error::Bundle(bundle::Error::Outage { .. }) => Some(Outcome::Outage),
            Error::Bundle(bundle::Error::Denied { .. }) => Some(Outcome::Denied),
            Error::Bundle(bundle::Error::Refused { .. }) => Some(Outcome::Refused),
            Error::Bundle(bundle::Error::Stopped) | Error::Interrupted => {
                Some(Outcome::Interrupted)
            }
            Error::Incomplete(_) => Some(Outcome::Incomplete),
            _ => None,
        };
        let pending = if let Error::Incomplete(pending) = error { Some(*pending) } else { None };
        Self { outcome, pending, error: error.to_string() }
    }
}
