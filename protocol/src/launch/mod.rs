//! How the layer is switched on in a program, and what it says back.
//!
//! The two need only environment variables and files, so that they work across a
//! container. [`Settings`] go in; a [`DeviceReport`] for each device comes out, in a launch
//! folder. A program that carries the layer itself uses the functions in [`engine`].

mod attempts;
pub mod engine;
mod folder;
mod gaps;
mod manifest;
pub mod notes;
mod report;
mod settings;
pub mod timeline;

pub use attempts::{AttemptCounter, Attempts};
pub use folder::{Launch, MAX_REPORT, ReportError, list_learned, mark_loaded, write_report};
pub use gaps::Gap;
pub use manifest::{
    HIDDEN_FROM_ADMINISTRATOR, LAYER_LIBRARY, LAYER_NAME, MANIFEST_NAME, MAY_LOAD_IN_ALL_PROGRAMS,
    layer_name, manifest, manifest_for_all_programs,
};
pub use report::{
    Counts, DeviceReport, HITCH_MICROS, MAX_AWAITED, MAX_WORST, MissReason, Offender, Program,
    REPORT_VERSION, describe_problem,
};
pub use settings::{Settings, is_driver_variable, variable};
