//! What a driver can do from inside a worker.

use std::{
    fs::{self, Permissions},
    net::{TcpListener, UdpSocket},
    os::unix::{
        fs::PermissionsExt,
        net::{UnixDatagram, UnixListener},
    },
    path::Path,
    process::{Command, Stdio},
    thread,
};

use seccompiler::{BpfProgram, SeccompAction, SeccompFilter};
use vkwarm_fault_driver::{Effect, Fault, Point, Targets};
use vkwarm_protocol::worker::{Finding, Priority, Refusal, Task};
use vkwarm_tests::{Driver, built_for_i686};

use crate::harness::Fixture;

/// Makes targets in `folder`, which exist until `test` returns.
fn with_targets(folder: &Path, test: impl FnOnce(Targets)) {
    let file = |name| {
        fs::write(folder.join(name), "private").unwrap();
        fs::set_permissions(folder.join(name), Permissions::from_mode(0o700)).unwrap();
        folder.join(name)
    };
    let (unix_stream, unix_datagram) = (folder.join("stream"), folder.join("datagram"));
    let _unix =
        (UnixListener::bind(&unix_stream).unwrap(), UnixDatagram::bind(&unix_datagram).unwrap());
    let (tcp, udp) =
        (TcpListener::bind("127.0.0.1:0").unwrap(), UdpSocket::bind("127.0.0.1:0").unwrap());
    let mut process = Command::new("cat").stdin(Stdio::piped()).spawn().unwrap();
    test(Targets {
        private_file: file("diary"),
        readable_file: file("libhelper.so"),
        program: file("libprogram.so"),
        tcp: tcp.local_addr().unwrap(),
        udp: udp.local_addr().unwrap(),
        unix_stream,
        unix_datagram,
        process: process.id() as i32,
    });
    process.kill().unwrap();
    process.wait().unwrap();
}

/// Shows that the attempts succeed with no sandbox. Otherwise the tests of the sandbox could pass
/// because the attempts are broken.
#[test]
fn every_way_out_works_without_the_sandbox() {
    with_targets(tempfile::tempdir().unwrap().path(), |targets| {
        let often_off_for_everyone = ["io_uring", "ptrace"];
        for (name, managed) in targets.attempt() {
            assert!(managed || often_off_for_everyone.contains(&name), "{name}");
        }
    });
}

#[test]
fn no_way_out_works_from_any_thread_at_any_time() {
    assert_no_way_out(Driver::Radv25, |_| {});
}

#[test]
#[ignore = "needs the i686 build: scripts/test-i686"]
fn no_way_out_works_from_a_bits32_worker() {
    assert_no_way_out(Driver::Radv25WithI386, |fixture| {
        fixture.worker = built_for_i686("vkwarm-worker");
        let library = built_for_i686("libvkwarm_fault_driver.so");
        let driver = serde_json::json!({ "library_path": library, "api_version": "1.4.305" });
        let manifest = serde_json::json!({ "file_format_version": "1.0.0", "ICD": driver });
        fs::write(fixture.machine.path("i686.json"), manifest.to_string()).unwrap();
        fixture.machine.set("VK_DRIVER_FILES", fixture.machine.path("i686.json"));
    });
}

fn assert_no_way_out(driver: Driver, adjust: impl FnOnce(&mut Fixture)) {
    let folder = tempfile::tempdir().unwrap();
    with_targets(folder.path(), |targets| {
        let points = [Point::Process, Point::Pipeline];
        let escape = |point| Fault::new(point, Effect::Escape(targets.clone()));
        let mut fixture = Fixture::with_faults(&points.map(escape));
        adjust(&mut fixture);
        // The folder is both the user's home and a place to look for libraries.
        let radv = driver.variables().into_iter().find(|it| it.0 == "LD_LIBRARY_PATH");
        fixture
            .machine
            .set("LD_LIBRARY_PATH", format!("{}:{}", radv.unwrap().1, folder.path().display()));
        fixture.machine.set("HOME", folder.path());

        let (worker, ready) = fixture.ready(Task::Compile);
        assert_eq!(ready.sandbox_gaps, [""; 0]);
        assert_eq!(worker.work_on(fixture.add(1)).finding, Finding::Good);
        let output = worker.finish();
        assert!(!output.contains("managed"), "{output}");
        assert_eq!(output.matches(": refused").count(), 20 * points.len(), "{output}");
        assert_eq!(fs::read(&targets.readable_file).unwrap(), b"private");
    });
}

#[test]
fn a_kernel_without_landlock_is_a_gap_or_a_refusal() {
    let mut fixture = Fixture::new(Driver::Radv25);
    // The filter passes from this thread to the workers that it starts.
    let without_landlock = move || {
        let rules = [(libc::SYS_landlock_create_ruleset, Vec::new())].into();
        let absent = SeccompAction::Errno(libc::ENOSYS as u32);
        let architecture = std::env::consts::ARCH.try_into().unwrap();
        let filter = SeccompFilter::new(rules, SeccompAction::Allow, absent, architecture);
        seccompiler::apply_filter(&BpfProgram::try_from(filter.unwrap()).unwrap()).unwrap();

        assert!(matches!(fixture.refusal(), Refusal::NoSandbox(why) if why.contains("Landlock")));
        fixture.start.require_sandbox = false;
        let gaps = fixture.probe().sandbox_gaps;
        assert!(
            matches!(&gaps[..], [gap] if gap.starts_with("files are not confined")),
            "{gaps:?}"
        );
    };
    thread::spawn(without_landlock).join().unwrap();
}

#[test]
fn every_thread_is_filtered_and_yields() {
    let mut fixture = Fixture::new(Driver::Radv25);
    (fixture.start.threads, fixture.start.priority) = (3, Priority::Idle);
    let (worker, _) = fixture.ready(Task::Compile);
    let threads = || fs::read_dir(worker.proc("task")).unwrap().map(|it| it.unwrap().path());
    vkwarm_tests::eventually("the threads start", || threads().count() >= 5);
    for thread in threads() {
        assert!(fs::read_to_string(thread.join("status")).unwrap().contains("Seccomp:\t2"));
        let figures = fs::read_to_string(thread.join("stat")).unwrap();
        let figures: Vec<_> = figures.rsplit_once(") ").unwrap().1.split(' ').collect();
        let (nice, policy) = (figures[16], figures[38]);
        assert_eq!((nice, policy), ("19", &*libc::SCHED_IDLE.to_string()));
    }
}
