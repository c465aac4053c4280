//! Real clients of Vulkan in the lab: DXVK, Wine, Godot and Zink.

use std::{
    env, fs,
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use serde_json::Value;
use vkwarm_protocol::launch::variable;

use crate::{
    Display, Driver, Game, Launched, Machine, Ran, Run, built, eventually, project_file,
    quick_or_long,
};

/// A version of Direct3D, for which `tests/real-programs/direct3d/` has a program.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direct3d {
    /// Direct3D 9.
    V9,
    /// Direct3D 11.
    V11,
}

impl Direct3d {
    /// Builds the Direct3D programs if they are out of date, and returns the path of this version's
    /// native executable.
    pub fn program(self) -> PathBuf {
        let folder = built("vkwarm").with_file_name("direct3d");
        let mut build = Command::new(project_file("scripts/with-lab"));
        build.arg("none").arg(project_file("tests/real-programs/direct3d/build"));
        build.arg(&folder).exits(0);
        folder.join(if self == Self::V9 { "d3d9" } else { "d3d11" })
    }
}

/// A program, and what stands between it and Vulkan.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Client {
    /// A Direct3D program on DXVK's native build. `DXVK_CONFIG` on the machine configures DXVK.
    Dxvk(Direct3d),
    /// The same as a Windows program, under Wine.
    DxvkOnWine(Direct3d),
    /// The project in `tests/real-programs/godot/`.
    Godot,
    /// A few frames of glmark2, on Mesa's OpenGL over Vulkan.
    Zink,
    /// The same on Mesa 25's Zink, with shader objects in place of pipelines. The lab's own Zink uses
    /// them only with `VK_KHR_maintenance11`, which its NVK lacks.
    ZinkWithShaderObjects,
}

/// A game that is a real client. It makes the same pipelines at each launch.
///
/// Whatever its launches leave running, as Wine's server, is killed when this is dropped.
pub struct RealGame {
    /// Its machine, layer and cache.
    pub game: Game,
    client: Client,
    program: PathBuf,
    arguments: Vec<String>,
    _display: Option<Display>,
}

impl RealGame {
    /// A game that has never been launched, on a driver of the lab.
    pub fn new(driver: Driver, client: Client) -> Self {
        assert!(driver.is_in_lab(), "only the lab has {client:?}");
        let mut game = Game::new(driver);
        let machine = &mut game.machine;
        fs::create_dir(machine.path("runtime")).unwrap();
        machine.set("XDG_RUNTIME_DIR", machine.path("runtime"));
        let display = (!matches!(client, Client::Dxvk(_))).then(|| Display::start(machine));
        let (program, arguments) = match client {
            Client::Dxvk(version) => (install_dxvk(machine, version), Vec::new()),
            Client::DxvkOnWine(version) => ("wine".into(), install_wine(machine, version)),
            Client::Godot => ("godot".into(), install_godot(machine)),
            Client::Zink => ("glmark2".into(), install_zink(machine, driver)),
            Client::ZinkWithShaderObjects => {
                use_zink_25(machine);
                ("glmark2".into(), install_zink(machine, driver))
            }
        };
        Self { game, client, program, arguments, _display: display }
    }

    /// Its executable.
    pub fn program(&self) -> &Path {
        &self.program
    }

    /// Its command under the layer, for [`play`](Self::play).
    pub fn command(&self) -> Command {
        let mut command = self.game.command(&self.program);
        command.args(&self.arguments);
        command
    }

    /// Its command with nothing of vkwarm's in it, for [`play`](Self::play).
    pub fn bare(&self) -> Command {
        let mut command = self.game.machine.command(&self.program);
        command.args(&self.arguments);
        command
    }

    /// Its command under `vkwarm run` with these flags, for [`play`](Self::play).
    pub fn run(&self, flags: &str) -> Command {
        let mut command = self.game.machine.vkwarm(&format!("run {flags} --"));
        command.arg(&self.program).args(&self.arguments);
        command
    }

    /// Runs a command that starts the client, and lets the client exit once its background compiles
    /// are done.
    #[track_caller]
    pub fn play(&self, command: &mut Command) -> Ran {
        // Zink waits for a background compile before it destroys the shaders.
        if matches!(self.client, Client::Zink | Client::ZinkWithShaderObjects) {
            return command.exits(0);
        }
        let mut running = command.stdin(Stdio::piped()).start();
        eventually("the client has drawn", || {
            running.stdout().contains("drawn") || running.child.try_wait().unwrap().is_some()
        });
        self.game.machine.wait_until_idle();
        drop(running.child.stdin.take());
        running.exits(0)
    }

