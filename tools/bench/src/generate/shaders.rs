//! Shaders with a fixed interface around a random chain of arithmetic.

use fastrand::Rng;
use spirv::{
    BuiltIn, Decoration, Dim, ExecutionMode, ExecutionModel, GlslStd450Op as Glsl, Op,
    StorageClass, Word,
};

use super::assembler::{FLOAT, GLSL, Module, UINT, VEC4};

const WORKGROUP_SIZE: Word = 64;

/// Two attributes in; a position and one varying out.
pub fn vertex(rng: &mut Rng, steps: u32) -> Vec<u8> {
    let mut module = Module::new();
    let (position, attribute) = (input(&mut module, 0), input(&mut module, 1));
    let offset = push_constant(&mut module);
    let position = module.compute(Op::FAdd, VEC4, &[position, offset]);
    let varying = arithmetic(&mut module, rng, steps, [position, attribute]);
    output(&mut module, Decoration::BuiltIn, BuiltIn::Position as Word, position);
    output(&mut module, Decoration::Location, 0, varying);
    module.finish(ExecutionModel::Vertex, None)
}

/// One varying and one texture in; one colour out.
pub fn fragment(rng: &mut Rng, steps: u32) -> Vec<u8> {
    let mut module = Module::new();
    let varying = input(&mut module, 0);
    let image = module.declare_type(Op::TypeImage, &[FLOAT, Dim::Dim2D as Word, 0, 0, 0, 1, 0]);
    let sampled = module.declare_type(Op::TypeSampledImage, &[image]);
    let texture = descriptor(&mut module, StorageClass::UniformConstant, sampled);
    let texture = module.compute(Op::Load, sampled, &[texture]);
    let texel = module.compute(Op::ImageSampleImplicitLod, VEC4, &[texture, varying]);
    let tint = push_constant(&mut module);
    let color = arithmetic(&mut module, rng, steps, [texel, tint]);
    output(&mut module, Decoration::Location, 0, color);
    module.finish(ExecutionModel::Fragment, Some((ExecutionMode::OriginUpperLeft, &[])))
}

/// Each invocation rewrites one vector of a buffer, using specialization constant 0.
pub fn compute(rng: &mut Rng, steps: u32) -> Vec<u8> {
    let mut module = Module::new();
    let element = own_element(&mut module);
    let value = module.compute(Op::Load, VEC4, &[element]);
    let scale = module.declare(Op::SpecConstant, FLOAT, &[1f32.to_bits()]);
    module.decorate(scale, Decoration::SpecId, &[0]);
    let scaled = module.compute(Op::VectorTimesScalar, VEC4, &[value, scale]);
    let result = arithmetic(&mut module, rng, steps, [scaled, value]);
    module.store(element, result);
    module.finish(
        ExecutionModel::GLCompute,
        Some((ExecutionMode::LocalSize, &[WORKGROUP_SIZE, 1, 1])),
    )
}

/// Emits a chain of `steps` operations, and returns the last result. Each step uses the two before
/// it and new constants, so a compiler can neither drop nor fold any.
fn arithmetic(module: &mut Module, rng: &mut Rng, steps: u32, start: [Word; 2]) -> Word {
    let [mut last, mut earlier] = start;
    for _ in 0..steps {
        let lanes = [(); 4].map(|()| module.declare(Op::Constant, FLOAT, &[factor(rng)]));
        let factors = module.declare(Op::ConstantComposite, VEC4, &lanes);
        let sum = glsl(module, Glsl::Fma, &[last, factors, earlier]);
        earlier = last;
        last = match rng.u8(..8) {
            0 => glsl(module, Glsl::Sin, &[sum]),
            1 => glsl(module, Glsl::Fract, &[sum]),
            2 | 3 => module.compute(Op::VectorShuffle, VEC4, &[sum, sum, 1, 2, 3, 0]),
            _ => sum,
        };
    }
    last
}

/// The bits of a float of either sign whose size is between 1/128 and 2.
fn factor(rng: &mut Rng) -> Word {
    rng.u32(..) & 0x83ff_ffff | 0x3c00_0000
}

fn glsl(module: &mut Module, function: Glsl, arguments: &[Word]) -> Word {
    module.compute(Op::ExtInst, VEC4, &[&[GLSL, function as Word], arguments].concat())
}

fn input(module: &mut Module, location: Word) -> Word {
    let variable = module.variable(StorageClass::Input, VEC4);
    module.decorate(variable, Decoration::Location, &[location]);
    module.compute(Op::Load, VEC4, &[variable])
}

fn output(module: &mut Module, decoration: Decoration, which: Word, value: Word) {
    let variable = module.variable(StorageClass::Output, VEC4);
    module.decorate(variable, decoration, &[which]);
    module.store(variable, value);
}

fn push_constant(module: &mut Module) -> Word {
    let block = module.block(Decoration::Block, VEC4);
    let variable = module.variable(StorageClass::PushConstant, block);
    let constants = module.compute(Op::Load, block, &[variable]);
    module.compute(Op::CompositeExtract, VEC4, &[constants, 0])
}

fn descriptor(module: &mut Module, class: StorageClass, of_type: Word) -> Word {
    let variable = module.variable(class, of_type);
    module.decorate(variable, Decoration::DescriptorSet, &[0]);
    module.decorate(variable, Decoration::Binding, &[0]);
    variable
}

/// A pointer to this invocation's vector, in a buffer that has one for each of a workgroup.
fn own_element(module: &mut Module) -> Word {
    let [zero, length] = [0, WORKGROUP_SIZE].map(|n| module.declare(Op::Constant, UINT, &[n]));
    let array = module.declare_type(Op::TypeArray, &[VEC4, length]);
    module.decorate(array, Decoration::ArrayStride, &[16]);
    let block = module.block(Decoration::BufferBlock, array);
    let buffer = descriptor(module, StorageClass::Uniform, block);
    let index = module.variable(StorageClass::Input, UINT);
    module.decorate(index, Decoration::BuiltIn, &[BuiltIn::LocalInvocationIndex as Word]);
    let index = module.compute(Op::Load, UINT, &[index]);
    let pointer = module.declare_type(Op::TypePointer, &[StorageClass::Uniform as Word, VEC4]);
    module.compute(Op::AccessChain, pointer, &[buffer, zero, index])
}
