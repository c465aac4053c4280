//! Messages between the processes of vkwarm: typed, versioned and bounded in length.

pub mod alias;
pub mod companion;
pub mod daemon;
pub mod frame;
pub mod home;
pub mod launch;
pub mod path_bytes;
pub mod worker;
