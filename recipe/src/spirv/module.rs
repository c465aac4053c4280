//! A module's structure, capabilities, extensions and entry points.

use std::{collections::BTreeMap, fmt};

use ash::vk::ShaderStageFlags;
use spirv::{Capability, ExecutionMode, ExecutionModel, Op};

use super::instruction::{HEADER_WORDS, Instruction, Word, instructions};

/// The first bytes of every module.
pub const MAGIC: [u8; 4] = spirv::MAGIC_NUMBER.to_le_bytes();

/// The largest id bound that SPIR-V lets a module rely on. Drivers allocate by the bound.
pub const MAX_BOUND: u32 = 4_194_303;

/// Why some bytes are not a SPIR-V module.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// The length, magic number or version word is wrong.
    #[error("it does not start with a SPIR-V header, or is not a whole number of words")]
    Header,
    /// The id bound is 0 or too large.
    #[error("its id bound of {0} is not between 1 and {MAX_BOUND}")]
    Bound(u32),
    /// An instruction is empty, cut off or out of place.
    #[error("the instruction at word {0} is empty, cut off or out of place")]
    Instruction(usize),
    /// Something that every module has is not there.
    #[error("it has no {0}")]
    Missing(&'static str),
}

/// A SPIR-V version.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Version(pub u8, pub u8);

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "SPIR-V {}.{}", self.0, self.1)
    }
}

/// A function that a pipeline can name.
#[derive(Clone, Copy, Debug)]
pub struct EntryPoint<'a> {
    /// Its name.
    pub name: &'a str,
    model: u32,
    pub(super) function: u32,
    pub(super) interface: &'a [Word],
}

impl EntryPoint<'_> {
    /// The stage that it is written for; empty if Vulkan has no such stage.
    pub fn stage(&self) -> ShaderStageFlags {
        use ExecutionModel as Model;
        match Model::from_u32(self.model) {
            Some(Model::Vertex) => ShaderStageFlags::VERTEX,
            Some(Model::TessellationControl) => ShaderStageFlags::TESSELLATION_CONTROL,
            Some(Model::TessellationEvaluation) => ShaderStageFlags::TESSELLATION_EVALUATION,
            Some(Model::Geometry) => ShaderStageFlags::GEOMETRY,
            Some(Model::Fragment) => ShaderStageFlags::FRAGMENT,
            Some(Model::GLCompute) => ShaderStageFlags::COMPUTE,
            Some(Model::TaskNV | Model::TaskEXT) => ShaderStageFlags::TASK_EXT,
            Some(Model::MeshNV | Model::MeshEXT) => ShaderStageFlags::MESH_EXT,
            Some(Model::RayGenerationKHR) => ShaderStageFlags::RAYGEN_KHR,
            Some(Model::IntersectionKHR) => ShaderStageFlags::INTERSECTION_KHR,
            Some(Model::AnyHitKHR) => ShaderStageFlags::ANY_HIT_KHR,
            Some(Model::ClosestHitKHR) => ShaderStageFlags::CLOSEST_HIT_KHR,
            Some(Model::MissKHR) => ShaderStageFlags::MISS_KHR,
            Some(Model::CallableKHR) => ShaderStageFlags::CALLABLE_KHR,
            _ => ShaderStageFlags::empty(),
        }
    }

    /// Its execution model, if this reader knows it.
    pub fn model(&self) -> Option<ExecutionModel> {
        ExecutionModel::from_u32(self.model)
    }
}

/// A module whose structure is sound.
#[derive(Clone, Debug)]
pub struct Module<'a> {
    /// The version in its header.
    pub version: Version,
    /// The capabilities that it declares, by number.
    pub capabilities: Vec<u32>,
    /// The SPIR-V extensions that it declares.
    pub extensions: Vec<&'a str>,
    /// Its entry points.
    pub entry_points: Vec<EntryPoint<'a>>,
    /// Execution modes by function and mode.
    modes: BTreeMap<(u32, u32), Instruction<'a>>,
    /// The instructions before the first function.
    pub(super) preamble: &'a [Word],
    /// Each function's instructions, by its id.
    pub(super) functions: BTreeMap<u32, &'a [Word]>,
}

