//! Turns one entry into objects. It changes nothing shared, so many threads do it at once.

use std::{collections::BTreeSet, sync::Arc};

use bumpalo::Bump;

use super::{
    index::{Entry, Index, Slot},
    need_sets::{NeedSet, NeedSets, State},
    outcome_table::{Lookup, Outcome, OutcomeTable},
    payload_reader::{Buffers, PayloadReader},
};
use crate::{
    Hash, Kind, Known, Object, Reference,
    foz::{
        InputError,
        container::Name,
        envelope::{self, Damage, Envelope},
        json::Json,
        limits,
        mapping::{self, Referents},
    },
    needs,
    schema::Struct,
    tree::{CanonicalError, Canonicaliser, Node},
    vk,
};

pub enum Conversion {
    Done(Converted),
    /// The entry refers to these entries, which must be converted first.
    Waits(Vec<Slot>),
    /// The entry itself is at fault.
    Damaged(Arc<str>),
    /// Something that it refers to is at fault.
    Incomplete(Arc<str>),
}

pub struct Converted {
    /// The entry's object, after any that were inlined in it.
    pub objects: Vec<(Hash, Object)>,
    pub known: Known,
    pub is_library: bool,
    pub depth: u8,
    /// The needs of those of its objects whose states have not been met before.
    pub new_needs: Vec<(Option<State>, BTreeSet<String>)>,
    /// The needs of its other objects, and of all that it refers to.
    pub known_needs: Vec<NeedSet>,
    /// The application that its payload names.
    pub application: Option<u64>,
}

/// One thread's working memory.
#[derive(Default)]
pub struct Scratch {
    pub buffers: Buffers,
    arena: Bump,
    canonicaliser: Canonicaliser,
}

#[derive(Clone, Copy)]
pub struct Converter<'a> {
    pub files: &'a PayloadReader<'a>,
    pub index: &'a Index,
    pub table: &'a OutcomeTable,
    pub need_sets: &'a NeedSets,
}

impl Converter<'_> {
    pub fn convert(self, slot: Slot, scratch: &mut Scratch) -> Result<Conversion, InputError> {
        let Scratch { buffers, arena, canonicaliser } = scratch;
        let entry = self.index.entry(slot);
        arena.reset();
        let conversion = self.files.payload(entry, buffers)?.and_then(|payload| {
            let envelope = Envelope::open(payload, arena)?;
            match envelope.object(entry.name())? {
                (Kind::Shader, module) => {
                    Ok(shader(envelope.code(module).ok_or(Damage::Code)?, self.need_sets))
                }
                (kind, json) => {
                    let (list, wanted) = Default::default();
                    let parts = Parts { converter: self, entry, canonicaliser, list, wanted };
                    let mut conversion = parts.convert(kind, json)?;
                    if let Conversion::Done(converted) = &mut conversion {
                        converted.application = envelope.application();
                    }
                    Ok(conversion)
                }
            }
        });
        Ok(conversion.unwrap_or_else(|damage| {
            Conversion::Damaged(format!("{} is damaged: {damage}", entry.name()).into())
        }))
    }
}

fn shader(code: Vec<u8>, need_sets: &NeedSets) -> Conversion {
    let object = Object { kind: Kind::Shader, bytes: code };
    let known = Known::shader(object.hash());
    Conversion::Done(Converted::new(vec![(known.hash, object)], known, need_sets))
}

impl Converted {
    fn new(objects: Vec<(Hash, Object)>, known: Known, need_sets: &NeedSets) -> Self {
        let (mut new_needs, mut known_needs) = (Vec::new(), Vec::new());
        for (_, object) in &objects {
            let state = State::of(object);
            match state.and_then(|state| need_sets.of_state(state)) {
                Some(set) => known_needs.push(set),
                // A shader that does not parse is given no needs. It is imported all the same, and
                // a worker reports why it is invalid.
                None => new_needs.extend(needs::of_object(object).ok().map(|it| (state, it))),
            }
        }
        let (is_library, depth, application) = (false, 0, None);
        Self { objects, known, is_library, depth, new_needs, known_needs, application }
    }
}

