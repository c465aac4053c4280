//! The values that an integer may have, and arithmetic on them.

use spirv::{GlslStd450Op as Glsl, Op};

/// The least and the greatest of some numbers.
pub type Span = (i128, i128);

/// A set of integers of one bit width, which are consecutive when read as signed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Range {
    low: i64,
    high: i64,
    pub bits: u32,
}

impl Range {
    /// A boolean that may be either.
    pub const ANY_BOOLEAN: Self = Self { low: 0, high: 1, bits: 32 };

    /// Every value of a width from 8 to 64.
    pub fn any(bits: u32) -> Self {
        Self { low: i64::MIN >> (64 - bits), high: i64::MAX >> (64 - bits), bits }
    }

    /// The range that holds the low `bits` of every number in a span.
    pub fn of((low, high): Span, bits: u32) -> Self {
        let half = 1 << (bits - 1);
        let start = (low + half).rem_euclid(2 * half) - half;
        match high.checked_sub(low).and_then(|length| start.checked_add(length)) {
            Some(end) if end < half => Self { low: start as i64, high: end as i64, bits },
            _ => Self::any(bits),
        }
    }

    pub fn exactly(value: impl Into<i128>, bits: u32) -> Self {
        let value = value.into();
        Self::of((value, value), bits)
    }

    pub fn signed(self) -> Span {
        (self.low.into(), self.high.into())
    }

    pub fn unsigned(self) -> Span {
        let ((low, high), size) = (self.signed(), 1 << self.bits);
        match (low < 0, high < 0) {
            (false, _) => (low, high),
            (true, true) => (low + size, high + size),
            (true, false) => (0, size - 1),
        }
    }

    /// The range's only value, read as unsigned. `None` if it has several.
    pub fn exact(self) -> Option<u64> {
        (self.low == self.high).then(|| self.unsigned().0 as u64)
    }

    /// The range's least and greatest value, if all its values lie from 0 to below `limit`.
    pub fn below(self, limit: u64) -> Option<(u64, u64)> {
        let (low, high) = (u64::try_from(self.low).ok()?, u64::try_from(self.high).ok()?);
        (high < limit).then_some((low, high))
    }

    pub fn overlaps(self, other: Self) -> bool {
        self.low <= other.high && other.low <= self.high
    }

    pub fn join(self, other: Self) -> Self {
        Self { low: self.low.min(other.low), high: self.high.max(other.high), bits: self.bits }
    }
}

/// The range of the results of `op`, as integers of `bits` bits. `None` if the result can be
/// anything.
pub fn apply(op: Op, operands: &[Range], bits: u32) -> Option<Range> {
    let span = match *operands {
        [a] => unary(op, a)?,
        [a, b] => compare(op, a, b).or_else(|| binary(op, a, b))?,
        [base, offset, count] if op == Op::BitFieldUExtract => {
            let (_, mask) = field(offset, count, bits)?;
            let shifted = Range::of(binary(Op::ShiftRightLogical, base, offset)?, bits);
            binary(Op::BitwiseAnd, shifted, Range::exactly(mask, bits))?
        }
        [base, new, offset, count] if op == Op::BitFieldInsert => {
            let (offset, mask) = field(offset, count, bits)?;
            let and = |a, mask| apply(Op::BitwiseAnd, &[a, Range::exactly(mask, bits)], bits);
            let new = binary(Op::IMul, and(new, mask)?, Range::exactly(1_i128 << offset, bits))?;
            binary(Op::BitwiseOr, and(base, !(mask << offset))?, Range::of(new, bits))?
        }
        _ => return None,
    };
    Some(Range::of(span, bits))
}

