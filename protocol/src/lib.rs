//! Messages between the processes of vkwarm: typed, versioned and bounded in length.

pub mod frame;
pub mod launch;
pub mod worker;
