//! The events of the use cases, and their wording.

use std::{ffi::OsString, io, path::PathBuf};

use vkwarm_bundle::PublicKey;
use vkwarm_protocol::daemon::Rank;
use vkwarm_store::{
    events::{Event, Message},
    text::count,
};

use crate::{error::Error, report::summary};

/// What a command has to say while it works.
#[derive(Debug)]
pub enum Notice {
    /// Lines of a result that go to standard error, because standard output is the program's or
    /// another report's.
    Summary(Vec<String>),
    /// A seed of this program went into the default app.
    SeedInDefaultApp(String),
    /// A target's driver keeps its results in its own cache.
    TargetStoresNothing,
    /// Workers do not get the pipeline keys that the running program gets.
    KeysNotReproduced,
    /// Damage was found in a cache, and could not be repaired.
    NotRepaired(vkwarm_store::Error),
    /// An export left out this many damaged records.
    DamagedRecordsLeftOut(u64),
    /// A `.foz` has no place for this part of a pipeline.
    NotInReplay(String),
    /// A request to a bundle's store failed as described, and is repeated.
    Retrying(String),
    /// A pull before compiling has failed.
    NothingPulled(Error),
    /// A pull took a bundle, and could not take the seed beside it, for this reason.
    SeedNotPulled(String),
    /// A bundle that is being pushed has this many results without pipeline keys.
    UnkeyedResultsPushed(u64),
    /// After a pull, the cache has this many results without pipeline keys.
    UnkeyedResultsHeld(u64),
    /// This key has been generated.
    KeyForPlayers(PublicKey),
    /// This trusted key is one that no secret key can have.
    MistypedKey(PublicKey),
    /// A launch's warm-up is held back, because the machine runs on its battery.
    WarmUpOnBattery,
    /// No key is trusted for this app, which has been given a URL.
    NoTrustedKey(String),
    /// No key is trusted for all apps, which have been given a URL.
    NoKeyForAllApps,
    /// This many shards of a build that is being pushed are missing or unfinished.
    ShardsLacking(u64),
    /// A launch could not be set up, and its program starts without the layer.
    RunningWithoutVkwarm(Error),
    /// This game has anti-cheat files, and starts without the layer.
    AntiCheatFound(String),
    /// A launch goes on without a warm-up, for this reason.
    NoWarmUp(String),
    /// The warm-up before a launch has begun, and the terminal is read for a key.
    WaitingForKey,
    /// A launch's program did not start.
    ProgramNotStarted(OsString, io::Error),
    /// The cache stayed locked at the end of a launch.
    LaunchNotMergedYet,
    /// The daemon has given the turn to this work, for this program.
    WaitingInQueue(Rank, String),
    /// The daemon's socket is in this folder.
    DaemonListening(PathBuf),
    /// The daemon will not notice a driver update.
    DriverNotWatched(io::Error),
    /// The daemon will not notice a bare launch.
    LaunchesNotWatched(io::Error),
    /// What a launch has learned could not be left to be compiled after it.
    NotFinished,
    /// A launcher's file or folder cannot be used, for this reason.
    LauncherFileSkipped(PathBuf, String),
    /// The daemon cannot start this executable.
    JobNotStarted(PathBuf, io::Error),
}

