//! Finds shaders in a program's files, and predicts pipelines that nobody has recorded.
//!
//! It calls no driver and writes no file. `docs/studios/seeds.md` describes scanning, and
//! `docs/studios/derive.md` deriving.

pub mod derive;
pub mod scan;
