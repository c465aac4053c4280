//! Import and export of `.foz` archives.

mod corpus;
mod damage;
mod export;
mod inputs;
mod mapping;
mod support;
mod union;
mod unlinked;
