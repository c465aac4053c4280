//! A home on a disk that fills up, or turns read-only.

use std::{
    fs,
    io::{BufRead, BufReader},
    path::PathBuf,
    process::{Child, Command, Stdio},
};

use rustix::process::Signal;
use vkwarm_cache_format::{Binary, Compiled, Folder, Record, Snapshot, Usage, Writer};
use vkwarm_fault_driver::{Effect, Fault, Point};
use vkwarm_recipe::Hash;
use vkwarm_tests::*;

use crate::{Saved, tiny};

const PAGE: u64 = 4096;
/// A tmpfs size that no test fills. A tmpfs takes memory only for what is written to it.
const LARGE_DISK_BYTES: u64 = 64 << 30;

/// A machine whose `VKWARM_HOME` is a tmpfs, in a mount namespace that lasts as long as `holder`.
struct Disk {
    machine: Machine,
    holder: Child,
    saved: Saved,
}

impl Disk {
    /// `a.foz` has 10 pipelines, which are compiled, and `b.foz` has 30 more.
    fn new() -> Self {
        let machine = Machine::new(Driver::Radv25);
        fs::create_dir(machine.path("vkwarm")).unwrap();
        let script =
            format!("mount -t tmpfs -o size={LARGE_DISK_BYTES} none vkwarm && echo && read _");
        let mut command = machine.command("unshare");
        command.args(["--map-root-user", "--mount", "sh", "-c", &script]);
        let holder = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let mut disk = Self { machine, holder, saved: Saved::default() };
        let mounted = BufReader::new(disk.holder.stdout.take().unwrap()).lines().next();
        assert!(mounted.is_some(), "this test needs a user namespace that can mount a tmpfs");
        // With the default `keep_free`, a run would stop before any write fails.
        fs::write(disk.outside("config.toml"), "[disk]\nkeep_free = 0").unwrap();
        disk.machine.generate("a.foz", &tiny(10, 1));
        disk.machine.generate("b.foz", &tiny(30, 2));
        disk.vkwarm("precompile a.foz").exits(0);
        disk.assert_nothing_is_lost();
        assert_eq!(disk.saved.results.len(), 10);
        disk
    }

    fn command(&self, program: impl Into<PathBuf>) -> Command {
        let mut command = self.machine.command("nsenter");
        command.args(["--user", "--mount", "--wd", "--preserve-credentials", "--target"]);
        command.arg(self.holder.id().to_string()).arg(program.into());
        command
    }

    /// `vkwarm` on the one cache. Words after `--` go to the test program.
    fn vkwarm(&self, arguments: &str) -> Command {
        let (own, program) = arguments.split_once(" -- ").unwrap_or((arguments, ""));
        let mut command = self.command(built("vkwarm"));
        command.args(own.split(' ')).args(["--app", "game"]);
        if !program.is_empty() {
            command.arg("--").arg(built("vkwarm-test-program")).args(program.split(' '));
        }
        command
    }

    /// How a path in the namespace is reached from outside.
    fn outside(&self, name: &str) -> PathBuf {
        format!("/proc/{}/cwd/vkwarm/{name}", self.holder.id()).into()
    }

    fn remount(&self, options: &str) -> bool {
        let options = format!("remount,{options}");
        let arguments = ["--options-mode=ignore", "-o", &options, "vkwarm"];
        self.command("mount").args(arguments).start().wait().status.success()
    }

    /// Resizes the disk so that `bytes` are free. The remount is repeated if it fails because files
    /// have grown meanwhile.
    fn leave_free(&self, bytes: u64) {
        eventually("the disk has its size", || {
            let disk = rustix::fs::statvfs(self.outside("")).unwrap();
            let used = (disk.f_blocks - disk.f_bfree) * disk.f_frsize;
            self.remount(&format!("size={}", used + bytes))
        });
    }

    #[track_caller]
    fn assert_nothing_is_lost(&mut self) {
        let cache = self.outside("apps/game/cache.vkw");
        self.saved.update(&cache);
    }

    #[track_caller]
    fn assert_completes(&mut self) {
        self.assert_nothing_is_lost();
        let report = self.vkwarm("precompile b.foz").json(0);
        assert!(report["from_store"].as_u64() >= Some(self.saved.results.len() as u64));
        assert_eq!(self.vkwarm("verify").json(0)["loaded"], 40);
    }
}

