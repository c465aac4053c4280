//! Pointers, and the reads and writes through them.

use std::rc::Rc;

use super::{
    Contents, Doubt, Shown, arithmetic,
    flow::Run,
    inputs,
    races::Space,
    range::Range,
    state::{State, Value},
    types::{Shape, Type},
};

/// The least `maxStorageBufferRange` of any device.
pub const MAX_BUFFER_BYTES: u64 = 1 << 27;
/// How long an array of open length is made if the shader asks.
const OPEN_LENGTH: u64 = 4096;

const IN_BUFFER: Doubt = Doubt::Access("an index into a buffer");
pub const IN_ARRAY: Doubt = Doubt::Access("an index into an array or vector");

/// What a pointer leads into.
#[derive(Clone, Copy, Debug)]
pub enum Root {
    /// A variable that only this invocation sees, and whose contents are followed.
    Own(u32),
    /// One whose contents are not followed.
    Unfollowed,
    /// A variable of the whole workgroup.
    Shared(u32),
    PushConstants,
    /// The descriptor at this place, or any one of its array.
    Descriptor(usize),
    /// An array of this many descriptors, which still needs its index.
    Descriptors(usize, u32),
}

impl Root {
    pub fn own(variable: u32, of: &Type) -> Self {
        if of.is_followed { Self::Own(variable) } else { Self::Unfollowed }
    }
}

/// One index on the way into a variable.
#[derive(Clone, Copy, Debug)]
pub struct Step {
    pub indices: (u64, u64),
    pub length: u64,
}

/// A pointer whose indices are all in range, but for those into arrays of open length.
#[derive(Clone, Debug)]
pub struct Pointer {
    root: Root,
    of: Rc<Type>,
    path: Vec<Step>,
    /// The least and the greatest offset in a buffer, and how many bytes from there it covers.
    offsets: (u64, u64),
    size: u64,
}

impl Pointer {
    pub fn to(root: Root, of: Rc<Type>) -> Value {
        Value::Pointer(Rc::new(Self { root, size: of.size, of, path: Vec::new(), offsets: (0, 0) }))
    }

    /// The pointer that an access chain makes of this one.
    pub fn chain(&self, indices: impl Iterator<Item = Option<Range>>) -> Shown<Value> {
        let mut pointer = self.clone();
        for index in indices {
            pointer.enter(index)?;
        }
        Ok(Value::Pointer(Rc::new(pointer)))
    }

    fn enter(&mut self, index: Option<Range>) -> Shown {
        let below = |limit| index?.below(limit);
        if let Root::Descriptors(place, count) = self.root {
            below(count.into()).ok_or(Doubt::Access("an index into an array of descriptors"))?;
            self.root = Root::Descriptor(place);
            return Ok(());
        }
        let (low, high) = match (self.of.length(), self.root) {
            (Some(length), _) => below(length).ok_or(IN_ARRAY)?,
            (None, Root::Descriptor(_)) => below(MAX_BUFFER_BYTES).ok_or(IN_BUFFER)?,
            (None, _) => return Err(IN_ARRAY),
        };
        let part = self.of.part(low).ok_or(IN_ARRAY)?.clone();
        let (start, stride, size) = match &self.of.shape {
            Shape::Struct(members) => {
                let member = members.get(low as usize).filter(|_| low == high).ok_or(IN_ARRAY)?;
                (member.offset, 0, member.size)
            }
            Shape::Array { stride, .. } => (0, *stride, part.size.max(*stride)),
            Shape::Vector { .. } if part.is_followed => (0, part.size, part.size),
            // Floats are not read, so a part of a matrix or its like stands for the whole.
            _ => (0, 0, self.size),
        };
        let moved = |offset: u64, index: u64| {
            offset.saturating_add(start).saturating_add(index.saturating_mul(stride))
        };
        self.offsets = (moved(self.offsets.0, low), moved(self.offsets.1, high));
        if let (Root::Own(_), Some(length)) = (self.root, self.of.length()) {
            self.path.push(Step { indices: (low, high), length });
        }
        (self.of, self.size) = (part, size);
        Ok(())
    }

    fn end(&self) -> u64 {
        self.offsets.1.saturating_add(self.size)
    }

    fn read(&self, bytes: &[u8]) -> Value {
        let (low, high) = self.offsets;
        if low == high { inputs::read(&self.of, bytes, low) } else { Value::Unknown }
    }
}

/// The pointer that `id` holds. One made from a number, or chosen at run time, can lead anywhere.
pub fn pointer(state: &State, id: u32) -> Shown<Rc<Pointer>> {
    match state.get(id) {
        Value::Pointer(pointer) => Ok(pointer.clone()),
        _ => Err(Doubt::Access("a device address or a variable pointer")),
    }
}

