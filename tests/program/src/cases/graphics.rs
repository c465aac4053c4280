//! Whole graphics pipelines.

use std::ptr;

use ash::vk::{self, Handle};

use crate::{
    Gpu,
    shaders::{self, Module, Number, Shader},
    state::{FORMAT, State, rendering},
};

/// Calls `run` with a create-info that lacks only its attachments.
fn with_info(
    gpu: &Gpu,
    first: Shader,
    number: u32,
    run: impl FnOnce(vk::GraphicsPipelineCreateInfo),
) {
    let (state, number) = (State::new(), Number::new(number));
    let modules = [first, shaders::FRAGMENT].map(|shader| Module::new(gpu, shader));
    let stages = modules.each_ref().map(|module| module.stage(&number));
    run(state.info().stages(&stages).layout(gpu.layout));
}

fn draw_in(gpu: &Gpu, pass: vk::RenderPass, number: u32) {
    with_info(gpu, shaders::VERTEX, number, |info| {
        gpu.destroy(gpu.graphics(&[info.render_pass(pass)]))
    });
    unsafe { gpu.device.destroy_render_pass(pass, None) };
}

pub fn colour_pass(gpu: &Gpu) -> vk::RenderPass {
    let attachments = [vk::AttachmentDescription::default()
        .format(FORMAT)
        .samples(vk::SampleCountFlags::TYPE_1)
        .load_op(vk::AttachmentLoadOp::CLEAR)
        .final_layout(vk::ImageLayout::GENERAL)];
    let colours = [vk::AttachmentReference::default().layout(vk::ImageLayout::GENERAL)];
    let subpasses = [vk::SubpassDescription::default().color_attachments(&colours)];
    let info = vk::RenderPassCreateInfo::default().attachments(&attachments).subpasses(&subpasses);
    unsafe { gpu.device.create_render_pass(&info, None) }.expect("a render pass")
}

pub fn render_pass(gpu: &Gpu) {
    draw_in(gpu, colour_pass(gpu), 300);
}

pub fn render_pass_2(gpu: &Gpu) {
    let attachments = [vk::AttachmentDescription2::default()
        .format(FORMAT)
        .samples(vk::SampleCountFlags::TYPE_1)
        .load_op(vk::AttachmentLoadOp::CLEAR)
        .final_layout(vk::ImageLayout::GENERAL)];
    let colours = [vk::AttachmentReference2::default().layout(vk::ImageLayout::GENERAL)];
    let subpasses = [vk::SubpassDescription2::default().color_attachments(&colours)];
    let info = vk::RenderPassCreateInfo2::default().attachments(&attachments).subpasses(&subpasses);
    draw_in(
        gpu,
        unsafe { gpu.device.create_render_pass2(&info, None) }.expect("a render pass"),
        310,
    );
}

pub fn dynamic_rendering(gpu: &Gpu) {
    with_info(gpu, shaders::VERTEX, 320, |info| {
        gpu.destroy(gpu.graphics(&[{ info }.push_next(&mut rendering())]));
    });
}

/// Every pointer that Vulkan ignores here differs from launch to launch. On Mesa it leads nowhere.
/// Other drivers may look behind it all the same, so there it leads to zeros.
pub fn garbage(gpu: &Gpu) {
    let zeros = [0u64; 1024];
    let mut driver = vk::PhysicalDeviceDriverProperties::default();
    let mut properties = vk::PhysicalDeviceProperties2::default().push_next(&mut driver);
    unsafe { gpu.instance.get_physical_device_properties2(gpu.physical, &mut properties) };
    let is_mesa =
        [vk::DriverId::MESA_RADV, vk::DriverId::MESA_LLVMPIPE].contains(&driver.driver_id);
    let start = if is_mesa { 8 } else { zeros.as_ptr().expose_provenance() };
    let address = start + 8 * (std::process::id() as usize % 500);
    let pass = colour_pass(gpu);
    let mut viewport = State::new().viewport;
    viewport.p_viewports = ptr::with_exposed_provenance(address);
    viewport.p_scissors = ptr::with_exposed_provenance(address);
    with_info(gpu, shaders::VERTEX, 330, |info| {
        let mut info = { info }.render_pass(pass).viewport_state(&viewport);
        info.p_tessellation_state = ptr::with_exposed_provenance(address);
        info.p_depth_stencil_state = ptr::with_exposed_provenance(address);
        if is_mesa {
            info.base_pipeline_handle = vk::Pipeline::from_raw(address as u64);
            info.base_pipeline_index = address as i32;
        }
        gpu.destroy(gpu.graphics(&[info]));
    });
    unsafe { gpu.device.destroy_render_pass(pass, None) };
}

pub fn mesh(gpu: &Gpu) {
    with_info(gpu, shaders::MESH, 340, |mut info| {
        (info.p_vertex_input_state, info.p_input_assembly_state) = (ptr::null(), ptr::null());
        gpu.destroy(gpu.graphics(&[{ info }.push_next(&mut rendering())]));
    });
}
