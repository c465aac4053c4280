//! Seeded trees that fit the schema, with no regard for what Vulkan allows.

use fastrand::Rng;
use vkwarm_recipe::{
    Hash, Kind, Object, Reference,
    schema::{self, Member, Shape, Struct, Type},
    tree::{Node, Value},
    vk::DynamicState,
};

use crate::samples::Store;

/// Values without which other members are ignored, and which chance would seldom hit.
const ENABLING: [(&str, u32); 7] = [
    ("addressModeU", 3),
    ("borderColor", 1000287003),
    ("format", crate::samples::D32_S8),
    ("magFilter", 1000015000),
    ("mappingCount", 16),
    ("resourceMask", 0x10),
    ("type", 2),
];

/// Random objects of every kind, each of which refers only to earlier ones.
pub fn objects(seed: u64, rounds: usize) -> (Store, Vec<Object>) {
    let mut maker = Maker { rng: Rng::with_seed(seed), kind: Kind::Shader, made: Vec::new() };
    let mut store = Store::default();
    let mut objects = Vec::new();
    for _ in 0..rounds {
        for kind in (0..).map_while(Kind::from_byte) {
            let Some(schema) = Struct::of_kind(kind) else { continue };
            maker.kind = kind;
            // Early trees may need a handle of a kind that has no object yet.
            if let Some(tree) = maker.node(schema) {
                let object = store.object(&tree);
                maker.made.push(Reference { kind, hash: object.hash() });
                objects.push(object);
            }
        }
    }
    (store, objects)
}

struct Maker {
    rng: Rng,
    kind: Kind,
    made: Vec<Reference>,
}

impl Maker {
    fn node(&mut self, schema: &'static Struct) -> Option<Node> {
        let mut node = Node::new(schema);
        for (index, member) in schema.members.iter().enumerate() {
            node.values[index] = match self.steering_value(schema, index) {
                Some(number) => number.into(),
                None => self.member(member, &node.values)?,
            };
        }
        for extender in schema.extenders {
            if self.rng.u8(..3) == 0 {
                node.chain.push(self.node(extender)?);
            }
        }
        self.rng.shuffle(&mut node.chain);
        Some(node)
    }

    /// A value for a member that counts an array, selects in a union or makes others count.
    fn steering_value(&mut self, schema: &Struct, index: usize) -> Option<u32> {
        let wanted = ENABLING.iter().find(|it| it.0 == schema.members[index].name);
        if let Some(&(_, value)) = wanted.filter(|_| self.rng.bool()) {
            return Some(value);
        }
        schema.members.iter().find_map(|other| match (other.ty, other.shape) {
            (Type::Union { selector, variants }, _) if selector == index => {
                Some(self.rng.choice(variants)?.0)
            }
            (_, Shape::Mask(counter)) if counter == index => Some(1 << self.rng.u32(..7)),
            (_, Shape::Set(counter)) if counter == index => Some(self.rng.u32(..30)),
            (_, Shape::Array(counter)) if counter == index => Some(self.rng.u32(..3)),
            _ => None,
        })
    }

    fn member(&mut self, member: &Member, earlier: &[Value]) -> Option<Value> {
        let length = match member.shape {
            _ if member.name == "pEmbeddedSampler" && self.rng.bool() => return Some(Value::Null),
            _ if member.optional && self.rng.u8(..5) == 0 => return Some(Value::Null),
            Shape::One | Shape::Pointer => return self.element(member, earlier),
            Shape::Fixed(length) => length as u64,
            Shape::Text => self.rng.u64(..9),
            shape => shape.length(earlier[shape.counter()?].number()),
        };
        if let Type::Byte = member.ty {
            // Most names are ASCII, since a `.foz` holds only UTF-8.
            let most =
                if matches!(member.shape, Shape::Text) && self.rng.u8(..8) > 0 { 127 } else { 255 };
            return Some(Value::Bytes((0..length).map(|_| self.rng.u8(1..=most)).collect()));
        }
        (0..length).map(|_| self.element(member, &[])).collect::<Option<_>>().map(Value::Array)
    }

    fn element(&mut self, member: &Member, earlier: &[Value]) -> Option<Value> {
        Some(match member.ty {
            _ if matches!(member.shape, Shape::Set(_)) => {
                self.rng.choice(DynamicState::ALL)?.as_raw().into()
            }
            Type::Byte | Type::U16 => self.bits(16).into(),
            Type::U32 | Type::I32 | Type::Size => self.bits(32).into(),
            Type::U64 | Type::PipelineFlags => self.bits(64).into(),
            Type::F32 => f32::from_bits(self.rng.u32(..)).into(),
            Type::Handle(_) if member.nullable && self.rng.bool() => Value::Null,
            Type::Handle(kind) => self.reference(kind)?.into(),
            Type::Struct(inner) => self.node(inner)?.into(),
            Type::Union { selector, variants } => {
                self.element(schema::variant(variants, earlier[selector].number())?, &[])?
            }
        })
    }

    /// Often 0 or 1, so that switches are tried both ways.
    fn bits(&mut self, most: u32) -> u64 {
        let width = if self.rng.bool() { 1 } else { most };
        self.rng.u64(..) >> (64 - width)
    }

    fn reference(&mut self, declared: Kind) -> Option<Reference> {
        let kind = match declared {
            Kind::Shader => {
                return Some(Reference { kind: declared, hash: Hash::of(&[self.rng.u8(..)]) });
            }
            Kind::Graphics => self.kind,
            Kind::RenderPass if self.rng.bool() => Kind::RenderPass2,
            other => other,
        };
        let fitting: Vec<_> = self.made.iter().copied().filter(|it| it.kind == kind).collect();
        self.rng.choice(fitting)
    }
}
