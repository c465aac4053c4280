//! The steps of a sequence, and how they are drawn.

use std::fmt;

use fastrand::Rng;
use serde_json::Value;

use crate::studio::{NEW, OLD};

#[derive(Clone, Copy, Debug)]
pub enum Step {
    Run(Command),
    /// The command is killed, with all that it has started.
    Kill(Command),
    Fault(Fault),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Command {
    Launch(Launch),
    Precompile {
        seed: bool,
        retry: bool,
    },
    DaemonTurn,
    Pull,
    Compact,
    /// Forgets the pipelines of the game's old version.
    ForgetOld,
    ForgetApp,
    Status,
}

/// A launch that creates the pipelines numbered from `first` up to `end`, all of one version.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Launch {
    pub first: usize,
    pub end: usize,
    pub warms_up: bool,
    /// Whether the program is killed after its last pipeline, while `vkwarm run` lives on.
    pub program_dies: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fault {
    Flip(Target),
    Truncate(Target),
    /// Zeroes the cache's header, or all of it.
    ZeroCache,
    MakeUnreadable(Target),
    MakeAllReadable,
    FillDisk,
    EmptyDisk,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Target {
    Cache,
    Backup,
    Part,
    Ledger,
}

/// One way of carrying commands out.
pub trait Product {
    fn run(&self, command: Command, random: &mut Rng) -> Outcome;

    fn kill(&self, command: Command, random: &mut Rng) -> Outcome;

    /// The launches that show, at the end of a sequence, that the results are served.
    fn last_launches(&self) -> Vec<Command>;
}

pub struct Outcome {
    pub end: End,
    /// What the user was told.
    pub messages: String,
}

pub enum End {
    /// The command finished, with this JSON report.
    Done(Value),
    /// The daemon was stopped once it had no more work. It says nothing of what it did.
    Stopped,
    Failed,
    Killed,
}

impl Outcome {
    pub fn kind(&self) -> &'static str {
        match &self.end {
            End::Done(report) if report["complete"] == false => "incomplete",
            End::Done(_) | End::Stopped => "done",
            End::Failed => "failed",
            End::Killed => "killed",
        }
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}: {}", self.kind(), self.messages.trim().replace('\n', "\n      "))
    }
}

impl Command {
    pub fn kind(self) -> String {
        format!("{self:?}").chars().take_while(char::is_ascii_alphabetic).collect()
    }
}

/// A sequence starts with a step that records something, so that its faults have a file to hit.
pub fn sequence(random: &mut Rng) -> Vec<Step> {
    let first = match random.u8(..8) {
        0 => Step::Run(Command::Pull),
        1 => Step::Kill(launch(random)),
        _ => Step::Run(launch(random)),
    };
    let mut steps = vec![first];
    for _ in 0..random.usize(4..12) {
        let has_part = matches!(steps.last(), Some(Step::Kill(_)));
        steps.push(match random.u8(..20) {
            0..8 => Step::Run(command(random)),
            8..11 => Step::Kill(command(random)),
            _ => Step::Fault(fault(has_part, random)),
        });
    }
    steps
}

fn command(random: &mut Rng) -> Command {
    match random.u8(..24) {
        0..9 => launch(random),
        9..13 => Command::Precompile { seed: random.u8(..3) == 0, retry: false },
        13..15 => Command::DaemonTurn,
        15..17 => Command::Pull,
        17..19 => Command::Compact,
        19..21 => Command::ForgetOld,
        21 => Command::ForgetApp,
        _ => Command::Status,
    }
}

fn launch(random: &mut Rng) -> Command {
    let version = if random.bool() { OLD } else { NEW };
    let first = random.usize(version.clone());
    let end = random.usize(first + 1..=version.end);
    // Only the old version waits for orders, so only there is it known what a killed program created.
    let program_dies = version == OLD && random.u8(..3) == 0;
    Command::Launch(Launch { first, end, warms_up: random.u8(..3) == 0, program_dies })
}

fn fault(has_part: bool, random: &mut Rng) -> Fault {
    let target = match random.u8(..10) {
        _ if has_part && random.bool() => Target::Part,
        0..6 => Target::Cache,
        6..8 => Target::Backup,
        8 => Target::Part,
        _ => Target::Ledger,
    };
    match random.u8(..20) {
        0..7 => Fault::Flip(target),
        7..10 => Fault::Truncate(target),
        10 => Fault::ZeroCache,
        11..13 => Fault::MakeUnreadable(target),
        13..15 => Fault::MakeAllReadable,
        15..18 => Fault::FillDisk,
        _ => Fault::EmptyDisk,
    }
}
