//! The flags of every command: which caches it works on, and how it reports.

use std::path::PathBuf;

use clap::{Args, builder::NonEmptyStringValueParser};
use vkwarm_store::{CacheSelection, Context};

use super::terminal::{ProgressStyle, print};

/// The flags that every command takes.
#[derive(Clone, Debug, Args)]
#[command(next_help_heading = "Common options")]
pub struct Common {
    /// The program whose cache to use, or an installed game's title [env: VKWARM_APP]
    #[arg(long, global = true, value_name = "NAME", value_parser = NonEmptyStringValueParser::new())]
    pub app: Option<String>,
    /// The cache file to use, in place of a program's own
    #[arg(long, global = true, value_name = "FILE")]
    pub cache: Option<PathBuf>,
    /// Print one JSON object on standard output
    #[arg(long, global = true)]
    pub json: bool,
    /// How to show progress on standard error
    #[arg(long, global = true, value_name = "STYLE", value_enum, default_value_t)]
    pub progress: ProgressStyle,
}

impl Common {
    /// The caches that the flags choose.
    pub fn caches<'a>(&'a self, context: &'a Context) -> CacheSelection<'a> {
        CacheSelection { app: self.app.as_deref(), file: self.cache.as_deref(), context }
    }

    /// Prints a command's result: `value` with `--json`, else what `lines` makes of it.
    pub fn print<T: serde::Serialize>(&self, value: &T, lines: impl FnOnce(&T) -> Vec<String>) {
        match self.json {
            true => print::json(value),
            false => lines(value).iter().for_each(print::result),
        }
    }
}
