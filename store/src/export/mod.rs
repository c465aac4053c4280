//! Writing a cache's recordings out. The seed format itself is in `vkwarm-cache-format`.

pub mod foz;
pub mod program;
