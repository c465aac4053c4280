//! Fossilize's folder database, in the forms that RenderDoc writes.

use std::fs;

use serde_json::{Value, json};
use vkwarm_test_program::shaders::{self, Shader};
use vkwarm_tests::{Driver, Machine, Run, assert_counts};

use crate::rows;

fn hash(number: u32) -> String {
    format!("{number:016x}")
}

fn write(
    machine: &Machine,
    folder: &str,
    (tag, section): (u8, &str),
    number: u32,
    object: Value,
    tail: &[u8],
) {
    let json = json!({"version": 6, section: {hash(number): object}}).to_string();
    machine.write(
        &format!("{folder}/{tag:02x}.{}.json", hash(number)),
        [json.as_bytes(), tail].concat(),
    );
}

fn write_shader(machine: &Machine, folder: &str, number: u32, shader: Shader) {
    let (words, mut tail) = (shader.words(), vec![0]);
    for mut word in words.iter().copied() {
        while word > 0x7f {
            tail.push(word as u8 | 0x80);
            word >>= 7;
        }
        tail.push(word as u8);
    }
    let module = json!({"varintOffset": 0, "varintSize": tail.len() - 1, "codeSize": words.len() * 4, "flags": 0});
    write(machine, folder, (4, "shaderModules"), number, module, &tail);
}

/// Writes one graphics pipeline. Its hashes are those of any other call, as in two captures.
fn export(machine: &Machine, folder: &str, scissor_width: u32) {
    let application = json!({"version": 6, "applicationInfo": {}, "physicalDeviceFeatures": {"robustBufferAccess": 0}});
    machine.write(&format!("{folder}/00.{}.json", hash(1)), application.to_string());
    let sampler = json!({
        "flags": 0, "magFilter": 1, "minFilter": 1, "mipmapMode": 0, "addressModeU": 0, "addressModeV": 0, "addressModeW": 0,
        "mipLodBias": 0, "anisotropyEnable": 0, "maxAnisotropy": 1, "compareEnable": 0, "compareOp": 0, "minLod": 0, "maxLod": 1,
        "borderColor": 0, "unnormalizedCoordinates": 0,
    });
    write(machine, folder, (1, "samplers"), 2, sampler, &[]);
    let binding = json!({"binding": 7, "descriptorType": 0, "descriptorCount": 1, "stageFlags": 16, "pImmutableSamplers": [hash(2)]});
    write(machine, folder, (2, "setLayouts"), 3, json!({"flags": 0, "bindings": [binding]}), &[]);
    write(
        machine,
        folder,
        (3, "pipelineLayouts"),
        4,
        json!({"flags": 0, "setLayouts": [hash(3)]}),
        &[],
    );
    write_shader(machine, folder, 5, shaders::VERTEX);
    write_shader(machine, folder, 6, shaders::ROOT);
    let pass = json!({
        "flags": 0, "correlatedViewMaskCount": 0,
        "attachments": [{"flags": 0, "format": 37, "samples": 1, "loadOp": 1, "storeOp": 0, "stencilLoadOp": 2, "stencilStoreOp": 1, "initialLayout": 0, "finalLayout": 2}],
        "subpasses": [{"flags": 0, "pipelineBindPoint": 0, "viewMask": 0, "colorAttachments": [{"attachment": 0, "layout": 2, "aspectMask": 1}]}],
    });
    write(machine, folder, (5, "renderPasses"), 7, pass, &[]);
    let stage =
        |stage, module| json!({"flags": 0, "stage": stage, "module": hash(module), "name": "main"});
    let pipeline = json!({
        "flags": 0, "layout": hash(4), "renderPass": hash(7), "subpass": 0, "basePipelineHandle": hash(0), "basePipelineIndex": -1,
        "stages": [stage(1, 5), stage(16, 6)],
        "vertexInputState": {"flags": 0, "bindings": [{"binding": 0, "stride": 16, "inputRate": 0}], "attributes": [{"location": 0, "binding": 0, "format": 109, "offset": 0}]},
        "inputAssemblyState": {"flags": 0, "topology": 3, "primitiveRestartEnable": 0},
        "viewportState": {"flags": 0, "viewportCount": 1, "scissorCount": 1, "scissors": [{"offset": {"x": 0, "y": 0}, "extent": {"width": scissor_width, "height": 8}}]},
        "rasterizationState": {"flags": 0, "depthClampEnable": 0, "rasterizerDiscardEnable": 0, "polygonMode": 0, "cullMode": 0, "frontFace": 0, "depthBiasEnable": 0, "depthBiasConstantFactor": 0, "depthBiasClamp": 0, "depthBiasSlopeFactor": 0, "lineWidth": 1},
        "multisampleState": {"flags": 0, "rasterizationSamples": 1, "sampleShadingEnable": 0, "minSampleShading": 0, "alphaToCoverageEnable": 0, "alphaToOneEnable": 0},
        "colorBlendState": {"flags": 0, "logicOpEnable": 0, "logicOp": 0, "blendConstants": [0, 0, 0, 0], "attachments": [{"blendEnable": 0, "srcColorBlendFactor": 0, "dstColorBlendFactor": 0, "colorBlendOp": 0, "srcAlphaBlendFactor": 0, "dstAlphaBlendFactor": 0, "alphaBlendOp": 0, "colorWriteMask": 15}]},
        "dynamicState": {"flags": 0, "dynamicState": [0]},
    });
    write(machine, folder, (6, "graphicsPipelines"), 8, pipeline, &[]);
}

#[test]
fn each_export_is_read_whole_and_by_itself() {
    let machine = Machine::new(Driver::Radv25);
    export(&machine, "exports/a", 640);
    export(&machine, "exports/b", 800);
    let state = machine.vkwarm("inspect 0x8 exports/a --no-compile").json(0)["state"].take();
    assert_eq!(state["pViewportState.pScissors[0].extent.width"], "640");
    assert_eq!(
        state["layout.pSetLayouts[0].pBindings[0].pImmutableSamplers[0].magFilter"],
        "VK_FILTER_LINEAR"
    );
    assert_eq!(state["renderPass.pSubpasses[0].viewMask"], "0", "{state:#}");

    assert_counts(&machine.vkwarm("precompile exports").json(0), &[("compiled", 2)]);
    let edited = machine.path(&format!("exports/a/06.{}.json", hash(8)));
    fs::write(&edited, format!("\u{feff}{}\r\n", fs::read_to_string(&edited).unwrap())).unwrap();
    assert_counts(&machine.vkwarm("precompile exports").json(0), &[("from_store", 2)]);
    machine.vkwarm("stats exports -o s.csv").exits(0);
    let databases =
        Vec::from_iter(rows(&machine, "s.csv").into_iter().skip(1).map(|row| row[0].clone()));
    assert_eq!(databases, ["exports/a", "exports/a", "exports/b", "exports/b"]);
}

#[test]
fn a_missing_or_damaged_file_is_named_as_the_pipelines_problem() {
    let machine = Machine::new(Driver::Radv25);
    export(&machine, "a", 640);
    let layout = machine.path(&format!("a/03.{}.json", hash(4)));
    fs::write(&layout, "{").unwrap();
    machine.vkwarm("precompile a").exits(1).says("does not parse").says("a is damaged");
    machine.vkwarm("inspect 0x8 a").exits(2).says("does not parse");
    fs::remove_file(&layout).unwrap();
    machine.vkwarm("precompile a").exits(1).says(&hash(4));
}
