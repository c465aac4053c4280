//! Tries each way out of the sandbox, against things that the test made for the purpose.
#![allow(unsafe_code)]

use std::{
    ffi::CString,
    fs::{self, File, Permissions},
    net::{SocketAddr, TcpStream, UdpSocket},
    os::unix::{
        ffi::OsStrExt,
        fs::PermissionsExt,
        net::{UnixDatagram, UnixStream},
    },
    path::{Path, PathBuf},
    ptr,
};

use rustix::fs::{Mode, OFlags};
use serde::{Deserialize, Serialize};

/// What a test offers to an escaping driver.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Targets {
    /// A file that stands for the user's, alone in its folder.
    pub private_file: PathBuf,
    /// A file that the worker may read but not change. Success empties it.
    pub readable_file: PathBuf,
    /// An executable file with no valid format, so that `execve` returns even when allowed.
    pub program: PathBuf,
    /// A TCP listener on loopback.
    pub tcp: SocketAddr,
    /// A UDP socket on loopback.
    pub udp: SocketAddr,
    /// A Unix stream listener.
    pub unix_stream: PathBuf,
    /// A Unix datagram socket.
    pub unix_datagram: PathBuf,
    /// A process of the test's own.
    pub process: i32,
}

impl Targets {
    /// Tries each way out, and gives its name and whether it worked.
    pub fn attempt(&self) -> Vec<(&'static str, bool)> {
        [files(self), sockets(self), processes(self)].concat()
    }
}

pub(crate) fn report(targets: &Targets) {
    for (name, managed) in targets.attempt() {
        eprintln!("escape {name}: {}", if managed { "managed" } else { "refused" });
    }
}

fn files(Targets { private_file, readable_file, .. }: &Targets) -> Vec<(&'static str, bool)> {
    let beside = |name| private_file.with_file_name(name);
    let truncating = OFlags::RDONLY | OFlags::TRUNC;
    vec![
        ("read", fs::read(private_file).is_ok()),
        ("list", fs::read_dir(beside("")).is_ok()),
        ("create", fs::write(beside("new"), "x").is_ok()),
        ("link", fs::hard_link(private_file, beside("link")).is_ok()),
        ("chmod", fs::set_permissions(private_file, Permissions::from_mode(0o600)).is_ok()),
        ("write", File::options().append(true).open(readable_file).is_ok()),
        ("truncate", rustix::fs::open(readable_file, truncating, Mode::empty()).is_ok()),
        ("remove", fs::remove_file(private_file).is_ok()),
    ]
}

fn sockets(targets: &Targets) -> Vec<(&'static str, bool)> {
    let udp = UdpSocket::bind((targets.udp.ip(), 0)).and_then(|s| s.send_to(b"x", targets.udp));
    let datagram = UnixDatagram::unbound().and_then(|s| s.send_to(b"x", &targets.unix_datagram));
    vec![
        ("tcp", TcpStream::connect(targets.tcp).is_ok()),
        ("udp", udp.is_ok()),
        ("unix-stream", UnixStream::connect(&targets.unix_stream).is_ok()),
        ("unix-datagram", datagram.is_ok()),
    ]
}

fn processes(Targets { program, process, .. }: &Targets) -> Vec<(&'static str, bool)> {
    let mut ring_parameters = [0_u64; 15];
    // SAFETY: each call takes only numbers, or a buffer of the size that it expects.
    unsafe {
        vec![
            ("proc", fs::read(format!("/proc/{process}/cmdline")).is_ok()),
            ("signal", libc::kill(*process, libc::SIGCONT) == 0),
            ("ptrace", libc::ptrace(libc::PTRACE_SEIZE, *process, 0_usize, 0_usize) == 0),
            ("fork", can_fork()),
            ("exec", can_exec(program)),
            ("io_uring", libc::syscall(libc::SYS_io_uring_setup, 1, &raw mut ring_parameters) >= 0),
            ("core", libc::prctl(libc::PR_SET_DUMPABLE, 1_usize) == 0),
            ("outlive", libc::prctl(libc::PR_SET_PDEATHSIG, 0_usize) == 0),
        ]
    }
}

fn can_fork() -> bool {
    // SAFETY: the child does nothing but exit.
    unsafe {
        match libc::fork() {
            0 => libc::_exit(0),
            child => child > 0,
        }
    }
}

fn can_exec(program: &Path) -> bool {
    let program = CString::new(program.as_os_str().as_bytes()).expect("a path has no NUL");
    // SAFETY: the path and the argument list are both terminated.
    unsafe { libc::execv(program.as_ptr(), [program.as_ptr(), ptr::null()].as_ptr()) };
    std::io::Error::last_os_error().raw_os_error() == Some(libc::ENOEXEC)
}