    /// Plays it under the layer.
    #[track_caller]
    pub fn launch(&self) -> Launched {
        let ran = self.play(&mut self.command());
        Launched { ran, counts: self.game.counts() }
    }

    /// Plays it with the layer turned off.
    #[track_caller]
    pub fn launch_without_layer(&self) -> Ran {
        let ran = self.play(self.command().env(variable::DISABLE, "1"));
        assert!(!self.game.reports().loaded);
        ran
    }

    /// The hash of what a program of the project's own has drawn, which must not be blank.
    #[track_caller]
    pub fn pixels(ran: &Ran) -> String {
        let digest = ran.stdout.lines().find_map(|line| serde_json::from_str::<Value>(line).ok());
        let digest = digest.unwrap_or_else(|| panic!("no digest in {ran:?}"));
        assert!(digest["coloured"].as_u64().unwrap() > 1000, "the picture is blank: {digest}");
        digest["pixels"].as_str().unwrap().into()
    }
}

impl Drop for RealGame {
    fn drop(&mut self) {
        self.game.machine.kill_wine();
    }
}

/// Returns the path of the native Direct3D program.
fn install_dxvk(machine: &mut Machine, version: Direct3d) -> PathBuf {
    machine.set("DXVK_LOG_PATH", "none");
    machine.set("DXVK_LOG_LEVEL", "warn");
    machine.set("DXVK_WSI_DRIVER", "SDL3");
    machine.set("SDL_VIDEO_DRIVER", "offscreen");
    version.program()
}

/// Makes a prefix, and gives the arguments for `wine`.
fn install_wine(machine: &mut Machine, version: Direct3d) -> Vec<String> {
    let program = install_dxvk(machine, version).with_extension("exe");
    machine.unset("DXVK_WSI_DRIVER");
    machine.set("WINEDEBUG", "-all");
    // DXVK's libraries stand beside the program. Wine would offer to download Mono and Gecko.
    machine.set("WINEDLLOVERRIDES", "d3d9,d3d11,dxgi=n;mscoree,mshtml,winemenubuilder.exe=");
    machine.command("wine").args(["wineboot", "--init"]).exits(0);
    vec![program.to_str().unwrap().into()]
}

/// Copies the project, since Godot may write beside it, and gives the arguments for `godot`.
fn install_godot(machine: &Machine) -> Vec<String> {
    machine
        .command("cp")
        .arg("-r")
        .arg(project_file("tests/real-programs/godot"))
        .arg(".")
        .exits(0);
    // The default renderer's shaders take several times as long to compile.
    let method = quick_or_long("mobile", "forward_plus");
    let flags = "--path godot --audio-driver Dummy --rendering-driver vulkan --rendering-method";
    flags.split(' ').chain([method]).map(Into::into).collect()
}

/// Puts Mesa 25's OpenGL, which `scripts/setup lab` unpacks, before the lab's own.
fn use_zink_25(machine: &mut Machine) {
    let drivers = env::var_os("VULKAN_DRIVERS_DIR").unwrap_or("/var/tmp/vulkan-drivers".into());
    let folders = ["zink25", "llvm15"]
        .map(|it| Path::new(&drivers).join(it).join("usr/lib/x86_64-linux-gnu"));
    assert!(folders.iter().all(|it| it.exists()), "Zink 25 is missing: run scripts/setup lab");
    machine.set("LD_LIBRARY_PATH", env::join_paths(folders).unwrap());
    machine.set("zink_shader_object_enable", "true");
}

/// Gives the arguments for `glmark2`.
fn install_zink(machine: &mut Machine, driver: Driver) -> Vec<String> {
    machine.set("MESA_LOADER_DRIVER_OVERRIDE", "zink");
    // Without this, Zink needs DRI3, which Xvfb lacks.
    machine.set("LIBGL_KOPPER_DRI2", "1");
    if driver == Driver::LabLavapipe {
        machine.set("GALLIUM_DRIVER", "zink");
        machine.set("LIBGL_ALWAYS_SOFTWARE", "1");
    }
    let scenes = ["build", "texture", "shading:shading=phong", "bump", "desktop", "shadow"];
    let benchmarks = scenes.map(|scene| format!("--benchmark={scene}:nframes=3"));
    benchmarks.into_iter().chain(["--size=64x64".into()]).collect()
}
