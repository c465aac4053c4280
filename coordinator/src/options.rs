//! How a run goes about its work.

use std::num::NonZeroU16;

use vkwarm_protocol::worker::Priority;
use vkwarm_store::config::Config;

use crate::{
    plan::{Focus, Retry},
    resources::{self, Share},
    shards::Shard,
};

/// How to go about the work.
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
    /// Which earlier problems are tried again.
    pub retry: Retry,

    /// Whether only the time of the whole counts, and not which pipelines are ready first.
    pub is_order_free: bool,
    /// What a running program has said of itself.
    pub focus: Focus,
    /// Whether derived pipelines are compiled too.
    pub derived: bool,
    /// The part of the work to do, if not all.
    pub shard: Option<Shard>,
}

/// What the user has allowed the workers. The configuration or the machine decides what is `None`.
#[derive(Clone, Copy, Debug, Default)]
pub struct ResourceLimits {
    /// How many items are worked on at once.
    pub jobs: Option<NonZeroU16>,
    /// The most bytes of memory for all workers together.
    pub memory: Option<u64>,
}

impl Options {
    /// Those of an ordinary run, on `share` of the machine unless `limits` or `config` say otherwise.
    pub fn new(limits: ResourceLimits, share: Share, config: &Config) -> Self {
        let (jobs, memory) = (limits.jobs.or(config.jobs), limits.memory.or(config.memory_limit));
        Self {
            jobs: jobs.map_or_else(|| resources::default_jobs(share), |jobs| jobs.get().into()),
            memory_limit: memory.unwrap_or_else(resources::default_memory_limit),
            priority: Priority::Low,
            strict: false,
            retry: Retry::Harmless,
            is_order_free: false,
            focus: Focus::default(),
            derived: false,
            shard: None,
        }
    }
}
