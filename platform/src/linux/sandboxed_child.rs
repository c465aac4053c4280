//! Starting a process that confines itself.

use std::{
    io::{self, PipeWriter},
    process::{Command, ExitStatus},
};

use super::{child, socket::Stream};
use crate::types::ChildSetup;

/// A child that is to run untrusted code. It dies when this is dropped, and with the thread that
/// started it.
pub struct SandboxedChild {
    id: u32,
    child: tokio::process::Child,
}

impl SandboxedChild {
    /// What confines the child, once it has entered its sandbox.
    pub const MECHANISMS: &str = "Landlock and seccomp";
    /// What the child can do here, and cannot on Linux.
    pub const WEAKER_THAN_LINUX: &[&str] = &[];

    /// Starts the child, with `socket` as its standard input and `output` as its other streams. Call
    /// it on the event loop.
    pub fn spawn(setup: &ChildSetup, socket: Stream, output: PipeWriter) -> io::Result<Self> {
        let mut command = Command::new(setup.executable);
        command.env_clear().envs(setup.environment);
        command.stdin(socket).stdout(output.try_clone()?).stderr(output);
        child::isolate(&mut command, setup.files)?;
        let child = tokio::process::Command::from(command).kill_on_drop(true).spawn()?;
        Ok(Self { id: child.id().expect("it has not been waited for"), child })
    }

    /// The child's process id.
    pub fn id(&self) -> u32 {
        self.id
    }

    /// Waits for the child's end. Cancelling the wait loses nothing.
    pub async fn wait(&mut self) -> io::Result<ExitStatus> {
        self.child.wait().await
    }
}
