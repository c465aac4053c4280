//! JSON written as Fossilize writes it, for each way in which that departs from Vulkan's structs.
//!
//! Each case holds only canonical values, so its export must be the same JSON.

use std::io::Read;

use serde_json::{Value, json};
use vkwarm_recipe::{Kind, foz::Tag};

use crate::support::*;

/// The object in the first entry of `archive` that has `section`.
fn exported(mut archive: &[u8], section: &str) -> Value {
    archive = &archive[16..];
    loop {
        let size = u32::from_le_bytes(archive[40..44].try_into().unwrap()) as usize;
        let mut text = Vec::new();
        let _ = flate2::read::ZlibDecoder::new(&archive[56..][..size]).read_to_end(&mut text);
        let payload: Value = serde_json::from_slice(&text).unwrap_or_default();
        if let Some(objects) = payload[section].as_object() {
            return objects.values().next().unwrap().clone();
        }
        archive = &archive[56 + size..];
    }
}

/// Handles are renamed by an export, and an empty array is the same as none.
fn comparable(json: &Value) -> Value {
    match json {
        Value::String(text) if text.len() == 16 && *text != handle(0) => json!("a handle"),
        Value::Array(items) => items.iter().map(comparable).collect(),
        Value::Object(members) => {
            let kept = members.iter().filter(|it| *it.1 != json!([]) && !it.0.starts_with("base"));
            kept.map(|(key, value)| (key.clone(), comparable(value))).collect()
        }
        other => other.clone(),
    }
}

#[track_caller]
fn assert_kept(archive: Archive, objects: &[(&str, &Value)]) -> Gathered {
    let all = Gathered::from_bytes([archive.bytes()]);
    assert_eq!(all.broken, []);
    let export = all.assert_round_trip();
    for (section, object) in objects {
        assert_eq!(comparable(&exported(&export, section)), comparable(object));
    }
    all
}

fn sampler(chain: Value) -> Value {
    json!({
        "flags": 0, "magFilter": 1, "minFilter": 1, "mipmapMode": 0, "mipLodBias": 0.10000000149011612,
        "addressModeU": 2, "addressModeV": 2, "addressModeW": 3, "anisotropyEnable": 1,
        "maxAnisotropy": 1.0, "compareEnable": 0, "compareOp": 0, "minLod": 0.0, "maxLod": 1e39,
        "borderColor": 1000287004, "unnormalizedCoordinates": 0, "pNext": chain,
    })
}

#[test]
fn samplers_conversions_and_set_layouts() {
    let sampler = sampler(json!([
        {
            "sType": 1000156000, "format": 1000156003, "ycbcrModel": 2, "ycbcrRange": 1,
            "components": [3, 4, 5, 6], "xChromaOffset": 1, "yChromaOffset": 0, "chromaFilter": 1,
            "forceExplicitReconstruction": 0,
        },
        {"sType": 1000287000, "customBorderColor": [1, 2, 3, u32::MAX], "format": 37},
        {"sType": 1000411001, "components": {"r": 3, "g": 4, "b": 5, "a": 6}, "srgb": 1},
    ]));
    let set = json!({
        "flags": 0,
        "bindings": [
            {"binding": 0, "descriptorType": 1, "descriptorCount": 1, "stageFlags": 32, "immutableSamplers": [handle(7)]},
            {"binding": 1, "descriptorType": 1000351000, "descriptorCount": 900, "stageFlags": 32},
        ],
        "pNext": [
            {"sType": 1000161000, "bindingFlags": [0, 4]},
            {"sType": 1000351002, "mutableDescriptorTypeLists": [[], [2, 3]]},
        ],
    });
    let layout = json!({"flags": 2, "setLayouts": [handle(0), handle(8)]});
    let archive = (Archive::new().shader(SHADER, 0).compute(1, SHADER))
        .object(Tag::Sampler, "samplers", 7, sampler.clone())
        .object(Tag::SetLayout, "setLayouts", 8, set.clone())
        .object(Tag::PipelineLayout, "pipelineLayouts", LAYOUT, layout.clone());
    let objects = [("samplers", &sampler), ("setLayouts", &set), ("pipelineLayouts", &layout)];
    let all = assert_kept(archive, &objects);
    let conversion = all.objects.iter().find(|it| it.1.kind == Kind::YcbcrConversion).unwrap();
    assert_eq!(all.node(*conversion.0).node("components").unwrap().number("b"), 5);
}

