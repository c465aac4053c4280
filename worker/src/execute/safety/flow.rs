//! Follows every path that some invocations can take through a shader.

use std::{
    collections::{BTreeMap, BTreeSet, btree_map::Entry},
    hash::{DefaultHasher, Hash, Hasher},
};

use spirv::{GlslStd450Op as Glsl, Op, Scope};

use super::{
    Doubt, Shown, arithmetic,
    inputs::{Inputs, Need},
    memory::{self, IN_ARRAY, Pointer, Root},
    program::{Block, Function, Instruction, Program, literal},
    races::{Access, Space},
    range::Range,
    state::{State, Value},
    types::Shape,
};

/// The most instructions that are followed for one invocation, which bounds its real work too.
pub const MAX_STEPS: u64 = 500_000;
const MAX_CALL_DEPTH: usize = 64;
const MAX_OPEN_BLOCKS: usize = 512;

/// One walk from the entry point to its end.
pub struct Run<'a> {
    pub program: &'a Program,
    pub inputs: &'a Inputs,
    /// By the descriptor's place.
    pub needs: Vec<Need>,
    pub steps: u64,
    pub workgroup: u32,
    /// What it does to memory that others share, if that is wanted.
    pub accesses: Option<BTreeSet<Access>>,
}

/// The states that wait at a function's blocks. Its end counts as the block after its last.
type Open = BTreeMap<usize, State>;

impl Run<'_> {
    /// The state after a function has returned. Its id then has the value that it gave.
    ///
    /// The earliest open block goes first. Compilers put the block where paths meet after those
    /// paths, so they are joined there. Any other order is only slower.
    pub fn call(&mut self, id: u32, state: State, depth: usize) -> Shown<State> {
        let function = self.program.functions.get(&id).filter(|it| !it.blocks.is_empty());
        let function = function.ok_or_else(|| Doubt::invalid("a function is missing"))?;
        let mut open = Open::from([(0, state)]);
        while let Some((place, mut state)) = open.pop_first() {
            if depth > MAX_CALL_DEPTH || open.len() > MAX_OPEN_BLOCKS {
                return Err(Doubt::unsupported("calls or branches that nest very deeply"));
            }
            let Some(block) = function.blocks.get(place) else { return Ok(state) };
            self.spend((block.phis.len() + block.code.len()) as u64)?;
            let Some((last, body)) = block.code.split_last() else { break };
            for (index, it) in body.iter().enumerate() {
                match it.op {
                    Op::FunctionCall => state = self.follow_call(state, it, depth)?,
                    Op::ControlBarrier => meet(&mut state, it, block.label, index),
                    _ => self.step(&mut state, it)?,
                }
            }
            if matches!(last.op, Op::Return | Op::ReturnValue) {
                state.set(id, state.get(last.at(0)).clone());
                wait(&mut open, function.blocks.len(), state)?;
            } else {
                self.branch(function, block, targets(last, &state)?, state, &mut open)?;
            }
        }
        Err(Doubt::invalid("a block leads nowhere"))
    }

    pub fn note(&mut self, space: Space, (start, end): (u64, u64), writes: bool) {
        if let Some(accesses) = &mut self.accesses {
            accesses.insert(Access { space, start, end, writes });
        }
    }

    fn spend(&mut self, steps: u64) -> Shown {
        self.steps += steps;
        if self.steps > MAX_STEPS { Err(Doubt::Loop) } else { Ok(()) }
    }

    fn branch(
        &mut self,
        function: &Function,
        from: &Block,
        targets: Vec<u32>,
        state: State,
        open: &mut Open,
    ) -> Shown {
        self.spend(state.weight() * (targets.len() as u64).saturating_sub(1))?;
        let states = std::iter::repeat_n(state, targets.len());
        for (label, mut state) in targets.into_iter().zip(states) {
            let place = function.places.get(&label);
            let &place = place.ok_or_else(|| Doubt::invalid("a block is missing"))?;
            let phis = &function.blocks[place].phis;
            let chosen = |phi: &Instruction| {
                let pair = phi.tail(2).chunks_exact(2).find(|pair| pair[1] == from.label);
                pair.map_or(Value::Unknown, |pair| state.get(pair[0]).clone())
            };
            // One phi can name another, and then means its value from before.
            let values: Vec<_> = phis.iter().map(chosen).collect();
            for (phi, value) in phis.iter().zip(values) {
                self.define(&mut state, phi, value)?;
            }
            wait(open, place, state)?;
        }
        Ok(())
    }

    fn follow_call(&mut self, mut state: State, it: &Instruction, depth: usize) -> Shown<State> {
        let parameters = self.program.functions.get(&it.at(2)).map_or(&[][..], |it| &it.parameters);
        for (&parameter, &argument) in parameters.iter().zip(it.tail(3)) {
            state.set(parameter, state.get(argument).clone());
        }
        let mut state = self.call(it.at(2), state, depth + 1)?;
        let value = state.get(it.at(2)).clone();
        self.define(&mut state, it, value)?;
        Ok(state)
    }

    fn define(&self, state: &mut State, it: &Instruction, mut value: Value) -> Shown {
        if self.program.is_relaxed(it.at(1)) && arithmetic::is_wide(&value) {
            value = Value::Unknown;
        }
        state.set(it.at(1), self.program.types.get(it.at(0))?.complete(value));
        Ok(())
    }

    fn step(&mut self, state: &mut State, it: &Instruction) -> Shown {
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

    fn result(&mut self, state: &mut State, it: &Instruction) -> Shown<Value> {
        let types = &self.program.types;
        let nothing = |()| Value::Unknown;
        match it.op {
            Op::Load => self.load(state, it.at(2)),
            Op::AccessChain | Op::InBoundsAccessChain => {
                let indices = it.tail(3).iter().map(|&id| state.get(id).range());
                memory::pointer(state, it.at(2))?.chain(indices)
            }
            Op::Variable => {
                let Shape::Pointer(Some(of)) = &types.get(it.at(0))?.shape else {
                    return Ok(Value::Unknown);
                };
                state.set_contents(it.at(1), state.get(it.at(3)).clone());
                Ok(Pointer::to(Root::own(it.at(1), of), of.clone()))
            }
            op if arithmetic::is_pure(op) && self.is_cut_short(state, it, 2) => Ok(Value::Unknown),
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
            Op::ConvertUToPtr => Err(Doubt::Access("a device address")),
            op => Err(Doubt::unsupported(format!("Op{op:?}"))),
        }
    }

    fn extended(&mut self, state: &mut State, it: &Instruction) -> Shown<Value> {
        let (program, set) = (self.program, it.at(2));
        match Glsl::from_u32(it.at(3)).filter(|_| program.glsl.contains(&set)) {
            // These give half of their result through a pointer.
            Some(Glsl::Modf | Glsl::Frexp) => {
                self.store(state, it.at(5), &Value::Unknown).map(|()| Value::Unknown)
            }
            Some(_) if self.is_cut_short(state, it, 4) => Ok(Value::Unknown),
            Some(function) => {
                let of = program.types.get(it.at(0))?;
                Ok(arithmetic::evaluate_glsl(function, of, it.tail(4), state))
            }
            None if program.remarks.contains(&set) => Ok(Value::Unknown),
            None => Err(Doubt::unsupported("a vendor's instruction set")),
        }
    }

    /// Whether relaxed precision may change one of the operands from `first` on.
    fn is_cut_short(&self, state: &State, it: &Instruction, first: usize) -> bool {
        self.program.is_relaxed(it.at(1))
            && it.tail(first).iter().any(|&id| arithmetic::is_wide(state.get(id)))
    }

    /// A read or write of a vector's component by a computed index.
    fn lane(&self, state: &State, it: &Instruction) -> Shown<Value> {
        let is_read = it.op == Op::VectorExtractDynamic;
        let length = self.program.lanes.get(&it.at(2)).copied().unwrap_or(0);
        let index = state.get(it.at(if is_read { 3 } else { 4 })).range();
        let indices = index.and_then(|it| it.below(length)).ok_or(IN_ARRAY)?;
        Ok(if is_read { state.get(it.at(2)).any_part(indices) } else { Value::Unknown })
    }
}

