//! Shaders that are safe, shaders that are not, and bytes that are no shader.

use std::{fs, process::Command};

use ash::vk::{DescriptorType as Type, ShaderStageFlags};

use super::*;
use crate::description::{LayoutBinding, PushConstants, Set};

const TRIAL: Trial = Trial { parameter: 8, workgroups: 2 };
const PRELUDE: &str = "#version 450
    #extension GL_EXT_buffer_reference_uvec2 : enable
    #extension GL_EXT_buffer_reference : enable
    #extension GL_KHR_shader_subgroup_basic : enable
    layout(local_size_x = 16) in;
    layout(constant_id = 0) const uint CASE = 0;
    layout(push_constant) uniform Pushed { float scale; uint count; };
    layout(binding = 0) buffer Data { uint data[]; };
    layout(binding = 1) uniform Known { mat3 turn; uvec2 steps[4]; };
    layout(binding = 2) buffer Several { uint word; } several[3];
    layout(binding = 3, rgba8) uniform image2D picture;
    shared uint common_[16];
    #define me gl_LocalInvocationID.x
    #define id gl_GlobalInvocationID.x
    uint twice(inout uint x) { x *= 2; return x; }";

/// Compiles GLSL `source` after the prelude, and gives it a layout that has the prelude's bindings.
fn compile(source: &str) -> Description {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("a.comp"), format!("{PRELUDE}\n{source}")).unwrap();
    let mut command = Command::new("glslangValidator");
    command.args(["--target-env", "vulkan1.1", "a.comp"]).current_dir(&folder);
    let output = command.output().expect("these tests need glslangValidator");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stdout));
    let (storage, image) = (Type::STORAGE_BUFFER, Type::STORAGE_IMAGE);
    let bindings = (0..).zip([(storage, 1), (Type::UNIFORM_BUFFER, 1), (storage, 3), (image, 1)]);
    let bindings = bindings.map(|(binding, (descriptor, count))| LayoutBinding {
        binding,
        descriptor,
        count,
        is_visible: true,
        ..LayoutBinding::default()
    });
    Description {
        code: fs::read(folder.path().join("comp.spv")).unwrap(),
        entry: "main".into(),
        sets: vec![Set { bindings: bindings.collect(), ..Set::default() }],
        push_constants: Some(PushConstants { bytes: 0..8, stages: ShaderStageFlags::COMPUTE }),
        ..Description::default()
    }
}

/// One shader, in which the constant `CASE` chooses among `bodies`.
fn cases<'a>(bodies: impl Iterator<Item = &'a str>) -> Description {
    let bodies = bodies.enumerate().map(|(at, body)| format!("if (CASE == {at}) {{ {body} }}\n"));
    compile(&format!("void main() {{ {} }}", bodies.collect::<String>()))
}

fn plan(description: &Description, case: usize) -> Proven<Plan> {
    analysis(description, case)?.plan(TRIAL)
}

fn analysis(description: &Description, case: usize) -> Proven<Analysis> {
    let constants = [(0, (case as u32).to_le_bytes().into())].into();
    let properties = DeviceProperties { subgroup_sizes: vec![4, 8], uniform_bytes: 1 << 14 };
    Analysis::new(&Description { constants, ..description.clone() }, &properties)
}

fn contents(plan: &Plan, binding: u32) -> &Contents {
    &plan.resources.iter().find(|it| it.binding == binding).unwrap().contents
}

#[test]
fn a_safe_shader_gets_a_buffer_as_long_as_it_can_reach() {
    let safe = [
        ("data[id] = 1;", 32),
        ("data[data[0] & 1023] = 1;", 1024),
        ("data[data[0] % 100] = 1;", 100),
        ("data[clamp(int(scale), 0, 39)] = 1;", 40),
        ("data[count * 5 + steps[3].y - 1] = 1;", 48),
        ("data[data.length() - 1] = 1;", 4096),
        ("for (uint i = 0; i < count; i++) { if (data[i] == 0) break; data[4 * i + 3] = 1; }", 32),
        ("uint x = 5; twice(x); data[twice(x) - 1] = 1;", 20),
        ("uint at[2] = uint[](3, 7); at[data[0] & 1] = 63; data[at[0]] = 1;", 64),
        ("uint at = 3; if (scale > 1) at = 79; data[at] = 1;", 80),
        ("switch (data[0]) { case 1: data[11] = 1; break; default: data[23] = 1; }", 24),
        ("if (id > 0) data[id - 1] = several[me % 3].word;", 32),
        (
            "for (uint s = 8; s > 0; s >>= 1) { if (me < s) common_[me] += common_[me + s]; barrier(); }",
            4,
        ),
        ("data[gl_SubgroupSize + gl_SubgroupInvocationID] = 1;", 16),
    ];
    let shader = cases(safe.iter().map(|it| it.0));
    for (case, (body, words)) in safe.into_iter().enumerate() {
        let plan = plan(&shader, case).unwrap_or_else(|unproven| panic!("{body}: {unproven}"));
        assert_eq!(contents(&plan, 0), &Contents::Storage(4 * words), "{body}");
    }
}

