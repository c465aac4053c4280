//! From any tree to canonical bytes, through the same capture as a running program's create-info.

#![allow(unsafe_code)]

use bumpalo::Bump;

use super::Node;
use crate::{
    Facts, Hash, Kind, Known, MaterialiseError, Object, Reference,
    capture::{Capture, CaptureError, Resolver},
};

/// Why a tree cannot be an object.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum CanonicalError {
    /// It refers to something unknown, in a place that is not ignored.
    #[error("the {:?} {} is missing", .0.kind, .0.hash)]
    Missing(Reference),
    /// Its root is not a create-info.
    #[error("{0} does not create an object")]
    Root(&'static str),
    /// It does not fit the schema.
    #[error(transparent)]
    Tree(#[from] MaterialiseError),
    /// Capture refuses it.
    #[error(transparent)]
    Capture(#[from] CaptureError),
}

/// Turns trees into objects, and keeps its buffers from one to the next.
#[derive(Default)]
pub struct Canonicaliser {
    arena: Bump,
    capture: Capture,
    references: Vec<Reference>,
}

impl Canonicaliser {
    /// Applies capture's rules to `tree`.
    ///
    /// `resolve` is asked only about references that are not ignored. It may answer with another
    /// hash than it was asked for, so a tree can use any names of its own.
    pub fn run(
        &mut self,
        tree: &Node,
        resolve: impl FnMut(Reference) -> Option<Known>,
    ) -> Result<(Object, Known), CanonicalError> {
        let kind = tree.schema.kind().ok_or(CanonicalError::Root(tree.schema.name))?;
        self.arena.reset();
        self.references.clear();
        let raw = tree.materialise(&self.arena, |reference| {
            self.references.push(reference);
            Some(self.references.len() as u64)
        })?;
        let mut resolver = Numbered { references: &self.references, resolve };
        // SAFETY: `raw` is a create-info of this kind, in which every pointer is null or leads to
        // as many elements as its count says, and the arena outlives the call.
        match unsafe { self.capture.run(kind, raw.as_ptr(), &mut resolver) } {
            Ok(captured) => Ok((Object { kind, bytes: captured.bytes.to_vec() }, captured.known)),
            Err(error @ CaptureError::UnknownHandle { handle, .. }) => {
                Err(resolver.reference(handle).map_or(error.into(), CanonicalError::Missing))
            }
            Err(error) => Err(error.into()),
        }
    }

    /// Applies capture's rules to a stored object, which earlier rules may have made. `rename` gives
    /// the present name of each object that it refers to, other than a shader.
    ///
    /// It gives `None` if the object stays as it is. So does a shader, and so do bytes that are no
    /// valid object.
    pub fn recapture(
        &mut self,
        object: &Object,
        mut rename: impl FnMut(Hash) -> Hash,
    ) -> Option<Object> {
        let (tree, own) = (Node::decode(object).ok()?, Known::of(object).ok()?.facts);
        // Capture asks for another object's facts only to find which state to drop, and a stored
        // object has lost that state already. So nothing is looked up: a link's own facts are the
        // union of its libraries', and a render pass counts as having every kind of attachment.
        let resolve = |Reference { kind, hash }| {
            let facts = match kind {
                Kind::Shader => return Some(Known::shader(hash)),
                Kind::Graphics => own,
                _ => Facts([u64::MAX; 2]),
            };
            Some(Known { kind, hash: rename(hash), facts })
        };
        self.run(&tree, resolve).ok().map(|(new, _)| new).filter(|new| new != object)
    }
}

/// Resolves handles that count the tree's references from 1.
struct Numbered<'a, F> {
    references: &'a [Reference],
    resolve: F,
}

impl<F> Numbered<'_, F> {
    fn reference(&self, handle: u64) -> Option<Reference> {
        self.references.get((handle as usize).checked_sub(1)?).copied()
    }
}

impl<F: FnMut(Reference) -> Option<Known>> Resolver for Numbered<'_, F> {
    fn handle(&mut self, _: Kind, handle: u64) -> Option<Known> {
        self.reference(handle).and_then(&mut self.resolve)
    }

    fn identifier(&mut self, _: &[u8]) -> Option<Hash> {
        None
    }
}
