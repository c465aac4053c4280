//! What to generate, and the presets.

/// What to generate. The same options give the same bytes, and asking for more pipelines only
/// appends to them.
#[derive(Clone, Debug)]
pub struct Options {
    /// How many distinct pipelines, libraries included.
    pub pipelines: u64,
    /// Archives with different seeds share no shader.
    pub seed: u64,
    /// The application's name.
    pub application: String,
    /// The percentage of families that are compute. Each of their pipelines has its own
    /// specialization constant, so the compiler can share nothing between them.
    pub compute_percent: u8,
    /// The percentage of families that are graphics libraries and their links. The rest are whole
    /// graphics pipelines.
    pub library_percent: u8,
    /// How many pipelines share a family's shaders. Graphics families run out of states at 432,
    /// and links at 24.
    pub family_size: u32,
    /// The vector operations in a shader, give or take a quarter. They set its compile time.
    pub shader_steps: u32,
    /// Whether entries are compressed, as a recorder's are.
    pub compressed: bool,
}

impl Options {
    /// An archive like a game's: mostly graphics, with some compute, libraries and links.
    pub fn game(pipelines: u64) -> Self {
        Self {
            pipelines,
            seed: 0,
            application: "vkwarm-bench".to_owned(),
            compute_percent: 10,
            library_percent: 25,
            family_size: 12,
            shader_steps: 40,
            compressed: true,
        }
    }

    /// Pipelines that are quick to compile, and that every driver supports: there are no libraries.
    pub fn portable(pipelines: u64) -> Self {
        let (compute_percent, library_percent, family_size, shader_steps) = (35, 0, 4, 12);
        Self {
            compute_percent,
            library_percent,
            family_size,
            shader_steps,
            ..Self::game(pipelines)
        }
    }

    /// Compute pipelines that are quick to compile.
    pub fn compute(pipelines: u64) -> Self {
        Self { compute_percent: 100, ..Self::portable(pipelines) }
    }

    /// Compute pipelines whose code holds over 15 KB of random constants, so that their binaries
    /// stay large even where the driver compresses them.
    pub fn large_compute(pipelines: u64) -> Self {
        Self { family_size: 100, shader_steps: 1300, ..Self::compute(pipelines) }
    }

    /// The options that give `samples/sample.foz`.
    pub fn sample() -> Self {
        Self { application: "vkwarm-sample".to_owned(), compressed: false, ..Self::portable(20) }
    }
}