#[test]
fn descriptor_heaps_wide_flags_and_specialization() {
    let mapping = |source, data| {
        json!({
            "descriptorSet": 0, "firstBinding": source, "bindingCount": 1, "resourceMask": 16,
            "source": source, "sourceData": data,
        })
    };
    let constant = json!({
        "heapOffset": 1, "heapArrayStride": 2, "samplerHeapOffset": 3, "samplerHeapArrayStride": 4,
    });
    let embedding = json!({
        "heapOffset": 1, "heapArrayStride": 2, "samplerHeapOffset": 0, "samplerHeapArrayStride": 0,
        "embeddedSampler": sampler(json!([])),
    });
    let mut stage = stage(32, SHADER);
    stage["specializationInfo"] = json!({
        "dataSize": 4, "data": "AQIDBA==", "mapEntries": [{"constantID": 9, "offset": 0, "size": 4}],
    });
    stage["pNext"] = json!([{"sType": 1000135006, "mappings": [
        mapping(0, json!({"constantOffset": constant})),
        mapping(0, json!({"constantOffset": embedding})),
        mapping(5, json!({"pushDataOffset": 16})),
        mapping(7, json!({"indirectAddress": {"pushOffset": 8, "addressOffset": 24}})),
    ]}]);
    let pipeline = json!({
        "flags": 0, "layout": handle(0), "stage": stage,
        "pNext": [{"sType": 1000470005, "flags": 1_u64 << 36 | 1}],
    });
    let archive =
        Archive::with_parts().object(Tag::Compute, "computePipelines", 1, pipeline.clone());
    let all = assert_kept(archive, &[("computePipelines", &pipeline)]);
    assert_eq!(all.node(all.pipelines[0].identity).number("flags"), 1 << 36 | 1);
}

pub fn graphics() -> Value {
    let rectangle = json!({"x": -4, "y": 2, "width": 30, "height": 40});
    json!({
        "flags": 0, "layout": handle(LAYOUT), "renderPass": handle(0), "subpass": 0,
        "stages": [stage(1, SHADER), stage(16, SHADER)],
        "dynamicState": {"flags": 0, "dynamicState": [0]},
        "vertexInputState": {
            "flags": 0, "bindings": [{"binding": 0, "stride": 8, "inputRate": 1}],
            "attributes": [{"location": 0, "binding": 0, "format": 103, "offset": 0}],
            "pNext": [{
                "sType": 1000190001, "vertexBindingDivisorCount": 1,
                "vertexBindingDivisors": [{"binding": 0, "divisor": 3}],
            }],
        },
        "inputAssemblyState": {"flags": 0, "topology": 3, "primitiveRestartEnable": 0},
        "viewportState": {"flags": 0, "viewportCount": 1, "scissorCount": 1, "scissors": [rectangle]},
        "rasterizationState": {
            "flags": 0, "depthClampEnable": 0, "rasterizerDiscardEnable": 0, "polygonMode": 0,
            "cullMode": 0, "frontFace": 0, "depthBiasEnable": 0, "depthBiasConstantFactor": 0.0,
            "depthBiasClamp": 0.0, "depthBiasSlopeFactor": 0.0, "lineWidth": 1.0,
        },
        "multisampleState": {
            "flags": 0, "rasterizationSamples": 64, "sampleShadingEnable": 0, "minSampleShading": 0.0,
            "sampleMask": [1, 2], "alphaToCoverageEnable": 0, "alphaToOneEnable": 0,
            "pNext": [{"sType": 1000143002, "sampleLocationsEnable": 1, "sampleLocationsInfo": {
                "sType": 1000143000, "sampleLocationsPerPixel": 1,
                "sampleLocationGridSize": {"width": 1, "height": 1},
                "sampleLocations": [{"x": 0.5, "y": 0.25}],
            }}],
        },
        "colorBlendState": {
            "flags": 0, "logicOpEnable": 0, "logicOp": 0, "blendConstants": [0.0, 0.0, 0.0, 0.0],
            "attachments": [{
                "blendEnable": 0, "srcColorBlendFactor": 0, "dstColorBlendFactor": 0, "colorBlendOp": 0,
                "srcAlphaBlendFactor": 0, "dstAlphaBlendFactor": 0, "alphaBlendOp": 0, "colorWriteMask": 15,
            }],
            "pNext": [{"sType": 1000381001, "attachmentCount": 1, "colorWriteEnables": [1]}],
        },
        "pNext": [
            {
                "sType": 1000044002, "viewMask": 0, "colorAttachmentFormats": [37],
                "depthAttachmentFormat": 0, "stencilAttachmentFormat": 0,
            },
            {
                "sType": 1000099001, "flags": 0, "discardRectangleMode": 1,
                "discardRectangleCount": 1, "discardRectangles": [rectangle],
            },
            {"sType": 1000226001, "fragmentSize": {"width": 2, "height": 2}, "combinerOps": [0, 1]},
            {"sType": 1000232001, "colorAttachmentCount": 1},
            {"sType": 1000232002, "colorAttachmentCount": 1, "depthInputAttachmentIndex": 0},
        ],
    })
}

