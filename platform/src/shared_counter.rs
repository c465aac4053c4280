//! A number in memory that unrelated processes add to, with no system call and no file.

pub use crate::system::shared_counter::SharedCounter;
