//! Create-infos as a program writes them. They use ash's structs, whose layouts do not come from
//! our generator.

#![allow(unsafe_code)]

use std::{collections::HashMap, ffi::c_void, ptr};

use ash::vk::{self as ash_vk, Handle};
use bumpalo::Bump;
use vkwarm_recipe::{
    Hash, Kind, Known, Reference,
    capture::{Capture, CaptureError, Resolver},
    materialise,
    schema::STRUCTS,
    tree::Node,
    vk::{self, StructType, pipeline_create, shader_stage},
};

use crate::{hostile::allocated_by, samples::*};

const CODE: [u32; 1] = [shader_stage::COMPUTE.to_le()];
const IDENTIFIER: &[u8] = b"identifier";

/// A program's handles. The one identifier that it knows is that of the compute stage's shader.
#[derive(Default)]
pub struct Handles(HashMap<u64, Known>);

impl Handles {
    pub fn of(&mut self, store: &Store, reference: Reference) -> u64 {
        let handle = self.0.len() as u64 + 1;
        self.0.insert(handle, resolve(&store.known, reference).unwrap());
        handle
    }

    /// Captures `info`, which the test has made of that kind and valid wherever it is not ignored.
    pub fn capture<T>(&mut self, kind: Kind, info: *const T) -> Result<Vec<u8>, CaptureError> {
        // SAFETY: see above.
        unsafe { Capture::default().run(kind, info.cast(), self).map(|it| it.bytes.to_vec()) }
    }
}

impl Resolver for Handles {
    fn handle(&mut self, _: Kind, handle: u64) -> Option<Known> {
        self.0.get(&handle).copied()
    }

    fn identifier(&mut self, identifier: &[u8]) -> Option<Hash> {
        (identifier == IDENTIFIER).then(|| Hash::of(&CODE[0].to_ne_bytes()))
    }
}

/// The sample compute pipeline, as bytes and as a create-info.
fn sample() -> (Vec<u8>, Handles, ash_vk::ComputePipelineCreateInfo<'static>) {
    let (mut store, mut handles) = (Store::default(), Handles::default());
    let tree = compute(&mut store);
    let object = store.object(&tree);
    let [module, layout] = [0, 1].map(|at| handles.of(&store, object.references().unwrap()[at]));
    let stage = ash_vk::PipelineShaderStageCreateInfo::default()
        .stage(ash_vk::ShaderStageFlags::COMPUTE)
        .module(Handle::from_raw(module))
        .name(c"main");
    let info =
        ash_vk::ComputePipelineCreateInfo::default().stage(stage).layout(Handle::from_raw(layout));
    (object.bytes, handles, info)
}

fn link<T>(item: &T) -> *const c_void {
    ptr::from_ref(item).cast()
}

#[test]
fn a_module_inline_code_and_an_identifier_are_the_same_shader() {
    let (expected, mut handles, mut info) = sample();
    assert_eq!(handles.capture(Kind::Compute, &info), Ok(expected.clone()));
    let inline = ash_vk::ShaderModuleCreateInfo::default().code(&CODE);
    let named = ash_vk::PipelineShaderStageModuleIdentifierCreateInfoEXT::default();
    let (known, unknown) = (named.identifier(IDENTIFIER), named.identifier(b"other"));
    info.stage.module = ash_vk::ShaderModule::null();
    for (next, outcome) in [
        (link(&inline), Ok(expected.clone())),
        (link(&known), Ok(expected)),
        (link(&unknown), Err(CaptureError::UnknownIdentifier)),
        (ptr::null(), Err(CaptureError::Null("module"))),
    ] {
        info.stage.p_next = next;
        assert_eq!(handles.capture(Kind::Compute, &info), outcome);
    }
}

#[test]
fn feedback_names_derivatives_and_call_flags_leave_no_trace() {
    let (expected, mut handles, mut info) = sample();
    let name =
        vk::DebugUtilsObjectNameInfoEXT { p_object_name: ptr::dangling(), ..Default::default() };
    let no_binaries = vk::PipelineBinaryInfoKHR::default();
    let feedback =
        vk::PipelineCreationFeedbackCreateInfo { p_next: link(&no_binaries), ..Default::default() };
    let flags = 0x306 | pipeline_create::CAPTURE_DATA_KHR;
    let wide =
        vk::PipelineCreateFlags2CreateInfo { p_next: link(&feedback), flags, ..Default::default() };
    (info.stage.p_next, info.p_next) = (link(&name), link(&wide));
    // With a flags2 struct, `flags` means nothing.
    info.flags = ash_vk::PipelineCreateFlags::DISABLE_OPTIMIZATION;
    let info = info.base_pipeline_handle(Handle::from_raw(0xbad)).base_pipeline_index(7);
    assert_eq!(handles.capture(Kind::Compute, &info), Ok(expected));
}