impl Drop for Disk {
    fn drop(&mut self) {
        let _ = self.holder.kill().and_then(|()| self.holder.wait());
    }
}

#[track_caller]
fn assert_reports_a_full_disk(ran: &Ran) {
    let said = ran.stderr.to_lowercase();
    let is_clear = said.contains("no space left") || said.contains("make room");
    assert!(ran.status.code() == Some(1) && is_clear, "{ran:#?}");
}

#[test]
#[ignore = "needs a user namespace that can mount a tmpfs"]
fn with_namespaces_a_disk_with_little_room_stops_a_run_and_loses_nothing() {
    for pages in quick_or_long(vec![0, 9], (0..16).collect()) {
        let mut disk = Disk::new();
        disk.leave_free(pages * PAGE);
        assert_reports_a_full_disk(&disk.vkwarm("precompile b.foz").start().wait());
        disk.assert_nothing_is_lost();
        disk.leave_free(LARGE_DISK_BYTES);
        disk.assert_completes();
    }
}

#[test]
#[ignore = "needs a user namespace that can mount a tmpfs"]
fn with_namespaces_a_disk_that_fills_during_a_run_stops_it_and_loses_nothing() {
    let mut disk = Disk::new();
    let delay = Fault::new(Point::Pipeline, Effect::Delay(30));
    disk.machine.inject(&[Fault::counter(Point::Pipeline), delay]);
    let run = disk.vkwarm("precompile b.foz --jobs 1").start();
    eventually("work has begun", || disk.machine.counted() > 3);
    run.signal(Signal::STOP);
    disk.assert_nothing_is_lost();
    disk.leave_free(0);
    run.signal(Signal::CONT);
    assert_reports_a_full_disk(&run.wait());
    disk.leave_free(LARGE_DISK_BYTES);
    disk.machine.inject(&[]);
    disk.assert_completes();
}

#[test]
#[ignore = "needs a user namespace that can mount a tmpfs"]
fn with_namespaces_on_a_full_disk_a_program_still_runs_and_compaction_changes_nothing() {
    let mut disk = Disk::new();
    disk.leave_free(0);
    assert_reports_a_full_disk(&disk.vkwarm("compact").start().wait());
    let ran = disk.vkwarm("run -- compute 3").exits(0);
    ran.says("space").says("\"created\":3");
    assert_eq!(disk.vkwarm("verify").json(0)["loaded"], 10);
    disk.leave_free(LARGE_DISK_BYTES);
    disk.assert_completes();
}

#[test]
#[ignore = "needs a user namespace that can mount a tmpfs"]
fn with_namespaces_a_read_only_home_is_still_read_and_says_why_it_is_not_written() {
    let mut disk = Disk::new();
    assert!(disk.remount("bind,ro"));
    let before = fs::read(disk.outside("apps/game/cache.vkw")).unwrap();

    for command in ["precompile b.foz", "compact"] {
        let ran = disk.vkwarm(command).start().wait();
        assert!(matches!(ran.status.code(), Some(1 | 2)), "{ran:#?}");
        ran.says("Read-only file system").says("cache.vkw");
    }
    assert_eq!(disk.vkwarm("status").json(0)["caches"][0]["stamps"][0]["ready"], 10);
    assert_eq!(disk.vkwarm("verify").json(0)["loaded"], 10);
    disk.vkwarm("run -- compute 3").exits(0).says("Read-only file system").says("\"created\":3");

    assert!(before == fs::read(disk.outside("apps/game/cache.vkw")).unwrap());
    assert!(disk.remount("bind,rw"));
    disk.assert_completes();
}

impl Disk {
    /// As `new`, with results that take more room than the recordings.
    fn full_of_results() -> Self {
        let disk = Self::new();
        let cache = disk.outside("apps/game/cache.vkw");
        let mut writer = Writer::open(cache).unwrap();
        let outcomes = Vec::from_iter(writer.snapshot().unwrap().outcomes().map(Result::unwrap));
        let (variant, ..) = outcomes[0];
        for number in 0..30 {
            let identity = Hash([number; 16]);
            let data = Vec::from_iter(std::iter::repeat_with(|| fastrand::u8(..)).take(20_000));
            let binaries = vec![Binary { key: vec![number], data }];
            writer
                .put(&Record::Result { variant, identity, compiled: Compiled { binaries } })
                .unwrap();
        }
        writer.commit().unwrap();
        drop(writer);
        disk
    }

