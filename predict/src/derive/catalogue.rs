//! The recorded pipelines taken apart, with the indexes that guessing needs.
//!
//! A part is named by its index in these lists. Everything is added in an order that depends only
//! on content and use counts, so the indices depend on nothing else either.

use std::collections::{BTreeMap, BTreeSet, HashMap, hash_map::Entry};

use ash::vk::ShaderStageFlags as Stage;
use rayon::prelude::*;
use vkwarm_recipe::{Hash, Kind, Reference, schema, spirv::Slot, tree::Node};

use super::{
    Knowledge, Recorded, compatibility,
    parts::{Layout, Settings, Shader, State},
};

/// How many pipelines are decoded at once.
const BATCH_SIZE: usize = 1024;

/// A pipeline, as the indices of its parts in the catalogue.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Parts {
    /// Its shaders, in the order in which they run.
    pub program: Vec<usize>,
    /// The stage settings of each of those shaders.
    pub settings: Vec<usize>,
    pub state: usize,
    pub layout: usize,
}

pub struct Pipeline {
    pub recorded: Recorded,
    pub parts: Parts,
}

/// A part, and the pipelines that have it, the most used first.
pub struct Used<T> {
    pub part: T,
    pub users: Vec<usize>,
}

/// A property that shaders of one stage can have in common, by which similar shaders are looked up.
#[derive(PartialEq, Eq, Hash)]
pub enum Trait {
    Interface(u64),
    Inputs(Vec<Slot>),
    Outputs(Vec<Slot>),
    /// Two neighbouring values of the sketch, and where they are.
    Code(usize, [u32; 2]),
    Any,
}

#[derive(Default)]
pub struct Catalogue {
    /// The recorded pipelines, the most used first.
    pub pipelines: Vec<Pipeline>,
    pub shaders: Vec<Used<Shader>>,
    pub settings: Vec<Settings>,
    pub states: Vec<Used<State>>,
    pub layouts: Vec<Used<Layout>>,
    /// The pipelines of each program, which is a list of shaders that run together.
    pub programs: BTreeMap<Vec<usize>, Vec<usize>>,
    /// The indices of the states and of the layouts, the most used first.
    pub popular: [Vec<usize>; 2],
    /// The shaders of each stage and trait, separately for those that recorded pipelines use and
    /// those that none does.
    pub shaders_with_trait: HashMap<(Stage, Trait, bool), Vec<usize>>,
    /// For graphics and for compute, the chance that a recorded program gets another pipeline.
    pub new_pipeline_chance: [f32; 2],
}

impl Catalogue {
    pub fn learn(knowledge: Knowledge<'_>) -> Self {
        let mut recorded: Vec<_> = knowledge.recorded.iter().collect();
        recorded.sort_by_key(|it| (std::cmp::Reverse(it.uses), it.identity));
        recorded.dedup_by_key(|it| it.identity);
        let mut builder = CatalogueBuilder::default();
        for batch in recorded.chunks(BATCH_SIZE) {
            let nodes: Vec<_> = batch
                .par_iter()
                .filter_map(|&it| Some((it, model(knowledge, it.identity)?)))
                .collect();
            let stages = nodes.iter().flat_map(|it| stages_of(&it.1));
            builder.add_shaders(
                knowledge,
                stages.filter_map(|it| Some(it.get("module").reference()?.hash)),
            );
            for (recorded, node) in nodes {
                builder.add_pipeline(knowledge, recorded, &node);
            }
        }
        builder.add_shaders(knowledge, knowledge.shaders.iter().copied());
        builder.catalogue.indexed()
    }

    fn indexed(mut self) -> Self {
        for (place, shader) in self.shaders.iter().enumerate() {
            for shared in traits(&shader.part) {
                let key = (shader.part.stage, shared, !shader.users.is_empty());
                self.shaders_with_trait.entry(key).or_default().push(place);
            }
        }
        self.popular = [self.by_use(&self.states), self.by_use(&self.layouts)];
        self.new_pipeline_chance = [false, true].map(|is_compute| {
            let of_kind = self.programs.iter().filter(|it| self.is_compute(it.0) == is_compute);
            let (programs, pipelines) =
                of_kind.fold((0, 0), |sum, it| (sum.0 + 1, sum.1 + it.1.len()));
            (pipelines - programs + 1) as f32 / (pipelines + 2) as f32
        });
        self
    }

    fn by_use<T>(&self, parts: &[Used<T>]) -> Vec<usize> {
        let uses = |it: &usize| self.pipelines[*it].recorded.uses.max(1);
        let mut places: Vec<_> = (0..parts.len()).collect();
        places.sort_by_cached_key(|&it| {
            std::cmp::Reverse(parts[it].users.iter().map(uses).fold(0, u64::saturating_add))
        });
        places
    }

    pub fn shader(&self, place: usize) -> &Shader {
        &self.shaders[place].part
    }

    pub fn shaders_of(&self, program: &[usize]) -> Vec<&Shader> {
        program.iter().map(|&it| self.shader(it)).collect()
    }

    pub fn is_compute(&self, program: &[usize]) -> bool {
        self.shader(program[0]).stage == Stage::COMPUTE
    }
}

/// The traits by which `shader` can be looked up, the most specific first.
pub fn traits(shader: &Shader) -> impl Iterator<Item = Trait> {
    use std::hash::{BuildHasher, BuildHasherDefault};
    let interface = &shader.interface;
    let whole = BuildHasherDefault::<xxhash_rust::xxh3::Xxh3>::default().hash_one(interface);
    let code = shader
        .sketch
        .as_chunks()
        .0
        .iter()
        .take(8)
        .enumerate()
        .map(|(at, &pair)| Trait::Code(at, pair));
    let ends = [
        Trait::Inputs(interface.inputs.clone()),
        Trait::Outputs(interface.outputs.clone()),
        Trait::Any,
    ];
    [Trait::Interface(whole)].into_iter().chain(code).chain(ends)
}

