//! The targets file. `docs/studios/prebuild.md` describes it.

use std::{
    collections::BTreeMap,
    ffi::OsString,
    path::{Path, PathBuf},
};

use serde::Deserialize;
use toml::Spanned;
use vkwarm_cache_format::{Backend, Stamp};
use vkwarm_platform::os_str::LIST_SEPARATOR;
use vkwarm_store::user_file::{self, ConfigError};

use super::target::{RequiredPath, Target};

/// The variables whose values are lists of paths.
const PATH_LISTS: &[&str] = &[
    "DRIRC_CONFIGDIR",
    "LD_LIBRARY_PATH",
    "LD_PRELOAD",
    "VK_ADD_DRIVER_FILES",
    "VK_DRIVER_FILES",
    "VK_ICD_FILENAMES",
    "VK_LAYER_PATH",
];
/// The variable that a target's `manifest` sets.
pub const MANIFEST: &str = "VK_DRIVER_FILES";

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    #[serde(default)]
    target: BTreeMap<String, Entry>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Entry {
    manifest: Option<Spanned<Text>>,
    device: Option<Text>,
    backend: Option<Backend>,
    #[serde(default)]
    environment: BTreeMap<String, Spanned<Text>>,
    stamp: Option<Stamp>,
}

/// A string, or a number that is read as a string.
#[derive(Deserialize)]
#[serde(transparent)]
struct Text(#[serde(deserialize_with = "text")] String);

fn text<'de, D: serde::Deserializer<'de>>(value: D) -> Result<String, D::Error> {
    user_file::like_flag(value, |text| match text.contains('\0') {
        true => Err("it may not hold a NUL".into()),
        false => Ok(text.into()),
    })
}

/// The targets in `text`, which is the file `path`. Relative paths start from `folder`.
pub fn parse(text: &str, path: &Path, folder: &Path) -> Result<Vec<Target>, ConfigError> {
    let file: File = user_file::parse_toml(text, path)?;
    let line_ends = text.match_indices('\n').map(|(offset, _)| offset).collect();
    let source = Source { path, folder, line_ends };
    file.target.into_iter().map(|(name, entry)| source.target(name, entry)).collect()
}

struct Source<'a> {
    path: &'a Path,
    folder: &'a Path,
    line_ends: Vec<usize>,
}

