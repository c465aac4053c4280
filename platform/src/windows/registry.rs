//! Values of the registry, named by paths.

use std::{
    ffi::OsString,
    io,
    path::{Path, PathBuf},
};

use windows_registry::{CURRENT_USER, Key, LOCAL_MACHINE, Type};
use windows_sys::Win32::Foundation::ERROR_FILE_NOT_FOUND;

use super::{command_line, file, token};
use crate::types::RegistryData;

const USER: &str = "HKEY_CURRENT_USER";
const MACHINE: &str = "HKEY_LOCAL_MACHINE";
/// The key whose values are named after implicit layers' manifests. One that holds 0 is in force.
const LAYERS: &str = r"Software\Khronos\Vulkan\ImplicitLayers";
/// The key whose values are the command lines that a login starts.
const LOGIN: &str = r"Software\Microsoft\Windows\CurrentVersion\Run";

/// A value of the registry, which need not exist.
pub struct Value {
    root: &'static Key,
    key: String,
    name: String,
}

impl Value {
    /// The value that `path` names, unless that is the path of a file.
    pub fn at(path: &Path) -> Option<Self> {
        let (root, rest) = path.to_str()?.split_once('\\')?;
        let (key, name) = rest.split_once(r"\\")?;
        let root = match root {
            USER => CURRENT_USER,
            MACHINE => LOCAL_MACHINE,
            _ => return None,
        };
        Some(Self { root, key: key.into(), name: name.into() })
    }

    /// What it holds, if it exists.
    pub fn read(&self) -> io::Result<Option<RegistryData>> {
        let read = || {
            let key = self.root.open(&self.key)?;
            match key.get_type(&self.name)? {
                Type::U32 => key.get_u32(&self.name).map(RegistryData::Number),
                _ => key.get_string(&self.name).map(RegistryData::Text),
            }
        };
        unless_missing(read())
    }

    /// Sets it to `data`, or removes it.
    pub fn write(&self, data: Option<RegistryData>) -> io::Result<()> {
        let written = self.root.create(&self.key).and_then(|key| match data {
            Some(RegistryData::Text(text)) => key.set_string(&self.name, text),
            Some(RegistryData::Number(number)) => key.set_u32(&self.name, number),
            None => key.remove_value(&self.name),
        });
        unless_missing(written).map(drop)
    }
}

fn unless_missing<T>(result: windows_registry::Result<T>) -> io::Result<Option<T>> {
    // The lower half of an `HRESULT` is the error code that it was made from.
    match result.map_err(|error| error.code().0 & 0xFFFF) {
        Ok(value) => Ok(Some(value)),
        Err(code) if code.cast_unsigned() == ERROR_FILE_NOT_FOUND => Ok(None),
        Err(code) => Err(io::Error::from_raw_os_error(code)),
    }
}

/// The path of the value that registers the implicit layer of `manifest`, once it holds 0.
pub fn layer_path(manifest: &Path, for_all_users: bool) -> Option<PathBuf> {
    // The loader reads the value's name in the ANSI code page, and then takes it for UTF-8.
    let manifest = file::with_ascii_names(manifest);
    let root = if for_all_users { MACHINE } else { USER };
    Some(format!(r"{root}\{LAYERS}\\{}", manifest.display()).into())
}

/// Whether the loader cannot find a layer in this process and its children. In an administrator's
/// programs it looks only among the layers of all users, and none has this `manifest_name`.
pub fn is_layer_hidden(manifest_name: &str) -> bool {
    let is_registered = |key: Key| {
        let mut manifests = key.values().into_iter().flatten().map(|(name, _)| PathBuf::from(name));
        manifests.any(|path| path.ends_with(manifest_name) && path.is_file())
    };
    token::is_elevated() && !LOCAL_MACHINE.open(LAYERS).is_ok_and(is_registered)
}

/// The path and the text of the value `name` that starts `command` at this user's login.
pub fn login_entry(name: &str, command: &[OsString]) -> Option<(PathBuf, String)> {
    let line = command_line::join(command).to_string_lossy().into();
    Some((format!(r"{USER}\{LOGIN}\\{name}").into(), line))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_whose_name_is_a_path_is_set_read_and_removed() {
        let value = Value::at(r"HKEY_CURRENT_USER\Software\vkwarm-test\\\\host\é.json".as_ref());
        let value = value.unwrap();
        assert_eq!(value.name, r"\\host\é.json");
        let [number, text] = [RegistryData::Number(0), RegistryData::Text("é".into())];
        for data in [Some(number), Some(text), None, None] {
            value.write(data.clone()).unwrap();
            assert_eq!(value.read().unwrap(), data);
        }
        CURRENT_USER.remove_tree(&value.key).unwrap();
        assert!(value.read().unwrap().is_none() && Value::at(r"C:\a\\b".as_ref()).is_none());
    }

    #[test]
    fn a_users_layer_is_registered_by_an_ascii_path_even_before_its_folder_is_made() {
        let folder = tempfile::tempdir().unwrap();
        let manifest = folder.path().join(r"José\vkwarm\vkwarm.json");
        std::fs::create_dir(folder.path().join("José")).unwrap();
        let value = Value::at(&layer_path(&manifest, false).unwrap()).unwrap();
        std::fs::create_dir(manifest.with_file_name("")).unwrap();
        std::fs::write(&manifest, "{}").unwrap();
        assert_eq!(std::fs::read(&value.name).unwrap(), b"{}");
        // A drive can have short names turned off, as Wine's never do.
        assert!(value.name.is_ascii() || !super::super::machine::is_wine(), "{}", value.name);
        assert_eq!(
            layer_path(&manifest, false),
            Some(format!(r"{USER}\{LAYERS}\\{}", value.name).into())
        );
    }
}
