//! Paths and other strings of the system, from bytes.
//!
//! The way back is the standard library's `OsStr::as_encoded_bytes`.

pub use crate::system::os_str::{
    LIST_SEPARATOR, from_bytes, from_vec, is_reserved_file_name, is_same_variable, path_from_c,
};
