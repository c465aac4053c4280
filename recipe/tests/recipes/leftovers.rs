//! A value that Vulkan ignores is no part of an identity, and counts again where it has an effect.

use vkwarm_recipe::{
    schema::{self as s, Struct},
    tree::{Node, Value},
    vk::{DynamicState::*, library_part, shader_stage},
};

use crate::samples::*;

const RASTER: &Struct = &s::PIPELINE_RASTERIZATION_STATE_CREATE_INFO;
const MULTISAMPLE: &Struct = &s::PIPELINE_MULTISAMPLE_STATE_CREATE_INFO;
const DEPTH: &Struct = &s::PIPELINE_DEPTH_STENCIL_STATE_CREATE_INFO;
const BLEND: &Struct = &s::PIPELINE_COLOR_BLEND_STATE_CREATE_INFO;
const ATTACHMENT: &Struct = &s::PIPELINE_COLOR_BLEND_ATTACHMENT_STATE;
const SAMPLER: &Struct = &s::SAMPLER_CREATE_INFO;

const UNUSED: u32 = u32::MAX;
const D32: u32 = 126;
const S8: u32 = 127;
const CLAMP_TO_BORDER: u32 = 3;
const CUSTOM_BORDER: u32 = 1000287003;
const MULTIPLY: u32 = 1000148012;

/// `tree`, with a value in one member that no test gives it otherwise.
fn with_leftover(tree: &Node, schema: &Struct, name: &str) -> Node {
    let member = &schema.members[schema.index_of(name).unwrap()];
    let value: Value = match member.ty {
        s::Type::F32 => 0.625.into(),
        _ => 0x7ff1.into(),
    };
    changed(tree.clone(), schema, name, value)
}

#[derive(Default)]
struct Checker(Store);

impl Checker {
    /// Checks that these members count in `on`, and not in `off`.
    #[track_caller]
    fn only_in(&mut self, on: &Node, off: &Node, schema: &Struct, names: &[&str]) {
        for name in names {
            let mut counts =
                |tree| self.0.add(tree) != self.0.add(&with_leftover(tree, schema, name));
            assert_eq!([counts(on), counts(off)], [true, false], "{schema:?}::{name}");
        }
    }

    /// Checks that these members count while `switch` is 1 or `state` makes it dynamic.
    #[track_caller]
    fn while_enabled(
        &mut self,
        tree: &Node,
        (owner, switch, state): (&Struct, &str, vkwarm_recipe::vk::DynamicState),
        schema: &Struct,
        names: &[&str],
    ) {
        let [off, on] = [0, 1].map(|value| changed(tree.clone(), owner, switch, value));
        self.only_in(&on, &off, schema, names);
        self.only_in(&with_dynamic(off.clone(), &[state]), &off, schema, names);
    }

    /// Checks that chaining `link` changes `on`, and not `off`.
    #[track_caller]
    fn chained_only_in(&mut self, on: &Node, off: &Node, link: Node) {
        let mut counts =
            |tree: &Node| self.0.add(tree) != self.0.add(&extended(tree.clone(), link.clone()));
        assert_eq!([counts(on), counts(off)], [true, false], "{:?}", link.schema);
    }

    /// The first struct of this type in the stored form of `tree`.
    fn stored(&mut self, tree: &Node, schema: &Struct) -> Node {
        let (mut stored, mut found) = (Node::decode(&self.0.object(tree)).unwrap(), None);
        edit(&mut stored, schema, &mut |it| found = Some(it.clone()));
        found.unwrap()
    }
}

#[test]
fn specialization_bytes_count_only_under_a_map_entry() {
    let mut check = Checker::default();
    let entry = Node::new(&s::SPECIALIZATION_MAP_ENTRY).with("offset", 1).with("size", 2);
    let info = Node::new(&s::SPECIALIZATION_INFO)
        .with("pMapEntries", vec![entry])
        .with("pData", Value::Bytes(vec![1, 2, 3, 4]));
    let stage = stage(shader_stage::COMPUTE).with("pSpecializationInfo", info);
    let tree = compute(&mut check.0).with("stage", stage);
    assert_eq!(check.stored(&tree, &s::SPECIALIZATION_INFO).get("pData").bytes(), [0, 2, 3, 0]);
}

