//! `validate`: the SPIR-V validation of a cache's shaders, alone, on one thread.

use std::{hint::black_box, path::PathBuf};

use anyhow::Context;
use clap::Args;
use vkwarm_cache_format::Snapshot;
use vkwarm_execute::validation::validate_spirv;

#[derive(Args)]
pub struct Arguments {
    cache: PathBuf,
}

impl Arguments {
    /// Prints how many shaders there were.
    pub fn run(self) -> anyhow::Result<()> {
        let (snapshot, mut count) = (Snapshot::open(&self.cache)?, 0);
        for shader in snapshot.shaders() {
            let shader = snapshot.object(shader?)?.context("a listed shader is missing")?;
            black_box(validate_spirv(&shader.bytes));
            count += 1;
        }
        println!("{count}");
        Ok(())
    }
}
