//! Facts about other processes, which are named by their ids.

pub use crate::system::process::{
    arguments, children, has_ended, has_library, memory_held, name, parent, reap, time_starved,
};
