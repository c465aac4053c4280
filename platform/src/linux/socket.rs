//! Unix sockets: connected pairs, and a listening socket in a folder that only one user can reach.

use std::{
    fs::{self, DirBuilder, File, Permissions, TryLockError},
    io::{self, Read, Write},
    net::Shutdown,
    os::{
        fd::{AsFd, AsRawFd, OwnedFd},
        unix::{
            fs::{DirBuilderExt, MetadataExt, PermissionsExt},
            net::UnixStream,
        },
    },
    path::{Path, PathBuf},
    process::Stdio,
    time::Duration,
};

use rustix::{
    event::{PollFd, PollFlags},
    fs::{Mode, OFlags},
    net::{self, AddressFamily, SocketAddrUnix, SocketFlags, SocketType},
    process::geteuid,
};

/// The sole right to listen in a folder. Dropping it removes the socket.
pub struct SocketFolder(File);

impl SocketFolder {
    /// Makes the folder private and takes it, unless another process has it.
    pub fn claim(path: &Path) -> io::Result<Option<Self>> {
        path.parent().map(fs::create_dir_all).transpose()?;
        DirBuilder::new().recursive(true).mode(0o700).create(path)?;
        let folder = open(path)?;
        if folder.metadata()?.uid() != geteuid().as_raw() {
            return Err(io::Error::other("it belongs to another user"));
        }
        folder.set_permissions(Permissions::from_mode(0o700))?;
        match folder.try_lock() {
            Ok(()) => Ok(Some(Self(folder))),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(error),
        }
    }

    /// Listens without blocking, in place of any socket that a killed process left.
    #[cfg(feature = "supervise")]
    pub(super) fn bind(&self) -> io::Result<std::os::unix::net::UnixListener> {
        let _ = fs::remove_file(address(&self.0));
        let listener = std::os::unix::net::UnixListener::bind(address(&self.0))?;
        listener.set_nonblocking(true).map(|()| listener)
    }
}

impl Drop for SocketFolder {
    fn drop(&mut self) {
        let _ = fs::remove_file(address(&self.0));
    }
}

/// One end of a blocking, two-way connection between processes.
#[derive(Debug)]
pub struct Stream(pub(super) UnixStream);

impl Stream {
    /// Two ends that are connected to each other. One can become a child's standard input.
    pub fn pair() -> io::Result<(Self, Self)> {
        UnixStream::pair().map(|(one, other)| (Self(one), Self(other)))
    }

    /// Connects to the socket in `folder`, if this user listens there. It never waits.
    pub fn connect(folder: &Path) -> io::Result<Self> {
        let (folder, flags) = (open(folder)?, SocketFlags::CLOEXEC | SocketFlags::NONBLOCK);
        let socket = net::socket_with(AddressFamily::UNIX, SocketType::STREAM, flags, None)?;
        net::connect(&socket, &SocketAddrUnix::new(address(&folder))?)?;
        if !is_own_user(&socket) {
            return Err(io::ErrorKind::PermissionDenied.into());
        }
        let stream = UnixStream::from(socket);
        stream.set_nonblocking(false).map(|()| Self(stream))
    }

    /// Makes a read fail once it has waited for `timeout`.
    pub fn set_read_timeout(&self, timeout: Option<Duration>) -> io::Result<()> {
        self.0.set_read_timeout(timeout)
    }

    /// Makes a write fail once it has waited for `timeout`.
    pub fn set_write_timeout(&self, timeout: Option<Duration>) -> io::Result<()> {
        self.0.set_write_timeout(timeout)
    }

    /// Closes one or both directions, which also wakes a thread that waits on them.
    pub fn shutdown(&self, directions: Shutdown) -> io::Result<()> {
        self.0.shutdown(directions)
    }

    /// Waits until the other end is closed in both directions.
    pub fn wait_for_hang_up(&self) {
        let mut watched = [PollFd::new(&self.0, PollFlags::empty())];
        while rustix::event::poll(&mut watched, None) == Err(rustix::io::Errno::INTR) {}
    }
}

impl From<Stream> for Stdio {
    fn from(stream: Stream) -> Self {
        OwnedFd::from(stream.0).into()
    }
}

impl Read for Stream {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        (&self.0).read(buffer)
    }
}

impl Write for Stream {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        (&self.0).write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Read for &Stream {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        (&self.0).read(buffer)
    }
}

impl Write for &Stream {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        (&self.0).write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Whether the other end of `socket` belongs to the same user as this process.
pub fn is_own_user(socket: impl AsFd) -> bool {
    net::sockopt::socket_peercred(socket).is_ok_and(|peer| peer.uid == geteuid())
}

fn open(folder: &Path) -> io::Result<File> {
    let flags = OFlags::RDONLY | OFlags::DIRECTORY | OFlags::CLOEXEC;
    Ok(rustix::fs::open(folder, flags, Mode::empty())?.into())
}

/// An address holds 107 bytes and a folder's path may be longer, so the address names the
/// folder by its descriptor.
fn address(folder: &File) -> PathBuf {
    format!("/proc/self/fd/{}/socket", folder.as_raw_fd()).into()
}
