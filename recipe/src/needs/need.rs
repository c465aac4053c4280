//! One need of an object, and a list that collects them.

use std::borrow::Cow;

/// A need that no device meets, for what no version or extension of Vulkan can give a meaning.
pub const NOT_VULKAN: &str = "something other than Vulkan";

/// One thing that an object asks of a device.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Need {
    /// The alternatives.
    pub text: &'static str,
    /// The part of the object that has the need, as text for messages.
    pub cause: Cow<'static, str>,
    /// Whether the need is optional: a driver compiles the object without it.
    pub is_wish: bool,
}

/// Collects needs, each once.
#[derive(Default)]
pub struct Needs(pub Vec<Need>);

impl Needs {
    pub fn require(&mut self, text: &'static str, cause: impl Into<Cow<'static, str>>) {
        self.add(text, cause, false);
    }

    /// Adds `valid`, which the specification asks for, as an optional need, and requires only
    /// `enough`, with which drivers compile the object.
    pub fn require_either(&mut self, valid: &'static str, enough: &'static str, cause: &str) {
        if valid != enough {
            self.add(valid, cause.to_owned(), true);
        }
        self.require(enough, cause.to_owned());
    }

    pub fn add(&mut self, text: &'static str, cause: impl Into<Cow<'static, str>>, is_wish: bool) {
        if !text.is_empty() && !self.0.iter().any(|it| it.text == text && it.is_wish == is_wish) {
            self.0.push(Need { text, cause: cause.into(), is_wish });
        }
    }
}
