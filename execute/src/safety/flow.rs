//! Interprets every path that a range of invocations can take through a shader.

use std::{
    collections::{BTreeMap, btree_map::Entry},
    hash::{DefaultHasher, Hash, Hasher},
};

use spirv::{GlslStd450Op as Glsl, Op, Scope};

use super::{
    arithmetic,
    instruction::{Instruction, literal},
    interpreter::Interpreter,
    memory,
    pointer::{ARRAY_INDEX_UNPROVEN, Pointer, Root},
    program::{Block, Function},
    range::Range,
    state::State,
    types::Shape,
    value::Value,
};
use crate::unproven::{MAX_STEPS, Proven, Unproven};

const MAX_CALL_DEPTH: usize = 64;
const MAX_PENDING_BLOCKS: usize = 512;

/// The states that are yet to be interpreted, by the index of the block that they have reached. The
/// function's end counts as the block after its last.
type PendingBlocks = BTreeMap<usize, State>;

impl Interpreter<'_> {
    /// Interprets the function `id`, and returns the state after it. In that state, `id` holds the
    /// return value.
    ///
    /// The earliest pending block goes first. Compilers put the block where paths meet after those
    /// paths, so the states are joined there. Any other order gives the same answer, more slowly.
    pub fn call(&mut self, id: u32, state: State, depth: usize) -> Proven<State> {
        let function = self.program.functions.get(&id).filter(|it| !it.blocks.is_empty());
        let function = function.ok_or_else(|| Unproven::invalid("a function is missing"))?;
        let mut pending = PendingBlocks::from([(0, state)]);
        while let Some((place, mut state)) = pending.pop_first() {
            if depth > MAX_CALL_DEPTH || pending.len() > MAX_PENDING_BLOCKS {
                return Err(Unproven::unsupported("calls or branches that nest very deeply"));
            }
            let Some(block) = function.blocks.get(place) else { return Ok(state) };
            self.count_steps((block.phis.len() + block.code.len()) as u64)?;
            let Some((last, body)) = block.code.split_last() else { break };
            for (index, it) in body.iter().enumerate() {
                match it.op {
                    Op::FunctionCall => state = self.follow_call(state, it, depth)?,
                    Op::ControlBarrier => record_barrier(&mut state, it, block.label, index),
                    _ => self.step(&mut state, it)?,
                }
            }
            if matches!(last.op, Op::Return | Op::ReturnValue) {
                state.set(id, state.get(last.at(0)).clone());
                join_at_block(&mut pending, function.blocks.len(), state)?;
            } else {
                self.branch(function, block, targets(last, &state)?, state, &mut pending)?;
            }
        }
        Err(Unproven::invalid("a block leads nowhere"))
    }

    fn count_steps(&mut self, steps: u64) -> Proven {
        self.steps += steps;
        if self.steps > MAX_STEPS { Err(Unproven::Loop) } else { Ok(()) }
    }

    fn branch(
        &mut self,
        function: &Function,
        from: &Block,
        targets: Vec<u32>,
        state: State,
        pending: &mut PendingBlocks,
    ) -> Proven {
        self.count_steps(state.weight() * (targets.len() as u64).saturating_sub(1))?;
        let states = std::iter::repeat_n(state, targets.len());
        for (label, mut state) in targets.into_iter().zip(states) {
            let place = function.places.get(&label);
            let &place = place.ok_or_else(|| Unproven::invalid("a block is missing"))?;
            let phis = &function.blocks[place].phis;
            let chosen = |phi: &Instruction| {
                let pair = phi.tail(2).chunks_exact(2).find(|pair| pair[1] == from.label);
                pair.map_or(Value::Unknown, |pair| state.get(pair[0]).clone())
            };
            // A phi that names another means that phi's earlier value, so all are read before any
            // is set.
            let values: Vec<_> = phis.iter().map(chosen).collect();
            for (phi, value) in phis.iter().zip(values) {
                self.define(&mut state, phi, value)?;
            }
            join_at_block(pending, place, state)?;
        }
        Ok(())
    }

    fn follow_call(&mut self, mut state: State, it: &Instruction, depth: usize) -> Proven<State> {
        let parameters = self.program.functions.get(&it.at(2)).map_or(&[][..], |it| &it.parameters);
        for (&parameter, &argument) in parameters.iter().zip(it.tail(3)) {
            state.set(parameter, state.get(argument).clone());
        }
        let mut state = self.call(it.at(2), state, depth + 1)?;
        let value = state.get(it.at(2)).clone();
        self.define(&mut state, it, value)?;
        Ok(state)
    }

    fn define(&self, state: &mut State, it: &Instruction, mut value: Value) -> Proven {
        if self.program.is_relaxed(it.at(1)) && arithmetic::may_exceed_16_bits(&value) {
            value = Value::Unknown;
        }
        state.set(it.at(1), self.program.types.get(it.at(0))?.complete(value));
        Ok(())
    }

    fn step(&mut self, state: &mut State, it: &Instruction) -> Proven {
        let value = match it.op {
            Op::Store => {
                let value = state.get(it.at(1)).clone();
                return self.store(state, it.at(0), &value);
            }
            Op::CopyMemory => {
                let value = self.load(state, it.at(1))?;
                return self.store(state, it.at(0), &value);
            }
            Op::AtomicStore => return self.store(state, it.at(0), &Value::Unknown),
            Op::ImageWrite => return self.texel(state, it),
            Op::MemoryBarrier => return Ok(()),
            _ => self.result(state, it)?,
        };
        self.define(state, it, value)
    }

    fn result(&mut self, state: &mut State, it: &Instruction) -> Proven<Value> {
        let types = &self.program.types;
        let nothing = |()| Value::Unknown;
        match it.op {
            Op::Load => self.load(state, it.at(2)),
            Op::AccessChain | Op::InBoundsAccessChain => {
                let indices = it.tail(3).iter().map(|&id| state.get(id).range());
                memory::pointer(state, it.at(2))?.chain(indices).map(Value::from)
            }
            Op::Variable => {
                let Shape::Pointer(Some(of)) = &types.get(it.at(0))?.shape else {
                    return Ok(Value::Unknown);
                };
                state.set_contents(it.at(1), state.get(it.at(3)).clone());
                Ok(Pointer::to(Root::own(it.at(1), of), of.clone()).into())
            }
            op if arithmetic::is_pure(op) && self.may_lose_operand_bits(state, it, 2) => {
                Ok(Value::Unknown)
            }
            op if arithmetic::is_pure(op) => {
                Ok(arithmetic::evaluate(op, types.get(it.at(0))?, it.tail(2), state))
            }
            op if is_atomic(op) => self.store(state, it.at(2), &Value::Unknown).map(nothing),
            Op::ExtInst => self.extended(state, it),
            Op::VectorExtractDynamic | Op::VectorInsertDynamic => self.lane(state, it),
            Op::ArrayLength => self.array_length(state, it.at(2), it.at(3)).map(Value::Integer),
            Op::SampledImage | Op::Image => Ok(state.get(it.at(2)).clone()),
            Op::ImageRead | Op::ImageFetch => self.texel(state, it).map(nothing),
            Op::ImageSampleExplicitLod | Op::ImageGather => self.sample(state, it).map(nothing),
            Op::ImageQuerySize | Op::ImageQuerySizeLod => self.image_size(state, it),
            Op::ConvertUToPtr => Err(Unproven::Access("a device address")),
            op => Err(Unproven::unsupported(format!("Op{op:?}"))),
        }
    }

    fn extended(&mut self, state: &mut State, it: &Instruction) -> Proven<Value> {
        let (program, set) = (self.program, it.at(2));
        match Glsl::from_u32(it.at(3)).filter(|_| program.glsl.contains(&set)) {
            // These write one of their two results through a pointer.
            Some(Glsl::Modf | Glsl::Frexp) => {
                self.store(state, it.at(5), &Value::Unknown).map(|()| Value::Unknown)
            }
            Some(_) if self.may_lose_operand_bits(state, it, 4) => Ok(Value::Unknown),
            Some(function) => {
                let of = program.types.get(it.at(0))?;
                Ok(arithmetic::evaluate_glsl(function, of, it.tail(4), state))
            }
            None if program.non_semantic.contains(&set) => Ok(Value::Unknown),
            None => Err(Unproven::unsupported("a vendor's instruction set")),
        }
    }

    /// Whether relaxed precision may change one of the operands from `first` on.
    fn may_lose_operand_bits(&self, state: &State, it: &Instruction, first: usize) -> bool {
        self.program.is_relaxed(it.at(1))
            && it.tail(first).iter().any(|&id| arithmetic::may_exceed_16_bits(state.get(id)))
    }

    /// A read or write of a vector's component by a computed index.
    fn lane(&self, state: &State, it: &Instruction) -> Proven<Value> {
        let is_read = it.op == Op::VectorExtractDynamic;
        let length = self.program.lanes.get(&it.at(2)).copied().unwrap_or(0);
        let index = state.get(it.at(if is_read { 3 } else { 4 })).range();
        let indices = index.and_then(|it| it.below(length)).ok_or(ARRAY_INDEX_UNPROVEN)?;
        Ok(if is_read { state.get(it.at(2)).any_part(indices) } else { Value::Unknown })
    }
}

