//! From a program's raw create-info to canonical bytes. All the rules for what is ignored are here.
//!
//! Vulkan lets an ignored pointer be garbage, so the order is fixed. `applicable_state` reads only
//! what is certain to be valid, and works out which state applies. Then `encode` walks the schema,
//! and has `rules` clean a copy of each struct before it follows any pointer in it.

#![allow(unsafe_code)]

mod applicable_state;
mod context;
mod encode;
mod error;
mod pointer_rules;
mod raw;
mod resolver;
mod rule_dispatch;
mod rules;

use std::ffi::c_void;

use crate::{Hash, Kind, Known, MAX_OBJECT_BYTES, Reference, canonical_bytes, schema::Struct};
use context::Context;
use encode::Encoder;
pub use error::CaptureError;
use error::TOO_MANY_BYTES;
pub use raw::{MAX_CHAIN, pipeline_flags};
pub use resolver::Resolver;
use rule_dispatch::Place;

/// The revision of the rules for what is ignored. Raise it with any change that gives some
/// create-info other bytes: each cache then has its recipes captured again, once.
pub const RULES_REVISION: u32 = 2;

/// A captured object, whose bytes last until the next capture.
#[derive(Clone, Copy, Debug)]
pub struct Captured<'a> {
    /// The object's kind, hash and facts.
    pub known: Known,
    /// A pipeline's flags as they are stored, without those that only say how the creating call
    /// behaves.
    pub flags: u64,
    /// Its canonical bytes.
    pub bytes: &'a [u8],
    /// The objects that it refers to, once for each mention.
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
            let facts = applicable_state::object(kind, info, resolver, &mut context)?;
            let mut encoder = Encoder { kind, context: &context, resolver, body, references };
            encoder.write_struct(schema, info.cast(), Place::ROOT)?;
            facts
        };
        canonical_bytes::write_head(bytes, kind, facts, references);
        bytes.extend_from_slice(body);
        if bytes.len() > MAX_OBJECT_BYTES {
            return Err(TOO_MANY_BYTES);
        }
        let known = Known { kind, hash: Hash::of(bytes), facts };
        Ok(Captured { known, flags: context.flags, bytes, references })
    }
}
