//! Interprets loads and stores through pointers.

use std::rc::Rc;

use super::{
    arithmetic, inputs,
    interpreter::Interpreter,
    plan::Contents,
    pointer::{BUFFER_INDEX_UNPROVEN, MAX_BUFFER_BYTES, Pointer, Root},
    races::Space,
    range::Range,
    state::State,
    types::Shape,
    value::{Value, replace},
};
use crate::unproven::{Proven, Unproven};

/// The length that a runtime array gets if the shader queries it.
const RUNTIME_ARRAY_LENGTH: u64 = 4096;

/// The pointer that `id` holds. Fails for one that was made from a number or chosen at run time,
/// since that can point anywhere.
pub fn pointer(state: &State, id: u32) -> Proven<Rc<Pointer>> {
    match state.get(id) {
        Value::Pointer(pointer) => Ok(pointer.clone()),
        _ => Err(Unproven::Access("a device address or a variable pointer")),
    }
}

impl Interpreter<'_> {
    pub fn load(&mut self, state: &State, id: u32) -> Proven<Value> {
        let pointer = pointer(state, id)?;
        Ok(match pointer.root {
            Root::Private(variable) => {
                let whole = state.contents(variable).clone();
                pointer.path.iter().fold(whole, |value, step| value.any_part(step.indices))
            }
            Root::Untracked => Value::Unknown,
            Root::Shared(variable) => {
                self.access_shared_memory(state, variable, &pointer, false);
                Value::Unknown
            }
            Root::Descriptors(..) => {
                return Err(Unproven::unsupported("a copy of many descriptors"));
            }
            Root::PushConstants => {
                let first = self.program.push_constants.as_ref().map_or(0, |it| it.1.start);
                let bytes = &self.inputs.push_constants;
                if pointer.offsets.0 < first.into() || pointer.end() > bytes.len() as u64 {
                    return Err(Unproven::Access("a read of push constants"));
                }
                read_known(&pointer, bytes)
            }
            Root::Descriptor(place) => match &self.inputs.resources[place].contents {
                Contents::Uniform(bytes) if pointer.end() <= bytes.len() as u64 => {
                    read_known(&pointer, bytes)
                }
                Contents::Uniform(_) => return Err(BUFFER_INDEX_UNPROVEN),
                Contents::Storage(_) => {
                    self.access_storage_buffer(place, &pointer, false).map(|()| Value::Unknown)?
                }
                Contents::Image(..) => Value::Image(place),
                Contents::Sampler => Value::Unknown,
            },
        })
    }

    pub fn store(&mut self, state: &mut State, id: u32, value: &Value) -> Proven {
        let pointer = pointer(state, id)?;
        match pointer.root {
            Root::Private(variable) => {
                let is_cut =
                    self.program.is_relaxed(variable) && arithmetic::may_exceed_16_bits(value);
                let value = if is_cut { &Value::Unknown } else { value };
                let whole = replace(state.contents(variable), &pointer.path, value, true);
                state.set_contents(variable, whole);
                Ok(())
            }
            Root::Untracked => Ok(()),
            Root::Shared(variable) => {
                self.access_shared_memory(state, variable, &pointer, true);
                Ok(())
            }
            Root::Descriptor(place) if self.is_storage(place) => {
                self.access_storage_buffer(place, &pointer, true)
            }
            _ => Err(Unproven::invalid("it writes to what it may only read")),
        }
    }

    /// The length of the runtime array that is `member` of a buffer. Asking for it fixes the
    /// buffer's size.
    pub fn array_length(&mut self, state: &State, id: u32, member: u32) -> Proven<Range> {
        let mut array = Pointer::clone(&*pointer(state, id)?);
        array.enter(Some(Range::exactly(member, 32)))?;
        match (array.root, &array.of.shape) {
            (Root::Descriptor(place), Shape::Array { stride, .. }) if self.is_storage(place) => {
                let size =
                    array.offsets.0.saturating_add(RUNTIME_ARRAY_LENGTH.saturating_mul(*stride));
                if size > MAX_BUFFER_BYTES || !self.required_sizes[place].fix([size, 1, 1]) {
                    return Err(BUFFER_INDEX_UNPROVEN);
                }
                Ok(Range::exactly(RUNTIME_ARRAY_LENGTH, 32))
            }
            _ => Err(BUFFER_INDEX_UNPROVEN),
        }
    }

    fn is_storage(&self, place: usize) -> bool {
        matches!(self.inputs.resources[place].contents, Contents::Storage(_))
    }

    fn access_shared_memory(
        &mut self,
        state: &State,
        variable: u32,
        pointer: &Pointer,
        writes: bool,
    ) {
        let space = Space::Shared { workgroup: self.workgroup, variable, barriers: state.barriers };
        self.record_access(space, (pointer.offsets.0, pointer.end()), writes);
    }

    fn access_storage_buffer(&mut self, place: usize, pointer: &Pointer, writes: bool) -> Proven {
        let end = pointer.end();
        self.record_access(Space::Descriptor(place), (pointer.offsets.0, end), writes);
        (end <= MAX_BUFFER_BYTES && self.required_sizes[place].reach([end, 1, 1]))
            .then_some(())
            .ok_or(BUFFER_INDEX_UNPROVEN)
    }
}

/// The value behind `pointer` in `bytes` that the analysis chose. It is unknown unless the pointer
/// has exactly one offset.
fn read_known(pointer: &Pointer, bytes: &[u8]) -> Value {
    let (low, high) = pointer.offsets;
    if low == high { inputs::read(&pointer.of, bytes, low) } else { Value::Unknown }
}
