//! An outcome's record: the variant, the identity, and then a result's blobs or a problem's reason.

use std::iter;

use vkwarm_recipe::Hash;

use super::split_hash;
use crate::{
    Outcome, Problem,
    file::{Key, Table},
    limits::MAX_BINARY_KEY,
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

/// Which of two caches' outcomes is kept: the one with the higher number.
pub fn worth(class: u8) -> u8 {
    match class {
        WITHDRAWN => 0,
        EVICTED => 1,
        COMPILED => 3,
        _ => 2,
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

/// Adds one binary to a result's detail.
pub fn push_binary(detail: &mut Vec<u8>, blob: Key, driver_key: &[u8]) {
    detail.extend_from_slice(&blob.hash.0);
    detail.push(driver_key.len() as u8);
    detail.extend_from_slice(driver_key);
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

    /// Each binary's blob and driver's key. A malformed list ends with a `None`.
    pub fn binaries(&self) -> impl Iterator<Item = Option<(Key, &'a [u8])>> + use<'a> {
        let mut rest = if self.class == COMPILED { self.detail } else { &[] };
        iter::from_fn(move || {
            let bytes = Some(std::mem::take(&mut rest)).filter(|bytes| !bytes.is_empty())?;
            Some(split_hash(bytes).and_then(|(blob, after)| {
                let (&length, after) = after.split_first()?;
                let (driver_key, after) = after.split_at_checked(usize::from(length))?;
                rest = after;
                (driver_key.len() <= MAX_BINARY_KEY).then_some((Table::Blob.key(blob), driver_key))
            }))
        })
    }
}
