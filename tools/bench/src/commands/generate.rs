//! `generate`: writes an archive.

use std::path::PathBuf;

use anyhow::Context;
use clap::{Args, ValueEnum, value_parser};
use vkwarm_bench::{Options, Summary, generate_file};

/// Writes a made-up .foz archive, the same for the same options.
#[derive(Args)]
pub struct Arguments {
    /// The file to write.
    output: PathBuf,
    /// What the archive is like. The other options change parts of it.
    #[arg(long, value_enum, default_value = "game")]
    preset: Preset,
    /// How many distinct pipelines, libraries included [default: 10000, or 20 in the sample].
    #[arg(long)]
    pipelines: Option<u64>,
    /// Archives with different seeds share no shader.
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// The share of shader families that are compute.
    #[arg(long, value_parser = value_parser!(u8).range(..=100))]
    compute_percent: Option<u8>,
    /// The share of shader families that are libraries and their links.
    #[arg(long, value_parser = value_parser!(u8).range(..=100))]
    library_percent: Option<u8>,
    /// How many pipelines share a family's shaders.
    #[arg(long, value_parser = value_parser!(u32).range(1..=1_000_000))]
    family_size: Option<u32>,
    /// About how many vector operations a shader has.
    #[arg(long, value_parser = value_parser!(u32).range(1..=100_000))]
    shader_steps: Option<u32>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Preset {
    /// Mostly graphics with shared shaders, and some compute, libraries and links.
    Game,
    /// Small graphics and compute pipelines that every driver compiles.
    Portable,
    /// Small compute pipelines, all distinct to the compiler.
    Compute,
    /// Compute pipelines, all distinct to the compiler, with binaries of 15 KB or more.
    LargeCompute,
    /// samples/sample.foz.
    Sample,
}

impl Arguments {
    pub fn run(self) -> anyhow::Result<()> {
        let Summary { compute, graphics, libraries, links, shaders } =
            generate_file(&self.options(), &self.output)
                .with_context(|| format!("cannot write {}", self.output.display()))?;
        println!(
            "{graphics} graphics and {compute} compute pipelines, {libraries} libraries, \
             {links} links, {shaders} shaders"
        );
        Ok(())
    }

    fn options(&self) -> Options {
        const PIPELINES: u64 = 10_000;
        let preset = match self.preset {
            Preset::Game => Options::game(PIPELINES),
            Preset::Portable => Options::portable(PIPELINES),
            Preset::Compute => Options::compute(PIPELINES),
            Preset::LargeCompute => Options::large_compute(PIPELINES),
            Preset::Sample => Options::sample(),
        };
        Options {
            pipelines: self.pipelines.unwrap_or(preset.pipelines),
            seed: self.seed,
            compute_percent: self.compute_percent.unwrap_or(preset.compute_percent),
            library_percent: self.library_percent.unwrap_or(preset.library_percent),
            family_size: self.family_size.unwrap_or(preset.family_size),
            shader_steps: self.shader_steps.unwrap_or(preset.shader_steps),
            ..preset
        }
    }
}
