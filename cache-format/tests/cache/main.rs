//! Caches and parts, through the public API and on real files.

mod merge_rules;
mod parts;
mod support;
