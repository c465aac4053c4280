//! Named pipes on the event loop. Make each of these while the loop runs.
#![allow(unsafe_code)]

use std::{
    cell::RefCell,
    io::{self, PipeReader},
    os::windows::io::{AsRawHandle, IntoRawHandle, OwnedHandle},
    rc::Rc,
};

use tokio::{
    io::{AsyncRead, AsyncWrite},
    net::windows::named_pipe::{NamedPipeServer, ServerOptions},
    process::ChildStdout,
};
use windows_sys::Win32::System::Pipes::GetNamedPipeClientProcessId;

use super::{
    pipe,
    socket::{self, SocketFolder, Stream},
};

/// The reading end of a pipe, such as one that a child writes its output to, on the event loop.
pub fn output_pipe(reader: PipeReader) -> io::Result<impl AsyncRead + Unpin + Send> {
    ChildStdout::from_std(OwnedHandle::from(reader).into())
}

/// A pipe that accepts connections on the event loop.
pub struct AsyncListener {
    name: String,
    /// The instance of the pipe that the next client gets.
    next: RefCell<Rc<NamedPipeServer>>,
}

impl AsyncListener {
    /// Listens in `folder`, in place of any pipe that a killed process named there.
    pub fn bind(folder: &SocketFolder) -> io::Result<Self> {
        let name = pipe::random_name();
        let first = ServerOptions::new().first_pipe_instance(true).create(&name)?;
        folder.publish(&name).map(|()| Self { name, next: Rc::new(first).into() })
    }

    /// Waits for the next connection. Cancelling the wait loses none.
    pub async fn accept(&self) -> io::Result<AsyncStream> {
        let waiting = self.next.borrow().clone();
        // A client that has left already gives an error here, and an end to the first read.
        let _ = waiting.connect().await;
        self.next.replace(Rc::new(ServerOptions::new().create(&self.name)?));
        Rc::into_inner(waiting).map(AsyncStream).ok_or(io::ErrorKind::ResourceBusy.into())
    }
}

/// One end of a two-way connection between processes, on the event loop.
pub struct AsyncStream(pub(crate) NamedPipeServer);

impl AsyncStream {
    /// Moves a blocking connection onto the event loop.
    pub fn new(stream: Stream) -> io::Result<Self> {
        // SAFETY: it is an overlapped pipe that nothing else owns.
        unsafe { NamedPipeServer::from_raw_handle(stream.into_pipe()?.into_raw_handle()) }.map(Self)
    }

    /// Whether the other end belongs to the same user as this process.
    pub fn is_own_user(&self) -> bool {
        let mut client = 0;
        // SAFETY: the handle is open, and the value outlives the call.
        let is_known =
            unsafe { GetNamedPipeClientProcessId(self.0.as_raw_handle(), &mut client) } != 0;
        is_known && socket::is_own_user(client)
    }

    /// Borrows the two directions, to read and write at the same time.
    pub fn split(&mut self) -> (impl AsyncRead + Unpin + Send, impl AsyncWrite + Unpin + Send) {
        tokio::io::split(&mut self.0)
    }

    /// Separates the two directions. The connection closes when both are dropped.
    pub fn into_split(self) -> (impl AsyncRead + Unpin + Send, impl AsyncWrite + Unpin + Send) {
        tokio::io::split(self.0)
    }
}
