//! `vkwarm completions`, and the hidden `vkwarm man-pages` that packaging uses.

use std::{
    fs,
    io::{self, Write},
    path::Path,
};

use clap::Command;
use clap_complete::Shell;
use vkwarm::{Error, Result};

use crate::cli::{exit_code::Status, terminal::print};

const FILES_AND_CODES: &str = "\
Exit codes: 0, done; 1, something was invalid or failed, or a check did not hold; 2, wrong usage or \
an unreadable input; 3, no usable driver; 4, a bundle server is unavailable; 130, interrupted. \
`run` exits as its program did.

Caches are in ~/.local/share/vkwarm, and defaults in ~/.config/vkwarm/config.toml. With VKWARM_HOME \
set, all files are under that folder. VKWARM_DISABLE=1 turns the layer and the warm-up off.

The whole manual is in share/doc/vkwarm, under the prefix that vkwarm is installed in.";

pub fn completions(shell: Shell, all: Command) -> Result<Status> {
    // The generator panics if it cannot write, as when its reader has left.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut without_hidden_commands(all), "vkwarm", &mut script);
    print::output(|| io::stdout().write_all(&script));
    Ok(Status::Done)
}

pub fn man_pages(folder: &Path, all: Command) -> Result<Status> {
    let command = without_hidden_commands(all).after_long_help(FILES_AND_CODES);
    let written =
        fs::create_dir_all(folder).and_then(|()| clap_mangen::generate_to(command, folder));
    written.map(|()| Status::Done).map_err(Error::file("write in", folder))
}

/// The command line without its hidden commands, which completions would offer.
fn without_hidden_commands(all: Command) -> Command {
    Command::new("vkwarm")
        .version(env!("CARGO_PKG_VERSION"))
        .about(all.get_about().cloned().unwrap_or_default())
        .subcommand_required(true)
        .args(all.get_arguments())
        .subcommands(all.get_subcommands().filter(|command| !command.is_hide_set()))
}
