//! What `push` and `pull` share: their flags, and how they report a failure.

use std::time::Duration;

use serde::Serialize;
use vkwarm::{
    Result,
    bundles::{DEFAULT_RETRY_POLICY, outcome::Failure},
};
use vkwarm_bundle::RetryPolicy;
use vkwarm_store::units;

use super::{common::Common, exit_code::Status, terminal::print};

/// How long to keep trying.
#[derive(Clone, Debug, clap::Args)]
pub struct TransferFlags {
    /// Give up a request when next to nothing has come for this long [default: 30]
    #[arg(long, value_name = "SECONDS", value_parser = units::positive_seconds)]
    timeout: Option<Duration>,
    /// How often to repeat a request that failed
    #[arg(long, value_name = "N", default_value_t = DEFAULT_RETRY_POLICY.retries)]
    retries: u8,
}

impl TransferFlags {
    pub fn retry_policy(&self) -> RetryPolicy {
        RetryPolicy {
            silence: self.timeout.unwrap_or(DEFAULT_RETRY_POLICY.silence),
            retries: self.retries,
        }
    }
}

/// Prints a transfer's report or failure. An error that has no `outcome` in JSON is returned
/// instead.
pub fn report<T: Serialize>(
    result: Result<T>,
    lines: fn(&T) -> Vec<String>,
    common: &Common,
) -> Result<Status> {
    match result {
        Ok(report) => {
            common.print(&report, lines);
            Ok(Status::Done)
        }
        Err(error) if Failure::of(&error).outcome.is_none() => Err(error),
        Err(error) => {
            print::error(&error);
            common.print(&Failure::of(&error), |_| Vec::new());
            Ok(Status::of_error(&error))
        }
    }
}
