//! An outcome's record: the variant, the identity, and then a result's blobs or a problem's reason.

use vkwarm_recipe::Hash;

use super::split_hash;
use crate::{
    Outcome, Problem,
    file::{Key, Table},
};

pub const COMPILED: u8 = 0;
pub const WITHDRAWN: u8 = 1;
pub const EVICTED: u8 = 2;
const FIRST_PROBLEM: u8 = 3;
const PROBLEMS: [Problem; 5] =
    [Problem::Unsupported, Problem::Invalid, Problem::Failed, Problem::Crashed, Problem::Stalled];

pub fn key(variant: Hash, identity: Hash) -> Key {
    Table::Outcome.key_of_pair(variant, identity)
}

pub fn problem_of(class: u8) -> Option<Problem> {
    PROBLEMS.get(usize::from(class.checked_sub(FIRST_PROBLEM)?)).copied()
}

/// The rank of an outcome's class. When two outcomes have one key, the one of higher rank is kept.
pub fn rank(class: u8) -> u8 {
    match class {
        WITHDRAWN => 0,
        EVICTED => 1,
        COMPILED => u8::MAX,
        problem => problem,
    }
}

/// The class and the detail of an outcome.
pub fn encode(outcome: &Outcome) -> (u8, &[u8]) {
    match outcome {
        Outcome::Compiled => (COMPILED, &[]),
        Outcome::Withdrawn => (WITHDRAWN, &[]),
        Outcome::Evicted => (EVICTED, &[]),
        Outcome::Problem { problem, reason } => (FIRST_PROBLEM + *problem as u8, reason.as_bytes()),
    }
}

pub struct Stored<'a> {
    pub variant: Hash,
    pub identity: Hash,
    class: u8,
    detail: &'a [u8],
}

impl<'a> Stored<'a> {
    pub fn parse(class: u8, value: &'a [u8]) -> Option<Self> {
        let (variant, rest) = split_hash(value)?;
        let (identity, detail) = split_hash(rest)?;
        Some(Self { variant, identity, class, detail })
    }

    /// The same value, for the pipeline `identity`.
    pub fn encode_for(&self, identity: Hash) -> Vec<u8> {
        [&self.variant.0, &identity.0, self.detail].concat()
    }

    pub fn outcome(&self) -> Option<Outcome> {
        Some(match self.class {
            COMPILED => Outcome::Compiled,
            WITHDRAWN => Outcome::Withdrawn,
            EVICTED => Outcome::Evicted,
            class => Outcome::Problem {
                problem: problem_of(class)?,
                reason: String::from_utf8_lossy(self.detail).into_owned(),
            },
        })
    }

    /// Each binary's blob. A malformed list ends with a `None`.
    pub fn blobs(&self) -> impl Iterator<Item = Option<Key>> + use<'a> {
        let list = if self.class == COMPILED { self.detail } else { &[] };
        list.chunks(size_of::<Hash>()).map(|it| Some(Table::Blob.key(split_hash(it)?.0)))
    }
}
