//! Interprets the instructions that read, write, sample or measure an image.

use spirv::{ImageOperands as Operands, Op};

use super::{
    instruction::Instruction,
    interpreter::Interpreter,
    plan::{Contents, ImageKind},
    races::Space,
    range::Range,
    state::State,
    value::Value,
};
use crate::unproven::{Proven, Unproven};

const TEXEL_UNPROVEN: Unproven = Unproven::Access("a texel's coordinate");

impl Interpreter<'_> {
    /// A read, fetch or write of one texel.
    pub fn texel(&mut self, state: &State, it: &Instruction) -> Proven {
        let (image, coordinate, more) = match it.op {
            Op::ImageWrite => (it.at(0), it.at(1), 3),
            _ => (it.at(2), it.at(3), 4),
        };
        let (place, kind) = self.image(state, image)?;
        let operands = Operands::from_bits_retain(it.at(more));
        let harmless = Operands::MAKE_TEXEL_AVAILABLE
            | Operands::MAKE_TEXEL_VISIBLE
            | Operands::NON_PRIVATE_TEXEL
            | Operands::VOLATILE_TEXEL
            | Operands::SIGN_EXTEND
            | Operands::ZERO_EXTEND
            | Operands::NONTEMPORAL;
        if !(harmless | Operands::LOD).contains(operands) {
            return Err(Unproven::unsupported("an offset to a texel's coordinate"));
        }
        if operands.contains(Operands::LOD) {
            first_level(state, it.at(more + 1))?;
        }
        let (mut first, mut last) = ([0; 3], [0; 3]);
        for (axis, limit) in kind.largest_extent().into_iter().take(kind.axes()).enumerate() {
            let range = state.get(coordinate).part(axis).range();
            (first[axis], last[axis]) =
                range.and_then(|it| it.below(limit)).ok_or(TEXEL_UNPROVEN)?;
        }
        let number = |[x, y, z]: [u64; 3]| z << 32 | y << 16 | x;
        let texels = (number(first), number(last) + 1);
        self.record_access(Space::Descriptor(place), texels, it.op == Op::ImageWrite);
        self.required_sizes[place].reach(last.map(|at| at + 1)).then_some(()).ok_or(TEXEL_UNPROVEN)
    }

    /// A sample or a gather, which the sampler keeps within the image.
    pub fn sample(&mut self, state: &State, it: &Instruction) -> Proven {
        let (place, kind) = self.image(state, it.at(2))?;
        self.required_sizes[place].reach(kind.usual_extent()).then_some(()).ok_or(TEXEL_UNPROVEN)
    }

    /// The answer to a query of an image's size, which fixes that size.
    pub fn image_size(&mut self, state: &State, it: &Instruction) -> Proven<Value> {
        let (place, kind) = self.image(state, it.at(2))?;
        if it.op == Op::ImageQuerySizeLod {
            first_level(state, it.at(3))?;
        }
        let (extent, bits) = (kind.usual_extent(), self.program.types.get(it.at(0))?.bits());
        let sides = extent.map(|side| Value::Integer(Range::exactly(side, bits)));
        let size = Value::Parts(sides[..kind.axes()].into());
        self.required_sizes[place].fix(extent).then_some(size).ok_or(TEXEL_UNPROVEN)
    }

    fn image(&self, state: &State, id: u32) -> Proven<(usize, ImageKind)> {
        if let &Value::Image(place) = state.get(id)
            && let Contents::Image(kind, _) = self.inputs.resources[place].contents
        {
            return Ok((place, kind));
        }
        Err(Unproven::unsupported("an image that is chosen at run time"))
    }
}

fn first_level(state: &State, id: u32) -> Proven {
    let level = state.get(id).range().and_then(Range::exact);
    if level == Some(0) { Ok(()) } else { Err(Unproven::Access("an image's level")) }
}
