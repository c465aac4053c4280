//! The modules here are assembled word by word, so that the tests need no compiler.

use ash::vk::ShaderStageFlags as Stage;
use spirv::{Decoration as D, Op, StorageClass as Class};

use super::*;

const MAIN: u32 = u32::from_le_bytes(*b"main");

macro_rules! assemble {
    ($($op:ident $($operand:expr),*;)*) => {{
        let mut words = vec![spirv::MAGIC_NUMBER, 0x0001_0300, 0, 100, 0];
        $(
            let operands: &[u32] = &[$($operand as u32),*];
            words.push((operands.len() as u32 + 1) << 16 | Op::$op as u32);
            words.extend(operands);
        )*
        words.iter().flat_map(|word| word.to_le_bytes()).collect::<Vec<u8>>()
    }};
}

/// A workgroup of (constant 7) x 2 x 1, and twice that many shared words, used in a callee. A second
/// shared array and one of two buffers are never used.
fn compute() -> Vec<u8> {
    assemble! {
        Capability Capability::Shader; MemoryModel 0, 1;
        EntryPoint ExecutionModel::GLCompute, 1, MAIN, 0;
        ExecutionMode 1, ExecutionMode::LocalSize, 1, 1, 1;
        Decorate 10, D::SpecId, 7; Decorate 13, D::BuiltIn, BuiltIn::WorkgroupSize;
        Decorate 22, D::DescriptorSet, 1; Decorate 22, D::Binding, 3; Decorate 23, D::Binding, 4;
        MemberDecorate 20, 0, D::Offset, 16; MemberDecorate 20, 1, D::Offset, 32;
        TypeVoid 2; TypeFunction 3, 2; TypeInt 4, 32, 0; TypeVector 5, 4, 3;
        SpecConstant 4, 10, 8; Constant 4, 11, 2; Constant 4, 12, 1;
        SpecConstantComposite 5, 13, 10, 11, 12; SpecConstantOp 4, 14, Op::IMul, 10, 11;
        TypeArray 15, 4, 14; TypePointer 16, Class::Workgroup, 15;
        Variable 16, 17, Class::Workgroup; Variable 16, 18, Class::Workgroup;
        TypeStruct 20, 4, 5; TypePointer 21, Class::StorageBuffer, 20;
        Variable 21, 22, Class::StorageBuffer; Variable 21, 23, Class::StorageBuffer;
        TypePointer 24, Class::PushConstant, 20; Variable 24, 25, Class::PushConstant;
        Function 2, 1, 0, 3; Label 30; FunctionCall 2, 31, 40; Return; FunctionEnd;
        Function 2, 40, 0, 3; Label 41; Load 15, 42, 17; Load 20, 43, 25; Store 22, 43; Return;
        FunctionEnd;
    }
}

#[test]
fn the_workgroup_follows_specialization() {
    let bytes = compute();
    let module = Module::parse(&bytes).unwrap();
    assert!(module.entry_point("main", Stage::VERTEX).is_none());
    let entry = module.entry_point("main", Stage::COMPUTE).unwrap();
    let default = Workgroup { size: Some([8, 2, 1]), shared_bytes: 64 };
    assert_eq!(module.workgroup(entry, &|_| None), default);
    let given = Workgroup { size: Some([100, 2, 1]), shared_bytes: 800 };
    assert_eq!(module.workgroup(entry, &|id| (id == 7).then_some(100)), given);
}

#[test]
fn the_interface_holds_only_what_the_code_reaches() {
    let bytes = compute();
    let module = Module::parse(&bytes).unwrap();
    let found = module.interface(&module.entry_points[0], &|_| None);
    let buffer = Binding {
        set: 1,
        binding: 3,
        resource: Resource::StorageBuffer,
        count: 1,
        attachment: None,
    };
    assert_eq!(found.bindings, [buffer]);
    assert_eq!(found.idle_bindings, [Binding { set: 0, binding: 4, ..buffer }]);
    assert_eq!(found.push_constants, Some((16, 44)));
    assert_eq!(found.constants, [(7, 4)]);
}

