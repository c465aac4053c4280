//! Chooses a device's extensions and features. Nothing here calls Vulkan.

use vkwarm_cache_format::Backend;
use vkwarm_recipe::{
    Origin, Profile,
    features::{self, UnknownStruct},
    needs,
};

use super::{
    Enabled, Offer, promoted,
    rules::{self, Role},
};

/// Why a device cannot be made for a back end.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// The GPU lacks a feature, or something that the feature depends on.
    #[error("the {} back end needs {feature}, which this GPU does not offer; choose another with --backend", backend.name())]
    Lacking {
        /// The back end that was asked for.
        backend: Backend,
        /// The feature that the back end needs.
        feature: &'static str,
    },
    /// The program's own create-info cannot be amended.
    #[error(transparent)]
    Chain(#[from] UnknownStruct),
}

/// The extensions and features that a worker enables, to compile as the program of `profile` does.
///
/// A learned profile gets its own extensions and features, as far as the GPU has them in any form.
/// An inferred profile gets its features, and whatever its needs call for. What the GPU lacks is
/// left out, and the pipelines that need it are later reported as unsupported.
pub fn plan(profile: &Profile, offer: &Offer, backend: Backend) -> Result<Enabled, Error> {
    let mut planner = Planner::new(offer, Enabled { version: offer.version, ..Enabled::default() });
    planner.add_all(&profile.extensions);
    planner.add_all(&profile.features);
    if profile.origin == Origin::Learned {
        for name in promoted::substitutes(profile, offer) {
            planner.add(name);
        }
    } else {
        for feature in rules::assumed_features(profile, offer) {
            planner.add(feature);
        }
        let own = planner.enabled.clone();
        for need in profile.needs.iter().filter(|need| !own.meets(need)) {
            planner.add_for_need(need);
        }
    }
    planner.add_backend(backend, Role::Compile)?;
    planner.add(rules::CACHE_CONTROL);
    planner.add(rules::MODULE_IDENTIFIERS);
    Ok(planner.enabled)
}

impl Offer {
    /// Whether a device can be made with all that `backend` needs.
    pub fn has_backend(&self, backend: Backend) -> bool {
        let bare = Enabled { version: self.version, ..Enabled::default() };
        Planner::new(self, bare).add_backend(backend, Role::Compile).is_ok()
    }
}

/// Adds extensions and features to a device, each with all that it depends on or not at all.
pub(super) struct Planner<'a> {
    offer: &'a Offer,
    pub enabled: Enabled,
}

impl<'a> Planner<'a> {
    pub fn new(offer: &'a Offer, enabled: Enabled) -> Self {
        Self { offer, enabled }
    }

    /// Adds what `backend` needs for `role`. Fails if the GPU lacks something that is essential.
    pub fn add_backend(&mut self, backend: Backend, role: Role) -> Result<(), Error> {
        for &need in rules::required_by(backend, role) {
            self.add_for_need(need);
            if !self.enabled.meets(need) {
                return Err(Error::Lacking { backend, feature: need });
            }
        }
        if backend == Backend::PipelineCache {
            self.add_for_need(rules::FEEDBACK);
        }
        Ok(())
    }

    /// Adds one extension or feature, and says whether the device now has it.
    pub fn add(&mut self, name: &str) -> bool {
        let mut added = Vec::new();
        let is_available = self.collect_with_dependencies(name, &mut added);
        if is_available {
            self.enable_all(added);
        }
        is_available
    }

    /// Adds a program's own extensions or features. A name with a missing dependency is deferred,
    /// so that the dependency is first looked for among the other names, and nothing is added that
    /// the program did without.
    fn add_all<'n>(&mut self, names: impl IntoIterator<Item = &'n String>) {
        let mut pending: Vec<_> = names.into_iter().collect();
        let mut before = usize::MAX;
        while pending.len() < before {
            before = pending.len();
            pending.retain(|name| {
                let mut added = Vec::new();
                let is_available = self.collect_with_dependencies(name, &mut added);
                let is_deferred = is_available && added.len() > 1;
                if is_available && !is_deferred {
                    self.enable_all(added);
                }
                is_deferred
            });
        }
        for name in pending {
            self.add(name);
        }
    }

    /// Enables what meets `need`, if the GPU can. A capability such as `Int64Atomics` is allowed by
    /// any of several features, and does not say which the code relies on. So all of those features
    /// are enabled, and an extension only if none of them is available.
    fn add_for_need(&mut self, need: &str) {
        for mut names in needs::alternatives(need) {
            if let (Some(name), None) = (names.next(), names.next())
                && self.offer.features.contains(name)
            {
                self.add(name);
            }
        }
        let mut added = Vec::new();
        if self.collect_for_one_of([need], &mut added) {
            self.enable_all(added);
        }
    }

    fn enable_all(&mut self, added: Vec<&str>) {
        for name in added {
            let Enabled { extensions, features, .. } = &mut self.enabled;
            let set = if self.offer.features.contains(name) { features } else { extensions };
            set.insert(name.to_owned());
        }
    }

    fn has(&self, name: &str, added: &[&str]) -> bool {
        self.enabled.has(name)
            || added.contains(&name)
            || self.offer.instance_extensions.contains(name)
    }

    /// Appends `name` and its missing dependencies to `added`, and says whether all are available.
    /// If they are not, the contents of `added` must be discarded.
    fn collect_with_dependencies<'n>(&self, name: &'n str, added: &mut Vec<&'n str>) -> bool {
        if self.has(name, added) {
            return true;
        }
        if !self.offer.has(name) || self.conflicts(name, added) {
            return false;
        }
        added.push(name);
        if self.offer.features.contains(name) {
            let mut dependencies = rules::FEATURE_DEPENDENCIES.iter().filter(|it| it.0 == name);
            self.collect_for_one_of(features::sources(name).collect::<Vec<_>>(), added)
                && dependencies.all(|it| self.collect_with_dependencies(it.1, added))
        } else {
            let depends = needs::extension(name).and_then(|it| it.depends);
            depends.is_none_or(|need| self.collect_for_one_of([need], added))
        }
    }

    /// Meets one of the needs in `options`: with what is enabled already, or else by appending the
    /// first available alternative to `added`.
    fn collect_for_one_of<'n>(
        &self,
        options: impl AsRef<[&'n str]>,
        added: &mut Vec<&'n str>,
    ) -> bool {
        let options = options.as_ref();
        if options.iter().any(|need| needs::is_met(need, |name| self.has(name, added))) {
            return true;
        }
        let before = added.len();
        options.iter().flat_map(|need| needs::alternatives(need)).any(|mut names| {
            added.truncate(before);
            names.all(|name| self.collect_with_dependencies(name, added))
        })
    }

    fn conflicts(&self, name: &str, added: &[&str]) -> bool {
        let mut both_ways = rules::CONFLICTS.iter().flat_map(|&(a, b)| [(a, b), (b, a)]);
        both_ways
            .any(|(own, other)| own.contains(&name) && other.iter().any(|it| self.has(it, added)))
    }
}
