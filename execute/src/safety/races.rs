//! Finds memory that one invocation may write while another uses it.
//!
//! A race is no danger to the device, but it can end one way for the fresh pipeline and another way
//! for the stored one, in every run. So a difference counts as a mismatch only if there is no race.

/// Memory that invocations share.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Space {
    /// The buffers or images of the binding with this index.
    Descriptor(usize),
    /// One workgroup's variable, from one barrier to the next.
    Shared { workgroup: u32, variable: u32, barriers: u64 },
}

/// A read or write of some of the bytes or texels from `start` to before `end`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Access {
    pub space: Space,
    pub start: u64,
    pub end: u64,
    pub writes: bool,
}

/// For some accesses: the highest end of any, the invocation that made that access, and the highest
/// end among all other invocations.
#[derive(Default)]
struct FurthestEnds {
    end: u64,
    owner: usize,
    others: u64,
}

impl FurthestEnds {
    fn without(&self, owner: usize) -> u64 {
        if owner == self.owner { self.others } else { self.end }
    }

    fn add(&mut self, end: u64, owner: usize) {
        if end > self.end {
            *self = Self { end, owner, others: self.without(owner) };
        } else if owner != self.owner {
            self.others = self.others.max(end);
        }
    }
}

/// Whether a write overlaps an access by another invocation. Each access comes with its
/// invocation's number.
pub fn has_race(mut accesses: Vec<(Access, usize)>) -> bool {
    accesses.sort_unstable();
    accesses.chunk_by(|a, b| a.0.space == b.0.space).any(|accesses| {
        let (mut all, mut writes) = (FurthestEnds::default(), FurthestEnds::default());
        accesses.iter().any(|&(access, owner)| {
            let conflicting = if access.writes { &all } else { &writes };
            let overlaps = access.start < conflicting.without(owner);
            all.add(access.end, owner);
            if access.writes {
                writes.add(access.end, owner);
            }
            overlaps
        })
    })
}