#[test]
fn inputs_and_outputs_are_listed_by_location() {
    let bytes = assemble! {
        Capability Capability::Shader; MemoryModel 0, 1;
        EntryPoint ExecutionModel::Vertex, 1, MAIN, 0, 11, 14, 16;
        Decorate 11, D::Location, 2; Decorate 14, D::Location, 5;
        Decorate 16, D::BuiltIn, BuiltIn::PointSize;
        TypeVoid 2; TypeFunction 3, 2; TypeFloat 4, 32; TypeVector 5, 4, 3; TypeMatrix 6, 5, 4;
        TypeInt 7, 32, 1; TypePointer 10, Class::Input, 6; Variable 10, 11, Class::Input;
        TypeStruct 12, 5, 7; TypePointer 13, Class::Output, 12; Variable 13, 14, Class::Output;
        TypePointer 15, Class::Output, 4; Variable 15, 16, Class::Output;
        Function 2, 1, 0, 3; Label 30; Store 16, 31; Return; FunctionEnd;
    };
    let module = Module::parse(&bytes).unwrap();
    let found = module.interface(&module.entry_points[0], &|_| None);
    let brief = |slots: &[Slot]| -> Vec<_> {
        slots.iter().map(|it| (it.span(), it.components, it.numeric)).collect()
    };
    assert_eq!(brief(&found.inputs), [(2..6, 3, Numeric::Float)]);
    assert_eq!(brief(&found.outputs), [(5..6, 3, Numeric::Float), (6..7, 1, Numeric::Signed)]);
    assert_eq!(found.built_ins_written, [BuiltIn::PointSize as u32].into());
}

#[test]
fn broken_structure_is_named() {
    let good = compute();
    let with = |word: usize, value: u32| {
        let mut bytes = good.clone();
        bytes[word * 4..][..4].copy_from_slice(&value.to_le_bytes());
        Module::parse(&bytes).err()
    };
    assert_eq!(with(0, 1), Some(Error::Header));
    assert_eq!(with(3, u32::MAX), Some(Error::Bound(u32::MAX)));
    assert_eq!(with(5, 17), Some(Error::Instruction(5)));
    assert_eq!(with(12, 99), Some(Error::Missing("function for one of its entry points")));
    assert!(Module::parse(&good[..good.len() - 4]).is_err());
}

#[test]
fn a_module_ends_where_it_ends_whatever_follows() {
    let module = compute();
    let mut random = fastrand::Rng::with_seed(1);
    let noise = (0..200).map(|_| (0..64).map(|_| random.u8(..)).collect());
    for after in [vec![], vec![0; 64], module.clone()].into_iter().chain(noise) {
        assert_eq!(extent(&[&module[..], &after].concat()).length, Some(module.len()));
    }
    for cut in 0..module.len() {
        let found = extent(&module[..cut]);
        assert_eq!((found.length, found.open), (None, true), "cut at {cut}");
    }
}

#[test]
fn damaged_modules_never_panic() {
    let mut random = fastrand::Rng::with_seed(2);
    let mut read = 0;
    for _ in 0..3000 {
        let mut bytes = compute();
        for _ in 0..3 {
            let at = random.usize(..bytes.len() / 4) * 4;
            let value = if random.bool() { random.u32(..45) } else { u32::MAX };
            bytes[at..at + 4].copy_from_slice(&value.to_le_bytes());
        }
        let found = extent(&bytes);
        assert!(found.examined <= bytes.len());
        if let Some(length) = found.length {
            let module = Module::parse(&bytes[..length]).unwrap();
            assert!(!module.entry_points.is_empty() && module.has_every_callee());
        }
        let Ok(module) = Module::parse(&bytes) else { continue };
        for entry in &module.entry_points {
            module.workgroup(entry, &|_| Some(u32::MAX));
            module.interface(entry, &|_| None);
            read += 1;
        }
    }
    assert!(read > 300, "only {read} damaged modules got past the structure check");
}