    fn recordings(&self) -> usize {
        let snapshot = Snapshot::open(self.outside("apps/game/cache.vkw")).unwrap();
        assert!(snapshot.is_intact().unwrap());
        snapshot.usages().count()
    }

    fn free(&self) -> u64 {
        rustix::fs::statvfs(self.outside("")).unwrap().f_bfree * PAGE
    }
}

#[test]
#[ignore = "needs a user namespace that can mount a tmpfs"]
fn with_namespaces_compact_frees_a_full_disk_and_keeps_every_recording() {
    for command in ["compact", "compact --max-size 200KB"] {
        let disk = Disk::full_of_results();
        disk.leave_free(0);
        disk.vkwarm(command).exits(0);
        assert!(disk.free() > 100_000, "{}", disk.free());
        assert_eq!(disk.recordings(), 10);
    }
}

#[test]
#[ignore = "needs a user namespace that can mount a tmpfs"]
fn with_namespaces_forget_frees_a_full_disk_and_heeds_a_part_that_is_not_merged() {
    let disk = Disk::full_of_results();
    let cache = disk.outside("apps/game/cache.vkw");
    let mut writer = Writer::open(&cache).unwrap();
    let usages = Vec::from_iter(writer.snapshot().unwrap().usages().map(Result::unwrap));
    let used_at = |index: usize, last_use| {
        let (identity, usage) = usages[index].clone();
        Record::Usage { identity, usage: Usage { last_use, ..usage } }
    };
    (0..4).for_each(|index| _ = writer.put(&used_at(index, 1)).unwrap());
    writer.commit().unwrap();
    drop(writer);
    let leave_part = |record| {
        let mut part = Folder::of(&cache).create_layer_part().unwrap();
        part.put(&record).and_then(|()| part.sync()).unwrap();
    };
    leave_part(used_at(0, 1 << 31));
    disk.leave_free(0);
    assert_eq!(disk.vkwarm("forget --not-seen-since 2020-01-01").json(0)["forgotten"], 3);
    assert_eq!(disk.recordings(), 7);

    leave_part(Record::Usage { identity: Hash([99; 16]), usage: usages[0].1.clone() });
    disk.leave_free(0);
    assert_eq!(disk.vkwarm("forget").json(0)["forgotten"], 8);
    assert!(!disk.outside("apps/game").exists());
}

#[test]
#[ignore = "needs a user namespace that can mount a tmpfs"]
fn with_namespaces_a_damaged_cache_on_a_full_disk_is_repaired_and_makes_room() {
    let commands = ["compact --max-size 200KB", "forget --not-seen-since 2020-01-01"];
    for (command, has_lost_its_header) in
        commands.into_iter().flat_map(|it| [(it, false), (it, true)])
    {
        let disk = Disk::full_of_results();
        let cache = disk.outside("apps/game/cache.vkw");
        let shader = Snapshot::open(&cache).unwrap().shaders().next().unwrap().unwrap();
        let mut bytes = fs::read(&cache).unwrap();
        match has_lost_its_header {
            true => bytes[..8192].fill(0),
            false => damage_object(&mut bytes, shader.0),
        }
        fs::write(&cache, bytes).unwrap();
        disk.leave_free(0);
        disk.vkwarm(command).exits(0);
        assert!(disk.free() > 100_000, "{command}: {}", disk.free());
        assert!(Snapshot::open(&cache).unwrap().object(shader).unwrap().is_some());
        disk.leave_free(LARGE_DISK_BYTES);
        let report = disk.vkwarm("precompile --retry").json(0);
        assert!(report["total"] == 10 && report["pending"] == 0, "{report:#}");
    }
}

#[test]
#[ignore = "needs a user namespace that can mount a tmpfs"]
fn with_namespaces_a_run_that_cannot_start_a_worker_counts_what_is_ready() {
    let disk = Disk::new();
    fs::remove_file(disk.outside("ledger.sqlite")).unwrap();
    fs::write(disk.outside("config.toml"), "").unwrap();
    disk.leave_free(0);
    let ran = disk.vkwarm("precompile --json").start().wait();
    let report: serde_json::Value = serde_json::from_str(&ran.stdout).unwrap();
    assert!(report["from_store"] == 10 && report["pending"] == 0, "{ran:#?}");
}
