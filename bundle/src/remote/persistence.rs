//! When a request is given up, and when it is made again.

use std::time::Duration;

use futures_util::{StreamExt, TryStreamExt, stream};
use tokio::time::sleep;

use super::Remote;
use crate::{Error, Refusal, Result};

/// Time is counted in these, so that a transfer which was paused has not been kept waiting.
const TICK: Duration = Duration::from_millis(50);
/// Fewer bytes than this are silence, so that a server cannot hold us with a trickle.
const SIGN_OF_LIFE: u64 = 16 << 10;
/// The wait before the second attempt. Each later one is three times as long.
const FIRST_BACKOFF: Duration = Duration::from_millis(100);
/// How many requests are under way at once.
pub const PARALLEL: usize = 6;

/// How much to put up with.
#[derive(Clone, Copy, Debug)]
pub struct Patience {
    /// How long a request may go on while next to nothing arrives.
    pub silence: Duration,
    /// How often a request is made again after an outage or a damaged answer.
    pub retries: u8,
}

impl Remote<'_> {
    /// Runs `work` until it ends or the watcher ends it.
    pub(crate) fn wait<T>(&self, work: impl Future<Output = Result<T>>) -> Result<T> {
        let stopped = async {
            while self.check_in().is_ok() {
                sleep(TICK).await;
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
        self.wait(stream::iter(jobs).buffered(PARALLEL).try_collect())
    }

    /// Makes `attempt` until it works or patience runs out. An upload shows no progress, so it
    /// gets `extra` time.
    pub(super) async fn persist<T>(
        &self,
        extra: Duration,
        attempt: impl AsyncFn() -> Result<T>,
    ) -> Result<T> {
        let (mut left, mut backoff) = (self.patience.retries, FIRST_BACKOFF);
        loop {
            let result = tokio::select! {
                result = attempt() => result,
                error = self.silence(self.patience.silence + extra) => Err(error),
            };
            match result {
                Err(error) if left > 0 && may_pass(&error) => self.watcher.retrying(&error),
                result => return result,
            }
            self.retries.update(|count| count + 1);
            sleep(backoff).await;
            (left, backoff) = (left - 1, (backoff * 3).min(Duration::from_secs(10)));
        }
    }

    /// Ends once no request has shown life for `limit`. They share one line, so one may starve.
    async fn silence(&self, limit: Duration) -> Error {
        let (mut heard, mut quiet) = (self.traffic().bytes_received, Duration::ZERO);
        while quiet < limit {
            sleep(TICK).await;
            quiet += TICK;
            if self.traffic().bytes_received >= heard + SIGN_OF_LIFE {
                (heard, quiet) = (self.traffic().bytes_received, Duration::ZERO);
            }
        }
        self.outage(format!("no answer in {:.1} s", limit.as_secs_f64()))
    }

    pub(super) fn outage(&self, cause: String) -> Error {
        Error::Outage { place: self.place(), cause: self.address.redact(cause) }
    }
}

fn may_pass(error: &Error) -> bool {
    use Refusal::{Changed, Foreign, Signature};
    matches!(
        error,
        Error::Outage { .. } | Error::Refused { why: Changed | Foreign | Signature, .. }
    )
}
