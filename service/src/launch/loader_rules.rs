//! The Vulkan loader's rules for implicit layers: where it looks, and which variables turn one off.
//!
//! On Linux it reads `vulkan/implicit_layer.d` in the user's configuration folder, `XDG_CONFIG_DIRS`, `/etc`,
//! the user's data folder and `XDG_DATA_DIRS`, in that order. A folder that comes twice counts where
//! it comes first, and a layer that is found earlier is nearer to the program.

use std::{
    collections::BTreeMap,
    env,
    ffi::{OsStr, OsString},
    fs,
    path::{Path, PathBuf},
};

use serde::Deserialize;
use vkwarm_platform::os_str;
use vkwarm_protocol::launch::LAYER_NAME;
use vkwarm_store::user_file;

/// The folder of implicit layers' manifests, beneath each folder that the loader searches.
pub const MANIFESTS: &str = "vulkan/implicit_layer.d";
/// Where this is set, loaders from 1.3.296 on look nowhere else.
pub const IMPLICIT_LAYER_PATH: &str = "VK_IMPLICIT_LAYER_PATH";
/// Lists the layers to turn off.
pub const LAYERS_DISABLE: &str = "VK_LOADER_LAYERS_DISABLE";
/// Lists the layers to turn on, whatever [`LAYERS_DISABLE`] says.
pub const LAYERS_ENABLE: &str = "VK_LOADER_LAYERS_ENABLE";
/// Lists the exceptions to [`LAYERS_DISABLE`], for loaders from 1.3.262 on.
pub const LAYERS_ALLOW: &str = "VK_LOADER_LAYERS_ALLOW";

/// Looks up an environment variable.
pub type Variables<'a> = &'a dyn Fn(&str) -> Option<OsString>;

/// The variables that make the loader search `root`, whose path has no colon, after the other layers.
///
/// A recorder such as Steam's must be above our layer to see the program's own calls, so `root` comes
/// last in `XDG_DATA_DIRS`. Scripts often reset that variable, so it is in `XDG_CONFIG_DIRS` as well,
/// behind the later folders whose layers it would otherwise overtake. `VK_ADD_IMPLICIT_LAYER_PATH`
/// would not do: older loaders ignore it, and newer ones search it first.
pub fn search_variables(root: &Path, variable: Variables) -> Vec<(&'static str, OsString)> {
    let list = |name: &str, default: &str| -> Vec<PathBuf> {
        let value = variable(name).filter(|value| !value.is_empty()).unwrap_or(default.into());
        env::split_paths(&value).filter(|folder| folder != Path::new("")).collect()
    };
    let data_dirs = list("XDG_DATA_DIRS", "/usr/local/share:/usr/share");
    let mut data_home = list("XDG_DATA_HOME", "");
    if data_home.is_empty() {
        data_home.extend(list("HOME", "").last().map(|home| home.join(".local/share")));
    }
    let mut later = [vec!["/etc".into()], data_home, data_dirs.clone()].concat();
    later.retain(|folder| folder.join("vulkan").is_dir());
    let last_needed = later.iter().rposition(|folder| has_layer_to_stay_above(folder, variable));
    later.truncate(last_needed.map_or(0, |index| index + 1));

    let join = |folders: Vec<PathBuf>, last: PathBuf| {
        let all = folders.into_iter().chain([last]).map(OsString::from);
        Vec::from_iter(all).join(OsStr::new(":"))
    };
    let config_dirs = [list("XDG_CONFIG_DIRS", "/etc/xdg"), later].concat();
    let mut variables = vec![
        ("XDG_DATA_DIRS", join(data_dirs, root.into())),
        ("XDG_CONFIG_DIRS", join(config_dirs, root.into())),
    ];
    if variable(IMPLICIT_LAYER_PATH).is_some() {
        let folders = join(list(IMPLICIT_LAYER_PATH, ""), root.join(MANIFESTS));
        variables.push((IMPLICIT_LAYER_PATH, folders));
    }
    variables
}

/// The variable that makes a loader from 1.3.296 on read `manifest`, where no folders are searched by
/// default, as on Windows. It names the file, since there the loader lists only ASCII folders.
pub fn file_variable(manifest: &Path, variable: Variables) -> (&'static str, OsString) {
    let is_overridden = variable(IMPLICIT_LAYER_PATH).is_some();
    let name = if is_overridden { IMPLICIT_LAYER_PATH } else { "VK_ADD_IMPLICIT_LAYER_PATH" };
    let others = variable(name).filter(|list| !list.is_empty());
    let all = Vec::from_iter(others.into_iter().chain([manifest.into()]));
    (name, all.join(OsStr::new(os_str::LIST_SEPARATOR)))
}

