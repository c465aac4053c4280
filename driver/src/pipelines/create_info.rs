//! A pipeline's create-info of any kind, and an edited copy that leaves the original untouched.

use std::{ffi::c_void, iter, ptr};

use vkwarm_recipe::{
    Kind,
    vk::{
        self, Header, PipelineCreateFlags2CreateInfo as Flags2, StructType, Tagged,
        pipeline_create as flags,
    },
};

use crate::DriverError;

/// Whether creating a pipeline compiles any code. A fast link and a library with no shaders compile
/// none, so a worker stores no code for them and the layer does not look them up.
pub fn compiles_code(kind: Kind, flags: u64, has_shaders: bool, has_libraries: bool) -> bool {
    let optimises = has_libraries && flags & flags::LINK_TIME_OPTIMIZATION_EXT != 0;
    kind != Kind::Graphics || has_shaders || optimises
}

/// The members with which all three kinds of pipeline create-info start.
#[repr(C)]
struct CommonPrefix {
    header: Header,
    flags: u32,
}

/// A valid create-info for a graphics, compute or ray-tracing pipeline.
#[derive(Clone, Copy, Debug)]
pub struct CreateInfo {
    start: *const CommonPrefix,
    kind: Kind,
}

impl CreateInfo {
    /// Wraps `info`. `None` if it is not the create-info of one of the three kinds of pipeline.
    ///
    /// # Safety
    /// `info` must be a valid Vulkan struct, for as long as the result or a copy is used.
    pub unsafe fn new(info: *const c_void) -> Option<Self> {
        // SAFETY: every such struct starts with a header.
        let kind = match unsafe { (*info.cast::<Header>()).s_type } {
            vk::GraphicsPipelineCreateInfo::S_TYPE => Kind::Graphics,
            vk::ComputePipelineCreateInfo::S_TYPE => Kind::Compute,
            vk::RayTracingPipelineCreateInfoKHR::S_TYPE => Kind::RayTracing,
            _ => return None,
        };
        Some(Self { start: info.cast(), kind })
    }

    /// # Safety
    /// `info` must be valid for as long as the result or a copy is used.
    pub(super) unsafe fn of_compute(info: &ash::vk::ComputePipelineCreateInfo) -> Self {
        Self { start: ptr::from_ref(info).cast(), kind: Kind::Compute }
    }

    /// # Safety
    /// `info` must be valid for as long as the result or a copy is used.
    pub(super) unsafe fn of_graphics(info: &ash::vk::GraphicsPipelineCreateInfo) -> Self {
        Self { start: ptr::from_ref(info).cast(), kind: Kind::Graphics }
    }

    /// The kind of pipeline.
    pub fn kind(self) -> Kind {
        self.kind
    }

    /// The pipeline's flags: those of a chained `VkPipelineCreateFlags2CreateInfo` if there is one,
    /// and otherwise the `flags` member.
    pub fn flags(self) -> u64 {
        // SAFETY: the caller of `new` guaranteed that the create-info is valid.
        self.chained::<Flags2>().map_or(unsafe { (*self.start).flags }.into(), |it| it.flags)
    }

    /// Whether the pipeline only links graphics libraries, without optimising across them.
    pub fn is_fast_link(self) -> bool {
        self.links_libraries() && self.flags() & flags::LINK_TIME_OPTIMIZATION_EXT == 0
    }

    /// Whether the pipeline links graphics libraries, and optimises across them.
    pub(super) fn is_optimised_link(self) -> bool {
        self.links_libraries() && !self.is_fast_link()
    }

    /// See [`compiles_code`].
    pub(super) fn compiles(self) -> bool {
        compiles_code(self.kind, self.flags(), self.has_stages(), self.links_libraries())
    }

    /// The parts of a graphics pipeline that it defines, if it says.
    pub(super) fn library_parts(self) -> Option<u32> {
        self.chained::<vk::GraphicsPipelineLibraryCreateInfoEXT>().map(|it| it.flags)
    }

    pub(super) fn links_libraries(self) -> bool {
        self.chained::<vk::PipelineLibraryCreateInfoKHR>().is_some_and(|it| it.library_count > 0)
    }

