//! The files and registry values that `vkwarm setup` has written, and what was there before each.

use std::{
    fs, io,
    path::{Path, PathBuf},
};

use serde::{Deserialize, Serialize};
use vkwarm_platform::{
    file,
    registry::{RegistryData, Value},
    temporary,
};
use vkwarm_protocol::{launch::LAYER_NAME, path_bytes};
use vkwarm_store::user_file;

use crate::error::{Error, Result};

/// The first line of a unit or an autostart entry.
pub const HEADER: &str = "# Written by `vkwarm setup`, and removed by its --undo.";

/// What is at a path.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Content {
    Nothing,
    Text(String),
    Link(#[serde(with = "path_bytes")] PathBuf),
    /// A number, which only the registry holds.
    Number(u32),
}

impl Content {
    /// What is at `path` now. Anything that could not be put back is an error.
    pub fn at(path: &Path) -> Result<Self> {
        if let Some(value) = Value::at(path) {
            return Ok(match value.read().map_err(Error::file("read", path))? {
                None => Self::Nothing,
                Some(RegistryData::Text(text)) => Self::Text(text),
                Some(RegistryData::Number(number)) => Self::Number(number),
            });
        }
        let found = match fs::symlink_metadata(path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Self::Nothing),
            Ok(found) if found.is_symlink() => fs::read_link(path).map(Self::Link),
            _ => user_file::read_text(path).and_then(|_| fs::read_to_string(path)).map(Self::Text),
        };
        found.map_err(Error::file("read", path))
    }

    /// Whether `vkwarm setup` wrote it: a file that says so, the link to its unit, or a manifest that turns
    /// our layer on in every program.
    pub fn is_from_setup(&self) -> bool {
        match self {
            Self::Text(text) => {
                text.contains(HEADER)
                    || text.contains(LAYER_NAME) && !text.contains("enable_environment")
            }
            Self::Link(target) => Self::at(target)
                .is_ok_and(|it| matches!(it, Self::Text(text) if text.contains(HEADER))),
            _ => false,
        }
    }

    /// Puts it at `path`, in place of what is there.
    pub fn put(&self, path: &Path) -> Result<()> {
        let folder = path.parent().unwrap_or(path);
        let remove = || {
            fs::remove_file(path)
                .or_else(|it| if it.kind() == io::ErrorKind::NotFound { Ok(()) } else { Err(it) })
        };
        let put = || match (self, Value::at(path)) {
            (Self::Nothing, Some(value)) => value.write(None),
            (Self::Text(text), Some(value)) => value.write(Some(RegistryData::Text(text.clone()))),
            (Self::Number(it), Some(value)) => value.write(Some(RegistryData::Number(*it))),
            (Self::Number(_), None) | (Self::Link(_), Some(_)) => {
                Err(io::ErrorKind::InvalidData.into())
            }
            (Self::Nothing, None) => remove(),
            (Self::Link(target), None) => fs::create_dir_all(folder)
                .and_then(|()| remove())
                .and_then(|()| file::symlink(target, path)),
            (Self::Text(text), None) => {
                fs::create_dir_all(folder)?;
                let draft = temporary::file_in(folder)?;
                fs::write(&draft, text)?;
                draft.as_file().sync_all()?;
                temporary::persist(draft, path)
            }
        };
        put().map_err(Error::file("write", path))
    }
}

/// One file that was written.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Change {
    #[serde(with = "path_bytes")]
    pub path: PathBuf,
    pub before: Content,
    pub after: Content,
}

/// All that `--undo` reverses.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Receipt {
    pub changes: Vec<Change>,
    /// The folders that were made for those files.
    #[serde(with = "path_bytes::list")]
    pub folders: Vec<PathBuf>,
    /// Whether systemd runs the daemon.
    pub uses_systemd: bool,
    /// Whether a daemon was running before.
    pub had_daemon: bool,
    /// Whether the layer is registered for all users, as an administrator's set-up on Windows does.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_for_all_users: bool,
}

impl Receipt {
    /// The receipt at `path`, if there is one.
    pub fn read(path: &Path) -> Result<Option<Self>> {
        let Content::Text(text) = Content::at(&path.canonicalize().unwrap_or(path.into()))? else {
            return Ok(None);
        };
        serde_json::from_str(text.trim_start_matches('\u{feff}')).map(Some).map_err(|error| {
            let path = path.display();
            Error::Usage(format!(
                "{path} is damaged ({error}); deleting it turns the layer off in bare launches"
            ))
        })
    }

    pub fn write(&self, path: &Path) -> Result<()> {
        Content::Text(serde_json::to_string_pretty(self).expect("a receipt is plain data") + "\n")
            .put(path)
    }

    /// Notes the folders that writing `file` will make.
    pub fn note_folders_of(&mut self, file: &Path) {
        if Value::at(file).is_some() {
            return;
        }
        self.folders
            .extend(file.ancestors().skip(1).take_while(|folder| !folder.exists()).map(Into::into));
        self.folders.sort();
        self.folders.dedup();
    }

    /// Removes the folders that were made, unless something else has come into them.
    pub fn remove_empty_folders(&self) {
        self.folders.iter().rev().for_each(|folder| drop(fs::remove_dir(folder)));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_receipt_of_version_1_opens_whole() {
        let text = r#"{"changes": [{"path": "/a", "before": "nothing", "after": {"text": "b"}},
            {"path": "/c", "before": {"link": "/d"}, "after": {"link": "/e"}}],
            "folders": ["/f"], "uses_systemd": true, "had_daemon": true}"#;
        let changes = vec![
            Change {
                path: "/a".into(),
                before: Content::Nothing,
                after: Content::Text("b".into()),
            },
            Change {
                path: "/c".into(),
                before: Content::Link("/d".into()),
                after: Content::Link("/e".into()),
            },
        ];
        let expected = Receipt {
            changes,
            folders: vec!["/f".into()],
            uses_systemd: true,
            had_daemon: true,
            is_for_all_users: false,
        };
        assert_eq!(serde_json::from_str::<Receipt>(text).unwrap(), expected);
    }
}