/// As [`apply`], for GLSL's functions.
pub fn apply_glsl(function: Glsl, operands: &[Range], bits: u32) -> Option<Range> {
    let min = |a: Span, b: Span| (a.0.min(b.0), a.1.min(b.1));
    let max = |a: Span, b: Span| (a.0.max(b.0), a.1.max(b.1));
    // The result is undefined if the limits are the wrong way round.
    let clamp = |[x, low, high]: [Span; 3]| (low.1 <= high.0).then(|| min(max(x, low), high));
    let span = match (function, operands) {
        (Glsl::SAbs, [a]) => {
            let (low, high) = a.signed();
            (low.max(-high).max(0), high.max(-low))
        }
        (Glsl::SMin, [a, b]) => min(a.signed(), b.signed()),
        (Glsl::SMax, [a, b]) => max(a.signed(), b.signed()),
        (Glsl::UMin, [a, b]) => min(a.unsigned(), b.unsigned()),
        (Glsl::UMax, [a, b]) => max(a.unsigned(), b.unsigned()),
        (Glsl::SClamp, &[x, low, high]) => clamp([x, low, high].map(Range::signed))?,
        (Glsl::UClamp, &[x, low, high]) => clamp([x, low, high].map(Range::unsigned))?,
        (Glsl::FindILsb | Glsl::FindSMsb | Glsl::FindUMsb, [a]) => (-1, i128::from(a.bits) - 1),
        _ => return None,
    };
    Some(Range::of(span, bits))
}

/// A bit field's offset, and its mask before shifting.
fn field(offset: Range, count: Range, bits: u32) -> Option<(u64, i128)> {
    let (offset, count) = (offset.exact()?, count.exact()?);
    (offset.checked_add(count)? <= bits.into()).then(|| (offset, (1 << count) - 1))
}

fn unary(op: Op, a: Range) -> Option<Span> {
    let (low, high) = a.signed();
    Some(match op {
        Op::SConvert => (low, high),
        Op::UConvert => a.unsigned(),
        Op::SNegate => (-high, -low),
        Op::Not => (!high, !low),
        Op::LogicalNot => (1 - high, 1 - low),
        Op::BitCount => (0, a.bits.into()),
        _ => return None,
    })
}

fn compare(op: Op, a: Range, b: Range) -> Option<Span> {
    let less = |a: Span, b: Span| (i128::from(a.1 < b.0), i128::from(a.0 < b.1));
    let equal = || (i128::from(a.exact().is_some() && a == b), i128::from(a.overlaps(b)));
    let not = |(low, high): Span| (1 - high, 1 - low);
    Some(match op {
        Op::IEqual | Op::LogicalEqual => equal(),
        Op::INotEqual | Op::LogicalNotEqual => not(equal()),
        Op::SLessThan => less(a.signed(), b.signed()),
        Op::SGreaterThan => less(b.signed(), a.signed()),
        Op::SLessThanEqual => not(less(b.signed(), a.signed())),
        Op::SGreaterThanEqual => not(less(a.signed(), b.signed())),
        Op::ULessThan => less(a.unsigned(), b.unsigned()),
        Op::UGreaterThan => less(b.unsigned(), a.unsigned()),
        Op::ULessThanEqual => not(less(b.unsigned(), a.unsigned())),
        Op::UGreaterThanEqual => not(less(a.unsigned(), b.unsigned())),
        _ => return None,
    })
}

/// The span of the results of a binary `op`. `None` where they are undefined: division by zero, a
/// shift past the width, and a remainder of negative numbers.
fn binary(op: Op, a: Range, b: Range) -> Option<Span> {
    let (x, y, u, v) = (a.signed(), b.signed(), a.unsigned(), b.unsigned());
    let shift = || (v.1 < a.bits.into()).then_some(v);
    let exact = |with: fn(u64, u64) -> u64| {
        let value = i128::from(with(a.exact()?, b.exact()?));
        Some((value, value))
    };
    let all_ones = || (1 << (128 - u.1.max(v.1).leading_zeros())) - 1;
    Some(match op {
        Op::IAdd => (x.0 + y.0, x.1 + y.1),
        Op::ISub => (x.0 - y.1, x.1 - y.0),
        Op::IMul => corners(x, y, |a, b| a * b),
        Op::UDiv if v.0 > 0 => corners(u, v, |a, b| a / b),
        Op::SDiv if y.0 > 0 || y.1 < -1 => corners(x, y, |a, b| a / b),
        Op::UMod if v.0 > 0 => remainder(u, v),
        Op::SMod | Op::SRem if x.0 >= 0 && y.0 > 0 => remainder(x, y),
        Op::ShiftLeftLogical => corners(x, shift()?, |a, b| a << b),
        Op::ShiftRightLogical => corners(u, shift()?, |a, b| a >> b),
        Op::ShiftRightArithmetic => corners(x, shift()?, |a, b| a >> b),
        Op::BitwiseAnd | Op::LogicalAnd => exact(|a, b| a & b).unwrap_or((0, u.1.min(v.1))),
        Op::BitwiseOr | Op::LogicalOr => exact(|a, b| a | b).unwrap_or((u.0.max(v.0), all_ones())),
        Op::BitwiseXor => exact(|a, b| a ^ b).unwrap_or((0, all_ones())),
        _ => return None,
    })
}