#[test]
fn the_values_of_a_test_that_is_off_do_not_count() {
    let mut check = Checker::default();
    let tree = graphics(&mut check.0);
    let stencil =
        ["failOp", "passOp", "depthFailOp", "compareOp", "compareMask", "writeMask", "reference"];
    let bias = ["depthBiasConstantFactor", "depthBiasClamp", "depthBiasSlopeFactor"];
    for (switch, schema, names) in [
        (
            (DEPTH, "depthTestEnable", DepthTestEnable),
            DEPTH,
            &["depthWriteEnable", "depthCompareOp"][..],
        ),
        (
            (DEPTH, "depthBoundsTestEnable", DepthBoundsTestEnable),
            DEPTH,
            &["minDepthBounds", "maxDepthBounds"],
        ),
        ((DEPTH, "stencilTestEnable", StencilTestEnable), &s::STENCIL_OP_STATE, &stencil),
        ((RASTER, "depthBiasEnable", DepthBiasEnable), RASTER, &bias),
    ] {
        check.while_enabled(&tree, switch, schema, names);
    }
    let representation = Node::new(&s::DEPTH_BIAS_REPRESENTATION_INFO_EXT);
    let unbiased = changed(tree.clone(), RASTER, "depthBiasEnable", 0);
    for off in [unbiased, with_dynamic(tree.clone(), &[DepthBias])] {
        check.chained_only_in(&tree, &off, representation.clone());
    }
    let shaded = changed(tree.clone(), MULTISAMPLE, "sampleShadingEnable", 1);
    check.only_in(&shaded, &tree, MULTISAMPLE, &["minSampleShading"]);
}

#[test]
fn blend_state_counts_only_as_far_as_blending_reads_it() {
    let mut check = Checker::default();
    let tree = graphics(&mut check.0);
    let colour = ["srcColorBlendFactor", "dstColorBlendFactor"];
    let alpha = ["srcAlphaBlendFactor", "dstAlphaBlendFactor"];
    let equation = [colour, alpha, ["colorBlendOp", "alphaBlendOp"]].concat();
    check.while_enabled(&tree, (BLEND, "logicOpEnable", LogicOpEnable), BLEND, &["logicOp"]);
    check.while_enabled(
        &tree,
        (ATTACHMENT, "blendEnable", ColorBlendEnable),
        ATTACHMENT,
        &equation,
    );
    let by = |name, operation: u32| changed(tree.clone(), ATTACHMENT, name, operation);
    for (name, factors) in [("colorBlendOp", colour), ("alphaBlendOp", alpha)] {
        for operation in [3, 4, MULTIPLY] {
            check.only_in(&by(name, 2), &by(name, operation), ATTACHMENT, &factors);
        }
    }
    let minimum = by("colorBlendOp", 3);
    assert_eq!(check.stored(&minimum, BLEND).get("blendConstants"), &Value::from(vec![0.0; 4]));
    let dual = changed(minimum, ATTACHMENT, "srcColorBlendFactor", 15);
    assert_eq!(check.stored(&dual, ATTACHMENT).number("srcColorBlendFactor"), 15);

    let advanced = Node::new(&s::PIPELINE_COLOR_BLEND_ADVANCED_STATE_CREATE_INFO_EXT);
    check.chained_only_in(&by("colorBlendOp", MULTIPLY), &tree, advanced);
    let dynamic = with_dynamic(tree.clone(), &[ColorBlendAdvanced]);
    check.only_in(&tree, &dynamic, ATTACHMENT, &["colorBlendOp", "alphaBlendOp"]);
}

