//! What an object asks of a device.
//!
//! A *need* is text that no driver or registry update makes stale. It lists alternatives, such as
//! `VK_VERSION_1_3 or extendedDynamicState`, whose names are Vulkan versions, extensions, canonical
//! features and a few properties. `and` binds tighter than `or`. A need that ends in `or nothing`
//! is optional: it makes the calls valid, but drivers compile the object without it.

#[rustfmt::skip]
mod generated_commands;
#[rustfmt::skip]
mod generated_extensions;
#[rustfmt::skip]
mod generated_spirv;
#[rustfmt::skip]
mod generated_state;
mod expression;
mod extensions;
mod need;
mod rules;
mod shader;
mod state;

#[cfg(test)]
mod tests;

use std::collections::BTreeSet;

pub use expression::{alternatives, is_met, version};
pub use extensions::{Extension, commands, extension, promotions};
pub use need::Need;
use need::{NOT_VULKAN, Needs};
pub use shader::of_module;
pub use state::{formats, is_extension_value, of_node, value_name};

use crate::{DecodeError, Kind, Object, spirv, tree::Node};

/// Why an object's needs cannot be read.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A shader does not parse.
    #[error("the shader is not SPIR-V: {0}")]
    Shader(#[from] spirv::Error),
    /// Canonical bytes are damaged.
    #[error(transparent)]
    Decode(#[from] DecodeError),
}

/// What this one object asks of a device, apart from the objects that it refers to.
pub fn of_object(object: &Object) -> Result<BTreeSet<String>, Error> {
    let needs = match object.kind {
        Kind::Shader => of_module(&spirv::Module::parse(&object.bytes)?),
        _ => of_node(&Node::decode(object)?),
    };
    let text = |need: &Need| [need.text, if need.is_wish { " or nothing" } else { "" }].concat();
    Ok(needs.iter().filter(|need| need.text != NOT_VULKAN).map(text).collect())
}
