//! Chooses the uniforms and push constants, and collects the sizes that buffers and images then
//! need.

use std::{array, rc::Rc};

use super::{
    instruction::little_endian,
    plan::{Contents, Plan, Resource, Trial},
    pointer::MAX_BUFFER_BYTES,
    program::Program,
    range::Range,
    types::{Shape, Type},
    value::Value,
};
use crate::unproven::{Proven, Unproven};

/// The most bytes of a uniform buffer or of push constants, and the most values in them.
const MAX_BLOCK_SIZE: u64 = 1 << 16;

/// How much of a storage buffer or image is used: bytes, or texels along each axis.
#[derive(Clone, Copy, Debug, Default)]
pub struct RequiredSize {
    extent: [u64; 3],
    /// Whether the shader has queried the size, which then cannot grow.
    is_fixed: bool,
}

impl RequiredSize {
    /// Grows the size to cover `extent`. Returns false if the size is fixed and too small.
    pub fn reach(&mut self, extent: [u64; 3]) -> bool {
        let both = array::from_fn(|axis| extent[axis].max(self.extent[axis]));
        let fits = !self.is_fixed || both == self.extent;
        self.extent = both;
        fits
    }

    /// Fixes the size at `extent`. Returns false if more is needed, or another size was fixed.
    pub fn fix(&mut self, extent: [u64; 3]) -> bool {
        let fits = self.reach(extent) && self.extent == extent;
        self.is_fixed = true;
        fits
    }
}

/// A plan whose storage buffers and images have no size yet.
pub struct Inputs {
    pub workgroups: u32,
    pub push_constants: Vec<u8>,
    pub resources: Vec<Resource>,
}

impl Inputs {
    pub fn new(program: &Program, Trial { parameter, workgroups }: Trial) -> Proven<Self> {
        let mut filler =
            UniformFiller { parameter, random: fastrand::Rng::with_seed(parameter.into()) };
        let push_constants = match &program.push_constants {
            Some((of, bytes)) => filler.block(std::slice::from_ref(of), bytes.end.into())?,
            None => Vec::new(),
        };
        let mut resources = Vec::new();
        for descriptor in &program.descriptors {
            let mut resource = descriptor.resource.clone();
            if let Contents::Uniform(bytes) = &mut resource.contents {
                let size = descriptor.views.iter().fold(16, |size, it| it.size.max(size));
                if size > program.properties.uniform_bytes.into() {
                    return Err(Unproven::unsupported("a uniform buffer past the device's limit"));
                }
                *bytes = filler.block(&descriptor.views, size)?;
            }
            resources.push(resource);
        }
        Ok(Self { workgroups, push_constants, resources })
    }

    pub fn into_plan(mut self, program: &Program, required_sizes: &[RequiredSize]) -> Proven<Plan> {
        let described = program.descriptors.iter().zip(required_sizes);
        for (resource, (descriptor, need)) in self.resources.iter_mut().zip(described) {
            match &mut resource.contents {
                Contents::Storage(bytes) if need.is_fixed => *bytes = need.extent[0],
                // A driver may read a whole block or vector for the sake of one member.
                Contents::Storage(bytes) => {
                    let whole = descriptor.views.iter().fold(16, |size, it| it.size.max(size));
                    if whole > MAX_BUFFER_BYTES {
                        return Err(Unproven::unsupported("a buffer of over 128 MiB"));
                    }
                    *bytes = need.extent[0].max(whole).next_multiple_of(16);
                }
                Contents::Image(_, extent) => *extent = need.extent.map(|side| side.max(1) as u32),
                Contents::Uniform(_) | Contents::Sampler => {}
            }
        }
        Ok(Plan {
            workgroups: self.workgroups,
            push_constants: self.push_constants,
            resources: self.resources,
        })
    }
}

/// Makes up the values in a block of uniforms. Integers are mostly counts and sizes, so all get the
/// same small value. Floats lie from 1/2 to 2.
struct UniformFiller {
    parameter: u8,
    random: fastrand::Rng,
}

impl UniformFiller {
    fn block(&mut self, views: &[Rc<Type>], size: u64) -> Proven<Vec<u8>> {
        if size > MAX_BLOCK_SIZE || views.iter().any(|it| it.nodes > MAX_BLOCK_SIZE) {
            return Err(Unproven::unsupported("a block of over 64 KiB of uniforms"));
        }
        let mut bytes = vec![0; size as usize];
        views.iter().for_each(|of| self.fill(of, &mut bytes));
        Ok(bytes)
    }

    fn fill(&mut self, of: &Type, bytes: &mut [u8]) {
        let mut each = |element: &Type, stride: u64, count| {
            let stride = stride.clamp(1, MAX_BLOCK_SIZE) as usize;
            bytes.chunks_mut(stride).take(count).for_each(|part| self.fill(element, part));
        };
        let length = of.length().unwrap_or(0) as usize;
        match &of.shape {
            Shape::Vector { element, .. } => each(element, element.size, length),
            Shape::Array { element, stride, .. } => each(element, *stride, length),
            // A matrix's padding is filled too, so that its layout need not be known.
            Shape::Matrix { element, .. } => each(element, element.size, usize::MAX),
            Shape::Struct(members) => {
                for member in members {
                    let clamped = |offset: u64| offset.min(bytes.len() as u64) as usize;
                    let own =
                        clamped(member.offset)..clamped(member.offset.saturating_add(member.size));
                    self.fill(&member.of, &mut bytes[own]);
                }
            }
            _ => {
                let own = self.scalar(of).to_le_bytes().into_iter().take(of.size as usize);
                bytes.iter_mut().zip(own).for_each(|(byte, new)| *byte = new);
            }
        }
    }

    fn scalar(&mut self, of: &Type) -> u64 {
        match of.shape {
            Shape::Float { bits: 16 } => self.random.u64(0x3800..0x4000),
            Shape::Float { bits: 32 } => (0.5 + 1.5 * self.random.f32()).to_bits().into(),
            Shape::Float { bits: 64 } => (0.5 + 1.5 * self.random.f64()).to_bits(),
            _ => self.parameter.into(),
        }
    }
}

/// The value of type `of` that lies at `offset`.
pub fn read(of: &Type, bytes: &[u8], offset: u64) -> Value {
    let at = |of: &Type, more: u64| read(of, bytes, offset.saturating_add(more));
    let each = |element: &Type, stride: u64| {
        let indices = 0..of.length().unwrap_or(0);
        Value::Parts(indices.map(|index| at(element, index.saturating_mul(stride))).collect())
    };
    match &of.shape {
        _ if !of.is_tracked => Value::Unknown,
        Shape::Integer { bits, .. } => {
            let from = usize::try_from(offset).ok().and_then(|offset| bytes.get(offset..));
            let own = from.and_then(|from| from.get(..of.size as usize));
            own.map_or(Value::Unknown, |it| {
                Value::Integer(Range::exactly(little_endian(it), *bits))
            })
        }
        Shape::Vector { element, .. } => each(element, element.size),
        Shape::Array { element, stride, .. } => each(element, *stride),
        Shape::Struct(members) => {
            Value::Parts(members.iter().map(|it| at(&it.of, it.offset)).collect())
        }
        _ => Value::Unknown,
    }
}
