//! Walks the parts of the parsed vk.xml that belong to desktop Vulkan.

use vulkan_registry::{
    Extension, ExtensionContent, ExtensionsContent, FeatureContent, Registry, RegistryContent,
    Require,
};

/// Whether an `api` or `supported` attribute includes desktop Vulkan.
pub fn is_vulkan(api: &Option<String>) -> bool {
    api.as_ref().is_none_or(|list| list.split(',').any(|api| api == "vulkan"))
}

/// The published extensions.
pub fn extensions(registry: &Registry) -> impl Iterator<Item = &Extension> {
    let all = registry.contents.iter().flat_map(|content| match content {
        RegistryContent::Extensions(extensions) => extensions.contents.as_slice(),
        _ => &[],
    });
    all.map(|ExtensionsContent::Extension(it)| it).filter(|it| is_vulkan(&it.supported))
}

/// Every `<require>` block of a version, or of an extension, which is given with it.
pub fn requirements(registry: &Registry) -> impl Iterator<Item = (Option<&Extension>, &Require)> {
    let versions = registry.contents.iter().flat_map(|content| match content {
        RegistryContent::Feature(version) if is_vulkan(&version.api) => version.contents.as_slice(),
        _ => &[],
    });
    let of_versions = versions.filter_map(|content| match content {
        FeatureContent::Require(require) => Some((None, require)),
        _ => None,
    });
    let of_extensions = extensions(registry).flat_map(|extension| {
        extension.contents.iter().filter_map(move |content| match content {
            ExtensionContent::Require(require) => Some((Some(extension), require)),
            _ => None,
        })
    });
    of_versions.chain(of_extensions).filter(|(_, require)| is_vulkan(&require.api))
}
