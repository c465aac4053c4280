//! `left-alone`: what `vkwarm setup` costs a program that it leaves alone.

use std::{env, fs};

use anyhow::ensure;
use clap::{Args, value_parser};
use serde_json::Value;
use vkwarm_protocol::launch::{LAYER_LIBRARY, manifest_for_all_programs};

use crate::measure::{Scratch, Spread};

/// Times the test program's instance and device with and without the layer in it, while the last of the
/// built-in rules leaves it alone. The driver is the one that the environment selects.
#[derive(Args)]
pub struct Arguments {
    /// How often each is started. The two take turns.
    #[arg(long, default_value_t = 200, value_parser = value_parser!(u16).range(1..))]
    repeats: u16,
}

impl Arguments {
    pub fn run(self) -> anyhow::Result<()> {
        let (scratch, this) = (Scratch::new()?, env::current_exe()?);
        let (layers, program) =
            (scratch.path("with/vulkan/implicit_layer.d"), scratch.path("game/game"));
        [&layers, &scratch.path("home"), &scratch.path("game/EasyAntiCheat")]
            .into_iter()
            .try_for_each(fs::create_dir_all)?;
        let library = this.with_file_name(LAYER_LIBRARY);
        fs::write(
            layers.join("vkwarm.json"),
            manifest_for_all_programs(&library.to_string_lossy(), usize::BITS as u8),
        )?;
        fs::write(scratch.path("home/setup.json"), "{}")?;
        fs::copy(this.with_file_name("vkwarm-test-program"), &program)?;

        let start_millis = |data_home: &str| {
            let mut command = scratch.command(&program);
            command
                .env_remove("VK_LOADER_LAYERS_DISABLE")
                .env("XDG_DATA_HOME", scratch.path(data_home));
            let summary: Value =
                serde_json::from_slice(&command.args(["compute", "1"]).output()?.stdout)?;
            anyhow::Ok(serde_json::from_value::<f64>(summary["startup_nanos"].clone())? / 1e6)
        };
        let pairs =
            (0..self.repeats).map(|_| Ok((start_millis("without")?, start_millis("with")?)));
        let pairs: Vec<_> = pairs.collect::<anyhow::Result<_>>()?;
        ensure!(
            fs::read_dir(scratch.path("home"))?.count() == 1,
            "the layer has written something"
        );
        println!("an instance and a device, ms   {}", Spread::of(pairs.iter().map(|it| it.0)));
        println!(
            "added by the layer, ms         {}",
            Spread::of(pairs.iter().map(|it| it.1 - it.0))
        );
        println!(
            "with / without                 {}",
            Spread::of(pairs.iter().map(|it| it.1 / it.0))
        );
        Ok(())
    }
}
