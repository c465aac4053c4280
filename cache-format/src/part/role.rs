//! Which records a part may hold. The role is stated in the file's name, because the part's writer
//! controls every byte inside the file.

use vkwarm_recipe::Hash;

use super::PartRecord;
use crate::{Outcome, Record};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Layer,
    /// A worker, with its variant once that is known.
    Worker(Option<Hash>),
}

impl Role {
    pub fn file_name(self, id: Hash) -> String {
        match self {
            Self::Layer => format!("{id}.layer"),
            Self::Worker(None) => format!("{id}.worker"),
            Self::Worker(Some(variant)) => format!("{id}.worker-{variant}"),
        }
    }

    /// The id and role of the part that has this name.
    pub fn parse(file_name: &str) -> Option<(Hash, Self)> {
        let (id, role) = file_name.split_once('.')?;
        let role = match role {
            "layer" => Self::Layer,
            "worker" => Self::Worker(None),
            _ => Self::Worker(Some(role.strip_prefix("worker-")?.parse().ok()?)),
        };
        Some((id.parse().ok()?, role))
    }

    pub fn allows(self, part_record: &PartRecord) -> bool {
        match part_record {
            PartRecord::Object { .. } => self == Self::Layer,
            PartRecord::Result { variant, .. } => self == Self::Worker(Some(*variant)),
            PartRecord::Other(record) => match **record {
                Record::Identifier { .. } => true,
                Record::Verdict { .. } => self != Self::Layer,
                Record::Note { ref key, .. } => {
                    self == Self::Layer && key.starts_with(Record::LAYER_NOTES)
                }
                Record::Usage { .. }
                | Record::ShaderUse { .. }
                | Record::Profile(_)
                | Record::Generation(_)
                | Record::Outcome { outcome: Outcome::Withdrawn, .. } => self == Self::Layer,
                _ => false,
            },
        }
    }
}
