//! 32-bit programs, on the 32-bit build of AMD's compiler. `scripts/test-i686` runs these.

use std::{fs, path::PathBuf};

use serde_json::{Value, json};
use vkwarm_tests::{Driver, Machine, Run, assert_counts, built, built_for_i686, eventually};

use crate::packages::{command, launch, script};

/// A machine on which vkwarm is installed with its 32-bit parts.
struct Fixture {
    machine: Machine,
    vkwarm: PathBuf,
}

impl Fixture {
    fn new() -> Self {
        let machine = Machine::new(Driver::Radv25WithI386);
        let mut install = script("install");
        install.arg("--i686-from").arg(built_for_i686("vkwarm-worker").parent().unwrap());
        install.arg("--prefix").arg(machine.path("prefix")).exits(0);
        Self { vkwarm: machine.path("prefix/bin/vkwarm"), machine }
    }

    fn vkwarm(&self, arguments: &str) -> std::process::Command {
        command(&self.machine, &self.vkwarm, arguments)
    }

    fn launch(&self, flags: &str) -> Value {
        launch(&self.machine, &self.vkwarm, flags, &built_for_i686("vkwarm-test-program"))
    }

    fn is_ready(&self) -> bool {
        self.vkwarm("status").json(0)["caches"][0]["stamps"][0]["ready"] == 4
    }
}

#[test]
#[ignore = "needs the i686 build: scripts/test-i686"]
fn a_32_bit_program_is_recorded_compiled_verified_and_served() {
    let fixture = Fixture::new();
    assert_eq!(fixture.vkwarm("doctor").json(0)["i686"]["sandbox_gaps"], json!([]));
    assert_eq!(fixture.launch("--no-warmup")["miss_reasons"], json!({ "never-seen": 4 }));
    assert_eq!(fixture.vkwarm("plan").json(0)["pending"], 4);
    assert_counts(&fixture.vkwarm("precompile --require-sandbox").json(0), &[("compiled", 4)]);
    assert_counts(&fixture.vkwarm("precompile").json(0), &[("from_store", 4)]);
    assert_eq!(fixture.vkwarm("verify").json(0)["loaded"], 4);
    assert_eq!(fixture.vkwarm("compact --keep-current").json(0)["stamps_dropped"], 0);
    assert_eq!(fixture.launch("--no-warmup")["hits"], 4);
}

#[test]
#[ignore = "needs the i686 build: scripts/test-i686"]
fn one_cache_serves_both_widths_and_counts_each_pipeline_once() {
    let fixture = Fixture::new();
    let wide =
        || launch(&fixture.machine, &fixture.vkwarm, "--no-warmup", &built("vkwarm-test-program"));
    assert_eq!([&wide()["misses"], &fixture.launch("--no-warmup")["misses"]], [4, 4]);
    assert_counts(&fixture.vkwarm("precompile").json(0), &[("compiled", 4)]);
    assert_eq!([&wide()["hits"], &fixture.launch("--no-warmup")["hits"]], [4, 4]);
}

#[test]
#[ignore = "needs the i686 build: scripts/test-i686"]
fn it_is_warmed_before_a_launch_beside_one_and_by_the_daemon() {
    let fixture = Fixture::new();
    let start_over = || {
        let _ = fs::remove_dir_all(fixture.machine.path("vkwarm/apps"));
        assert_eq!(fixture.launch("--no-warmup")["hits"], 0);
    };
    start_over();
    assert_eq!(fixture.launch("--wait 60")["hits"], 4);

    start_over();
    let mut run = fixture.vkwarm("run --");
    run.arg(built_for_i686("vkwarm-test-program")).arg("listen");
    let mut game = run.stdin(std::process::Stdio::piped()).start();
    eventually("the warm-up has compiled", || fixture.is_ready());
    drop(game.child.stdin.take());
    game.exits(0);
    assert_eq!(fixture.launch("--no-warmup")["hits"], 4);

    start_over();
    fs::write(fixture.machine.path("vkwarm/config.toml"), "[daemon]\nsettle = 0.1").unwrap();
    let _daemon = fixture.vkwarm("daemon --system-root root").start();
    eventually("the daemon has compiled", || fixture.is_ready());
    assert_eq!(fixture.launch("--no-warmup")["hits"], 4);
}

#[test]
#[ignore = "needs the i686 build: scripts/test-i686"]
fn each_missing_32_bit_part_is_named() {
    let mut fixture = Fixture::new();
    fixture.launch("--no-warmup");
    let stays_pending = |fixture: &Fixture, reason| {
        let report = fixture.vkwarm("precompile --json").exits(0).says(reason).json();
        assert_counts(&report, &[("pending", 4)]);
        assert_eq!(report["other_width"], 4);
    };
    fixture.machine.set("VK_DRIVER_FILES", "/usr/share/vulkan/icd.d/radeon_icd.x86_64.json");
    stays_pending(&fixture, "no 32-bit Vulkan driver");
    fixture.machine.install(Driver::Radv25WithI386);
    fs::remove_dir_all(fixture.machine.path("prefix/lib/vkwarm/i686")).unwrap();
    stays_pending(&fixture, "there is no 32-bit worker");
    let report = fixture.launch("");
    assert!(report["explanation"].to_string().contains("is a 32-bit program"), "{report}");
}

#[test]
#[ignore = "needs the i686 build: scripts/test-i686"]
fn an_empty_home_pulls_a_32_bit_programs_bundle() {
    let fixture = Fixture::new();
    fixture.launch("--app game --no-warmup");
    fixture.vkwarm("precompile").exits(0);
    let key = fixture.vkwarm("key generate secret.key").exits(0).stdout;
    fixture.vkwarm("push site --key secret.key").exits(0);
    fixture.vkwarm(&format!("key trust --app game {key}")).exits(0);
    fixture.vkwarm("remote set site --app game").exits(0);

    fs::remove_dir_all(fixture.machine.path("vkwarm/apps")).unwrap();
    let pulled = fixture.vkwarm("pull --app game").json(0);
    assert!(pulled["outcome"] == "pulled" && pulled["stamp_fields"]["pointer_width"] == 32);
    assert_eq!(fixture.launch("--app game --no-warmup")["hits"], 4);

    fs::remove_dir_all(fixture.machine.path("vkwarm/apps")).unwrap();
    fixture.vkwarm("run --app game --wait 60 -- true").exits(0).says("pulled 4 results");
}
