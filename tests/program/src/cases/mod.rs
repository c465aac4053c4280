//! One case for each way to create a pipeline. No two cases create the same pipeline.

mod compute;
mod graphics;
pub(crate) mod libraries;
pub(crate) mod ray_tracing;

use std::ffi::CStr;

use ash::{ext, khr};

pub(crate) use graphics::colour_pass;

use crate::Gpu;

/// One way to create pipelines.
pub struct Case {
    /// Its name.
    pub name: &'static str,
    /// The extension that it needs.
    pub needs: Option<&'static CStr>,
    /// Runs it.
    pub run: fn(&Gpu),
}

const fn case(name: &'static str, needs: Option<&'static CStr>, run: fn(&Gpu)) -> Case {
    Case { name, needs, run }
}

const LIBRARIES: Option<&CStr> = Some(ext::graphics_pipeline_library::NAME);
const RAY_TRACING: Option<&CStr> = Some(khr::ray_tracing_pipeline::NAME);

/// Every case.
pub const ALL: [Case; 23] = [
    case("batch", None, compute::batch),
    case("derivatives", None, compute::derivatives),
    case("own-cache", None, compute::own_cache),
    case("feedback", None, compute::feedback),
    case("flags2", Some(khr::maintenance5::NAME), compute::flags2),
    case("fail-on", None, compute::fail_on),
    case("early-return", None, compute::early_return),
    case("inline", Some(khr::maintenance5::NAME), compute::inline),
    case("identifier", Some(ext::shader_module_identifier::NAME), compute::identifier),
    case("immutable-sampler", None, compute::immutable_sampler),
    case("debug-name", None, compute::debug_name),
    case("unknown-struct", None, compute::unknown_struct),
    case("shader-object", Some(ext::shader_object::NAME), compute::shader_object),
    case("render-pass", None, graphics::render_pass),
    case("render-pass-2", None, graphics::render_pass_2),
    case("dynamic-rendering", None, graphics::dynamic_rendering),
    case("garbage", None, graphics::garbage),
    case("mesh", Some(ext::mesh_shader::NAME), graphics::mesh),
    case("fast-link", LIBRARIES, libraries::fast_link),
    case("optimised-link", LIBRARIES, libraries::optimised_link),
    case("ray-tracing", RAY_TRACING, ray_tracing::whole),
    case("ray-tracing-libraries", RAY_TRACING, ray_tracing::libraries),
    case("deferred", RAY_TRACING, ray_tracing::deferred),
];
