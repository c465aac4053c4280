//! The facts about one create-info from which the rules decide which members Vulkan ignores.

use ash::vk::{ATTACHMENT_UNUSED, Format};

use crate::vk::{self, DynamicState, library_part, shader_stage};

pub const VERTEX_INPUT: u32 = library_part::VERTEX_INPUT_INTERFACE_EXT;
pub const PRE_RASTER: u32 = library_part::PRE_RASTERIZATION_SHADERS_EXT;
pub const FRAGMENT_SHADER: u32 = library_part::FRAGMENT_SHADER_EXT;
pub const FRAGMENT_OUTPUT: u32 = library_part::FRAGMENT_OUTPUT_INTERFACE_EXT;
pub const ALL_PARTS: u32 = VERTEX_INPUT | PRE_RASTER | FRAGMENT_SHADER | FRAGMENT_OUTPUT;

pub const MESH_STAGES: u32 = shader_stage::TASK_EXT | shader_stage::MESH_EXT;
pub const TESSELLATION_STAGES: u32 =
    shader_stage::TESSELLATION_CONTROL | shader_stage::TESSELLATION_EVALUATION;

const _: () = assert!(DynamicState::ALL.len() <= u128::BITS as usize);

/// Which state of a create-info applies, as `applicable_state` found it. Cleaned structs may point
/// into the context, so it must not move during a capture.
#[derive(Default)]
pub struct Context {
    /// The pipeline's flags, without those that only say how the creating call behaves.
    pub flags: u64,
    pub dynamic: DynamicStates,
    /// The library parts whose state this create-info gives itself, not through linked libraries.
    pub parts: u32,
    /// The stages in `pStages`.
    pub stages: u32,
    /// Whether primitives are always discarded before rasterization.
    pub discards: bool,
    pub uses_layout: bool,
    pub uses_render_pass: bool,
    pub uses_depth_state: bool,
    pub uses_blend_state: bool,
    pub uses_blend_constants: bool,
    pub uses_advanced_blending: bool,
    /// Whether the shading rate is given as NVIDIA's enum, and not as a fragment size.
    pub uses_shading_rate_enum: bool,
    /// For a `VkRenderPassCreateInfo2`, the aspects and uses of its attachments.
    pub attachments: Attachments,
    /// A blank blend state to store in place of an ignored one, where earlier versions of Vulkan
    /// require the pointer to be valid.
    pub blank_blend_state: Option<vk::PipelineColorBlendStateCreateInfo>,
}

/// Which of the two aspects a format has. A colour format has neither.
#[derive(Clone, Copy, Default)]
pub struct Aspects {
    pub depth: bool,
    pub stencil: bool,
}

impl Aspects {
    pub fn of_format(format: u32) -> Self {
        let (depth, stencil) = match Format::from_raw(format.cast_signed()) {
            Format::D16_UNORM | Format::X8_D24_UNORM_PACK32 | Format::D32_SFLOAT => (true, false),
            Format::S8_UINT => (false, true),
            Format::D16_UNORM_S8_UINT | Format::D24_UNORM_S8_UINT | Format::D32_SFLOAT_S8_UINT => {
                (true, true)
            }
            _ => (false, false),
        };
        Self { depth, stencil }
    }

    pub fn is_stencil_only(self) -> bool {
        self.stencil && !self.depth
    }
}

/// Facts about the first 64 attachments of a render pass, as one bit for each. A later attachment
/// counts as having both aspects and giving no shading rate, so no member is cleared because of it.
#[derive(Default)]
pub struct Attachments {
    lack_depth: u64,
    lack_stencil: u64,
    give_shading_rate: u64,
}

fn bit(attachment: u32) -> u64 {
    1u64.unbounded_shl(attachment)
}

impl Attachments {
    pub fn add(&mut self, attachment: u32, Aspects { depth, stencil }: Aspects) {
        self.lack_depth |= if depth { 0 } else { bit(attachment) };
        self.lack_stencil |= if stencil { 0 } else { bit(attachment) };
    }

    pub fn add_shading_rate(&mut self, attachment: u32) {
        self.give_shading_rate |= bit(attachment);
    }

    /// The aspects of an attachment. `VK_ATTACHMENT_UNUSED` has neither.
    pub fn aspects(&self, attachment: u32) -> Aspects {
        let has = |lacking: u64| attachment != ATTACHMENT_UNUSED && lacking & bit(attachment) == 0;
        Aspects { depth: has(self.lack_depth), stencil: has(self.lack_stencil) }
    }

    pub fn gives_shading_rate(&self, attachment: usize) -> bool {
        self.give_shading_rate & bit(attachment as u32) != 0
    }
}

/// A set of dynamic states, and the same as a sorted list.
pub struct DynamicStates {
    bits: u128,
    sorted: [u32; DynamicState::ALL.len()],
}

impl Default for DynamicStates {
    fn default() -> Self {
        Self { bits: 0, sorted: [0; _] }
    }
}

impl DynamicStates {
    /// Adds `values` to the set. Fails with the first value that is no known dynamic state.
    pub fn fill(&mut self, values: &[u32]) -> Result<(), u32> {
        for &value in values {
            self.bits |= 1 << DynamicState::from_raw(value).ok_or(value)? as u32;
        }
        let mut rest = self.bits;
        for place in &mut self.sorted[..self.bits.count_ones() as usize] {
            *place = DynamicState::ALL[rest.trailing_zeros() as usize].as_raw();
            rest &= rest - 1;
        }
        Ok(())
    }

    pub fn sorted(&self) -> &[u32] {
        &self.sorted[..self.bits.count_ones() as usize]
    }
}

impl Context {
    pub fn is_dynamic(&self, state: DynamicState) -> bool {
        self.dynamic.bits >> state as u32 & 1 != 0
    }

    /// Whether a switch can be on in some draw: it is `enabled`, or `state` makes it dynamic.
    pub fn may_enable(&self, state: DynamicState, enabled: u32) -> bool {
        enabled != 0 || self.is_dynamic(state)
    }

    /// Whether the create-info gives any of these library parts.
    pub fn has(&self, parts: u32) -> bool {
        self.parts & parts != 0
    }

    pub fn uses_heaps(&self) -> bool {
        self.flags & vk::pipeline_create::DESCRIPTOR_HEAP_EXT != 0
    }

    pub fn ignores_blend_attachments(&self) -> bool {
        use DynamicState::{ColorBlendEnable, ColorBlendEquation, ColorWriteMask};
        [ColorBlendEnable, ColorBlendEquation, ColorWriteMask].iter().all(|&it| self.is_dynamic(it))
    }

    /// Gives `member` the value `neutral` if `state` is dynamic.
    pub fn reset<T>(&self, state: DynamicState, member: &mut T, neutral: T) {
        if self.is_dynamic(state) {
            *member = neutral;
        }
    }
}
