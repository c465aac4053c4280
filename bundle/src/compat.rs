//! The names that earlier releases gave to this crate's items.

/// The former name of [`RetryPolicy`](crate::RetryPolicy).
#[deprecated(note = "renamed to `RetryPolicy`")]
pub type Patience = crate::RetryPolicy;

/// The former name of [`PullOptions`](crate::PullOptions).
#[deprecated(note = "renamed to `PullOptions`")]
pub type Terms<'a> = crate::PullOptions<'a>;