/// The objects that one create-info refers to. In the tree, a reference's hash is the object's
/// index in `list`.
struct Parts<'a> {
    converter: Converter<'a>,
    entry: &'a Entry,
    canonicaliser: &'a mut Canonicaliser,
    list: Vec<Part>,
    wanted: Vec<Slot>,
}

enum Part {
    Named(Outcome),
    Inlined(Result<(Object, Known), CanonicalError>),
}

impl Parts<'_> {
    fn convert(mut self, kind: Kind, json: Json) -> Result<Conversion, Damage> {
        let node =
            mapping::read(Struct::of_kind(kind).ok_or(Damage::WrongObject)?, json, &mut self)?;
        if !self.wanted.is_empty() {
            return Ok(Conversion::Waits(self.wanted));
        }
        // A part in a place that Vulkan ignores is never asked for, and so may be missing.
        let (mut used, mut failure) = (Vec::new(), None);
        let canonical = self.canonicaliser.run(&node, |reference| {
            match &self.list[u128::from_be_bytes(reference.hash.0) as usize] {
                Part::Named(outcome) => {
                    let part = outcome.clone().map_err(|cause| failure = Some(cause)).ok()?;
                    used.push(part);
                    Some(part.known)
                }
                Part::Inlined(made) => Some(made.as_ref().ok()?.1),
            }
        });
        let depth = used.iter().map(|part| part.depth + 1).max().unwrap_or(0);
        if depth > limits::REFERENCE_DEPTH {
            let (name, limit) = (self.entry.name(), limits::REFERENCE_DEPTH);
            failure = Some(format!("{name} nests over {limit} deep").into());
        }
        if let Some(cause) = failure {
            return Ok(Conversion::Incomplete(cause));
        }
        let inlined = self.list.into_iter().filter_map(|part| match part {
            Part::Inlined(made) => Some(made),
            Part::Named(_) => None,
        });
        let mut objects = inlined
            .map(|made| made.map(|(object, it)| (it.hash, object)))
            .collect::<Result<Vec<_>, _>>()?;
        let (object, known) = canonical?;
        objects.push((known.hash, object));
        let is_library = node.number("flags") & vk::pipeline_create::LIBRARY_KHR != 0;
        let is_library = kind.is_pipeline() && is_library;
        let mut converted = Converted::new(objects, known, self.converter.need_sets);
        converted.known_needs.extend(used.iter().map(|part| part.needs));
        Ok(Conversion::Done(Converted { is_library, depth, ..converted }))
    }

    fn add(&mut self, kind: Kind, part: Option<Part>) -> Reference {
        let hash = Hash((self.list.len() as u128).to_be_bytes());
        self.list.extend(part);
        Reference { kind, hash }
    }
}

impl Referents for Parts<'_> {
    fn named(&mut self, kind: Kind, hash: u64) -> Reference {
        let Converter { index, table, .. } = self.converter;
        // The struct that lists libraries is the same for both kinds of pipeline.
        let tag = match envelope::section(kind) {
            Some((tag, _)) if !kind.is_pipeline() => tag,
            _ => self.entry.tag,
        };
        match table.look_up(index, Name { tag, hash }, self.entry.archive) {
            Lookup::Settled(outcome) => self.add(kind, Some(Part::Named(outcome))),
            // The rest of the create-info is still read, to learn of all the entries that it waits
            // for at once.
            Lookup::Wanted(slot) => {
                self.wanted.push(slot);
                self.add(kind, None)
            }
        }
    }

    fn inlined(&mut self, kind: Kind, node: &Node) -> Reference {
        let made = self.canonicaliser.run(node, |_| None);
        self.add(kind, Some(Part::Inlined(made)))
    }
}
