//! Whether parts make a valid pipeline together. Shaders are given in the order in which they run.
//!
//! Where Vulkan's answer depends on a feature, the answer here is no.

use ash::vk::ShaderStageFlags as Stage;
use vkwarm_recipe::spirv::{BuiltIn, ExecutionMode, Numeric, Slot};

use super::parts::{Layout, Modes, Primitive, Settings, Shader, State};

/// A key that sorts stages into the order in which they run.
pub fn rank(stage: Stage) -> u32 {
    match stage {
        Stage::FRAGMENT => u32::MAX,
        other => other.as_raw(),
    }
}

/// Whether each shader gets every input from the one before it.
pub fn links(shaders: &[&Shader]) -> bool {
    shaders.windows(2).all(|pair| {
        let (outputs, inputs) = (&pair[0].interface.outputs, &pair[1].interface.inputs);
        let is_given =
            |input: &Slot| input.numeric != Numeric::Mixed && outputs.binary_search(input).is_ok();
        let (given, taken) = (&pair[0].interface.output_block, &pair[1].interface.input_block);
        let blocks_agree = given == taken || given.is_empty() || taken.is_empty();
        // A task shader's payload is not reflected, so it cannot be matched.
        pair[0].stage != Stage::TASK_EXT && blocks_agree && inputs.iter().all(is_given)
    }) && tessellation(shaders).is_some()
}

/// How many outputs the next shader does not read.
pub fn link_slack(shaders: &[&Shader]) -> usize {
    let unread =
        |pair: &[&Shader]| pair[0].interface.outputs.len().abs_diff(pair[1].interface.inputs.len());
    shaders.windows(2).map(unread).sum()
}

/// What tessellation makes: `Some(None)` without it, and `None` if its two stages disagree.
fn tessellation(shaders: &[&Shader]) -> Option<Option<Primitive>> {
    let modes = |stage| shaders.iter().find(|it| it.stage == stage).map(|it| it.modes);
    let (Some(control), Some(evaluation)) =
        (modes(Stage::TESSELLATION_CONTROL), modes(Stage::TESSELLATION_EVALUATION))
    else {
        return Some(None);
    };
    let both = || control.tessellation.into_iter().zip(evaluation.tessellation);
    if both().any(|(a, b)| a.zip(b).is_some_and(|(a, b)| a != b)) {
        return None;
    }
    let declared = |index: usize| control.tessellation[index].or(evaluation.tessellation[index]);
    let (subdivision, _patch_size) = (declared(0)?, declared(3)?);
    Some(Some(match subdivision {
        _ if control.makes_points || evaluation.makes_points => Primitive::Points,
        _ if subdivision == ExecutionMode::Isolines as u32 => Primitive::Lines,
        _ => Primitive::Triangles,
    }))
}

/// Whether `state` makes a valid pipeline with `shaders`, which must link.
pub fn state(state: &State, shaders: &[&Shader]) -> bool {
    let stages = shaders.iter().fold(Stage::empty(), |all, it| all | it.stage);
    let writes_layer =
        |it: &&Shader| it.interface.built_ins_written.contains(&(BuiltIn::Layer as u32));
    stages == state.stages
        && !(state.has_views && shaders.iter().any(writes_layer))
        && primitives_agree(state, shaders)
        && shaders.iter().all(|shader| match shader.stage {
            Stage::VERTEX => supplies_vertex_inputs(state, shader),
            Stage::FRAGMENT => suits_fragment_shader(state, shader),
            _ => true,
        })
}

/// How many vertex attributes and colour attachments the shaders leave alone, or lack.
pub fn state_slack(state: &State, shaders: &[&Shader]) -> usize {
    let locations = |slots: &[Slot]| {
        slots.iter().map(|it| it.locations as usize).fold(0, usize::saturating_add)
    };
    let slack =
        shaders.iter().map(|shader| match (shader.stage, &state.attributes, &state.targets) {
            (Stage::VERTEX, Some(given), _) => {
                given.len().abs_diff(locations(&shader.interface.inputs))
            }
            (Stage::FRAGMENT, _, Some(given)) => {
                given.len().abs_diff(locations(&shader.interface.outputs))
            }
            _ => 0,
        });
    slack.fold(0, usize::saturating_add)
}

fn primitives_agree(state: &State, shaders: &[&Shader]) -> bool {
    let arriving = tessellation(shaders).flatten().or(state.topology);
    let Some(last) = shaders.iter().rfind(|it| it.stage != Stage::FRAGMENT) else { return true };
    let Modes { input, makes_points, .. } = last.modes;
    let draws_points = match last.stage {
        Stage::GEOMETRY if arriving.is_some() && input != arriving => return false,
        Stage::GEOMETRY | Stage::MESH_EXT => makes_points,
        _ => arriving == Some(Primitive::Points),
    };
    !draws_points || last.writes_point_size()
}

fn supplies_vertex_inputs(state: &State, vertex: &Shader) -> bool {
    let Some(attributes) = &state.attributes else { return true };
    vertex.interface.inputs.iter().all(|input| {
        input.span().all(|at| attributes.get(&at) == Some(&(input.numeric, input.bits == 64)))
    })
}

fn suits_fragment_shader(state: &State, fragment: &Shader) -> bool {
    let has_input = |index: u32| state.input_attachments.get(index as usize) == Some(&true);
    let mut read = fragment.interface.bindings.iter().filter_map(|it| it.attachment);
    let agrees = |output: &Slot| {
        let targets = (0..).zip(state.targets.iter().flatten());
        let mut written = targets.filter(|it| output.span().contains(&it.0)).filter_map(|it| *it.1);
        written.all(|target| target.0 == output.numeric)
    };
    read.all(has_input) && fragment.interface.outputs.iter().all(agrees)
}

/// Whether `layout` serves `shaders`. With descriptor heaps, the stages' settings do that.
pub fn layout(layout: &Layout, shaders: &[&Shader]) -> bool {
    layout.reference.is_none() || shaders.iter().all(|it| layout.serves(it))
}

/// Whether a layout and a state bind descriptors in the same way.
pub fn binding_model(layout: &Layout, state: &State) -> bool {
    layout.reference.is_none() == state.uses_heaps
        && layout.uses_buffers.is_none_or(|it| it == state.uses_buffers)
}

/// Whether each shader that has bindings gets mappings from its `settings` if `state` uses descriptor
/// heaps, and none gets any if it does not. A program can have recorded the same shader in both ways.
pub fn mappings<'a>(
    settings: impl Iterator<Item = &'a Settings>,
    shaders: &[&Shader],
    state: &State,
) -> bool {
    settings.zip(shaders).all(|(settings, shader)| match state.uses_heaps {
        true => settings.has_mappings || shader.interface.bindings.is_empty(),
        false => !settings.has_mappings,
    })
}

/// Whether `settings`, which were recorded with `model`, suit `shader`.
pub fn settings(settings: &Settings, model: &Shader, shader: &Shader, uses_heaps: bool) -> bool {
    let (own, theirs) = (&shader.interface, &model.interface);
    let is_same_shape = || {
        shader.workgroup == model.workgroup
            && own.constants == theirs.constants
            && own.bindings == theirs.bindings
    };
    let has_size = |&(id, size): &(u32, u32)| {
        own.constants
            .binary_search_by_key(&id, |it| it.0)
            .ok()
            .is_none_or(|at| own.constants[at].1 == size)
    };
    std::ptr::eq(model, shader)
        || settings.constants.iter().all(has_size)
            && (settings.constants.is_empty() || !shader.has_specializable_interface)
            && (!settings.are_shader_specific && !uses_heaps || is_same_shape())
}
