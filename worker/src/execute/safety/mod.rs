//! Shows that a compute shader is safe to run on made-up input, and sizes what it touches.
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
mod flow;
mod images;
mod inputs;
mod invocations;
mod memory;
mod program;
mod races;
mod range;
mod state;
mod types;

#[cfg(test)]
mod tests;

use ash::vk;
pub use images::Picture;
use inputs::Inputs;
use program::Program;
use vkwarm_cache_format::Verdict;

use super::description::Description;
use crate::validation;

/// What we choose about a run.
#[derive(Clone, Copy, Debug)]
pub struct Trial {
    /// The value of every integer among the uniforms and push constants.
    pub parameter: u8,
    /// How many workgroups are dispatched, all along x.
    pub workgroups: u32,
}

/// Why a shader is not shown to be safe.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Doubt {
    /// It breaks a rule, so that nothing can be said of what it does.
    #[error("its shader is not valid: {0}")]
    Invalid(String),
    /// It does something that is not modelled.
    #[error("it uses {0}")]
    Unsupported(String),
    /// It may touch memory that it was not given.
    #[error("{0} is not shown to stay in bounds")]
    Access(&'static str),
    /// It may go on for ever.
    #[error("its loops are not shown to end within {} steps", flow::MAX_STEPS)]
    Loop,
    /// Following its invocations one by one takes too long.
    #[error("its loops are too long to follow for every invocation")]
    Effort,
    /// Some invocations may wait for others that never come.
    #[error("its invocations are not shown to meet at the same barriers")]
    Barrier,
}

impl Doubt {
    pub(super) fn unsupported(what: impl ToString) -> Self {
        Self::Unsupported(what.to_string())
    }

    fn invalid(why: impl ToString) -> Self {
        Self::Invalid(why.to_string())
    }
}

type Shown<T = ()> = Result<T, Doubt>;

/// What matters of the device.
#[derive(Clone, Debug)]
pub struct Target {
    /// The sizes that its subgroups can have.
    pub subgroup_sizes: Vec<u32>,
    /// Its `maxUniformBufferRange`.
    pub uniform_bytes: u32,
}

/// Inputs on which a shader is safe, whatever its storage buffers and images hold.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Plan {
    /// How many workgroups to dispatch along x.
    pub workgroups: u32,
    /// The push constants, from byte 0.
    pub push_constants: Vec<u8>,
    /// What stands behind each binding that the shader uses.
    pub resources: Vec<Resource>,
}

/// One binding. Each of its descriptors gets an object of its own.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Resource {
    pub set: u32,
    pub binding: u32,
    pub count: u32,
    pub descriptor: vk::DescriptorType,
    pub contents: Contents,
}

/// What a descriptor must lead to.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Contents {
    /// A buffer with exactly these bytes.
    Uniform(Vec<u8>),
    /// A buffer of exactly this many bytes.
    Storage(u64),
    /// An image of one level, with this width, height, and depth or number of layers.
    Image(Picture, [u32; 3]),
    /// A sampler that clamps to the edge, as those of combined descriptors must too.
    Sampler,
}

/// A valid shader, specialized and matched with its layout.
pub struct Analysis {
    program: Program,
}

impl Analysis {
    /// Any bytes are safe to give it.
    pub fn new(description: &Description, target: &Target) -> Shown<Self> {
        match validation::judge(&description.code) {
            Verdict::Clean => Ok(Self { program: Program::read(description, target)? }),
            Verdict::Warning(why) | Verdict::Unparsable(why) => Err(Doubt::Invalid(why)),
        }
    }

    /// Whether [`plan`](Self::plan) can depend on a trial's parameter.
    pub fn has_parameters(&self) -> bool {
        let mut descriptors = self.program.descriptors.iter();
        self.program.push_constants.is_some()
            || descriptors.any(|it| matches!(it.resource.contents, Contents::Uniform(_)))
    }

    /// The plan for `trial`, if that is safe.
    pub fn plan(&self, trial: Trial) -> Shown<Plan> {
        let inputs = Inputs::new(&self.program, trial)?;
        let needs = invocations::follow_all(&self.program, &inputs)?;
        inputs.into_plan(&self.program, &needs)
    }

    /// Whether, under that plan, no invocation writes what another uses. This follows every
    /// invocation by itself, and so takes much longer.
    pub fn is_free_of_races(&self, trial: Trial) -> bool {
        let inputs = Inputs::new(&self.program, trial).ok();
        let accesses = inputs.and_then(|inputs| invocations::accesses(&self.program, &inputs));
        accesses.is_some_and(|accesses| !races::any_among(accesses))
    }
}
