//! The memory limits of this process's cgroup and its ancestors, in either version of cgroups.

use std::{
    fs,
    path::{Component, Path, PathBuf},
};

use crate::types::MemoryLimit;

/// The limit of each cgroup that this process is in or below, and can see. `root` is the root of the
/// file system, or a folder that stands for it in a test.
pub fn limits(root: &Path) -> Vec<MemoryLimit> {
    let Some((mount, own)) = own_cgroup(root) else { return Vec::new() };
    own.ancestors().filter_map(|group| limit_of(&mount.join(group), group == own)).collect()
}

/// Where the hierarchy with the memory controller is mounted, and this process's cgroup below that.
fn own_cgroup(root: &Path) -> Option<(PathBuf, PathBuf)> {
    let has_memory = |list: &str| list.split(',').any(|name| name == "memory");
    let listing = text(&root.join("proc/self/cgroup"));
    let groups = || listing.lines().filter_map(|line| line.split_once(':')?.1.split_once(':'));
    // A machine with both versions has the controller in version 1, whose lines name it.
    let version_1 = groups().find(|(controllers, _)| has_memory(controllers));
    let (_, own) =
        version_1.or_else(|| groups().find(|(controllers, _)| controllers.is_empty()))?;

    let mounts = text(&root.join("proc/self/mountinfo"));
    // A later mount hides an earlier one at the same place.
    mounts.lines().rev().find_map(|line| {
        let (mount, file_system) = line.split_once(" - ")?;
        let is_wanted = match file_system.split(' ').collect::<Vec<_>>()[..] {
            ["cgroup", _, options] => version_1.is_some() && has_memory(options),
            ["cgroup2", ..] => version_1.is_none(),
            _ => false,
        };
        // A container may have only its own part of the hierarchy mounted.
        let mut paths = mount.split(' ').skip(3).map(unescape);
        let (mounted_part, place) = (paths.next()?, paths.next()?);
        let below = Path::new(own).strip_prefix(mounted_part).ok()?;
        let is_inside = below.components().all(|it| it != Component::ParentDir);
        (is_wanted && is_inside).then(|| (root.join(place.trim_start_matches('/')), below.into()))
    })
}

/// A path from `mountinfo`, which has a space or a backslash as its number in octal.
fn unescape(path: &str) -> String {
    path.replace("\\040", " ").replace("\\134", "\\")
}

/// The limit of `group`. Statistics are slow to read, so an ancestor's are read only if it has a limit.
fn limit_of(group: &Path, is_own: bool) -> Option<MemoryLimit> {
    // Past `memory.high` the kernel slows processes to a crawl, so it is a limit too. A file that
    // sets no limit holds `max`, or in version 1 a huge number.
    let files = ["memory.max", "memory.high", "memory.limit_in_bytes"].into_iter();
    let set = files
        .filter_map(|name| text(&group.join(name)).trim().parse().ok())
        .filter(|&it: &u64| it < 1 << 62)
        .min();
    let statistics = (is_own || set.is_some()).then(|| text(&group.join("memory.stat")))?;
    let statistic = |name: &str| -> Option<u64> {
        statistics.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(' ')?.parse().ok())
    };
    // Version 1 also tells the limit of ancestors that are outside the mounted part.
    let limit = set.into_iter().chain(statistic("hierarchical_memory_limit")).min()?;
    let either = |version_1, version_2| statistic(version_1).or(statistic(version_2)).unwrap_or(0);
    // The page cache is left out, since the kernel gives that up before the limit is reached.
    let used = either("total_rss", "anon").saturating_add(either("total_shmem", "shmem"));
    Some(MemoryLimit { limit, used })
}

/// A file's text, which is empty if the file cannot be read.
fn text(path: &Path) -> String {
    String::from_utf8_lossy(&fs::read(path).unwrap_or_default()).into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::memory::{Capacity, capacity};

    const UNIFIED: &str = "30 24 0:26 / /cg rw shared:4 - cgroup2 cgroup2 rw,nsdelegate";

    /// The total and the available bytes on a machine with 10,240 and 8,192 of them.
    fn measured(cgroups: &str, mounts: &str, files: &[(&str, &str)]) -> (u64, u64) {
        let root = tempfile::tempdir().unwrap();
        let proc = [
            ("proc/meminfo", "MemTotal: 10 kB\nMemAvailable: 8 kB"),
            ("proc/self/cgroup", cgroups),
            ("proc/self/mountinfo", mounts),
        ];
        for (name, text) in proc.iter().chain(files) {
            let path = root.path().join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, format!("{text}\n")).unwrap();
        }
        let Capacity { total, available } = capacity(root.path());
        (total, available)
    }

    #[test]
    fn the_tightest_limit_and_the_least_room_among_the_ancestors_count() {
        let files = [
            ("cg/job/memory.max", "4000"),
            ("cg/job/memory.stat", "anon 3000\nfile 900\nshmem 500\nanon_thp 7"),
            ("cg/job/step/memory.max", "max"),
            ("cg/job/step/memory.high", "2000"),
            ("cg/job/step/memory.stat", "anon 100"),
            ("cg/job/step/task/memory.max", "max"),
            ("cg/other/memory.max", "1"),
        ];
        assert_eq!(measured("0::/job/step/task", UNIFIED, &files), (2000, 500));
        assert_eq!(measured("0::/job", UNIFIED, &files), (4000, 500));
        assert_eq!(measured("0::/", UNIFIED, &files), (10240, 8192));
    }

    #[test]
    fn version_1_has_the_controller_where_both_are_mounted() {
        let mounts = format!(
            "1 0 0:1 / /memory rw - cgroup cgroup rw,memory\n\
             2 0 0:2 / /cpu rw - cgroup cgroup rw,cpu\n{UNIFIED}"
        );
        let files = [
            ("memory/slurm/job/step/memory.limit_in_bytes", "9223372036854771712"),
            ("memory/slurm/job/memory.limit_in_bytes", "3000"),
            ("memory/slurm/job/memory.stat", "rss 1\nshmem 1\ntotal_rss 900\ntotal_shmem 100"),
        ];
        let cgroups = "0::/\n5:cpu:/\n4:memory:/slurm/job/step";
        assert_eq!(measured(cgroups, &mounts, &files), (3000, 2000));
    }

    #[test]
    fn a_container_finds_its_limit_at_the_top_of_its_mount() {
        let files = [("cg/memory.max", "3000")];
        assert_eq!(measured("0::/", UNIFIED, &files), (3000, 3000));
        assert_eq!(measured("0::/../outside", UNIFIED, &files), (10240, 8192));
        let mount = r"1 0 0:1 /a\134x2db /cg rw - cgroup cgroup rw,memory";
        let files = [("cg/memory.stat", "hierarchical_memory_limit 5000")];
        assert_eq!(measured(r"4:memory:/a\x2db", mount, &files), (5000, 5000));
    }
}
