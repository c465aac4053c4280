//! A machine with a Wine prefix of its own.

use std::{
    env,
    ffi::OsStr,
    fs,
    os::unix::fs::symlink,
    path::{Path, PathBuf},
    process::Command,
    sync::LazyLock,
};

use vkwarm_bench::Options;
use vkwarm_tests::{Display, Driver, Machine, Run, built};

/// Wine's server in the lab, where it is not on the `PATH`.
const WINESERVER: &str = "/usr/lib/x86_64-linux-gnu/wine/wineserver";

/// Wine's programs get the machine's variables, so the driver's disk cache is off. The Linux layer is
/// not installed. All that runs is killed when this is dropped.
pub struct Pc {
    pub machine: Machine,
    /// Variables that take the place of those that the lab sets.
    pub overrides: Vec<String>,
}

impl Pc {
    /// A machine on which vkwarm has never run, and keeps its files in the known folders.
    pub fn new() -> Self {
        static TEMPLATE: LazyLock<PathBuf> = LazyLock::new(make_template);
        let pc = Self::without_prefix();
        let prefix = pc.machine.path("home/.wine");
        Command::new("cp").arg("-aT").arg(TEMPLATE.join("prefix")).arg(&prefix).exits(0);
        symlink(TEMPLATE.join("windows"), prefix.join("drive_c/windows")).unwrap();
        pc.machine.command(WINESERVER).arg("--persistent").exits(0);
        pc
    }

    fn without_prefix() -> Self {
        let mut machine = Machine::new(Driver::LabRadv);
        machine.unset("VKWARM_HOME");
        machine.set("LC_ALL", "C.UTF-8");
        machine.set("XDG_RUNTIME_DIR", machine.path("home"));
        machine.set("WINEDEBUG", "-all");
        machine.set("WINEPREFIX", machine.path("home/.wine"));
        // Khronos' loader accepts no driver unless DXGI starts, which would need OpenGL.
        machine.set("WINE_D3D_CONFIG", "renderer=no3d");
        // Libraries beside a program go first. Wine would offer to download Mono and Gecko.
        let libraries =
            "vulkan-1,winevulkan,d3d11,dxgi=n,b;mscoree,mshtml,winemenubuilder.exe,winedbg.exe=";
        machine.set("WINEDLLOVERRIDES", libraries);
        Self { machine, overrides: Vec::new() }
    }

    /// The same, with an archive `a.foz` of this many compute pipelines.
    pub fn with_archive(pipelines: u64) -> Self {
        let pc = Self::new();
        pc.machine.generate("a.foz", &Options { family_size: 1000, ..Options::compute(pipelines) });
        pc
    }

    /// Restarts Wine on an X server. Without one it has no surfaces, which DXVK needs.
    pub fn start_display(&mut self) -> Display {
        self.program("reg", r"add HKCU\Software\Wine\Drivers /f /v Graphics /d x11").exits(0);
        self.machine.command(WINESERVER).arg("--kill").exits(0);
        let display = Display::start(&mut self.machine);
        self.machine.command(WINESERVER).arg("--persistent").exits(0);
        display
    }

    /// A Windows program, with `arguments` split at white space.
    pub fn program(&self, program: impl AsRef<OsStr>, arguments: &str) -> Command {
        let mut command = self.machine.command("env");
        command.args(&self.overrides).arg("wine").arg(program).args(arguments.split_whitespace());
        command
    }

    /// `vkwarm.exe`, with `arguments` split at white space.
    pub fn vkwarm(&self, arguments: &str) -> Command {
        self.program(unpacked("vkwarm.exe"), arguments)
    }

    /// A path in the user's `AppData\Local\vkwarm`.
    pub fn in_home(&self, path: &str) -> PathBuf {
        let users = fs::read_dir(self.machine.path("home/.wine/drive_c/users")).unwrap();
        let user = users.map(|it| it.unwrap().path()).find(|it| !it.ends_with("Public")).unwrap();
        user.join("AppData/Local/vkwarm").join(path)
    }
}

impl Drop for Pc {
    fn drop(&mut self) {
        self.machine.kill_wine();
    }
}

/// Boots Wine once, which takes seconds and a gigabyte. Returns a folder with the `prefix` for each
/// machine to copy, and beside it the `windows` folder that they share.
fn make_template() -> PathBuf {
    let (mut pc, folder) = (Pc::without_prefix(), built_for_windows("").join("wine-template"));
    let prefix = folder.join("prefix");
    let _ = fs::remove_dir_all(&folder);
    fs::create_dir_all(&prefix).unwrap();
    symlink(&prefix, pc.machine.path("home/.wine")).unwrap();
    pc.machine.set("WINEPREFIX", &prefix);
    pc.machine.command(WINESERVER).arg("--persistent").exits(0);
    pc.program("wineboot", "--init").exits(0);
    pc.program("reg", r"add HKCU\Software\Wine\Drivers /v Graphics /d null").exits(0);
    pc.machine.command(WINESERVER).arg("--kill").exits(0);
    drop(pc);
    // The file names the folder of a server's socket, and each copy needs its own.
    let _ = fs::remove_file(prefix.join("wineserver"));
    fs::rename(prefix.join("drive_c/windows"), folder.join("windows")).unwrap();
    folder
}

/// A program or library, as `scripts/test-windows` last built it.
pub fn built_for_windows(name: &str) -> PathBuf {
    let target = built("vkwarm").ancestors().nth(2).unwrap().to_owned();
    let path = target.join("x86_64-pc-windows-gnu/debug").join(name);
    assert!(path.exists(), "{} is missing: run scripts/test-windows", path.display());
    path
}

/// A file of the unpacked zip.
pub fn unpacked(name: &str) -> PathBuf {
    built_for_windows(&format!("zip/unpacked é/{name}"))
}

/// Khronos' loader for Windows.
pub fn loader() -> PathBuf {
    env::var_os("VKWARM_WINDOWS_LOADER").expect("VKWARM_WINDOWS_LOADER must name a file").into()
}

/// The absolute `path` as Wine's programs name it.
pub fn on_drive(path: &Path) -> String {
    format!("Z:{}", path.display()).replace('/', r"\")
}
