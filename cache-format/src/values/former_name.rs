//! A former name's record: an object's hash under earlier capture rules, and its next one.
//!
//! It shares the table of module identifiers, which also maps other names to objects. So a join
//! carries it along, and a compaction drops it with its object.

use vkwarm_recipe::Hash;

use crate::{
    Result,
    file::{Key, Table, Tally},
};

/// Tells a former name from a module identifier, whose class is 0.
pub const CLASS: u8 = 1;

/// Each change of the rules adds at most one step. The limit ends a circle in a forged file.
const MAX_STEPS: usize = 16;

pub fn key(former: Hash) -> Key {
    Table::Identifier.key(former)
}

/// Whether a cache has any. Most have none, and are spared the lookups.
pub fn any_in(tally: &Tally) -> bool {
    tally.sum(|it| it.table == Table::Identifier && it.class == CLASS).count > 0
}

/// The last name in the row that starts with `name`, where `next` gives each one's successor.
pub fn follow(mut name: Hash, mut next: impl FnMut(Hash) -> Result<Option<Hash>>) -> Result<Hash> {
    for _ in 0..MAX_STEPS {
        let Some(successor) = next(name)? else { break };
        name = successor;
    }
    Ok(name)
}