/// `whole` with `new` written at the end of `path`. A write that may miss leaves both possible.
pub fn replace(whole: &Value, path: &[Step], new: &Value, is_certain: bool) -> Value {
    let [Step { indices: (low, high), length }, rest @ ..] = path else {
        return if is_certain { new.clone() } else { whole.join(new) };
    };
    let part = |index: u64| match whole.part(index as usize) {
        old if (*low..=*high).contains(&index) => {
            replace(old, rest, new, is_certain && low == high)
        }
        old => old.clone(),
    };
    Value::Parts((0..*length).map(part).collect())
}

impl Run<'_> {
    pub fn load(&mut self, state: &State, id: u32) -> Shown<Value> {
        let pointer = pointer(state, id)?;
        Ok(match pointer.root {
            Root::Own(variable) => {
                let whole = state.contents(variable).clone();
                pointer.path.iter().fold(whole, |value, step| value.any_part(step.indices))
            }
            Root::Unfollowed => Value::Unknown,
            Root::Shared(variable) => {
                self.share(state, variable, &pointer, false);
                Value::Unknown
            }
            Root::Descriptors(..) => return Err(Doubt::unsupported("a copy of many descriptors")),
            Root::PushConstants => {
                let first = self.program.push_constants.as_ref().map_or(0, |it| it.1.start);
                let bytes = &self.inputs.push_constants;
                if pointer.offsets.0 < first.into() || pointer.end() > bytes.len() as u64 {
                    return Err(Doubt::Access("a read of push constants"));
                }
                pointer.read(bytes)
            }
            Root::Descriptor(place) => match &self.inputs.resources[place].contents {
                Contents::Uniform(bytes) if pointer.end() <= bytes.len() as u64 => {
                    pointer.read(bytes)
                }
                Contents::Uniform(_) => return Err(IN_BUFFER),
                Contents::Storage(_) => {
                    self.touch(place, &pointer, false).map(|()| Value::Unknown)?
                }
                Contents::Image(..) => Value::Image(place),
                Contents::Sampler => Value::Unknown,
            },
        })
    }

    pub fn store(&mut self, state: &mut State, id: u32, value: &Value) -> Shown {
        let pointer = pointer(state, id)?;
        match pointer.root {
            Root::Own(variable) => {
                let is_cut = self.program.is_relaxed(variable) && arithmetic::is_wide(value);
                let value = if is_cut { &Value::Unknown } else { value };
                let whole = replace(state.contents(variable), &pointer.path, value, true);
                state.set_contents(variable, whole);
                Ok(())
            }
            Root::Unfollowed => Ok(()),
            Root::Shared(variable) => {
                self.share(state, variable, &pointer, true);
                Ok(())
            }
            Root::Descriptor(place) if self.is_storage(place) => self.touch(place, &pointer, true),
            _ => Err(Doubt::invalid("it writes to what it may only read")),
        }
    }

    /// The length of the open array that is `member` of a buffer. That fixes the buffer's size.
    pub fn array_length(&mut self, state: &State, id: u32, member: u32) -> Shown<Range> {
        let mut array = Pointer::clone(&*pointer(state, id)?);
        array.enter(Some(Range::exactly(member, 32)))?;
        match (array.root, &array.of.shape) {
            (Root::Descriptor(place), Shape::Array { stride, .. }) if self.is_storage(place) => {
                let size = array.offsets.0.saturating_add(OPEN_LENGTH.saturating_mul(*stride));
                if size > MAX_BUFFER_BYTES || !self.needs[place].fix([size, 1, 1]) {
                    return Err(IN_BUFFER);
                }
                Ok(Range::exactly(OPEN_LENGTH, 32))
            }
            _ => Err(IN_BUFFER),
        }
    }

    fn is_storage(&self, place: usize) -> bool {
        matches!(self.inputs.resources[place].contents, Contents::Storage(_))
    }

    fn share(&mut self, state: &State, variable: u32, pointer: &Pointer, writes: bool) {
        let space = Space::Shared { workgroup: self.workgroup, variable, barriers: state.barriers };
        self.note(space, (pointer.offsets.0, pointer.end()), writes);
    }

    fn touch(&mut self, place: usize, pointer: &Pointer, writes: bool) -> Shown {
        let end = pointer.end();
        self.note(Space::Descriptor(place), (pointer.offsets.0, end), writes);
        (end <= MAX_BUFFER_BYTES && self.needs[place].reach([end, 1, 1]))
            .then_some(())
            .ok_or(IN_BUFFER)
    }
}
