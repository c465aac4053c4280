//! The former home of `vkwarm_platform::priority`. Only its deprecated names remain.

mod compat;

pub use compat::*;
