//! What an object asks of a device.
//!
//! A *need* is text that no driver or registry update makes stale. It lists alternatives, such as
//! `VK_VERSION_1_3 or extendedDynamicState`, whose names are Vulkan versions, extensions, canonical
//! features and a few properties. `and` binds tighter than `or`. A need that ends in `or nothing` is
//! a wish: it makes the calls valid, but drivers compile the object without it.

#[rustfmt::skip]
mod generated_commands;
#[rustfmt::skip]
mod generated_extensions;
#[rustfmt::skip]
mod generated_spirv;
#[rustfmt::skip]
mod generated_state;
mod rules;
mod shader;
mod state;
mod terms;

#[cfg(test)]
mod tests;

use std::{borrow::Cow, collections::BTreeSet};

pub use shader::of_module;
pub use state::{formats, is_extension_value, of_node};
pub use terms::{Extension, alternatives, commands, extension, is_met, promotions, version};

use crate::{DecodeError, Kind, Object, spirv, tree::Node};

/// A need that no device meets, for what no version or extension of Vulkan can give a meaning.
const NOT_VULKAN: &str = "something other than Vulkan";

/// One thing that an object asks of a device.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Need {
    /// The alternatives.
    pub text: &'static str,
    /// What in the object asks for it, for people.
    pub cause: Cow<'static, str>,
    /// Whether a driver compiles the object without it.
    pub is_wish: bool,
}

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

/// Collects needs, each once.
#[derive(Default)]
struct Needs(Vec<Need>);

impl Needs {
    fn require(&mut self, text: &'static str, cause: impl Into<Cow<'static, str>>) {
        self.add(text, cause, false);
    }

    /// Wishes for `valid`, which the specification asks for, and requires only the wider `enough`.
    fn require_either(&mut self, valid: &'static str, enough: &'static str, cause: &str) {
        if valid != enough {
            self.add(valid, cause.to_owned(), true);
        }
        self.require(enough, cause.to_owned());
    }

    fn add(&mut self, text: &'static str, cause: impl Into<Cow<'static, str>>, is_wish: bool) {
        if !text.is_empty() && !self.0.iter().any(|it| it.text == text && it.is_wish == is_wish) {
            self.0.push(Need { text, cause: cause.into(), is_wish });
        }
    }
}
