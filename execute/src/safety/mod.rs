//! Proves that a compute shader is safe to run on made-up input, and sizes the buffers and images
//! that it uses.
//!
//! The shader is interpreted with a range of values for each integer. We choose the uniforms, the
//! push constants and the dispatch, so those are known. Floats, and whatever is read from storage
//! buffers, images or shared memory, can be anything. Where a branch may go either way, both are
//! followed. If every path comes to an end with every index in range, so does every real run.
//!
//! A whole workgroup is tried at once, with ranges for its invocation ids. Where that is too
//! coarse it is halved, down to single invocations. Nothing here calls a driver.

mod arithmetic;
mod declarations;
mod decorations;
mod flow;
mod image_types;
mod images;
mod inputs;
mod instruction;
mod interpreter;
mod invocations;
mod memory;
mod parse;
mod plan;
mod pointer;
mod program;
mod races;
mod range;
mod state;
mod type_table;
mod types;
mod value;

#[cfg(all(test, unix))]
mod tests;

use inputs::Inputs;
pub use plan::{Contents, DeviceProperties, ImageKind, Plan, Resource, Trial};
use program::Program;
use vkwarm_cache_format::Verdict;

use crate::{
    description::Description,
    unproven::{Proven, Unproven},
    validation,
};

/// A valid shader, specialized and matched with its layout.
pub struct Analysis {
    program: Program,
}

impl Analysis {
    /// Validates the shader, and prepares it for the interpreter. The code may be any bytes at all.
    pub fn new(description: &Description, properties: &DeviceProperties) -> Proven<Self> {
        match validation::validate_spirv(&description.code) {
            Verdict::Clean => Ok(Self { program: Program::read(description, properties)? }),
            Verdict::Warning(why) | Verdict::Unparsable(why) => Err(Unproven::Invalid(why)),
        }
    }

    /// Whether [`plan`](Self::plan) can depend on a trial's parameter.
    pub fn has_parameters(&self) -> bool {
        let mut descriptors = self.program.descriptors.iter();
        self.program.push_constants.is_some()
            || descriptors.any(|it| matches!(it.resource.contents, Contents::Uniform(_)))
    }

    /// The plan for `trial`, if the shader is proven safe on that input.
    pub fn plan(&self, trial: Trial) -> Proven<Plan> {
        let inputs = Inputs::new(&self.program, trial)?;
        let required_sizes = invocations::follow_all(&self.program, &inputs)?;
        inputs.into_plan(&self.program, &required_sizes)
    }

    /// Whether, on the input of `trial`, no invocation writes memory that another uses. This
    /// interprets every invocation by itself, and so takes much longer than [`plan`](Self::plan).
    pub fn is_free_of_races(&self, trial: Trial) -> bool {
        let inputs = Inputs::new(&self.program, trial).ok();
        let accesses = inputs.and_then(|inputs| invocations::accesses(&self.program, &inputs));
        accesses.is_some_and(|accesses| !races::has_race(accesses))
    }
}