#[test]
fn the_values_of_an_extension_that_is_off_do_not_count() {
    let mut check = Checker::default();
    let tree = graphics(&mut check.0);
    let with = |schema| extended(tree.clone(), Node::new(schema));
    for (schema, switch, state, names) in [
        (
            &s::PIPELINE_RASTERIZATION_LINE_STATE_CREATE_INFO,
            "stippledLineEnable",
            LineStippleEnable,
            &["lineStippleFactor", "lineStipplePattern"][..],
        ),
        (
            &s::PIPELINE_RASTERIZATION_CONSERVATIVE_STATE_CREATE_INFO_EXT,
            "conservativeRasterizationMode",
            ConservativeRasterizationMode,
            &["extraPrimitiveOverestimationSize"],
        ),
        (
            &s::PIPELINE_DISCARD_RECTANGLE_STATE_CREATE_INFO_EXT,
            "discardRectangleCount",
            DiscardRectangleEnable,
            &["discardRectangleMode"],
        ),
        (
            &s::PIPELINE_COVERAGE_TO_COLOR_STATE_CREATE_INFO_NV,
            "coverageToColorEnable",
            CoverageToColorEnableNv,
            &["coverageToColorLocation"],
        ),
        (
            &s::PIPELINE_COVERAGE_MODULATION_STATE_CREATE_INFO_NV,
            "coverageModulationTableEnable",
            CoverageModulationTableEnableNv,
            &["coverageModulationTableCount"],
        ),
        (
            &s::PIPELINE_VIEWPORT_W_SCALING_STATE_CREATE_INFO_NV,
            "viewportWScalingEnable",
            ViewportWScalingEnableNv,
            &["viewportCount"],
        ),
        (
            &s::PIPELINE_VIEWPORT_SHADING_RATE_IMAGE_STATE_CREATE_INFO_NV,
            "shadingRateImageEnable",
            ShadingRateImageEnableNv,
            &["viewportCount"],
        ),
    ] {
        check.while_enabled(&with(schema), (schema, switch, state), schema, names);
    }
    let views = &s::MULTIVIEW_PER_VIEW_ATTRIBUTES_INFO_NVX;
    let per_view = changed(with(views), views, "perViewAttributes", 1);
    check.only_in(&per_view, &with(views), views, &["perViewAttributesPositionXOnly"]);

    let rate = &s::PIPELINE_FRAGMENT_SHADING_RATE_ENUM_STATE_CREATE_INFO_NV;
    let (by_size, by_enum) = (with(rate), changed(with(rate), rate, "shadingRateType", 1));
    check.only_in(&by_enum, &by_size, rate, &["shadingRate"]);
    let size = Node::new(&s::PIPELINE_FRAGMENT_SHADING_RATE_STATE_CREATE_INFO_KHR);
    check.chained_only_in(&by_size, &by_enum, size);

    let resolve = &s::CUSTOM_RESOLVE_CREATE_INFO_EXT;
    let in_pass = with(resolve).with("renderPass", check.0.add(&render_pass(true, true)));
    for off in [in_pass, as_library(with(resolve), library_part::PRE_RASTERIZATION_SHADERS_EXT)] {
        check.only_in(&with(resolve), &off, resolve, &["customResolve"]);
    }
}

#[test]
fn a_dynamic_value_that_radv_compiles_for_is_stored_as_radv_reads_it() {
    let mut check = Checker::default();
    let provoking = &s::PIPELINE_RASTERIZATION_PROVOKING_VERTEX_STATE_CREATE_INFO_EXT;
    let tree = extended(graphics(&mut check.0), Node::new(provoking));
    for (state, schema, name, stored) in [
        (AlphaToCoverageEnable, MULTISAMPLE, "alphaToCoverageEnable", 1),
        (AlphaToOneEnable, MULTISAMPLE, "alphaToOneEnable", 1),
        (ProvokingVertexMode, provoking, "provokingVertexMode", 0),
    ] {
        let leftover = with_leftover(&with_dynamic(tree.clone(), &[state]), schema, name);
        assert_eq!(check.stored(&leftover, schema).number(name), stored, "{name}");
    }
}

#[test]
fn a_ray_tracing_group_counts_only_the_shaders_of_its_type() {
    let (mut check, group) = (Checker::default(), &s::RAY_TRACING_SHADER_GROUP_CREATE_INFO_KHR);
    let tree = ray_tracing(&mut check.0);
    let [general, triangles, procedural] =
        [0, 1, 2].map(|ty| changed(tree.clone(), group, "type", ty));
    check.only_in(&general, &triangles, group, &["generalShader"]);
    check.only_in(&general, &procedural, group, &["generalShader"]);
    check.only_in(
        &procedural,
        &general,
        group,
        &["closestHitShader", "anyHitShader", "intersectionShader"],
    );
    check.only_in(&procedural, &triangles, group, &["intersectionShader"]);
    assert_eq!(check.stored(&triangles, group).number("generalShader"), u64::from(UNUSED));
}

