//! A former name's record: an object's hash under earlier capture rules, and its next one.
//!
//! It shares the table of module identifiers, which also maps other names to objects. So a join
//! carries it along, and a compaction drops it with its object.

use vkwarm_recipe::Hash;

use crate::{
    Result,
    file::{Key, Table},
    manifest::Tally,
};

/// The class of a former name's record. It tells it from a module identifier, whose class is 0.
pub const CLASS: u8 = 1;

/// The longest chain of renamings that is followed. Each change of the capture rules adds at most
/// one step, and the limit ends a circle in a forged file.
const MAX_STEPS: usize = 16;

pub fn key(former: Hash) -> Key {
    Table::Identifier.key(former)
}

/// Whether the cache has any former names. Most caches have none, and are spared the lookups.
pub fn any_in(tally: &Tally) -> bool {
    tally.sum(|it| it.table == Table::Identifier && it.class == CLASS).count > 0
}

/// Follows the renamings of `name` to the latest name. `next` gives the name that replaced a name.
pub fn follow(mut name: Hash, mut next: impl FnMut(Hash) -> Result<Option<Hash>>) -> Result<Hash> {
    for _ in 0..MAX_STEPS {
        let Some(successor) = next(name)? else { break };
        name = successor;
    }
    Ok(name)
}
