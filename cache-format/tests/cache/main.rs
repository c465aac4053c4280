//! Caches, parts and seeds, through the public API and on real files.

mod additions;
mod compaction;
mod damage;
mod golden;
mod joining;
mod merge_rules;
mod migration;
mod opening;
mod parts;
mod round_trips;
mod seeds;
mod support;
