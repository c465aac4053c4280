//! Why a create-info cannot be captured.

use crate::{Kind, MAX_OBJECT_BYTES, vk};

/// Why a create-info has no recipe.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum CaptureError {
    /// A chained struct is newer than this build, or is where Vulkan does not allow it.
    #[error("{} is not known in the chain of {parent}", vk::StructType::describe(*s_type))]
    UnknownStruct {
        /// The chained struct's sType.
        s_type: u32,
        /// The struct that it is chained to.
        parent: &'static str,
    },
    /// A value that decides what else may be read is newer than this build.
    #[error("{member} has the unknown value {value}")]
    UnknownValue {
        /// The member.
        member: &'static str,
        /// Its value.
        value: u32,
    },
    /// The resolver does not know a handle.
    #[error("the {kind:?} with handle {handle:#x} is not known")]
    UnknownHandle {
        /// What the handle should be.
        kind: Kind,
        /// The handle.
        handle: u64,
    },
    /// The resolver does not know a module identifier.
    #[error("a shader is given only by a module identifier that is not known")]
    UnknownIdentifier,
    /// The program supplies pipeline binaries itself.
    #[error("the pipeline is made from the program's own binaries")]
    OwnBinaries,
    /// The create-info holds an address or handle that means nothing in another process.
    #[error("{0} ties the pipeline to the process that made it")]
    ProcessBound(&'static str),
    /// A pointer or handle that Vulkan requires is null.
    #[error("{0} is null where Vulkan requires it")]
    Null(&'static str),
    /// A chain has the same struct twice.
    #[error("{0} is chained twice")]
    Duplicate(&'static str),
    /// The create-info is past a limit.
    #[error("the create-info has more than {limit} {what}")]
    TooLarge {
        /// The limit.
        limit: usize,
        /// What it counts.
        what: &'static str,
    },
    /// A shader was given as the kind.
    #[error("a shader has no create-info to capture: its bytes are its SPIR-V")]
    Shader,
}

pub const TOO_MANY_BYTES: CaptureError =
    CaptureError::TooLarge { limit: MAX_OBJECT_BYTES, what: "bytes" };
