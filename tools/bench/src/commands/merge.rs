//! `merge`: merging parts, joining caches and compaction, each beside a copy of what it reads.

use std::{
    ffi::OsStr,
    fs::{self, File},
    ops::Range,
    path::{Path, PathBuf},
};

use bytesize::ByteSize;
use clap::{Args, value_parser};
use vkwarm_cache_format::{Folder, Part, PartWriter, Record, Writer};

use crate::measure::{Results, Sample, Scratch, Synthetic, run_subcommand};

const PART_COPY: &str = "copy of the part";
const PARTS: &str = "parts";
const COPY: &str = "copy of the cache";
const JOIN: &str = "join";
const JOIN_KNOWN: &str = "join, recipes known";
const COMPACTION: &str = "compaction";

/// Times merging workers' parts, joining a cache into another, and compaction, on synthetic
/// results. Each ratio is a speed, as a share of that of a synced copy.
#[derive(Args)]
pub struct Arguments {
    /// The .foz archive, or the filled cache, whose recipes and results are repeated.
    sample: PathBuf,
    /// How many results the cache ends with.
    #[arg(long, default_value_t = 100_000, value_parser = value_parser!(u32).range(1..))]
    results: u32,
    /// How often each step runs. The results arrive in as many parts, one after another.
    #[arg(long, default_value_t = 3, value_parser = value_parser!(u16).range(1..))]
    repeats: u16,
}

impl Arguments {
    pub fn run(self) -> anyhow::Result<()> {
        let (synthetic, scratch) = (Synthetic::like(&self.sample)?, Scratch::new()?);
        let (count, repeats) = (self.results as usize, usize::from(self.repeats));
        let (cache, recordings) = (scratch.cache(), scratch.path("recordings"));
        let mut writer = Writer::open(&cache)?;
        writer.put(&Record::Variant(synthetic.variant.clone()))?;
        synthetic.put_recordings(&mut writer, count)?;
        drop(writer);
        step(&scratch, "copy", &[&recordings, &cache])?;

        let (mut results, mut parts) = (Results::default(), 0);
        for at in 0..repeats {
            let part = part(&synthetic, &cache, count * at / repeats..count * (at + 1) / repeats)?;
            parts += fs::metadata(part.path())?.len();
            let copy = Scratch::new()?;
            results.add(PART_COPY, step(&copy, "copy", &[&copy.cache(), part.path()])?);
            discard(copy)?;
            results.add(PARTS, step(&scratch, "parts", &[&cache])?);
        }
        for _ in 0..repeats {
            whole_file_steps(&cache, &recordings, &mut results)?;
        }
        let [parts, file] = [parts, fs::metadata(&cache)?.len()].map(ByteSize);
        println!("{count} synthetic results like {}", self.sample.display());
        println!("parts of {parts} in all, and a cache of {file}\n");
        let speeds = [(PART_COPY, PARTS), (COPY, JOIN), (COPY, JOIN_KNOWN), (COPY, COMPACTION)];
        print!("{}", results.table(&speeds));
        Ok(())
    }
}

fn part(synthetic: &Synthetic, cache: &Path, numbers: Range<usize>) -> anyhow::Result<Part> {
    let variant = synthetic.variant.variant.id();
    let (mut part, file) = Folder::of(cache).create_worker_part()?;
    part.assign(variant)?;
    let mut writer = PartWriter::from_file(file)?;
    numbers.into_iter().try_for_each(|it| writer.put(&synthetic.result(variant, it)))?;
    // Without this sync, the system would write the part out while the copy is being timed.
    writer.sync()?;
    Ok(part)
}

fn whole_file_steps(cache: &Path, recordings: &Path, results: &mut Results) -> anyhow::Result<()> {
    let copy = Scratch::new()?;
    results.add(COPY, step(&copy, "copy", &[&copy.cache(), cache])?);
    results.add(COMPACTION, step(&copy, "compact", &[&copy.cache()])?);
    discard(copy)?;
    let empty = Scratch::new()?;
    results.add(JOIN, step(&empty, "join", &[&empty.cache(), cache])?);
    discard(empty)?;
    let known = Scratch::new()?;
    step(&known, "copy", &[&known.cache(), recordings])?;
    results.add(JOIN_KNOWN, step(&known, "join", &[&known.cache(), cache])?);
    discard(known)
}

/// Deletes the files and syncs the deletion, so that the next step's sync does not pay for it.
fn discard(scratch: Scratch) -> anyhow::Result<()> {
    drop(scratch);
    Ok(File::open(std::env::temp_dir())?.sync_all()?)
}

fn step(scratch: &Scratch, work: &str, files: &[&Path]) -> anyhow::Result<Sample> {
    let mut arguments: Vec<&dyn AsRef<OsStr>> = vec![&work];
    arguments.extend(files.iter().map(|file| file as &dyn AsRef<OsStr>));
    let sample = run_subcommand(scratch, "step", &arguments)?;
    Ok(Sample { pipelines: sample.pipelines.filter(|&count| count > 0), ..sample })
}
