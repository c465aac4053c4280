//! What an entry point's code reaches: Vulkan's "static use".

use std::collections::HashSet;

use spirv::Op;

use super::{
    EntryPoint, Module,
    instruction::{Instruction, instructions},
};

impl<'a> Module<'a> {
    /// The instructions of `entry` and of every function that it reaches, each once.
    pub(super) fn code(&self, entry: &EntryPoint<'_>) -> impl Iterator<Item = Instruction<'a>> {
        let body = |id| instructions(self.functions.get(&id).copied().unwrap_or_default());
        let mut seen = HashSet::from([entry.function]);
        let mut reached = vec![entry.function];
        let mut next = 0;
        while let Some(&function) = reached.get(next) {
            let calls = body(function).filter(|it| it.op() == Op::FunctionCall);
            reached.extend(calls.map(|call| call.at(2)).filter(|&callee| seen.insert(callee)));
            next += 1;
        }
        reached.into_iter().flat_map(body)
    }

    /// The opcode of each instruction that `entry` reaches.
    pub fn opcodes(&self, entry: &EntryPoint<'_>) -> impl Iterator<Item = u32> {
        self.code(entry).map(|instruction| instruction.op() as u32)
    }

    /// The debug names that the module gives to ids.
    pub fn names(&self) -> impl Iterator<Item = &'a str> {
        let named = instructions(self.preamble).filter(|it| it.op() == Op::Name);
        named.filter_map(|it| Some(it.string(1)?.0))
    }

    /// The pointers, global variables among them, that the code of `entry` names.
    pub(super) fn pointers_used(&self, entry: &EntryPoint<'_>) -> HashSet<u32> {
        let pointers = self.code(entry).flat_map(|instruction| {
            let (first, count) = pointer_operands(instruction);
            instruction.tail(first).take(count)
        });
        pointers.collect()
    }

    /// Whether every function that is called is defined. A module cut between two fails this.
    pub fn has_every_callee(&self) -> bool {
        let mut all = self.functions.values().flat_map(|function| instructions(function));
        all.all(|call| call.op() != Op::FunctionCall || self.functions.contains_key(&call.at(2)))
    }
}

/// The first and the number of an instruction's operands that can be a variable.
fn pointer_operands(instruction: Instruction<'_>) -> (usize, usize) {
    const ATOMICS: std::ops::RangeInclusive<u32> = Op::AtomicLoad as u32..=Op::AtomicXor as u32;
    match instruction.op() {
        Op::AtomicStore | Op::CooperativeMatrixStoreKHR => (0, 1),
        Op::Store | Op::CopyMemory | Op::CopyMemorySized => (0, 2),
        Op::Load
        | Op::AccessChain
        | Op::InBoundsAccessChain
        | Op::PtrAccessChain
        | Op::ArrayLength
        | Op::ImageTexelPointer
        | Op::CopyObject
        | Op::AtomicFAddEXT
        | Op::AtomicFMinEXT
        | Op::AtomicFMaxEXT
        | Op::CooperativeMatrixLoadKHR => (2, 1),
        op if ATOMICS.contains(&(op as u32)) => (2, 1),
        Op::UntypedAccessChainKHR | Op::UntypedArrayLengthKHR => (3, 1),
        Op::FunctionCall | Op::Select => (3, usize::MAX),
        Op::Phi => (2, usize::MAX),
        Op::ExtInst => (4, usize::MAX),
        _ => (0, 0),
    }
}
