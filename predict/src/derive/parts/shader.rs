//! One entry point of a shader module.

use ash::vk::ShaderStageFlags as Stage;
use vkwarm_recipe::{
    Hash,
    spirv::{BuiltIn, EntryPoint, ExecutionMode as Mode, Interface, Module},
};
use xxhash_rust::xxh3::xxh3_64;

/// The entry points of one module that are looked at. Each costs a pass over the module.
const MAX_ENTRY_POINTS: usize = 64;

/// A kind of primitive, as a topology gives it and a geometry shader takes it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Primitive {
    Points,
    Lines,
    AdjacentLines,
    Triangles,
    AdjacentTriangles,
    Patches,
}

/// The execution modes that the stages of a pipeline must agree on.
#[derive(Clone, Copy, Debug, Default)]
pub struct Modes {
    /// What a geometry shader takes.
    pub input: Option<Primitive>,
    /// Whether it makes points.
    pub makes_points: bool,
    /// Tessellation's subdivision, spacing, winding and patch size, where it declares them.
    pub tessellation: [Option<u32>; 4],
}

#[derive(Debug)]
pub struct Shader {
    pub hash: Hash,
    pub name: String,
    pub stage: Stage,
    pub interface: Interface,
    pub modes: Modes,
    pub workgroup: Option<[u32; 3]>,
    /// Whether specialization can change its interface.
    pub has_specializable_interface: bool,
    /// A MinHash of the shader's debug names and of its runs of opcodes. The share of positions at
    /// which two sketches agree estimates the share of those that the shaders have in common.
    pub sketch: [u32; 32],
}

impl Shader {
    /// The entry points of `code` that graphics and compute pipelines can use.
    pub fn all_of(hash: Hash, code: &[u8]) -> Vec<Self> {
        let Some(module) = Module::parse(code).ok().filter(Module::has_every_callee) else {
            return Vec::new();
        };
        let wanted = Stage::ALL_GRAPHICS | Stage::COMPUTE | Stage::TASK_EXT | Stage::MESH_EXT;
        let entries = module.entry_points.iter().filter(|it| wanted.intersects(it.stage()));
        entries.take(MAX_ENTRY_POINTS).map(|entry| Self::of(hash, &module, entry)).collect()
    }

    fn of(hash: Hash, module: &Module<'_>, entry: &EntryPoint<'_>) -> Self {
        let interface = module.interface(entry, &|_| None);
        // Every constant is set to a length that no array has by default, so a specialized array
        // changes the interface.
        let has_specializable_interface = !interface.constants.is_empty()
            && module.interface(entry, &|_| Some(7919)) != interface;
        let has_workgroup = !Stage::ALL_GRAPHICS.contains(entry.stage());
        Self {
            hash,
            name: entry.name.to_owned(),
            stage: entry.stage(),
            modes: modes(module, entry),
            workgroup: has_workgroup.then(|| module.workgroup(entry, &|_| None).size).flatten(),
            sketch: sketch(module, entry),
            interface,
            has_specializable_interface,
        }
    }

    pub fn writes_point_size(&self) -> bool {
        self.interface.built_ins_written.contains(&(BuiltIn::PointSize as u32))
    }

    /// How similar the two shaders are, in their interfaces and their code. Only the ratios between
    /// such values have a meaning.
    pub fn likeness(&self, other: &Self) -> f32 {
        let places = self.sketch.iter().zip(&other.sketch).filter(|&(&a, &b)| a.min(b) != u32::MAX);
        let (same, all) =
            places.fold((0u8, 0u8), |(same, all), (a, b)| (same + u8::from(a == b), all + 1));
        let code = f32::from(same) / f32::from(all.max(1));
        let (a, b) = (&self.interface, &other.interface);
        let agreements = [
            a.inputs == b.inputs,
            a.outputs == b.outputs,
            a.bindings == b.bindings,
            a.push_constants == b.push_constants,
            a.constants == b.constants,
        ];
        let shape: f32 = agreements.iter().map(|&agrees| if agrees { 1.0 } else { 0.25 }).product();
        shape * (0.25 + 0.75 * code).powi(5)
    }
}

fn modes(module: &Module<'_>, entry: &EntryPoint<'_>) -> Modes {
    let has = |mode| module.mode(entry, mode).is_some();
    let one_of = |modes: &[Mode]| modes.iter().find(|&&it| has(it)).map(|&it| it as u32);
    let inputs = [
        (Mode::InputPoints, Primitive::Points),
        (Mode::InputLines, Primitive::Lines),
        (Mode::InputLinesAdjacency, Primitive::AdjacentLines),
        (Mode::Triangles, Primitive::Triangles),
        (Mode::InputTrianglesAdjacency, Primitive::AdjacentTriangles),
    ];
    Modes {
        input: inputs.into_iter().find(|it| has(it.0)).map(|it| it.1),
        makes_points: has(Mode::OutputPoints) || has(Mode::PointMode),
        tessellation: [
            one_of(&[Mode::Triangles, Mode::Quads, Mode::Isolines]),
            one_of(&[Mode::SpacingEqual, Mode::SpacingFractionalEven, Mode::SpacingFractionalOdd]),
            one_of(&[Mode::VertexOrderCw, Mode::VertexOrderCcw]),
            module.mode(entry, Mode::OutputVertices).map(|it| it[0]),
        ],
    }
}

fn sketch(module: &Module<'_>, entry: &EntryPoint<'_>) -> [u32; 32] {
    let runs = module.opcodes(entry).scan(0u64, |run, opcode| {
        *run = (*run << 16 | u64::from(opcode)) & 0xffff_ffff_ffff;
        Some(xxh3_64(&run.to_le_bytes()))
    });
    let mut sketch = [u32::MAX; 32];
    for hash in runs.chain(module.names().map(|name| xxh3_64(name.as_bytes()))) {
        let place = &mut sketch[hash as usize % 32];
        *place = (*place).min((hash >> 32) as u32);
    }
    sketch
}
