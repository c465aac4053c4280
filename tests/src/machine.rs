//! A machine that has never seen vkwarm.

use std::{
    collections::BTreeMap,
    ffi::{OsStr, OsString},
    fs,
    path::PathBuf,
    process::{Command, Stdio},
};

use tempfile::TempDir;
use vkwarm_bench::Options;
use vkwarm_fault_driver::{Fault, Installed, install};

use crate::{Driver, built};

/// The commands of `vkwarm` that start workers, and take a target for them.
const TAKE_A_TARGET: [&str; 11] = [
    "compact",
    "daemon",
    "doctor",
    "inspect",
    "plan",
    "precompile",
    "pull",
    "push",
    "run",
    "stats",
    "verify",
];

/// An empty home and one driver. Commands run in its folder, and see no other environment.
///
/// With a driver of the lab they run inside its root, as children of the process that is started.
pub struct Machine {
    folder: TempDir,
    driver: Option<Driver>,
    variables: BTreeMap<OsString, OsString>,
    faults: Option<Installed>,
}

impl Machine {
    /// A machine with `driver`, whose own disk cache is off.
    pub fn new(driver: Driver) -> Self {
        let mut machine = Self::with_the_systems_drivers();
        machine.install(driver);
        machine
    }

    /// A machine on which the Vulkan loader finds whatever is installed.
    pub fn with_the_systems_drivers() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let mut machine = Self { folder, driver: None, variables: BTreeMap::new(), faults: None };
        fs::create_dir(machine.path("home")).unwrap();
        machine.set("HOME", machine.path("home"));
        machine.set("VKWARM_HOME", machine.path("vkwarm"));
        machine.set("MESA_SHADER_CACHE_DISABLE", "true");
        machine
    }

    /// Changes the driver, and keeps the files.
    pub fn install(&mut self, driver: Driver) {
        self.driver = Some(driver);
        self.unset("GALLIVM_PERF");
        self.unset("LD_LIBRARY_PATH");
        self.unset("RADV_FORCE_FAMILY");
        driver.variables().into_iter().for_each(|(name, value)| self.set(name, value));
    }

    /// Wraps the driver, which must be RADV, in one that has these faults.
    pub fn inject(&mut self, faults: &[Fault]) {
        self.inject_into("libvulkan_radeon.so", faults);
    }

    /// Wraps the driver in `library` in one that has these faults.
    pub fn inject_into(&mut self, library: &str, faults: &[Fault]) {
        assert!(!self.is_in_lab(), "with-lab would choose the real driver again");
        let installed = install(&self.path("faults"), library, faults).unwrap();
        installed.variables().for_each(|(name, value)| self.set(name, value));
        self.faults = Some(installed);
    }

    /// How often the injected [counters](Fault::counter) have been reached.
    pub fn counted(&self) -> u64 {
        self.faults.as_ref().expect("a counter was injected").occasions().unwrap()
    }

    /// Generates an archive in the machine's folder.
    pub fn generate(&self, name: &str, options: &Options) {
        vkwarm_bench::generate_file(options, &self.path(name)).unwrap();
    }

    /// Sets a variable for all later commands.
    pub fn set(&mut self, name: impl AsRef<OsStr>, value: impl AsRef<OsStr>) {
        self.variables.insert(name.as_ref().into(), value.as_ref().into());
    }

    /// Removes a variable for all later commands.
    pub fn unset(&mut self, name: &str) {
        self.variables.remove(OsStr::new(name));
    }

    /// A path in the machine's folder.
    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// Writes a file in the machine's folder, with the folders that it needs.
    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
    }

    /// The cache file of `app`.
    pub fn cache(&self, app: &str) -> PathBuf {
        self.path(&format!("vkwarm/apps/{app}/cache.vkw"))
    }

    /// Any program, to be run on this machine.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = match self.driver {
            Some(driver) => driver.command(program),
            None => Command::new(program),
        };
        command.env_clear().envs(&self.variables).current_dir(self.folder.path());
        command.stdin(Stdio::null());
        command
    }

    /// `vkwarm`, with `arguments` split at white space. In the lab, workers get its target.
    pub fn vkwarm(&self, arguments: &str) -> Command {
        let mut command = self.command(built("vkwarm"));
        let mut arguments: Vec<_> = arguments.split_whitespace().collect();
        if self.is_in_lab() && arguments.first().is_some_and(|it| TAKE_A_TARGET.contains(it)) {
            arguments.insert(1, "--target=lab");
        }
        command.args(arguments);
        command
    }

    fn is_in_lab(&self) -> bool {
        self.driver.is_some_and(Driver::is_in_lab)
    }
}
