//! How many items to work on at once, and in how much memory, when the user does not say.

use std::path::Path;

use vkwarm_platform::memory;

/// The memory that is budgeted for one compile. Large shaders take some hundreds of MiB.
const MEMORY_PER_JOB: u64 = 512 << 20;

/// How much of the machine to use.
#[derive(Clone, Copy, Debug)]
pub enum Share {
    /// Half of the CPUs, leaving the machine usable.
    Half,
    /// All of the CPUs, because the user is waiting.
    All,
}

/// The number of jobs for `share` of the CPUs that this process may use, bounded by free memory.
pub fn default_jobs(share: Share) -> usize {
    // This is the least of the affinity mask, which the kernel keeps within the cpuset, and the CPU
    // quotas of the process's cgroup and all its ancestors, in either version of cgroups.
    let cpus = std::thread::available_parallelism().map_or(1, usize::from);
    jobs_for(share, cpus, memory::capacity(Path::new("/")).available)
}

/// Half of the memory that the machine has, or that this process's cgroups allow.
pub fn default_memory_limit() -> u64 {
    let total = memory::capacity(Path::new("/")).total;
    if total == u64::MAX { total } else { total / 2 }
}

fn jobs_for(share: Share, cpus: usize, free_memory: u64) -> usize {
    let by_cpu = match share {
        Share::Half => cpus / 2,
        Share::All => cpus,
    };
    by_cpu.min(usize::try_from(free_memory / MEMORY_PER_JOB).unwrap_or(usize::MAX)).max(1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn jobs_follow_the_scarcer_of_cpus_and_memory_and_are_never_none() {
        assert_eq!(jobs_for(Share::Half, 16, 64 << 30), 8);
        assert_eq!(jobs_for(Share::All, 16, 64 << 30), 16);
        assert_eq!(jobs_for(Share::Half, 16, 1 << 30), 2);
        assert_eq!(jobs_for(Share::Half, 1, 0), 1);
    }
}
