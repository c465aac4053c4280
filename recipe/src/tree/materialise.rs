//! From a recipe to a raw create-info that a driver can be given.
//!
//! Capture has already put legal values in ignored members, so no ignore rule is needed here. What
//! comes out is sound to read whatever went in: a pointer is null, or leads to as many elements as
//! its count says.

use std::{ffi::c_void, marker::PhantomData, mem::offset_of};

use bumpalo::Bump;

use crate::{
    DecodeError, Object, Reference,
    schema::{self, Member, Shape, Struct, Type},
    tree::{Node, Value},
    vk,
};

/// The flags that `VkPipelineCreateFlags` can hold.
const LEGACY_FLAGS: u64 = (1 << 31) - 1;

/// The alignment of every allocation, which is enough for any Vulkan struct.
const ALIGN: usize = 8;

/// Why there is no create-info.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum MaterialiseError {
    /// The bytes are not an object.
    #[error(transparent)]
    Decode(#[from] DecodeError),
    /// The caller has no handle for an object.
    #[error("the {:?} {} is missing", .0.kind, .0.hash)]
    Missing(Reference),
    /// A value has the wrong type, is out of range, or disagrees with its count.
    #[error("{0} has a value that does not fit it")]
    Misfit(&'static str),
    /// A struct is chained where Vulkan does not allow it.
    #[error("{0} cannot be chained to {1}")]
    Misplaced(&'static str, &'static str),
}

/// A create-info that lives in an arena.
#[derive(Clone, Copy, Debug)]
pub struct Materialised<'a> {
    info: *const c_void,
    arena: PhantomData<&'a Bump>,
}

impl Materialised<'_> {
    /// The create-info, as the struct that the object's kind calls for.
    pub fn as_ptr<T>(&self) -> *const T {
        self.info.cast()
    }
}

/// How a create-info gives one of its references to the driver.
#[derive(Clone, Copy, Debug)]
pub enum Binding<'a> {
    /// By its handle.
    Handle(u64),
    /// A shader, as SPIR-V in its stage's chain. The bytes are aligned for 32-bit words.
    Code(&'a [u8]),
    /// A shader, as a module identifier in its stage's chain.
    Identifier(&'a [u8]),
}

/// Builds the create-info of `object` in `arena`. `handles` gives the handle of each reference.
pub fn materialise<'a>(
    object: &Object,
    arena: &'a Bump,
    handles: impl FnMut(Reference) -> Option<u64>,
) -> Result<Materialised<'a>, MaterialiseError> {
    Node::decode(object)?.materialise(arena, handles)
}

impl Node {
    /// Builds this struct in `arena`. A pipeline gets a flags2 struct only if a flag needs one.
    pub fn materialise<'a>(
        &self,
        arena: &'a Bump,
        mut handles: impl FnMut(Reference) -> Option<u64>,
    ) -> Result<Materialised<'a>, MaterialiseError> {
        self.materialise_with(arena, |reference| handles(reference).map(Binding::Handle))
    }

    /// As [`materialise`](Self::materialise), where a shader need not have a module.
    pub fn materialise_with<'a>(
        &self,
        arena: &'a Bump,
        mut bindings: impl FnMut(Reference) -> Option<Binding<'a>>,
    ) -> Result<Materialised<'a>, MaterialiseError> {
        let mut builder = Builder { arena, bindings: &mut bindings, shader_struct: None };
        let place = builder.allocate(self.schema.size);
        builder.node(self, place)?;
        Ok(Materialised { info: place.as_ptr().cast(), arena: PhantomData })
    }
}

struct Builder<'a, 'h> {
    arena: &'a Bump,
    bindings: &'h mut dyn FnMut(Reference) -> Option<Binding<'a>>,
    /// The struct that gives the shader of the stage being built, until that stage chains it.
    shader_struct: Option<&'a mut [u8]>,
}

type Built<T = ()> = Result<T, MaterialiseError>;