/// The span of a function that only rises or only falls along each argument.
fn corners(a: Span, b: Span, with: fn(i128, i128) -> i128) -> Span {
    let [p, q, r, s] = [with(a.0, b.0), with(a.0, b.1), with(a.1, b.0), with(a.1, b.1)];
    (p.min(q).min(r).min(s), p.max(q).max(r).max(s))
}

fn remainder(a: Span, by: Span) -> Span {
    if by.0 == by.1 && a.0 / by.0 == a.1 / by.0 {
        (a.0 % by.0, a.1 % by.0)
    } else {
        (0, a.1.min(by.1 - 1))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// What a device gives for 8-bit operands, where that is defined.
    fn real(op: Op, a: i8, b: i8) -> Option<i8> {
        let (u, v) = (a.cast_unsigned(), b.cast_unsigned());
        Some(match op {
            Op::IAdd => a.wrapping_add(b),
            Op::ISub => a.wrapping_sub(b),
            Op::IMul => a.wrapping_mul(b),
            Op::SDiv => a.checked_div(b)?,
            Op::UDiv => u.checked_div(v)?.cast_signed(),
            Op::UMod => u.checked_rem(v)?.cast_signed(),
            Op::SRem => (a >= 0 && b > 0).then(|| a % b)?,
            Op::ShiftLeftLogical => a.checked_shl(v.into())?,
            Op::ShiftRightLogical => u.checked_shr(v.into())?.cast_signed(),
            Op::ShiftRightArithmetic => a.checked_shr(v.into())?,
            Op::BitwiseAnd => a & b,
            Op::BitwiseOr => a | b,
            Op::BitwiseXor => a ^ b,
            Op::IEqual => (a == b).into(),
            Op::INotEqual => (a != b).into(),
            Op::SLessThan => (a < b).into(),
            Op::SGreaterThan => (a > b).into(),
            Op::SLessThanEqual => (a <= b).into(),
            Op::SGreaterThanEqual => (a >= b).into(),
            Op::ULessThan => (u < v).into(),
            Op::UGreaterThan => (u > v).into(),
            Op::ULessThanEqual => (u <= v).into(),
            Op::UGreaterThanEqual => (u >= v).into(),
            _ => return None,
        })
    }

    #[test]
    fn a_range_holds_every_real_result_and_an_undefined_one_is_anything() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut operand = || {
            let low = if random.bool() { random.i8(..) } else { random.i8(-2..9) };
            let longest = [0, 3, 127][random.usize(..3)];
            let high = low.saturating_add(random.i8(0..=longest));
            (Range::of((low.into(), high.into()), 8), random.i8(low..=high))
        };
        let ops = (0..256).filter_map(Op::from_u32).filter(|&op| real(op, 1, 1).is_some());
        for op in ops.flat_map(|op| [op; 2000]) {
            let ((a, x), (b, y)) = (operand(), operand());
            let (found, real) = (apply(op, &[a, b], 8), real(op, x, y));
            let holds = |found: Range| real.is_some_and(|it| found.overlaps(Range::exactly(it, 8)));
            assert!(found.is_none_or(holds), "{op:?} {x} {y}: {a:?} {b:?} gave {found:?}");
        }
    }

    #[test]
    fn the_widest_operands_do_not_overflow() {
        let ends = [Range::any(64), Range::exactly(i64::MIN, 64), Range::exactly(63, 64)];
        for op in (0..256).filter_map(Op::from_u32) {
            for (a, b) in ends.into_iter().flat_map(|a| ends.map(|b| (a, b))) {
                assert!(apply(op, &[a, b], 64).is_none_or(|it| it.low <= it.high), "{op:?}");
            }
        }
    }
}
