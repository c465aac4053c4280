//! A cgroup in which the kernel holds processes to a memory limit.

use std::{
    fs, io,
    path::{Path, PathBuf},
};

/// A group of processes that the system holds to one memory limit. Dropping it removes the group,
/// if its processes are gone.
#[derive(Debug)]
pub struct LimitGroup {
    path: PathBuf,
    kills: u64,
}

impl LimitGroup {
    /// A new group with a `limit` in bytes, whose name starts with `prefix`. It is a cgroup beside
    /// our own, so the result is `None` unless their parent is delegated to us and can limit memory.
    pub fn new(prefix: &str, limit: u64) -> Option<Self> {
        let parent = parent_of(&fs::read_to_string("/proc/self/cgroup").ok()?)?;
        // systemd manages many cgroups that a user can write to. It marks those that it delegates.
        let mut mark = [0];
        rustix::fs::getxattr(&parent, "user.delegate", &mut mark).ok().filter(|_| mark == *b"1")?;
        Self::create(&parent, prefix, limit).ok()
    }

    fn create(parent: &Path, prefix: &str, limit: u64) -> io::Result<Self> {
        fs::write(parent.join("cgroup.subtree_control"), "+memory")?;
        let path = tempfile::Builder::new().prefix(prefix).tempdir_in(parent)?.keep();
        let cgroup = Self { path, kills: 0 };
        fs::write(cgroup.path.join("memory.max"), limit.to_string())?;
        // This file is missing where the kernel has no swap.
        let _ = fs::write(cgroup.path.join("memory.swap.max"), "0");
        Ok(cgroup)
    }

    /// Moves a process into the group. A failure leaves it outside, with no limit.
    pub fn admit(&self, process: u32) {
        let _ = fs::write(self.path.join("cgroup.procs"), process.to_string());
    }

    /// Whether the kernel has killed a member for its memory use. Each kill gives `true` once.
    pub fn take_kill(&mut self) -> bool {
        let events = fs::read_to_string(self.path.join("memory.events")).unwrap_or_default();
        let kills = events.lines().find_map(|line| line.strip_prefix("oom_kill ")?.parse().ok());
        let is_new = kills.is_some_and(|kills: u64| kills > self.kills);
        self.kills += u64::from(is_new);
        is_new
    }
}

impl Drop for LimitGroup {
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
        let mut cgroup = LimitGroup::create(parent.path(), "test-", 4096).unwrap();
        cgroup.admit(77);
        let read = |name| fs::read_to_string(cgroup.path.join(name)).unwrap();
        assert_eq!([read("memory.max"), read("cgroup.procs")], ["4096", "77"]);
        assert!(!cgroup.take_kill());
        fs::write(cgroup.path.join("memory.events"), "oom 5\noom_kill 2\n").unwrap();
        assert_eq!([(); 3].map(|()| cgroup.take_kill()), [true, true, false]);
    }
}