impl<'a> Builder<'a, '_> {
    fn allocate(&self, size: usize) -> &'a mut [u8] {
        let zeros = self.arena.alloc_slice_fill_copy(size + ALIGN - 1, 0);
        let padding = zeros.as_ptr().addr().wrapping_neg() % ALIGN;
        &mut zeros[padding..][..size]
    }

    fn node(&mut self, node: &Node, place: &mut [u8]) -> Built {
        let mut next = self.flags2(node);
        for link in node.chain.iter().rev() {
            if !node.schema.extenders.contains(&link.schema) {
                return Err(MaterialiseError::Misplaced(link.schema.name, node.schema.name));
            }
            if let Some(nested) = link.chain.first() {
                return Err(MaterialiseError::Misplaced(nested.schema.name, link.schema.name));
            }
            let place = self.allocate(link.schema.size);
            self.members(link, next, place)?;
            next = place.as_ptr().expose_provenance();
        }
        self.members(node, next, place)?;
        if node.schema == &schema::PIPELINE_SHADER_STAGE_CREATE_INFO
            && let Some(shader) = self.shader_struct.take()
        {
            put_next(shader, next);
            put_next(place, shader.as_ptr().expose_provenance());
        }
        Ok(())
    }

    /// The handle for `reference`, which is null for a shader that its stage's chain will give.
    fn handle(&mut self, reference: Reference) -> Built<u64> {
        type Code = vk::ShaderModuleCreateInfo;
        type Named = vk::PipelineShaderStageModuleIdentifierCreateInfoEXT;
        let address = |bytes: &[u8]| bytes.as_ptr().expose_provenance().to_ne_bytes();
        let place = match (self.bindings)(reference).ok_or(MaterialiseError::Missing(reference))? {
            Binding::Handle(handle) => return Ok(handle),
            Binding::Code(code) => {
                let place = self.allocate_tagged::<Code>();
                put(&mut place[offset_of!(Code, code_size)..], code.len().to_ne_bytes());
                put(&mut place[offset_of!(Code, p_code)..], address(code));
                place
            }
            Binding::Identifier(identifier) => {
                let (place, size) = (self.allocate_tagged::<Named>(), identifier.len() as u32);
                put(&mut place[offset_of!(Named, identifier_size)..], size.to_ne_bytes());
                put(&mut place[offset_of!(Named, p_identifier)..], address(identifier));
                place
            }
        };
        self.shader_struct = Some(place);
        Ok(0)
    }

    fn allocate_tagged<T: vk::Tagged>(&self) -> &'a mut [u8] {
        let place = self.allocate(size_of::<T>());
        put(place, T::S_TYPE.to_ne_bytes());
        place
    }

    /// The address of a flags2 struct if `node` needs one, or else zero.
    fn flags2(&self, node: &Node) -> usize {
        match (node.schema.members.first().map(|member| member.ty), node.values.first()) {
            (Some(Type::PipelineFlags), Some(&Value::Number(flags))) if flags > LEGACY_FLAGS => {
                let wide = vk::PipelineCreateFlags2CreateInfo { flags, ..Default::default() };
                std::ptr::from_mut(self.arena.alloc(wide)).expose_provenance()
            }
            _ => 0,
        }
    }

    fn members(&mut self, node: &Node, next: usize, place: &mut [u8]) -> Built {
        let schema = node.schema;
        if node.values.len() != schema.members.len() {
            return Err(MaterialiseError::Misfit(schema.name));
        }
        if let Some(s_type) = schema.s_type {
            put(place, s_type.to_ne_bytes());
            put_next(place, next);
        }
        for (member, value) in schema.members.iter().zip(&node.values) {
            self.member(member, value, &node.values, &mut place[member.offset..])?;
        }
        Ok(())
    }

    fn member(&mut self, member: &Member, value: &Value, all: &[Value], place: &mut [u8]) -> Built {
        let target = match (member.shape, value) {
            (Shape::One, _) => return self.element(member, value, all, place),
            (_, Value::Null) => return Ok(()),
            (Shape::Fixed(length), Value::Array(elements)) if elements.len() == length => {
                return self.elements(member, elements, place);
            }
            (Shape::Pointer, _) => self.array(member, std::slice::from_ref(value))?,
            (Shape::Text, Value::Bytes(text)) if !text.contains(&0) => self.bytes(text),
            (shape, _) => {
                let length = shape.counter().map(|at| shape.length(all[at].number()));
                let fits = |actual: usize| length == Some(actual as u64);
                match (member.ty, value) {
                    (Type::Byte, Value::Bytes(data)) if fits(data.len()) => self.bytes(data),
                    (_, Value::Array(it)) if fits(it.len()) => self.array(member, it)?,
                    _ => return Err(MaterialiseError::Misfit(member.name)),
                }
            }
        };
        put(place, target.to_ne_bytes());
        Ok(())
    }

    /// The address of a copy of `bytes`, with a zero after it.
    fn bytes(&self, bytes: &[u8]) -> usize {
        let place = self.allocate(bytes.len() + 1);
        place[..bytes.len()].copy_from_slice(bytes);
        place.as_ptr().expose_provenance()
    }

    fn array(&mut self, member: &Member, elements: &[Value]) -> Built<usize> {
        let place = self.allocate(elements.len() * member.ty.stride());
        self.elements(member, elements, place)?;
        Ok(place.as_ptr().expose_provenance())
    }

    fn elements(&mut self, member: &Member, elements: &[Value], place: &mut [u8]) -> Built {
        let mut places = elements.iter().zip(place.chunks_mut(member.ty.stride()));
        places.try_for_each(|(element, place)| self.element(member, element, &[], place))
    }

    fn element(
        &mut self,
        member: &Member,
        value: &Value,
        all: &[Value],
        place: &mut [u8],
    ) -> Built {
        let misfit = MaterialiseError::Misfit(member.name);
        match (member.ty, value) {
            (Type::Struct(inner), Value::Null) => self.blank(inner, place)?,
            (Type::Struct(inner), Value::Struct(it)) if it.schema == inner => {
                self.node(it, place)?
            }
            (_, Value::Null) => {}
            (Type::Union { selector, variants }, _) => {
                let variant = schema::variant(variants, all[selector].number()).ok_or(misfit)?;
                self.element(variant, value, &[], place)?;
            }
            (Type::Handle(_), &Value::Reference(it)) => put(place, self.handle(it)?.to_ne_bytes()),
            (Type::F32, Value::Float(float)) => put(place, float.to_ne_bytes()),
            (ty, &Value::Number(number)) => put_number(place, ty, number).ok_or(misfit)?,
            _ => return Err(misfit),
        }
        Ok(())
    }

    fn blank(&mut self, schema: &'static Struct, place: &mut [u8]) -> Built {
        self.node(&Node::new(schema), place)
    }
}

fn put<const N: usize>(place: &mut [u8], bytes: [u8; N]) {
    place[..N].copy_from_slice(&bytes);
}

fn put_next(place: &mut [u8], next: usize) {
    put(&mut place[offset_of!(vk::Header, p_next)..], next.to_ne_bytes());
}

fn put_number(place: &mut [u8], ty: Type, number: u64) -> Option<()> {
    match ty {
        Type::U16 => put(place, u16::try_from(number).ok()?.to_ne_bytes()),
        Type::PipelineFlags if number > LEGACY_FLAGS => {}
        Type::U32 | Type::I32 | Type::PipelineFlags => {
            put(place, u32::try_from(number).ok()?.to_ne_bytes());
        }
        Type::U64 => put(place, number.to_ne_bytes()),
        Type::Size => put(place, usize::try_from(number).ok()?.to_ne_bytes()),
        _ => return None,
    }
    Some(())
}
