//! When a request is given up, and when it is made again.

use std::time::Duration;

use futures_util::{StreamExt, TryStreamExt, stream};
use tokio::time::sleep;

use super::Remote;
use crate::{Error, Refusal, Result};

/// How often the watcher is asked. Waiting time is counted in these steps and not by the clock, so
/// that a pause does not count towards a time limit.
const POLL_INTERVAL: Duration = Duration::from_millis(50);
/// How many bytes must arrive to restart a request's time limit, so that a server cannot hold a
/// transfer open by sending very slowly.
const MIN_PROGRESS_BYTES: u64 = 16 << 10;
/// The wait before the second attempt. Each later one is three times as long.
const FIRST_RETRY_DELAY: Duration = Duration::from_millis(100);
/// How many requests are under way at once.
pub const MAX_PARALLEL_REQUESTS: usize = 6;

impl Remote<'_> {
    /// Runs `work` until it ends or the watcher ends it.
    pub(crate) fn wait<T>(&self, work: impl Future<Output = Result<T>>) -> Result<T> {
        let stopped = async {
            while self.poll_watcher().is_ok() {
                sleep(POLL_INTERVAL).await;
            }
        };
        self.runtime.as_ref().expect("it is taken only when dropped").block_on(async {
            tokio::select! {
                biased;
                () = stopped => Err(Error::Stopped),
                result = work => result,
            }
        })
    }

    /// Runs `jobs`, several at a time, and gives their results in order.
    pub(crate) fn wait_for_all<T>(
        &self,
        jobs: impl IntoIterator<Item = impl Future<Output = Result<T>>>,
    ) -> Result<Vec<T>> {
        self.wait(stream::iter(jobs).buffered(MAX_PARALLEL_REQUESTS).try_collect())
    }

    /// Runs `attempt` until it works or the retries are used up. An upload shows no progress, so it
    /// gets `extra` time.
    pub(super) async fn with_retries<T>(
        &self,
        extra: Duration,
        attempt: impl AsyncFn() -> Result<T>,
    ) -> Result<T> {
        let (mut left, mut backoff) = (self.retry_policy.retries, FIRST_RETRY_DELAY);
        loop {
            let result = tokio::select! {
                result = attempt() => result,
                error = self.time_out(self.retry_policy.silence + extra) => Err(error),
            };
            match result {
                Err(error) if left > 0 && is_transient(&error) => self.watcher.retrying(&error),
                result => return result,
            }
            self.retries.update(|count| count + 1);
            sleep(backoff).await;
            (left, backoff) = (left - 1, (backoff * 3).min(Duration::from_secs(10)));
        }
    }

    /// Ends with an outage once no request has made progress for `limit`. All requests count
    /// together, because they share one connection and one may starve the others.
    async fn time_out(&self, limit: Duration) -> Error {
        let (mut received, mut quiet) = (self.traffic().bytes_received, Duration::ZERO);
        while quiet < limit {
            sleep(POLL_INTERVAL).await;
            quiet += POLL_INTERVAL;
            if self.traffic().bytes_received >= received + MIN_PROGRESS_BYTES {
                (received, quiet) = (self.traffic().bytes_received, Duration::ZERO);
            }
        }
        self.outage(format!("no answer in {:.1} s", limit.as_secs_f64()))
    }

    pub(super) fn outage(&self, cause: String) -> Error {
        Error::Outage { place: self.place(), cause: self.address.redact(cause) }
    }
}

fn is_transient(error: &Error) -> bool {
    use Refusal::{Changed, Foreign, Signature};
    matches!(
        error,
        Error::Outage { .. } | Error::Refused { why: Changed | Foreign | Signature, .. }
    )
}