#[derive(Deserialize)]
struct Manifest {
    layer: Option<Layer>,
    #[serde(default)]
    layers: Vec<Layer>,
}

#[derive(Deserialize)]
struct Layer {
    name: String,
    #[serde(default)]
    enable_environment: BTreeMap<String, String>,
}

/// Whether `folder` has a layer that is switched on, and may care about pipelines. Mesa's own, which
/// nearly every machine has, choose a GPU or pace frames.
fn has_layer_to_stay_above(folder: &Path, variable: Variables) -> bool {
    let files = fs::read_dir(folder.join(MANIFESTS)).into_iter().flatten().flatten();
    let texts = files.filter_map(|file| user_file::read_text(&file.path()).ok());
    let manifests = texts.filter_map(|text| serde_json::from_str::<Manifest>(&text).ok());
    manifests.flat_map(|it| it.layer.into_iter().chain(it.layers)).any(|layer| {
        let is_set =
            |(name, value): (&String, &String)| variable(name).is_some_and(|it| it == **value);
        !layer.name.starts_with("VK_LAYER_MESA_")
            && !layer.name.starts_with(LAYER_NAME)
            && layer.enable_environment.iter().all(is_set)
    })
}

/// Whether `list`, as [`LAYERS_ENABLE`] or [`LAYERS_ALLOW`] has it, takes in our layer.
pub fn lists_our_layer(list: &str) -> bool {
    let name = LAYER_NAME.to_lowercase();
    list.to_lowercase().split(',').any(|glob| {
        let fixed = glob.trim_matches('*');
        match (glob.starts_with('*'), glob.ends_with('*')) {
            (true, true) => name.contains(fixed),
            (true, false) => name.ends_with(fixed),
            (false, true) => name.starts_with(fixed),
            (false, false) => name == fixed || fixed == "~all~",
        }
    })
}

/// Whether `list`, as [`LAYERS_DISABLE`] has it, includes our layer. Only this list allows
/// `~implicit~`.
pub fn disables_our_layer(list: &str) -> bool {
    lists_our_layer(list) || list.split(',').any(|glob| glob.eq_ignore_ascii_case("~implicit~"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_list_of_layers_is_matched_as_the_loader_does() {
        for list in ["~all~", "*", "**", "a,~IMPLICIT~", "*vkwarm*", "VK_LAYER_*", "*precompile"] {
            assert!(disables_our_layer(list), "{list}");
        }
        for list in ["", "~explicit~", "vkwarm", "*vkwarm", "*MESA*,", "vk*precompile"] {
            assert!(!disables_our_layer(list), "{list}");
        }
        assert!(lists_our_layer(LAYER_NAME) && !lists_our_layer("~implicit~"));
    }

    #[test]
    fn a_manifest_joins_the_list_that_the_loader_will_read() {
        let with = |set: &str| file_variable("m".as_ref(), &|it| (it == set).then(|| "a".into()));
        let both = OsString::from(["a", "m"].join(os_str::LIST_SEPARATOR));
        assert_eq!(with(""), ("VK_ADD_IMPLICIT_LAYER_PATH", "m".into()));
        for name in [IMPLICIT_LAYER_PATH, "VK_ADD_IMPLICIT_LAYER_PATH"] {
            assert_eq!(with(name), (name, both.clone()));
        }
    }

    #[test]
    #[cfg(unix)]
    fn only_a_layer_that_is_on_has_its_folder_put_before_ours() {
        let data = tempfile::tempdir().unwrap();
        let manifests = data.path().join(MANIFESTS);
        fs::create_dir_all(&manifests).unwrap();
        let recorder = r#"{"layer": {"name": "VK_LAYER_x", "enable_environment": {"X": "1"}}}"#;
        fs::write(manifests.join("x.json"), recorder).unwrap();
        fs::write(manifests.join("m.json"), r#"{"layers": [{"name": "VK_LAYER_MESA_y"}]}"#)
            .unwrap();
        let lists = |switch: &str| {
            let variable = |name: &str| match name {
                "X" => Some(switch.into()),
                "XDG_DATA_DIRS" => Some(data.path().into()),
                _ => None,
            };
            let values = search_variables(Path::new("/ours"), &variable).into_iter();
            Vec::from_iter(values.map(|(_, value)| value.into_string().unwrap()))
        };
        let (off, on) = (lists("0"), lists("1"));
        let both = format!("{}:/ours", data.path().display());
        assert_eq!([&off[0], &on[0]], [&both; 2]);
        assert!(on[1].starts_with("/etc/xdg:") && on[1].ends_with(&both), "{on:?}");
        assert!(off[1].ends_with(":/ours") && !off[1].ends_with(&both), "{off:?}");
    }
}