pub fn with_graphics(pipeline: &Value) -> Archive {
    Archive::with_parts().object(Tag::Graphics, "graphicsPipelines", 1, pipeline.clone())
}

#[test]
fn graphics_state() {
    assert_kept(with_graphics(&graphics()), &[("graphicsPipelines", &graphics())]);
}

#[test]
fn state_that_is_dynamic_may_be_absent() {
    let mut pipeline = graphics();
    pipeline["dynamicState"]["dynamicState"] =
        json!([0, 1000099000, 1000143000, 1000226000, 1000381000]);
    let whole = Gathered::from_bytes([with_graphics(&pipeline).bytes()]);
    for (parent, key) in [
        ("/pNext/1", "discardRectangles"),
        ("/pNext/2", "fragmentSize"),
        ("/pNext/2", "combinerOps"),
        ("/multisampleState/pNext/0", "sampleLocationsInfo"),
        ("/colorBlendState/pNext/0", "colorWriteEnables"),
    ] {
        pipeline.pointer_mut(parent).unwrap().as_object_mut().unwrap().remove(key).unwrap();
    }
    assert_eq!(assert_kept(with_graphics(&pipeline), &[]).identities(), whole.identities());
}

#[test]
fn a_count_that_disagrees_with_its_array_is_damage() {
    let mut pipeline = graphics();
    pipeline["viewportState"]["scissorCount"] = json!(u32::MAX);
    let all = Gathered::from_bytes([with_graphics(&pipeline).bytes()]);
    assert!(all.broken[0].1.contains("`scissors`"), "{:?}", all.broken);
}

#[test]
fn render_passes_of_the_second_form() {
    let reference =
        |attachment, layout| json!({"attachment": attachment, "layout": layout, "aspectMask": 0});
    let pass = json!({
        "flags": 0, "correlatedViewMasks": [3],
        "subpasses": [{
            "flags": 0, "pipelineBindPoint": 0, "viewMask": 3,
            "colorAttachments": [reference(0, 1)], "resolveAttachments": [reference(u32::MAX, 0)],
        }],
        "dependencies": [{
            "srcSubpass": u32::MAX, "dstSubpass": 0, "srcStageMask": 0, "dstStageMask": 0,
            "srcAccessMask": 0, "dstAccessMask": 0, "dependencyFlags": 0, "viewOffset": -1,
            "pNext": [{
                "sType": 1000314000, "srcStageMask": u64::MAX - 1, "srcAccessMask": 1,
                "dstStageMask": 2, "dstAccessMask": 3,
            }],
        }],
    });
    let mut pipeline = graphics();
    pipeline["renderPass"] = json!(handle(9));
    let archive =
        with_graphics(&pipeline).object(Tag::RenderPass, "renderPasses2", 9, pass.clone());
    assert_kept(archive, &[("renderPasses2", &pass)]);
}
