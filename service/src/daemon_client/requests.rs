//! Speaking to the daemon. One that is absent, silent or of another release is no error.

use std::{io, path::Path, thread, time::Duration};

use serde::{Serialize, de::DeserializeOwned};
use vkwarm_platform::socket::Stream;
use vkwarm_protocol::{
    daemon::{Budget, Overview, Rank, Request, Title, VERSION},
    frame,
};
use vkwarm_store::{Cache, Context};

/// How long the daemon may take over a reply.
const PATIENCE: Duration = Duration::from_secs(1);
/// How often a program that is being played looks for a daemon, while there is none.
const RETRY: Duration = Duration::from_secs(2);

/// What came of asking the daemon.
#[derive(Debug, Serialize)]
#[serde(tag = "state", rename_all = "kebab-case")]
pub enum Presence {
    /// Nothing listens.
    Absent,
    /// Something listens, and gave no usable reply in time.
    Silent,
    /// It speaks another version.
    OtherRelease,
    /// Its reply.
    Running(Overview),
}

/// What the daemon is doing.
pub fn describe(context: &Context) -> Presence {
    overview(&Request::Describe, context)
}

/// Holds the daemon's own work on `cache`, or on any, or lets it go on.
pub fn pause(cache: Option<&Path>, paused: bool, context: &Context) -> Presence {
    overview(&Request::Pause { cache: cache.map(Into::into), paused }, context)
}

/// The line on which to ask for the turn, and the budget that comes with it.
pub fn join_queue(rank: Rank, cache: &Cache, context: &Context) -> Option<(Stream, Budget)> {
    ask(&Request::Work(rank, title(cache)), context).ok()
}

/// Has the daemon, and any that starts later, know that `cache`'s program is being played for as
/// long as this process lives. It never waits.
pub fn play(cache: &Cache, context: &Context) {
    let (request, context) = (Request::Play(title(cache)), context.clone());
    let _ = thread::Builder::new().spawn(move || {
        loop {
            if let Some(mut line) = open(&request, &context) {
                let _ = io::copy(&mut line, &mut io::sink());
            }
            thread::sleep(RETRY);
        }
    });
}

/// How the daemon knows a cache.
pub fn title(cache: &Cache) -> Title {
    Title { name: cache.title(), cache: cache.path.clone().into() }
}

fn overview(request: &Request, context: &Context) -> Presence {
    ask(request, context)
        .map_or_else(|absence| absence, |(_, overview)| Presence::Running(overview))
}

fn ask<T: DeserializeOwned>(request: &Request, context: &Context) -> Result<(Stream, T), Presence> {
    let mut line = open(request, context).ok_or(Presence::Absent)?;
    line.set_read_timeout(Some(PATIENCE)).map_err(|_| Presence::Silent)?;
    if reply::<u32>(&mut line)? != VERSION {
        return Err(Presence::OtherRelease);
    }
    reply(&mut line).map(|reply| (line, reply))
}

fn reply<T: DeserializeOwned>(line: &mut Stream) -> Result<T, Presence> {
    frame::read(line).ok().flatten().ok_or(Presence::Silent)
}

fn open(request: &Request, context: &Context) -> Option<Stream> {
    let mut line = Stream::connect(&context.home.as_ref()?.daemon()).ok()?;
    line.set_write_timeout(Some(PATIENCE)).ok()?;
    // Another release hangs up early, and reading then tells why.
    let _ = frame::write(&mut line, &VERSION).and_then(|()| frame::write(&mut line, request));
    Some(line)
}
