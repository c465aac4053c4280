//! The test's side: sets the driver up in a folder.

use std::{
    ffi::OsString,
    fs::{self, File},
    io::{self, Write},
    path::Path,
};

use rustix::fs::{CWD, Mode};

use crate::fault::{Fault, PLAN_VARIABLE, Plan};

/// A fault driver that is ready to be loaded. Its schedules last until this is dropped.
pub struct Installed {
    variables: Vec<(&'static str, OsString)>,
    /// Each schedule, and how many digits it began with.
    schedules: Vec<(File, u64)>,
}

impl Installed {
    /// The environment that selects the driver. Set it after that of the real one.
    pub fn variables(&self) -> impl Iterator<Item = (&'static str, OsString)> {
        self.variables.clone().into_iter()
    }

    /// How many occasions the faults that have a schedule have had, in all processes together.
    pub fn occasions(&self) -> io::Result<u64> {
        self.schedules
            .iter()
            .map(|(fifo, digits)| Ok(digits - rustix::io::ioctl_fionread(fifo)?))
            .sum()
    }
}

/// Sets up, in `folder`, a driver that wraps `library` and has `faults`.
///
/// A sandboxed worker can write nothing that the next one sees. It can, though, read in the
/// loader's manifest folders, and reading from a FIFO uses up what was read. So each schedule
/// waits in a FIFO there, and every occasion takes one digit.
pub fn install(folder: &Path, library: &str, faults: &[Fault]) -> io::Result<Installed> {
    let schedules = folder.join("vulkan/icd.d");
    fs::create_dir_all(&schedules)?;
    let scheduled = faults.iter().enumerate().filter(|(_, fault)| !fault.schedule.is_empty());
    let fifos = scheduled
        .map(|(index, fault)| filled_fifo(&schedules.join(index.to_string()), &fault.schedule))
        .collect::<io::Result<_>>()?;

    // Cargo keeps it up to date in `deps`, where the tests are and below the other programs.
    let (program, name) = (std::env::current_exe()?, "libvkwarm_fault_driver.so");
    let built = Some(program.with_file_name("deps").join(name)).filter(|path| path.exists());
    let built = built.unwrap_or_else(|| program.with_file_name(name));
    let manifest = folder.join("fault_icd.json");
    let description = serde_json::json!({
        "file_format_version": "1.0.0",
        "ICD": { "library_path": built.canonicalize()?, "api_version": "1.4.305" },
    });
    fs::write(&manifest, description.to_string())?;

    let plan = Plan { library: library.into(), faults: faults.into(), schedules };
    let variables = vec![
        ("VK_DRIVER_FILES", manifest.into()),
        ("XDG_CONFIG_DIRS", folder.into()),
        (PLAN_VARIABLE, serde_json::to_string(&plan)?.into()),
    ];
    Ok(Installed { variables, schedules: fifos })
}

fn filled_fifo(path: &Path, digits: &str) -> io::Result<(File, u64)> {
    if path.exists() {
        fs::remove_file(path)?;
    }
    rustix::fs::mkfifoat(CWD, path, Mode::RUSR | Mode::WUSR)?;
    let mut fifo = File::options().read(true).write(true).open(path)?;
    fifo.write_all(digits.as_bytes())?;
    Ok((fifo, digits.len() as u64))
}
