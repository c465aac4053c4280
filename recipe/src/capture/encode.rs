//! Writes a create-info's body by walking the schema over the program's memory.
//!
//! Every function here takes the address of a value of the type that its schema argument describes.
//! A struct's members are read only after its rule has cleaned it, so each pointer that is met is
//! null or valid.

use std::{
    ffi::{CStr, c_void},
    mem::MaybeUninit,
    slice,
};

use super::{
    CaptureError, MAX_CHAIN, Resolver,
    context::Context,
    error::TOO_MANY_BYTES,
    raw,
    resolver::resolve,
    rule_dispatch::{Place, clean},
    rules::specialization,
};
use crate::{
    Kind, Known, MAX_OBJECT_BYTES, Reference,
    canonical_bytes::write_number,
    known::kind_of_handle,
    schema::{self, Id, Member, Shape, Struct, Type},
    vk,
};

type Written = Result<(), CaptureError>;

pub struct Encoder<'a> {
    pub kind: Kind,
    pub context: &'a Context,
    pub resolver: &'a mut dyn Resolver,
    pub body: &'a mut Vec<u8>,
    pub references: &'a mut Vec<Reference>,
}

impl Encoder<'_> {
    /// Writes a struct that is not itself in a chain, and then its chain.
    pub unsafe fn write_struct(
        &mut self,
        schema: &'static Struct,
        at: *const u8,
        place: Place,
    ) -> Written {
        let mut scratch = MaybeUninit::uninit();
        // SAFETY: `at` is such a struct, and one with an sType starts with a header.
        unsafe {
            let cleaned = clean(self.context, schema.id, at, place, &mut scratch);
            let base = cleaned.ok_or(CaptureError::Null(schema.name))?;
            self.members(schema, base)?;
            if schema.s_type.is_some() {
                let next = read::<vk::Header>(at).p_next;
                if !next.is_null() {
                    self.chain(Owner { schema, base }, next)?;
                }
                self.number(0);
            }
        }
        Ok(())
    }

    /// Writes the structs of a chain that are stored, by rising sType.
    unsafe fn chain(&mut self, owner: Owner, next: *const c_void) -> Written {
        let parent = owner.schema;
        // One bit for each struct that may extend the parent. The schema lists those by rising
        // sType.
        let mut present = 0u64;
        let mut links = [MaybeUninit::<*const u8>::uninit(); u64::BITS as usize];
        // SAFETY: the chain of a struct that is not ignored is valid.
        for (position, (s_type, link)) in unsafe { raw::chain(next) }.enumerate() {
            if position == MAX_CHAIN {
                return Err(CaptureError::TooLarge {
                    limit: MAX_CHAIN,
                    what: "structs in a chain",
                });
            }
            match parent.extenders.iter().position(|it| it.s_type == Some(s_type)) {
                Some(index) if present >> index & 1 != 0 => {
                    return Err(CaptureError::Duplicate(parent.extenders[index].name));
                }
                Some(index) => {
                    present |= 1 << index;
                    links[index].write(link.cast());
                }
                None if schema::is_transient(s_type) => {}
                None => return Err(CaptureError::UnknownStruct { s_type, parent: parent.name }),
            }
        }
        while present != 0 {
            let index = present.trailing_zeros() as usize;
            present &= present - 1;
            // SAFETY: the bit says that this link was written, for a struct with this sType.
            unsafe { self.link(owner, parent.extenders[index], links[index].assume_init())? };
        }
        Ok(())
    }

    unsafe fn link(&mut self, owner: Owner, schema: &'static Struct, at: *const u8) -> Written {
        let mut scratch = MaybeUninit::uninit();
        // SAFETY: `at` is such a struct.
        unsafe {
            let place = owner.place("pNext", 0);
            let Some(cleaned) = clean(self.context, schema.id, at, place, &mut scratch) else {
                return Ok(());
            };
            self.number(schema.s_type.unwrap_or_default().into());
            self.members(schema, cleaned)
        }
    }

    unsafe fn members(&mut self, schema: &'static Struct, base: *const u8) -> Written {
        let owner = Owner { schema, base };
        for member in schema.members {
            // SAFETY: the schema's offsets and types are those of the struct at `base`.
            unsafe {
                let at = base.add(member.offset);
                match (member.shape, member.ty) {
                    // Most members are single `u32`s, so they are written here without a call, for
                    // speed.
                    (Shape::One, Type::U32) => self.number(read::<u32>(at).into()),
                    (Shape::One, _) => self.element(owner, member, 0, at)?,
                    (Shape::Fixed(length), _) => self.array(owner, member, at, length as u64)?,
                    _ => self.pointer(owner, member, read(at))?,
                }
            }
        }
        Ok(())
    }

    unsafe fn pointer(&mut self, owner: Owner, member: &Member, target: *const u8) -> Written {
        // SAFETY: a counter is a member of the same struct.
        let count = member.shape.counter().map(|index| unsafe { owner.number(index) });
        let length = count.map_or(1, |count| member.shape.length(count));
        if length == 0 {
            return Ok(());
        }
        if member.optional {
            self.number((!target.is_null()).into());
        }
        if target.is_null() {
            return if member.optional { Ok(()) } else { Err(CaptureError::Null(member.name)) };
        }
        // SAFETY: the pointer is not ignored, so it leads to what its shape says.
        unsafe {
            match member.shape {
                Shape::Text => {
                    let length = CStr::from_ptr(target.cast()).count_bytes() as u64;
                    self.number(length);
                    self.array(owner, member, target, length)
                }
                Shape::Set(_) => {
                    self.set(raw::array(target.cast(), length as u32));
                    Ok(())
                }
                _ => self.array(owner, member, target, length),
            }
        }
    }

    unsafe fn array(
        &mut self,
        owner: Owner,
        member: &Member,
        at: *const u8,
        length: u64,
    ) -> Written {
        // Every element takes at least a byte.
        if length.saturating_add(self.body.len() as u64) > MAX_OBJECT_BYTES as u64 {
            return Err(TOO_MANY_BYTES);
        }
        let (length, stride) = (length as usize, member.ty.stride());
        // SAFETY: there are `length` elements at `at`.
        unsafe {
            if let Type::Byte = member.ty {
                self.bytes(owner, slice::from_raw_parts(at, length));
                return Ok(());
            }
            (0..length)
                .try_for_each(|index| self.element(owner, member, index, at.add(index * stride)))
        }
    }

    unsafe fn bytes(&mut self, owner: Owner, bytes: &[u8]) {
        if owner.schema.id != Id::SpecializationInfo {
            return self.body.extend_from_slice(bytes);
        }
        // SAFETY: the owner has this type, and its entries are never ignored.
        let entries = unsafe {
            let info = read::<vk::SpecializationInfo>(owner.base);
            raw::array(info.p_map_entries, info.map_entry_count)
        };
        specialization::append_covered(entries, bytes, self.body);
    }

    /// Writes a sorted set. Each value is written as its distance from the least value that it
    /// could have, which is one more than the value before it.
    fn set(&mut self, sorted: &[u32]) {
        let mut least = 0;
        for &value in sorted {
            self.number((value - least).into());
            least = value + 1;
        }
    }

    unsafe fn element(
        &mut self,
        owner: Owner,
        member: &Member,
        index: usize,
        at: *const u8,
    ) -> Written {
        // SAFETY: `at` is a value of the member's type, and a selector is in the same struct.
        unsafe {
            match member.ty {
                Type::Struct(inner) => {
                    return self.write_struct(inner, at, owner.place(member.name, index));
                }
                Type::Handle(kind) => return self.handle(owner, member, index, kind, read(at)),
                Type::Union { selector, variants } => {
                    let value = owner.number(selector);
                    let unknown = CaptureError::UnknownValue {
                        member: owner.schema.members[selector].name,
                        value: value as u32,
                    };
                    return self.element(
                        owner,
                        schema::variant(variants, value).ok_or(unknown)?,
                        index,
                        at,
                    );
                }
                Type::PipelineFlags => self.number(self.context.flags),
                // Common floats end in zero bits. With the bits reversed those are leading zeros,
                // which LEB128 does not store.
                Type::F32 => self.number(read::<u32>(at).reverse_bits().into()),
                integer => self.number(read_integer(integer, at)),
            }
        }
        Ok(())
    }

    unsafe fn handle(
        &mut self,
        owner: Owner,
        member: &Member,
        index: usize,
        kind: Kind,
        handle: u64,
    ) -> Written {
        let known = match (kind, handle) {
            // SAFETY: the root of shader objects has a create-info for each module.
            (Kind::Shader, 0) if self.kind == Kind::ShaderObjects => unsafe {
                let root = read::<vk::ShaderObjectsCreateInfo>(owner.base);
                self.shader_object_code(&*root.p_create_infos.add(index))
            },
            // SAFETY: elsewhere only a stage has a module, and its chain is valid.
            (Kind::Shader, 0) => unsafe { self.shader(read::<vk::Header>(owner.base).p_next)? },
            (_, 0) => None,
            _ => Some(resolve(self.resolver, kind_of_handle(kind, self.kind), handle)?),
        };
        if known.is_none() && !member.nullable {
            return Err(CaptureError::Null(member.name));
        }
        self.references.extend(known.map(|known| known.reference()));
        self.number(known.is_some().into());
        Ok(())
    }

    /// The shader that a stage's chain gives in place of a module.
    unsafe fn shader(&mut self, chain: *const c_void) -> Result<Option<Known>, CaptureError> {
        // SAFETY: the chain is valid, and without a module neither struct is ignored.
        let hash = unsafe {
            let named = raw::find::<vk::PipelineShaderStageModuleIdentifierCreateInfoEXT>(chain);
            let identifier = named.map(|it| raw::array(it.p_identifier, it.identifier_size));
            match (raw::find::<vk::ShaderModuleCreateInfo>(chain), identifier) {
                (Some(it), _) if !it.p_code.is_null() => {
                    self.resolver.code(slice::from_raw_parts(it.p_code.cast(), it.code_size))
                }
                (_, Some(identifier @ [_, ..])) => {
                    self.resolver.identifier(identifier).ok_or(CaptureError::UnknownIdentifier)?
                }
                _ => return Ok(None),
            }
        };
        Ok(Some(Known::shader(hash)))
    }

    /// The shader that a shader object's create-info gives in place of a module.
    unsafe fn shader_object_code(&mut self, info: &vk::ShaderCreateInfoEXT) -> Option<Known> {
        // SAFETY: the code is never ignored.
        let code = || unsafe { slice::from_raw_parts(info.p_code.cast(), info.code_size) };
        (!info.p_code.is_null()).then(|| Known::shader(self.resolver.code(code())))
    }

    #[inline]
    fn number(&mut self, number: u64) {
        write_number(self.body, number);
    }
}

/// The struct that holds the member being written.
#[derive(Clone, Copy)]
struct Owner {
    schema: &'static Struct,
    base: *const u8,
}

impl Owner {
    fn place(self, member: &'static str, index: usize) -> Place {
        Place { parent: Some((self.schema.id, self.base)), member, index }
    }

    unsafe fn number(self, index: usize) -> u64 {
        let member = &self.schema.members[index];
        // SAFETY: the schema describes the struct at `base`.
        unsafe { read_integer(member.ty, self.base.add(member.offset)) }
    }
}

unsafe fn read<T>(at: *const u8) -> T {
    // SAFETY: the caller knows that a `T` is there.
    unsafe { at.cast::<T>().read_unaligned() }
}

unsafe fn read_integer(ty: Type, at: *const u8) -> u64 {
    // SAFETY: the caller knows that a value of this type, and so of this size, is there.
    unsafe {
        match ty.stride() {
            1 => read::<u8>(at).into(),
            2 => read::<u16>(at).into(),
            4 => read::<u32>(at).into(),
            _ => read(at),
        }
    }
}