#[test]
fn a_sampler_counts_only_what_it_uses() {
    let (mut check, plain) = (Checker::default(), Node::new(SAMPLER));
    let with = |name, value: u32| plain.clone().with(name, value);
    check.only_in(&with("anisotropyEnable", 1), &plain, SAMPLER, &["maxAnisotropy"]);
    check.only_in(&with("compareEnable", 1), &plain, SAMPLER, &["compareOp"]);
    for mode in ["addressModeU", "addressModeV", "addressModeW"] {
        check.only_in(&with(mode, CLAMP_TO_BORDER), &plain, SAMPLER, &["borderColor"]);
    }
    let bordered = with("addressModeU", CLAMP_TO_BORDER);
    let custom = bordered.clone().with("borderColor", CUSTOM_BORDER);
    for (on, off, link) in [
        (&custom, &bordered, &s::SAMPLER_CUSTOM_BORDER_COLOR_CREATE_INFO_EXT),
        (
            &custom,
            &with("borderColor", CUSTOM_BORDER),
            &s::SAMPLER_CUSTOM_BORDER_COLOR_INDEX_CREATE_INFO_EXT,
        ),
        (&bordered, &plain, &s::SAMPLER_BORDER_COLOR_COMPONENT_MAPPING_CREATE_INFO_EXT),
        (&with("minFilter", 1000015000), &plain, &s::SAMPLER_CUBIC_WEIGHTS_CREATE_INFO_QCOM),
        (&with("flags", 0x10), &plain, &s::SAMPLER_BLOCK_MATCH_WINDOW_CREATE_INFO_QCOM),
    ] {
        check.chained_only_in(on, off, Node::new(link));
    }
    let embedded = changed(heap_compute(), SAMPLER, "unnormalizedCoordinates", 1);
    check.only_in(&with("unnormalizedCoordinates", 1), &embedded, SAMPLER, &["addressModeW"]);

    let external = Node::new(&s::SAMPLER_YCBCR_CONVERSION_CREATE_INFO)
        .with("components", Node::new(&s::COMPONENT_MAPPING));
    let with_format = external.clone().with("format", RGBA8);
    check.only_in(&with_format, &external, &s::COMPONENT_MAPPING, &["r", "g", "b", "a"]);
}

#[test]
fn the_stages_of_an_empty_binding_count_only_for_a_dynamic_buffer() {
    let (mut check, binding) = (Checker::default(), &s::DESCRIPTOR_SET_LAYOUT_BINDING);
    let layout = |ty: u32, count: u32| {
        let it = Node::new(binding).with("descriptorType", ty).with("descriptorCount", count);
        Node::new(&s::DESCRIPTOR_SET_LAYOUT_CREATE_INFO).with("pBindings", vec![it])
    };
    for on in [layout(6, 1), layout(8, 0), layout(9, 0)] {
        check.only_in(&on, &layout(6, 0), binding, &["stageFlags"]);
    }
}

#[test]
fn a_heap_mapping_counts_sampler_members_only_for_a_combined_sampler_in_the_heap() {
    let (mut check, mapping) = (Checker::default(), &s::DESCRIPTOR_SET_AND_BINDING_MAPPING_EXT);
    let s::Type::Union { variants, .. } = mapping.members[5].ty else { panic!("no union") };
    let mut sources = 0;
    for (selector, variant) in variants {
        let s::Type::Struct(source) = variant.ty else { continue };
        if source.index_of("pEmbeddedSampler").is_none() {
            continue;
        }
        let tree = |mask: u32, data: Node| {
            let mapped = changed(heap_compute(), mapping, "resourceMask", mask);
            changed(changed(mapped, mapping, "source", *selector), mapping, "sourceData", data)
        };
        let (plain, embedding) =
            (Node::new(source), Node::new(source).with("pEmbeddedSampler", Node::new(SAMPLER)));
        let (combined, others) = (tree(0x10, plain.clone()), tree(!0x10, plain.clone()));
        let names = source.members.iter().map(|it| it.name).filter(|it| it.starts_with("sampler"));
        let names = Vec::from_iter(names);
        check.only_in(&combined, &others, source, &names);
        check.only_in(&combined, &tree(0x10, embedding.clone()), source, &names);
        check.only_in(&tree(1, embedding.clone()), &tree(!0x11, embedding), SAMPLER, &["maxLod"]);
        if source.index_of("useCombinedImageSamplerIndex").is_some() {
            check.only_in(&combined, &others, source, &["useCombinedImageSamplerIndex"]);
            let packed = tree(0x10, plain.with("useCombinedImageSamplerIndex", 1));
            let (place, index): (Vec<_>, Vec<_>) = names.iter().partition(|it| it.contains("Heap"));
            check.only_in(&combined, &packed, source, &index);
            check.only_in(&packed, &others, source, &place);
        }
        sources += 1;
    }
    assert_eq!(sources, 5);
}

/// A render pass of the second form, with one attachment.
fn pass2(format: u32, subpass: Node) -> Node {
    let attachment = Node::new(&s::ATTACHMENT_DESCRIPTION2).with("format", format);
    Node::new(&s::RENDER_PASS_CREATE_INFO2)
        .with("pAttachments", vec![attachment])
        .with("pSubpasses", vec![subpass])
}

fn reference2(attachment: u32) -> Node {
    Node::new(&s::ATTACHMENT_REFERENCE2).with("attachment", attachment)
}

fn subpass2() -> Node {
    Node::new(&s::SUBPASS_DESCRIPTION2)
}

