//! The nodes and values of a tree, and the methods that read and edit them.

use crate::{
    Reference,
    schema::{Shape, Struct},
};

/// One struct.
#[derive(Clone, Debug, PartialEq)]
pub struct Node {
    /// Which struct it is.
    pub schema: &'static Struct,
    /// A value for each of `schema.members`, counts included.
    pub values: Vec<Value>,
    /// The structs that are chained to it.
    pub chain: Vec<Node>,
}

/// The value of a member or element. A union or a pointer has the value of what it holds.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Value {
    /// A null pointer or handle, or an empty array. For any other member, all zeros.
    #[default]
    Null,
    /// Any integer. A signed one is its 32 bits, read as unsigned.
    Number(u64),
    /// A float.
    Float(f32),
    /// Data, or text without its final zero.
    Bytes(Vec<u8>),
    /// A handle.
    Reference(Reference),
    /// A struct.
    Struct(Box<Node>),
    /// An array, in place or pointed at.
    Array(Vec<Value>),
}

impl Node {
    /// A struct that is all zeros.
    pub fn new(schema: &'static Struct) -> Self {
        Self { schema, values: vec![Value::Null; schema.members.len()], chain: Vec::new() }
    }

    /// The member called `name`.
    pub fn get(&self, name: &str) -> &Value {
        self.schema.index_of(name).and_then(|index| self.values.get(index)).unwrap_or(&Value::Null)
    }

    /// The member called `name`, to edit in place.
    pub fn get_mut(&mut self, name: &str) -> Option<&mut Value> {
        self.values.get_mut(self.schema.index_of(name)?)
    }

    /// The integer called `name`.
    pub fn number(&self, name: &str) -> u64 {
        self.get(name).number()
    }

    /// The struct that the member called `name` holds or points at.
    pub fn node(&self, name: &str) -> Option<&Node> {
        self.get(name).node()
    }

    /// The structs in the array called `name`.
    pub fn nodes(&self, name: &str) -> impl Iterator<Item = &Node> + use<'_> {
        self.get(name).elements().iter().filter_map(Value::node)
    }

    /// The chained struct of this type.
    pub fn chained(&self, schema: &Struct) -> Option<&Node> {
        self.chain.iter().find(|node| node.schema == schema)
    }

    /// Sets the member called `name` and, for an array, its count.
    ///
    /// # Panics
    /// If the struct has no such member.
    pub fn set(&mut self, name: &str, value: impl Into<Value>) {
        let index = self.schema.index_of(name);
        self.set_at(
            index.unwrap_or_else(|| panic!("{:?} has no {name}", self.schema)),
            value.into(),
        );
    }

    /// Like `set`, by the member's index.
    pub fn set_at(&mut self, index: usize, value: Value) {
        if let Shape::Array(counter) | Shape::Set(counter) = self.schema.members[index].shape {
            match &value {
                Value::Array(elements) => self.values[counter] = (elements.len() as u64).into(),
                Value::Bytes(bytes) => self.values[counter] = (bytes.len() as u64).into(),
                _ => {}
            }
        }
        self.values[index] = value;
    }

    /// Like `set`, for building.
    pub fn with(mut self, name: &str, value: impl Into<Value>) -> Self {
        self.set(name, value);
        self
    }

    /// Adds `next` to the chain, for building.
    pub fn with_next(mut self, next: Node) -> Self {
        self.chain.push(next);
        self
    }

    /// Visits this struct, and every struct that is held by it or chained to it, at any depth.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Node)) {
        visit(self);
        for value in &self.values {
            let held = value.elements().iter().chain([value]).filter_map(Value::node);
            held.for_each(|node| node.walk(visit));
        }
        self.chain.iter().for_each(|node| node.walk(visit));
    }
}

impl Value {
    /// The integer, or else zero.
    pub fn number(&self) -> u64 {
        if let Self::Number(number) = self { *number } else { 0 }
    }

    /// The float, or else zero.
    pub fn float(&self) -> f32 {
        if let Self::Float(float) = self { *float } else { 0.0 }
    }

    /// The data or text, or else none.
    pub fn bytes(&self) -> &[u8] {
        if let Self::Bytes(bytes) = self { bytes } else { &[] }
    }

    /// The object that a handle names.
    pub fn reference(&self) -> Option<Reference> {
        if let Self::Reference(reference) = self { Some(*reference) } else { None }
    }

    /// The struct.
    pub fn node(&self) -> Option<&Node> {
        if let Self::Struct(node) = self { Some(node) } else { None }
    }

    /// The struct, to edit in place.
    pub fn node_mut(&mut self) -> Option<&mut Node> {
        if let Self::Struct(node) = self { Some(node) } else { None }
    }

    /// The array's elements, or else none.
    pub fn elements(&self) -> &[Value] {
        if let Self::Array(elements) = self { elements } else { &[] }
    }

    /// The array's elements, to edit in place.
    pub fn elements_mut(&mut self) -> &mut [Value] {
        if let Self::Array(elements) = self { elements } else { &mut [] }
    }
}

macro_rules! value_from {
    ($($ty:ty: |$it:ident| $value:expr;)*) => {
        $(impl From<$ty> for Value {
            fn from($it: $ty) -> Self {
                $value
            }
        })*
    };
}

value_from! {
    u64: |number| Self::Number(number);
    u32: |number| Self::Number(number.into());
    i32: |number| Self::Number(number.cast_unsigned().into());
    f32: |float| Self::Float(float);
    &str: |text| Self::Bytes(text.into());
    Reference: |reference| Self::Reference(reference);
    Node: |node| Self::Struct(Box::new(node));
}

impl<T: Into<Value>> From<Vec<T>> for Value {
    fn from(elements: Vec<T>) -> Self {
        Self::Array(elements.into_iter().map(Into::into).collect())
    }
}
