//! On RADV, a recipe is valid Vulkan and shares its cache entry with the program's own create-info.
//!
//! This is what decides which dynamic values the rules may leave out.

use std::env;

use ash::vk::Result as VkResult;
use vkwarm_recipe::{
    schema as s,
    tree::Node,
    vk::{
        DynamicState::{self, *},
        library_part, pipeline_create, shader_stage,
    },
};
use vkwarm_tests::Driver;

use crate::{device::Device, samples::*};

const RADVS: [Driver; 3] = [Driver::Radv22, Driver::Radv25, Driver::Radv25Navi31];
const CHILD: &str = "VKWARM_TEST_HAS_DRIVER";

#[test]
fn a_recipe_hits_the_cache_entry_of_its_original() {
    on_each(&RADVS, compare_all);
}

/// Runs `test` on each driver, under the validation layer. It must be all that the calling test does.
pub fn on_each(drivers: &[Driver], test: fn()) {
    if env::var_os(CHILD).is_some() {
        return test();
    }
    // The loader takes its driver from the environment, so each gets a run of this very test.
    let name = std::thread::current().name().unwrap().to_owned();
    let mut problems = String::new();
    for driver in drivers {
        let output = driver
            .command(env::current_exe().unwrap())
            .args(["--exact", &name, "--nocapture"])
            .envs(driver.variables())
            .envs([(CHILD, "1"), ("MESA_SHADER_CACHE_DISABLE", "true")])
            .output()
            .unwrap();
        let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
        if !output.status.success()
            || !text.contains("1 passed")
            || text.contains("Validation Error")
        {
            problems += &format!("{driver:?}: {text}");
        }
    }
    assert!(problems.is_empty(), "{problems}");
}

fn compare_all() {
    let mut store = Store::default();
    let device = Device::new(&mut store);
    let states = supported_states(&device);
    let mut sets: Vec<_> = states.iter().map(|&state| vec![state]).collect();
    let all: Vec<_> = states.into_iter().filter(|it| ![Viewport, Scissor].contains(it)).collect();
    let mut rng = fastrand::Rng::with_seed(4);
    sets.extend((0..12).map(|_| all.iter().copied().filter(|_| rng.bool()).collect()));
    sets.extend([vec![], all]);
    let mut misses = Vec::new();
    for (name, base) in bases(&mut store, &device) {
        let control = probe(&device, &base, device.empty_cache());
        assert_eq!(control, Err(VkResult::PIPELINE_COMPILE_REQUIRED), "{name} cannot miss");
        for set in &sets {
            let original = original(base.clone(), set);
            let recipe = Node::decode(&store.object(&original)).unwrap();
            let cache = device.empty_cache();
            device.create(&recipe, cache).unwrap();
            if probe(&device, &original, cache).is_err() {
                misses.push(format!("{name} {set:?}"));
            }
        }
    }
    assert!(misses.is_empty(), "{misses:#?}");
}

pub fn probe(device: &Device, tree: &Node, cache: ash::vk::PipelineCache) -> Result<u64, VkResult> {
    let flags = tree.number("flags") | pipeline_create::FAIL_ON_PIPELINE_COMPILE_REQUIRED;
    device.create(&tree.clone().with("flags", flags), cache)
}

/// The create-info that a program could pass with these dynamic states. Only the counts that they
/// make dynamic have to be changed.
fn original(mut tree: Node, states: &[DynamicState]) -> Node {
    for (state, array) in [(ViewportWithCount, "pViewports"), (ScissorWithCount, "pScissors")] {
        if states.contains(&state) {
            tree =
                changed(tree, &s::PIPELINE_VIEWPORT_STATE_CREATE_INFO, array, Vec::<Node>::new());
        }
    }
    with_dynamic(tree, states)
}

