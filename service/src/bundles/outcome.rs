//! How a push or a pull ended, in one word for programs.

use serde::Serialize;
use vkwarm_bundle as bundle;

use crate::{
    cli::Common,
    error::{Error, Result, Status},
    report::say,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Outcome {
    Pushed,
    Pulled,
    /// There was nothing new.
    Current,
    /// No bundle is for this stamp, and the cache has the seed.
    Seed,
    /// There is neither a bundle nor a seed.
    NoBundle,
    Outage,
    Denied,
    Refused,
}

/// The exit code for a transfer's error.
pub fn status(error: &bundle::Error) -> Status {
    match error {
        bundle::Error::Outage { .. } => Status::Outage,
        bundle::Error::Settings(_) => Status::BadInput,
        bundle::Error::Stopped => Status::Interrupted,
        _ => Status::Problems,
    }
}

/// Reports an error that is the remote's doing with its outcome, and passes any other on.
pub fn report_failure(error: Error, common: &Common) -> Result<Status> {
    let outcome = match &error {
        Error::Bundle(bundle::Error::NoBundle { .. }) => Outcome::NoBundle,
        Error::Bundle(bundle::Error::Outage { .. }) => Outcome::Outage,
        Error::Bundle(bundle::Error::Denied { .. }) => Outcome::Denied,
        Error::Bundle(bundle::Error::Refused { .. }) => Outcome::Refused,
        _ => return Err(error),
    };
    say::note(format_args!("error: {error}"));
    let report = serde_json::json!({ "outcome": outcome, "error": error.to_string() });
    common.print(&report, |_| Vec::new());
    Ok(error.status())
}
