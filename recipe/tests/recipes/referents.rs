//! On RADV and NVK, a pipeline has the same key with the program's own layouts and render passes as with
//! those that are made from their recipes.
//!
//! This is what decides which of their ignored members the rules may leave out.

use vkwarm_recipe::{schema as s, tree::Node, vk::descriptor_type};
use vkwarm_tests::Driver::{LabNvk, LabRadv, Radv22, Radv25};

use crate::{
    device::Device,
    drivers::{on_each, probe},
    samples::*,
};

const LEFTOVER: u32 = 0x7ff1;

/// A pipeline, after the objects that it needs, each of which may refer to earlier ones.
type Trees = Vec<Node>;

#[test]
fn leftovers_in_a_layout_or_a_render_pass_do_not_reach_a_pipelines_key() {
    on_each(&[Radv22, Radv25, LabRadv, LabNvk], || {
        let mut store = Store::default();
        let mut device = Device::new(&mut store);
        let cases = [
            ("sampler", with_sampler(&mut store, leftover_sampler())),
            ("empty bindings", with_bindings(&mut store, empty_bindings())),
            ("render pass", with_pass(&mut store)),
        ];
        for (name, trees) in cases {
            let recipes: Trees =
                trees.iter().map(|it| Node::decode(&store.object(it)).unwrap()).collect();
            assert!(hits(&mut device, &mut store, &recipes, &trees), "{name}");
        }
    });
}

#[test]
fn the_ignored_members_that_the_rules_keep_do_reach_radvs_key() {
    on_each(&[Radv22, Radv25, LabRadv], || {
        let mut store = Store::default();
        let mut device = Device::new(&mut store);
        let unnormalised = Node::new(&s::SAMPLER_CREATE_INFO)
            .with("unnormalizedCoordinates", 1)
            .with("addressModeU", 2)
            .with("addressModeV", 2);
        let samplers = [0, 1]
            .map(|mode| with_sampler(&mut store, unnormalised.clone().with("addressModeW", mode)));
        let buffers = [0, 1].map(|stages| {
            let empty =
                binding(0, descriptor_type::UNIFORM_BUFFER_DYNAMIC).with("stageFlags", stages);
            with_bindings(&mut store, vec![empty])
        });
        for (name, [one, other]) in [("addressModeW", samplers), ("stageFlags", buffers)] {
            assert!(!hits(&mut device, &mut store, &one, &other), "{name}");
        }
    });
}

/// Whether compiling `first` leaves the driver nothing to compile for `second`.
fn hits(device: &mut Device, store: &mut Store, first: &Trees, second: &Trees) -> bool {
    let cache = device.empty_cache();
    let mut make_objects = |device: &mut Device, trees: &Trees| {
        let (pipeline, objects) = trees.split_last().unwrap();
        for tree in objects {
            device.handles.insert(store.add(tree), device.create_object(tree));
        }
        pipeline.clone()
    };
    let pipeline = make_objects(device, first);
    device.create(&pipeline, cache).unwrap();
    let pipeline = make_objects(device, second);
    probe(device, &pipeline, cache).is_ok()
}

fn leftover_sampler() -> Node {
    Node::new(&s::SAMPLER_CREATE_INFO)
        .with("maxAnisotropy", 16.0)
        .with("compareOp", 5)
        .with("borderColor", 4)
}

fn binding(number: u32, descriptor_type: u32) -> Node {
    Node::new(&s::DESCRIPTOR_SET_LAYOUT_BINDING)
        .with("binding", number)
        .with("descriptorType", descriptor_type)
}

fn empty_bindings() -> Vec<Node> {
    let types = descriptor_type::SAMPLER..=descriptor_type::INPUT_ATTACHMENT;
    types.map(|ty| binding(ty, ty).with("stageFlags", 0x1f)).collect()
}

fn with_sampler(store: &mut Store, sampler: Node) -> Trees {
    let immutable = binding(0, descriptor_type::SAMPLER)
        .with("stageFlags", 0x1f)
        .with("pImmutableSamplers", vec![store.add(&sampler)]);
    [vec![sampler], with_bindings(store, vec![immutable])].concat()
}

fn with_bindings(store: &mut Store, bindings: Vec<Node>) -> Trees {
    let set = Node::new(&s::DESCRIPTOR_SET_LAYOUT_CREATE_INFO).with("pBindings", bindings);
    let layout =
        Node::new(&s::PIPELINE_LAYOUT_CREATE_INFO).with("pSetLayouts", vec![store.add(&set)]);
    let pipeline = graphics(store).with("layout", store.add(&layout));
    vec![set, layout, pipeline]
}

fn with_pass(store: &mut Store) -> Trees {
    let attachment = |format: u32| {
        let ones = ["initialLayout", "finalLayout", "stencilLoadOp", "stencilStoreOp"];
        let description = Node::new(&s::ATTACHMENT_DESCRIPTION2).with("format", format);
        ones.iter().fold(description.with("samples", 4), |it, name| it.with(name, 1))
    };
    let reference = |attachment: u32| {
        let it = Node::new(&s::ATTACHMENT_REFERENCE2).with("attachment", attachment);
        it.with("layout", 1).with("aspectMask", LEFTOVER)
    };
    let resolve =
        Node::new(&s::SUBPASS_DESCRIPTION_DEPTH_STENCIL_RESOLVE).with("depthResolveMode", 1);
    let subpass = Node::new(&s::SUBPASS_DESCRIPTION2)
        .with("pInputAttachments", vec![reference(u32::MAX)])
        .with("pColorAttachments", vec![reference(0)])
        .with("pDepthStencilAttachment", reference(1))
        .with_next(resolve);
    let pass = Node::new(&s::RENDER_PASS_CREATE_INFO2)
        .with("pAttachments", vec![attachment(RGBA8), attachment(126)])
        .with("pSubpasses", vec![subpass]);
    let mut pipeline = graphics(store).with("renderPass", store.add(&pass));
    pipeline.chain.clear();
    vec![pass, pipeline]
}