impl<'a> Module<'a> {
    /// Reads `bytes`, which must be exactly one module.
    pub fn parse(bytes: &'a [u8]) -> Result<Self, Error> {
        let (words, []) = bytes.as_chunks() else { return Err(Error::Header) };
        let mut module = Self {
            version: header(words)?.0,
            capabilities: Vec::new(),
            extensions: Vec::new(),
            entry_points: Vec::new(),
            modes: BTreeMap::new(),
            preamble: &words[HEADER_WORDS..],
            functions: BTreeMap::new(),
        };
        module.split_functions(words)?;
        module.read_preamble()?;
        if module.entry_points.iter().any(|entry| !module.functions.contains_key(&entry.function)) {
            return Err(Error::Missing("function for one of its entry points"));
        }
        Ok(module)
    }

    /// The entry point that a pipeline's stage names.
    pub fn entry_point(&self, name: &str, stage: ShaderStageFlags) -> Option<&EntryPoint<'a>> {
        self.entry_points.iter().find(|entry| entry.name == name && entry.stage() == stage)
    }

    /// The first three operands of an entry point's execution mode, if it declares the mode.
    pub fn mode(&self, entry: &EntryPoint<'_>, mode: ExecutionMode) -> Option<[u32; 3]> {
        let found = self.modes.get(&(entry.function, mode as u32))?;
        Some([found.at(2), found.at(3), found.at(4)])
    }

    /// Whether it declares a capability for subgroup operations.
    pub fn uses_subgroups(&self) -> bool {
        let all = Capability::GroupNonUniform as u32..=Capability::GroupNonUniformQuad as u32;
        self.capabilities.iter().any(|it| all.contains(it))
    }

    fn split_functions(&mut self, words: &'a [Word]) -> Result<(), Error> {
        let mut open = None;
        let mut at = HEADER_WORDS;
        while at < words.len() {
            let (instruction, rest) =
                Instruction::split(&words[at..]).ok_or(Error::Instruction(at))?;
            let next = words.len() - rest.len();
            match (instruction.op(), open) {
                (Op::Function, None) => {
                    if self.functions.is_empty() {
                        self.preamble = &words[HEADER_WORDS..at];
                    }
                    open = Some((instruction.at(1), at));
                }
                (Op::FunctionEnd, Some((id, start))) => {
                    self.functions.insert(id, &words[start..next]);
                    open = None;
                }
                (Op::Function | Op::FunctionEnd, _) => return Err(Error::Instruction(at)),
                _ => {}
            }
            at = next;
        }
        open.map_or(Ok(()), |_| Err(Error::Missing("end to its last function")))
    }

    fn read_preamble(&mut self) -> Result<(), Error> {
        let mut has_memory_model = false;
        let mut at = HEADER_WORDS;
        for instruction in instructions(self.preamble) {
            let string = |index| instruction.string(index).ok_or(Error::Instruction(at));
            match instruction.op() {
                Op::Capability => self.capabilities.push(instruction.at(0)),
                Op::Extension => self.extensions.push(string(0)?.0),
                Op::MemoryModel => has_memory_model = true,
                Op::EntryPoint => {
                    let (name, after) = string(2)?;
                    self.entry_points.push(EntryPoint {
                        name,
                        model: instruction.at(0),
                        function: instruction.at(1),
                        interface: &instruction.operands[after..],
                    });
                }
                Op::ExecutionMode | Op::ExecutionModeId => {
                    self.modes.insert((instruction.at(0), instruction.at(1)), instruction);
                }
                _ => {}
            }
            at += instruction.operands.len() + 1;
        }
        if has_memory_model { Ok(()) } else { Err(Error::Missing("memory model")) }
    }
}

/// The version and id bound in the header at the start of `words`.
pub(super) fn header(words: &[Word]) -> Result<(Version, u32), Error> {
    let Some(&[MAGIC, [0, minor, major @ 1..=u8::MAX, 0], _, bound, _]) = words.first_chunk()
    else {
        return Err(Error::Header);
    };
    match u32::from_le_bytes(bound) {
        bound @ 1..=MAX_BOUND => Ok((Version(major, minor), bound)),
        bound => Err(Error::Bound(bound)),
    }
}
