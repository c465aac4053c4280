//! The counts that describe a seed to a user.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::Path,
};

use serde::Serialize;
use vkwarm_recipe::{Application, Kind};

use super::{
    Program, Result,
    error::within,
    head::Head,
    item::Item,
    limits::{MAX_OBJECTS, MAX_SHADERS},
};
use crate::{Source, file::frame::field};

/// What a seed holds.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Summary {
    /// The file's size in bytes.
    pub size: u64,
    /// What it was recorded from. A merged seed can have several.
    pub programs: BTreeSet<Program>,
    /// The application infos of the seed's profiles.
    pub applications: BTreeSet<Application>,
    /// How many profiles it has.
    pub profiles: u64,
    /// How many generations it has.
    pub generations: u64,
    /// How many pipelines it has.
    pub pipelines: u64,
    /// How many of them are of each kind.
    pub kinds: BTreeMap<Kind, u64>,
    /// How many of them were predicted.
    pub derived: u64,
    /// How many shaders it has the code of.
    pub shaders: u64,
    /// How many shaders its recipes refer to without the seed having their code.
    pub missing_shaders: u64,
}

/// Counts items, in a seed's order.
pub struct Counter {
    pub summary: Summary,
    objects: u64,
    /// The first eight bytes of each shader's hash, which is enough to count distinct shaders.
    shaders: BTreeSet<u64>,
}

impl Counter {
    pub fn new(head: &Head) -> Self {
        let summary = Summary {
            programs: head.programs.clone(),
            applications: head.profiles.values().map(|it| it.application.clone()).collect(),
            profiles: head.profiles.len() as u64,
            generations: head.generations.len() as u64,
            ..Summary::default()
        };
        Self { summary, objects: 0, shaders: BTreeSet::new() }
    }

    pub fn add(&mut self, item: &Item, path: &Path) -> Result<()> {
        let summary = &mut self.summary;
        if item.object.kind == Kind::Shader {
            summary.shaders += 1;
            self.shaders.insert(u64::from_le_bytes(field(&item.hash.0, 0)));
        }
        for reference in item.object.references().unwrap_or_default() {
            let start = u64::from_le_bytes(field(&reference.hash.0, 0));
            summary.missing_shaders +=
                u64::from(reference.kind == Kind::Shader && self.shaders.insert(start));
        }
        if let Some(usage) = &item.usage {
            summary.pipelines += 1;
            summary.derived += u64::from(usage.source == Source::Derived);
            *summary.kinds.entry(item.object.kind).or_default() += 1;
        }
        self.objects += 1;
        within(path, "its number of objects", self.objects, MAX_OBJECTS)?;
        within(path, "its number of shaders", self.shaders.len() as u64, MAX_SHADERS)
    }
}
