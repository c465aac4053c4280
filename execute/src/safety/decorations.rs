//! The decorations of a shader's ids and struct members.

use std::collections::HashMap;

use spirv::Decoration;

/// The first operand of each decoration, by target and member.
#[derive(Default)]
pub struct Decorations(HashMap<(u32, Option<u32>, u32), u32>);

impl Decorations {
    /// Records that `id`, or its `member`, has the decoration with the number `which`.
    pub fn insert(&mut self, id: u32, member: Option<u32>, which: u32, operand: u32) {
        self.0.insert((id, member, which), operand);
    }

    pub fn of(&self, id: u32, which: Decoration) -> Option<u32> {
        self.0.get(&(id, None, which as u32)).copied()
    }

    pub fn of_member(&self, id: u32, member: u32, which: Decoration) -> Option<u32> {
        self.0.get(&(id, Some(member), which as u32)).copied()
    }
}
