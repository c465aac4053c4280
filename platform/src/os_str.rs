//! Paths and other strings of the system, from bytes.
//!
//! The way back is the standard library's `OsStr::as_encoded_bytes`.

pub use crate::system::os_str::{from_bytes, from_vec, path_from_c};
