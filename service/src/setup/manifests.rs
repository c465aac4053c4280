//! The layer's manifests, in the places where the Vulkan loader finds them.

use std::path::{Path, PathBuf};

use vkwarm_platform::registry;
use vkwarm_protocol::launch::{MAY_LOAD_IN_ALL_PROGRAMS, manifest, manifest_for_all_programs};
use vkwarm_store::Context;

use super::receipt::Content;
use crate::{
    error::{Error, Result},
    launch::{layer_setup, loader_rules::MANIFESTS},
};

/// A path, what is to be there, and its purpose.
type Wanted = (PathBuf, Content, &'static str);

/// All that shows the layer to the loader. Only Windows can do so `for_all_users`.
pub fn wanted(for_all_users: bool, context: &Context) -> Result<Vec<Wanted>> {
    let library = layer_setup::library(&context.startup);
    let library = library.map_err(|missing| Error::Usage(missing.to_string()))?;
    match MAY_LOAD_IN_ALL_PROGRAMS {
        true => in_data_folder(library, context),
        false => in_registry(&library, for_all_users, context),
    }
}

/// A manifest for each width that is installed, which loads the layer into every program.
fn in_data_folder(library: PathBuf, context: &Context) -> Result<Vec<Wanted>> {
    let startup = &context.startup;
    let own =
        (library, layer_setup::MANIFEST, usize::BITS as u8, "turns the layer on in your programs");
    let bits32 = layer_setup::bits32_library(startup).map(|library| {
        (library, layer_setup::BITS32_MANIFEST, 32, "turns it on in your 32-bit programs")
    });
    let manifest = |(library, name, bits, purpose): (PathBuf, &str, u8, _)| {
        let text = manifest_for_all_programs(&as_named(&library, context)?, bits);
        Ok((startup.data_home().join(MANIFESTS).join(name), Content::Text(text), purpose))
    };
    [own].into_iter().chain(bits32).map(manifest).collect()
}

/// A manifest that loads the layer only where `vkwarm run` sets its variable, and the value that
/// registers it.
fn in_registry(library: &Path, for_all_users: bool, context: &Context) -> Result<Vec<Wanted>> {
    // An administrator's programs must not follow a manifest that a plain user can change.
    let folder = match context.startup.non_empty_variable("ProgramFiles") {
        _ if !for_all_users => context.home()?.folders().data.clone(),
        Some(folder) => Path::new(&folder).join("vkwarm"),
        None => return Err(Error::Usage("the variable ProgramFiles is not set".into())),
    };
    let path = folder.join(layer_setup::MANIFEST);
    let value = registry::layer_path(&path, for_all_users)
        .map(|value| (value, Content::Number(0), "shows it to the Vulkan loader"));
    let text = Content::Text(manifest(&as_named(library, context)?, usize::BITS as u8));
    Ok([(path, text, "describes the layer")].into_iter().chain(value).collect())
}

fn as_named(library: &Path, context: &Context) -> Result<String> {
    context.startup.link_folders.for_manifest(library).map_err(Error::file("link to", library))
}
