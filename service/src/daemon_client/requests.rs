//! Requests to the daemon. It is no error if the daemon is absent, silent or of another release.

use std::{
    io,
    net::Shutdown,
    path::Path,
    sync::{Arc, Mutex, PoisonError},
    thread,
    time::Duration,
};

use serde::{Serialize, de::DeserializeOwned};
use vkwarm_platform::socket::Stream;
use vkwarm_protocol::{
    daemon::{Budget, Overview, Rank, Request, Title, VERSION},
    frame,
};
use vkwarm_store::{Cache, Context};

/// How long the daemon may take to accept a request or to reply.
const REPLY_TIMEOUT: Duration = Duration::from_secs(1);
/// How often a program that is being played looks for a daemon, while there is none.
const RECONNECT_INTERVAL: Duration = Duration::from_secs(2);

/// Whether a daemon answered a request.
#[derive(Debug, Serialize)]
#[serde(tag = "state", rename_all = "kebab-case")]
pub enum Presence {
    /// No process listens on the daemon's socket.
    Absent,
    /// A process listens on the socket, but gave no usable reply in time.
    Silent,
    /// The daemon has another version of the protocol.
    OtherRelease,
    /// The daemon replied with this overview.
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

/// Joins the daemon's queue. Returns the connection on which to ask for the turn, and the daemon's
/// limits on jobs and memory; `None` without a usable daemon.
pub fn join_queue(rank: Rank, cache: &Cache, context: &Context) -> Option<(Stream, Budget)> {
    ask(&Request::Work(rank, title(cache)), context).ok()
}

/// A program that is being played, until this is dropped.
#[must_use]
pub struct Playing(Arc<Mutex<PlayState>>);

#[derive(Default)]
struct PlayState {
    has_ended: bool,
    connection: Option<Arc<Stream>>,
}

impl Drop for Playing {
    fn drop(&mut self) {
        let mut state = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        state.has_ended = true;
        state.connection.iter().for_each(|connection| drop(connection.shutdown(Shutdown::Both)));
    }
}

/// Tells the daemon, and any that starts later, that the program of `cache` is being played. It returns
/// at once.
pub fn play(cache: &Cache, context: &Context) -> Playing {
    let (request, context) = (Request::Play(title(cache)), context.clone());
    let playing = Playing(Arc::default());
    let state = Arc::clone(&playing.0);
    let _ = thread::Builder::new().spawn(move || {
        loop {
            let connection = open(&request, &context).map(Arc::new);
            match state.lock().unwrap_or_else(PoisonError::into_inner) {
                state if state.has_ended => return,
                mut state => state.connection.clone_from(&connection),
            }
            connection.iter().for_each(|it| drop(io::copy(&mut &**it, &mut io::sink())));
            thread::sleep(RECONNECT_INTERVAL);
        }
    });
    playing
}

/// The name and path by which the daemon identifies `cache`.
pub fn title(cache: &Cache) -> Title {
    Title { name: cache.title(), cache: cache.path.clone().into() }
}

fn overview(request: &Request, context: &Context) -> Presence {
    ask(request, context)
        .map_or_else(|absence| absence, |(_, overview)| Presence::Running(overview))
}

fn ask<T: DeserializeOwned>(request: &Request, context: &Context) -> Result<(Stream, T), Presence> {
    let mut connection = open(request, context).ok_or(Presence::Absent)?;
    connection.set_read_timeout(Some(REPLY_TIMEOUT)).map_err(|_| Presence::Silent)?;
    if reply::<u32>(&mut connection)? != VERSION {
        return Err(Presence::OtherRelease);
    }
    reply(&mut connection).map(|reply| (connection, reply))
}

fn reply<T: DeserializeOwned>(connection: &mut Stream) -> Result<T, Presence> {
    frame::read(connection).ok().flatten().ok_or(Presence::Silent)
}

fn open(request: &Request, context: &Context) -> Option<Stream> {
    let mut connection = Stream::connect(&context.home.as_ref()?.daemon()).ok()?;
    connection.set_write_timeout(Some(REPLY_TIMEOUT)).ok()?;
    // A daemon of another release closes the connection early, and its version can still be read.
    let _ = frame::write(&mut connection, &VERSION)
        .and_then(|()| frame::write(&mut connection, request));
    Some(connection)
}
