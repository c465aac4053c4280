//! A pipeline's state as a list of named fields, for people to read and compare.

use std::collections::{BTreeMap, BTreeSet};

use crate::{
    Hash, Kind, Object, needs,
    schema::{self, Id, Member, Shape, Type},
    tree::{Node, Value},
};

/// The most structs that are read for one pipeline. Libraries that link each other many times over
/// could otherwise take time that grows exponentially.
const MAX_STRUCTS: usize = 1 << 16;
/// How many references are followed in a row.
const MAX_DEPTH: usize = 32;

/// One member of a create-info, or of an object that the create-info refers to.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Field {
    /// The way to its struct, such as `pColorBlendState.pAttachments[0]`. Empty for the create-info
    /// itself. A chained struct is named by its type.
    pub owner: String,
    /// Its name in that struct.
    pub name: String,
    /// Its value, by Vulkan's names where there are any.
    pub value: String,
}

/// One stage of a pipeline.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Stage {
    /// Its `VkShaderStageFlagBits`, by name.
    pub stage: String,
    /// Its shader.
    pub shader: Hash,
    /// The name of its entry point.
    pub entry_point: String,
}

/// A field that two pipelines do not agree in. A value is `None` where a pipeline lacks the field.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
pub struct Difference {
    /// The field's [path](Field::path).
    pub field: String,
    /// Its value in the first pipeline.
    pub this: Option<String>,
    /// Its value in the second.
    pub other: Option<String>,
}

impl Field {
    /// The value of an element of a set, such as a dynamic state. The element is the field's name.
    pub const PRESENT: &str = "present";

    /// Its owner and its name.
    pub fn path(&self) -> String {
        joined(&self.owner, &self.name)
    }
}

/// The fields of `pipeline` and of all that it refers to, which `source` gives by hash. A shader,
/// and an object that `source` lacks, is shown as its hash.
pub fn fields(pipeline: &Node, source: &dyn Fn(Hash) -> Option<Object>) -> Vec<Field> {
    let mut lister = Lister { source, fields: Vec::new(), structs: 0, depth: 0 };
    lister.node(pipeline, "");
    lister.fields
}

/// The pipeline's own stages, in order.
pub fn stages(pipeline: &Node) -> Vec<Stage> {
    let stage = |info: &Node, module: &Value| {
        Some(Stage {
            shader: module.reference()?.hash,
            stage: needs::value_name(info.schema, "stage", info.number("stage"))
                .unwrap_or_default(),
            entry_point: String::from_utf8_lossy(info.get("pName").bytes()).into(),
        })
    };
    let shader_objects = pipeline.nodes("pCreateInfos").zip(pipeline.get("pModules").elements());
    let mut stages =
        Vec::from_iter(shader_objects.filter_map(|(info, module)| stage(info, module)));
    pipeline.walk(&mut |node| stages.extend(stage(node, node.get("module"))));
    stages
}

/// The fields in which `this` and `other` differ, in the order of `this`.
pub fn differences(this: &[Field], other: &[Field]) -> Vec<Difference> {
    let theirs = BTreeMap::from_iter(other.iter().map(|it| ((&it.owner, &it.name), &it.value)));
    let ours = BTreeSet::from_iter(this.iter().map(|it| (&it.owner, &it.name)));
    let changed = this.iter().filter_map(|it| {
        let other = theirs.get(&(&it.owner, &it.name)).copied();
        (other != Some(&it.value)).then(|| Difference {
            field: it.path(),
            this: Some(it.value.clone()),
            other: other.cloned(),
        })
    });
    let lacking = other.iter().filter(|it| !ours.contains(&(&it.owner, &it.name)));
    changed
        .chain(lacking.map(|it| Difference {
            field: it.path(),
            this: None,
            other: Some(it.value.clone()),
        }))
        .collect()
}

struct Lister<'a> {
    source: &'a dyn Fn(Hash) -> Option<Object>,
    fields: Vec<Field>,
    structs: usize,
    depth: usize,
}

