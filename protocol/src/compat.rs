//! The names that earlier releases gave to this crate's items.

/// The former name of [`WorkState`](crate::daemon::WorkState).
#[deprecated(note = "renamed to `WorkState`")]
pub type Stance = crate::daemon::WorkState;
