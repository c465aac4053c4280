//! The names that earlier releases gave to this crate's items.

use std::env;

use crate::{Address, Remote, Result, RetryPolicy, Watcher};

/// The former name of [`RetryPolicy`].
#[deprecated(note = "renamed to `RetryPolicy`")]
pub type Patience = RetryPolicy;

/// The former name of [`PullOptions`](crate::PullOptions).
#[deprecated(note = "renamed to `PullOptions`")]
pub type Terms<'a> = crate::PullOptions<'a>;

impl<'a> Remote<'a> {
    /// [`Remote::for_reading`], with this process's environment.
    #[deprecated(note = "use `for_reading`, which is given the environment")]
    pub fn open(
        address: &'a Address,
        app: &'a str,
        retry_policy: RetryPolicy,
        watcher: &'a dyn Watcher,
    ) -> Result<Self> {
        Self::for_reading(address, &env::vars_os().collect(), app, retry_policy, watcher)
    }

    /// [`Remote::for_writing`], with this process's environment.
    #[deprecated(note = "use `for_writing`, which is given the environment")]
    pub fn create(
        address: &'a Address,
        app: &'a str,
        retry_policy: RetryPolicy,
        watcher: &'a dyn Watcher,
    ) -> Result<Self> {
        Self::for_writing(address, &env::vars_os().collect(), app, retry_policy, watcher)
    }
}