impl Lister<'_> {
    fn node(&mut self, node: &Node, path: &str) {
        self.structs += 1;
        if node.schema.id == Id::SpecializationInfo {
            return self.constants(node, path);
        }
        for (member, value) in node.schema.members.iter().zip(&node.values) {
            self.member(node, member, value, path);
        }
        node.chain.iter().for_each(|next| self.node(next, &joined(path, next.schema.name)));
    }

    fn member(&mut self, node: &Node, member: &Member, value: &Value, path: &str) {
        let member = match member.ty {
            Type::Union { selector, variants } => {
                schema::variant(variants, node.values[selector].number()).unwrap_or(member)
            }
            _ => member,
        };
        let Value::Array(elements) = value else {
            return self.element(node, member, member.name.into(), value, path);
        };
        for (index, element) in elements.iter().enumerate() {
            // An element that is named for what it is keeps its name when another is added before it.
            let key = match (member.shape, element) {
                (Shape::Set(_), &Value::Number(number)) => {
                    self.add(
                        &joined(path, member.name),
                        scalar(node, member, number),
                        Field::PRESENT.into(),
                    );
                    continue;
                }
                (_, Value::Struct(stage)) if node.schema.id == Id::GraphicsPipelineCreateInfo => {
                    needs::value_name(stage.schema, "stage", stage.number("stage"))
                }
                _ => None,
            };
            let name = format!("{}[{}]", member.name, key.unwrap_or(index.to_string()));
            self.element(node, member, name, element, path);
        }
    }

    fn element(&mut self, node: &Node, member: &Member, name: String, value: &Value, path: &str) {
        let is_number =
            member.shape == Shape::One && !matches!(member.ty, Type::Handle(_) | Type::Struct(_));
        let text = match value {
            Value::Null if is_number => scalar(node, member, 0),
            Value::Null | Value::Array(_) => return,
            &Value::Number(number) => scalar(node, member, number),
            Value::Float(float) => float.to_string(),
            Value::Bytes(text) if member.shape == Shape::Text => {
                String::from_utf8_lossy(text).into()
            }
            Value::Bytes(bytes) => hex::encode(bytes),
            Value::Struct(inner) => return self.node(inner, &joined(path, &name)),
            Value::Reference(reference) => {
                let is_followed = reference.kind != Kind::Shader
                    && self.structs < MAX_STRUCTS
                    && self.depth < MAX_DEPTH;
                match is_followed
                    .then(|| Node::decode(&(self.source)(reference.hash)?).ok())
                    .flatten()
                {
                    Some(object) => {
                        self.depth += 1;
                        self.node(&object, &joined(path, &name));
                        return self.depth -= 1;
                    }
                    None => reference.hash.to_string(),
                }
            }
        };
        self.add(path, name, text);
    }

    /// Lists each specialization constant by its id, with its bytes as one hexadecimal number.
    fn constants(&mut self, info: &Node, path: &str) {
        for entry in info.nodes("pMapEntries") {
            let bytes = info.get("pData").bytes().iter().skip(entry.number("offset") as usize);
            let highest_first =
                Vec::from_iter(bytes.take(entry.number("size").min(8) as usize).rev().copied());
            let name = format!("constant[{}]", entry.number("constantID"));
            self.add(path, name, format!("0x{}", hex::encode(highest_first)));
        }
    }

    fn add(&mut self, owner: &str, name: String, value: String) {
        self.fields.push(Field { owner: owner.into(), name, value });
    }
}

fn scalar(node: &Node, member: &Member, number: u64) -> String {
    needs::value_name(node.schema, member.name, number).unwrap_or_else(|| match member.ty {
        Type::I32 => (number as i32).to_string(),
        _ => number.to_string(),
    })
}

fn joined(path: &str, name: &str) -> String {
    if path.is_empty() { name.into() } else { format!("{path}.{name}") }
}
