//! The user whom this process runs as.

pub use crate::system::user::{create_private_folder, id, temporary_folders};
