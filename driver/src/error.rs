//! Why a driver did not store or load a pipeline.

use ash::vk;

/// Why a driver did not store or load a pipeline.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum DriverError {
    /// The device does not have this function.
    #[error("the driver has no {0}")]
    NoFunction(&'static str),
    /// A call gave something other than success.
    #[error("{call} returned {result:?}")]
    Call {
        /// The name of the Vulkan command.
        call: &'static str,
        /// The result that the command returned.
        result: vk::Result,
    },
    /// The chain has a struct of unknown size before the flags struct, so the flags cannot be
    /// changed in a copy. This is that struct's sType.
    #[error("the create-info holds an unknown struct, with sType {0}")]
    UnknownStruct(u32),
    /// A key is longer than Vulkan allows, or a binary is empty.
    #[error("a pipeline binary is malformed")]
    Malformed,
    /// The result depends on a dictionary that only this process's driver has.
    #[error("the driver's binaries depend on a dictionary that no other process can load")]
    Dictionary,
}

/// Turns every result but `VK_SUCCESS` into an error, since the other success codes give no object.
pub fn check(call: &'static str, result: vk::Result) -> Result<(), DriverError> {
    result.result().map_err(|result| DriverError::Call { call, result })
}
