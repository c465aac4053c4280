//! The options of a run: its resources, and which pipelines it compiles.

use std::num::NonZeroU16;

use vkwarm_protocol::worker::Priority;
use vkwarm_store::config::Config;

use crate::{
    plan::{Focus, Retry},
    resources::{self, Share},
    shards::Shard,
};

/// The options of a run.
#[derive(Clone, Debug)]
pub struct Options {
    /// How many items are worked on at once.
    pub jobs: usize,
    /// The most bytes of memory for all workers together.
    pub memory_limit: u64,
    /// How much the workers yield to other programs.
    pub priority: Priority,
    /// Whether any finding of the validator makes a pipeline invalid.
    pub strict: bool,
    /// Which shaders get the full SPIR-V validator.
    pub validation: Validation,
    /// Which earlier problems are tried again.
    pub retry: Retry,
    /// Whether the run may reorder pipelines for the shortest total time, because nobody waits for
    /// the most urgent ones.
    pub is_order_free: bool,
    /// The profiles, generations and awaited pipelines that a running program has reported.
    pub focus: Focus,
    /// Whether derived pipelines are compiled too.
    pub derived: bool,
    /// The shard of the plan to compile. `None` for the whole plan.
    pub shard: Option<Shard>,
    /// Whether a worker that describes a pipeline first waits for a debugger.
    pub waits_for_debugger: bool,
}

/// What the user has allowed the workers. The configuration or the machine decides what is `None`.
#[derive(Clone, Copy, Debug, Default)]
pub struct ResourceLimits {
    /// How many items are worked on at once.
    pub jobs: Option<NonZeroU16>,
    /// The most bytes of memory for all workers together.
    pub memory: Option<u64>,
}

/// Which shaders get the full SPIR-V validator. Every shader is parsed in any case.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Validation {
    /// Those of a pipeline that failed, crashed or stalled, so that its reason can name the rule.
    OfProblems,
    /// Those of every pipeline that the run compiles.
    OfCompiled,
    /// Those of every pipeline, with a result or not.
    OfAll,
}

impl Options {
    /// The options of an ordinary run. Jobs and memory come from `limits`, else from `config`, else
    /// from the machine, of whose CPUs the run takes `share`.
    pub fn new(limits: ResourceLimits, share: Share, config: &Config) -> Self {
        let (jobs, memory) = (limits.jobs.or(config.jobs), limits.memory.or(config.memory_limit));
        Self {
            jobs: jobs.map_or_else(|| resources::default_jobs(share), |jobs| jobs.get().into()),
            memory_limit: memory.unwrap_or_else(resources::default_memory_limit),
            priority: Priority::Low,
            strict: false,
            validation: Validation::OfProblems,
            retry: Retry::Harmless,
            is_order_free: false,
            focus: Focus::default(),
            derived: false,
            shard: None,
            waits_for_debugger: false,
        }
    }
}
