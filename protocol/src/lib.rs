//! Messages between the processes of vkwarm: typed, versioned and bounded in length.

pub mod companion;
mod compat;
pub mod daemon;
pub mod description;
pub mod executables;
pub mod frame;
pub mod home;
pub mod launch;
pub mod loader_paths;
pub mod path_bytes;
pub mod user_file;
pub mod worker;
