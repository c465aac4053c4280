//! Why a call failed.

use std::{io, path::PathBuf};

use vkwarm_protocol::{
    executables::{SERVICE, WORKER},
    home::NoHome,
    launch::LAYER_LIBRARY,
};

/// The result of a call.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a call failed. None of these harms the device: the program can go on without vkwarm.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// An argument cannot be used.
    #[error("{0}")]
    Argument(&'static str),
    /// The user has turned vkwarm off.
    #[error("vkwarm is turned off by VKWARM_DISABLE")]
    Disabled,
    /// No folder has all of vkwarm's files.
    #[error("{SERVICE}, {WORKER} and {LAYER_LIBRARY} are not together in any of {searched:?}")]
    NotFound {
        /// The folders that were tried.
        searched: Vec<PathBuf>,
    },
    /// There is nowhere to keep files.
    #[error(transparent)]
    NoHome(#[from] NoHome),
    /// A file or a process cannot be used.
    #[error("cannot {action} {path:?}: {source}")]
    System {
        /// What was tried.
        action: &'static str,
        /// What it was tried on.
        path: PathBuf,
        /// The system's error.
        source: io::Error,
    },
    /// The device was made without the layer.
    #[error("the device lacks vkwarm's layer: enable it, then name it in VkInstanceCreateInfo")]
    NoLayer,
    /// The device has a session already.
    #[error("the device has a session already: switch that one to the new title, or close it")]
    DeviceInUse,
    /// The layer was told to record nothing.
    #[error("nothing can be handed over under `vkwarm run --no-record`")]
    NotRecording,
    /// The companion did not start, or has ended. The text is its last error message.
    #[error("the vkwarm process is not running: {0}")]
    Stopped(String),
    /// Compiling ended early. Finished work is kept.
    #[error("compiling ended early: {0}")]
    Compile(String),
}

impl Error {
    /// For `map_err` on an operation that does `action` to `path`.
    pub(crate) fn system(
        action: &'static str,
        path: impl Into<PathBuf>,
    ) -> impl FnOnce(io::Error) -> Self {
        move |source| Self::System { action, path: path.into(), source }
    }
}