/// The stages of a graphics or compute pipeline.
pub fn stages_of(pipeline: &Node) -> impl Iterator<Item = &Node> {
    pipeline.nodes("pStages").chain(pipeline.node("stage"))
}

/// A recorded pipeline that others can be modelled on: one that links nothing and traces no rays.
fn model(knowledge: Knowledge<'_>, identity: Hash) -> Option<Node> {
    let object = (knowledge.object)(identity)
        .filter(|it| matches!(it.kind, Kind::Graphics | Kind::Compute))?;
    let node = Node::decode(&object).ok()?;
    let links = node
        .chained(&schema::PIPELINE_LIBRARY_CREATE_INFO_KHR)
        .is_some_and(|it| it.number("libraryCount") != 0);
    let has_groups =
        node.chained(&schema::GRAPHICS_PIPELINE_SHADER_GROUPS_CREATE_INFO_NV).is_some();
    (!links && !has_groups && stages_of(&node).next().is_some()).then_some(node)
}

/// A catalogue that is being built, with the index of each of its parts by key.
#[derive(Default)]
struct CatalogueBuilder {
    catalogue: Catalogue,
    modules: HashMap<Hash, std::ops::Range<usize>>,
    settings: HashMap<u128, usize>,
    states: HashMap<(u128, u32), usize>,
    layouts: HashMap<Option<Reference>, usize>,
}

impl CatalogueBuilder {
    fn add_shaders(&mut self, knowledge: Knowledge<'_>, hashes: impl Iterator<Item = Hash>) {
        let new: BTreeSet<_> = hashes.filter(|it| !self.modules.contains_key(it)).collect();
        let read = |hash| (knowledge.object)(hash).map(|it| Shader::all_of(hash, &it.bytes));
        let modules: Vec<_> =
            new.into_par_iter().map(|hash| (hash, read(hash).unwrap_or_default())).collect();
        let shaders = &mut self.catalogue.shaders;
        for (hash, entries) in modules {
            self.modules.insert(hash, shaders.len()..shaders.len() + entries.len());
            shaders.extend(entries.into_iter().map(unused));
        }
    }

    fn add_pipeline(&mut self, knowledge: Knowledge<'_>, recorded: &Recorded, node: &Node) {
        let Some(parts) = self.parts(knowledge, recorded.identity, node) else { return };
        let all = &mut self.catalogue;
        let place = all.pipelines.len();
        parts.program.iter().for_each(|&it| all.shaders[it].users.push(place));
        all.states[parts.state].users.push(place);
        all.layouts[parts.layout].users.push(place);
        all.programs.entry(parts.program.clone()).or_default().push(place);
        all.pipelines.push(Pipeline { recorded: recorded.clone(), parts });
    }

    fn parts(
        &mut self,
        knowledge: Knowledge<'_>,
        identity: Hash,
        pipeline: &Node,
    ) -> Option<Parts> {
        let node = |it: Reference| Node::decode(&(knowledge.object)(it.hash)?).ok();
        let stages = stages_of(pipeline).map(|it| Some((self.shader_of(it)?, it)));
        let mut stages = stages.collect::<Option<Vec<_>>>()?;
        let all = &mut self.catalogue;
        stages.sort_by_key(|it| compatibility::rank(all.shader(it.0).stage));
        let mask = stages.iter().fold(Stage::empty(), |mask, it| mask | all.shader(it.0).stage);
        if mask.as_raw().count_ones() as usize != stages.len() {
            return None;
        }
        let settings = stages.iter().map(|(_, stage)| {
            let (key, settings) = Settings::of(stage, identity);
            intern(&mut self.settings, &mut all.settings, key, || Some(settings))
        });
        let settings = settings.collect::<Option<_>>()?;
        let state = || State::of(pipeline, mask, &node).map(unused);
        let reference = pipeline.get("layout").reference();
        let layout =
            || reference.map_or(Some(Layout::default()), |it| Layout::of(it, &node)).map(unused);
        Some(Parts {
            program: stages.iter().map(|it| it.0).collect(),
            settings,
            state: intern(&mut self.states, &mut all.states, State::key(pipeline, mask), state)?,
            layout: intern(&mut self.layouts, &mut all.layouts, reference, layout)?,
        })
    }

    fn shader_of(&self, stage: &Node) -> Option<usize> {
        self.modules.get(&stage.get("module").reference()?.hash)?.clone().find(|&place| {
            let shader = self.catalogue.shader(place);
            shader.name.as_bytes() == stage.get("pName").bytes()
                && stage.number("stage") == u64::from(shader.stage.as_raw())
        })
    }
}

fn unused<T>(part: T) -> Used<T> {
    Used { part, users: Vec::new() }
}

/// The index of the part with this key, which is made and added if it is new.
fn intern<K: Eq + std::hash::Hash, T>(
    places: &mut HashMap<K, usize>,
    parts: &mut Vec<T>,
    key: K,
    make: impl FnOnce() -> Option<T>,
) -> Option<usize> {
    match places.entry(key) {
        Entry::Occupied(found) => Some(*found.get()),
        Entry::Vacant(free) => {
            parts.push(make()?);
            Some(*free.insert(parts.len() - 1))
        }
    }
}