fn bases(store: &mut Store, device: &Device) -> Vec<(&'static str, Node)> {
    let assembly = &s::PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO;
    let triangles = with_extensions(graphics(store));
    let smooth = Node::new(&s::PIPELINE_RASTERIZATION_LINE_STATE_CREATE_INFO)
        .with("lineRasterizationMode", if device.has_smooth_lines { 3 } else { 2 })
        .with("lineStippleFactor", 2);
    let lines = extended(changed(graphics(store), assembly, "topology", 2), smooth);
    let lines =
        changed(lines, &s::PIPELINE_MULTISAMPLE_STATE_CREATE_INFO, "alphaToCoverageEnable", 0);
    let stages = [
        shader_stage::VERTEX,
        shader_stage::TESSELLATION_CONTROL,
        shader_stage::TESSELLATION_EVALUATION,
        shader_stage::FRAGMENT,
    ];
    let tessellation = Node::new(&s::PIPELINE_TESSELLATION_STATE_CREATE_INFO)
        .with("patchControlPoints", 3)
        .with_next(
            Node::new(&s::PIPELINE_TESSELLATION_DOMAIN_ORIGIN_STATE_CREATE_INFO)
                .with("domainOrigin", 1),
        );
    let patches = graphics(store)
        .with("pStages", stages.map(stage).to_vec())
        .with("pInputAssemblyState", Node::new(assembly).with("topology", 10))
        .with("pTessellationState", tessellation);
    let dual_source = changed(
        graphics(store),
        &s::PIPELINE_COLOR_BLEND_ATTACHMENT_STATE,
        "srcAlphaBlendFactor",
        17,
    );
    let shaded = changed(
        graphics(store),
        &s::PIPELINE_MULTISAMPLE_STATE_CREATE_INFO,
        "sampleShadingEnable",
        1,
    );
    let logic = changed(shaded, &s::PIPELINE_COLOR_BLEND_STATE_CREATE_INFO, "logicOpEnable", 1);
    let switches = [
        (&s::PIPELINE_RASTERIZATION_STATE_CREATE_INFO, "depthBiasEnable"),
        (&s::PIPELINE_DEPTH_STENCIL_STATE_CREATE_INFO, "depthTestEnable"),
        (&s::PIPELINE_DEPTH_STENCIL_STATE_CREATE_INFO, "depthBoundsTestEnable"),
        (&s::PIPELINE_DEPTH_STENCIL_STATE_CREATE_INFO, "stencilTestEnable"),
        (&s::PIPELINE_COLOR_BLEND_ATTACHMENT_STATE, "blendEnable"),
    ];
    let all_off = switches
        .iter()
        .fold(dual_source.clone(), |it, (schema, name)| changed(it, schema, name, 0));
    let all_off =
        changed(all_off, &s::PIPELINE_MULTISAMPLE_STATE_CREATE_INFO, "minSampleShading", 1.0);
    let minimum = ["colorBlendOp", "alphaBlendOp"].iter().fold(dual_source.clone(), |it, name| {
        changed(it, &s::PIPELINE_COLOR_BLEND_ATTACHMENT_STATE, name, 3)
    });
    let mut bases = vec![
        ("all off", all_off),
        ("minimum", minimum),
        ("logic", logic),
        ("lines", lines),
        ("patches", patches),
        ("dual source", dual_source),
    ];
    if device.has_libraries {
        let part = |part, bit| {
            let mut tree = triangles.clone().with("pStages", vec![stage(bit)]);
            // Debian 12's validation layer wrongly reads the formats of these parts.
            tree.chain[0] = Node::new(&s::PIPELINE_RENDERING_CREATE_INFO);
            as_library(tree, part)
        };
        bases.push((
            "vertex library",
            part(library_part::PRE_RASTERIZATION_SHADERS_EXT, shader_stage::VERTEX),
        ));
        bases.push((
            "fragment library",
            part(library_part::FRAGMENT_SHADER_EXT, shader_stage::FRAGMENT),
        ));
    }
    bases.push(("triangles", triangles));
    bases
}

