//! Reads the JSON of one archived create-info into a recipe's tree of values.

use base64::{Engine, prelude::BASE64_STANDARD};

use super::{
    FLAGS2,
    fields::{self, Field, Form},
};
use crate::{
    Kind, Reference,
    foz::json::Json,
    schema::{self, Member, Shape, Struct, Type},
    tree::{Node, Value},
};

/// JSON that is not the create-info that it should be.
#[derive(Debug, thiserror::Error)]
pub enum MappingError {
    #[error("its {0} has no valid `{1}`")]
    Member(&'static str, &'static str),
    #[error("its {0} is extended by the unknown sType {1}; a newer vkwarm may know it")]
    UnknownStruct(&'static str, u32),
}

/// Turns what the JSON refers to into references.
pub trait Referents {
    /// The object that has `hash` in the archive.
    fn named(&mut self, kind: Kind, hash: u64) -> Reference;
    /// The object whose create-info stands in the JSON itself.
    fn inlined(&mut self, kind: Kind, node: &Node) -> Reference;
}

pub fn read(
    schema: &'static Struct,
    json: Json,
    referents: &mut dyn Referents,
) -> Result<Node, MappingError> {
    Reader { referents, cause: None }.node(schema, json)
}

struct Reader<'a> {
    referents: &'a mut dyn Referents,
    /// The error from a nested struct, kept here while `None` is returned up to its parent.
    cause: Option<MappingError>,
}

