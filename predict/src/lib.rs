//! Finds shaders in a program's files, and predicts pipelines that nobody has recorded.
//!
//! It calls no driver and writes no file. `docs/derive.md` describes the behaviour.

pub mod derive;
pub mod scan;
