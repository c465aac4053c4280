//! What a worker tells of one pipeline for `vkwarm stats` and `vkwarm inspect`.
//!
//! A description can be larger than a frame, so it travels as the [`Piece`]s of its encoding.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use vkwarm_recipe::Hash;

use crate::frame::MAX_FRAME;

/// What a [`Description`] is to hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Detail {
    /// The SPIR-V of the shaders as text. The pipeline is not compiled.
    Shaders,
    /// The times of a compile with the pipeline's own flags.
    Times,
    /// The times of a compile, and the driver's statistics.
    Statistics,
    /// The times of a compile, the statistics, and the driver's internal representations.
    Representations,
}

/// What a worker found out about one pipeline.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Description {
    /// How long the call that created it took.
    pub wall_nanos: u64,
    /// The time that the driver reported for it, or 0.
    pub driver_nanos: u64,
    /// The `VkShaderStageFlagBits` of each of its own stages, with the time that the driver
    /// reported for that stage, or 0.
    pub stage_nanos: Vec<(u32, u64)>,
    /// The programs that the driver made of it.
    pub executables: Vec<Executable>,
    /// The SPIR-V of its shaders and of its libraries', as text.
    pub shaders: BTreeMap<Hash, String>,
}

/// One of the programs that a driver made of a pipeline.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Executable {
    /// The driver's name for it.
    pub name: String,
    /// The `VkShaderStageFlags` that it was made from.
    pub stages: u32,
    /// The size of its subgroups.
    pub subgroup_size: u32,
    /// Each statistic by name, in the driver's order.
    pub statistics: Vec<(String, Statistic)>,
    /// The name and text of each internal representation, in the driver's order.
    pub representations: Vec<(String, String)>,
}

/// The value of a statistic, in one of the forms that Vulkan has for it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[allow(missing_docs, reason = "each is named for its type")]
pub enum Statistic {
    Bool(bool),
    Signed(i64),
    Unsigned(u64),
    Float(f64),
}

/// A part of the encoding of a pipeline's description.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Piece {
    /// The pipeline.
    pub identity: Hash,
    /// Whether it replaces what has come for the pipeline so far.
    pub is_first: bool,
    /// The next bytes.
    pub bytes: Vec<u8>,
}

impl Description {
    /// The pieces in which to send it as the description of `identity`.
    pub fn pieces(&self, identity: Hash) -> Vec<Piece> {
        let bytes = postcard::to_stdvec(self).expect("a list takes any bytes");
        let piece = |(at, bytes): (usize, &[u8])| Piece {
            identity,
            is_first: at == 0,
            bytes: bytes.into(),
        };
        bytes.chunks(MAX_FRAME / 2).enumerate().map(piece).collect()
    }

    /// The time that the driver reported for the stages that `executable` was made from.
    pub fn nanos_of(&self, executable: &Executable) -> u64 {
        let own = self.stage_nanos.iter().filter(|(stage, _)| stage & executable.stages != 0);
        own.fold(0, |sum, &(_, nanos)| sum.saturating_add(nanos))
    }
}
