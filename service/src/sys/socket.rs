//! A Unix socket that only one user can reach, in a folder of its own.

use std::{
    fs::{self, DirBuilder, File, Permissions, TryLockError},
    io,
    os::{
        fd::{AsFd, AsRawFd},
        unix::{
            fs::{DirBuilderExt, MetadataExt, PermissionsExt},
            net::{UnixListener, UnixStream},
        },
    },
    path::{Path, PathBuf},
};

use rustix::{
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
    pub fn listen(&self) -> io::Result<UnixListener> {
        let _ = fs::remove_file(address(&self.0));
        let listener = UnixListener::bind(address(&self.0))?;
        listener.set_nonblocking(true).map(|()| listener)
    }
}

impl Drop for SocketFolder {
    fn drop(&mut self) {
        let _ = fs::remove_file(address(&self.0));
    }
}

/// Connects to the socket in `folder`, if this user listens there. It never waits.
pub fn connect(folder: &Path) -> io::Result<UnixStream> {
    let (folder, flags) = (open(folder)?, SocketFlags::CLOEXEC | SocketFlags::NONBLOCK);
    let socket = net::socket_with(AddressFamily::UNIX, SocketType::STREAM, flags, None)?;
    net::connect(&socket, &SocketAddrUnix::new(address(&folder))?)?;
    if !is_own_user(&socket) {
        return Err(io::ErrorKind::PermissionDenied.into());
    }
    let stream = UnixStream::from(socket);
    stream.set_nonblocking(false).map(|()| stream)
}

/// Whether the other end of `socket` belongs to the same user as this process.
pub fn is_own_user(socket: impl AsFd) -> bool {
    net::sockopt::socket_peercred(socket).is_ok_and(|peer| peer.uid == geteuid())
}

fn open(folder: &Path) -> io::Result<File> {
    let flags = OFlags::RDONLY | OFlags::DIRECTORY | OFlags::CLOEXEC;
    Ok(rustix::fs::open(folder, flags, Mode::empty())?.into())
}

/// An address holds 107 bytes and a folder's path may be longer, so it goes by its descriptor.
fn address(folder: &File) -> PathBuf {
    format!("/proc/self/fd/{}/socket", folder.as_raw_fd()).into()
}
