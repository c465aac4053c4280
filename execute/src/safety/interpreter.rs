//! The interpreter's record of one walk through a shader.
//!
//! `flow` steps through the instructions, and calls on `memory` and `images` for those that access
//! a buffer or an image.

use std::collections::BTreeSet;

use super::{
    inputs::{Inputs, RequiredSize},
    program::Program,
    races::{Access, Space},
};

/// One walk from the entry point to its end, for a range of invocations of one workgroup.
pub struct Interpreter<'a> {
    pub program: &'a Program,
    pub inputs: &'a Inputs,
    /// The size that each buffer or image must have, by its index among the descriptors.
    pub required_sizes: Vec<RequiredSize>,
    pub steps: u64,
    pub workgroup: u32,
    /// The accesses to memory that other invocations share. `None` unless races are being looked
    /// for.
    pub accesses: Option<BTreeSet<Access>>,
}

impl Interpreter<'_> {
    pub fn record_access(&mut self, space: Space, (start, end): (u64, u64), writes: bool) {
        if let Some(accesses) = &mut self.accesses {
            accesses.insert(Access { space, start, end, writes });
        }
    }
}