#[test]
fn an_unsafe_shader_is_refused_for_what_it_does() {
    let (buffer, array) = ("into a buffer", "into an array or vector");
    let unsafe_bodies = [
        ("data[data[0]] = 1;", buffer),
        ("data[id - 1] = 1;", buffer),
        ("data[uint(scale)] = 1;", buffer),
        ("data[count / (count - 8)] = 1;", buffer),
        ("data[id * 0x8000000] = 1;", buffer),
        ("data[data.length()] = 1;", buffer),
        ("uint at; data[at] = 1;", buffer),
        ("common_[me] = 1; data[common_[me]] = 1;", buffer),
        ("atomicAdd(data[atomicAdd(data[0], 1)], 1);", buffer),
        ("uint at[2] = uint[](-1, -1); at[data[0] & 1] = 0; data[at[0]] = 1;", buffer),
        ("mediump uint at = count; at *= 0x2000; data[at] = 1;", buffer),
        ("common_[me + 1] = 1;", array),
        ("uint own[4]; own[count] = 1;", array),
        ("data[0] = steps[me].x;", array),
        ("data[0] = uint((turn * vec3(1))[me]);", array),
        ("several[me & 3].word = 1;", "array of descriptors"),
        ("imageStore(picture, ivec2(data[0], 0), vec4(1));", "texel"),
        ("imageStore(picture, imageSize(picture), vec4(1));", "texel"),
        ("while (data[0] != 0) data[1]++;", "loops"),
        ("for (float x = 0; x < scale; x += 1) data[0]++;", "loops"),
        ("if (me == 3) return; barrier();", "barriers"),
        ("if (data[me] > 0) barrier();", "barriers"),
    ];
    let shader = cases(unsafe_bodies.iter().map(|it| it.0));
    for (case, (body, reason)) in unsafe_bodies.into_iter().enumerate() {
        let unproven = plan(&shader, case).expect_err(body).to_string();
        assert!(unproven.contains(reason), "{body}: {unproven}");
    }
}

#[test]
fn a_write_that_another_invocation_can_meet_is_a_race() {
    let bodies = [
        ("data[id] += data[id] + data[40];", false),
        ("if (id == 5) data[0] = 1;", false),
        ("common_[me] = id; barrier(); data[id] = common_[15 - me];", false),
        ("imageStore(picture, ivec2(me, id / 16), vec4(1));", false),
        ("data[me] = id;", true),
        ("data[id] = data[id + 1];", true),
        ("data[id] = data[data[id] & 63];", true),
        (
            "if (id == 0) data[data[99] & 63] = 1; else if (id == 31) several[0].word = data[63];",
            true,
        ),
        ("common_[me] = id; data[id] = common_[15 - me];", true),
        ("imageStore(picture, ivec2(me, 0), vec4(id));", true),
    ];
    let shader = cases(bodies.iter().map(|it| it.0));
    for (case, (body, races)) in bodies.into_iter().enumerate() {
        assert_eq!(analysis(&shader, case).unwrap().is_free_of_races(TRIAL), !races, "{body}");
    }
    let blind = compile("void main() { data[gl_WorkGroupID.x]++; }");
    assert!(!analysis(&blind, 0).unwrap().is_free_of_races(TRIAL));
}

#[test]
fn a_device_address_is_never_followed() {
    let source = "layout(buffer_reference) buffer Far { uint far; };
        void main() { Far(steps[0]).far = 1; }";
    let shader = compile(source);
    assert!(plan(&shader, 0).unwrap_err().to_string().contains("device address"));
}

#[test]
fn images_and_parameters_are_planned_and_must_fit_the_layout() {
    let source = "void main() { imageStore(picture, ivec2(id, count), vec4(scale)); }";
    let mut shader = compile(source);
    let found = plan(&shader, 0).unwrap();
    assert!(matches!(contents(&found, 3), Contents::Image(_, [32, 9, 1])), "{found:?}");
    let ([scale, count], []) = found.push_constants.as_chunks() else { panic!("{found:?}") };
    assert!((0.5..=2.0).contains(&f32::from_le_bytes(*scale)) && u32::from_le_bytes(*count) == 8);

    shader.push_constants.as_mut().unwrap().bytes.end = 4;
    assert_eq!(plan(&shader, 0), Err(Unproven::Access("a read of push constants")));
    shader.sets[0].bindings[3].descriptor = Type::SAMPLED_IMAGE;
    assert!(plan(&shader, 0).unwrap_err().to_string().contains("set 0, binding 3"));
}

/// The validator is left out for the changed words, so that they reach the interpreter.
#[test]
fn hostile_bytes_get_an_answer() {
    let source = "void main() { uint at[2] = uint[](me, steps[1].x); common_[me] = twice(at[0]);
        barrier(); if (scale > 1) imageStore(picture, ivec2(at[0], at[1]), vec4(turn[1], 1));
        data[data.length() - 1] = several[me & 1].word; }";
    let shader = compile(source);
    for length in (0..shader.code.len()).step_by(41) {
        let cut = Description { code: shader.code[..length].into(), ..shader.clone() };
        assert!(matches!(plan(&cut, 0), Err(Unproven::Invalid(_))), "{length}");
    }
    let properties = DeviceProperties { subgroup_sizes: vec![8], uniform_bytes: 1 << 14 };
    let (mut random, mut planned) = (fastrand::Rng::with_seed(1), 0);
    let rounds = if std::env::var_os("VKWARM_LONG_TESTS").is_some() { 60_000 } else { 600 };
    for _ in 0..rounds {
        let mut changed = shader.clone();
        let word = random.choice(changed.code.as_chunks_mut().0).unwrap();
        *word = [random.u32(..120), random.u32(..), u32::MAX][random.usize(..3)].to_le_bytes();
        let plan = Program::read(&changed, &properties)
            .and_then(|program| Analysis { program }.plan(TRIAL));
        planned += u32::from(plan.is_ok());
    }
    assert!(0 < planned && planned < rounds, "{planned}");
}
