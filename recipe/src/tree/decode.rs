//! The one reader of canonical bytes, which may be hostile.
//!
//! Nesting is bounded by the schema, in which no struct leads back to itself. Every element takes
//! at least a byte, so memory is bounded by the input's size.

use super::{Node, Value};
use crate::{
    DecodeError, Kind, Object,
    canonical_bytes::{Head, Reader, References},
    known::{fits, kind_of_handle},
    schema::{self, Member, Shape, Struct, Type},
};

impl Node {
    /// The create-info that `object` holds.
    pub fn decode(object: &Object) -> Result<Self, DecodeError> {
        let schema = Struct::of_kind(object.kind).ok_or(DecodeError::Shader)?;
        let Head { references, body, .. } = Head::read(object)?;
        let mut decoder = Decoder { kind: object.kind, references, body };
        let node = decoder.node(schema)?;
        if !decoder.body.0.is_empty() || decoder.references.next().is_some() {
            return Err(DecodeError::Damaged("its end"));
        }
        Ok(node)
    }
}

struct Decoder<'a> {
    kind: Kind,
    references: References<'a>,
    body: Reader<'a>,
}

impl Decoder<'_> {
    fn node(&mut self, schema: &'static Struct) -> Result<Node, DecodeError> {
        let mut node = self.members(schema)?;
        let mut previous = 0;
        while schema.s_type.is_some() {
            let s_type = self.number(schema.name, u32::MAX.into())? as u32;
            match s_type {
                0 => break,
                _ if s_type <= previous => return Err(DecodeError::Damaged(schema.name)),
                _ => previous = s_type,
            }
            let unknown = DecodeError::UnknownStruct { s_type, parent: schema.name };
            node.chain.push(self.members(schema.extender(s_type).ok_or(unknown)?)?);
        }
        Ok(node)
    }

    fn members(&mut self, schema: &'static Struct) -> Result<Node, DecodeError> {
        let mut values = Vec::with_capacity(schema.members.len());
        for member in schema.members {
            values.push(self.member(member, &values)?);
        }
        Ok(Node { schema, values, chain: Vec::new() })
    }

    fn member(&mut self, member: &Member, earlier: &[Value]) -> Result<Value, DecodeError> {
        let length = member.shape.counter().map(|at| member.shape.length(earlier[at].number()));
        match (member.shape, length) {
            (Shape::One, _) => self.element(member, earlier),
            (Shape::Fixed(length), _) => self.array(member, length as u64),
            (_, Some(0)) => Ok(Value::Null),
            _ if member.optional && self.number(member.name, 1)? == 0 => Ok(Value::Null),
            (Shape::Text, _) => self.text(member),
            (Shape::Set(_), Some(length)) => self.set(member, length),
            (_, Some(length)) => self.array(member, length),
            (_, None) => self.element(member, earlier),
        }
    }

    fn array(&mut self, member: &Member, length: u64) -> Result<Value, DecodeError> {
        if let Type::Byte = member.ty {
            return Ok(Value::Bytes(self.body.take(length)?.to_vec()));
        }
        if length > self.body.0.len() as u64 {
            return Err(DecodeError::Truncated);
        }
        let mut elements = Vec::with_capacity(length as usize);
        for _ in 0..length {
            elements.push(self.element(member, &[])?);
        }
        Ok(Value::Array(elements))
    }

    /// Each element is stored as its distance from the least value that it could have.
    fn set(&mut self, member: &Member, length: u64) -> Result<Value, DecodeError> {
        let mut set = self.array(member, length)?;
        let mut least = 0;
        for element in set.elements_mut() {
            let value = u32::try_from(least + element.number());
            *element = value.map_err(|_| DecodeError::Damaged(member.name))?.into();
            least = element.number() + 1;
        }
        Ok(set)
    }

    fn text(&mut self, member: &Member) -> Result<Value, DecodeError> {
        let length = self.body.number()?;
        let text = self.body.take(length)?;
        if text.contains(&0) {
            return Err(DecodeError::Damaged(member.name));
        }
        Ok(Value::Bytes(text.to_vec()))
    }

    fn element(&mut self, member: &Member, earlier: &[Value]) -> Result<Value, DecodeError> {
        let name = member.name;
        Ok(match member.ty {
            Type::Byte => Value::Number(self.body.byte()?.into()),
            Type::U16 => Value::Number(self.number(name, u16::MAX.into())?),
            Type::U32 | Type::I32 => Value::Number(self.number(name, u32::MAX.into())?),
            Type::U64 | Type::Size | Type::PipelineFlags => Value::Number(self.body.number()?),
            Type::F32 => {
                let reversed = self.number(name, u32::MAX.into())? as u32;
                Value::Float(f32::from_bits(reversed.reverse_bits()))
            }
            Type::Handle(kind) => self.handle(member, kind)?,
            Type::Struct(inner) => self.node(inner)?.into(),
            Type::Union { selector, variants } => {
                let variant = schema::variant(variants, earlier[selector].number());
                self.element(variant.ok_or(DecodeError::Damaged(name))?, &[])?
            }
        })
    }

    fn handle(&mut self, member: &Member, declared: Kind) -> Result<Value, DecodeError> {
        let damaged = DecodeError::Damaged(member.name);
        if self.number(member.name, 1)? == 0 {
            return if member.nullable { Ok(Value::Null) } else { Err(damaged) };
        }
        let wanted = kind_of_handle(declared, self.kind);
        let reference = self.references.next().transpose()?;
        reference.filter(|it| fits(wanted, it.kind)).map(Value::Reference).ok_or(damaged)
    }

    fn number(&mut self, name: &'static str, most: u64) -> Result<u64, DecodeError> {
        Some(self.body.number()?).filter(|&number| number <= most).ok_or(DecodeError::Damaged(name))
    }
}