    /// Whether it is a graphics pipeline with shaders of its own.
    fn has_stages(self) -> bool {
        self.chained::<vk::GraphicsPipelineCreateInfo>().is_some_and(|info| info.stage_count > 0)
    }

    /// The flag of each of its own stages.
    pub(super) fn stages(self) -> Vec<u32> {
        let compute = self.chained::<vk::ComputePipelineCreateInfo>().map(|it| it.stage.stage);
        let graphics = self
            .chained::<vk::GraphicsPipelineCreateInfo>()
            .map(|it| (it.p_stages, it.stage_count));
        let ray_tracing = self
            .chained::<vk::RayTracingPipelineCreateInfoKHR>()
            .map(|it| (it.p_stages, it.stage_count));
        let (first, count) = graphics.or(ray_tracing).unwrap_or((ptr::null(), 0));
        // SAFETY: a valid create-info has as many stages as it counts.
        (0..count as usize).map(|at| unsafe { (*first.add(at)).stage }).chain(compute).collect()
    }

    pub(super) fn as_ptr<T>(self) -> *const T {
        self.start.cast()
    }

    pub(super) fn chained<T: Tagged>(self) -> Option<T> {
        let (found, _) = self.structs().find(|(_, s_type)| *s_type == T::S_TYPE)?;
        // SAFETY: the sType says what the struct is.
        Some(unsafe { *found.cast::<T>() })
    }

    /// The create-info and then its chain, each with its sType.
    fn structs(self) -> impl Iterator<Item = (*const Header, u32)> {
        let mut next = self.start.cast::<Header>();
        iter::from_fn(move || {
            // SAFETY: a valid chain is made of structs with headers, and ends with null.
            let (this, header) = (next, unsafe { next.as_ref() }?);
            next = header.p_next.cast();
            Some((this, header.s_type))
        })
    }
}

/// A copy of a create-info with other flags, and with more structs in its chain.
pub(super) struct EditedCreateInfo {
    /// The copied structs, the create-info first. `u64` is aligned for all of them.
    structs: Vec<Vec<u64>>,
    kind: Kind,
}

impl EditedCreateInfo {
    /// Copies `info`, with the flags in `set` added and those in `clear` removed. `DERIVATIVE` is
    /// always removed: the copy is alone in its call, so no earlier element can be its base.
    pub fn new(info: CreateInfo, set: u64, clear: u64) -> Result<Self, DriverError> {
        let wanted = (info.flags() | set) & !(clear | flags::DERIVATIVE);
        // Reaching a chained flags struct means copying all that comes before it.
        let last = info.structs().position(|(_, s_type)| s_type == Flags2::S_TYPE);
        let mut edited = Self { structs: Vec::with_capacity(4), kind: info.kind };
        for (original, s_type) in info.structs().take(last.unwrap_or(0) + 1) {
            let size = StructType::of(s_type).ok_or(DriverError::UnknownStruct(s_type))?.size;
            // SAFETY: a struct with this sType has this size.
            let copy = unsafe { edited.copy_struct(original.cast(), size) };
            if let [.., previous, _] = &mut edited.structs[..] {
                // SAFETY: each copy starts with a header.
                unsafe { (*previous.as_mut_ptr().cast::<Header>()).p_next = copy.cast() };
            }
        }
        match (last, i32::try_from(wanted)) {
            // SAFETY: that copy is the flags struct.
            (Some(last), _) => unsafe { (*edited.at::<Flags2>(last)).flags = wanted },
            // SAFETY: the first copy is the create-info.
            (None, Ok(wanted)) => unsafe { (*edited.at::<CommonPrefix>(0)).flags = wanted as u32 },
            (None, Err(_)) => edited.chain(Flags2 { flags: wanted, ..Flags2::default() }),
        }
        Ok(edited)
    }

    /// Puts a copy of `extra` at the head of the chain.
    pub fn chain<T: Tagged>(&mut self, extra: T) {
        // SAFETY: `extra` is a whole `T`, and it and the create-info start with headers.
        unsafe {
            let copy = self.copy_struct((&raw const extra).cast(), size_of::<T>());
            let first = self.at::<Header>(0);
            (*copy).p_next = std::mem::replace(&mut (*first).p_next, copy.cast());
        }
    }

