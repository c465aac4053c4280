//! Turning a create-info's handles into the objects that they stand for.

use super::CaptureError;
use crate::{Hash, Kind, Known, known::fits};

/// Looks up the objects behind the handles and shaders that a create-info names.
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

pub fn resolve(
    resolver: &mut dyn Resolver,
    kind: Kind,
    handle: u64,
) -> Result<Known, CaptureError> {
    let known = if handle == 0 { None } else { resolver.handle(kind, handle) };
    known.filter(|it| fits(kind, it.kind)).ok_or(CaptureError::UnknownHandle { kind, handle })
}
