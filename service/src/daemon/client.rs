//! Speaking to the daemon. One that is absent, silent or of another release is no error.

use std::{io, os::unix::net::UnixStream, path::Path, thread, time::Duration};

use serde::{Serialize, de::DeserializeOwned};
use vkwarm_protocol::{
    daemon::{Budget, Overview, Rank, Request, Title, VERSION},
    frame,
};

use crate::{
    home::{Cache, Home},
    sys,
};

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
pub fn describe() -> Presence {
    overview(&Request::Describe)
}

/// Holds the daemon's own work on `cache`, or on any, or lets it go on.
pub fn pause(cache: Option<&Path>, paused: bool) -> Presence {
    overview(&Request::Pause { cache: cache.map(Into::into), paused })
}

/// The line on which to ask for the turn, and the budget that comes with it.
pub fn work(rank: Rank, cache: &Cache) -> Option<(UnixStream, Budget)> {
    ask(&Request::Work(rank, title(cache))).ok()
}

/// Has the daemon, and any that starts later, know that `cache`'s program is being played for as
/// long as this process lives. It never waits.
pub fn play(cache: &Cache) {
    let request = Request::Play(title(cache));
    let _ = thread::Builder::new().spawn(move || {
        loop {
            if let Some(mut line) = open(&request) {
                let _ = io::copy(&mut line, &mut io::sink());
            }
            thread::sleep(RETRY);
        }
    });
}

pub(super) fn title(cache: &Cache) -> Title {
    Title { name: cache.title(), cache: cache.path.clone().into() }
}

fn overview(request: &Request) -> Presence {
    ask(request).map_or_else(|absence| absence, |(_, overview)| Presence::Running(overview))
}

fn ask<T: DeserializeOwned>(request: &Request) -> Result<(UnixStream, T), Presence> {
    let mut line = open(request).ok_or(Presence::Absent)?;
    line.set_read_timeout(Some(PATIENCE)).map_err(|_| Presence::Silent)?;
    if reply::<u32>(&mut line)? != VERSION {
        return Err(Presence::OtherRelease);
    }
    reply(&mut line).map(|reply| (line, reply))
}

fn reply<T: DeserializeOwned>(line: &mut UnixStream) -> Result<T, Presence> {
    frame::read(line).ok().flatten().ok_or(Presence::Silent)
}

fn open(request: &Request) -> Option<UnixStream> {
    let mut line = sys::connect(&Home::find().ok()?.daemon()).ok()?;
    line.set_write_timeout(Some(PATIENCE)).ok()?;
    // Another release hangs up early, and reading then tells why.
    let _ = frame::write(&mut line, &VERSION).and_then(|()| frame::write(&mut line, request));
    Some(line)
}