    /// The edited create-info, which is valid while this and the original are.
    pub fn info(&self) -> CreateInfo {
        CreateInfo { start: self.structs[0].as_ptr().cast(), kind: self.kind }
    }

    fn at<T>(&mut self, index: usize) -> *mut T {
        self.structs[index].as_mut_ptr().cast()
    }

    /// Copies the struct of `size` bytes at `original` into memory that `self` owns and never
    /// moves. Those bytes must be readable.
    unsafe fn copy_struct(&mut self, original: *const u8, size: usize) -> *mut Header {
        self.structs.push(vec![0; size.div_ceil(8)]);
        let copy = self.at::<u8>(self.structs.len() - 1);
        // SAFETY: the caller vouches for the source, and the copy was just made large enough.
        unsafe { ptr::copy_nonoverlapping(original, copy, size) };
        copy.cast()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const FAIL_ON: u64 = flags::FAIL_ON_PIPELINE_COMPILE_REQUIRED;
    type Feedback = vk::PipelineCreationFeedbackCreateInfo;

    fn compute<T>(flags: u64, next: *const T) -> vk::ComputePipelineCreateInfo {
        let (flags, p_next) = (flags as u32, next.cast());
        vk::ComputePipelineCreateInfo { flags, p_next, layout: 7, ..Default::default() }
    }

    fn edit(
        info: &vk::ComputePipelineCreateInfo,
        set: u64,
    ) -> Result<EditedCreateInfo, DriverError> {
        // SAFETY: the tests keep their structs for as long as the copies.
        EditedCreateInfo::new(
            unsafe { CreateInfo::new(ptr::from_ref(info).cast()) }.unwrap(),
            set,
            FAIL_ON,
        )
    }

    fn chain_of(edited: &EditedCreateInfo) -> Vec<u32> {
        edited.info().structs().skip(1).map(|(_, s_type)| s_type).collect()
    }

    #[test]
    fn a_flags_struct_is_added_only_for_a_bit_that_needs_one() {
        let info = compute(FAIL_ON | flags::DERIVATIVE | flags::DISPATCH_BASE, ptr::null::<u8>());
        for (set, chain) in [(0, vec![]), (flags::CAPTURE_DATA_KHR, vec![Flags2::S_TYPE])] {
            let edited = edit(&info, set).unwrap();
            assert_eq!(edited.info().flags(), flags::DISPATCH_BASE | set);
            assert_eq!(chain_of(&edited), chain);
            // SAFETY: the copy is a compute create-info.
            let copy = unsafe { *edited.info().as_ptr::<vk::ComputePipelineCreateInfo>() };
            assert_eq!(copy.layout, 7);
        }
    }

    #[test]
    fn a_flags_struct_in_the_middle_of_a_chain_is_edited_in_a_copy() {
        let unknown = Header { s_type: 999_999, p_next: ptr::null() };
        let p_next = (&raw const unknown).cast();
        let flags2 = Flags2 { flags: FAIL_ON | 1 << 36, p_next, ..Default::default() };
        let feedback = Feedback { p_next: (&raw const flags2).cast(), ..Default::default() };
        let info = compute(0, &raw const feedback);
        let edited = edit(&info, 0).unwrap();
        assert_eq!(edited.info().flags(), 1 << 36);
        assert_eq!(chain_of(&edited), [Feedback::S_TYPE, Flags2::S_TYPE, 999_999]);
        assert_eq!(flags2.flags, FAIL_ON | 1 << 36);
    }

    #[test]
    fn flags_behind_an_unknown_struct_cannot_be_edited() {
        let flags2 = Flags2::default();
        let unknown = Header { s_type: 999_999, p_next: (&raw const flags2).cast() };
        let refused = edit(&compute(0, &raw const unknown), 0).err();
        assert_eq!(refused, Some(DriverError::UnknownStruct(999_999)));
    }
}
