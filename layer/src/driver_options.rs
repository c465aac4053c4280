//! The driver options that this process runs with, as a profile keeps them.

use std::collections::BTreeMap;

use memchr::memmem;
use vkwarm_recipe::options::{
    self,
    learned::{self, Term},
};

use crate::os;

/// How the file names of Mesa's Vulkan drivers begin.
const MESA_DRIVERS: &str = "libvulkan_";

/// The variables that may be learned, and that a loaded driver declares.
///
/// No call lists a driver's options, but each one's name is among the library's constants. Those are
/// searched only for a variable that looks like an option and is not on the allowlist.
pub fn of_this_process() -> BTreeMap<String, String> {
    learned::keep_learnable(options::process_variables(), |term| {
        let text = match term {
            Term::Driconf(name) => format!("\0{name}\0"),
            // The compilers that are written in Rust have no zeros around their strings.
            Term::Other(text) => text.into(),
        };
        let finder = memmem::Finder::new(&text);
        os::any_library_constants(MESA_DRIVERS, |constants| finder.find(constants).is_some())
    })
}
