//! `stutters`: how many stutters of known causes are classed rightly, and what noting a present costs.

use std::{collections::BTreeMap, env, fs, process::Command};

use anyhow::{Context, ensure};
use clap::Args;
use serde_json::Value;

use crate::measure::{Scratch, Spread, print_figures};

/// Has the test program stutter under `vkwarm run`, and compares `vkwarm report` with the true causes.
/// The driver that the environment selects must have VK_EXT_headless_surface.
#[derive(Args)]
pub struct Arguments {
    /// How many stutters there are. The three causes take turns.
    #[arg(long, default_value_t = 90)]
    stutters: u32,
    /// How many threads compile in the background throughout.
    #[arg(long, default_value_t = 1)]
    background: u32,
}

impl Arguments {
    pub fn run(self) -> anyhow::Result<()> {
        let scratch = Scratch::new()?;
        let mut program = under_vkwarm(&scratch)?;
        program.args([
            "stutters",
            &self.stutters.to_string(),
            "--background",
            &self.background.to_string(),
        ]);
        let causes: Vec<(usize, String)> =
            serde_json::from_value(summary(program)?["stutters"].take())?;
        let mut report = scratch.vkwarm()?;
        report.args(["report", "--json", "--output"]).arg(scratch.path("frames.csv"));
        let frames = summary(report)?["frames"].take();
        let table = fs::read_to_string(scratch.path("frames.csv"))?;
        let verdicts =
            Vec::from_iter(table.lines().skip(1).filter_map(|row| row.split(',').nth(5)));

        let mut tally = BTreeMap::<_, [u32; 2]>::new();
        for (frame, cause) in &causes {
            let right = if cause == "sleep" { "other" } else { "pipeline" };
            tally.entry(&**cause).or_default()
                [usize::from(verdicts.get(*frame) != Some(&right))] += 1;
        }
        for (cause, [right, wrong]) in tally {
            println!("{cause}: {right} of {} classed rightly", right + wrong);
        }
        let is_planned = |frame: usize| causes.iter().any(|(planned, _)| *planned == frame);
        let others = |word| {
            (0..verdicts.len()).filter(|&it| verdicts[it] == word && !is_planned(it)).count()
        };
        println!(
            "unplanned stutters: {} blamed on pipelines, {} not; {frames}\n",
            others("pipeline"),
            others("other")
        );

        print_figures("", 3, || {
            let [without, with] = [present_nanos(&scratch, false)?, present_nanos(&scratch, true)?];
            Ok(vec![
                ("a present that ends in an empty function, ns", without),
                ("added by noting it, ns", with - without),
            ])
        })
    }
}

/// The start of a command that runs the test program under `vkwarm run`.
fn under_vkwarm(scratch: &Scratch) -> anyhow::Result<Command> {
    let mut command = scratch.vkwarm()?;
    command.env_remove("VK_LOADER_LAYERS_DISABLE").args(["run", "--no-warmup", "--"]);
    command.arg(env::current_exe()?.with_file_name("vkwarm-test-program"));
    Ok(command)
}

fn present_nanos(scratch: &Scratch, has_layer: bool) -> anyhow::Result<f64> {
    let (mut program, layers) = (under_vkwarm(scratch)?, scratch.path("layers"));
    vkwarm_test_layers::bind_sink::install(&layers)?;
    program
        .env("VK_ADD_LAYER_PATH", layers)
        .env("VKWARM_DISABLE", if has_layer { "0" } else { "1" });
    program.args(["empty-presents", "--layer", vkwarm_test_layers::bind_sink::NAME]);
    let nanos: Vec<f64> = serde_json::from_value(summary(program)?["nanos"].take())?;
    Ok(Spread::of(nanos.into_iter()).median)
}

fn summary(mut command: Command) -> anyhow::Result<Value> {
    let output = command.output()?;
    ensure!(
        output.status.success(),
        "{command:?} failed: {}",
        String::from_utf8_lossy(&output.stderr)
    );
    serde_json::from_slice(&output.stdout).context("the output is no JSON")
}