impl Source<'_> {
    fn target(&self, name: String, entry: Entry) -> Result<Target, ConfigError> {
        let Entry { manifest, device, backend, environment, stamp } = entry;
        let device = device.map(|device| device.0);
        let (file, (variables, required_files, folders)) = (self.path.into(), Default::default());
        let mut target =
            Target { name, variables, device, backend, stamp, file, required_files, folders };
        let manifest = manifest.map(|manifest| (MANIFEST.to_owned(), manifest));
        for (name, value) in manifest.into_iter().chain(environment) {
            let line = 1 + self.line_ends.partition_point(|&end| end < value.span().start);
            self.set(&mut target, name, &value.get_ref().0, line).map_err(|message| {
                ConfigError::Mistake { path: self.path.into(), line, message }
            })?;
        }
        Ok(target)
    }

    fn set(
        &self,
        target: &mut Target,
        name: String,
        text: &str,
        line: usize,
    ) -> Result<(), String> {
        if name.is_empty() || name.contains(['=', '\0']) {
            return Err(format!("{name:?} is not a variable's name"));
        }
        if target.variables.contains_key(&name) {
            return Err(format!("`manifest` sets {name}; give only one of the two"));
        }
        let mut value = OsString::from(text);
        if PATH_LISTS.contains(&&*name) {
            let paths = self.paths(&name, text)?;
            value = std::env::join_paths(&paths).map_err(|error| error.to_string())?;
            let needed = paths.into_iter().filter(|path| path.is_absolute());
            let need = |file| RequiredPath { file, named_in: self.path.into(), line };
            if name == MANIFEST || name == "LD_PRELOAD" {
                target.required_files.extend(needed.map(need));
            } else if name == "LD_LIBRARY_PATH" {
                target.folders.extend(needed.map(need));
            }
        }
        target.variables.insert(name, value);
        Ok(())
    }

    fn paths(&self, name: &str, list: &str) -> Result<Vec<PathBuf>, String> {
        // The dynamic linker splits this list at spaces too, and searches for a bare name.
        let is_preload = name == "LD_PRELOAD";
        let entries = list.split(|it| LIST_SEPARATOR.contains(it) || is_preload && it == ' ');
        let resolve = |entry: &str| match is_preload && !entry.contains('/') {
            true => entry.into(),
            false => self.folder.join(entry),
        };
        let paths: Vec<_> = entries.filter(|entry| !entry.is_empty()).map(resolve).collect();
        match paths.iter().find(|path| is_preload && path.to_string_lossy().contains(' ')) {
            Some(path) => Err(format!("{path:?} cannot be preloaded, as its path has a space")),
            None if paths.is_empty() && name == MANIFEST => Err("expected a path".into()),
            None => Ok(paths),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parsed(text: &str, folder: &str) -> Result<Vec<Target>, String> {
        parse(text, Path::new("f"), Path::new(folder)).map_err(|error| error.to_string())
    }

    #[test]
    #[cfg(unix)]
    fn relative_paths_start_from_the_file() {
        let text = "\u{feff}[target.a]\r\nmanifest = 'icd.json'\r\ndevice = 1\r\n\
            [target.a.environment]\r\nLD_LIBRARY_PATH = 'lib:/opt'\r\n\
            LD_PRELOAD = 'bare.so lib/shim.so'\r\nRADV_DEBUG = 'a/b'\r\n";
        let [target] = &parsed(text, "/ci").unwrap()[..] else { panic!() };
        assert_eq!(target.device.as_deref(), Some("1"));
        let values = ["/ci/lib:/opt", "bare.so:/ci/lib/shim.so", "a/b", "/ci/icd.json"];
        assert!(target.variables.values().eq(values), "{target:?}");
        let required_files =
            target.required_files.iter().map(|need| (need.file.to_str().unwrap(), need.line));
        assert!(required_files.eq([("/ci/icd.json", 2), ("/ci/lib/shim.so", 6)]));
    }

    #[test]
    #[cfg(windows)]
    fn a_drive_letter_does_not_split_a_path() {
        let targets = parsed(r"target.a.manifest = 'D:\a.json;b.json'", r"C:\ci").unwrap();
        assert!(targets[0].variables.values().eq([r"D:\a.json;C:\ci\b.json"]), "{targets:?}");
    }

    #[test]
    fn a_mistake_is_reported_with_its_line() {
        for (text, line, word) in [
            ("\n[targets.a]", 2, "targets"),
            ("[target.a]\nmanifets = 'x'", 2, "manifets"),
            ("[target.a]\nmanifest = ''", 2, "a path"),
            ("[target.a]\n\nbackend = 'best'", 3, "pipeline-cache"),
            ("[target.a]\n[target.a]", 2, "duplicate"),
            ("[target.a]\n[target.a.stamp]\nvendor = 1", 2, "device"),
            ("[target.a.environment]\nA = true", 2, "in quotes"),
            ("[target.a.environment]\nA = \"\\u0000\"", 2, "NUL"),
            ("[target.a.environment]\n'A=B' = 'c'", 2, "name"),
            ("[target.a.environment]\n\nLD_PRELOAD = './a.so'", 3, "space"),
            ("[target.a]\nmanifest = 'x'\nenvironment.VK_DRIVER_FILES = 'y'", 3, "only one"),
        ] {
            let message = parsed(text, "/my ci").unwrap_err();
            assert!(message.starts_with(&format!("f, line {line}: ")), "{message}");
            assert!(message.contains(word), "{message}");
        }
    }

    #[test]
    fn the_example_is_a_targets_file() {
        let targets = parsed(include_str!("../../../examples/targets.toml"), "/ci").unwrap();
        assert!(targets.iter().map(|target| &target.name).eq(["navi21", "navi31"]));
    }
}
