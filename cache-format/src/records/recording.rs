//! What is known about how a program uses its pipelines.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use vkwarm_recipe::{Hash, Kind, Profile};

/// How a pipeline came into the cache, the most certain first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Source {
    /// The layer recorded the program creating the pipeline.
    Recorded,
    /// The pipeline was imported from a seed or a `.foz`.
    Seed,
    /// The pipeline was predicted from the program's shaders and other pipelines.
    Derived,
}

/// One pipeline's history. Only a pipeline that has a usage is compiled.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Usage {
    /// Which kind of pipeline it is.
    pub kind: Kind,
    /// How the pipeline came into the cache.
    pub source: Source,
    /// The profiles of the devices that created it.
    pub profiles: BTreeSet<Hash>,
    /// The generations that created it.
    pub generations: BTreeSet<Hash>,
    /// How often it was created.
    pub uses: u64,
    /// Its earliest place among the pipelines of a launch or an archive, from 0.
    pub first_use: u64,
    /// When it was last created, in Unix seconds; 0 if that is not known.
    pub last_use: u64,
    /// Its hashes in `.foz` archives.
    pub foz_names: BTreeSet<u64>,
    /// The debug name that the program gave it.
    pub name: Option<String>,
}

impl Usage {
    /// Makes this the union of both histories, with the larger count. The order of the two does
    /// not matter.
    pub fn unite(&mut self, other: &Self) {
        self.kind = self.kind.min(other.kind);
        self.source = self.source.min(other.source);
        self.profiles.extend(&other.profiles);
        self.generations.extend(&other.generations);
        self.uses = self.uses.max(other.uses);
        self.first_use = self.first_use.min(other.first_use);
        self.last_use = self.last_use.max(other.last_use);
        self.foz_names.extend(&other.foz_names);
        self.name = self.name.take().into_iter().chain(other.name.clone()).min();
    }
}

/// The launches in which a program created a shader.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ShaderUse {
    /// The generations that created it.
    pub generations: BTreeSet<Hash>,
    /// When it was last created, in Unix seconds.
    pub last_use: u64,
}

impl ShaderUse {
    /// Makes this the union of both histories.
    pub fn unite(&mut self, other: &Self) {
        self.generations.extend(&other.generations);
        self.last_use = self.last_use.max(other.last_use);
    }
}

/// The versions under which pipelines were seen. Generations decide which pipelines are compiled
/// first, and which are too old to be compiled.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Generation {
    /// `VkApplicationInfo::engineVersion`.
    pub engine_version: u32,
    /// `VkApplicationInfo::applicationVersion`.
    pub application_version: u32,
    /// The caller's own tag.
    pub tag: Option<String>,
}

impl Generation {
    /// The hash by which usages refer to this generation.
    pub fn id(&self) -> Hash {
        Hash::of_value(self)
    }
}

/// A profile, and when a program last made a device with it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct KnownProfile {
    /// The profile.
    pub profile: Profile,
    /// Unix seconds; 0 for a profile that was only imported.
    pub last_use: u64,
}

impl KnownProfile {
    /// Adds the needs of `other`, a record of the same profile, and keeps the later time of use.
    pub fn unite(&mut self, other: &Self) {
        self.profile.needs.extend(other.profile.needs.iter().cloned());
        self.last_use = self.last_use.max(other.last_use);
    }
}
