//! The results and other outcomes of compiling a pipeline, and the validator's verdict on a shader.

use serde::{Deserialize, Serialize};

/// One piece of a compiled pipeline, exactly as the driver gave it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Binary {
    /// The driver's key for the data: at most 32 bytes, and empty for `VkPipelineCache` data.
    pub key: Vec<u8>,
    /// The driver's data.
    pub data: Vec<u8>,
}

/// A compiled pipeline.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Compiled {
    /// The pipeline's binaries, in the driver's order. The list may be empty: the pipeline
    /// compiled, and there is nothing to load. The last element may have no data, and then holds
    /// the [pipeline key](Self::pipeline_key).
    pub binaries: Vec<Binary>,
}

impl Compiled {
    /// The binaries to give to the driver: all but the element that holds the pipeline key.
    pub fn code(&self) -> &[Binary] {
        &self.binaries[..self.binaries.len() - usize::from(self.pipeline_key().is_some())]
    }

    /// What `vkGetPipelineKeyKHR` gave for the create-info on the device that compiled it.
    pub fn pipeline_key(&self) -> Option<&[u8]> {
        match &self.binaries[..] {
            [_, .., Binary { key, data }] if data.is_empty() => Some(key),
            _ => None,
        }
    }

    /// The bytes of data in all its binaries.
    pub fn data_size(&self) -> usize {
        self.binaries.iter().map(|binary| binary.data.len()).sum()
    }

    /// Sets the pipeline key. A result with no binaries gets none.
    pub fn set_pipeline_key(&mut self, key: &[u8]) {
        self.binaries.truncate(self.code().len());
        if !self.binaries.is_empty() {
            self.binaries.push(Binary { key: key.into(), data: Vec::new() });
        }
    }
}

/// Why a pipeline has no result, the mildest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Problem {
    /// It needs something that the device lacks.
    Unsupported,
    /// It has SPIR-V that does not parse, a damaged entry or a missing part.
    Invalid,
    /// The driver returned an error, or it broke the memory limit.
    Failed,
    /// It killed a worker when tried alone.
    Crashed,
    /// It hung a worker when tried alone.
    Stalled,
}

/// What became of a pipeline under one variant.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Outcome {
    /// The pipeline has a result.
    Compiled,
    /// The pipeline was tried and has no result.
    Problem {
        /// The kind of problem.
        problem: Problem,
        /// The cause, as text for messages.
        reason: String,
    },
    /// Its result was withdrawn, and the next run compiles it again.
    Withdrawn,
    /// Its result was dropped to save space, and is not compiled again unasked.
    Evicted,
}

/// What the SPIR-V validator found in a shader. It holds for every driver.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Verdict {
    /// The validator found no fault.
    Clean,
    /// The module parses, and breaks this rule.
    Warning(String),
    /// The module does not parse, for this reason.
    Unparsable(String),
}
