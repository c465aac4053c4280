//! What is done with an object once a file has given it up: the recipe decoder, needs, and
//! SPIR-V reflection.

use std::fs;

use bumpalo::Bump;
use vkwarm_cache_format::{KnownProfile, Record};
use vkwarm_recipe::{
    Facts, Kind, Known, Object, Reference,
    foz::{self, Imported, Inputs},
    materialise, needs,
    spirv::{self, Module},
    tree::{Canonicaliser, Node},
};

use crate::records;

macro_rules! shaders {
    ($($name:literal),*) => {
        &[$(include_bytes!(concat!("../../program/shaders/", $name, ".spv"))),*]
    };
}

pub const SHADERS: &[&[u8]] = shaders![
    "light.comp",
    "sampling.comp",
    "draw.vert",
    "draw.frag",
    "draw.mesh",
    "ray.rgen",
    "ray.rchit",
    "ray.rmiss"
];

/// Says whether the object was understood.
pub fn check(object: &Object) -> bool {
    let _ = (object.references(), object.flags(), Known::of(object), needs::of_object(object));
    if object.kind == Kind::Shader { check_shader(&object.bytes) } else { check_recipe(object) }
}

fn check_shader(code: &[u8]) -> bool {
    let extent = spirv::extent(code);
    assert!(extent.length.is_none_or(|length| length <= code.len()));
    let Ok(module) = Module::parse(code) else { return false };
    let _ = (module.uses_subgroups(), module.has_every_callee(), module.names().count());
    for entry in module.entry_points.iter().take(4) {
        let _ = (entry.stage(), module.opcodes(entry).count());
        for value in [None, Some(u32::MAX)] {
            let interface = module.interface(entry, &|_| value);
            let _ = interface
                .inputs
                .iter()
                .chain(&interface.outputs)
                .map(|it| it.span())
                .max_by_key(|it| it.end);
            let _ = module.workgroup(entry, &|_| value);
        }
    }
    true
}

/// Whatever capture writes must decode, and capturing it again must change nothing.
fn check_recipe(object: &Object) -> bool {
    let _ = materialise(object, &Bump::new(), |_| Some(1));
    let Ok(tree) = Node::decode(object) else { return false };
    let known = |Reference { kind, hash }| Some(Known { kind, hash, facts: Facts::default() });
    let mut canonicaliser = Canonicaliser::default();
    if let Ok((once, _)) = canonicaliser.run(&tree, known) {
        let (twice, _) = canonicaliser.run(&Node::decode(&once).unwrap(), known).unwrap();
        assert_eq!(once, twice, "an identity changes on its way through a worker");
    }
    true
}

/// A small generated archive.
pub fn archive(seed: u64, compressed: bool) -> Vec<u8> {
    let game = vkwarm_bench::Options::game(if seed % 3 == 1 { 6 } else { 2 });
    let (compute_percent, library_percent) = [(0, 0), (0, 100), (100, 0)][seed as usize % 3];
    let options = vkwarm_bench::Options {
        seed,
        compressed,
        compute_percent,
        library_percent,
        shader_steps: 2,
        ..game
    };
    let mut bytes = Vec::new();
    vkwarm_bench::generate(&options, &mut bytes).unwrap();
    bytes
}

/// The recordings of [`archive`].
pub fn recordings(seed: u64) -> Vec<Record> {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, archive(seed, false)).unwrap();
    let mut all = Vec::new();
    let sink = |item| {
        all.extend(match item {
            Imported::Object { object, .. } => Some(Record::Object(object)),
            Imported::Profile(profile) => {
                Some(Record::Profile(KnownProfile { profile, last_use: 1 }))
            }
            Imported::Pipeline(it) => {
                let mut usage = records::usage(2);
                (usage.kind, usage.profiles) = (it.kind, it.profiles);
                Some(Record::Usage { identity: it.identity, usage })
            }
            _ => None,
        });
        Ok::<_, ()>(())
    };
    foz::import(&Inputs::find(&[file.path().into()]).unwrap(), sink).unwrap();
    all
}
