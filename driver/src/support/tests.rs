use std::collections::HashMap;

use ash::vk::{Format, FormatFeatureFlags as Feature, ShaderStageFlags as Stage};
use vkwarm_recipe::{Hash, schema::*, spirv::Capability, vk::*};

use super::{Facts, Refusal, Support};
use crate::device::{Enabled, Offer};
use vkwarm_recipe::{Kind, Object, Reference, tree::Node};

const RGBA: Format = Format::R8G8B8A8_UNORM;

/// A small device, and the objects that it has accepted.
struct Device {
    support: Support,
    facts: HashMap<Reference, Facts>,
}

impl Device {
    fn new() -> Self {
        Self::enabling("VK_KHR_ray_tracing_pipeline")
    }

    fn enabling(extensions: &str) -> Self {
        let names = |text: &str| text.split(' ').map(str::to_owned).collect();
        let mut offer = Offer {
            version: ash::vk::API_VERSION_1_3,
            extensions: names(
                "VK_EXT_depth_clip_enable VK_EXT_shader_object VK_KHR_ray_tracing_pipeline",
            ),
            features: names(
                "shaderInt64 logicOp depthClipEnable dynamicRendering multiViewport subgroupSizeControl rayTracingPipeline shaderObject",
            ),
            ..Offer::default()
        };
        let limits = &mut offer.properties.core.limits;
        limits.max_compute_work_group_size = [64; 3];
        limits.max_compute_work_group_invocations = 128;
        limits.max_bound_descriptor_sets = 2;
        limits.max_push_constants_size = 128;
        limits.max_per_stage_descriptor_storage_buffers = 4;
        limits.max_color_attachments = 2;
        limits.max_viewports = 2;
        limits.max_vertex_input_attributes = 16;
        limits.max_vertex_input_bindings = 16;
        offer.properties.ray_tracing.max_ray_recursion_depth = 1;
        let extensions = names(extensions);
        let enabled = Enabled { version: offer.version, extensions, ..Enabled::default() };
        let formats = [(RGBA, Feature::COLOR_ATTACHMENT | Feature::VERTEX_BUFFER)];
        Self {
            support: Support::new(&offer, &enabled, formats.into_iter().collect()),
            facts: HashMap::new(),
        }
    }

    fn keep(&mut self, kind: Kind, facts: Facts) -> Reference {
        let reference = Reference { kind, hash: Hash::of_value(&self.facts.len()) };
        self.facts.insert(reference, facts);
        reference
    }

    fn add(&mut self, kind: Kind, node: &Node) -> Result<Reference, Refusal> {
        let summary = self.support.check_node(kind, node, &|it| self.facts.get(&it).cloned())?;
        Ok(self.keep(kind, Facts(summary.into())))
    }

    /// A shader whose `main` has this execution model and workgroup size.
    fn shader(
        &mut self,
        capability: Capability,
        model: u32,
        size: [u32; 3],
    ) -> Result<Reference, Refusal> {
        let (main, [x, y, z]) = (u32::from_le_bytes(*b"main"), size);
        let words: [&[u32]; 6] = [
            &[0x0723_0203, 0x1_0000, 0, 9, 0],
            &[0x2_0011, capability as u32, 0x3_000e, 0, 1],
            &[0x5_000f, model, 1, main, 0],
            &[0x6_0010, 1, 17, x, y, z],
            &[0x5_0036, 2, 1, 0, 3],
            &[0x1_0038],
        ];
        let bytes = words.concat().iter().flat_map(|it| it.to_le_bytes()).collect();
        let facts = self.support.check(&Object { kind: Kind::Shader, bytes }, &|_| None)?;
        Ok(self.keep(Kind::Shader, facts))
    }

    fn stage(&mut self, stage: Stage, model: u32, size: [u32; 3]) -> Node {
        Node::new(&PIPELINE_SHADER_STAGE_CREATE_INFO)
            .with("stage", stage.as_raw())
            .with("module", self.shader(Capability::Shader, model, size).unwrap())
            .with("pName", "main")
    }

    fn pipeline(&mut self, schema: &'static Struct) -> Node {
        let layout = self.add(Kind::PipelineLayout, &Node::new(&PIPELINE_LAYOUT_CREATE_INFO));
        Node::new(schema).with("layout", layout.unwrap())
    }

