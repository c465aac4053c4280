//! The user whom this process runs as.

pub use crate::system::user::{
    HOME_VARIABLE, create_private_folder, id, is_elevated, temporary_folders,
};
