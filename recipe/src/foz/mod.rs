//! Fossilize archives (`.foz`), in and out. `docs/internals/foz.md` describes the behaviour.
//!
//! From the outside in: `container` frames entries, `envelope` opens their payloads, and `mapping`
//! turns the JSON inside into trees and back.

mod application;
mod container;
mod envelope;
mod export;
mod folder;
mod import;
mod import_output;
mod inputs;
mod json;
pub mod limits;
mod mapping;
mod names;
mod role;

pub use container::{Tag, Writer, is_archive};
pub use export::{ExportError, ExportReport, Selected, export};
pub use folder::FolderDatabase;
pub use import::{import, import_from, import_while};
pub use import_output::{ArchiveReport, Checkpoint, ImportError, Imported, Pipeline, Report, Step};
pub use inputs::{Archive, Cause, InputError, Inputs};
pub use names::{name_of, pipeline_names};
pub use role::Role;
