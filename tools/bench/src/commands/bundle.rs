//! `bundle`: pulling beside compiling, and how much of a bundle an update of 1% moves.

use std::{
    collections::BTreeSet,
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, ensure};
use bytesize::ByteSize;
use clap::{Args, value_parser};
use serde_json::Value;
use vkwarm_bench::{Reply, WebServer};
use vkwarm_cache_format::{Policy, Snapshot, Writer};
use vkwarm_recipe::Hash;

use crate::measure::{Results, Sample, Scratch, Spread, run, run_subcommand};

const COMPILE: &str = "compile";
const PUSH: &str = "push to a folder";
const PULL: &str = "pull from loopback";
const PUSH_UPDATE: &str = "push an update";
const PULL_UPDATE: &str = "pull an update";

/// Builds two versions of an app from scratch: the second lacks a random 1% of the first's
/// pipelines, and has as many others. Each is pushed to a folder, and pulled over HTTP on loopback.
#[derive(Args)]
pub struct Arguments {
    /// A .foz archive, or a folder of them.
    archive: PathBuf,
    /// Compile threads.
    #[arg(long, default_value_t = 2, value_parser = value_parser!(u16).range(1..))]
    jobs: u16,
    /// How often it is all done, each time with another 1%.
    #[arg(long, default_value_t = 3, value_parser = value_parser!(u16).range(1..))]
    repeats: u16,
}

/// The folder and the web server that bundles are published on, and the key that signs them.
struct Publisher {
    store: PathBuf,
    secret_key: PathBuf,
    public_key: String,
    server: WebServer,
    _scratch: Scratch,
}

/// What it cost to compile, push and pull one version of the app, with the reports of the push and
/// the pull.
struct Release {
    compile: Sample,
    push: (Sample, Value),
    pull: (Sample, Value),
}

impl Arguments {
    pub fn run(self) -> anyhow::Result<()> {
        let all = Scratch::new()?;
        run_subcommand(&all, "store", &[&self.archive, &all.cache()])?;
        let usages = Snapshot::open(all.cache())?.usages();
        let mut identities = usages.map(|it| Ok(it?.0)).collect::<anyhow::Result<Vec<_>>>()?;
        let changed = identities.len().div_ceil(100);
        ensure!(identities.len() > 2, "the archive has too few pipelines");

        let (mut results, mut shares, mut size) = (Results::default(), Vec::new(), 0);
        for repeat in 0..self.repeats {
            fastrand::Rng::with_seed(repeat.into()).shuffle(&mut identities);
            let (publisher, player) = (Publisher::new()?, Scratch::new()?);
            let release = |left_out| self.release(&all.cache(), left_out, &publisher, &player);
            let first = release(&identities[..changed])?;
            let second = release(&identities[changed..2 * changed])?;
            size = number(&second.push.1, "bundle_bytes")?;
            shares.push([share(&second.push.1)?, share(&second.pull.1)?]);
            results.add(COMPILE, first.compile);
            results.add(PUSH, first.push.0);
            results.add(PULL, first.pull.0);
            results.add(PUSH_UPDATE, second.push.0);
            results.add(PULL_UPDATE, second.pull.0);
        }
        print!("{}", results.table(&[(COMPILE, PULL)]));
        println!("\nthe bundle is {}; {changed} pipelines go and {changed} come", ByteSize(size));
        for (column, name) in [PUSH_UPDATE, PULL_UPDATE].into_iter().enumerate() {
            let share = Spread::of(shares.iter().map(|both| both[column]));
            println!("{name}: {share} % of the bundle, sent and received");
        }
        Ok(())
    }

    /// Compiles all but the pipelines `left_out`, pushes them, and has the `player` pull.
    fn release(
        &self,
        all: &Path,
        left_out: &[Hash],
        publisher: &Publisher,
        player: &Scratch,
    ) -> anyhow::Result<Release> {
        let builder = Scratch::new()?;
        fs::copy(all, builder.cache())?;
        let forget = BTreeSet::from_iter(left_out.iter().copied());
        let policy = Policy { forget, drop_unused_shaders: true, ..Policy::default() };
        Writer::open(builder.cache())?.compact(&policy)?;

        let precompile = ["precompile", "--jobs", &self.jobs.to_string()];
        let (compile, built) = vkwarm(&builder, &precompile, &[0, 1])?;
        let (store, key) =
            (publisher.store.to_string_lossy(), publisher.secret_key.to_string_lossy());
        let push = vkwarm(&builder, &["push", &store, "--key", &key, "--allow-incomplete"], &[0])?;
        let url = format!("http://{}", publisher.server.address());
        let pull = vkwarm(player, &["pull", &url, "--trust", &publisher.public_key], &[0])?;
        let left = number(&vkwarm(player, &precompile, &[0, 1])?.1, "compiled")?;
        ensure!(left == 0, "the pull left {left} pipelines to compile");
        let compile = Sample { pipelines: built["compiled"].as_u64(), ..compile };
        Ok(Release { compile, push, pull })
    }
}

impl Publisher {
    fn new() -> anyhow::Result<Self> {
        let scratch = Scratch::new()?;
        let [store, secret_key] = ["store", "key"].map(|it| scratch.path(it));
        let made = vkwarm(&scratch, &["key", "generate", &secret_key.to_string_lossy()], &[0])?.1;
        let public_key = made["key"].as_str().context("no key was made")?.into();
        let server = WebServer::start(store.clone(), |_| Reply::File)?;
        Ok(Self { store, secret_key, public_key, server, _scratch: scratch })
    }
}

fn vkwarm(scratch: &Scratch, arguments: &[&str], codes: &[i32]) -> anyhow::Result<(Sample, Value)> {
    let mut command = scratch.vkwarm()?;
    command.env("NO_PROXY", "127.0.0.1").args(arguments);
    command.args(["--json", "--app", "bench", "--cache"]).arg(scratch.cache());
    let (sample, output, _) = run(command, codes)?;
    Ok((sample, serde_json::from_str(&output).context("vkwarm's report")?))
}

fn number(report: &Value, field: &str) -> anyhow::Result<u64> {
    report[field].as_u64().with_context(|| format!("no {field} in {report}"))
}

/// The bytes that a transfer moved, as a percentage of its bundle.
fn share(report: &Value) -> anyhow::Result<f64> {
    let moved = number(report, "bytes_sent")? + number(report, "bytes_received")?;
    Ok(100.0 * moved as f64 / number(report, "bundle_bytes")? as f64)
}
