//! A cgroup in which the kernel holds the workers to their memory limit.

use std::{
    fs, io,
    path::{Path, PathBuf},
};

/// A cgroup of our own making. Dropping it removes it, once its processes are gone.
#[derive(Debug)]
pub struct Cgroup {
    path: PathBuf,
    kills: u64,
}

impl Cgroup {
    /// A cgroup beside our own, if the one above both is delegated to us and can limit memory.
    pub fn delegated(limit: u64) -> Option<Self> {
        let parent = parent_of(&fs::read_to_string("/proc/self/cgroup").ok()?)?;
        // Much that a user can write to is systemd's. It marks what it has handed over.
        let mut mark = [0];
        rustix::fs::getxattr(&parent, "user.delegate", &mut mark).ok().filter(|_| mark == *b"1")?;
        Self::create(&parent, limit).ok()
    }

    fn create(parent: &Path, limit: u64) -> io::Result<Self> {
        fs::write(parent.join("cgroup.subtree_control"), "+memory")?;
        let path = tempfile::Builder::new().prefix("vkwarm-workers-").tempdir_in(parent)?.keep();
        let cgroup = Self { path, kills: 0 };
        fs::write(cgroup.path.join("memory.max"), limit.to_string())?;
        // It is missing where the kernel has no swap.
        let _ = fs::write(cgroup.path.join("memory.swap.max"), "0");
        Ok(cgroup)
    }

    /// Moves a process in. One that cannot be moved is still watched.
    pub fn admit(&self, process: u32) {
        let _ = fs::write(self.path.join("cgroup.procs"), process.to_string());
    }

    /// Whether the kernel has killed a process for memory that no earlier call has told of.
    pub fn take_kill(&mut self) -> bool {
        let events = fs::read_to_string(self.path.join("memory.events")).unwrap_or_default();
        let kills = events.lines().find_map(|line| line.strip_prefix("oom_kill ")?.parse().ok());
        let is_new = kills.is_some_and(|kills: u64| kills > self.kills);
        self.kills += u64::from(is_new);
        is_new
    }
}

impl Drop for Cgroup {
    fn drop(&mut self) {
        let _ = fs::remove_dir(&self.path);
    }
}

/// The folder of the cgroup above ours, given the text of `/proc/self/cgroup`.
fn parent_of(listing: &str) -> Option<PathBuf> {
    let own = listing.lines().find_map(|line| line.strip_prefix("0::/"))?;
    Some(Path::new("/sys/fs/cgroup").join(Path::new(own).parent()?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_unified_cgroup_below_the_root_has_a_parent() {
        let parent = parent_of("1:cpu:/x\n0::/user.slice/a.service/main\n");
        assert_eq!(parent, Some("/sys/fs/cgroup/user.slice/a.service".into()));
        assert_eq!([parent_of("0::/\n"), parent_of("4:memory:/a/b\n")], [None, None]);
    }

    #[test]
    fn the_limit_is_written_and_each_kill_is_told_once() {
        let parent = tempfile::tempdir().unwrap();
        let mut cgroup = Cgroup::create(parent.path(), 4096).unwrap();
        cgroup.admit(77);
        let read = |name| fs::read_to_string(cgroup.path.join(name)).unwrap();
        assert_eq!([read("memory.max"), read("cgroup.procs")], ["4096", "77"]);
        assert!(!cgroup.take_kill());
        fs::write(cgroup.path.join("memory.events"), "oom 5\noom_kill 2\n").unwrap();
        assert_eq!([(); 3].map(|()| cgroup.take_kill()), [true, true, false]);
    }
}
