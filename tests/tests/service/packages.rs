//! Each way to install vkwarm, made from the programs as last built.

use std::{
    ffi::OsStr,
    fs,
    os::unix::fs::symlink,
    path::{Path, PathBuf},
    process::Command,
};

use serde_json::Value;
use vkwarm_tests::{Driver, Machine, Run, assert_counts, built, project_file};

use crate::machine_with;

/// One of `scripts/`, for the programs that are built.
pub fn script(name: &str) -> Command {
    let mut command = Command::new(project_file("scripts").join(name));
    command.arg("--from").arg(built("vkwarm").parent().unwrap());
    command
}

/// `program` with `arguments`, which are split at white space.
pub fn command(machine: &Machine, program: impl AsRef<OsStr>, arguments: &str) -> Command {
    let mut command = machine.command(program);
    command.args(arguments.split_whitespace());
    command
}

/// The report of a launch of `program`, by this `vkwarm`, that creates four pipelines.
pub fn launch(machine: &Machine, vkwarm: &Path, flags: &str, program: &Path) -> Value {
    let mut run = command(machine, vkwarm, &format!("run --report report.json {flags} --"));
    run.arg(program).args(["compute", "4"]).exits(0);
    serde_json::from_slice(&fs::read(machine.path("report.json")).unwrap()).unwrap()
}

/// Checks that the vkwarm in `prefix` records, compiles and serves, with its own layer.
#[track_caller]
fn assert_works(machine: &Machine, prefix: &Path) {
    let (vkwarm, program) = (machine.path("link"), built("vkwarm-test-program"));
    let _ = (fs::remove_file(&vkwarm), fs::remove_dir_all(machine.path("vkwarm")));
    symlink(prefix.join("bin/vkwarm"), &vkwarm).unwrap();
    let layer = command(machine, &vkwarm, "doctor").json(0)["layer"].take();
    assert!(Path::new(layer.as_str().unwrap()).starts_with(prefix.canonicalize().unwrap()));
    assert_eq!(launch(machine, &vkwarm, "--no-warmup", &program)["misses"], 4);
    assert_counts(&command(machine, &vkwarm, "precompile").json(0), &[("compiled", 4)]);
    assert_eq!(launch(machine, &vkwarm, "--no-warmup", &program)["hits"], 4);
}

fn files_in(folder: &Path) -> String {
    Command::new("find").arg(folder).args(["!", "-type", "d", "-printf", "%P\n"]).exits(0).stdout
}

#[test]
fn the_tarball_and_the_deb_work_wherever_they_are_unpacked() {
    let machine = Machine::new(Driver::Radv25);
    let made = script("package").args(["--fast", "--output"]).arg(machine.path("out")).exits(0);
    let made = |ending| PathBuf::from(made.stdout.lines().find(|it| it.ends_with(ending)).unwrap());

    let moved = machine.path("moved here");
    fs::create_dir(&moved).unwrap();
    let mut tar = command(&machine, "tar", "--strip-components=1 -xf");
    tar.arg(made(".tar.gz")).current_dir(&moved).exits(0);
    assert_works(&machine, &moved);
    let manifest = fs::read_to_string(made(".yml")).unwrap();
    assert!(manifest.contains(made(".tar.gz").file_name().unwrap().to_str().unwrap()));

    command(&machine, "dpkg-deb", "-x").arg(made(".deb")).arg("root").exits(0);
    assert_works(&machine, &machine.path("root/usr"));
    let control = command(&machine, "dpkg-deb", "--field").arg(made(".deb")).exits(0).stdout;
    assert!(
        control.contains("Maintainer: ")
            && !control.contains("example")
            && !control.contains("invalid"),
        "{control}"
    );
    let files = files_in(&machine.path("root/usr"));
    for file in [
        "include/vkwarm.h",
        "lib/libvkwarm_client.so",
        "lib/systemd/user/vkwarm.service",
        "share/doc/vkwarm/NOTICES",
        "share/man/man1/vkwarm-run.1.gz",
        "share/zsh/vendor-completions/_vkwarm",
    ] {
        assert!(files.lines().any(|it| it == file), "no {file} in\n{files}");
    }
}

#[test]
fn an_installation_replaces_the_last_and_leaves_nothing_but_the_users_files() {
    let machine = Machine::new(Driver::Radv25);
    let prefix = machine.path("home/my 100% own");
    fs::create_dir_all(prefix.join("lib/vkwarm")).unwrap();
    let list = "lib/vkwarm/installed-files";
    fs::write(prefix.join(list), format!("lib/outdated\n{list}\n")).unwrap();
    ["lib/outdated", "lib/theirs"].iter().for_each(|it| fs::write(prefix.join(it), "").unwrap());

    script("install").arg("--prefix").arg(&prefix).exits(0).says("is not on PATH");
    assert_works(&machine, &prefix);
    let unit = fs::read_to_string(prefix.join("share/systemd/user/vkwarm.service")).unwrap();
    assert!(unit.contains("/my 100%% own/bin/vkwarm\" daemon"), "{unit}");

    let mut uninstall = command(&machine, project_file("scripts/install"), "--uninstall --prefix");
    uninstall.arg(&prefix).exits(0);
    assert_eq!(files_in(&prefix), "lib/theirs\n");
    uninstall.exits(2).says("installed nothing");
}

#[test]
fn the_executables_alone_precompile_and_say_how_to_get_the_layer() {
    let machine = machine_with(Driver::Radv25, 2);
    // Not copied here, since another test's child could inherit a file that is open for writing.
    command(&machine, "cp", "-t home").args(["vkwarm", "vkwarm-worker"].map(built)).exits(0);
    let vkwarm = |arguments| command(&machine, machine.path("home/vkwarm"), arguments);
    assert_counts(&vkwarm("precompile a.foz").json(0), &[("compiled", 2)]);
    vkwarm("run -- echo started").exits(0).says("started").says("scripts/install");
}

#[test]
fn a_32_bit_game_is_told_of_the_missing_layer() {
    let machine = Machine::new(Driver::Radv25);
    let header = [&b"MZ"[..], &[0; 58], b"\x40\0\0\0PE\0\0\x4c\x01"].concat();
    fs::write(machine.path("old.exe"), header).unwrap();
    let ran = machine.vkwarm("run -- true old.exe").exits(0);
    ran.says("old.exe is a 32-bit program").says("scripts/install --i686");
    assert!(!ran.stderr.contains("may not use Vulkan"), "{ran:?}");
    assert!(!machine.vkwarm("run -- true").exits(0).stderr.contains("is a 32-bit program"));
    machine.vkwarm("doctor").exits(0).says("32-bit programs: no layer");
}

#[test]
fn bash_completes_commands_and_flags_but_nothing_hidden() {
    let machine = Machine::new(Driver::Lavapipe);
    let script = machine.vkwarm("completions bash").exits(0).stdout;
    fs::write(machine.path("completions"), script).unwrap();
    let offers = |line: &str| {
        let ask = r#". ./completions; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
            _vkwarm vkwarm "${@: -1}" "${@: -2:1}"; echo "${COMPREPLY[@]}""#;
        machine.command("bash").args(["-c", ask, "bash"]).args(line.split(' ')).exits(0).stdout
    };
    assert_eq!(offers("vkwarm prec"), "precompile\n");
    assert_eq!(offers("vkwarm run --no-w"), "--no-warmup\n");
    assert_eq!(offers("vkwarm status --js"), "--json\n");
    assert_eq!(offers("vkwarm warm-"), "\n");
}
