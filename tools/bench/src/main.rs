//! The `vkwarm-bench` executable.

mod commands;
mod measure;

use std::process::ExitCode;

use clap::Parser;

/// Generates archives, and measures vkwarm beside its baselines.
#[derive(Parser)]
#[command(version)]
enum Command {
    Generate(commands::generate::Arguments),
    Precompile(commands::precompile::Arguments),
    Stats(commands::stats::Arguments),
    Update(commands::update::Arguments),
    Scale(commands::scale::Arguments),
    Bundle(commands::bundle::Arguments),
    Import(commands::import::Arguments),
    Merge(commands::merge::Arguments),
    Serve(commands::serve::Arguments),
    Client(commands::client::Arguments),
    QuickFirst(commands::quick_first::Arguments),
    Stutters(commands::stutters::Arguments),
    LeftAlone(commands::left_alone::Arguments),
    FrameLoop(commands::frame_loop::Arguments),
    #[command(hide = true)]
    Frames(commands::frames::Arguments),
    #[command(hide = true)]
    Step(commands::step::Arguments),
    #[command(hide = true)]
    Store(commands::store::Arguments),
    #[command(hide = true)]
    Bare(commands::bare::Arguments),
    #[command(hide = true)]
    Validate(commands::validate::Arguments),
    #[command(hide = true)]
    Device,
}

fn main() -> ExitCode {
    let outcome = match Command::parse() {
        Command::Generate(arguments) => arguments.run(),
        Command::Precompile(arguments) => arguments.run(),
        Command::Stats(arguments) => arguments.run(),
        Command::Update(arguments) => arguments.run(),
        Command::Scale(arguments) => arguments.run(),
        Command::Bundle(arguments) => arguments.run(),
        Command::Import(arguments) => arguments.run(),
        Command::Merge(arguments) => arguments.run(),
        Command::Serve(arguments) => arguments.run(),
        Command::Client(arguments) => arguments.run(),
        Command::QuickFirst(arguments) => arguments.run(),
        Command::Stutters(arguments) => arguments.run(),
        Command::LeftAlone(arguments) => arguments.run(),
        Command::FrameLoop(arguments) => arguments.run(),
        Command::Frames(arguments) => arguments.run(),
        Command::Step(arguments) => arguments.run(),
        Command::Store(arguments) => arguments.run(),
        Command::Bare(arguments) => arguments.run(),
        Command::Validate(arguments) => arguments.run(),
        Command::Device => commands::device::run(),
    };
    outcome.map(|()| ExitCode::SUCCESS).unwrap_or_else(|error| {
        eprintln!("vkwarm-bench: {error:#}");
        ExitCode::FAILURE
    })
}
