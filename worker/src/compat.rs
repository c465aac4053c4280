//! Deprecated aliases of released items that have since been renamed or moved.
#![allow(unsafe_code)]

use vkwarm_cache_format::{Backend, Verdict};
use vkwarm_protocol::worker::Refusal;
use vkwarm_recipe::Profile;

use crate::{environment::Environment, gpu::Device, objects::ObjectError};

/// The old name of [`ObjectError`].
#[deprecated(note = "use `ObjectError`")]
pub type Trouble = ObjectError;

/// The validator's verdict on the SPIR-V module `code`.
#[deprecated(note = "use `vkwarm_execute::validation::validate_spirv`")]
pub fn judge(code: &[u8]) -> Verdict {
    vkwarm_execute::validation::validate_spirv(code)
}

impl Device {
    /// As [`create`](Self::create), in this process's environment.
    ///
    /// # Safety
    /// No other thread may use the environment during the call.
    #[deprecated(note = "use `Device::create`")]
    pub unsafe fn open(
        profile: &Profile,
        wanted: Option<&str>,
        backend: Option<Backend>,
    ) -> Result<Self, Refusal> {
        // SAFETY: the caller guarantees that no other thread uses the environment.
        unsafe { Self::create(&Environment::read(), profile, wanted, backend) }
    }
}
