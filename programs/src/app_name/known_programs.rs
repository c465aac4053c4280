//! Which app each program had when it was last launched, so that a bare launch and a launch under
//! `vkwarm run` find the same cache although one names a script and the other its game.
//!
//! There is one small file for each program. Deleting them loses no recording.

use std::{
    fs, io,
    path::{Path, PathBuf},
};

use serde::{Deserialize, Serialize};
use vkwarm_platform::temporary;
use vkwarm_protocol::{home::Home, launch::Program, user_file};
use vkwarm_recipe::Hash;

use crate::wine_path::lower_case;

/// A program, and the app that its launches use.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct KnownProgram {
    /// The program.
    pub program: Program,
    /// Its app.
    pub app: String,
    /// Whether a bare launch named the app. Only then does `vkwarm run` take the name over.
    pub is_from_bare_launch: bool,
}

impl KnownProgram {
    /// What is known of `program`.
    pub fn read(home: &Home, program: &Program) -> Option<Self> {
        read_file(&path_of(home, program))
    }

    /// All known programs, in no order.
    pub fn all(home: &Home) -> Vec<Self> {
        let files = temporary::entries(&folder(home), |name| name.ends_with(".json"));
        files.iter().filter_map(|file| read_file(file)).collect()
    }

    /// Stores it, unless it is stored already.
    pub fn write(&self, home: &Home) -> io::Result<()> {
        if Self::read(home, &self.program).as_ref() != Some(self) {
            fs::create_dir_all(folder(home))?;
            let draft = temporary::file_in(&folder(home))?;
            fs::write(&draft, serde_json::to_string_pretty(self)? + "\n")?;
            temporary::persist(draft, &path_of(home, &self.program))?;
        }
        Ok(())
    }
}

/// Frees the programs of `app`, so that their next launches name them afresh.
pub fn forget(home: &Home, app: &str) {
    for known in KnownProgram::all(home).iter().filter(|known| known.app == app) {
        let _ = fs::remove_file(path_of(home, &known.program));
    }
}

fn folder(home: &Home) -> PathBuf {
    home.data.join("programs")
}

/// The name is part of the key, because several games can be links to one engine.
fn path_of(home: &Home, program: &Program) -> PathBuf {
    let name = lower_case(program.name.as_ref());
    let key =
        Hash::of_value(&(program.path.as_os_str().as_encoded_bytes(), name.as_encoded_bytes()));
    folder(home).join(format!("{key}.json"))
}

fn read_file(path: &Path) -> Option<KnownProgram> {
    serde_json::from_str(&user_file::read_text(path).ok()?).ok()
}