fn is_atomic(op: Op) -> bool {
    (Op::AtomicLoad as u32..=Op::AtomicXor as u32).contains(&(op as u32))
        || matches!(op, Op::AtomicFAddEXT | Op::AtomicFMinEXT | Op::AtomicFMaxEXT)
}

/// Notes a barrier, unless it waits only for the active invocations of a subgroup.
fn meet(state: &mut State, barrier: &Instruction, label: u32, index: usize) {
    if state.get(barrier.at(0)).range().and_then(Range::exact) != Some(Scope::Subgroup as u64) {
        let mut hasher = DefaultHasher::new();
        (state.barriers, label, index).hash(&mut hasher);
        state.barriers = hasher.finish();
    }
}

fn wait(open: &mut Open, place: usize, state: State) -> Shown {
    match open.entry(place) {
        Entry::Vacant(empty) => _ = empty.insert(state),
        Entry::Occupied(mut earlier) => earlier.get_mut().join(&state)?,
    }
    Ok(())
}

/// The labels that a block's last instruction can lead to.
fn targets(last: &Instruction, state: &State) -> Shown<Vec<u32>> {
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
                selector.meets(Range::exactly(literal(&case[..width]), selector.bits))
            };
            let cases = last.tail(2).chunks_exact(width + 1).filter(is_possible);
            let mut labels: Vec<_> = cases.map(|case| case[width]).collect();
            if labels.is_empty() || selector.exact().is_none() {
                labels.push(last.at(1));
            }
            labels
        }
        (op, _) => return Err(Doubt::unsupported(format!("Op{op:?}"))),
    })
}
