//! The program name and version that are written into a seed.

use vkwarm_cache_format::{Snapshot, seed::Program};
use vkwarm_recipe::Application;

use crate::{cache::Cache, error::Result, home::DEFAULT_APP, program_version};

const UNNAMED: &str = "unnamed";

/// The program that a cache's recordings are of. No part of the cache's path is in its name.
pub fn of_cache(cache: &Cache, snapshot: &Snapshot, version: Option<&str>) -> Result<Program> {
    let profiles = snapshot.profiles()?.into_values();
    let latest_vulkan_name =
        profiles.filter_map(|it| Some((it.last_use, it.profile.application.name?))).max();
    let app = cache.app.clone().filter(|app| app != DEFAULT_APP);
    let version = match version {
        Some(version) => Some(version.into()),
        None => program_version::launched(snapshot)?
            .or(program_version::imported(snapshot)?.pop())
            .or(program_version::highest(snapshot)?),
    };
    Ok(Program {
        name: app.or(latest_vulkan_name.map(|(_, name)| name)).unwrap_or(UNNAMED.into()),
        version,
    })
}

/// A program as it named itself to Vulkan.
pub fn of_application(application: &Application) -> Program {
    let name = application.name.clone().unwrap_or(UNNAMED.into());
    Program { name, version: program_version::to_text(application.version) }
}
