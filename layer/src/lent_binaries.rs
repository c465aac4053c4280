//! The binaries of served shader objects, on a driver that goes on reading them.

use std::sync::{Arc, Mutex};

use ash::vk;
use foldhash::HashMap;
use vkwarm_driver::ShaderBinaries;

use crate::panics::ignore_poison;

/// The memory that each live served shader was made from.
#[derive(Default)]
pub struct LentBinaries(Mutex<HashMap<vk::ShaderEXT, Arc<ShaderBinaries>>>);

impl LentBinaries {
    /// Keeps `binaries` until each of `shaders` has been [taken](Self::take).
    pub fn keep(&self, shaders: &[vk::ShaderEXT], binaries: ShaderBinaries) {
        let binaries = Arc::new(binaries);
        ignore_poison(self.0.lock()).extend(shaders.iter().map(|&it| (it, Arc::clone(&binaries))));
    }

    pub fn take(&self, shader: vk::ShaderEXT) -> Option<Arc<ShaderBinaries>> {
        ignore_poison(self.0.lock()).remove(&shader)
    }
}
