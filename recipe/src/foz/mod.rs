//! Fossilize archives (`.foz`), in and out. `docs/foz.md` describes the behaviour.

mod container;
mod imported;
mod inputs;
pub mod limits;
mod role;

pub use container::{Tag, Writer, is_archive};
pub use imported::{ArchiveReport, ImportError, Imported, Pipeline, Report};
pub use inputs::{Archive, Cause, InputError, Inputs};
pub use role::Role;