impl Reader<'_> {
    fn node(&mut self, schema: &'static Struct, json: Json) -> Result<Node, MappingError> {
        let fields = fields::of(schema);
        let mut node = Node { schema, values: Vec::with_capacity(fields.len()), chain: Vec::new() };
        for field in fields {
            let value = self.field(fields, field, json, &mut node.values);
            let fault =
                || self.cause.take().unwrap_or(MappingError::Member(schema.name, &field.key));
            node.values.push(value.ok_or_else(fault)?);
        }
        if let Some(chain) = schema.s_type.and_then(|_| json.get("pNext")) {
            for &link in chain.array().ok_or(MappingError::Member(schema.name, "pNext"))? {
                self.extend(&mut node, link)?;
            }
        }
        Ok(node)
    }

    fn extend(&mut self, node: &mut Node, json: Json) -> Result<(), MappingError> {
        let base = node.schema;
        let s_type = json.get("sType").and_then(Json::integer);
        let s_type = s_type.ok_or(MappingError::Member(base.name, "pNext"))?;
        if s_type == FLAGS2 && matches!(base.members[0].ty, Type::PipelineFlags) {
            let flags = json.get("flags").and_then(Json::integer);
            node.values[0] = Value::Number(flags.ok_or(MappingError::Member(base.name, "flags"))?);
        } else if let Some(extender) = base.extender(s_type) {
            node.chain.push(self.node(extender, json)?);
        } else if let Some((holder, kind, inlined)) = inlined(base, s_type) {
            let inlined = self.node(inlined, json)?;
            let values = vec![Value::Reference(self.referents.inlined(kind, &inlined))];
            node.chain.push(Node { schema: holder, values, chain: Vec::new() });
        } else if Struct::of_s_type(s_type).is_none() && !schema::is_transient(s_type) {
            return Err(MappingError::UnknownStruct(base.name, s_type));
        }
        // Any other struct is dropped. Fossilize keeps a struct wherever a program chained it, and
        // drivers skip a misplaced one.
        Ok(())
    }

    /// `earlier` has the values of the members before this one, and with them an array's count.
    fn field(
        &mut self,
        fields: &[Field],
        field: &Field,
        parent: Json,
        earlier: &mut [Value],
    ) -> Option<Value> {
        let member = field.member;
        let json = match field.form {
            Form::Implied => return Some(Value::Number(0)),
            Form::Tuple => return self.tuple(member, parent.get(&field.key)?),
            Form::Bare => Some(parent),
            // RenderDoc flattens no struct, and leaves some pointers under their Vulkan names.
            Form::Flattened => parent.get(&field.key).or(Some(parent)),
            _ => parent.get(&field.key).or_else(|| parent.get(member.name)),
        };
        match (json, member.shape) {
            (None, Shape::One | Shape::Fixed(_)) => {
                matches!(field.form, Form::Omissible | Form::Tagged).then_some(Value::Null)
            }
            (None, Shape::Text) => member.optional.then_some(Value::Null),
            (None, _) => Some(Value::Null),
            (Some(json), Shape::One | Shape::Pointer) => self.element(member.ty, json, earlier),
            (Some(json), Shape::Text) => {
                let text = json.text().filter(|text| !text.contains('\0'))?;
                Some(Value::Bytes(text.into()))
            }
            (Some(json), Shape::Fixed(length)) => {
                let (value, found) = self.elements(member.ty, json)?;
                (found == length).then_some(value)
            }
            (Some(json), Shape::Array(at) | Shape::Set(at) | Shape::Mask(at)) => {
                let (value, length) = self.elements(member.ty, json)?;
                let Value::Number(count) = &mut earlier[at] else { return None };
                if length == 0 {
                    return Some(Value::Null);
                }
                if *count == 0 && fields[at].form == Form::Implied {
                    *count = length as u64;
                }
                (member.shape.length(*count) == length as u64).then_some(value)
            }
        }
    }

    fn elements(&mut self, ty: Type, json: Json) -> Option<(Value, usize)> {
        if let Type::Byte = ty {
            let bytes = BASE64_STANDARD.decode(json.text()?).ok()?;
            let length = bytes.len();
            return Some((Value::Bytes(bytes), length));
        }
        let items = json.array()?;
        let mut values = Vec::with_capacity(items.len());
        for &item in items {
            values.push(self.element(ty, item, &[])?);
        }
        Some((Value::Array(values), items.len()))
    }

    fn element(&mut self, ty: Type, json: Json, earlier: &[Value]) -> Option<Value> {
        Some(match ty {
            Type::Byte => Value::Number(json.integer::<u8>()?.into()),
            Type::U16 => Value::Number(json.integer::<u16>()?.into()),
            Type::I32 => Value::Number(json.integer::<i32>()?.cast_unsigned().into()),
            Type::U64 | Type::Size => Value::Number(json.integer()?),
            // Enums are signed in C, so junk in an ignored one may be written as negative.
            Type::U32 | Type::PipelineFlags => {
                let signed = || json.integer().map(i32::cast_unsigned);
                Value::Number(json.integer::<u32>().or_else(signed)?.into())
            }
            Type::F32 => Value::Float(json.float()?),
            Type::Handle(kind) => match json.handle()? {
                0 => Value::Null,
                hash => Value::Reference(self.referents.named(kind, hash)),
            },
            Type::Struct(inner) => {
                let node = self.node(inner, json).map_err(|cause| self.cause = Some(cause));
                Value::Struct(Box::new(node.ok()?))
            }
            Type::Union { selector, variants } => {
                let &Value::Number(selector) = earlier.get(selector)? else { return None };
                let variant = schema::variant(variants, selector)?;
                self.element(variant.ty, json.get(variant.name)?, &[])?
            }
        })
    }

    fn tuple(&mut self, member: &Member, json: Json) -> Option<Value> {
        let Type::Struct(schema) = member.ty else { return None };
        let items = json.array().filter(|items| items.len() == schema.members.len())?;
        let values =
            schema.members.iter().zip(items).map(|(it, &item)| self.element(it.ty, item, &[]));
        let values = values.collect::<Option<_>>()?;
        Some(Value::Struct(Box::new(Node { schema, values, chain: Vec::new() })))
    }
}

/// Where Fossilize has put a create-info with this sType in the chain of `base`: the Vulkan struct
/// that would hold the created object's handle, that object's kind, and the create-info's schema.
fn inlined(base: &Struct, s_type: u32) -> Option<(&'static Struct, Kind, &'static Struct)> {
    base.extenders.iter().find_map(|&holder| {
        let field = fields::of(holder).iter().find(|field| field.form == Form::Inlined)?;
        let Type::Handle(kind) = field.member.ty else { return None };
        let created = Struct::of_kind(kind).filter(|it| it.s_type == Some(s_type))?;
        Some((holder, kind, created))
    })
}