fn with_extensions(tree: Node) -> Node {
    let rate = Node::new(&s::EXTENT2_D).with("width", 2).with("height", 2);
    let links = [
        Node::new(&s::PIPELINE_RASTERIZATION_PROVOKING_VERTEX_STATE_CREATE_INFO_EXT)
            .with("provokingVertexMode", 1),
        Node::new(&s::PIPELINE_RASTERIZATION_DEPTH_CLIP_STATE_CREATE_INFO_EXT)
            .with("depthClipEnable", 1),
        Node::new(&s::PIPELINE_RASTERIZATION_CONSERVATIVE_STATE_CREATE_INFO_EXT)
            .with("conservativeRasterizationMode", 1),
        Node::new(&s::PIPELINE_VIEWPORT_DEPTH_CLIP_CONTROL_CREATE_INFO_EXT)
            .with("negativeOneToOne", 1),
        Node::new(&s::PIPELINE_COLOR_WRITE_CREATE_INFO_EXT).with("pColorWriteEnables", vec![0]),
        Node::new(&s::PIPELINE_DISCARD_RECTANGLE_STATE_CREATE_INFO_EXT)
            .with("pDiscardRectangles", vec![Node::new(&s::RECT2_D)]),
        Node::new(&s::PIPELINE_FRAGMENT_SHADING_RATE_STATE_CREATE_INFO_KHR)
            .with("fragmentSize", rate),
    ];
    links.into_iter().fold(tree, extended)
}

fn supported_states(device: &Device) -> Vec<DynamicState> {
    let (two, three) = (&device.dynamic2, &device.dynamic3);
    let optional = [
        (LogicOp, two.extended_dynamic_state2_logic_op),
        (PatchControlPoints, two.extended_dynamic_state2_patch_control_points),
        (TessellationDomainOrigin, three.extended_dynamic_state3_tessellation_domain_origin),
        (DepthClampEnable, three.extended_dynamic_state3_depth_clamp_enable),
        (PolygonMode, three.extended_dynamic_state3_polygon_mode),
        (RasterizationSamples, three.extended_dynamic_state3_rasterization_samples),
        (SampleMask, three.extended_dynamic_state3_sample_mask),
        (AlphaToCoverageEnable, three.extended_dynamic_state3_alpha_to_coverage_enable),
        (AlphaToOneEnable, three.extended_dynamic_state3_alpha_to_one_enable),
        (LogicOpEnable, three.extended_dynamic_state3_logic_op_enable),
        (ColorBlendEnable, three.extended_dynamic_state3_color_blend_enable),
        (ColorBlendEquation, three.extended_dynamic_state3_color_blend_equation),
        (ColorWriteMask, three.extended_dynamic_state3_color_write_mask),
        (
            ConservativeRasterizationMode,
            three.extended_dynamic_state3_conservative_rasterization_mode,
        ),
        (DepthClipEnable, three.extended_dynamic_state3_depth_clip_enable),
        (ProvokingVertexMode, three.extended_dynamic_state3_provoking_vertex_mode),
        (LineRasterizationMode, three.extended_dynamic_state3_line_rasterization_mode),
        (LineStippleEnable, three.extended_dynamic_state3_line_stipple_enable),
        (DepthClipNegativeOneToOne, three.extended_dynamic_state3_depth_clip_negative_one_to_one),
    ];
    let between = |first: DynamicState, last: DynamicState| {
        &DynamicState::ALL[first as usize..=last as usize]
    };
    let always = [
        between(Viewport, StencilReference),
        between(FragmentShadingRate, StencilOp),
        &[DiscardRectangle, VertexInput, RasterizerDiscardEnable, DepthBiasEnable],
        &[PrimitiveRestartEnable, ColorWriteEnable],
    ];
    let offered = optional.into_iter().filter(|&(_, feature)| feature != 0).map(|(state, _)| state);
    always.concat().into_iter().chain(offered).collect()
}