#[test]
fn flags_are_the_same_in_either_place_and_flags2_comes_back_only_when_needed() {
    let (plain, mut handles, mut info) = sample();
    let with_32_bit_flags = info.flags(ash_vk::PipelineCreateFlags::DISABLE_OPTIMIZATION);
    let wide = vk::PipelineCreateFlags2CreateInfo { flags: 1, ..Default::default() };
    info.p_next = link(&wide);
    let bytes = handles.capture(Kind::Compute, &with_32_bit_flags).unwrap();
    assert_eq!(handles.capture(Kind::Compute, &info).unwrap(), bytes);
    assert_ne!(bytes, plain);

    let arena = Bump::new();
    let view = |object| {
        let raw = materialise(&object, &arena, |_| Some(1)).unwrap();
        // SAFETY: it is a compute create-info in a live arena, with at most flags2 in its chain.
        unsafe {
            let info = *raw.as_ptr::<ash_vk::ComputePipelineCreateInfo>();
            let wide = info.p_next.cast::<ash_vk::PipelineCreateFlags2CreateInfoKHR>().as_ref();
            (info.flags.as_raw(), wide.map(|it| it.flags.as_raw()))
        }
    };
    assert_eq!(view(vkwarm_recipe::Object { kind: Kind::Compute, bytes }), (1, None));
    assert_eq!(view(Store::default().object(&heap_compute())), (0, Some(1 << 36)));
}

#[test]
fn what_cannot_be_recorded_is_named() {
    let (_, mut handles, mut info) = sample();
    let mut message = |next| {
        info.p_next = next;
        handles.capture(Kind::Compute, &info).unwrap_err().to_string()
    };
    let future = vk::Header { s_type: 1_999_999_000, p_next: ptr::null() };
    assert!(message(link(&future)).starts_with("sType 1999999000 is not known"));
    assert!(message(link(&ash_vk::FenceCreateInfo::default())).starts_with("VkFenceCreateInfo is"));
    let binaries = vk::PipelineBinaryInfoKHR { binary_count: 1, ..Default::default() };
    assert!(message(link(&binaries)).contains("own binaries"));
    let indirect = vk::ComputePipelineIndirectBufferInfoNV::default();
    assert!(message(link(&indirect)).contains("ties the pipeline to the process"));
    let mut looped = vk::PipelineCreationFeedbackCreateInfo::default();
    looped.p_next = (&raw const looped).cast();
    assert!(message(link(&looped)).contains("more than 64 structs in a chain"));

    let (_, mut handles, info) = sample();
    let unknown = CaptureError::UnknownHandle { kind: Kind::PipelineLayout, handle: 77 };
    assert_eq!(handles.capture(Kind::Compute, &info.layout(Handle::from_raw(77))), Err(unknown));
}

#[test]
fn a_huge_count_is_refused_before_its_array_is_read() {
    let info = vk::PipelineLayoutCreateInfo {
        push_constant_range_count: u32::MAX,
        p_push_constant_ranges: ptr::dangling(),
        ..Default::default()
    };
    let error = Handles::default().capture(Kind::PipelineLayout, &info).unwrap_err();
    assert!(matches!(error, CaptureError::TooLarge { what: "bytes", .. }));
}

#[test]
fn a_warm_capture_does_not_allocate() {
    let (mut store, mut handles, arena) = (Store::default(), Handles::default(), Bump::new());
    let tree: Node = with_dynamic(graphics(&mut store), &vk::DynamicState::ALL[..9]);
    let raw = tree.materialise(&arena, |it| Some(handles.of(&store, it))).unwrap();
    let mut capture = Capture::default();
    // SAFETY: it is a graphics create-info in a live arena.
    let mut run =
        || assert!(unsafe { capture.run(Kind::Graphics, raw.as_ptr(), &mut handles) }.is_ok());
    assert!(allocated_by(&mut run) > 0);
    assert_eq!(allocated_by(&mut run), 0);
}

#[test]
fn the_table_of_struct_types_agrees_with_the_compiler() {
    fn check<T: ash_vk::TaggedStructure>(name: &str) {
        let row = StructType::of(T::STRUCTURE_TYPE.as_raw() as u32).unwrap();
        assert_eq!((row.name, row.size, row.align), (name, size_of::<T>(), align_of::<T>()));
    }
    check::<ash_vk::PhysicalDeviceProperties2>("VkPhysicalDeviceProperties2");
    check::<ash_vk::PhysicalDeviceVulkan12Features>("VkPhysicalDeviceVulkan12Features");
    check::<ash_vk::AccelerationStructureGeometryKHR>("VkAccelerationStructureGeometryKHR");
    check::<ash_vk::XcbSurfaceCreateInfoKHR>("VkXcbSurfaceCreateInfoKHR");
    check::<ash_vk::VideoDecodeH264ProfileInfoKHR>("VkVideoDecodeH264ProfileInfoKHR");
    for (schema, s_type) in STRUCTS.iter().filter_map(|it| Some((it, it.s_type?))) {
        let row = StructType::of(s_type).unwrap();
        assert_eq!((row.name, row.size), (schema.name, schema.size));
    }
}
