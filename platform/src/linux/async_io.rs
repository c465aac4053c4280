//! Unix sockets and pipes on the event loop. Make each of these while the loop runs.

use std::io::{self, PipeReader};

use tokio::{
    io::{AsyncRead, AsyncWrite},
    net::{UnixListener, UnixStream, unix::pipe},
};

use super::socket::{self, SocketFolder, Stream};

/// The reading end of a pipe, such as one that a child writes its output to, on the event loop.
pub fn output_pipe(reader: PipeReader) -> io::Result<impl AsyncRead + Unpin + Send> {
    pipe::Receiver::from_owned_fd(reader.into())
}

/// A socket that accepts connections on the event loop.
pub struct AsyncListener(UnixListener);

impl AsyncListener {
    /// Listens in `folder`, in place of any socket that a killed process left there.
    pub fn bind(folder: &SocketFolder) -> io::Result<Self> {
        UnixListener::from_std(folder.bind()?).map(Self)
    }

    /// Waits for the next connection. Cancelling the wait loses none.
    pub async fn accept(&self) -> io::Result<AsyncStream> {
        self.0.accept().await.map(|(stream, _)| AsyncStream(stream))
    }
}

/// One end of a two-way connection between processes, on the event loop.
pub struct AsyncStream(pub(crate) UnixStream);

impl AsyncStream {
    /// Moves a blocking connection onto the event loop.
    pub fn new(stream: Stream) -> io::Result<Self> {
        stream.0.set_nonblocking(true)?;
        UnixStream::from_std(stream.0).map(Self)
    }

    /// Whether the other end belongs to the same user as this process.
    pub fn is_own_user(&self) -> bool {
        socket::is_own_user(&self.0)
    }

    /// Borrows the two directions, to read and write at the same time.
    pub fn split(&mut self) -> (impl AsyncRead + Unpin + Send, impl AsyncWrite + Unpin + Send) {
        self.0.split()
    }

    /// Separates the two directions. Dropping the writer closes its direction.
    pub fn into_split(self) -> (impl AsyncRead + Unpin + Send, impl AsyncWrite + Unpin + Send) {
        self.0.into_split()
    }
}