    /// Checks that each node is refused with a reason that starts with its class and holds its text.
    #[track_caller]
    fn refuses(&mut self, kind: Kind, cases: impl IntoIterator<Item = (Node, &'static str)>) {
        for (node, expected) in cases {
            let (class, text) = expected.split_once(' ').unwrap();
            let found = format!("{:?}", self.add(kind, &node).expect_err(expected));
            assert!(found.starts_with(class) && found.contains(text), "{found} is not {expected}");
        }
    }
}

#[test]
fn a_shader_may_use_what_the_gpu_has_and_no_more() {
    let mut device = Device::new();
    assert!(device.shader(Capability::Int64, 0, [1; 3]).is_ok());
    let reason = "the SPIR-V capability Float64 needs shaderFloat64";
    assert_eq!(
        device.shader(Capability::Float64, 0, [1; 3]),
        Err(Refusal::Unsupported(reason.into()))
    );
    assert!(device.shader(Capability::Kernel, 0, [1; 3]).is_err());
}

#[test]
fn compute_stages_are_held_to_their_shader_and_the_limits() {
    let mut device = Device::new();
    let base = device.pipeline(&COMPUTE_PIPELINE_CREATE_INFO);
    let [good, wide, large] =
        [[64, 2, 1], [65, 1, 1], [64, 3, 1]].map(|it| device.stage(Stage::COMPUTE, 5, it));
    let of = |stage| base.clone().with("stage", stage);
    device.add(Kind::Compute, &of(good.clone())).unwrap();
    let entry = Node::new(&SPECIALIZATION_MAP_ENTRY).with("offset", 2).with("size", 4);
    let outside =
        Node::new(&SPECIALIZATION_INFO).with("pMapEntries", vec![entry]).with("pData", "four");
    let subgroup = Node::new(&PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO)
        .with("requiredSubgroupSize", 64);
    let cases = [
        (of(wide), "Unsupported maxComputeWorkGroupSize[0] of 65"),
        (of(large), "Unsupported maxComputeWorkGroupInvocations of 192"),
        (of(good.clone().with_next(subgroup)), "Unsupported subgroups of 64"),
        (of(good.clone().with("pName", "other")), "Invalid no entry point"),
        (of(good.clone().with("pSpecializationInfo", outside)), "Invalid outside its data"),
        (Node::new(&COMPUTE_PIPELINE_CREATE_INFO).with("stage", good), "Invalid no layout"),
    ];
    device.refuses(Kind::Compute, cases);
}

#[test]
fn shader_objects_are_held_to_their_stages_and_the_limits() {
    let mut device = Device::enabling("VK_EXT_shader_object");
    let mut shader = |stage: Stage, model, size, flags: u32| {
        let info = Node::new(&SHADER_CREATE_INFO_EXT).with("stage", stage.as_raw());
        let module = device.shader(Capability::Shader, model, size).unwrap();
        (info.with("pName", "main").with("flags", flags), module)
    };
    let (vertex, fragment) =
        (shader(Stage::VERTEX, 0, [1; 3], 1), shader(Stage::FRAGMENT, 4, [1; 3], 1));
    let [compute, wide, linked_compute] = [(1, 0), (65, 0), (1, 1)]
        .map(|(width, flags)| shader(Stage::COMPUTE, 5, [width, 1, 1], flags));
    let of = |shaders: &[&(Node, Reference)]| {
        let (infos, modules): (Vec<_>, Vec<_>) = shaders.iter().map(|&it| it.clone()).unzip();
        Node::new(&SHADER_OBJECTS_CREATE_INFO).with("pCreateInfos", infos).with("pModules", modules)
    };
    device.add(Kind::ShaderObjects, &of(&[&vertex, &fragment, &compute, &compute])).unwrap();
    let range = Node::new(&PUSH_CONSTANT_RANGE).with("size", 256);
    let pushing = (compute.0.clone().with("pPushConstantRanges", vec![range]), compute.1);
    let cases = [
        (of(&[]), "Invalid no shader"),
        (of(&[&vertex, &vertex]), "Invalid one stage twice"),
        (of(&[&vertex, &linked_compute]), "Invalid not for graphics"),
        (of(&[&(vertex.0.clone(), fragment.1)]), "Invalid no entry point"),
        (of(&[&wide]), "Unsupported maxComputeWorkGroupSize[0] of 65"),
        (of(&[&pushing]), "Unsupported maxPushConstantsSize of 256"),
    ];
    device.refuses(Kind::ShaderObjects, cases);
    Device::new().refuses(Kind::ShaderObjects, [(of(&[&compute]), "Unsupported shader_object")]);
}

#[test]
fn layouts_are_held_to_the_limits_over_all_their_sets() {
    let mut device = Device::new();
    let binding = Node::new(&DESCRIPTOR_SET_LAYOUT_BINDING)
        .with("descriptorType", descriptor_type::STORAGE_BUFFER)
        .with("descriptorCount", 3)
        .with("stageFlags", shader_stage::COMPUTE);
    let set = Node::new(&DESCRIPTOR_SET_LAYOUT_CREATE_INFO).with("pBindings", vec![binding]);
    let set = device.add(Kind::SetLayout, &set).unwrap();
    let of = |count| Node::new(&PIPELINE_LAYOUT_CREATE_INFO).with("pSetLayouts", vec![set; count]);
    device.add(Kind::PipelineLayout, &of(1)).unwrap();
    let range = Node::new(&PUSH_CONSTANT_RANGE).with("offset", 4).with("size", 128);
    let cases = [
        (of(2), "Unsupported maxPerStageDescriptorStorageBuffers of 6"),
        (of(3), "Unsupported maxBoundDescriptorSets of 3"),
        (of(1).with("pPushConstantRanges", vec![range]), "Unsupported maxPushConstantsSize of 132"),
    ];
    device.refuses(Kind::PipelineLayout, cases);
}

fn pass(format: Format, samples: u32, index: u32) -> Node {
    let attachment =
        Node::new(&ATTACHMENT_DESCRIPTION).with("format", format.as_raw()).with("samples", samples);
    let reference = Node::new(&ATTACHMENT_REFERENCE).with("attachment", index);
    Node::new(&RENDER_PASS_CREATE_INFO).with("pAttachments", vec![attachment]).with(
        "pSubpasses",
        vec![Node::new(&SUBPASS_DESCRIPTION).with("pColorAttachments", vec![reference])],
    )
}

#[test]
fn render_passes_need_their_formats_and_sound_indices() {
    let dependency = Node::new(&SUBPASS_DEPENDENCY).with("dstSubpass", 1);
    let cases = [
        (pass(Format::R8_UNORM, 1, 0), "Unsupported VK_FORMAT_R8_UNORM"),
        (pass(RGBA, 32, 0), "Unsupported 32 samples"),
        (pass(RGBA, 1, 1), "Invalid attachment 1"),
        (pass(RGBA, 1, 0).with("pDependencies", vec![dependency]), "Invalid subpass 1"),
    ];
    Device::new().add(Kind::RenderPass, &pass(RGBA, 16, 0)).unwrap();
    Device::new().refuses(Kind::RenderPass, cases);
}

#[test]
fn graphics_state_is_checked_part_by_part() {
    let mut device = Device::new();
    let vertex = device.stage(Stage::VERTEX, 0, [1; 3]);
    let raster = Node::new(&PIPELINE_RASTERIZATION_STATE_CREATE_INFO);
    let good = (device.pipeline(&GRAPHICS_PIPELINE_CREATE_INFO))
        .with("pStages", vec![vertex.clone()])
        .with("renderPass", device.add(Kind::RenderPass, &pass(RGBA, 1, 0)).unwrap())
        .with("pVertexInputState", Node::new(&PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO))
        .with("pInputAssemblyState", Node::new(&PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO))
        .with("pViewportState", Node::new(&PIPELINE_VIEWPORT_STATE_CREATE_INFO))
        .with("pRasterizationState", raster.clone())
        .with("pMultisampleState", Node::new(&PIPELINE_MULTISAMPLE_STATE_CREATE_INFO));
    let with = |name, value: Node| good.clone().with(name, value);
    let blend = Node::new(&PIPELINE_COLOR_BLEND_STATE_CREATE_INFO);
    device
        .add(Kind::Graphics, &with("pColorBlendState", blend.clone().with("logicOpEnable", 1)))
        .unwrap();

    let input = |location: u32, format: Format| {
        let attribute = Node::new(&VERTEX_INPUT_ATTRIBUTE_DESCRIPTION)
            .with("location", location)
            .with("format", format.as_raw());
        Node::new(&PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO)
            .with("pVertexAttributeDescriptions", vec![attribute])
    };
    let blended = Node::new(&PIPELINE_COLOR_BLEND_ATTACHMENT_STATE)
        .with("blendEnable", 1)
        .with("colorWriteMask", 1);
    let clipped = raster
        .clone()
        .with_next(Node::new(&PIPELINE_RASTERIZATION_DEPTH_CLIP_STATE_CREATE_INFO_EXT));
    let viewports = Node::new(&PIPELINE_VIEWPORT_STATE_CREATE_INFO).with("viewportCount", 3);
    let cases = [
        (with("pVertexInputState", input(16, RGBA)), "Unsupported maxVertexInputAttributes of 17"),
        (with("pVertexInputState", input(0, Format::R8_UNORM)), "Unsupported for vertices"),
        (
            with("pColorBlendState", blend.with("pAttachments", vec![blended])),
            "Unsupported for blending",
        ),
        (
            with("pRasterizationState", raster.with("polygonMode", 1)),
            "Unsupported fillModeNonSolid",
        ),
        (with("pRasterizationState", clipped), "Unsupported VK_EXT_depth_clip_enable"),
        (with("pViewportState", viewports), "Unsupported maxViewports of 3"),
        (good.clone().with("subpass", 1), "Invalid subpass 1"),
        (good.clone().with("pStages", vec![vertex; 2]), "Invalid twice"),
        (
            good.clone().with("pViewportState", vkwarm_recipe::tree::Value::Null),
            "Invalid pViewportState",
        ),
    ];
    device.refuses(Kind::Graphics, cases);
}

#[test]
fn ray_tracing_groups_name_stages_that_are_there() {
    let mut device = Device::new();
    let group = |index: u32| {
        vec![Node::new(&RAY_TRACING_SHADER_GROUP_CREATE_INFO_KHR).with("generalShader", index)]
    };
    let good = (device.pipeline(&RAY_TRACING_PIPELINE_CREATE_INFO_KHR))
        .with("pStages", vec![device.stage(Stage::RAYGEN_KHR, 5313, [1; 3])])
        .with("pGroups", group(0));
    let whole = device.add(Kind::RayTracing, &good).unwrap();
    let libraries = Node::new(&PIPELINE_LIBRARY_CREATE_INFO_KHR).with("pLibraries", vec![whole]);
    let cases = [
        (good.clone().with("pGroups", group(1)), "Invalid stage 1"),
        (good.clone().with("maxPipelineRayRecursionDepth", 2), "Unsupported maxRayRecursionDepth"),
        (good.with("pLibraryInfo", libraries), "Unsupported VK_KHR_pipeline_library"),
    ];
    device.refuses(Kind::RayTracing, cases);
}

#[test]
fn ray_tracing_groups_reach_the_stages_of_nested_libraries() {
    let mut device = Device::enabling("VK_KHR_ray_tracing_pipeline VK_KHR_pipeline_library");
    let [raygen, miss, hit] =
        [(Stage::RAYGEN_KHR, 5313), (Stage::MISS_KHR, 5317), (Stage::CLOSEST_HIT_KHR, 5316)]
            .map(|(stage, model)| device.stage(stage, model, [1; 3]));
    let base = device.pipeline(&RAY_TRACING_PIPELINE_CREATE_INFO_KHR);
    let pipeline = |stages: &[&Node], libraries: &[Reference]| {
        let linked = Node::new(&PIPELINE_LIBRARY_CREATE_INFO_KHR);
        (base.clone())
            .with("flags", pipeline_create::LIBRARY_KHR)
            .with("pStages", stages.iter().map(|&it| it.clone()).collect::<Vec<_>>())
            .with("pLibraryInfo", linked.with("pLibraries", libraries.to_vec()))
    };
    let general = |pipeline: &Node, index: u32| {
        let group = Node::new(&RAY_TRACING_SHADER_GROUP_CREATE_INFO_KHR);
        pipeline.clone().with("pGroups", vec![group.with("generalShader", index)])
    };
    let empty = device.add(Kind::RayTracing, &pipeline(&[], &[])).unwrap();
    let inner = device.add(Kind::RayTracing, &pipeline(&[&miss], &[])).unwrap();
    let outer = device.add(Kind::RayTracing, &pipeline(&[&hit], &[inner, empty])).unwrap();
    // Its stages are raygen, hit, miss and miss.
    let link = pipeline(&[&raygen], &[empty, outer, empty, inner]);
    for index in [0, 2, 3] {
        device.add(Kind::RayTracing, &general(&link, index)).unwrap();
    }
    let cases = [
        (general(&link, 1), "Invalid wrong kind of stage"),
        (general(&link, 4), "Invalid stage 4, but there are only 4"),
    ];
    device.refuses(Kind::RayTracing, cases);

    // 100 to the power of 20 stages, which only shared lists can hold.
    let huge = (0..20).fold(inner, |library, _| {
        device.add(Kind::RayTracing, &pipeline(&[], &[library; 100])).unwrap()
    });
    device.add(Kind::RayTracing, &general(&pipeline(&[], &[huge]), 4_000_000_000)).unwrap();
}

#[test]
fn a_format_or_stage_that_is_newer_than_the_registry_is_left_to_the_driver() {
    let mut device = Device::new();
    device.add(Kind::RenderPass, &pass(Format::from_raw(1_000_999_000), 1, 0)).unwrap();
    let junk = pass(Format::from_raw(999), 1, 0);
    let known = pass(Format::A8_UNORM_KHR, 1, 0);
    device.refuses(Kind::RenderPass, [(junk, "Unsupported format 999"), (known, "Unsupported A8")]);

    let base = device.pipeline(&COMPUTE_PIPELINE_CREATE_INFO);
    let mut with_stage = |bits, model| {
        base.clone().with("stage", device.stage(Stage::from_raw(bits), model, [1; 3]))
    };
    let [new, old_model, old_stage] =
        [with_stage(1 << 25, 60_000), with_stage(1 << 25, 5), with_stage(0x20, 60_000)];
    device.add(Kind::Compute, &new).unwrap();
    let cases = [(old_model, "Invalid no entry point"), (old_stage, "Invalid no entry point")];
    device.refuses(Kind::Compute, cases);
}