impl Event for Notice {
    fn message(&self) -> Message {
        match self {
            Self::Summary(lines) => Message::notes(lines.clone()),
            Self::SeedInDefaultApp(name) => Message::note(format_args!(
                "the seed is of {name:?}; give that as --app for `vkwarm run` to find it"
            )),
            Self::TargetStoresNothing => Message::warning(
                "the driver-cache back end stores nothing that another machine can use",
            ),
            Self::KeysNotReproduced => Message::warning(summary::UNREPRODUCED),
            Self::NotRepaired(error) => Message::warning(format_args!("not repaired: {error}")),
            Self::DamagedRecordsLeftOut(records) => Message::warning(format_args!(
                "left out {}; `vkwarm verify` says more",
                count(*records, "damaged record")
            )),
            Self::NotInReplay(what) => Message::note(format_args!("a replay will not have {what}")),
            Self::Retrying(why) => Message::warning(format_args!("{why}; trying again")),
            Self::NothingPulled(error) => {
                Message::warning(format_args!("nothing was pulled: {error}"))
            }
            Self::SeedNotPulled(why) => Message::warning(format_args!(
                "the seed may have newer recordings than the bundle, and was not pulled: {why}"
            )),
            Self::UnkeyedResultsPushed(results) => Message::warning(format_args!(
                "the bundle has {} that vkwarm 0.1 stored without pipeline keys, which later releases compile again; `vkwarm precompile`, and push again",
                count(*results, "result")
            )),
            Self::UnkeyedResultsHeld(results) => Message::warning(format_args!(
                "the cache has {} that vkwarm 0.1 stored without pipeline keys, which cannot be served; `vkwarm precompile` replaces them",
                count(*results, "result")
            )),
            Self::KeyForPlayers(key) => Message::note(format_args!(
                "give players the key in this form, which catches a typing mistake: {}",
                key.checked_text()
            )),
            Self::MistypedKey(key) => Message::warning(format_args!(
                "{key} is mistyped; remove it with `vkwarm key distrust`, and copy it again from its publisher"
            )),
            Self::WarmUpOnBattery => Message::note(
                "not warming up on battery, since `launch.on_battery` is false in config.toml",
            ),
            Self::NoTrustedKey(app) => Message::warning(format_args!(
                "no key may sign for {app:?} yet; see `vkwarm key trust`"
            )),
            Self::NoKeyForAllApps => Message::warning(
                "no key may sign for every app yet, so only apps with a key of their own pull from there; see `vkwarm key trust`",
            ),
            Self::ShardsLacking(shards) => Message::warning(format_args!(
                "the build has {}, which players will have to compile",
                count(*shards, "missing or unfinished shard")
            )),
            Self::RunningWithoutVkwarm(error) => {
                Message::warning(format_args!("{error}; running the program without vkwarm"))
            }
            Self::AntiCheatFound(game) => Message::warning(format_args!(
                "{game} has anti-cheat files, and runs without vkwarm; `vkwarm setup --cover {game:?}` opts in, at the risk of a ban"
            )),
            Self::NoWarmUp(why) => Message::warning(format_args!("no warm-up: {why}")),
            Self::WaitingForKey => Message::note("warming up; press any key to start now"),
            Self::ProgramNotStarted(name, error) => {
                Message::note(format_args!("cannot run {}: {error}", name.display()))
            }
            Self::LaunchNotMergedYet => Message::note(
                "another vkwarm is writing to the cache: this launch and its recordings are kept, \
                 and are added to it later",
            ),
            Self::WaitingInQueue(Rank::Launch, name) => Message::note(format_args!(
                "waiting in the daemon's queue: the launch of {name} goes first"
            )),
            Self::WaitingInQueue(Rank::User, name) => Message::note(format_args!(
                "waiting in the daemon's queue: {name} is being compiled"
            )),
            Self::DaemonListening(folder) => {
                Message::note(format_args!("the daemon listens in {}", folder.display()))
            }
            Self::DriverNotWatched(error) => Message::warning(format_args!(
                "cannot watch the driver's files ({error}); raise the fs.inotify limits"
            )),
            Self::LaunchesNotWatched(error) => Message::warning(format_args!(
                "cannot watch for games that start ({error}); raise the fs.inotify limits"
            )),
            Self::NotFinished => Message::warning(
                "what this launch learned is not compiled yet, since the launcher would wait for that; \
                 `vkwarm setup` starts a daemon that does it",
            ),
            Self::LauncherFileSkipped(path, why) => {
                Message::warning(format_args!("skipped {}: {why}", path.display()))
            }
            Self::JobNotStarted(executable, error) => {
                Message::warning(format_args!("cannot run {}: {error}", executable.display()))
            }
        }
    }
}
