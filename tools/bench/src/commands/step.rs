//! `step`: one piece of work on a cache, in a process of its own so that its memory can be read.
//! It prints how many results it dealt with.

use std::{
    fs::File,
    io::{Read, Write},
    path::{Path, PathBuf},
};

use clap::{Args, ValueEnum};
use vkwarm_cache_format::{Policy, Snapshot, Writer};

#[derive(Args)]
pub struct Arguments {
    work: Work,
    /// The file that is written.
    target: PathBuf,
    /// The file that is read, to copy or join it.
    #[arg(required_if_eq_any = [("work", "copy"), ("work", "join")])]
    source: Option<PathBuf>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Work {
    Copy,
    Parts,
    Join,
    Compact,
}

impl Arguments {
    pub fn run(self) -> anyhow::Result<()> {
        let source = self.source.unwrap_or_default();
        let results = match self.work {
            Work::Copy => copy(&source, &self.target).map(|()| 0)?,
            Work::Parts => Writer::open(self.target)?.merge_all()?.results.len() as u64,
            Work::Join => {
                let mut writer = Writer::open(self.target)?;
                let joined = writer.merge_cache(&Snapshot::open(source)?)?;
                writer.commit().map(|()| joined.results)?
            }
            Work::Compact => {
                let mut writer = Writer::open(self.target)?;
                writer.compact(&Policy::default())?;
                let stamps = writer.snapshot()?.sizes()?.stamps.into_values();
                stamps.flat_map(|it| it.variants.into_values()).map(|it| it.compiled).sum()
            }
        };
        println!("{results}");
        Ok(())
    }
}

/// Copies through memory, since the kernel's own copy may only share blocks, and syncs as a
/// commit does.
fn copy(source: &Path, target: &Path) -> std::io::Result<()> {
    let (mut source, mut target) = (File::open(source)?, File::create_new(target)?);
    let mut buffer = vec![0; 256 << 10];
    while let count @ 1.. = source.read(&mut buffer)? {
        target.write_all(&buffer[..count])?;
    }
    target.sync_data()
}
