//! The processes that look after bare launches, one for each.

use std::{
    collections::HashSet, ffi::OsString, fs, future::pending, path::PathBuf, process::Stdio,
};

use tokio::{process::Command, task::JoinSet};
use vkwarm_platform::{child, watch::Watch};
use vkwarm_programs::bare_launch;
use vkwarm_store::{Context, Home};

use crate::notice::Notice;

/// Further launches wait until an attendant has ended. Their games are recorded and served meanwhile.
const MAX_ATTENDANTS: usize = 16;

pub struct Attendants<'a> {
    home: &'a Home,
    /// The flags that every process of the daemon gets.
    flags: &'a [OsString],
    context: &'a Context,
    watch: Option<Watch>,
    running: JoinSet<()>,
    /// The folders that have had an attendant, so that one which fails is not started in a loop.
    attended: HashSet<PathBuf>,
}

impl<'a> Attendants<'a> {
    pub fn new(home: &'a Home, flags: &'a [OsString], context: &'a Context) -> Self {
        Self {
            home,
            flags,
            context,
            watch: None,
            running: JoinSet::new(),
            attended: HashSet::new(),
        }
    }

    /// Waits until a launch may have begun, or an attendant has ended.
    pub async fn changed(&mut self) {
        let launches = async {
            match &self.watch {
                Some(watch) => watch.changed().await,
                None => pending().await,
            }
        };
        tokio::select! { () = launches => {}, Some(_) = self.running.join_next() => {} }
    }

    /// Starts an attendant for each launch that has had none.
    pub fn start_missing(&mut self) {
        let (home, executable) = (self.home.folders(), &self.context.startup.executable);
        let _ = fs::create_dir_all(home.bare_launches());
        let warn = |error| self.context.notify(Notice::LaunchesNotWatched(error));
        self.watch = Watch::new([home.bare_launches()]).map_err(warn).ok();

        let folders = bare_launch::folders(home);
        self.attended.retain(|folder| folders.contains(folder));
        for folder in folders {
            if self.running.len() >= MAX_ATTENDANTS || !self.attended.insert(folder.clone()) {
                continue;
            }
            let mut command = Command::new(executable);
            command.arg("attend").args(self.flags).arg("--").arg(folder);
            command.stdin(Stdio::null()).stdout(Stdio::null()).kill_on_drop(true);
            match child::isolate(command.as_std_mut(), &[]).and_then(|()| command.spawn()) {
                Ok(mut attendant) => {
                    attendant.id().into_iter().for_each(child::end_with_this_process);
                    self.running.spawn(async move { drop(attendant.wait().await) });
                }
                Err(error) => self.context.notify(Notice::JobNotStarted(executable.clone(), error)),
            }
        }
    }
}