fn is_atomic(op: Op) -> bool {
    (Op::AtomicLoad as u32..=Op::AtomicXor as u32).contains(&(op as u32))
        || matches!(op, Op::AtomicFAddEXT | Op::AtomicFMinEXT | Op::AtomicFMaxEXT)
}

/// Adds a barrier to the state's hash of passed barriers, unless it waits only for the active
/// invocations of a subgroup.
fn record_barrier(state: &mut State, barrier: &Instruction, label: u32, index: usize) {
    if state.get(barrier.at(0)).range().and_then(Range::exact) != Some(Scope::Subgroup as u64) {
        let mut hasher = DefaultHasher::new();
        (state.barriers, label, index).hash(&mut hasher);
        state.barriers = hasher.finish();
    }
}

/// Leaves `state` pending at the block with the index `place`, joined with any state that is there
/// already.
fn join_at_block(pending: &mut PendingBlocks, place: usize, state: State) -> Proven {
    match pending.entry(place) {
        Entry::Vacant(empty) => _ = empty.insert(state),
        Entry::Occupied(mut earlier) => earlier.get_mut().join(&state)?,
    }
    Ok(())
}

/// The labels that a block's last instruction can lead to.
fn targets(last: &Instruction, state: &State) -> Proven<Vec<u32>> {
    let selector = state.get(last.at(0)).range();
    Ok(match (last.op, selector) {
        (Op::Branch, _) => vec![last.at(0)],
        (Op::BranchConditional, _) => match selector.and_then(Range::exact) {
            Some(0) => vec![last.at(2)],
            Some(_) => vec![last.at(1)],
            None => vec![last.at(1), last.at(2)],
        },
        (Op::Switch, Some(selector)) => {
            let width = selector.bits.div_ceil(32) as usize;
            let is_possible = |case: &&[u32]| {
                selector.overlaps(Range::exactly(literal(&case[..width]), selector.bits))
            };
            let cases = last.tail(2).chunks_exact(width + 1).filter(is_possible);
            let mut labels: Vec<_> = cases.map(|case| case[width]).collect();
            if labels.is_empty() || selector.exact().is_none() {
                labels.push(last.at(1));
            }
            labels
        }
        (op, _) => return Err(Unproven::unsupported(format!("Op{op:?}"))),
    })
}