#[test]
fn an_attachment_counts_only_the_operations_of_its_aspects() {
    let mut check = Checker::default();
    for (schema, pass) in [
        (&s::ATTACHMENT_DESCRIPTION, render_pass(true, true)),
        (&s::ATTACHMENT_DESCRIPTION2, pass2(RGBA8, subpass2())),
    ] {
        let of = |format: u32| changed(pass.clone(), schema, "format", format);
        for (on, off) in [(D32_S8, RGBA8), (S8, D32)] {
            check.only_in(&of(on), &of(off), schema, &["stencilLoadOp", "stencilStoreOp"]);
            check.only_in(&of(off), &of(S8), schema, &["loadOp", "storeOp"]);
        }
    }
    let layouts = Node::new(&s::ATTACHMENT_DESCRIPTION_STENCIL_LAYOUT);
    check.chained_only_in(&pass2(S8, subpass2()), &pass2(D32, subpass2()), layouts);

    let info = &s::FRAGMENT_SHADING_RATE_ATTACHMENT_INFO_KHR;
    let [rate, no_rate] = [0, UNUSED].map(|attachment| {
        let link = Node::new(info)
            .with("pFragmentShadingRateAttachment", reference2(attachment))
            .with("shadingRateAttachmentTexelSize", Node::new(&s::EXTENT2_D));
        pass2(RGBA8, subpass2().with_next(link))
    });
    check.only_in(&no_rate, &rate, &s::ATTACHMENT_DESCRIPTION2, &["loadOp", "storeOp"]);
    check.only_in(&rate, &no_rate, &s::EXTENT2_D, &["width", "height"]);
    // Its initial layout is undefined, from which a load would be invalid.
    assert_eq!(check.stored(&rate, &s::ATTACHMENT_DESCRIPTION2).number("loadOp"), 2);
}

#[test]
fn a_reference_counts_only_what_its_use_reads() {
    let (mut check, reference) = (Checker::default(), &s::ATTACHMENT_REFERENCE2);
    let first_form = (render_pass(true, true), render_pass(false, true));
    check.only_in(&first_form.0, &first_form.1, &s::ATTACHMENT_REFERENCE, &["layout"]);
    let using =
        |name, attachment| pass2(D32_S8, subpass2().with(name, vec![reference2(attachment)]));
    let input = using("pInputAttachments", 0);
    check.only_in(
        &input,
        &using("pInputAttachments", UNUSED),
        reference,
        &["layout", "aspectMask"],
    );
    let depth = |format| pass2(format, subpass2().with("pDepthStencilAttachment", reference2(0)));
    for off in [using("pColorAttachments", 0), depth(D32_S8)] {
        check.only_in(&input, &off, reference, &["aspectMask"]);
    }
    let stencil_layout = Node::new(&s::ATTACHMENT_REFERENCE_STENCIL_LAYOUT);
    for off in [depth(D32), using("pInputAttachments", UNUSED)] {
        check.chained_only_in(&depth(D32_S8), &off, stencil_layout.clone());
    }
}

#[test]
fn a_subpass_counts_only_the_resolves_and_masks_that_it_uses() {
    let (mut check, schema) = (Checker::default(), &s::SUBPASS_DESCRIPTION_DEPTH_STENCIL_RESOLVE);
    let modes = ["depthResolveMode", "stencilResolveMode"];
    let resolving = |format, attachment| {
        let link = modes.iter().fold(Node::new(schema), |it, mode| it.with(mode, 1));
        let link = link.with("pDepthStencilResolveAttachment", reference2(attachment));
        pass2(format, subpass2().with_next(link))
    };
    let (both, neither) = (resolving(D32_S8, 0), resolving(D32_S8, UNUSED));
    check.only_in(&both, &neither, schema, &modes);
    check.only_in(&both, &resolving(S8, 0), schema, &modes[..1]);
    check.only_in(&both, &resolving(D32, 0), schema, &modes[1..]);
    let single = Node::new(&s::MULTISAMPLED_RENDER_TO_SINGLE_SAMPLED_INFO_EXT);
    let enabled = single.clone().with("multisampledRenderToSingleSampledEnable", 1);
    let [on, off] = [enabled, single].map(|link| extended(neither.clone(), link));
    check.only_in(&on, &off, schema, &modes);
    assert_eq!(check.0.add(&off), check.0.add(&neither));

    let dependency = &s::SUBPASS_DEPENDENCY2;
    let plain = both.with("pDependencies", vec![Node::new(dependency)]);
    let overridden = extended(plain.clone(), Node::new(&s::MEMORY_BARRIER2));
    let masks = ["srcStageMask", "dstStageMask", "srcAccessMask", "dstAccessMask"];
    check.only_in(&plain, &overridden, dependency, &masks);
}
