//! The driver's statistics of pipelines: making them, writing them as CSV, and comparing two such
//! files.

mod command;
pub mod compare;
mod compile_time;
mod origins;
mod read;
mod write;

pub use command::{Report, Request, stats};
pub use compile_time::{CompileTime, PipelineTime, ShaderTime};
pub use write::{cell, is_hash};

/// Why shader objects have no rows.
pub const NONE_FOR_SHADER_OBJECTS: &str =
    "Vulkan has no statistics or internal representations for shader objects";
