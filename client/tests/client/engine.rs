//! A test's own engine. It is the test program again, started on a [`Machine`].

use std::{env, ffi::OsStr, fs, ops::Range, path::Path, process::Command, thread};

use ash::vk;
use vkwarm_client::{Layer, Pace, Progress, Session, Title};
use vkwarm_test_program::{
    Gpu, Setup,
    shaders::{self, Module, Number, Shader},
};
use vkwarm_tests::{Driver, Machine, Run, built};

const ROLE: &str = "ENGINE_ROLE";

/// The role that this process was started in, unless it is the test itself.
pub fn role() -> Option<String> {
    env::var(ROLE).ok()
}

/// Adds what starts the present test again, in `role`, to a command that ends with its program.
pub fn in_role<'a>(command: &'a mut Command, role: &str) -> &'a mut Command {
    let test = thread::current().name().unwrap().to_owned();
    command.args(["--exact", &test, "--nocapture"]).env(ROLE, role)
}

/// The command that starts the present test again, in `role`.
pub fn again(machine: &Machine, role: &str) -> Command {
    let mut command = machine.command(env::current_exe().unwrap());
    in_role(&mut command, role);
    command
}

/// Runs `body` as an engine, in a child process on a new machine. Returns that machine in the
/// test's own process, and `None` in the child, which has nothing more to do.
pub fn inside(driver: Driver, body: impl FnOnce()) -> Option<Machine> {
    if role().is_some() {
        body();
        return None;
    }
    let machine = Machine::new(driver);
    again(&machine, "engine").exits(0).says("1 passed");
    Some(machine)
}

pub struct Engine {
    pub layer: Layer,
    pub gpu: Gpu,
}

impl Engine {
    pub fn new(setup: Setup) -> Self {
        let layer = Layer::find(built("vkwarm").parent()).unwrap();
        // Under `vkwarm run` it is a plug-in, which leaves the environment alone.
        if env::var_os("VKWARM_LAYER").is_none() {
            unsafe { layer.enable() }.unwrap();
        }
        Self { layer, gpu: Gpu::new(&Setup { layers: vec![Layer::NAME.into()], ..setup }) }
    }

    pub fn try_open(&self, title: &Title) -> vkwarm_client::Result<Session> {
        let get = self.gpu.instance.fp_v1_0().get_device_proc_addr;
        unsafe { Session::open(&self.layer, self.gpu.device.handle(), get, title) }
    }

    pub fn open(&self, name: &str) -> Session {
        self.try_open(&Title::named(name)).unwrap()
    }

    fn describe(
        &self,
        shader: Shader,
        numbers: Range<u32>,
        with: impl FnOnce(&[vk::ComputePipelineCreateInfo]),
    ) {
        let module = Module::new(&self.gpu, shader);
        let numbers = Vec::from_iter(numbers.map(Number::new));
        with(&Vec::from_iter(numbers.iter().map(|number| self.gpu.compute_info(&module, number))));
    }

    pub fn hand_over(&self, session: &Session, shader: Shader, numbers: Range<u32>) {
        self.describe(shader, numbers, |infos| {
            assert_eq!(unsafe { session.hand_over(infos) }.unwrap(), infos.len());
        });
    }

    /// Creates light pipelines.
    pub fn create(&self, numbers: Range<u32>) {
        self.describe(shaders::LIGHT, numbers, |infos| self.gpu.destroy(self.gpu.compute(infos)));
    }
}

pub fn compile_all(session: &Session) -> Progress {
    session.compile(Pace::Loading, None).unwrap();
    session.wait(None).unwrap()
}

pub fn hits_and_misses(session: &Session) -> (u64, u64) {
    let counts = session.counts().unwrap();
    (counts.hits, counts.misses)
}

/// The children of all of a process's threads.
pub fn children(process: u32) -> Vec<u32> {
    let threads = fs::read_dir(format!("/proc/{process}/task")).into_iter().flatten().flatten();
    let lists = threads.filter_map(|it| fs::read_to_string(it.path().join("children")).ok());
    lists.collect::<String>().split_whitespace().map(|id| id.parse().unwrap()).collect()
}

/// The letter by which Linux tells a process's state, unless it has ended.
pub fn state_of(process: u32) -> Option<char> {
    let figures = fs::read_to_string(format!("/proc/{process}/stat")).ok()?;
    figures.rsplit_once(") ")?.1.chars().next().filter(|&state| state != 'Z')
}

/// What `vkwarm status` says of one cache.
pub fn status(machine: &Machine, flag: &str, value: impl AsRef<OsStr>) -> serde_json::Value {
    machine.vkwarm("status").arg(flag).arg(value).json(0)["caches"][0].take()
}

/// Compiles a C program of this package, as strictly as a careful studio would.
pub fn compile_c(source: &str, output: &Path) {
    let (package, library) = (Path::new(env!("CARGO_MANIFEST_DIR")), built("libvkwarm_client.so"));
    let folder = library.parent().unwrap();
    let mut cc = Command::new("cc");
    cc.args(["-std=c99", "-Wall", "-Wextra", "-pedantic", "-Werror", "-o"]).arg(output);
    cc.arg(package.join(source)).arg("-I").arg(package.join("include")).arg("-L").arg(folder);
    cc.args(["-Xlinker", "-rpath", "-Xlinker"]).arg(folder).args(["-lvkwarm_client", "-lvulkan"]);
    cc.exits(0);
}
