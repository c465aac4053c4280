//! What the caller provides for each pipeline that is to be executed.
#![allow(unsafe_code)]

use std::fmt::Display;

use vkwarm_recipe::{Object, Reference};

/// A Vulkan object that stays alive for as long as this value does.
pub trait OwnedHandle {
    /// The object's Vulkan handle.
    fn raw(&self) -> u64;
}

/// A pipeline with a stored result, which is to be compared with a fresh compile.
///
/// # Safety
/// Each handle must be a live object of the executor's device, created from the recipes that
/// [`recipe`](Self::recipe) and [`read`](Self::read) give. The safety analysis sees only those.
pub unsafe trait Candidate {
    /// Why an object could not be created.
    type Error: Display;

    /// The pipeline's recipe.
    fn recipe(&self) -> &Object;

    /// A shader or layout that the recipe refers to. `None` if it is missing or unreadable.
    fn read(&self, reference: Reference) -> Option<Object>;

    /// Compiles the pipeline with the SPIR-V `code` in place of its own shader.
    fn compile_with_shader(&self, code: &[u8]) -> Result<Box<dyn OwnedHandle + '_>, Self::Error>;

    /// Creates the pipeline from its stored result.
    fn load_stored(&self) -> Result<Box<dyn OwnedHandle + '_>, Self::Error>;

    /// The pipeline layout or descriptor set layout that `reference` names.
    fn layout(&self, reference: Reference) -> Result<Box<dyn OwnedHandle + '_>, Self::Error>;
}
