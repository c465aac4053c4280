//! From a program's raw create-info to canonical bytes. All the rules for what is ignored are here.
//!
//! Vulkan lets an ignored pointer be garbage, so the order is fixed. `survey` reads only what is
//! certain to be valid, and works out what applies. Then `encode` walks the schema, and has `rules`
//! clean a copy of each struct before it follows any pointer in it.

#![allow(unsafe_code)]

mod context;
mod dispatch;
mod encode;
mod pointer_rules;
mod raw;
mod rules;
mod survey;

use std::ffi::c_void;

use crate::{
    Hash, Kind, Known, MAX_OBJECT_BYTES, Reference, bytes, known::fits, schema::Struct, vk,
};
use context::Context;
use dispatch::Place;
use encode::Encoder;
pub use raw::MAX_CHAIN;

/// The revision of the rules for what is ignored. Raise it with any change that gives some
/// create-info other bytes: each cache then has its recipes captured again, once.
pub const RULES_REVISION: u32 = 2;

/// What the caller knows of the handles and shaders that a create-info names.
pub trait Resolver {
    /// The object behind a handle, which is never null. `Kind::RenderPass` asks for either form.
    fn handle(&mut self, kind: Kind, handle: u64) -> Option<Known>;

    /// The hash of the shader that a module identifier stands for.
    fn identifier(&mut self, identifier: &[u8]) -> Option<Hash>;

    /// The hash of SPIR-V that is given inline. A recorder keeps the code too.
    fn code(&mut self, spirv: &[u8]) -> Hash {
        Hash::of(spirv)
    }
}

/// Why a create-info has no recipe.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum CaptureError {
    /// A chained struct is newer than this build, or is where Vulkan does not allow it.
    #[error("{} is not known in the chain of {parent}", vk::StructType::describe(*s_type))]
    UnknownStruct {
        /// The chained struct's sType.
        s_type: u32,
        /// The struct that it is chained to.
        parent: &'static str,
    },
    /// A value that decides what else may be read is newer than this build.
    #[error("{member} has the unknown value {value}")]
    UnknownValue {
        /// The member.
        member: &'static str,
        /// Its value.
        value: u32,
    },
    /// The resolver does not know a handle.
    #[error("the {kind:?} with handle {handle:#x} is not known")]
    UnknownHandle {
        /// What the handle should be.
        kind: Kind,
        /// The handle.
        handle: u64,
    },
    /// The resolver does not know a module identifier.
    #[error("a shader is given only by a module identifier that is not known")]
    UnknownIdentifier,
    /// The program supplies pipeline binaries itself.
    #[error("the pipeline is made from the program's own binaries")]
    OwnBinaries,
    /// The create-info holds an address or handle that means nothing in another process.
    #[error("{0} ties the pipeline to the process that made it")]
    ProcessBound(&'static str),
    /// A pointer or handle that Vulkan requires is null.
    #[error("{0} is null where Vulkan requires it")]
    Null(&'static str),
    /// A chain has the same struct twice.
    #[error("{0} is chained twice")]
    Duplicate(&'static str),
    /// The create-info is past a limit.
    #[error("the create-info has more than {limit} {what}")]
    TooLarge {
        /// The limit.
        limit: usize,
        /// What it counts.
        what: &'static str,
    },
    /// A shader was given as the kind.
    #[error("a shader has no create-info to capture: its bytes are its SPIR-V")]
    Shader,
}

const TOO_MANY_BYTES: CaptureError =
    CaptureError::TooLarge { limit: MAX_OBJECT_BYTES, what: "bytes" };

/// A captured object, whose bytes last until the next capture.
#[derive(Clone, Copy, Debug)]
pub struct Captured<'a> {
    /// Its name and facts.
    pub known: Known,
    /// A pipeline's flags as they are stored, without those that belong to the call.
    pub flags: u64,
    /// Its canonical bytes.
    pub bytes: &'a [u8],
    /// What it refers to, once for each mention.
    pub references: &'a [Reference],
}

/// The buffers of one thread's captures. Once they have grown, a capture does not allocate.
#[derive(Default)]
pub struct Capture {
    bytes: Vec<u8>,
    body: Vec<u8>,
    references: Vec<Reference>,
}

impl Capture {
    /// Captures the create-info of an object of this kind.
    ///
    /// # Safety
    /// `info` must point at that kind's create-info. Each pointer in it that Vulkan does not ignore
    /// must be null, or be valid for as many elements as its count says.
    pub unsafe fn run(
        &mut self,
        kind: Kind,
        info: *const c_void,
        resolver: &mut impl Resolver,
    ) -> Result<Captured<'_>, CaptureError> {
        let schema = Struct::of_kind(kind).ok_or(CaptureError::Shader)?;
        let Self { bytes, body, references } = self;
        bytes.clear();
        body.clear();
        references.clear();
        let mut context = Context::default();
        // SAFETY: the caller's promise, for both calls; the context describes this create-info.
        let facts = unsafe {
            let facts = survey::object(kind, info, resolver, &mut context)?;
            let mut encoder = Encoder { kind, context: &context, resolver, body, references };
            encoder.whole(schema, info.cast(), Place::ROOT)?;
            facts
        };
        bytes::write_head(bytes, kind, facts, references);
        bytes.extend_from_slice(body);
        if bytes.len() > MAX_OBJECT_BYTES {
            return Err(TOO_MANY_BYTES);
        }
        let known = Known { kind, hash: Hash::of(bytes), facts };
        Ok(Captured { known, flags: context.flags, bytes, references })
    }
}

/// All the flags in force for a pipeline: those of a chained flags2 struct, or else `flags`.
///
/// # Safety
/// `info` must point at a graphics, compute or ray-tracing create-info with a valid chain.
pub unsafe fn pipeline_flags(info: *const c_void) -> u64 {
    /// How all three begin.
    #[repr(C)]
    struct Start {
        header: vk::Header,
        flags: u32,
    }
    // SAFETY: the caller's promise.
    unsafe {
        let start = &*info.cast::<Start>();
        raw::find::<vk::PipelineCreateFlags2CreateInfo>(start.header.p_next)
            .map_or(start.flags.into(), |wide| wide.flags)
    }
}

fn resolve(resolver: &mut dyn Resolver, kind: Kind, handle: u64) -> Result<Known, CaptureError> {
    let known = if handle == 0 { None } else { resolver.handle(kind, handle) };
    known.filter(|it| fits(kind, it.kind)).ok_or(CaptureError::UnknownHandle { kind, handle })
}
