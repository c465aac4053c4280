//! `bare`: the least that compiling a cache's pipelines can cost. One process, with no import,
//! sandbox, validation or storage. It prints how many compiled.
#![allow(unsafe_code)]

use std::{
    collections::BTreeMap,
    path::PathBuf,
    sync::atomic::{AtomicUsize, Ordering::Relaxed},
    thread,
};

use anyhow::{Context, anyhow};
use clap::Args;
use vkwarm_cache_format::Snapshot;
use vkwarm_recipe::Hash;
use vkwarm_worker::{Device, Environment, Objects};

#[derive(Args)]
pub struct Arguments {
    cache: PathBuf,
    jobs: usize,
}

impl Arguments {
    pub fn run(self) -> anyhow::Result<()> {
        let environment = Environment::read();
        let snapshot = Snapshot::open(&self.cache)?;
        let mut work = BTreeMap::<Hash, Vec<(u64, Hash)>>::new();
        for usage in snapshot.usages() {
            let (identity, usage) = usage?;
            let profile = *usage.profiles.first().context("a pipeline has no profile")?;
            work.entry(profile).or_default().push((usage.first_use, identity));
        }
        let mut compiled = 0;
        for (id, known) in snapshot.profiles()? {
            let Some(mut pipelines) = work.remove(&id) else { continue };
            pipelines.sort_unstable();
            // SAFETY: the threads of the last profile have ended, and its device is gone.
            let device = unsafe { Device::create(&environment, &known.profile, None, None) }
                .map_err(|refusal| anyhow!("no device: {refusal:?}"))?;
            compiled += compile(&Objects::new(&device, &snapshot), &pipelines, self.jobs);
        }
        println!("{compiled}");
        Ok(())
    }
}

fn compile(objects: &Objects, pipelines: &[(u64, Hash)], jobs: usize) -> usize {
    let (next, compiled) = (AtomicUsize::new(0), AtomicUsize::new(0));
    let work = || {
        while let Some(&(_, identity)) = pipelines.get(next.fetch_add(1, Relaxed)) {
            if objects.prepare(identity).and_then(|pipeline| pipeline.compile()).is_ok() {
                compiled.fetch_add(1, Relaxed);
            }
        }
    };
    thread::scope(|scope| (0..jobs).for_each(|_| drop(scope.spawn(work))));
    compiled.into_inner()
}
