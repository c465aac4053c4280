//! The workgroup of a compute, task or mesh shader.

use spirv::{Decoration, ExecutionMode, StorageClass};

use super::{EntryPoint, Module, Specialization, declarations::Declarations};

/// A workgroup as a pipeline specializes it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Workgroup {
    /// Its size, unless that is not declared or depends on an operation that is not worked out.
    pub size: Option<[u32; 3]>,
    /// The least number of bytes of shared memory that it takes.
    pub shared_bytes: u32,
}

impl Module<'_> {
    /// The workgroup of `entry`.
    pub fn workgroup(&self, entry: &EntryPoint<'_>, values: Specialization<'_>) -> Workgroup {
        let all = Declarations::of(self, values);
        let whole = |[x, y, z]: [Option<u32>; 3]| Some([x?, y?, z?]);
        // The built-in overrides either execution mode.
        let size = match (all.workgroup_size, self.mode(entry, ExecutionMode::LocalSizeId)) {
            (Some(id), _) => whole([0, 1, 2].map(|index| all.component(id, index))),
            (None, Some(ids)) => whole(ids.map(|id| all.value(id))),
            (None, None) => self.mode(entry, ExecutionMode::LocalSize),
        };
        Workgroup { size, shared_bytes: self.shared_bytes(entry, &all) }
    }

    fn shared_bytes(&self, entry: &EntryPoint<'_>, all: &Declarations<'_>) -> u32 {
        let mut shared =
            all.variables.iter().filter(|it| it.class == StorageClass::Workgroup).peekable();
        if shared.peek().is_none() {
            return 0;
        }
        let used = self.pointers_used(entry);
        shared.filter(|it| used.contains(&it.id)).fold(0, |total, it| {
            let Some(pointee) = all.types.get(&it.pointee) else { return total };
            // Blocks with an explicit layout all start at the same address.
            match all.decoration(it.pointee, Decoration::Block) {
                Some(_) => total.max(pointee.laid_out),
                None => total.saturating_add(pointee.packed),
            }
        })
    }
}
