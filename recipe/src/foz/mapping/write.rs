//! A tree to JSON.

use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::{Map, Value as Json, json};

use super::{
    FLAGS2,
    fields::{self, Field, Form},
};
use crate::{
    Reference,
    schema::{self, Shape, Type},
    tree::{Node, Value},
};

const NULL_HANDLE: &str = "0000000000000000";

/// The number that is written for infinity, which JSON cannot spell. It is too large for an `f32`,
/// so a reader narrows it to infinity.
const BEYOND_F32: f64 = 1e39;

/// A part of a create-info that a `.foz` cannot hold.
#[derive(Debug, thiserror::Error)]
pub enum Unrepresentable {
    #[error("a .foz cannot hold {0}")]
    Struct(&'static str),
    #[error("a .foz cannot hold a float that is not a number")]
    NotANumber,
    #[error("a .foz cannot hold a name that is not UTF-8")]
    NotUtf8,
    #[error("a .foz cannot hold {0} without the array that it counts")]
    BareCount(&'static str),
}

/// What the archive calls the objects that a tree refers to.
pub trait Handles {
    fn hash(&self, reference: Reference) -> u64;
    /// The create-info of an object that has no entry of its own.
    fn inlined(&self, reference: Reference) -> Option<&Node>;
}

pub fn write(node: &Node, handles: &dyn Handles) -> Result<Json, Unrepresentable> {
    let (mut object, mut chain) = (Map::new(), Vec::new());
    for (index, (field, value)) in fields::of(node.schema).iter().zip(&node.values).enumerate() {
        match (field.form, field.member.ty, value) {
            (Form::Implied, ..) if is_bare_count(node, index) => {
                return Err(Unrepresentable::BareCount(field.member.name));
            }
            (Form::Implied, ..) => {}
            (Form::Bare, ..) => {
                return Ok(member(field, value, node, handles)?.unwrap_or(json!([])));
            }
            (_, Type::PipelineFlags, &Value::Number(flags)) => {
                chain.extend(pipeline_flags(flags, &mut object));
            }
            (form, ..) => match member(field, value, node, handles)? {
                Some(Json::Object(inner)) if form == Form::Flattened => object.extend(inner),
                Some(json) => drop(object.insert(field.key.clone(), json)),
                None => {}
            },
        }
    }
    for link in &node.chain {
        chain.push(chained(link, handles)?);
    }
    if !chain.is_empty() {
        object.insert("pNext".to_owned(), chain.into());
    }
    Ok(object.into())
}

/// Whether the member at `index` is above zero while every array that it counts is absent.
fn is_bare_count(node: &Node, index: usize) -> bool {
    let members = node.schema.members.iter().zip(&node.values);
    let mut arrays = members.filter(|(member, _)| member.shape.counter() == Some(index));
    node.values[index].number() > 0 && arrays.all(|(_, array)| *array == Value::Null)
}

/// Writes a pipeline's flags and base-pipeline members. Returns a flags2 struct to chain if the
/// flags do not fit the 32-bit member.
fn pipeline_flags(flags: u64, pipeline: &mut Map<String, Json>) -> Option<Json> {
    let narrow = i32::try_from(flags).ok();
    pipeline.insert("flags".to_owned(), json!(narrow.unwrap_or(0)));
    pipeline.insert("basePipelineHandle".to_owned(), json!(NULL_HANDLE));
    pipeline.insert("basePipelineIndex".to_owned(), json!(-1));
    narrow.is_none().then(|| json!({"sType": FLAGS2, "flags": flags}))
}

fn chained(node: &Node, handles: &dyn Handles) -> Result<Json, Unrepresentable> {
    let unrepresentable = |node: &Node| Unrepresentable::Struct(node.schema.name);
    if !fields::is_chainable(node.schema) {
        return Err(unrepresentable(node));
    }
    match (fields::of(node.schema), &node.values[..]) {
        ([Field { form: Form::Inlined, .. }], &[Value::Reference(reference)]) => {
            tagged(handles.inlined(reference).ok_or(unrepresentable(node))?, handles)
        }
        _ => tagged(node, handles),
    }
}

fn tagged(node: &Node, handles: &dyn Handles) -> Result<Json, Unrepresentable> {
    let mut json = write(node, handles)?;
    json["sType"] = json!(node.schema.s_type);
    Ok(json)
}

/// The JSON of one member, or `None` if its key is to be left out.
fn member(
    field: &Field,
    value: &Value,
    parent: &Node,
    handles: &dyn Handles,
) -> Result<Option<Json>, Unrepresentable> {
    let ty = field.member.ty;
    Ok(Some(match (field.form, field.member.shape, value) {
        (Form::Tagged, _, Value::Struct(inner)) => tagged(inner, handles)?,
        (Form::Tuple, _, Value::Struct(inner)) => {
            let members = inner.schema.members.iter().zip(&inner.values);
            members
                .map(|(it, value)| element(it.ty, value, inner, handles))
                .collect::<Result<_, _>>()?
        }
        (_, Shape::Text, Value::Bytes(text)) => {
            str::from_utf8(text).or(Err(Unrepresentable::NotUtf8))?.into()
        }
        (_, Shape::One, _) => element(ty, value, parent, handles)?,
        // The replayer reads some arrays without asking whether they are there.
        (_, Shape::Array(at) | Shape::Set(at), Value::Null)
            if parent.values[at] == Value::Number(0) && !field.member.optional =>
        {
            if let Type::Byte = ty {
                json!("")
            } else {
                json!([])
            }
        }
        (_, _, Value::Null) => return Ok(None),
        _ => element(ty, value, parent, handles)?,
    }))
}

fn element(
    ty: Type,
    value: &Value,
    parent: &Node,
    handles: &dyn Handles,
) -> Result<Json, Unrepresentable> {
    Ok(match (ty, value) {
        (Type::Union { selector, variants }, _) => {
            let variant = match parent.values[selector] {
                Value::Number(selector) => schema::variant(variants, selector),
                _ => None,
            };
            let variant = variant.ok_or(Unrepresentable::Struct(parent.schema.name))?;
            json!({variant.name: element(variant.ty, value, parent, handles)?})
        }
        (Type::I32, &Value::Number(bits)) => json!(bits as i32),
        (_, &Value::Number(number)) => json!(number),
        (_, &Value::Float(number)) if number.is_nan() => return Err(Unrepresentable::NotANumber),
        (_, &Value::Float(number)) => json!(f64::from(number).clamp(-BEYOND_F32, BEYOND_F32)),
        (_, Value::Bytes(bytes)) => BASE64_STANDARD.encode(bytes).into(),
        (_, Value::Null) => json!(NULL_HANDLE),
        (_, &Value::Reference(reference)) => format!("{:016x}", handles.hash(reference)).into(),
        (_, Value::Struct(inner)) => write(inner, handles)?,
        (_, Value::Array(items)) => {
            items.iter().map(|it| element(ty, it, parent, handles)).collect::<Result<_, _>>()?
        }
    })
}
