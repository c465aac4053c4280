//! The caller's limits on waiting for a remote and on repeating requests.

use std::time::Duration;

/// When a request is given up, and how often it is repeated.
#[derive(Clone, Copy, Debug)]
pub struct RetryPolicy {
    /// How long a request may go on while less than 16 KiB arrives.
    pub silence: Duration,
    /// How often a request is made again after an outage or a damaged answer.
    pub retries: u8,
}
