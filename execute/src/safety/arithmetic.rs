//! Evaluates the instructions that only compute a value from other values.

use spirv::{GlslStd450Op as Glsl, Op};

use super::{
    pointer::Step,
    range::{self, Range},
    state::State,
    types::{Shape, Type},
    value::{Value, replace},
};

/// Whether `op` has a result, touches no memory, and is harmless whatever its operands are.
pub fn is_pure(op: Op) -> bool {
    const FAMILIES: [(Op, Op); 9] = [
        (Op::Undef, Op::Undef),
        (Op::VectorShuffle, Op::Transpose),
        (Op::ConvertFToU, Op::QuantizeToF16),
        (Op::Bitcast, Op::SMulExtended),
        (Op::Any, Op::FUnordGreaterThanEqual),
        (Op::ShiftRightLogical, Op::BitCount),
        (Op::GroupNonUniformElect, Op::GroupNonUniformQuadSwap),
        (Op::CopyLogical, Op::CopyLogical),
        (Op::SDot, Op::SUDotAccSat),
    ];
    FAMILIES.iter().any(|&(first, last)| first as u32 <= op as u32 && op as u32 <= last as u32)
}

/// What is known of the result of a pure instruction.
pub fn evaluate(op: Op, of: &Type, operands: &[u32], state: &State) -> Value {
    if !of.is_tracked {
        return Value::Unknown;
    }
    let value = |index: usize| state.get(operands.get(index).copied().unwrap_or(0));
    let literals = |from| operands.get(from..).unwrap_or_default().iter().copied();
    match op {
        Op::CopyObject | Op::CopyLogical => value(0).clone(),
        Op::Bitcast => match (value(0), of.any_value()) {
            (Value::Integer(_), Value::Integer(_)) => value(0).clone(),
            (Value::Parts(from), Value::Parts(to)) if from.len() == to.len() => value(0).clone(),
            _ => Value::Unknown,
        },
        Op::CompositeConstruct => construct(of, operands.iter().map(|&id| state.get(id))),
        Op::CompositeExtract => literals(1).fold(value(0), |it, at| it.part(at as usize)).clone(),
        Op::CompositeInsert => insert(of, value(1), literals(2), value(0)).unwrap_or_default(),
        Op::VectorShuffle => shuffle(value(0), value(1), literals(2)),
        Op::Select => select(value(0), value(1), value(2)),
        Op::Any => reduce(Op::LogicalOr, value(0)),
        Op::All => reduce(Op::LogicalAnd, value(0)),
        // The result of these comes from other invocations, or is a struct of two values.
        _ if op as u32 > Op::BitCount as u32 || matches!(of.shape, Shape::Struct(_)) => {
            Value::Unknown
        }
        _ => by_lane(of, operands, state, |ranges| range::apply(op, ranges, of.bits())),
    }
}

/// As [`evaluate`], for one of GLSL's functions.
pub fn evaluate_glsl(function: Glsl, of: &Type, operands: &[u32], state: &State) -> Value {
    by_lane(of, operands, state, |ranges| range::apply_glsl(function, ranges, of.bits()))
}

/// Whether `value` may change if a driver keeps only 16 bits of each integer.
pub fn may_exceed_16_bits(value: &Value) -> bool {
    match value {
        Value::Integer(range) => range.below(1 << 15).is_none(),
        Value::Parts(parts) => parts.iter().any(may_exceed_16_bits),
        _ => false,
    }
}

/// Calls `apply` on the operands' ranges, once for a scalar or once for each component of a vector.
fn by_lane(
    of: &Type,
    operands: &[u32],
    state: &State,
    apply: impl Fn(&[Range]) -> Option<Range>,
) -> Value {
    let lane = |index: Option<usize>| {
        let mut ranges = [Range::ANY_BOOLEAN; 4];
        for (range, &id) in ranges.iter_mut().zip(operands) {
            *range = match state.get(id) {
                Value::Integer(scalar) => *scalar,
                vector => vector.part(index?).range()?,
            };
        }
        apply(ranges.get(..operands.len())?).map(Value::Integer)
    };
    match of.shape {
        Shape::Boolean | Shape::Integer { .. } => lane(None).unwrap_or_default(),
        Shape::Vector { length, .. } if of.is_tracked => Value::Parts(
            (0..length as usize).map(|at| lane(Some(at)).unwrap_or_default()).collect(),
        ),
        _ => Value::Unknown,
    }
}

fn construct<'a>(of: &Type, parts: impl Iterator<Item = &'a Value>) -> Value {
    let mut all = Vec::new();
    for part in parts {
        match (part, &of.shape) {
            (Value::Parts(lanes), Shape::Vector { .. }) => all.extend_from_slice(lanes),
            _ => all.push(part.clone()),
        }
    }
    if of.length() == Some(all.len() as u64) { Value::Parts(all.into()) } else { Value::Unknown }
}

fn insert(
    mut of: &Type,
    whole: &Value,
    indices: impl Iterator<Item = u32>,
    new: &Value,
) -> Option<Value> {
    let mut path = Vec::new();
    for index in indices.map(u64::from) {
        path.push(Step { indices: (index, index), length: of.length()? });
        of = of.part(index)?;
    }
    Some(replace(whole, &path, new, true))
}

fn shuffle(first: &Value, second: &Value, lanes: impl Iterator<Item = u32>) -> Value {
    let Value::Parts(early) = first else { return Value::Unknown };
    let lane = |at: usize| early.get(at).unwrap_or_else(|| second.part(at - early.len())).clone();
    Value::Parts(lanes.map(|at| lane(at as usize)).collect())
}

fn select(condition: &Value, yes: &Value, no: &Value) -> Value {
    if let Value::Parts(lanes) = condition {
        let lane = |(at, condition)| select(condition, yes.part(at), no.part(at));
        return Value::Parts(lanes.iter().enumerate().map(lane).collect());
    }
    match condition.range().and_then(Range::exact) {
        Some(0) => no.clone(),
        Some(_) => yes.clone(),
        None => yes.join(no),
    }
}

fn reduce(op: Op, vector: &Value) -> Value {
    let Value::Parts(lanes) = vector else { return Value::Unknown };
    let all = lanes.iter().map(Value::range).reduce(|a, b| range::apply(op, &[a?, b?], 32));
    all.flatten().map(Value::Integer).unwrap_or_default()
}
